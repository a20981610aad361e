"""Naming a table's columns, dropping what is empty, and typing the rest."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance.errors import InputError
from labimbalance.tables._cells import Cells, flags
from labimbalance.tables._decimals import Decimals
from labimbalance.tables._names import find_name, tidy_name
from labimbalance.tables._settings import Settings
from labimbalance.tables._sources import Source, read_columns
from labimbalance.tables._table import Edit, LabTable, assemble
from labimbalance.tables._unit_columns import absorb_unit_columns

_MOST_SEARCHED = 100_000


def fill_table(
    table: LabTable,
    names: list[str],
    units: list[str],
    sources: list[Source],
    settings: Settings,
    keep_empty_rows: bool,
) -> LabTable:
    """Name and type the columns, and drop the rows and unnamed columns that hold nothing."""
    named, stated = name_columns(table, names, units, sources, keep_empty_rows)
    settings = replace(
        settings, text=tuple(find_name(name, named, "text") for name in settings.text)
    )
    before = list(named)
    columns, table._settings = read_columns(named, stated, settings)
    for name, column in zip(before, columns, strict=True):
        if column.name != name:
            table._edits.append(Edit("renamed for its new unit", column.name, original=name))
    table._columns = {column.name: column for column in columns}
    table.data = assemble(columns, table._index)
    if table.simulated:
        table.data.attrs["simulated"] = True
    return table


def name_columns(
    table: LabTable,
    names: list[str],
    units: list[str],
    sources: list[Source],
    keep_empty_rows: bool,
) -> tuple[dict[str, Source], dict[str, str]]:
    """Each column's cells and stated unit, under a tidy name of its own."""
    empty = np.arange(len(table._index))
    named: dict[str, Source] = {}
    stated = {}
    taken = {tidy_name(name) for name in names}
    for position, (written, unit, source) in enumerate(zip(names, units, sources, strict=True)):
        if len(empty):
            empty = empty[_are_blank(source, empty)]
        name = tidy_name(written)
        if (not name or name.startswith("Unnamed: ")) and _are_blank(source, slice(None)).all():
            table._edits.append(Edit("empty column dropped", f"column_{position + 1}"))
            continue
        if not name or name in named:
            if name:
                table._notes.append(f"More than one column is named '{name}'. They were numbered.")
            name = _unused(name or f"column_{position + 1}", taken)
            table._edits.append(Edit("column named", name, original=written))
        elif name != written:
            table._edits.append(Edit("name trimmed", name, original=written))
        named[name], stated[name] = source, unit
    sources.clear()
    if not named or len(table._index) == (0 if keep_empty_rows else len(empty)):
        raise InputError(f"'{table.source or 'The DataFrame'}' has no rows of data.")
    if len(empty) and not keep_empty_rows:
        _drop_rows(table, named, empty)
    _check_no_second_header(table, named)
    table._edits += [Edit("unit column read", name) for name in absorb_unit_columns(named, stated)]
    return named, stated


def _check_no_second_header(table: LabTable, sources: dict[str, Source]) -> None:
    """Refuse joined exports whose columns change order part-way down."""
    rows: list[np.ndarray] = [np.empty(0, np.intp)]
    for name, cells in sources.items():
        if isinstance(cells, Cells) and len(cells.texts) <= _MOST_SEARCHED:
            named = flags(pc.is_in(cells.texts, pa.array(list(sources))))
            if named.any():
                rows.append(cells.rows(named & ~flags(pc.equal(cells.texts, name))))
    misplaced = np.flatnonzero(np.bincount(np.concatenate(rows)) > 1)
    # A table may well use its own headings as labels, but not in just a row or two.
    if 0 < len(misplaced) <= max(1, len(table._index) // 50):
        row = misplaced[0] + 1 if table._source_rows is None else table._source_rows[misplaced[0]]
        raise InputError(
            f"Row {row} of '{table.source or 'the DataFrame'}' repeats the header in another "
            "order, so the results below it are in other columns. Read the two parts separately."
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


def _drop_rows(table: LabTable, sources: dict[str, Source], empty: np.ndarray) -> None:
    kept = np.delete(np.arange(len(table._index)), empty)
    for name, source in sources.items():
        taken = source.take(kept)
        sources[name] = taken.reset_index(drop=True) if isinstance(taken, pd.Series) else taken
    if table._source_rows is None:
        dropped, table._index = empty + 1, table._index[kept]
    else:
        dropped, table._source_rows = table._source_rows[empty], table._source_rows[kept]
        table._index = pd.RangeIndex(len(kept))
    table._edits.append(Edit("empty row dropped", source_rows=dropped))
