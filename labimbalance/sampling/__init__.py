"""Samplers that balance the classes of training rows."""

from labimbalance.sampling._adapted import Adapted
from labimbalance.sampling._downsize import Downsizer
from labimbalance.sampling._outlier_smote import OutlierSMOTE
from labimbalance.sampling._smote import SMOTE
from labimbalance.sampling._trim_sbr import TrimSBR

__all__ = ["SMOTE", "Adapted", "Downsizer", "OutlierSMOTE", "TrimSBR"]
