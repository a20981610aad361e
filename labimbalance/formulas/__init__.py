"""Formulas over a table's columns: present practice, derived predictors and subgroups."""

from labimbalance.formulas._evaluate import evaluate, with_derived
from labimbalance.formulas._indices import powers_of
from labimbalance.formulas._tree import (
    OPERAND_COUNTS,
    Column,
    Expression,
    Formula,
    HasLabel,
    Missing,
    Number,
    Operation,
    Operator,
    columns_in,
)
from labimbalance.formulas._uses import (
    Formulas,
    PracticeRule,
    StudyFormulas,
    TableFormulas,
    named_formulas,
)

__all__ = [
    "OPERAND_COUNTS",
    "Column",
    "Expression",
    "Formula",
    "Formulas",
    "HasLabel",
    "Missing",
    "Number",
    "Operation",
    "Operator",
    "PracticeRule",
    "StudyFormulas",
    "TableFormulas",
    "columns_in",
    "evaluate",
    "named_formulas",
    "powers_of",
    "with_derived",
]
