"""Reading any file or DataFrame as a `LabTable`."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError, arg, int_if_whole, listed
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import as_text
from labimbalance.tables.cells.headings import find_name, names_a_remark, names_an_identifier
from labimbalance.tables.io.grid import Grid
from labimbalance.tables.io.layout import Edit, HiddenRows
from labimbalance.tables.io.opening import FileOptions, open_table
from labimbalance.tables.io.raw import RawTable
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.logged import refused
from labimbalance.tables.rules.reading import read_columns
from labimbalance.tables.rules.rule import Refusal
from labimbalance.tables.rules.schema import SchemaLike, load_schema
from labimbalance.tables.rules.settings import CensorRule, Settings
from labimbalance.tables.table import LabTable

TableLike: TypeAlias = str | os.PathLike[str] | pd.DataFrame | LabTable


class CellOptions(FileOptions, total=False):
    """How a file and its cells are read, as in `read_table`."""

    censored: CensorRule
    missing: str | float | Iterable[str | float]
    undetected: str | Iterable[str]
    text: str | Iterable[str]
    dayfirst: bool | None


class ReadingOptions(CellOptions, total=False):
    """The options of `read_table`, for functions that pass them on."""

    schema: SchemaLike | None
    keep_empty_rows: bool
    warn: bool


class TableWarning(UserWarning):
    """A column was left as text, or holds a value that a study would refuse.

    Examples
    --------
    >>> import warnings
    >>> import pandas as pd
    >>> results = pd.DataFrame({"ALT": ["22", "31", "1,234", "45"]})
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     table = li.read_table(results)
    >>> caught[0].category is li.tables.TableWarning, list(table.problems)
    (True, ['ALT'])
    """


def read_table(
    source: TableLike,
    *,
    schema: SchemaLike | None = None,
    sheet: str | int | None = None,
    censored: CensorRule = "limit",
    missing: str | float | Iterable[str | float] = (),
    undetected: str | Iterable[str] = (),
    text: str | Iterable[str] = (),
    decimal: str | None = None,
    dayfirst: bool | None = None,
    header: int | bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    hidden_rows: HiddenRows | None = None,
    keep_empty_rows: bool = False,
    warn: bool = True,
) -> LabTable:
    r"""Read a laboratory export as it comes.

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
    undetected : list, optional
        Cells that mean "not detected", such as ``["ND"]``. Among numbers they are 0.
    text : str or list of str, optional
        Columns to keep as text, whatever they hold.
    decimal : {".", ","}, optional
        Settles a cell such as ``1,234`` when nothing else in the table does.
    dayfirst : bool, optional
        Settles dates such as ``01/02/2024`` when nothing else in their column does. False
        means month first, or year first where the dates rule out the month.
    header : int or False, optional
        The header's row in the file, counted from 1, or False if there is none.
    separator, encoding : str, optional
        For a text file, in place of those found.
    hidden_rows : {"keep", "drop"}, optional
        Needed if a sheet has rows that are hidden, as by a filter.
    keep_empty_rows : bool
        Keep rows that hold nothing.
    warn : bool
        Give a `TableWarning` for each of `LabTable.problems`.

    Returns
    -------
    LabTable
        The cleaned table is its `data`, and its `changes` and `cautions` say what was done.

    Raises
    ------
    InputError
        If the source holds no table that can be read safely. Trouble in one column is not an
        error until that column is used.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("export.csv").write_text("Age,CRP\n54,<5\n61,12.5 H\n47,haemolysed\n70,8\n")
    >>> li.read_table("export.csv").data
        Age   CRP
    0  54.0   5.0
    1  61.0  12.5
    2  47.0   NaN
    3  70.0   8.0
    """
    cells = CellOptions(censored=censored, missing=missing, undetected=undetected, text=text)
    settings = settings_of(cells | {"decimal": decimal, "dayfirst": dayfirst}, schema)
    if isinstance(source, LabTable):
        if settings == Settings():
            return source
        earlier, settings = source.earlier, settings.over(source.settings)
        raw = source.reopened().as_typed(settings.text)
    else:
        options = FileOptions(
            sheet=int_if_whole(sheet),
            header=int_if_whole(header),
            separator=separator,
            encoding=encoding,
            hidden_rows=hidden_rows,
        )
        if isinstance(source, pd.DataFrame):
            source = source.copy()  # Or the table's arrays would follow later changes to it.
        short_cut = partial(_as_decimals, settings)
        raw = open_table(source, options, keep_empty_rows, None, short_cut, settings.text)
        earlier, mark = (), raw.origin.separator
        settings = replace(settings, all_text=mark is not None, commas_likely=mark == ";")
    as_text_too = tuple(find_name(name, raw.sources, "text") for name in settings.text)
    columns, settings = read_raw(raw, replace(settings, text=as_text_too))
    renamed = [
        Edit("renamed for its new unit", rule.name, original=rule.heading)
        for column in columns
        if (rule := column.rule) and rule.name != rule.heading
    ]
    origin = replace(raw.origin, edits=[*raw.origin.edits, *renamed])
    table = LabTable.of(columns, raw.name, raw.simulated, origin, settings, earlier)
    if isinstance(source, LabTable):
        table.pivot = source.pivot_for(table.as_read)
        table.withhold(source.withheld, source.data.columns)
    if settings.schema and not any(map(settings.declared, table.as_read)):
        raise InputError(
            f"No column matches the schema. The columns are {list(table.as_read)[:12]}.",
            f"Add their names to its 'lab:aliases', or leave {arg('schema')} out.",
        )
    for column in columns if warn else ():
        if column.problem:
            warnings.warn(str(table.refusal(column)), TableWarning, stacklevel=2)
    return table


def settings_of(options: CellOptions, schema: SchemaLike | None = None) -> Settings:
    return Settings(
        options.get("censored", "limit"),
        options.get("decimal"),
        options.get("dayfirst"),
        text=tuple(listed(options.get("text"))),
        missing=tuple(map(as_text, listed(options.get("missing")))),
        undetected=tuple(map(as_text, listed(options.get("undetected")))),
        schema=None if schema is None else load_schema(schema),
    )


def read_raw(raw: RawTable, settings: Settings) -> tuple[list[Column], Settings]:
    """As `read_columns`, refusing the cells that a spreadsheet altered beyond repair."""
    columns, settings = read_columns(raw.sources, raw.units, settings)
    return [_unless_altered(column, raw, settings) for column in columns], settings


def _unless_altered(column: Column, raw: RawTable, settings: Settings) -> Column:
    heading = column.rule.heading if column.rule else column.name
    if heading not in raw.altered:
        return column
    cells, which, why = raw.altered[heading]
    which = which & ~np.isin(cells.texts.to_pylist(), settings.missing)
    listing = arg("missing", python="missing=[...]")
    remedy = f"Import the export again with this column as text, or list those cells in {listing}"
    return refused(heading, cells, Refusal(which, why, remedy)) if which.any() else column


def _as_decimals(
    settings: Settings, grid: Grid, heading: str, position: int, rows: Positions
) -> Decimals | None:
    if (
        settings.text
        or settings.decimal == ","
        or names_an_identifier(heading)
        or names_a_remark(heading)
        or any(not field.is_numeric or field.decimal for field in settings.declared(heading))
    ):
        return None
    # Either may say what words mean.
    return grid.decimals(
        position,
        rows,
        words_allowed=not (settings.missing or settings.undetected or settings.schema),
    )
