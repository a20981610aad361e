"""Leaving out the columns and rows that would fool a study. None of this sees the outcome."""

import math

import numpy as np
import pandas as pd

from labimbalance._core.frames import levels_of
from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key
from labimbalance._numeric.arrays import Codes
from labimbalance._numeric.quantiles import takes_many_values
from labimbalance.errors import InputError
from labimbalance.tables.cells.headings import names_a_result, names_a_test
from labimbalance.tables.cells.sources import MOST_LEVELS
from labimbalance.tables.cohort._id_shapes import (
    IDENTIFIER,
    are_personal,
    may_be_numbering,
    numbering,
)
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.settings import Settings

#: A column is nearly empty below this share of the study's rows.
LEAST_COLUMN_SHARE = 0.2
#: A row is nearly empty with fewer results than both this count and this share of the analytes.
LEAST_RESULTS, LEAST_ROW_SHARE = 5, 0.25
#: Tests ordered more rarely than this are not expected of any row.
ROUTINE_SHARE = 0.05
#: Products of larger numbers would overflow.
ABSURD = 1e15

EXCLUDED = "excluded on request"
PERSONAL = "names or postcodes, which could identify patients"


def reason_to_leave_out(column: Column, settings: Settings) -> str | None:
    """Why this column is no predictor whatever rows are studied, or None if it may be one."""
    if column.kind == "identifier":
        return IDENTIFIER
    if column.kind == "date":
        return "a date or time"
    if column.kind == "text":
        return f"free text, or more than {MOST_LEVELS} categories"
    if column.kind == "category":
        levels, filled = levels_of(column.values.dtype), (column.values.array.codes >= 0).sum()
        wordy = len(levels) > 5 and np.mean([len(level.split()) for level in levels]) > 4
        if wordy or (len(levels) > 10 and 2 * len(levels) > filled):
            return "free text or an identifier: its values are long or rarely repeat"
        if not settings.declared(column.name) and are_personal(column):
            return PERSONAL
    if may_be_numbering(column, settings):
        return numbering(column.values.to_numpy())
    return None


def shared_levels(values: pd.Categorical, patients: Codes) -> tuple[str, ...]:
    """The levels in use, less any that only one patient has, such as a name typed as a ward.

    No split could both learn and test such a level, and a saved model would carry its text.
    """
    codes, n_slots = values.codes.astype(np.intp), len(values.categories) + 1  # And one for gaps.
    someone, is_shared = np.full(n_slots, -1), np.zeros(n_slots, bool)
    someone[codes] = patients
    is_shared[codes[someone[codes] != patients]] = True
    return tuple(
        level
        for level, patient, shared in zip(levels_of(values.dtype), someone, is_shared, strict=False)
        if patient >= 0 and (shared or values.ordered or level_key(level) in POSITIVE | NEGATIVE)
    )


def long_columns(columns: list[Column]) -> tuple[str, str] | None:
    """The tests' and the values' columns, if this seems to be an export with one row per result."""
    tests = [c.name for c in columns if names_a_test(c.name) and c.values.nunique() > 2]
    values = [c.name for c in columns if names_a_result(c.name)]
    return (tests[0], values[0]) if tests and values else None


def check_not_long(columns: list[Column]) -> None:
    """Such an export's value column mixes every analyte."""
    if found := long_columns(columns):
        raise InputError(
            "The table seems to have one row per result, named in '{}' and held in '{}'.".format(
                *found
            ),
            "Turn it into one row per patient with pivot_results, or exclude either column.",
        )


def measurements(columns: list[Column]) -> list[np.ndarray]:
    """The numeric columns that are more than a yes or a no."""
    numbers = (column.values.to_numpy() for column in columns if column.kind == "number")
    return list(filter(takes_many_values, numbers))


def results_needed(n_routine: int) -> int:
    return min(LEAST_RESULTS, math.ceil(LEAST_ROW_SHARE * n_routine))


def nearly_empty_rows(
    columns: list[Column], measured: list[np.ndarray], rows: np.ndarray
) -> np.ndarray:
    """Rows that the imputer would have to invent."""
    filled = [~np.isnan(values) for values in measured]
    routine = [has for has in filled if has[rows].mean() >= ROUTINE_SHARE]
    if len(routine) < LEAST_RESULTS:  # Not a table of panels: judge by all of its columns.
        filled = [column.values.notna().to_numpy() for column in columns]
        routine = [has for has in filled if has[rows].mean() >= ROUTINE_SHARE]
    if not routine:
        return np.zeros(len(rows), bool)
    return np.sum(routine, axis=0) < results_needed(len(routine))


def reason_too_thin(values: np.ndarray) -> str | None:
    """Why a column's values in the study's rows (NaN for a gap) are too few or too alike."""
    filled = int((~np.isnan(values)).sum())
    if not filled:
        return "empty"
    if filled < LEAST_COLUMN_SHARE * len(values):
        share = f"{filled:,} of {len(values):,} rows, under {LEAST_COLUMN_SHARE:.0%}"
        return f"nearly empty: recorded in {share}"
    if np.fmin.reduce(values) == np.fmax.reduce(values):
        return "constant: it has only one value"
    return None
