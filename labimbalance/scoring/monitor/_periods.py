"""Sorting rows into periods, from dates or from labels such as 2017-2018."""

import calendar
import re
from collections import Counter
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Codes, Flags
from labimbalance.errors import InputError, arg, check_choice, counted, listed, must_be
from labimbalance.scoring._new_table import NewTable
from labimbalance.tables import find_name
from labimbalance.tables.cells.dates import dates_from_numbers, look_like_dates
from labimbalance.tables.cells.distinct import Cells, as_text
from labimbalance.tables.cells.sources import Source, as_cells, as_source
from labimbalance.tables.rules.reading import read_columns

Every = Literal["day", "week", "month", "quarter", "year"]
_When = str | int | date
#: One period, or the first and the last.
Baseline = _When | tuple[_When, _When] | list[_When]

_CALENDAR = {
    "day": ("D", "{0:%Y-%m-%d}"),
    "week": ("W", "{0:%G-W%V}"),
    "month": ("M", "{0:%Y-%m}"),
    "quarter": ("Q", "{0.year}-Q{0.quarter}"),
    "year": ("Y", "{0.year}"),
}
_MOST_PERIODS = 2000
_STRAY_GAP, _MOST_STRAYS = np.timedelta64(731, "D"), 0.01
_MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
_ZONE = r"(?i)(\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?:z|utc|gmt|[+-]\d\d(?::?\d\d)?)$"


@dataclass(frozen=True)
class Periods:
    codes: Codes  # Each row's place in `labels`, or -1.
    labels: pd.Index
    every: str  # "period" for labels that are taken as they stand.
    spans: pd.PeriodIndex | None = None
    cautions: tuple[str, ...] = ()

    def chosen(self, baseline: Baseline) -> Flags:
        """Which periods lie in `baseline`."""
        ends = [as_text(end).strip() for end in listed(baseline)]
        if len(ends) not in (1, 2):
            raise must_be("baseline", "a period, or the first and the last", baseline)
        after, before = self._sides(ends[0])[0], self._sides(ends[-1])[1]
        chosen = after & before
        if not chosen[self.codes[self.codes >= 0]].any():
            raise InputError(f"{arg('baseline', baseline)} holds no rows.", self._range())
        return chosen

    def _sides(self, end: str) -> tuple[Flags, Flags]:
        """The periods from `end` on, and those up to it."""
        if end in self.labels:
            places = np.arange(len(self.labels)) - list(self.labels).index(end)
            return places >= 0, places <= 0
        if self.spans is not None and re.fullmatch(r"\d{4}(-Q[1-4]|(-\d\d){,2})(T.*)?", end):
            try:
                span = pd.Period(end)
            except ValueError:
                pass
            else:
                return (
                    self.spans.end_time >= span.start_time,
                    self.spans.start_time <= span.end_time,
                )
        raise InputError(f"{arg('baseline')}: there is no period {end!r}.", self._range())

    def _range(self) -> str:
        return f"The periods run from {self.labels[0]!r} to {self.labels[-1]!r}."


def read_periods(
    table: NewTable, column: str, every: Every | None, dayfirst: bool | None
) -> Periods:
    check_choice("every", every, (None, *_CALENDAR))
    index = table.raw.origin.index
    sources = {str(name): name for name in index.names if name} | table.raw.sources
    name = find_name(column, {**table.renamed, **sources}, "date")
    name = name if name in sources else table.renamed[name]
    source = table.raw.sources.get(name)
    if source is None:
        source = as_source(pd.Series(index.get_level_values(sources[name])))
    if (dates := _dates(name, source, table, dayfirst)) is not None:
        return _by_calendar(name, dates, every or "month")
    cells = as_cells(source)
    if isinstance(source, pd.Series) and getattr(source.dtype, "ordered", False) and source.count():
        source = source.cat.remove_unused_categories()
        codes, labels = source.cat.codes.to_numpy(np.intp), source.cat.categories.astype(TEXT)
    else:
        keys = _keys_in_time(name, cells)
        if found := _as_months(cells, keys):
            dates, finest = found
            if every in ("day", "week") or (every, finest) == ("month", "quarter"):
                raise InputError(
                    f"{name!r} holds {finest}s, so {arg('every', every)} is too short."
                )
            return _by_calendar(name, dates, every or finest)
        spelling = {
            key: text for key, text in zip(keys, cells.texts.to_pylist(), strict=True) if key
        }
        places = {key: place for place, key in enumerate(sorted(spelling))}
        codes = np.array([places.get(key, -1) for key in keys], np.intp)[cells.codes]
        labels = pd.Index([spelling[key] for key in places])
    _check_count(name, len(labels), "Give a column of dates.")
    are_years = every == "year" and labels.str.fullmatch(r"\d{4}").all()
    note = f"{name!r} holds no dates, so each of its values is one period, and not each {every}."
    cautions = (note,) if every and not are_years else ()
    return Periods(codes, labels.rename("period"), "period", None, cautions)


def _dates(name: str, source: Source, table: NewTable, dayfirst: bool | None) -> pd.Series | None:
    """Local times, as on the lab's own calendar; None if the column holds no dates."""
    if isinstance(source, pd.Series) and source.dtype.kind == "M":
        return source.dt.tz_localize(None)
    cells = as_cells(source)
    if look_like_dates(cells):
        cells = replace(cells, written=pc.replace_substring_regex(cells.texts, _ZONE, r"\1"))
        (found,), _ = read_columns({"Date": cells}, {}, replace(table.settings, dayfirst=dayfirst))
        if found.problem:
            raise InputError(
                f"{name!r} {found.problem.found}.", f"{found.problem.remedy}.", column=name
            )
        return found.values
    texts = pc.replace_substring(cells.texts, ",", ".").to_pandas()
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(float)[cells.codes]
    if 2 * np.isfinite(numbers).sum() <= (~cells.blank[cells.codes]).sum():
        return None
    for digits in (6, 4):  # HL7 writes the time straight after the date.
        numbers = np.where(numbers >= 10 ** (7 + digits), numbers // 10**digits, numbers)
    usual = np.nanmedian(numbers)  # A placeholder such as 0 is no date.
    return dates_from_numbers(np.where(abs(numbers - usual) < usual / 2, numbers, np.nan))


def _by_calendar(name: str, dates: pd.Series, every: str) -> Periods:
    days = dates.to_numpy("datetime64[D]")
    known = np.sort(days[~np.isnat(days)])
    if not len(known):
        raise InputError(f"{name!r} has no date that can be read.", column=name)
    # A mistyped year, or a placeholder such as 1900-01-01, would add years of empty periods.
    runs = np.split(known, np.flatnonzero(np.diff(known) > _STRAY_GAP) + 1)
    most = max(map(len, runs))
    runs = [run for run in runs if len(run) > _MOST_STRAYS * most]
    kept = (days >= runs[0][0]) & (days <= runs[-1][-1])
    frequency, spelling = _CALENDAR[every]
    own = pd.DatetimeIndex(days[kept]).to_period(frequency)
    spans = pd.period_range(own.min(), own.max())
    _check_count(name, len(spans), f"Give a longer {arg('every')}, or fewer years.")
    codes = np.full(len(days), -1, np.intp)
    codes[kept] = spans.get_indexer(own)
    labels = pd.Index([spelling.format(start) for start in spans.start_time], name="period")
    note = f"Dates in {name!r} that lie over two years from all the rest were taken for mistakes."
    return Periods(codes, labels, every, spans, (note,) if kept.sum() < len(known) else ())


def _check_count(name: str, count: int, remedy: str) -> None:
    if count > _MOST_PERIODS:
        cause = f"{name!r} gives {counted(count, 'period')}, and the most is {_MOST_PERIODS:,}."
        raise InputError(cause, remedy, column=name)


def _keys_in_time(name: str, cells: Cells) -> list[tuple[int, ...]]:
    """For each distinct cell its numbers, year first. Empty if it is unlike the other cells."""
    parsed = [_parts(text) for text in cells.texts.to_pylist()]
    shapes: Counter[tuple[str, int]] = Counter()
    for (words, key), count in zip(parsed, cells.counts, strict=True):
        shapes[words, len(key)] += count * bool(key)
    (shape, count), *_ = shapes.most_common(1)
    keys = [key if (words, len(key)) == shape else () for words, key in parsed]
    has_years = any(_is_year(key[0]) for key in keys if key)
    if count <= 0.8 * shapes.total() or (shape[1] > 1 and not has_years) or shape[1] > 2:
        raise InputError(
            f"{name!r} holds neither dates nor periods such as 2024, 2024-07, 2024-Q3 or "
            "2017-2018, so its order in time is unknown.",
            f"Give another column as {arg('date')}, or write each year with four digits.",
            column=name,
        )
    return [key if key and _is_year(key[0]) == has_years else () for key in keys]


def _parts(text: str) -> tuple[str, tuple[int, ...]]:
    """A label's words, and its numbers with the year first."""
    text = re.sub(r"^((?:19|20)\d\d)([01]\d)$", r"\1-\2", text.casefold())
    words, numbers = re.findall(r"[^\W\d_]+", text), [*map(int, re.findall(r"\d{1,18}", text))]
    if len(words) == len(numbers) == 1 and words[0][:3] in _MONTHS:
        return "", (numbers[0] + 2000 * (numbers[0] < 100), _MONTHS.index(words[0][:3]) + 1)
    return " ".join(words), tuple(sorted(numbers, key=lambda number: not _is_year(number)))


def _is_year(number: int) -> bool:
    return 1900 <= number < 2300


def _as_months(cells: Cells, keys: list[tuple[int, ...]]) -> tuple[pd.Series, str] | None:
    """Each row's first day, if the labels are months or quarters; and which they are."""
    known = [key for key in keys if key]
    words = _parts(cells.texts[keys.index(known[0])].as_py())[0]
    if len(known[0]) != 2 or words not in ("", "m", "q"):
        return None
    step = 3 if words == "q" else 1
    are_years = not words and all(second == (year + 1) % 100 for year, second in known)
    if are_years or not all(1 <= second * step <= 12 for _, second in known):
        return None  # Such as the financial year 2011-12.
    starts = [date(key[0], (key[1] - 1) * step + 1, 1) if key else None for key in keys]
    days = np.array(starts, "datetime64[D]")[cells.codes]
    return pd.Series(days), "quarter" if step == 3 else "month"
