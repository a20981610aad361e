"""What a schema's field says of how its cells are written: marks, dates and truth values."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._core.frames import TEXT
from labimbalance._core.labels import fold
from labimbalance._numeric.arrays import Flags
from labimbalance.tables.cells.dates import parse_moments
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.rules.field import Field

_UNLISTED = " (unlisted)"
_WIDTHS = {"%Y": 4, "%j": 3} | dict.fromkeys(("%y", "%m", "%d", "%H", "%M", "%S"), 2)


def in_plain_notation(cells: Cells, field: Field) -> tuple[Cells, dict[str, Flags]]:
    """The cells as the usual reader takes them, and which changed. A second pass changes none."""
    texts = cells.texts.to_pylist()
    if field.truth:
        what, plain = "read by the schema's true and false values", _truths(texts, field)
    elif field.pattern:
        what, plain = "read by the schema's format", _moments(texts, field)
    else:
        what, plain = "read by the schema's marks", _numerals(texts, cells.stored_number, field)
    changed = np.array(plain, object) != np.array(texts, object)
    written = np.where(changed, np.array(plain, object), cells.written.to_pandas().to_numpy(object))
    stored = cells.stored_number & ~changed
    return replace(cells, written=pa.array(written, pa.string()), stored_number=stored), {
        what: changed
    }


def _truths(texts: list[str], field: Field) -> list[str]:
    listed = {text: str(meaning).lower() for text, meaning in field.truth}
    known = {"true": "true", "false": "false"}
    # Beside codes such as 1 and 2, a 0 could mean anything.
    known |= {} if any(map(str.isdigit, listed)) else {"1": "true", "0": "false"}
    known |= {fold(text): meaning for text, meaning in listed.items()}

    def meaning(text: str) -> str:
        found = listed.get(text) or known.get(re.sub(r"(?<=\d)\.0+$", "", fold(text)))
        # The mark keeps an unlisted 0 or "no" from being read by its usual meaning.
        is_gap = is_comment(text) and text != "-"
        return found or (text if is_gap else f"{text.removesuffix(_UNLISTED)}{_UNLISTED}")

    return list(map(meaning, texts))


def _moments(texts: list[str], field: Field) -> list[str]:
    """In ISO 8601, where a cell fits the pattern."""
    pattern, padded = str(field.pattern), texts
    # A number loses the zero that begins 01022024.
    if all(part in _WIDTHS for part in re.findall("%.|.", pattern)):
        width = sum(_WIDTHS[part] for part in re.findall("%.", pattern))
        padded = [text.zfill(width) if text.isdigit() else text for text in texts]
    cells = pd.Series(padded, dtype=TEXT)
    cells = cells.where(cells.str.contains(r"\d"))  # pandas would take "today" for a date.
    moments = parse_moments(cells, pattern)
    if "%y" in pattern:  # As without a format, a birth in 55 was in 1955.
        is_future = moments.dt.year > date.today().year + 1
        moments = moments.mask(is_future, moments - pd.DateOffset(years=100))
    day = "%Y/%m/%d" if pattern.startswith("%Y-%d") else "%Y-%m-%d"  # Else it would fit again.
    parts = [day] * (field.type != "time")
    parts += ["%H:%M:%S" + ".%f" * ("%f" in pattern)] * bool(re.search("%[HIXc]", pattern))
    iso = " ".join(parts) + "Z" * bool(re.search("%[zZ]", pattern))
    return moments.dt.strftime(iso).fillna(pd.Series(texts, dtype=TEXT)).tolist()


def _numerals(texts: list[str], stored: Flags, field: Field) -> list[str]:
    for mark, follows, plain in (
        (field.group, r"\d{3}|\d\d\D\d", ""),
        (field.odd_decimal, r"\d", "."),
    ):
        if mark:
            found = re.compile(rf"(?<=\d){re.escape(mark)}(?={follows})")
            texts = [
                x if own else found.sub(plain, x) for x, own in zip(texts, stored, strict=True)
            ]
    return texts
