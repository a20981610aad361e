"""What a new column can say about one test's results in a window."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from labimbalance.errors import InputError, arg, check_choice, listed, must_be
from labimbalance.tables.reshape._history import (
    History,
    Ranking,
    Stretches,
    expanded,
    reduced,
    unordered,
)
from labimbalance.tables.reshape._periods import END_OF_TIME, Periods
from labimbalance.tables.reshape._times import DAY, PER_UNIT, Times


class _Series:
    """One test's results in some periods. Each summary has an entry for each period."""

    def __init__(
        self, found: Stretches, rows: np.ndarray, numbers: np.ndarray, history: History, name: str
    ) -> None:
        self._found, self._history, self._name = found, history, name
        self._rows, self._numbers = rows, numbers.take(found.order)
        self._day = PER_UNIT if history.results.times.scale == "numbers" else DAY
        self._taken_places: list[np.ndarray] = []
        self._uses_all = False

    @cached_property
    def _at(self) -> np.ndarray:
        return self._history.results.times.at[self._rows[self._found.order]]

    def _taken(self, places: np.ndarray) -> np.ndarray:
        found = self._found
        if found.unordered.any() and found.unordered[places[places >= 0]].any():
            raise unordered(self._name, self._history.results.times)
        self._taken_places.append(places)
        return np.where(found.void[places], -1, places) if found.void.any() else places

    @cached_property
    def _whole(self) -> tuple[np.ndarray, np.ndarray]:
        self._uses_all = True
        return self._found.start, self._found.stop

    def unused(self) -> np.ndarray:
        """Which results none of the summaries so far has used."""
        start, stop, size = self._found.start, self._found.stop, len(self._numbers) + 1
        if self._uses_all and np.array_equal(np.append(0, stop), np.append(start, size - 1)):
            return np.zeros(size - 1, bool)
        is_used = np.zeros(size, bool)
        if self._uses_all:
            is_used = (
                np.bincount(start, minlength=size) - np.bincount(stop, minlength=size)
            ).cumsum() > 0
        for places in self._taken_places:
            is_used[places] = True
        return ~is_used[:-1]

    @cached_property
    def first(self) -> np.ndarray:
        return self._taken(self._found.start)

    @cached_property
    def last(self) -> np.ndarray:
        return self._taken(self._found.stop - 1)

    @cached_property
    def previous(self) -> np.ndarray:
        places = self._found.stop - 2
        return self._taken(np.where(places >= self._found.since, places, -1))

    @cached_property
    def nearest(self) -> np.ndarray:
        found, target = self._found, self._history.periods.target[self._found.periods]
        assert found.following is not None
        before, after = (np.clip(found.following - x, found.start, found.stop - 1) for x in (1, 0))
        is_before = np.abs(self._at[before] - target) <= np.abs(self._at[after] - target)
        return self._taken(np.where(is_before, before, after))

    @cached_property
    def delta(self) -> np.ndarray:
        # Rounded, so that a rise from 0.9 to 1.2 meets a cut-off of 0.3.
        change = np.round(self._numbers[self.last] - self._numbers[self.previous], 10)
        return np.where(self.previous < 0, np.nan, change)

    @property
    def relative_change(self) -> np.ndarray:
        return np.round(_ratio(self.delta, np.abs(self._numbers[self.previous])), 12)

    @property
    def rate(self) -> np.ndarray:
        at = self._at
        return _ratio(self.delta, (at[self.last] - at[self.previous]) / self._day)

    @property
    def slope(self) -> np.ndarray:
        (start, stop), at = self._whole, self._at
        slopes = np.empty(len(start))
        for part, which, places in expanded(start, stop):
            first = start[part][which]
            days, rise = (at[places] - at[first]) / self._day, self._numbers[places]
            days -= (np.bincount(which, days) / (stop - start)[part])[which]
            rise -= self._numbers[first]
            slopes[part] = _ratio(np.bincount(which, days * rise), np.bincount(which, days * days))
        return slopes

    @property
    def min(self) -> np.ndarray:
        return reduced(np.minimum, self._numbers, *self._whole)

    @property
    def max(self) -> np.ndarray:
        return reduced(np.maximum, self._numbers, *self._whole)

    @property
    def mean(self) -> np.ndarray:
        return np.round(reduced(np.add, self._numbers, *self._whole) / self.count, 12)

    @property
    def count(self) -> np.ndarray:
        start, stop = self._whole
        return stop - start

    @property
    def time_since_last(self) -> np.ndarray:
        found = self._found
        self._taken_places.append(found.stop - 1)
        return (self._history.periods.end[found.periods] - self._at[found.stop - 1]) / self._day


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below != 0)


class Summary(NamedTuple):
    #: A "result" is one of the results, and "orders" says only when the test was done.
    kind: Literal["result", "arithmetic", "orders"]
    #: `{unit}` is the test's, and `{day}` the unit of time.
    unit: str
    words: str
    uses_previous: bool = False

    def in_unit(self, unit: str | None, day: str) -> str:
        return self.unit.format(unit=unit, day=day) if unit or "{unit}" not in self.unit else ""


SUMMARIES = {
    "first": Summary("result", "{unit}", "The first result"),
    "last": Summary("result", "{unit}", "The last result"),
    "nearest": Summary("result", "{unit}", "The result nearest to {origin} (the earlier of two)"),
    "previous": Summary("result", "{unit}", "The result before the last one", True),
    "delta": Summary("arithmetic", "{unit}", "The last result minus the previous one", True),
    "relative change": Summary(
        "arithmetic",
        "",
        "The last result minus the previous one, as a fraction of the previous one's size",
        True,
    ),
    "rate": Summary(
        "arithmetic",
        "{unit} per {day}",
        "The last result minus the previous one, per {day} between their collections",
        True,
    ),
    "slope": Summary(
        "arithmetic", "{unit} per {day}", "The least-squares slope of the results, per {day}"
    ),
    "min": Summary("arithmetic", "{unit}", "The lowest result"),
    "max": Summary("arithmetic", "{unit}", "The highest result"),
    "mean": Summary("arithmetic", "{unit}", "The mean of the results"),
    "count": Summary("orders", "", "The number of results"),
    "time since last": Summary(
        "orders", "{day}s", "The time from the last result to the window's end, in {day}s"
    ),
}
_ALSO_CALLED = {
    "rate per day": "rate",
    "relative": "relative change",
    "time since": "time since last",
    "time since the last": "time since last",
    "days since last": "time since last",
}


def read_keep(keep: str | Iterable[str] | None) -> list[str]:
    names = []
    for given in listed("last" if keep is None else keep):
        name = " ".join(str(given).lower().replace("_", " ").replace("-", " ").split())
        names.append(_ALSO_CALLED.get(name, name))
        check_choice("keep", names[-1], SUMMARIES)
    if not names:
        raise must_be("keep", "one summary or several, such as ['last', 'delta']", keep)
    return list(dict.fromkeys(names))


def check_possible(keep: Collection[str], times: Times, periods: Periods) -> None:
    real = periods.owner >= 0
    for name, moments in (("nearest", periods.target), ("time since last", periods.end)):
        if name in keep and (moments[real] == END_OF_TIME).any():
            raise InputError(
                f"{arg('keep', name)} needs a time to count from.",
                f"Give {arg('outcome_time', ...)}, or {arg('near', ...)} and {arg('window', ...)}.",
            )
    if not times.name and (timed := {"rate", "slope"} & set(keep)):
        raise InputError(
            f"{arg('keep', min(timed))} needs the results' times.",
            f"Name their column in {arg('time', ...)}.",
        )


@dataclass
class Summarised:
    #: For each summary and period: a number, or for a "result" its place among the test's, or -1.
    columns: dict[str, np.ndarray]
    has_results: np.ndarray  # The periods that have any.
    is_used: np.ndarray
    n_ties: int


def summarise(
    history: History, rows: np.ndarray, ranking: Ranking, keep: Collection[str], name: str
) -> Summarised:
    """One test's `rows`. Any arithmetic is done on their ranks, which must be their values."""
    size = len(history.periods.owner)
    columns = {
        each: np.full(size, -1 if SUMMARIES[each].kind == "result" else np.nan) for each in keep
    }
    if "count" in columns:
        columns["count"][:] = 0
    has_results, (is_used, is_tied) = np.zeros(size, bool), np.zeros((2, len(rows)), bool)
    for found in history.stretches(rows, ranking, "nearest" in keep):
        series = _Series(found, rows, ranking.ranks, history, name)
        for each, column in columns.items():
            with np.errstate(invalid="ignore", over="ignore"):
                values = getattr(series, each.replace(" ", "_"))
            if SUMMARIES[each].kind == "result":
                values = np.where(values < 0, -1, found.order[values])
            column[found.periods] = values
        has_results[found.periods] = True
        used = ~series.unused()
        is_used[found.order[used & ~found.void]] = True
        is_tied[found.order[used & found.tied]] = True
    return Summarised(columns, has_results, is_used, int(is_tied.sum()))


def one_result(
    history: History, rows: np.ndarray, ranking: Ranking, keep: str, name: str
) -> np.ndarray:
    """The chosen one of these rows for each period, or -1."""
    places = summarise(history, rows, ranking, [keep], name).columns[keep]
    return np.append(rows, -1)[places]
