"""Finding the table in a grid of cells: its header, units, and rows that are not data."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from labimbalance.errors import InputError
from labimbalance.tables._cells import Cells, flags, matches
from labimbalance.tables._column import counted
from labimbalance.tables._names import tidy_name
from labimbalance.tables._results import split_result
from labimbalance.tables._table import Edit
from labimbalance.tables._units import unit_key
from labimbalance.tables._words import fold, is_comment

#: The header is looked for in this many rows.
HEAD_ROWS = 100

_RANGE = re.compile(r"[(\[]?\d[\d.,]* ?(-|–|to) ?\d[\d.,]*[)\]]?( .*)?")
_HEADER_LABEL = re.compile(r"units?|(ref(erence|\.)?|normal) ?(range|interval|value)s?|range")
_SUMMARY = re.compile(
    r"((grand|sub) ?)?(totals?|sum|mean|average|median|count|sd|min|max)\b.{0,20}"
)
_FOOTER = re.compile(
    r"[#*(-].*|.*\b(rows?|records?|end of|page|printed|generated|exported|source|notes?"
    r"|confidential|report|total)\b.*|(\S+ ){3,}.*"
)


@dataclass
class Grid:
    """A file's cells, before anything is known about their layout."""

    columns: list[Cells]
    #: For a text file: the number of cells that each row was written with, and what parts them.
    lengths: np.ndarray | None = None
    separator: str | None = None
    notes: list[str] = field(default_factory=list)

    def row(self, position: int) -> list[str]:
        return [cells.text_at(position) for cells in self.columns]


@dataclass
class Layout:
    names: list[str]
    units: list[str]
    #: The positions of the data rows in the grid, empty ones included.
    rows: np.ndarray
    edits: list[Edit]
    notes: list[str]


def find_layout(grid: Grid, header: int | bool | None, name: str) -> Layout:
    filled = np.zeros(len(grid.columns[0].codes), np.int32)
    for cells in grid.columns:
        filled += ~cells.blank[cells.codes]
    used = np.flatnonzero(filled)
    if not len(used):
        raise InputError(f"'{name}' is empty.")
    head = {int(position): grid.row(position) for position in used[:HEAD_ROWS]}
    numeric = _numeric_columns(list(head.values()))
    width = len(grid.columns)
    layout = Layout([""] * width, [""] * width, np.arange(len(filled)), [], list(grid.notes))

    if header is None:
        at = _find_header(head, numeric, name)
    elif header is False:
        at = None
    elif header is True or not isinstance(header, int) or not 1 <= header <= len(filled):
        raise InputError(
            f"header must be a row of the file, counted from 1, or False; not {header!r}."
        )
    else:
        at = header - 1
    if at is None:
        layout.names = [f"column_{position + 1}" for position in range(width)]
        if header is None:
            layout.notes.append("The file has no header row, so its columns are named by position.")
    else:
        _read_header(layout, grid, at, head, numeric)
        _drop(layout, "repeated header row dropped", _repeats_of(grid, at, layout.rows))
    _drop(layout, "comment or footer row dropped", _remarks(grid, filled, layout.rows))
    if grid.lengths is not None and at is not None:
        _check_lengths(grid, grid.lengths, at, layout, filled, name)
    return layout


def _drop(layout: Layout, what: str, rows: np.ndarray | list[int]) -> None:
    if len(rows):
        layout.rows = layout.rows[~np.isin(layout.rows, rows)]
        layout.edits.append(Edit(what, source_rows=np.asarray(rows) + 1))


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    numeric = []
    for position, texts in enumerate(zip(*rows[-20:], strict=True)):
        numbers = [bool(split_result(text)) for text in texts if text and not is_comment(text)]
        # In a short file the header rows are among these, so count from the first number.
        if any(numbers) and np.mean(numbers[numbers.index(True) :]) > 0.5 and any(numbers[-2:]):
            numeric.append(position)
    return numeric


def _is_name(text: str) -> bool:
    if not any(letter.isalpha() for letter in text) or split_result(text):
        return False
    return fold(text) == "na" or not (is_comment(text) or (unit_key(text) and len(text) > 2))


def _find_header(head: dict[int, list[str]], numeric: list[int], name: str) -> int | None:
    """The first row that names about as many of the numeric columns as any row does."""
    judged = numeric or range(len(next(iter(head.values()))))
    named = {at: len({row[i] for i in judged if _is_name(row[i])}) for at, row in head.items()}
    filled = {at: sum(map(bool, row)) for at, row in head.items()}
    best = max(head, key=lambda at: (named[at], filled[at]))
    first = next(at for at in head if 2 * filled[at] > max(filled.values()))
    if not numeric:
        return next(at for at in head if filled[at] >= 0.8 * max(filled.values()))
    if 2 * named[best] >= len(numeric) and 2 * filled[best] > max(filled.values()):
        return next(
            at for at in head if named[at] >= 0.8 * named[best] and filled[at] >= filled[best]
        )

    # No row names the numbers: the header is numeric codes, or there is none.
    row, below = head[first], [cells for at, cells in head.items() if at > first]
    if named[first] and any(_is_name(row[i]) and fold(row[i]) != "na" for i in numeric):
        return first
    if [text for text in row if text] == [str(i) for i in range(filled[first])]:
        return first
    for position, text in enumerate(row):
        labels = {cells[position] for cells in below}
        has_digits = [any(c.isdigit() for c in label) for label in labels if label]
        numbered = bool(has_digits) and all(has_digits) and not any(c.isdigit() for c in text)
        if _is_name(text) and text not in labels and (numbered or 5 * len(labels) <= len(below)):
            return first
    if first != next(iter(head)):
        raise InputError(
            f"The header of '{name}' was not found: row {first + 1} is the first full row, and it "
            "holds numbers. Give the header's row with header=, or the separator with separator=."
        )
    return None


def _read_header(
    layout: Layout, grid: Grid, at: int, head: dict[int, list[str]], numeric: list[int]
) -> None:
    names = [tidy_name(text) for text in grid.row(at)]
    titles = [position for position in head if position < at]
    if at - 1 in head and _is_group_row(head[at - 1], names):
        names = _with_groups(names, head[titles.pop()])
        _drop(layout, "second header row merged", [at - 1])
    _drop(layout, "title row dropped", titles)
    last = at
    for position in [position for position in head if position > at][:3]:
        row = head[position]
        role = _role_under_header(row, numeric)
        if role is None:
            break
        for i, text in enumerate(row):
            if unit_key(text):
                layout.units[i] = layout.units[i] or text.strip("()[] ")
            elif role == "second header row merged" and text:
                repeated = names[i] and names.count(names[i]) > 1
                layout.names[i] = f"{names[i]} {text}" if repeated else ("" if names[i] else text)
        _drop(layout, role, [position])
        last = position
    layout.names = [
        tidy_name(merged or own) for merged, own in zip(layout.names, names, strict=True)
    ]
    _drop(
        layout, "empty row dropped", [row for row in range(last) if row not in head and row != at]
    )
    layout.rows = layout.rows[layout.rows > last]


def _is_group_row(above: list[str], names: list[str]) -> bool:
    """Whether the row above supplies names that the header lacks or repeats."""
    present = [name for name in names if name]
    lacking = any(text and not name for text, name in zip(above, names, strict=True))
    return sum(map(bool, above)) > 1 and (lacking or len(set(present)) < len(present))


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    merged, group = [], ""
    for name, text in zip(names, above, strict=True):
        group = text or group  # A merged cell holds its text in its first column only.
        merged.append(f"{group} {name}" if name and names.count(name) > 1 else name or text)
    return merged


def _role_under_header(row: list[str], numeric: list[int]) -> str | None:
    texts = [text for text in row if text]
    results = [row[i] for i in numeric if row[i]]
    labelled = bool(_HEADER_LABEL.fullmatch(fold(texts[0]).rstrip(":")))
    ranges = sum(bool(_RANGE.fullmatch(text)) for text in results)
    if ranges and (labelled or (ranges > 1 and 2 * ranges >= len(results))):
        return "reference range row dropped"
    if any(split_result(text) and not unit_key(text) and text != "1" for text in results):
        return None
    units = sum(bool(unit_key(text)) for text in texts)
    if units and (labelled or 2 * units >= len(results or texts)):
        return "unit row read"
    described = len({text for text in results if _is_name(text) and fold(text) != "na"})
    return "second header row merged" if described > 1 and 2 * described >= len(numeric) else None


def _repeats_of(grid: Grid, at: int, rows: np.ndarray) -> np.ndarray:
    """Rows that repeat the header, as paged or joined exports do."""
    for cells in grid.columns:
        if len(rows) and (text := cells.text_at(at)):
            rows = rows[flags(pc.equal(cells.texts, text))[cells.codes[rows]]]
    return rows


def _remarks(grid: Grid, filled: np.ndarray, rows: np.ndarray) -> list[int]:
    """Comment lines anywhere, and totals or sign-offs after the last row of data."""
    rows = rows[filled[rows] > 0]
    first = next(
        (cells for cells in grid.columns if not cells.blank[cells.codes[rows]].all()), None
    )
    if first is None or len(grid.columns) < 2:
        return []
    lone = rows[filled[rows] == 1]
    remarks = set(lone[matches(first.texts.take(first.codes[lone]), r"(#\s|#[a-z]{3}|//|--).*")])
    wordy = np.mean([bool(_FOOTER.fullmatch(fold(first.text_at(row)))) for row in rows[:20]]) > 0.5
    for row in rows[:0:-1][:20]:
        text = fold(next(text for text in grid.row(row) if text))
        summary = _SUMMARY.fullmatch(text) and first.counts[first.codes[row]] == 1
        summary = summary and fold(first.text_at(row)) == text and len(text.split()) < 3
        sparse = filled[row] == 1 or (filled[row] == 2 and len(grid.columns) > 4)
        footer = sparse and _FOOTER.fullmatch(text) and not split_result(text)
        if not (
            row in remarks or (summary and _is_unlike_rest(text, first)) or (footer and not wordy)
        ):
            break
        remarks.add(row)
    return sorted(remarks)


def _is_unlike_rest(text: str, first: Cells) -> bool:
    """False for "Total protein" among test names, and "Max Weber" among patients."""
    return " " not in text.removeprefix("grand ") or bool(
        matches(first.texts, r".*\d.*").mean() > 0.5
    )


def _check_lengths(
    grid: Grid, lengths: np.ndarray, at: int, layout: Layout, filled: np.ndarray, name: str
) -> None:
    """A row with too many cells has its results in the wrong columns."""
    rows = layout.rows[filled[layout.rows] > 0]
    named = max([lengths[at], *(i + 1 for i, text in enumerate(layout.names) if text)])
    spilt = np.zeros(len(rows), bool)
    for cells in grid.columns[named:]:
        spilt |= ~cells.blank[cells.codes[rows]]
    longer = lengths[rows] > named
    if longer.mean() < 0.5 if len(rows) else False:  # Not a separator that ends every line.
        spilt |= longer & np.any(
            [(cells.blank[cells.codes[rows]]).any() for cells in grid.columns[named - 1 : named]]
        )
    if spilt.any():
        row = rows[spilt.argmax()]
        raise InputError(
            f"Row {row + 1} of '{name}' has {lengths[row]} cells, but the header has {named}. Put "
            f"quotation marks round any cell that contains {grid.separator!r}, or name "
            "every column."
        )
    last_name = max(i + 1 for i, text in enumerate([*layout.names[:named]]) if text or i == 0)
    short = rows[lengths[rows] < last_name]
    if len(short):
        layout.edits.append(Edit("short row filled with missing values", source_rows=short + 1))
        layout.notes.append(
            f"The file has {counted(len(short), 'row')} with fewer cells than its header, first at "
            f"row {short[0] + 1}. The absent cells were taken to be the last ones."
        )
