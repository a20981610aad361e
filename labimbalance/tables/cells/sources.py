"""The forms in which a column arrives."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._core.frames import levels_of
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.results import split_result

#: R's randomForest stops at this many levels, and a column with more is rarely a true category.
MOST_LEVELS = 53

_ROWS_FOR_THREADS = 2000

Found = TypeVar("Found")
Source: TypeAlias = Cells | Decimals | pd.Series


def as_source(values: pd.Series) -> Cells | pd.Series:
    """A DataFrame's column: as it is if its type settles it, or else as cells to be read."""
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        # pandas also uses categoricals just to save space, even for results such as "<0.5".
        levels = levels_of(dtype)[:MOST_LEVELS]
        results = [split_result(level) for level in levels if isinstance(level, str)]
        measured = any(found and (found.comparator or "." in found.digits) for found in results)
        settled = len(dtype.categories) <= MOST_LEVELS and (
            dtype.ordered or not measured or not all(results)
        )
    elif dtype.kind in "iu":  # A float would round longer ids, and so merge patients.
        settled = np.abs(values.to_numpy(np.float64, na_value=0)).max(initial=0) < 2**53
    else:
        settled = dtype.kind in "fmM"
    if not settled:
        return Cells.from_values(values)
    if dtype.kind == "f" and dtype.itemsize == 4:
        values = _as_written(values)
    index = values.index
    is_plain = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return values if is_plain else values.reset_index(drop=True)


def _as_written(values: pd.Series) -> pd.Series:
    """Widened as it stands, single precision's 3.1 is 3.0999999, and so below a limit of 3.1."""
    singles = pa.array(values.to_numpy(np.float32, na_value=np.nan))
    doubles = singles.cast(pa.string()).cast(pa.float64()).to_numpy()
    return pd.Series(doubles, values.index, name=values.name, copy=True)


def as_cells(source: Source) -> Cells:
    if isinstance(source, Decimals):
        return source.cells()
    return source if isinstance(source, Cells) else Cells.from_values(source)


def in_parallel(
    n_rows: int, function: Callable[..., Found], *each: Iterable[Any]
) -> Iterator[Found]:
    """`map` over columns, on threads if they are long enough to repay starting them."""
    if n_rows < _ROWS_FOR_THREADS:
        yield from map(function, *each)
    else:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            yield from pool.map(function, *each)
