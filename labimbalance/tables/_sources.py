"""Reading all of a table's columns together, since one can settle another's notation."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._frames import levels_of
from labimbalance.tables._cells import Cells
from labimbalance.tables._column import LISTED_AS_MISSING, MOST_LEVELS, Change, Column
from labimbalance.tables._conform import conform
from labimbalance.tables._dates import (
    dates_from_numbers,
)
from labimbalance.tables._decimals import Decimals
from labimbalance.tables._kinds import (
    is_declared_text,
    mostly_numbers,
    read_typed,
    read_with_numbers,
    read_without_numbers,
    read_words,
)
from labimbalance.tables._names import (
    names_a_date,
    names_a_result,
    names_a_test,
)
from labimbalance.tables._quality import check_numbers
from labimbalance.tables._results import Reading, Results, decimal_mark, read_results, split_result
from labimbalance.tables._settings import Settings
from labimbalance.tables._units import split_unit
from labimbalance.tables._words import level_key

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
    else:
        settled = dtype.kind in "iufmM"
    if not settled:
        return Cells.from_values(values)
    index = values.index
    is_plain = isinstance(index, pd.RangeIndex) and (index.start, index.step) == (0, 1)
    return values if is_plain else values.reset_index(drop=True)


def as_cells(source: Source) -> Cells:
    if isinstance(source, Decimals):
        return source.cells()
    return source if isinstance(source, Cells) else Cells.from_values(source)


def read_columns(
    sources: dict[str, Source], units: dict[str, str], settings: Settings
) -> tuple[list[Column], Settings]:
    """Type every column. Also returns the settings with what the table showed of its notation."""
    columns, waiting = [], []
    is_long = any(map(names_a_test, sources))
    for name in list(sources):
        column = Column(name, "text", pd.Series(), unit=units.get(name) or split_unit(name)[1])
        columns.append(column)
        own = settings.for_column(name)
        source = sources.pop(name)
        if isinstance(source, Decimals):
            column.changes += source.changes()
            source = pd.Series(source.numbers, copy=False)
        source = _without_missing(column, source, own.missing)
        if isinstance(source, pd.Series) and not is_declared_text(column, own):
            read_typed(column, source, own)
            continue
        column.cells = as_cells(source)
        if not read_without_numbers(column, own):
            waiting.append((column, read_results(column.cells)))
    # A cell such as "1,234" is settled by the rest of its column, or else of the table.
    usual = decimal_mark([found for column, found in waiting if mostly_numbers(column, found)])
    settings = replace(settings, usual_decimal=usual or settings.usual_decimal)

    def read(column: Column, found: Results) -> None:
        if is_long and names_a_result(column.name) and _of_many_tests(found):
            read_words(column, settings)
        else:
            read_with_numbers(column, found, settings.for_column(column.name))

    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        list(pool.map(read, *zip(*waiting, strict=True)) if waiting else ())
    _finish(columns, settings)
    return columns, settings


def _finish(columns: list[Column], settings: Settings) -> None:
    taken = {column.name for column in columns}
    for column in columns:
        declared = settings.declared(column.name, column.unit)
        dated = declared[0].type.startswith("date") if declared else names_a_date(column.name)
        if column.kind == "number" and dated:
            dates = dates_from_numbers(column.values.to_numpy())
            if dates is not None:
                column.changes.append(Change("number read as a date", int(dates.count())))
                column.kind, column.values = "date", dates
            elif column.values.nunique() > 2:  # Else "Admitted" is a yes or a no.
                column.kind = "date"
        if column.kind == "number":
            check_numbers(column, settings.recognised(column.name, column.unit))
        if declared:
            conform(column, declared, taken)


def _of_many_tests(results: Results) -> bool:
    """Whether a long export's value column would lose results by being read as one analyte."""
    return bool(results.units) or bool((results.reading == Reading.ODD).any())


def _without_missing(
    column: Column, source: Cells | pd.Series, missing: tuple[str, ...]
) -> Cells | pd.Series:
    """Empty the cells that the user or the schema lists as meaning no result."""
    if not missing:
        return source
    keys = {level_key(text) for text in missing}
    column.cells = cells = as_cells(source)
    listed = np.array([level_key(text) in keys for text in cells.texts.to_pylist()], bool)
    column.log(LISTED_AS_MISSING, listed & ~cells.blank)
    column.cells = None
    if isinstance(source, pd.Series):
        return source.mask(listed[cells.codes])
    return replace(cells, written=pc.if_else(listed, "", cells.written))
