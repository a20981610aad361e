"""The tables that pictures are drawn from."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.arrow import as_pandas
from labimbalance._core.checks import checked
from labimbalance._numeric.arrays import Frame, Rows
from labimbalance.errors import InputError, did_you_mean
from labimbalance.tables import LabTable

_MOST_TEXT_LABELS = 20


def as_frame(table: Any) -> pd.DataFrame:
    if isinstance(table, LabTable):
        return table.data
    if np.ndim(table := as_pandas(table)) != 2:
        raise InputError(
            f"Give a DataFrame, a LabTable or an array of rows, not a {type(table).__name__}.",
            "labimbalance.read_table reads a file.",
        )
    return checked(pd.DataFrame(table))


def named_columns(table: pd.DataFrame, names: Iterable[Hashable]) -> pd.DataFrame:
    names = list(names)
    for name in names:
        if name not in table.columns:
            hint = did_you_mean(name, [*table])
            raise InputError(f"The table has no column {name!r}.", hint, column=name)
    return table[names]


def measurements(table: Rows | Frame) -> pd.DataFrame:
    """The columns that vary, without dates, identifiers and free text."""
    is_read = isinstance(table, LabTable)  # Then whatever is still text is no result.

    def is_measurement(column: pd.Series) -> bool:
        n_values = column.nunique()
        if column.dtype.kind in "fiub" or isinstance(column.dtype, pd.CategoricalDtype):
            return n_values > 1
        # Numbers with a stray comment stay, to be read or refused by name.
        return (
            not is_read
            and column.dtype.kind == "O"
            and n_values > 1
            and (n_values <= _MOST_TEXT_LABELS or _is_mostly_numbers(column))
        )

    frame = as_frame(table)
    return frame.loc[:, [is_measurement(column) for _, column in frame.items()]]


def _is_mostly_numbers(column: pd.Series) -> bool:
    return pd.to_numeric(column.dropna(), errors="coerce").notna().mean() > 0.5
