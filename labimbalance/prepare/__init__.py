"""Steps that get columns ready for a model."""

from labimbalance.prepare._any_detected import AnyDetected
from labimbalance.prepare._filters import DropSparse, SpearmanFilter
from labimbalance.prepare._normal_scores import NormalScores
from labimbalance.prepare._one_hot import OneHot
from labimbalance.prepare._scaler import ColumnScaler

__all__ = ["AnyDetected", "ColumnScaler", "DropSparse", "NormalScores", "OneHot", "SpearmanFilter"]
