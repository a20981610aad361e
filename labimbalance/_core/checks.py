"""What no table of results may hold, wherever it is given."""

from functools import wraps
from typing import Any, cast

import numpy as np
import pandas as pd

from labimbalance._core.arrow import Function, takes_arrow
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError

#: Up to this size, sums of squares stay finite. Programs write 1.8e308 for "no value".
LARGEST = 1e100


def are_too_large(values: Floats) -> Flags:
    """Infinity included."""
    return (values > LARGEST) | (values < -LARGEST)


def too_large(value: float) -> str:
    """What a cell holds, for a message."""
    return "infinity" if np.isinf(value) else f"{value:.3g}, which is too large to be a result,"


def unusable_cell(name: Any, row: Any, value: float) -> InputError:
    return InputError(
        f"Column {name!r}, row {row}, holds {too_large(value).rstrip(',')}.",
        "Correct it or leave it empty.",
        column=name,
    )


def check_unique(names: pd.Index, owner: str = "The table") -> None:
    if not names.is_unique:
        name = names[names.duplicated()].tolist()[0]
        cause = f"{owner} has two columns named {name!r}."
        raise InputError(cause, "Rename or drop one.", column=name)


def checked(table: Any) -> Any:
    """Refuse a DataFrame with a repeated name, or a finite number that is too large."""
    if isinstance(table, pd.DataFrame):
        check_unique(table.columns)
        for position in np.flatnonzero([dtype.kind == "f" for dtype in table.dtypes]):
            values = table.iloc[:, position].to_numpy(np.float64, na_value=np.nan)
            for row in np.flatnonzero(are_too_large(values) & np.isfinite(values)):
                raise unusable_cell(table.columns.tolist()[position], table.index[row], values[row])
    return table


def checks_tables(function: Function) -> Function:
    """As `takes_arrow`, with each table `checked`."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return function(*map(checked, arguments), **{k: checked(v) for k, v in named.items()})

    return takes_arrow(cast(Function, call))
