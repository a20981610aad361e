"""Reading laboratory exports, and choosing the rows and columns of a study."""

from labimbalance.tables._cohort import Cohort, prepare_cohort
from labimbalance.tables._draft import draft_schema
from labimbalance.tables._export import write_table
from labimbalance.tables._join import join_outcomes
from labimbalance.tables._levels import match_levels
from labimbalance.tables._long import pivot_results
from labimbalance.tables._names import find_name
from labimbalance.tables._reader import TableWarning, read_table
from labimbalance.tables._schema import Schema, find_analytes, load_schema, schema_names
from labimbalance.tables._simulate import simulate_hepatitis
from labimbalance.tables._table import LabTable

__all__ = [
    "Cohort",
    "LabTable",
    "Schema",
    "TableWarning",
    "draft_schema",
    "find_analytes",
    "find_name",
    "join_outcomes",
    "load_schema",
    "match_levels",
    "pivot_results",
    "prepare_cohort",
    "read_table",
    "schema_names",
    "simulate_hepatitis",
    "write_table",
]
