"""Checking the package's numbers against R's."""

from labimbalance.validation._run import validate
from labimbalance.validation._session import RError, RSession
from labimbalance.validation._validation import Validation
from labimbalance.validation.replay import to_r

__all__ = ["RError", "RSession", "Validation", "to_r", "validate"]
