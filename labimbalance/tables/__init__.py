"""Reading laboratory exports, and choosing the rows and columns of a study."""

from labimbalance.tables._draft import draft_schema
from labimbalance.tables._simulate import simulate_hepatitis
from labimbalance.tables.cells.headings import find_name
from labimbalance.tables.cohort.selection import Cohort, prepare_cohort
from labimbalance.tables.io.export import write_table
from labimbalance.tables.reader import TableWarning, read_table
from labimbalance.tables.reshape.join import join_outcomes
from labimbalance.tables.reshape.long import pivot_results
from labimbalance.tables.rules.schema import Schema, find_analytes, load_schema, schema_names
from labimbalance.tables.table import LabTable

__all__ = [
    "Cohort",
    "LabTable",
    "Schema",
    "TableWarning",
    "draft_schema",
    "find_analytes",
    "join_outcomes",
    "load_schema",
    "pivot_results",
    "prepare_cohort",
    "read_table",
    "schema_names",
    "simulate_hepatitis",
    "write_table",
]
