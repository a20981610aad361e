"""Samplers that balance the classes of training rows."""

from labimbalance.sampling._downsize import Downsizer
from labimbalance.sampling._smote import SMOTE

__all__ = ["SMOTE", "Downsizer"]
