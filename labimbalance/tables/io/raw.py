"""A table whose columns are named, but whose cells are still as they were written."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.labels import fold
from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells, flags
from labimbalance.tables.cells.headings import names_a_result, names_a_test, tidy_name
from labimbalance.tables.cells.sources import Source, in_parallel
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.io._altered_cells import Altered, Restored, restore
from labimbalance.tables.io.layout import Edit
from labimbalance.tables.io.statistical.variables import Codebook
from labimbalance.tables.io.unit_columns import absorb_unit_columns

_MOST_SEARCHED = 100_000


@dataclass(frozen=True)
class Origin:
    """Where a table's rows came from, and what was done to its layout."""

    index: pd.Index
    #: Each row's place in its file or DataFrame, counted from 1. None once rows are rearranged.
    rows: Positions | None = None
    in_grid: bool = False  # A text file or a sheet, whose rows have no labels of their own.
    edits: Sequence[Edit] = ()
    notes: Sequence[str] = ()
    encoding: str | None = None
    separator: str | None = None
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)

    @property
    def numbers(self) -> Positions:
        return np.arange(1, len(self.index) + 1) if self.rows is None else self.rows


@dataclass(frozen=True)
class RawTable:
    name: str | None
    simulated: bool
    origin: Origin
    sources: dict[str, Source]
    units: dict[str, str]  # As a unit row or column states them.
    #: The columns that a spreadsheet altered beyond repair.
    altered: dict[str, Altered] = field(default_factory=dict)

    def unit_of(self, heading: str) -> str | None:
        return self.units[heading] or split_unit(heading)[1]

    def as_typed(self, verbatim: Iterable[str] = ()) -> "RawTable":
        """With what a spreadsheet made of typed cells undone, except in the `verbatim` columns."""
        skipped = {fold(tidy_name(name)) for name in verbatim}
        names = [name for name in self.sources if fold(name) not in skipped]
        if any(map(names_a_test, self.sources)):  # A long export's results are of every kind.
            names = [name for name in names if not names_a_result(name)]
        has_units = [bool(self.unit_of(name)) for name in names]
        sources = [self.sources[name] for name in names]
        # A DataFrame's numbers need only a glance, which would not repay starting threads.
        is_typed = all(isinstance(source, pd.Series) for source in sources)
        n_rows = 0 if is_typed else len(self.origin.index)
        found = in_parallel(n_rows, restore, sources, names, has_units)
        edits, altered = list(self.origin.edits), {}
        for name, outcome in zip(names, found, strict=True):
            if isinstance(outcome, Restored):
                self.sources[name] = outcome.cells
                edits.append(Edit(outcome.what, name, self.origin.numbers[outcome.rows]))
            elif outcome:
                altered[name] = outcome
        return replace(self, origin=replace(self.origin, edits=edits), altered=altered)


def name_columns(
    table: str | None,
    simulated: bool,
    origin: Origin,
    columns: Iterable[tuple[str, str, Source]],
    keep_empty_rows: bool,
) -> RawTable:
    """From each column's heading, unit and cells. Unnamed columns that hold nothing are dropped."""
    columns, edits, notes = list(columns), list(origin.edits), list(origin.notes)
    empty = np.arange(0 if keep_empty_rows else len(origin.index))
    named: dict[str, Source] = {}
    stated = {}
    taken = {tidy_name(written) for written, *_ in columns}
    for position, (written, unit, source) in enumerate(columns, 1):
        if len(empty):
            empty = empty[_are_blank(source, empty)]
        name = tidy_name(written)
        if (not name or name.startswith("Unnamed: ")) and _are_blank(source, slice(None)).all():
            edits.append(Edit("empty column dropped", f"column_{position}"))
            continue
        if not name or name in named:
            if name:
                notes.append(f"More than one column is named '{name}'. They were numbered.")
            name = _unused(name or f"column_{position}", taken)
            edits.append(Edit("column named", name, original=written))
        elif name != written:
            edits.append(Edit("name trimmed", name, original=written))
        named[name], stated[name] = source, unit
    if not named or len(origin.index) == len(empty):
        owner = f"'{table}'" if table else "The table"
        raise InputError(f"{owner} has no rows of data.")
    if len(empty):
        columns.clear()  # So that the table is never held twice.
        edits.append(Edit("empty row dropped", source_rows=origin.numbers[empty]))
        kept = np.delete(np.arange(len(origin.index)), empty)
        for name, source in named.items():
            left = source.take(kept)
            named[name] = left.reset_index(drop=True) if isinstance(left, pd.Series) else left
        index = pd.RangeIndex(len(kept)) if origin.in_grid else origin.index[kept]
        origin = replace(origin, index=index, rows=origin.numbers[kept])
    _check_no_second_header(table, origin, named)
    edits += [Edit("unit column read", name) for name in absorb_unit_columns(named, stated)]
    return RawTable(table, simulated, replace(origin, edits=edits, notes=notes), named, stated)


def _check_no_second_header(name: str | None, origin: Origin, sources: dict[str, Source]) -> None:
    """Refuse joined exports whose columns change order part-way down."""
    searched = {
        own: cells
        for own, cells in sources.items()
        if isinstance(cells, Cells) and len(cells.texts) <= _MOST_SEARCHED
    }
    if len(searched) < 2:
        return
    texts = pa.chunked_array([cells.texts for cells in searched.values()], pa.string())
    ends = np.cumsum([len(cells.texts) for cells in searched.values()], dtype=int)
    found = np.split(flags(pc.is_in(texts, pa.array(list(sources)))), ends)
    rows = [np.empty(0, np.intp)] + [
        cells.rows(named & ~flags(pc.equal(cells.texts, own)))
        for (own, cells), named in zip(searched.items(), found, strict=False)
        if named.any()
    ]
    misplaced = np.flatnonzero(np.bincount(np.concatenate(rows)) > 1)
    # A table may well use its own headings as labels, but not in just a row or two.
    if 0 < len(misplaced) <= max(1, len(origin.index) // 50):
        raise InputError(
            f"Row {origin.numbers[misplaced[0]]} of '{name or 'the DataFrame'}' repeats the header "
            "in another order, so the results below it are in other columns.",
            "Read the two parts separately.",
        )


def _are_blank(source: Source, rows: np.ndarray | slice) -> np.ndarray:
    if isinstance(source, Cells):
        return source.blank[source.codes[rows]]
    if isinstance(source, Decimals):
        return source.are_blank(rows)
    return np.asarray(pd.isna(source.array[rows]))


def _unused(name: str, taken: set[str]) -> str:
    copy, candidate = 1, name
    while candidate in taken:
        copy += 1
        candidate = f"{name} ({copy})"
    taken.add(candidate)
    return candidate
