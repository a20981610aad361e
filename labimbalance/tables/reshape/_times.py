"""Reading when things happened, and putting two tables' times on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError, arg, listed, must_be
from labimbalance.tables.cells.dates import (
    dates_from_numbers,
    parse_moments,
    read_clocks,
    stated_in_time,
)
from labimbalance.tables.cells.headings import find_name, name_words
from labimbalance.tables.reshape._clocks import clock_beside, is_clock, numbers_as_clocks
from labimbalance.tables.reshape._columns import find_column, gathered
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import TimeHeadings
from labimbalance.tables.table import LabTable

#: One column, or a date column and a time column.
TimeColumns: TypeAlias = str | Sequence[str]

#: NaT as an integer, which sorts before every real time.
NO_TIME = np.iinfo(np.int64).min
DAY = 86_400_000_000
#: Times that are plain numbers are held in millionths of their unit.
PER_UNIT = 1_000_000
_LARGEST_NUMBER = 4e12
_UNITS = {
    word: words.split()[0]
    for words in ("seconds sec s", "minutes minute min mins", "hours hour h hr hrs", "days day d")
    for word in words.split()
}


@dataclass(frozen=True)
class Times:
    """Each row's time, in microseconds unless it is a plain number."""

    name: str
    scale: Literal["dates", "durations", "numbers"]
    at: np.ndarray
    #: The rows that state a time zone, and so are in UTC.
    zoned: np.ndarray
    #: The rows of which only the day is known.
    no_clock: np.ndarray
    #: The row's latest other time, such as that of its report, which orders rows that tie.
    other: np.ndarray
    #: As `read_times` would be given them, to read these times again.
    headings: TimeHeadings = None

    @classmethod
    def plain(cls, name: str, scale: Literal["durations", "numbers"], at: np.ndarray) -> "Times":
        never = np.zeros(len(at), bool)
        return cls(name, scale, at, never, never, np.zeros(len(at), np.int64))

    @classmethod
    def none(cls, n_rows: int) -> "Times":
        """For a table that has no times, so that all its rows tie."""
        return cls.plain("", "numbers", np.zeros(n_rows, np.int64))

    def take(self, rows: np.ndarray) -> "Times":
        arrays = (self.at, self.zoned, self.no_clock, self.other)
        at, zoned, no_clock, other = (
            gathered(array, rows) if array.any() else np.zeros(len(rows), array.dtype)
            for array in arrays
        )
        return replace(self, at=at, zoned=zoned, no_clock=no_clock, other=other)


def dated(columns: dict[str, Column]) -> dict[str, Column]:
    """The columns that could say on what day something was done."""
    return {
        name: column
        for name, column in columns.items()
        if column.kind == "date"
        and not any(word in name.lower() for word in ("birth", "dob"))
        and not is_clock(column)
    }


def read_times(
    table: LabTable, columns: dict[str, Column], given: TimeColumns | None, argument: str
) -> tuple[Times, list[str]]:
    """From the named columns, or else the only one with dates. Also says what was assumed."""
    if given is not None and len(listed(given)) not in (1, 2):
        raise must_be(argument, "a column, or a date column and a time column", given)
    named = [columns[find_name(name, columns, argument)] for name in listed(given)]
    dates = dated(columns)
    day = named[0] if named else dates.get(find_column(dates, None, argument, bool) or "")
    if day is None:
        return Times.none(len(table)), []
    if argument != "time" and not day.problem and not day.values.count():
        # As the times of discharge are, while every patient is still in hospital.
        blank = Times.plain(day.name, "numbers", np.full(len(day.values), NO_TIME))
        return replace(blank, headings=tuple(c.name for c in named) if named[1:] else day.name), []
    times, notes = _one_column(table, day), []
    clock = named[1] if named[1:] else None
    if isinstance(given, str | None) and _may_lack_a_clock(times, columns):
        is_date = times.scale == "dates" or _serial_dates(times) is not None
        days = [
            name
            for name, c in columns.items()
            if (is_date if c is day else name in dates and _holds_days(c))
        ]
        if clock := clock_beside(day, days, columns, argument):
            notes.append(f"The time of day for '{day.name}' was taken from '{clock.name}'.")
    if clock is not None:
        times = _with_clock(times, clock, argument)
    others = [c for c in dates.values() if c is not day and c.values.dtype.kind == "M"]
    other = reduce(np.maximum, map(_moments, others), times.other)
    is_one = clock is None and isinstance(given, str | None)
    headings = day.name if is_one else (day.name, *([clock.name] if clock else []))
    return replace(times, other=other, headings=headings), notes


def _moments(column: Column) -> np.ndarray:
    values = column.values
    values = values if values.dt.tz is None else values.dt.tz_convert(None)
    return values.dt.as_unit("us").to_numpy().view(np.int64)


def _holds_days(column: Column) -> bool:
    values = column.values
    return values.dtype.kind == "M" and _whole(_moments(column), DAY) and bool(values.count())


def _whole(at: np.ndarray, unit: int) -> bool:
    return not any((part[part != NO_TIME] % unit).any() for part in (at[:100], at))


def _may_lack_a_clock(times: Times, columns: dict[str, Column]) -> bool:
    if times.scale == "dates":
        return bool((times.no_clock | (times.at == NO_TIME)).all())
    counts_days = times.scale == "numbers" and _whole(times.at, PER_UNIT)
    return counts_days and any(map(is_clock, columns.values()))


def _serial_dates(times: Times) -> pd.Series | None:
    """A spreadsheet's day counts as dates."""
    return dates_from_numbers(np.where(times.at == NO_TIME, np.nan, times.at / PER_UNIT))


def _one_column(table: LabTable, column: Column) -> Times:
    if column.problem:
        raise table.refusal(column)
    if column.values.dtype.kind == "m":
        at = column.values.to_numpy("timedelta64[us]").astype(np.int64)
        return Times.plain(column.name, "durations", at)
    if column.values.dtype.kind != "M":
        numbers = _numbers(column)
        if (dates := _from_digits(numbers)) is None:
            if np.abs(np.nan_to_num(numbers)).max() > _LARGEST_NUMBER:
                raise _not_times(column)
            at = np.round(np.nan_to_num(numbers) * PER_UNIT).astype(np.int64)
            return Times.plain(column.name, "numbers", np.where(np.isnan(numbers), NO_TIME, at))
        column = replace(column, values=dates, cells=None)
    at, values = _moments(column), column.values
    zoned = np.full(len(at), values.dt.tz is not None)
    local = (
        at
        if values.dt.tz is None
        else _moments(replace(column, values=values.dt.tz_localize(None)))
    )
    no_clock = np.full(len(at), _whole(local, DAY))
    if column.cells is not None and column.rule and column.rule.kind == "date":
        timed, zoned = (x[column.cells.codes] for x in stated_in_time(column.cells.texts))
        no_clock = (no_clock & ~zoned) | (~timed & (at % DAY == 0))
    known = at != NO_TIME
    return Times(column.name, "dates", at, zoned & known, no_clock & known, np.zeros(len(at), int))


def _numbers(column: Column) -> np.ndarray:
    if column.values.dtype.kind == "f":
        return column.values.to_numpy(float)
    cells = column.written()  # Such as 0060, or a column whose heading suggests an identifier.
    numbers = pd.to_numeric(cells.texts.to_pandas(), errors="coerce").to_numpy(float)[cells.codes]
    if np.isnan(numbers[column.values.notna()]).any() or np.isnan(numbers).all():
        raise _not_times(column)
    return numbers


def _not_times(column: Column) -> InputError:
    return InputError(
        f"Column '{column.name}' does not hold dates, or numbers such as minutes from admission.",
        "Write them as 2024-01-31 08:30, or name a date column and a time column together.",
        column=column.name,
    )


def _from_digits(numbers: np.ndarray) -> pd.Series | None:
    """Dates written as 20240131, 202401310830 or 20240131083000."""
    known = ~np.isnan(numbers)
    for digits, form in ((8, "%Y%m%d"), (12, "%Y%m%d%H%M"), (14, "%Y%m%d%H%M%S")):
        centuries = numbers[known] // 10 ** (digits - 2)
        if known.any() and ((centuries >= 19) & (centuries <= 22)).all():
            texts = pd.Series(numbers).round().astype("Int64").astype(TEXT)
            dates = parse_moments(texts, form)
            return dates if dates.count() > 0.9 * known.sum() else None
    return None


def _with_clock(days: Times, clock: Column, argument: str) -> Times:
    at, scale = days.at, days.scale
    if scale == "numbers" and (dates := _serial_dates(days)) is not None:
        at, scale = dates.to_numpy("datetime64[us]").astype(np.int64), "dates"
    elif scale == "numbers":  # The day of a stay.
        at, scale = np.where(at == NO_TIME, at, at * (DAY // PER_UNIT)), "durations"
    zoned = days.zoned
    if clock.values.dtype.kind in "mM":
        values = clock.values
        elapsed = (values if values.dtype.kind == "m" else values - values.dt.floor("D")).to_numpy()
    else:
        cells = clock.written()
        numbers = numbers_as_clocks(cells)
        elapsed = (read_clocks(cells.texts) if numbers is None else numbers)[cells.codes]
        zoned = zoned | stated_in_time(cells.texts)[1][cells.codes]
    known, timed = at != NO_TIME, ~np.isnat(elapsed)
    if not timed.any() or not (days.no_clock[known].all() or _whole(at, DAY)):
        raise InputError(
            f"{arg(argument)} needs dates alone in '{days.name}', and times of day in "
            f"'{clock.name}'.",
            "Write them as 2024-01-31 and 08:30.",
        )
    at = at + np.where(known & timed, elapsed.astype("timedelta64[us]").astype(np.int64), 0)
    return Times(days.name, scale, at, zoned & known, known & ~timed, days.other)


def on_one_clock(results: list[Times], outcomes: list[Times], timezone: str | None) -> list[Times]:
    """These times, in a form in which they can be compared."""
    every, first = [*results, *outcomes], results[0]
    if odd := next((times for times in every if _differ(times, first)), None):
        raise InputError(
            f"'{first.name}' holds {_form(first)}, but '{odd.name}' holds {_form(odd)}.",
            "Give the results' and the outcomes' times in one form.",
        )
    zoned = next((times for times in every if times.zoned.any()), None)
    local = next((times for times in every if (~times.zoned & (times.at != NO_TIME)).any()), None)
    zone = None if timezone is None else _zone(timezone)
    if zoned is None or local is None:
        return every
    if zone is None:
        raise InputError(
            f"Times in '{zoned.name}' state a time zone, but some in '{local.name}' do not.",
            f"Say where those were taken, as in {arg('timezone', 'Australia/Sydney')} or 'UTC'.",
            column=local.name,
        )
    return [_in_utc(times, zone, late=i < len(results)) for i, times in enumerate(every)]


def _form(times: Times) -> str:
    """For plain numbers, the unit that the heading states."""
    stated = (_UNITS[word] for word in name_words(times.name) if word in _UNITS)
    return next(stated, times.scale) if times.scale == "numbers" else times.scale


def _differ(times: Times, first: Times) -> bool:
    """A column of blanks has no form."""
    differs = times.scale != first.scale or len({_form(times), _form(first)} - {"numbers"}) > 1
    return differs and bool((times.at != NO_TIME).any())


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
        raise must_be("timezone", "a zone's name, such as 'Europe/London'", name) from None


def _in_utc(times: Times, zone: ZoneInfo, late: bool) -> Times:
    """In the hour that repeats when clocks go back, a result is late and an outcome early."""
    local = pd.DatetimeIndex(times.at.astype("datetime64[us]"))
    readings = [
        local.tz_localize(zone, np.full(len(local), summer), "shift_forward").tz_convert(None)
        for summer in (True, False)
    ]
    at = (np.max if late else np.min)(np.array(readings, "datetime64[us]").astype(np.int64), axis=0)
    return replace(times, at=np.where(times.zoned, times.at, at), zoned=times.at != NO_TIME)
