"""The one way in: any file or DataFrame to a `LabTable`."""

import os
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.errors import InputError, listed
from labimbalance.tables import _limits
from labimbalance.tables._cells import Cells, as_text
from labimbalance.tables._decimals import Decimals
from labimbalance.tables._formats import load
from labimbalance.tables._grid import Grid
from labimbalance.tables._layout import find_layout
from labimbalance.tables._names import names_a_remark, names_an_identifier
from labimbalance.tables._results import split_result
from labimbalance.tables._schema import SchemaLike, load_schema
from labimbalance.tables._settings import CensorRule, Settings
from labimbalance.tables._sources import Source, as_source
from labimbalance.tables._table import LabTable
from labimbalance.tables._tidy import fill_table
from labimbalance.tables._units import unit_key

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | LabTable


class TableWarning(UserWarning):
    """A column was left as text, or holds a value that a study would refuse."""


def read_table(
    source: TableLike,
    *,
    schema: SchemaLike | None = None,
    sheet: str | int | None = None,
    censored: CensorRule = "limit",
    missing: str | float | Iterable[str | float] = (),
    text: str | Iterable[str] = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
    header: int | bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    keep_empty_rows: bool = False,
    warn: bool = True,
) -> LabTable:
    """Read a laboratory export as it comes.

    Parameters
    ----------
    source : path, DataFrame or LabTable
        Delimited text (which may be gzipped), xlsx, xls, ods or Parquet, told apart by content.
        A DataFrame is never changed, and keeps its index.
    schema : str, path, dict or list, optional
        A built-in panel, ``"routine"`` for all of them, or your own. See `load_schema`. Stated
        units are converted to the schema's, and impossible values become missing.
    sheet : str or int, optional
        A sheet's name, or its position from 0. By default, the one with most results.
    censored : {"limit", "half", "sqrt2"} or callable
        What ``<5`` becomes: 5, 2.5 or 3.54. ``>1500`` is 1500 under all three. A callable is
        given the comparator and the limit.
    missing : list, optional
        More cells that mean no result, such as ``[9999, "see report"]``.
    text : str or list of str, optional
        Columns to keep as text, whatever they hold.
    decimal : {".", ","}, optional
        Settles a cell such as ``1,234`` when nothing else in the table does.
    dayfirst : bool, optional
        Settles dates such as ``01/02/2024`` when nothing else in their column does.
    header : int or False, optional
        The header's row in the file, counted from 1, or False if there is none.
    separator, encoding : str, optional
        For a text file, in place of those found.
    keep_empty_rows : bool
        Keep rows that hold nothing.
    warn : bool
        Give a `TableWarning` for each of `LabTable.problems`.

    Returns
    -------
    LabTable

    Raises
    ------
    InputError
        If the source holds no table that can be read safely. Trouble in one column is not an
        error until that column is used.
    """
    settings = Settings(
        censored,
        decimal,
        dayfirst,
        text=tuple(listed(text)),
        missing=tuple(as_text(value) for value in listed(missing)),
        schema=None if schema is None else load_schema(schema),
    )
    if isinstance(source, LabTable):
        if settings == Settings():
            return source
        table = _read_again(source, settings)
    elif isinstance(source, pd.DataFrame):
        table = _read_frame(source, None, settings, keep_empty_rows)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        content = load(path, sheet, separator, encoding)
        if isinstance(content, Grid):
            table = _read_grid(content, header, path.name, settings, keep_empty_rows)
            table._encoding = encoding
        else:
            table = _read_frame(content, path.name, settings, keep_empty_rows)
    else:
        raise InputError(
            f"The data must be a file's path, a pandas DataFrame or a LabTable, not "
            f"{type(source).__name__}."
        )
    if settings.schema and not any(map(settings.declared, table._columns)):
        raise InputError(
            f"No column matches the schema. The columns are {list(table._columns)[:12]}. Add their "
            "names to its 'lab:aliases', or leave schema out."
        )
    if warn:
        for column in table._columns.values():
            if column.problem:
                warnings.warn(f"{table.explain(column)}.", TableWarning, stacklevel=2)
    return table


def _read_frame(
    frame: pd.DataFrame, name: str | None, settings: Settings, keep_empty_rows: bool
) -> LabTable:
    return fill_table(*open_frame(frame, name), settings, keep_empty_rows)


def open_frame(
    frame: pd.DataFrame, name: str | None
) -> tuple[LabTable, list[str], list[str], list[Source]]:
    """A table that is yet to be filled, and its columns' names, units and cells."""
    _limits.check_shape(len(frame), frame.shape[1], name or "The DataFrame")
    names = [
        " ".join(str(part) for part in label if not str(part).startswith("Unnamed: "))
        if isinstance(label, tuple)
        else str(label)
        for label in frame.columns
    ]
    table = LabTable(frame, name, bool(frame.attrs.get("simulated")), _index=frame.index)
    sources = [as_source(values) for _, values in frame.reset_index(drop=True).items()]
    if not _has_header_in_rows(names, sources):
        return table, names, [""] * len(names), sources

    written = ["" if name.startswith("Unnamed: ") else name for name in names]
    columns = [
        np.append(np.array([top], object), values.to_numpy(object))
        for top, (_, values) in zip(written, frame.items(), strict=True)
    ]
    grid = Grid(columns)
    layout = find_layout(grid, None, name or "The DataFrame")
    rows = layout.rows[layout.rows > 0] - 1
    table._index, table._edits = frame.index[rows], layout.edits
    sources = [as_source(values.iloc[rows].infer_objects()) for _, values in frame.items()]
    return table, layout.names, layout.units, sources


def _has_header_in_rows(names: list[str], sources: list[Source]) -> bool:
    """Whether pandas took a title for the header, or left a row of units among the data."""
    worded = [source for source in sources if isinstance(source, Cells) and len(source.codes) > 1]
    unnamed = sum(name.startswith("Unnamed: ") for name in names)
    if 2 * min(unnamed, len(worded)) > len(names):
        return True
    units = [cells for cells in worded if unit_key(cells.text_at(0))]
    return any(any(map(split_result, cells.sample(5))) for cells in units)


def _read_again(table: LabTable, settings: Settings) -> LabTable:
    """Apply other options to a table's cells as they were written."""
    columns = list(table.current_columns().values())
    sources = [column.cells or as_source(column.values) for column in columns]
    found = table._settings
    settings = replace(
        settings,
        usual_decimal=found.decimal or found.usual_decimal,
        dayfirst=found.dayfirst if settings.dayfirst is None else settings.dayfirst,
        commas_likely=found.commas_likely,
        all_text=found.all_text,
    )
    again = replace(table, _edits=list(table._edits), _index=table.data.index)
    again._source_rows = None if table._source_rows is None else table.source_rows()
    names, units = [column.name for column in columns], [column.unit or "" for column in columns]
    return fill_table(again, names, units, sources, settings, keep_empty_rows=True)


def _read_grid(
    grid: Grid, header: int | bool | None, name: str, settings: Settings, keep_empty_rows: bool
) -> LabTable:
    layout = find_layout(grid, header, name)
    settings = replace(
        settings, all_text=grid.separator is not None, commas_likely=grid.separator == ";"
    )
    table = LabTable(
        pd.DataFrame(),
        name,
        _index=pd.RangeIndex(len(layout.rows)),
        _source_rows=layout.rows + 1,
        _edits=layout.edits,
        _notes=layout.notes,
    )

    def source(position: int) -> Source:
        heading = layout.names[position]
        as_written = settings.text or settings.decimal == "," or names_an_identifier(heading)
        as_written = as_written or names_a_remark(heading)
        as_written = as_written or any(
            not f.is_numeric or f.decimal for f in settings.declared(heading)
        )
        is_plain = not (settings.missing or settings.schema)  # Either may say what words mean.
        numbers = None if as_written else grid.decimals(position, layout.rows, is_plain)
        found = grid.cells(position, layout.rows) if numbers is None else numbers
        if isinstance(found, Cells):
            _ = found.counts  # Always needed, and counted here on several threads.
        grid.columns[position] = None  # So that the table is never held twice.
        return found

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        sources = list(pool.map(source, range(len(grid.columns))))
    if grid.separator and any(isinstance(found, Decimals) for found in sources):
        settings = replace(settings, usual_decimal=".")
    return fill_table(table, layout.names, layout.units, sources, settings, keep_empty_rows)
