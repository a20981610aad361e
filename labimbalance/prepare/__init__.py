"""Steps that get columns ready for a model."""

from labimbalance.prepare._one_hot import OneHot
from labimbalance.prepare._scaler import ColumnScaler

__all__ = ["ColumnScaler", "OneHot"]
