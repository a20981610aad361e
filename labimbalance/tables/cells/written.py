"""A column as it was written, taken apart once for both inferring its rule and applying it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.tables.cells.dates import WrittenDates
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.results import Results, read_results
from labimbalance.tables.cells.sources import Source, as_cells

_BATCH_UP_TO = 10_000


class Written:
    """Arrays about a column run over its distinct cells, or over its rows if it holds numbers."""

    def __init__(self, source: Source, unit: str | None = None) -> None:
        self._given, self.unit = source, unit
        self.stored: Floats | None = source.numbers if isinstance(source, Decimals) else None
        if isinstance(source, pd.Series) and source.dtype.kind in "iuf":
            is_plain = source.dtype == np.float64
            self.stored = source.to_numpy() if is_plain else source.to_numpy(float, na_value=np.nan)

    @cached_property
    def source(self) -> Cells | pd.Series:
        given = self._given
        return pd.Series(given.numbers, copy=False) if isinstance(given, Decimals) else given

    @cached_property
    def cells(self) -> Cells:
        return as_cells(self.source)

    @cached_property
    def results(self) -> Results:
        return read_results(self.cells)

    @cached_property
    def dates(self) -> WrittenDates:
        return WrittenDates(self.cells)

    @property
    def states_a_unit(self) -> bool:
        return bool(self.unit or (self.stored is None and self.results.units))

    def by_row(self, about: np.ndarray, step: int = 1) -> np.ndarray:
        return about.take(self.cells.codes[::step]) if self.stored is None else about[::step]

    def count(self, chosen: Flags) -> int:
        return int(self.cells.counts[chosen].sum() if self.stored is None else chosen.sum())

    def __len__(self) -> int:
        if self.stored is not None:
            return len(self.stored)
        return len(self.source if isinstance(self.source, pd.Series) else self.source.codes)


def parse_together(columns: Iterable[Written]) -> None:
    """Find the `results` of the short columns in one pass, whose cost is mostly in starting it."""
    short = [x for x in columns if x.stored is None and len(x.cells.written) <= _BATCH_UP_TO]
    if short:
        written = pa.concat_arrays([column.cells.written for column in short])
        stored = np.concatenate([column.cells.stored_number for column in short])
        results, start = read_results(Cells(np.empty(0, np.intp), written, stored)), 0
        for column in short:
            stop = start + len(column.cells.written)
            column.results, start = results.part(slice(start, stop)), stop
