"""Making a model's columns from a new long export, as they were made for training."""

from labimbalance.tables.reshape.again._finding import OtherSite
from labimbalance.tables.reshape.again._table import MOMENT, Pivoted, pivot_again

__all__ = ["MOMENT", "OtherSite", "Pivoted", "pivot_again"]
