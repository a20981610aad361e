"""Checking the package's numbers against R's."""

from labimbalance.validation._session import RError, RSession

__all__ = ["RError", "RSession"]
