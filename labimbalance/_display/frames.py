"""A DataFrame as a table to read."""

import re
from datetime import datetime, time
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._display.pages import p_value, render

_P_VALUES = re.compile(r"p[ _.-]?(val|value|adj|adjusted)|adjusted p", re.I)
_LONGEST_FIGURE = 7  # Digits. A column with longer numbers was worked out, not typed.


def holds_p_values(column: pd.Series) -> bool:
    """A bare "P" may be phosphate, so the heading has to say more."""
    is_named = _P_VALUES.fullmatch(str(column.name)) and column.dtype.kind == "f"
    return bool(is_named and column.dropna().between(0, 1).all())


def frame_as_html(frame: pd.DataFrame, n_labels: int, note: str = "") -> str:
    """The first `n_labels` columns name the rows. With two, levels stand under their heading."""
    columns = [_as_text(frame.iloc[:, place]) for place in range(frame.shape[1])]
    rows, headings = [list(row) for row in zip(*columns, strict=True)], list(frame.columns)
    has_words = [any(re.search(r"[^\W\d]{3}", cell) for cell in column) for column in columns]
    levels = [False] * len(rows)
    starts = [row for i, row in enumerate(rows) if i == 0 or row[0] != rows[i - 1][0]]
    if n_labels == 2 and all(row[1] == "" for row in starts):
        levels = [row[1] != "" for row in rows]
        rows = [[row[1] or row[0], *row[2:]] for row in rows]
        del headings[1], has_words[1]
    cells = {"headings": headings, "rows": rows, "has_words": has_words, "levels": levels}
    return render(__package__, "frame.html", **cells, note=note)


def _as_text(column: pd.Series) -> list[str]:
    if holds_p_values(column):
        return ["" if pd.isna(value) else p_value(value) for value in column]
    fractions = [value for value in column if _is_fraction(value)]
    rounds = any(len(f"{abs(value):.12g}".strip("0.")) > _LONGEST_FIGURE for value in fractions)
    return [_cell(value, rounds) for value in column]


def _is_fraction(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isfinite(value) and value % 1)


def _cell(value: Any, rounds: bool) -> str:
    if pd.isna(value) is True:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if not isinstance(value, float | np.floating):
        return str(value)
    if not rounds or not _is_fraction(value):
        return f"{value:z.15g}".replace("-", "−")
    return format(value, "z.1f" if abs(float(value)) >= 99.95 else "z#.3g").replace("-", "−")
