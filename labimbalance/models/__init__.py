"""Classifiers, the voting ensemble, and variable selection."""

from labimbalance.models._ensemble import MultipleDownsizing
from labimbalance.models._forest import RandomForest
from labimbalance.models._selector import ForestSelector
from labimbalance.models._svm import SVM

__all__ = ["SVM", "ForestSelector", "MultipleDownsizing", "RandomForest"]
