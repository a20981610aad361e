"""Classifiers, the voting ensemble, and variable selection."""

from labimbalance.models._blend import Blend
from labimbalance.models._boosting import Boosting
from labimbalance.models._c45 import C45Tree
from labimbalance.models._ensemble import MultipleDownsizing
from labimbalance.models._forest import RandomForest
from labimbalance.models._selector import ForestSelector
from labimbalance.models._spline_logistic import SplineLogistic
from labimbalance.models._svm import SVM

__all__ = [
    "SVM",
    "Blend",
    "Boosting",
    "C45Tree",
    "ForestSelector",
    "MultipleDownsizing",
    "RandomForest",
    "SplineLogistic",
]
