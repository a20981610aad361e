"""Reading dates, without ever guessing whether the day, the month or the year comes first."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance.tables.cells.distinct import Cells, flags, matches
from labimbalance.tables.cells.words import is_comment

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_PART = rf"\d{{1,4}}|{_MONTH}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/.]|[.,]? +)"
_HOUR = (
    r"(?P<hour>\d{1,2})[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
)
_ZONE = r"(?:z|utc|gmt|(?P<zone>[+-]\d\d):?(?P<zone_minute>\d\d)?)"
_CLOCK = rf"{_HOUR} ?{_ZONE}?"
_DATE = (
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART}){_GAP}"
    rf"(?P<b>\d\d?|{_MONTH}){_GAP}(?P<c>\d{{1,4}})(?:(?:t|,? +){_CLOCK})?"
)
_ISO = r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_EXCEL_DAY_ZERO = np.datetime64("1899-12-30", "us")
# For what comes first in a date, the places of its year, month and day.
_ORDERS = {"day": [2, 1, 0], "month": [2, 0, 1], "year": [0, 1, 2]}
_LOG_ODDS = 6  # A million to one.


def look_like_dates(cells: Cells) -> bool:
    sample = [text for text in cells.sample() if any(map(str.isdigit, text))]
    dated = [text for text in sample if re.fullmatch(_DATE, text, re.IGNORECASE)]
    if 2 * len(dated) <= len(sample):
        return False
    return 2 * len(dated) >= sum(not is_comment(text) for text in cells.sample())


def look_like_times(cells: Cells) -> bool:
    sample, clock = cells.sample(), rf"\d{{1,2}}:\d\d(:\d\d(\.\d+)?)? ?([ap]m)? ?{_ZONE}?"
    if not all(re.fullmatch(clock, text, re.IGNORECASE) or is_comment(text) for text in sample):
        return False
    return not all(text.startswith("1:") or is_comment(text) for text in sample)  # Titres.


class WrittenDates:
    """The parts of each distinct cell, before it is known which of them is the day."""

    def __init__(self, cells: Cells) -> None:
        self._texts, self._iso = cells.texts, matches(cells.texts, _ISO)
        self._spelt = ~self._iso & matches(cells.texts, _DATE)
        spelt = pc.ascii_lower(cells.texts.filter(self._spelt))
        self._parts = parts = pc.extract_regex(spelt, f"^{_DATE}$")
        self._numbers = a, b, _ = np.array([_number(parts.field(name)) for name in "abc"])
        self._month_named_first, named_second = (matches(parts.field(x), _MONTH) for x in "ab")
        self._open = ~((a > 99) | self._month_named_first | named_second)
        widths = np.array([flags(pc.binary_length(parts.field(name))) for name in "abc"])
        self._possible, self._likely = _orders(self._numbers[:, self._open], widths[:, self._open])
        #: What may come first, of "day", "month" and "year". One alone is settled.
        self.orders = self._likely or [*dict.fromkeys(["day", *(self._possible or ["month"])])]
        #: The cells that depend on that order.
        self.doubtful = self._spelt.copy()
        self.doubtful[self._spelt] = self._open & ((a != b) | ("year" in self.orders))

    @property
    def dayfirst(self) -> bool | None:
        return self.orders == ["day"] if len(self.orders) == 1 else None

    def _order(self, dayfirst: bool | None) -> str:
        if dayfirst:
            return "year" if self._possible == self._likely == ["year"] else "day"
        return "year" if "year" in self._likely and "month" not in self._likely else "month"

    def moments(self, dayfirst: bool | None) -> np.ndarray:
        moments = np.full(len(self._texts), np.datetime64("NaT", "us"))
        iso = pc.ascii_upper(self._texts.filter(self._iso)).to_pandas()
        moments[self._iso] = parse_moments(iso, "ISO8601")
        if self._spelt.any():
            year, month, day = np.select(
                [self._open, self._month_named_first, self._numbers[0] > 31],
                [self._numbers[_ORDERS[x]] for x in (self._order(dayfirst), "month", "year")],
                self._numbers[_ORDERS["day"]],
            )
            moments[self._spelt] = _days(_in_full(year), month, day) + _time_of_day(self._parts)
        return moments


def parse_moments(texts: pd.Series, pattern: str) -> pd.Series:
    """To the microsecond and in UTC, with NaT where a cell does not fit the pattern."""
    parsed = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True)
    moments = parsed.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
    # pandas 2 holds only the years 1677 to 2262, and databases write 9999-12-31 for "none yet".
    left = np.flatnonzero(np.isnat(moments) & texts.notna().to_numpy())
    for row, text in zip(left, texts.iloc[left], strict=True):
        with suppress(ValueError, OverflowError):
            is_iso = pattern == "ISO8601"
            at = datetime.fromisoformat(text) if is_iso else datetime.strptime(text, pattern)
            moments[row] = at.replace(tzinfo=None) - (at.utcoffset() or timedelta())
    return pd.Series(moments, texts.index)


def _orders(numbers: np.ndarray, widths: np.ndarray) -> tuple[list[str], list[str]]:
    """The orders that can read every date, and those of them that the dates' spread allows."""
    fits = {
        order: (widths[y] > 1)
        & (numbers[[m, d]] > 0).all(0)
        & (numbers[m] <= 12)
        & (numbers[d] <= 31)
        for order, (y, m, d) in _ORDERS.items()
    }
    readable = np.any(list(fits.values()), axis=0)
    possible = [order for order in _ORDERS if readable.any() and fits[order][readable].all()]
    either = numbers[:, fits["day"] & fits["year"]]
    either = either[:, np.unique([10_000, 100, 1] @ either, return_index=True)[1]]
    year_last = [order for order in possible if order != "year"] or ["day"]
    if any(_is_far_tighter(either, order, "year") for order in year_last):
        return possible, [order for order in possible if order != "year"]
    if all(_is_far_tighter(either, "year", order) for order in year_last):
        return possible, [order for order in possible if order == "year"]
    return possible, possible


def _is_far_tighter(numbers: np.ndarray, order: str, rival: str) -> bool:
    """Whether these distinct dates lie too close together in one order for that to be chance.

    Days taken for years scatter a few months' dates over decades.
    """
    if (count := numbers.shape[1]) < 2:
        return False
    years, _, days = numbers[_ORDERS[rival]]
    if (np.isin(days, (1, 15)) | (days >= 28)).all() and years.max() < 28:
        return False  # Months of many years, each written as its first, middle or last day.
    span, rival_span = (
        np.ptp(_in_full(year) * 372 + month * 31 + day) + 1
        for year, month, day in (numbers[_ORDERS[each]] for each in (order, rival))
    )
    return bool(rival_span > 1.5 * span and (count - 1) * np.log10(rival_span / span) > _LOG_ODDS)


def _in_full(year: np.ndarray) -> np.ndarray:
    century = np.where(2000 + year > date.today().year + 1, 1900, 2000)
    return year + np.where(year < 100, century, 0)


def stated_in_time(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Which cells have a time of day after a date, and which end in a time zone."""
    return matches(texts, rf".*\d.*[t ]{_CLOCK}"), matches(texts, rf"(?:.*[t ])?{_HOUR} ?{_ZONE}")


def read_clocks(texts: pa.Array) -> np.ndarray:
    """The time since midnight in cells such as 8:30, 8.30 pm and 8h30; otherwise NaT."""
    texts = pc.replace_substring_regex(pc.ascii_lower(texts), r" ?(h|hrs?|uhr)$", "")
    texts = pc.replace_substring_regex(texts, r"^(\d\d?)h(\d\d)$", r"\1:\2")
    texts = pc.replace_substring_regex(texts, r"^(\d\d?) ?([ap]m)$", r"\1:00\2")
    is_clock = matches(texts, _CLOCK)
    elapsed = np.full(len(texts), np.timedelta64("NaT", "us"))
    elapsed[is_clock] = _time_of_day(pc.extract_regex(texts.filter(is_clock), f"^{_CLOCK}$"))
    return elapsed


def dates_from_numbers(numbers: np.ndarray) -> pd.Series | None:
    """Dates stored as 20240131 or as a spreadsheet's day count, if that is what these are."""
    known = numbers[~np.isnan(numbers)]
    if len(known) and known.min() >= 19000101 and known.max() <= 22991231:
        return pd.Series(_days(numbers // 10000, numbers // 100 % 100, numbers % 100))
    if len(known) and known.min() > 3000 and known.max() < 80000:
        return pd.Series(_EXCEL_DAY_ZERO + np.round(numbers * 86400).astype("timedelta64[s]"))
    return None


def _days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    possible = (year >= 1800) & (month >= 1) & (month <= 12)
    months = np.where(possible, (year - 1970) * 12 + month - 1, np.nan).astype("datetime64[M]")
    days = months + (day - 1).astype("timedelta64[D]")
    is_in_month = days.astype(months.dtype) == months
    return np.where(is_in_month, days, np.datetime64("NaT", "us"))


def _number(texts: pa.Array) -> np.ndarray:
    """Digits or a month's name as a number, and zero for a part that is absent."""
    month = pc.index_in(pc.utf8_slice_codeunits(texts, 0, 3), pa.array(_MONTHS))
    digits = pc.if_else(pc.or_(month.is_valid(), pc.equal(texts, "")), "0", texts)
    return flags(digits.cast(pa.float64())) + flags(month.fill_null(-1)) + 1


def _time_of_day(parts: pa.StructArray) -> np.ndarray:
    hour, minute, second, zone, zone_minute = (
        _number(parts.field(name)) for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    half = flags(parts.field("half"))
    hour = np.where(half == "", hour, hour % 12 + 12 * (half == "pm"))
    seconds = (hour - zone) * 3600 + (minute - np.copysign(zone_minute, zone)) * 60 + second
    elapsed = np.round(seconds * 1e6).astype("timedelta64[us]")
    return np.where((hour <= 24) & (minute < 60), elapsed, np.timedelta64("NaT", "us"))
