"""The one way in: any file or DataFrame to a `LabTable`."""

import gzip
import os
import warnings
import zlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from labimbalance.errors import InputError, did_you_mean
from labimbalance.tables import _limits
from labimbalance.tables._cells import Cells
from labimbalance.tables._delimited import split_text, to_utf8
from labimbalance.tables._kinds import Source, as_source, read_columns
from labimbalance.tables._layout import Grid, find_layout
from labimbalance.tables._names import find_name, tidy_name
from labimbalance.tables._settings import CensorRule, Settings
from labimbalance.tables._table import Edit, LabTable, assemble
from labimbalance.tables._workbook import split_workbook

TableLike = str | os.PathLike[str] | pd.DataFrame | LabTable

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class TableWarning(UserWarning):
    """A column was left as text, or holds a value that a study would refuse."""


def read_table(
    source: TableLike,
    *,
    schema: Any = None,
    sheet: str | int | None = None,
    censored: CensorRule = "limit",
    decimal: str | None = None,
    dayfirst: bool | None = None,
    text: str | Iterable[str] = (),
    header: int | bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    keep_empty_rows: bool = False,
    warn: bool = True,
) -> LabTable:
    """Read a laboratory export as it comes."""
    settings = Settings(censored, decimal, dayfirst, tuple(listed(text)))
    if isinstance(source, LabTable):
        return source
    if isinstance(source, pd.DataFrame):
        table = _read_frame(source, None, settings, keep_empty_rows)
    elif isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        raw = _load(path)
        if raw.startswith(b"PAR1"):
            table = _read_frame(
                _parquet_frame(raw, path.name), path.name, settings, keep_empty_rows
            )
        else:
            if raw.startswith(_WORKBOOK_STARTS):
                grid = split_workbook(raw, sheet, path.name)
            else:
                raw = to_utf8(raw, encoding, path.name)
                grid = split_text(raw, separator, path.name)
            del raw
            table = _read_grid(grid, header, path.name, settings, keep_empty_rows)
    else:
        raise InputError(
            f"The data must be a file's path, a pandas DataFrame or a LabTable, not "
            f"{type(source).__name__}."
        )
    if warn:
        for problem in table.problems.values():
            warnings.warn(problem, TableWarning, stacklevel=2)
    return table


def listed(given: Any) -> list[Any]:
    """An argument that takes one thing or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _load(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"'{path}' is a folder. Give the name of a file in it.")
        _limits.check_bytes(path.stat().st_size, path.name)
        with path.open("rb") as file:
            packed = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if packed else file
            blocks, size = [], 0
            while block := stream.read(1 << 24):
                blocks.append(block)
                size += len(block)
                _limits.check_bytes(size, path.name)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*.*")]
        raise InputError(f"There is no file '{path}'.{did_you_mean(path.name, beside)}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"'{path}' cannot be read: {error}. Export or copy it again.") from error
    if not size:
        raise InputError(f"'{path.name}' is empty.")
    return b"".join(blocks)


def _parquet_frame(raw: bytes, name: str) -> pd.DataFrame:
    try:
        file = parquet.ParquetFile(pa.BufferReader(raw))
        _limits.check_shape(file.metadata.num_rows, file.metadata.num_columns, name)
        frame = pd.read_parquet(pa.BufferReader(raw))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"'{name}' is damaged: {error}. Export or copy it again.") from error
    named = any(frame.index.names) and not set(frame.index.names) & set(frame.columns)
    return frame.reset_index(drop=not named)


def _read_frame(
    frame: pd.DataFrame, name: str | None, settings: Settings, keep_empty_rows: bool
) -> LabTable:
    _limits.check_shape(*frame.shape, name or "The DataFrame")
    names = [
        " ".join(str(part) for part in label if not str(part).startswith("Unnamed: "))
        if isinstance(label, tuple)
        else str(label)
        for label in frame.columns
    ]
    table = LabTable(frame, name, bool(frame.attrs.get("simulated")), _index=frame.index)
    sources = [as_source(values) for _, values in frame.items()]
    return fill_table(table, names, [""] * len(names), sources, settings, keep_empty_rows)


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
    sources: list[Source] = []
    while grid.columns:  # One at a time, so that only one column is ever held twice.
        sources.append(grid.columns.pop(0).take(layout.rows))
    return fill_table(table, layout.names, layout.units, sources, settings, keep_empty_rows)


def fill_table(
    table: LabTable,
    names: list[str],
    units: list[str],
    sources: list[Source],
    settings: Settings,
    keep_empty_rows: bool,
) -> LabTable:
    """Name and type the columns, and drop the rows and unnamed columns that hold nothing."""
    empty = np.ones(len(table._index), bool)
    named: dict[str, Source] = {}
    stated = {}
    taken = {tidy_name(name) for name in names}
    for position, (written, unit, source) in enumerate(zip(names, units, sources, strict=True)):
        blank = (
            source.blank[source.codes] if isinstance(source, Cells) else source.isna().to_numpy()
        )
        empty &= blank
        name = tidy_name(written)
        if (not name or name.startswith("Unnamed: ")) and blank.all():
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
    if not named or not len(empty) or (empty.all() and not keep_empty_rows):
        raise InputError(f"'{table.source or 'The DataFrame'}' has no rows of data.")
    if empty.any() and not keep_empty_rows:
        _drop_rows(table, named, empty)

    settings = replace(
        settings, text=tuple(find_name(name, named, "text") for name in settings.text)
    )
    columns, table._settings = read_columns(named, stated, settings)
    table._columns = {column.name: column for column in columns}
    table.data = assemble(columns, table._index)
    if table.simulated:
        table.data.attrs["simulated"] = True
    return table


def _unused(name: str, taken: set[str]) -> str:
    copy, candidate = 1, name
    while candidate in taken:
        copy += 1
        candidate = f"{name} ({copy})"
    taken.add(candidate)
    return candidate


def _drop_rows(table: LabTable, sources: dict[str, Source], empty: np.ndarray) -> None:
    kept = np.flatnonzero(~empty)
    for name, source in sources.items():
        taken = source.take(kept)
        sources[name] = taken if isinstance(taken, Cells) else taken.reset_index(drop=True)
    if table._source_rows is None:
        dropped, table._index = np.flatnonzero(empty) + 1, table._index[kept]
    else:
        dropped, table._source_rows = table._source_rows[empty], table._source_rows[kept]
        table._index = pd.RangeIndex(len(kept))
    table._edits.append(Edit("empty row dropped", source_rows=dropped))
