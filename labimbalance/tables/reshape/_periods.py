"""For each new row, the stretch of time whose results it may use."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from functools import partial
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, listed, must_be
from labimbalance.tables.reshape._columns import gathered, in_blocks
from labimbalance.tables.reshape._times import DAY, NO_TIME, PER_UNIT, Times
from labimbalance.tables.rules.pivot import Pivot, Window

Length: TypeAlias = str | float | timedelta
WindowLike: TypeAlias = Length | Sequence[Length | None]

#: Before and after every real time, with room to add a window.
DAWN, END_OF_TIME = -(2**62), 2**62
#: The time of withdrawal of a result that was never cancelled.
STANDS = END_OF_TIME + 1


def read_window(
    given: WindowLike | None, look_back: Length | None, times: Times, plan: Pivot
) -> Window:
    """Only a window that counts from `near` may reach forward."""
    is_centred = bool(plan.near)
    times = replace(times, name=listed(plan.near or plan.outcome_time or times.name)[0])
    in_numbers = times.scale == "numbers"
    if given is None:
        start, end, is_pair = None, None, False
    elif isinstance(given, str) or not isinstance(given, Sequence):
        reach = _offset("window", given, times)
        if reach < 0:
            raise must_be("window", "a length of time, or a pair such as ('-30D', '0D')", given)
        start, end, is_pair = -reach, reach if is_centred else 0, False
    else:
        if len(given) != 2 or given[1] is None:
            raise must_be("window", "a start and an end, such as ('0h', '24h')", given)
        start = None if given[0] is None else _offset("window", given[0], times)
        end, is_pair = _offset("window", given[1], times), True
        if start is not None and start > end:
            raise must_be("window", "a start and then a later end, such as ('-30D', '0D')", given)
        if end > 0 and not is_centred:
            raise InputError(
                f"{arg('window', given)} ends after the outcome or specimen that it counts from.",
                f"End it at 0 or before, or give {arg('near', ...)} to count from another time.",
            )
    back = None if look_back is None else -abs(_offset("look_back", look_back, times))
    if back is not None and (start is None or back > start):
        raise InputError(
            f"{arg('look_back', look_back)} reaches no further back than the window.",
            f"Lengthen it, or give a {arg('window')} that starts later.",
        )
    return Window(start, end, back, is_pair, in_numbers)


def read_horizon(given: Length | Literal[False] | None, times: Times) -> int | None:
    if given is None or given is False:
        return None
    if (reach := _offset("horizon", given, times)) < 0:
        raise must_be("horizon", "a length of time, such as '30D'", given)
    return reach


def nothing_to_count_from() -> InputError:
    return InputError(
        f"{arg('window')} needs a time to count from.",
        f"Give {arg('near', ...)} or {arg('outcome_time', ...)}.",
    )


def _offset(argument: str, given: Length, times: Times) -> int:
    is_number = isinstance(given, Real) or str(given).lstrip("+-").replace(".", "", 1).isdigit()
    try:
        if is_number:
            offset = float(str(given)) * (PER_UNIT if times.scale == "numbers" else DAY)
        elif times.scale == "numbers":
            offset = np.nan
        else:
            spelt = given
            if isinstance(given, str):
                spelt = given.lower().replace("−", "-").replace("d", "D").replace("Day", "day")
                spelt = spelt.replace("seconD", "second").replace("w", "W")
            offset = pd.Timedelta(spelt) / pd.Timedelta(microseconds=1)
    except (ValueError, TypeError, OverflowError):
        offset = np.nan
    if not abs(offset) < END_OF_TIME / 4:
        wanted = "a length of time, such as '30 days' or '48h'"
        in_unit = f"a number in the unit of '{times.name}'"
        raise must_be(argument, in_unit if times.scale == "numbers" else wanted, given)
    return round(offset)


@dataclass(frozen=True)
class Results:
    """Whose each result is, when it was collected, and when it was known."""

    owner: np.ndarray
    times: Times
    known: np.ndarray
    #: Known only to the day, and so perhaps at its very end.
    is_vague: np.ndarray
    #: When each was cancelled, if any was. A row that itself says so has `NO_TIME`.
    withdrawn: np.ndarray | None = None

    @classmethod
    def of(cls, owner: np.ndarray, times: Times, reported: Times | None) -> "Results":
        if reported is None:
            return cls(owner, times, times.at, times.no_clock)
        is_vague = np.where(reported.at == NO_TIME, times.no_clock, reported.no_clock)
        return cls(owner, times, np.maximum(times.at, reported.at), is_vague)

    def take(self, rows: np.ndarray) -> "Results":
        times = self.times.take(rows)
        known = times.at if self.known is self.times.at else gathered(self.known, rows)
        is_vague = times.no_clock if self.is_vague is self.times.no_clock else self.is_vague[rows]
        withdrawn = None if self.withdrawn is None else self.withdrawn[rows]
        return Results(gathered(self.owner, rows), times, known, is_vague, withdrawn)

    def is_cancelled(self, rows: np.ndarray) -> np.ndarray:
        """Whether each of these rows itself says so."""
        if self.withdrawn is None:
            return np.zeros(len(rows), bool)
        return self.withdrawn[rows] == NO_TIME


@dataclass(frozen=True)
class Periods:
    """Results count if collected from `start` to `end`, and known by `known_by`."""

    owner: np.ndarray  # -1 for a row that gets no results.
    since: np.ndarray  # Where the search for a previous result starts.
    start: np.ndarray
    end: np.ndarray
    known_by: np.ndarray
    target: np.ndarray  # What the window counts from.
    is_timed: np.ndarray  # Whether `known_by` has a time of day.

    @classmethod
    def around(
        cls, owner: np.ndarray, origin: Times | None, window: Window, limit: Times | None = None
    ) -> "Periods":
        """`limit` cuts the window short."""
        if origin is None and window.end is not None:
            raise nothing_to_count_from()
        never = np.full(len(owner), END_OF_TIME)
        target = never if origin is None else origin.at
        is_known = (target != NO_TIME) & (limit is None or limit.at != NO_TIME)
        target = np.where(is_known, target, 0)
        end = never if window.end is None else target + window.end
        is_timed = np.zeros(len(owner), bool) if origin is None else ~origin.no_clock
        if limit is not None:
            is_timed = np.where(limit.at <= end, ~limit.no_clock, is_timed)
            end = np.minimum(end, np.where(is_known, limit.at, 0))
        start = np.full(len(owner), DAWN) if window.start is None else target + window.start
        since = start if window.look_back is None else target + window.look_back
        return cls(np.where(is_known, owner, -1), since, start, end, end, target, is_timed)

    def take(self, rows: np.ndarray) -> "Periods":
        return Periods(*(getattr(self, each.name)[rows] for each in fields(self)))

    def were_known(
        self, results: Results, rows: np.ndarray | slice, periods: np.ndarray
    ) -> np.ndarray:
        """A result with no time of day comes after any timed moment on its day, as it may have."""
        known, is_vague = results.known[rows], results.is_vague[rows]
        if is_vague.any():
            known = known + (is_vague & self.is_timed[periods]) * (DAY - 1)
        known_by = self.known_by.take(periods)
        if results.withdrawn is None:
            return known <= known_by
        return (known <= known_by) & (known_by < results.withdrawn[rows])

    def _stages(self, results: Results, rows: slice) -> np.ndarray:
        """Given a period for each owner: 1 for a result collected in it, and 2 if also known."""
        owner, at = results.owner[rows], results.times.at[rows]
        is_within = (at >= self.since.take(owner)) & (at <= self.end.take(owner))
        return is_within.view(np.int8) + (is_within & self.were_known(results, rows, owner))

    def holding(self, results: Results) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which results have a period, which were collected in one, and which also known in it."""
        order = np.flatnonzero(self.owner >= 0)
        if not len(order):
            return (nothing := np.zeros(len(results.owner), bool)), nothing, nothing
        own, at = (
            self.take(order[by_owner(self.owner[order], self.end[order])]),
            results.times.at,
        )
        # The last place is for a blank id.
        counts = np.bincount(
            own.owner, minlength=max(own.owner[-1], results.owner.max(initial=0)) + 2
        )
        stops = counts.cumsum()
        firsts, has_period = (
            np.minimum(stops - counts, len(order) - 1),
            gathered(counts > 0, results.owner),
        )
        if counts.max() == 1:
            stages = in_blocks(partial(own.take(firsts)._stages, results), len(at))
            return has_period, has_period & (stages > 0), has_period & (stages > 1)
        first, last = firsts[results.owner], np.maximum(stops - 1, 0)[results.owner]
        rows = np.flatnonzero(has_period & (at <= own.end[last]) & (at != NO_TIME))
        period = _first_reaching(own.end, first[rows], last[rows], at[rows])
        earliest = pd.Series(own.since[::-1]).groupby(own.owner[::-1]).cummin().to_numpy()[::-1]
        is_within, is_known = np.zeros((2, len(at)), bool)
        while len(rows):  # One that was reported too late for a period may be in time for the next.
            is_open = earliest[period] <= at[rows]
            rows, period = rows[is_open], period[is_open]
            inside = own.since[period] <= at[rows]
            is_within[rows[inside]] = True
            is_known[rows] = inside & own.were_known(results, rows, period)
            goes_on = ~is_known[rows] & (period < last[rows])
            rows, period = rows[goes_on], period[goes_on] + 1
        return has_period, is_within, is_known


def by_owner(owner: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The order by owner and then by time. Rows are often in it already."""
    steps = np.diff(owner)
    is_in_order = ((steps > 0) | ((steps == 0) & (at[1:] >= at[:-1]))).all()
    return np.arange(len(owner)) if is_in_order else np.lexsort((at, owner))


def next_of_owner(
    owner: np.ndarray, at: np.ndarray, event_owner: np.ndarray, event_at: np.ndarray
) -> np.ndarray:
    """For each time, the position of its owner's first event that is no earlier; or -1."""
    order = by_owner(event_owner, event_at)
    first, stop = (event_owner[order].searchsorted(owner, side) for side in ("left", "right"))
    rows = np.flatnonzero((first < stop) & (at <= event_at[order][stop - 1]))
    found = np.full(len(owner), -1)
    found[rows] = order[_first_reaching(event_at[order], first[rows], stop[rows] - 1, at[rows])]
    return found


def _first_reaching(
    ordered: np.ndarray, low: np.ndarray, high: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """Many binary searches at once, each in its own stretch, whose last value is high enough."""
    while (low < high).any():
        middle = (low + high) >> 1
        is_short = ordered[middle] < wanted
        low, high = np.where(is_short, middle + 1, low), np.where(is_short, high, middle)
    return low
