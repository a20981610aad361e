"""Putting a test's results in order, so that each new row's results are one stretch of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from labimbalance.errors import InputError, arg
from labimbalance.tables.reshape._columns import in_blocks
from labimbalance.tables.reshape._periods import END_OF_TIME, STANDS, Periods, Results, by_owner
from labimbalance.tables.reshape._times import DAY, Times

_PAIRS_AT_ONCE = 2_000_000
_SECOND = 1_000_000


class Ranking(NamedTuple):
    """What decides between results at one time."""

    ranks: np.ndarray  # Equal for equal results, and in order for numbers.
    are_words: bool = False  # They have no median.
    must_agree: bool = False


@dataclass
class Stretches:
    """Period `periods[i]` has the results `order[start[i]:stop[i]]`, the earliest first.

    Those from `since[i]` to `start[i]` are in its look-back. No stretch is empty.
    """

    periods: np.ndarray
    order: np.ndarray
    since: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    following: np.ndarray | None  # The first result after the period's own time.
    #: Results that only the order of the rows could put in order, and words that disagree.
    unordered: np.ndarray
    void: np.ndarray
    #: Results that stand for several different ones at one time.
    tied: np.ndarray


class History:
    """Gives each result and each period's bounds one number, that sorts by patient and time."""

    def __init__(self, results: Results, periods: Periods, file_order: bool) -> None:
        """Every result must be one that `Periods.holding` found."""
        self.results, self.periods, self._file_order = results, periods, file_order
        real = np.flatnonzero(periods.owner >= 0)
        self._real = real[by_owner(periods.owner[real], periods.start[real])]
        self._owner = periods.owner[self._real].astype(np.int64)
        most = max(len(real), self._owner.max(initial=0)) + 1
        self._clock = _Clock(results.times.at, END_OF_TIME // most)
        self._width = self._clock.n_places + 2
        firsts = (periods.since, periods.start, periods.end + 1, periods.target + 1)
        self._bounds = [self._clock.first_from(x[self._real]) for x in firsts]
        self._looks_back = not np.array_equal(self._bounds[0], self._bounds[1])
        # With one period each, every result of an owner is in it, and was known in time.
        self._latest, self._only = None, None
        if (self._owner[1:] != self._owner[:-1]).all():
            self._only = np.empty(most, np.intp)
            self._only[self._owner] = np.arange(len(real))
        else:
            slack = results.is_vague * (DAY - 1) if periods.is_timed.any() else 0
            latest = results.known + slack
            if results.withdrawn is not None:  # Every period must then check for itself.
                latest[results.withdrawn != STANDS] = STANDS
            if (latest > results.times.at).any():
                self._latest = latest

    def stretches(self, rows: np.ndarray, ranking: Ranking, near: bool) -> Iterator[Stretches]:
        """For these results of one test. `Stretches.order` and `ranking` count within `rows`."""
        keys = self._clock.places(self.results.times.at.take(rows))
        keys += self.results.owner.take(rows) * self._width
        order = np.argsort(keys, kind="stable" if self._file_order else None)
        keys, chosen = keys.take(order), np.arange(len(self._real))
        if self._latest is not None and len(rows):
            since, stop = (
                keys.searchsorted(self._owner * self._width + self._bounds[i]) for i in (0, 2)
            )
            some = np.flatnonzero(since < stop)
            latest = reduced(np.maximum, self._latest[rows[order]], since[some], stop[some])
            is_waiting = latest > self.periods.known_by[self._real[some]]
            chosen, waiting = some[~is_waiting], some[is_waiting]
            # A period that was still waiting for a report gets its own copy of what was known.
            for part, which, places in expanded(since[waiting], stop[waiting]):
                own = waiting[part]
                periods = self._real[own][which]
                known = self.periods.were_known(self.results, rows[order[places]], periods)
                which, places = which[known], places[known]
                own_keys = which * self._width + keys[places] % self._width
                owner = np.arange(len(own))
                yield self._found(rows, order[places], own_keys, own, owner, ranking, near)
        yield self._found(rows, order, keys, chosen, self._owner[chosen], ranking, near)

    def _found(
        self,
        rows: np.ndarray,
        order: np.ndarray,
        keys: np.ndarray,
        chosen: np.ndarray,
        owner: np.ndarray,
        ranking: Ranking,
        near: bool,
    ) -> Stretches:
        marks = np.zeros((3, len(order)), bool)
        if not self._file_order and (keys[1:] == keys[:-1]).any():
            kept = _settle_ties(self.results.times, rows, order, keys, ranking, marks)
            order, keys, marks = order[kept], keys[kept], marks[:, kept]

        def search(bound: int) -> np.ndarray:
            return keys.searchsorted(owner * self._width + self._bounds[bound][chosen])

        if self._only is None:
            since, stop = search(0), search(2)
        else:
            owner = keys // self._width
            edges = np.flatnonzero(np.diff(owner, prepend=-1, append=-1) != 0)
            since, stop = edges[:-1], edges[1:]
            chosen = self._only[owner := owner[since]]
        start = search(1) if self._looks_back else since
        if not (some := start < stop).all():
            chosen, owner, since, start, stop = (
                x[some] for x in (chosen, owner, since, start, stop)
            )
        following = search(3) if near else None
        return Stretches(self._real[chosen], order, since, start, stop, following, *marks)


class _Clock:
    """Numbers times in order from 1, within a limit."""

    def __init__(self, at: np.ndarray, most: int) -> None:
        self._first, self._last = (int(at.min()), int(at.max())) if len(at) else (0, 0)
        self._tick, self._distinct = 1, None
        if self._last - self._first + 3 > most:
            self._tick = _SECOND
        self.n_places = (self._last - self._first) // self._tick + 1
        if self._tick > 1 and (self.n_places + 2 > most or _has_fractions(at)):
            self._distinct = np.unique(at)
            self.n_places = len(self._distinct)

    def places(self, at: np.ndarray) -> np.ndarray:
        if self._distinct is not None:
            return self._distinct.searchsorted(at) + 1
        return (at - (self._first - self._tick)) // self._tick

    def first_from(self, at: np.ndarray) -> np.ndarray:
        """The first place that is no earlier than each of these times."""
        at = np.clip(at, self._first, self._last + 1)
        return self.places(at + self._tick - 1 if self._distinct is None else at)


def _has_fractions(at: np.ndarray) -> bool:
    return bool(in_blocks(lambda rows: at[rows] // _SECOND * _SECOND != at[rows], len(at)).any())


def _settle_ties(
    times: Times,
    rows: np.ndarray,
    order: np.ndarray,
    keys: np.ndarray,
    ranking: Ranking,
    marks: np.ndarray,
) -> np.ndarray:
    """Which results stand, of those that share a time. It rearranges `order` and fills `marks`.

    At one date and time, the last to be reported stands, or else the median. Results that share
    only a date are separate, unless they are copies.
    """
    is_same = keys[1:] == keys[:-1]
    places = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
    tied, keys = order[places], keys[places]
    later = times.other[rows[tied]]
    sorting = np.lexsort((ranking.ranks[tied], later, keys))
    order[places] = tied = tied[sorting]
    later, ranks = later[sorting], ranking.ranks[tied]
    is_new_time = np.append(True, keys[1:] != keys[:-1])
    is_first = is_new_time | np.append(True, later[1:] != later[:-1])
    first = np.flatnonzero(is_first)
    last = np.append(first[1:], len(tied)) - 1
    is_vague = times.no_clock[rows[tied]] | (not times.name)
    is_timed, differ = ~np.logical_or.reduceat(is_vague, first), ranks[first] != ranks[last]
    stands = ~is_timed | np.append(is_new_time[first[1:]], True)
    is_open = stands & differ & (~is_timed | ranking.must_agree)
    middle, unordered = places[(first + last) // 2], is_open[is_first.cumsum() - 1]
    kept = np.ones(len(order), bool)
    kept[places] = unordered & (is_first | np.append(True, ranks[1:] != ranks[:-1]))
    kept[middle[stands & ~is_open]] = True
    marks[0, places] = unordered
    marks[2, middle] = stands & differ & ~is_open
    marks[1] = marks[2] & ranking.are_words
    return kept


def reduced(how: np.ufunc, values: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """Over each stretch. They may overlap, but none is empty and their starts are in order."""
    if not len(start):
        return values[:0]
    if stop[-1] == len(values) and np.array_equal(start[1:], stop[:-1]):
        return how.reduceat(values, start)
    return how.reduceat(np.append(values, values[-1]), np.column_stack([start, stop]).ravel())[::2]


def expanded(start: np.ndarray, stop: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """Some stretches at a time: which they are, and each of their members' stretch and place."""
    sizes = stop - start
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _PAIRS_AT_ONCE, prepend=-1, append=-1))
    for part in map(slice, cuts[:-1], cuts[1:]):
        own = sizes[part]
        which = np.repeat(np.arange(len(own)), own)
        yield part, which, np.arange(len(which)) + (stop[part] - own.cumsum())[which]


def unordered(what: str, times: Times) -> InputError:
    """The error for repeats that only the order of the rows could tell apart."""
    if not times.name:
        cause = "and no column is known to hold their times"
    elif times.no_clock.any():
        cause = f"on one day, and '{times.name}' has no time of day"
    else:
        cause = f"at one time in '{times.name}'"
    return InputError(
        f"{what} is repeated for a patient with different results, {cause}.",
        f"Give {arg('time', ...)} (dates, numbers, or a date and a time column) or "
        f"{arg('episode', ...)}, or {arg('file_order', True)} if later rows are later results.",
    )
