"""Undoing what a spreadsheet made of typed cells: 1:40 a time, 1-2 a date, a date a number.

This works on the cells' text, since they stay altered when a sheet is saved as CSV or loaded
into a DataFrame. The evidence is the rest of the column.
"""

import re
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.labels import level_key
from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.tables.cells.dates import look_like_dates
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells, flags, matches
from labimbalance.tables.cells.grades import grade
from labimbalance.tables.cells.headings import names_a_date, names_an_identifier
from labimbalance.tables.cells.sources import MOST_LEVELS, Source, as_cells
from labimbalance.tables.cells.words import is_comment

_DILUTIONS = {first * 2**step for first in (1, 5, 25, 1000) for step in range(15)} - {1, 25}
_CLOCK = re.compile(
    r"(?:(\d+) days?,? |(1899|1900)-\d\d-(\d\d)T)?(\d+):(\d+)(?::00)?(?: ?([AP])M)?"
)
_RANGE = re.compile(r"(\d+) ?[-–] ?(\d+)")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = f"(?:{'|'.join(_MONTHS)}|mrz|mär|mai|okt|dez)"  # German Excel alters decimals too.
_ISO_DAY = r"\d{4}-\d\d-\d\d(?:T00:00:00)?"
_DAY = rf"{_ISO_DAY}|\d\d?(?:-|\. ?){_MONTH}|{_MONTH}[- ]\d\d"
_DAY_ZERO = datetime(1899, 12, 30)
_FIRST_SERIAL = 32874  # The start of 1990.
_GLANCE = 200


class Restored(NamedTuple):
    cells: Cells
    rows: Positions
    what: str


class Altered(NamedTuple):
    """Cells that were altered, and cannot be worked back."""

    cells: Cells
    which: Flags
    why: str


def restore(source: Source, heading: str, has_unit: bool) -> Restored | Altered | None:
    if names_an_identifier(heading):
        return None
    dated = names_a_date(heading)
    if isinstance(source, Cells):
        cells = source
    elif not dated and _may_be_altered(source):
        cells = as_cells(source)
    else:
        return None
    if not dated and len(cells.texts) <= MOST_LEVELS:
        texts = cells.texts.to_pylist()
        if not has_unit and (typed := _titres(texts)):
            return _retyped(cells, typed, "titre restored from a time or date")
        if typed := _grades(texts, cells.counts):
            return _retyped(cells, typed, "grade restored from a date")
    return _dates_and_numbers(cells, dated, has_unit)


def _may_be_altered(source: Decimals | pd.Series) -> bool:
    if isinstance(source, pd.Series) and (kind := source.dtype.kind) not in "if":
        return kind in "mM" and source.iloc[:: len(source) // _GLANCE + 1].nunique() <= MOST_LEVELS
    numbers = source.numbers if isinstance(source, Decimals) else np.asarray(source.values, float)
    highest = np.fmax.reduce(numbers, initial=0)
    if highest >= _FIRST_SERIAL and _are_serial(highest):
        return not ((numbers >= 100) & (numbers < _FIRST_SERIAL)).any()
    first = next((x for x in numbers[:_GLANCE].tolist() if x > 0), None)
    return first is not None and _dilution(repr(first)) is not None


def _titres(texts: list[str]) -> dict[str, str]:
    """Every time in the column must be an hour and a dilution's worth of minutes."""
    found, others = {}, []
    for text in texts:
        if dilution := _dilution(text):
            found[text] = f"1:{dilution}"
        elif pairs := _pairs(text):  # From 1/8 or 1/40.
            fitting = [high for low, high in pairs if low == 1 and high in _DILUTIONS]
            if not fitting:
                return {}
            found[text] = f"1/{fitting[-1]}"
        elif _CLOCK.fullmatch(text) or re.fullmatch(r"-?\d*[.,]\d+", text):
            return {}
        elif any(map(str.isdigit, text)) or not is_comment(text):
            others.append(text)
    graded = [
        text
        for text in others
        if grade(level_key(text)) is not None and not (text.isdigit() and int(text))
    ]
    has_dates = any(typed.startswith("1/") for typed in found.values())
    # 1-2 and 1/2 become the same date, and real dates can be the first of a month.
    if has_dates and (any(map(_RANGE.fullmatch, others)) or not graded):
        return {}
    # Beside several dilutions, one unknown word is a negative in another language.
    if 2 * len(graded) < len(others) - (len(found) > 1):
        return {}
    return {text: typed for text, typed in found.items() if text != typed}


def _dilution(text: str) -> int | None:
    if typed := re.fullmatch(r"PT(\d+)H(\d+)M0+S", text):  # OpenDocument's durations.
        minutes = 60.0 * int(typed[1]) + int(typed[2])
    elif clock := _CLOCK.fullmatch(text):
        days = int(clock[1] or 0) + (int(clock[3]) if clock[2] == "1900" else 0)
        hours = int(clock[4]) % 12 + 12 * (clock[6] == "P") if clock[6] else int(clock[4])
        minutes = (24 * days + hours) * 60 + int(clock[5])
    elif re.fullmatch(r"\d\d?[.,]\d{6,}", text):  # Past 59 minutes, Excel shows a day's fraction.
        minutes = float(text.replace(",", ".")) * 1440
    else:
        return None
    dilution = round(minutes) - 60
    return dilution if dilution in _DILUTIONS and abs(minutes - round(minutes)) < 1e-3 else None


def _pairs(text: str) -> list[tuple[int, int]]:
    """The pairs of numbers that become this date, the lower first: day and month, then year."""
    if re.fullmatch(_ISO_DAY, text):
        year, month, day = map(int, text[:10].split("-"))
        is_typed_year = 2000 <= year <= date.today().year
        with_day = [(min(month, day), max(month, day))] * is_typed_year
        return with_day + [(month, year % 100)] * (day == 1)
    parts = text.lower().split("-")
    months, numbers = (
        [_MONTHS.index(x) + 1 for x in parts if x in _MONTHS],
        list(filter(str.isdigit, parts)),
    )
    if len(parts) != 2 or len(months) != 1 or len(numbers) != 1:
        return []
    low, high = sorted([months[0], int(numbers[0])])
    return [(low, high)]


def _grades(texts: list[str], counts: np.ndarray) -> dict[str, str]:
    """Dates among ranges such as 0-4, or that are themselves a run of ranges."""
    dates = {text: pairs for text in texts if (pairs := _pairs(text))}
    if not dates:
        return {}
    others = [text for text in texts if text not in dates and not is_comment(text)]
    ranges = [(int(x[1]), int(x[2])) for x in map(_RANGE.fullmatch, others) if x]
    # A typed day and month are given the year of typing, which the column's other dates show.
    years = {text[:4] for text in dates if text[8:10] not in ("", "01")}
    settled, found = ranges + [pairs[0] for pairs in dates.values() if len(pairs) == 1], {}
    for text, pairs in dates.items():
        pairs = [(low, high) for low, high in pairs if low < high <= max(5 * low, 10)]
        if len(pairs) > 1:
            as_year = pairs[1][1] % 5 == 0 and text[:4] not in years
            pairs = [pair for pair in pairs if not _overlaps(pair, settled)] or pairs
            pairs = pairs[-1:] if as_year else pairs[:1]
        if not pairs:
            return {}
        found[text] = pairs[0]
    spans = sorted({*found.values(), *ranges})
    is_run = all(first[1] <= second[0] for first, second in pairwise(spans))
    are_words = all(grade(level_key(text)) is not None or text[0] in "<>" for text in others)
    is_alone = is_run and are_words and len(spans) > 1 and counts.sum() > 2 * len(texts)
    if not (ranges or (is_alone and (others or len(spans) > 2))):
        return {}
    if sum(bool(re.fullmatch(r"\d+[.,]\d+", text)) for text in others) > len(ranges):
        return {}  # Measurements, among which a range is a slip.
    return {text: f"{low}-{high}" for text, (low, high) in found.items()}


def _overlaps(pair: tuple[int, int], ranges: list[tuple[int, int]]) -> bool:
    return any(pair[0] < high and low < pair[1] and pair != (low, high) for low, high in ranges)


def _dates_and_numbers(cells: Cells, dated: bool, has_unit: bool) -> Restored | Altered | None:
    marked = matches(cells.texts, rf"{_DAY}|1[89]\d\d-\d\d-\d\dT.*|[3-5]\d{{4}}(?:\.\d+)?")
    if not marked.any():
        return None
    plain = matches(cells.texts, r"-?\d+(?:[.,]\d+)?")
    numbers = np.full(len(plain), np.nan)
    numbers[plain] = flags(pc.replace_substring(cells.texts.filter(plain), ",", ".").cast("double"))
    serial, is_day = _are_serial(numbers), marked & ~plain
    results = numbers[plain & ~serial]
    if serial.any() and not len(results) and not has_unit:
        rest = cells.take(cells.rows(~plain))
        has_dates = look_like_dates(rest)
        is_alone = all(map(is_comment, rest.sample())) and not dated  # Its rule reads a dated one.
        if has_dates or (is_alone and _are_days(numbers[serial], cells.counts[serial])):
            texts = cells.texts.filter(serial).to_pylist()
            typed = dict(zip(texts, map(_moment, numbers[serial]), strict=True))
            return _retyped(cells, typed, "number read as a date")
    if dated or cells.counts[plain & ~serial].sum() < 0.2 * cells.counts[~cells.blank].sum():
        return None
    days = cells.texts.filter(is_day).to_pylist()
    # Spreadsheets disagree about the days before March 1900.
    if days and all(re.match(r"19\d\d-", text) and "1900-03" < text < "1930" for text in days):
        moments = pd.to_datetime(days, format="ISO8601", errors="coerce")
        counts = (moments - _DAY_ZERO) / timedelta(days=1)
        typed = {text: f"{count:.10g}" for text, count in zip(days, counts, strict=True)}
        return _retyped(cells, typed, "number restored from a date")
    # Where the point parts a day from its month, 4.5 becomes 4 May, and then perhaps 45416.
    is_small = len(results) >= 10 and np.median(results) < 32 and results.max() < 100
    is_day |= serial & (is_small and bool((results % 1).any()))
    if is_day.any() and len(results) > 2:
        return Altered(cells, is_day, "has results that a spreadsheet turned into dates")
    return None


def _are_serial(numbers: Floats) -> Flags:
    return (numbers >= _FIRST_SERIAL) & (numbers <= (datetime.now() - _DAY_ZERO).days + 366)


def _are_days(serials: Floats, counts: np.ndarray) -> bool:
    """No analyte keeps within so narrow a range, but ids numbered from 40001 do."""
    is_dense = not (serials % 1).any() and len(serials) > 0.9 * np.ptp(serials)
    is_numbering = is_dense and (serials.min() % 100 <= 1 or counts.max() == 1)
    return len(serials) >= 10 and not is_numbering


def _moment(serial: float) -> str:
    return (_DAY_ZERO + timedelta(seconds=round(serial * 86400))).isoformat()


def _retyped(cells: Cells, typed: dict[str, str], what: str) -> Restored:
    places = pc.index_in(cells.texts, pa.array(list(typed)))
    changed = flags(places.is_valid())
    merged = Cells.from_text(
        pc.coalesce(pa.array(list(typed.values())).take(places), cells.written)
    )
    stored = np.zeros(len(merged.written), bool)
    stored[merged.codes[cells.stored_number & ~changed]] = True
    restored = Cells(merged.codes[cells.codes], merged.written, stored)
    return Restored(restored, cells.rows(changed), what)
