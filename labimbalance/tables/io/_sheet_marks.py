"""What a sheet shows that its stored values do not: merges, percentages and hidden rows."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from labimbalance._numeric.arrays import Floats, Positions
from labimbalance.errors import InputError, arg, counted

# Stored beyond this, which shows as 500%, numbers were typed as percentages and formatted later.
_LARGEST_FRACTION = 5


class Merge(NamedTuple):
    column: int
    top: int
    bottom: int


@dataclass
class Marks:
    """Rows and columns are counted from zero."""

    merges: list[Merge] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)
    #: For each column, the rows that are formatted as percentages.
    percent: dict[int, list[int]] = field(default_factory=dict)
    #: The formulas that have no stored value, by row and column.
    uncalculated: dict[tuple[int, int], str] = field(default_factory=dict)


def is_percent_format(code: str) -> bool:
    """A quoted or escaped % is only a caption, and does not multiply."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].|\[[^\]]*\]', "", code)


def uncalculated_totals(marks: Marks, columns: list[np.ndarray], top: int, name: str) -> list[int]:
    """Rows that only sum up their own columns. Any other such formula below `top` is refused."""
    totals = set()
    for (row, column), formula in marks.uncalculated.items():
        if row < top:
            continue
        from openpyxl.utils import get_column_letter  # Slow to import, and seldom needed.

        letter = get_column_letter(column + 1)
        stored = [cells[row] for cells in columns if row < len(cells)]
        is_of_column = re.search(rf"\b{letter}\$?\d+:[$.]*{letter}\$?\d", formula)
        if not (is_of_column or (row in totals and not formula)) or any(map(_is_number, stored)):
            raise InputError(
                f"Cell {letter}{row + 1} of '{name}' is a formula whose result was not saved.",
                "Open the file in Excel or LibreOffice, recalculate it and save it.",
            )
        totals.add(row)
    return sorted(row for row in totals if columns and row < len(columns[0]))


def fill_merged(marks: Marks, columns: list[np.ndarray], rows: Positions) -> dict[int, Positions]:
    """Give a merged cell's value to each of `rows` that it spans. Returns those, by column."""
    filled: dict[int, list[Positions]] = {}
    for column, top, bottom in marks.merges:
        spanned = rows[np.searchsorted(rows, top) : np.searchsorted(rows, bottom, "right")]
        is_in_data = len(spanned) > 1 and spanned[0] == top and column < len(columns)
        if is_in_data and columns[column][top] != "":
            columns[column][spanned[1:]] = columns[column][top]
            filled.setdefault(column, []).append(spanned[1:])
    return {column: np.sort(np.concatenate(parts)) for column, parts in filled.items()}


def check_none_hidden(hidden: Positions, name: str) -> None:
    if len(hidden):
        either = " or ".join(arg("hidden_rows", choice) for choice in ("keep", "drop"))
        raise InputError(
            f"'{name}' has {counted(len(hidden), 'hidden row')}, first at row {hidden[0] + 1}. "
            "They may have been filtered out on purpose, or only from view.",
            f"Say which with {either}, or unhide or delete them.",
        )


def show_percent(values: np.ndarray, rows: Positions, marked: list[int], name: str) -> Positions:
    """Turn 0.54 into the 54 that it shows, unless its column is of fractions. Returns the rows."""
    rows = rows[np.fromiter(map(_is_number, values[rows]), bool, len(rows))]
    is_marked = np.isin(rows, marked)
    stored, typed = values[rows[is_marked]].astype(float), values[rows[~is_marked]].astype(float)
    if not len(stored) or _size(stored) > _LARGEST_FRACTION:
        return rows[:0]
    if typed.any() and stored.any() and _size(typed) < 1:
        ratio = _size(typed) / _size(stored)  # About 1 for fractions, and 100 for percentages.
        if ratio < 4:
            return rows[:0]
        if ratio < 10:
            raise InputError(
                f"Column '{name}' has percentages, as in row {rows[is_marked][0] + 1}, beside "
                f"plain numbers that could be fractions, as in row {rows[~is_marked][0] + 1}.",
                "Write the whole column in one way.",
                column=name,
            )
    values[rows[is_marked]] = [float(f"{100 * number:.15g}") for number in stored]
    return rows[is_marked]


def _size(numbers: Floats) -> float:
    return float(np.median(np.abs(numbers[numbers != 0]))) if numbers.any() else 0.0


def _is_number(value: object) -> bool:
    return type(value) in (int, float)
