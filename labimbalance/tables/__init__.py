"""Reading laboratory exports, and choosing the rows and columns of a study."""

from labimbalance.tables._cohort import Cohort, prepare_cohort
from labimbalance.tables._levels import match_levels
from labimbalance.tables._reader import TableWarning, read_table
from labimbalance.tables._simulate import simulate_hepatitis
from labimbalance.tables._table import LabTable

__all__ = [
    "Cohort",
    "LabTable",
    "TableWarning",
    "match_levels",
    "prepare_cohort",
    "read_table",
    "simulate_hepatitis",
]
