"""Quick ways into and out of a DataFrame with categories, for which pandas' own are slow."""

import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Floats

# pandas 3's "str", with NaN for a missing value. Before that, "str" would write NaN as "nan".
TEXT = (
    pd.StringDtype("pyarrow_numpy")
    if pd.__version__.startswith("2.2.")
    else pd.StringDtype("pyarrow", na_value=np.nan)
)

# By identity, because pandas calls two types equal when only the order of their levels differs.
_LEVELS: dict[int, tuple[Any, ...]] = {}


def unwrapped(table: Any) -> Any:
    """A `LabTable`'s DataFrame. Anything else stays as it is."""
    inner = None if isinstance(table, pd.DataFrame) else getattr(table, "data", None)
    return inner if isinstance(inner, pd.DataFrame) else table


def levels_of(dtype: pd.CategoricalDtype) -> tuple[Any, ...]:
    if (levels := _LEVELS.get(id(dtype))) is None:
        levels = _LEVELS[id(dtype)] = tuple(dtype.categories.tolist())
        weakref.finalize(dtype, _LEVELS.pop, id(dtype), None)
    return levels


def as_category(codes: Floats, dtype: pd.CategoricalDtype) -> pd.Categorical:
    """From positions among the levels, with NaN for a gap."""
    return pd.Categorical.from_codes(
        np.fmax(codes, -1).astype(np.int32), dtype=dtype, validate=False
    )


def frame_of(
    values: Floats, others: Mapping[int, Any], index: pd.Index | None, names: pd.Index
) -> pd.DataFrame:
    """The matrix as a table, with the arrays in `others` in place of some columns."""
    index = pd.RangeIndex(len(values)) if index is None else index.view()  # Its name is its own.
    if not others:
        return pd.DataFrame(values, index, names, copy=False)
    table = pd.DataFrame(values.copy(order="F"), index, names, copy=False)
    for position, array in others.items():
        # As a Series, objects stay objects. pandas 3 would take them for text.
        is_numpy = type(array) is pd.arrays.NumpyExtensionArray
        column = pd.Series(array, index, array.dtype.numpy_dtype) if is_numpy else array
        table.isetitem(position, column)
    return table
