"""The one way in: a file or DataFrame to a `RawTable`, for training and for scoring."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, get_args

import numpy as np
import pandas as pd

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.files import protect
from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError, check_choice
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import stem_key, tidy_name
from labimbalance.tables.cells.results import split_result
from labimbalance.tables.cells.sources import Source, as_source, in_parallel
from labimbalance.tables.cells.units import unit_key
from labimbalance.tables.io import limits
from labimbalance.tables.io._formats import load
from labimbalance.tables.io._summaries import SUMMARY_ROW, find_summaries
from labimbalance.tables.io._text import with_code_page_noted
from labimbalance.tables.io.grid import Grid, stacked
from labimbalance.tables.io.layout import HEAD_ROWS, Edit, HiddenRows, find_layout
from labimbalance.tables.io.raw import Origin, RawTable, name_columns
from labimbalance.tables.io.statistical.variables import CODEBOOKS, Dataset, with_plain_nans

ShortCut: TypeAlias = Callable[[Grid, str, int, Positions], Decimals | None]


class FileOptions(TypedDict, total=False):
    """For an unusual file, as in `read_table`."""

    sheet: str | int | None
    header: int | bool | None
    separator: str | None
    encoding: str | None
    decimal: str | None
    hidden_rows: HiddenRows | None


class Expected(NamedTuple):
    """The headings of a model's training table. A row or two say too little to find them by."""

    headings: tuple[str, ...]
    predictors: list[str]
    code_page: str | None  # The one that training named. It is for files that are not UTF-8.
    #: Whether training read each of these as a category. It settles a column with value labels.
    is_category: Mapping[str, bool] = {}

    def are_among(self, headings: list[str]) -> bool:
        found = {stem_key(tidy_name(heading)) for heading in headings}
        return 2 * sum(stem_key(name) in found for name in self.predictors) > len(self.predictors)

    def is_in(self, grid: Grid) -> bool:
        return 2 * max(_known_names(grid, self.predictors).values(), default=0) > len(
            self.predictors
        )

    def header_row(self, grid: Grid) -> int | bool | None:
        counts = _known_names(grid, self.headings)
        if any(counts.values()):
            return max(counts, key=counts.__getitem__) + 1
        return False if self.headings[:2] == ("column_1", "column_2") else None


@takes_arrow
def open_table(
    source: object,
    options: FileOptions,
    keep_empty_rows: bool,
    expected: Expected | None = None,
    as_decimals: ShortCut | None = None,
    verbatim: Iterable[str] = (),
) -> RawTable:
    """`as_decimals` is given a heading, position and rows, and may take a short cut for them."""
    check_choice("hidden_rows", options.get("hidden_rows"), (None, *get_args(HiddenRows)))
    table = _open(source, options, keep_empty_rows, expected, as_decimals)
    # What is stored as a number, and was one in training, is no titre or date in disguise.
    known = [x for x, each in table.sources.items() if expected and isinstance(each, Decimals)]
    return table.as_typed([*verbatim, *known])


def _open(
    source: object,
    options: FileOptions,
    keep_empty_rows: bool,
    expected: Expected | None,
    as_decimals: ShortCut | None,
) -> RawTable:
    if isinstance(source, pd.DataFrame):
        return _open_frame(source, None, keep_empty_rows, expected)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            "The data must be a file's path, a LabTable, or a pandas, Polars or Arrow table, not "
            f"{type(source).__name__}."
        )
    path, encoding, header = (
        Path(source).expanduser(),
        options.get("encoding"),
        options.get("header"),
    )
    known = (expected.is_in, expected.code_page, expected.are_among) if expected else ()
    grid = load(path, options.get("sheet"), options.get("separator"), encoding, *known)
    protect(path)
    if isinstance(grid, Dataset):
        return _open_dataset(grid, path.name, keep_empty_rows, expected)
    if isinstance(grid, pd.DataFrame):
        return _open_frame(grid, path.name, keep_empty_rows, expected)
    if expected and header is None:
        header = expected.header_row(grid)
    layout = find_layout(grid, header, path.name, options.get("hidden_rows"))
    rows = _without_blank_lines(grid, layout.rows) if expected else layout.rows

    def column(position: int, heading: str, unit: str) -> tuple[str, str, Source]:
        numbers = as_decimals(grid, heading, position, rows) if as_decimals else None
        found = numbers or grid.cells(position, rows)
        if isinstance(found, Cells):
            _ = found.counts  # Always needed, and counted here on several threads.
        grid.columns[position] = None  # So that the table is never held twice.
        return heading, unit, found

    index = pd.RangeIndex(len(rows))
    origin = Origin(index, rows + 1, True, layout.edits, layout.notes, encoding, grid.separator)
    columns = in_parallel(len(rows), column, range(len(layout.names)), layout.names, layout.units)
    table = name_columns(path.name, False, origin, columns, keep_empty_rows)
    return with_code_page_noted(table) if grid.code_page_assumed else table


def _without_blank_lines(grid: Grid, rows: Positions) -> Positions:
    """A line of empty cells gets a row of scores, but a blank line does not."""
    if grid.lengths is None:
        return rows
    is_row = np.any([grid.filled(position) for position in range(len(grid.columns))], axis=0)
    are_known = len(grid.empty_lines) == (~is_row).sum()
    is_row[~is_row] = grid.empty_lines if are_known else any(grid.empty_lines)
    return rows[is_row[rows]]


def _known_names(grid: Grid, names: Iterable[str]) -> dict[int, int]:
    """How many of these names each row near the top holds."""
    known = set(map(stem_key, names))
    head = grid.rows(np.arange(min(len(grid.columns[0]), HEAD_ROWS)))
    return {
        at: len({stem_key(tidy_name(text)) for text in row if not text[:1].isdigit()} & known)
        for at, row in head.items()
    }


def _open_dataset(
    dataset: Dataset, name: str, keep_empty_rows: bool, expected: Expected | None
) -> RawTable:
    kinds = {stem_key(h): kind for h, kind in expected.is_category.items()} if expected else {}
    edits = [
        Edit("declared missing", tidy_name(heading), rows + 1)
        for heading, variable in zip(*dataset, strict=True)
        if len(rows := np.flatnonzero(variable.is_declared_missing))
    ]
    frame = dataset.frame(lambda heading: kinds.get(stem_key(tidy_name(heading))))
    table = _open_frame(frame, name, keep_empty_rows, expected)
    return replace(table, origin=replace(table.origin, edits=[*edits, *table.origin.edits]))


def _open_frame(
    frame: pd.DataFrame, name: str | None, keep_empty_rows: bool, expected: Expected | None
) -> RawTable:
    limits.check_shape(len(frame), frame.shape[1], name or "The DataFrame")
    names = [
        " ".join(str(part) for part in label if not str(part).startswith("Unnamed: "))
        if isinstance(label, tuple)
        else str(label)
        for label in frame.columns.tolist()
    ]
    origin, units = Origin(frame.index, np.arange(1, len(frame) + 1)), [""] * len(names)
    sources = _sources_of(frame, names, expected.is_category if expected else {})
    if _has_header_in_rows(names, sources):
        tops = ["" if top.startswith("Unnamed: ") else top for top in names]
        cells = [
            np.append(np.array([top], object), values.to_numpy(object))
            for top, (_, values) in zip(tops, frame.items(), strict=True)
        ]
        layout = find_layout(Grid(cells), None, name or "The DataFrame")
        names, units, rows = layout.names, layout.units, layout.rows[layout.rows > 0]
        origin = Origin(frame.index[rows - 1], rows, edits=layout.edits)
        sources = [as_source(values.iloc[rows - 1].infer_objects()) for _, values in frame.items()]
    elif not keep_empty_rows and len(summaries := _summary_rows(frame, name)):
        kept = np.delete(np.arange(len(frame)), summaries)
        edit = Edit(SUMMARY_ROW, source_rows=summaries + 1)
        origin = Origin(frame.index[kept], kept + 1, edits=[edit])
        sources = [as_source(values.iloc[kept].infer_objects()) for _, values in frame.items()]
    books = {tidy_name(heading): book for heading, book in frame.attrs.get(CODEBOOKS, {}).items()}
    columns, origin = zip(names, units, sources, strict=True), replace(origin, codebooks=books)
    return name_columns(name, bool(frame.attrs.get("simulated")), origin, columns, keep_empty_rows)


def _sources_of(
    frame: pd.DataFrame, names: list[str], is_category: Mapping[str, bool]
) -> list[Source]:
    """A model's float columns are opened as one block, since a Series is slow to make."""
    is_plain = frame.dtypes.to_numpy() == np.dtype(float)
    is_plain &= [is_category.get(name) is False for name in names]
    block = with_plain_nans(frame.take(np.flatnonzero(is_plain), axis=1).to_numpy(float))
    rest = frame.take(np.flatnonzero(~is_plain), axis=1) if is_plain.any() else frame
    no_words = np.full(len(frame), -1, np.int8)
    numbers = (Decimals(column, no_words) for column in np.ascontiguousarray(block.T))
    others = (as_source(with_plain_nans(x)) for _, x in rest.reset_index(drop=True).items())
    return [next(numbers) if plain else next(others) for plain in is_plain.tolist()]


def _summary_rows(frame: pd.DataFrame, name: str | None) -> Positions:
    def read(positions: Positions, rows: Positions) -> Cells:
        return stacked(list(frame.iloc[rows].iloc[:, positions].to_numpy(object).T))

    rows = np.arange(len(frame) if frame.shape[1] else 0)
    return find_summaries(read, frame.shape[1], rows).checked(name or "the DataFrame", rows + 1)


def _has_header_in_rows(names: list[str], sources: Sequence[Source]) -> bool:
    """Whether pandas took a title for the header, or left a row of units among the data."""
    worded = [source for source in sources if isinstance(source, Cells) and len(source.codes) > 1]
    unnamed = sum(name.startswith("Unnamed: ") for name in names)
    if 2 * min(unnamed, len(worded)) > len(names):
        return True
    units = [cells for cells in worded if unit_key(cells.text_at(0))]
    return any(any(map(split_result, cells.sample(5))) for cells in units)
