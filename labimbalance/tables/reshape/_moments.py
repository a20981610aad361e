"""The rows that a long export becomes, and each one's moment of prediction."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.labels import level_key
from labimbalance.errors import InputError, arg, counted, listed
from labimbalance.tables.cells.headings import names_an_episode
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.reshape._columns import combined, marked, shared_owners
from labimbalance.tables.reshape._export import Opened, Stamps
from labimbalance.tables.reshape._history import History, Ranking
from labimbalance.tables.reshape._matching import (
    EVENTS,
    UNTIMED,
    Matching,
    Outcomes,
    left_out,
    match_outcomes,
    read_outcomes,
    results_alone,
    up_to_the_latest,
)
from labimbalance.tables.reshape._periods import (
    END_OF_TIME,
    Periods,
    Results,
    by_owner,
    next_of_owner,
)
from labimbalance.tables.reshape._revisions import first_known, with_cancellations
from labimbalance.tables.reshape._summaries import one_result
from labimbalance.tables.reshape._times import DAY, NO_TIME, PER_UNIT, read_times
from labimbalance.tables.rules.pivot import Pivot, Window
from labimbalance.tables.table import LabTable


class OutcomeTest(NamedTuple):
    name: str
    rows: np.ndarray
    ranks: np.ndarray


@dataclass
class Moments:
    matching: Matching
    plan: Pivot
    outcomes: Outcomes | None = None
    #: For each column that is taken from the export, its row there for each new row, or -1.
    carried: dict[str, np.ndarray] = field(default_factory=dict)
    #: The rows of the export with the outcome test's results, or -1.
    tested: np.ndarray | None = None

    def as_column(self, at: np.ndarray) -> pd.Series:
        """Times of the new rows, in the form of the results' times."""
        scale, is_real = self.matching.results.times.scale, self.matching.periods.owner >= 0
        at = np.where(is_real & (at != END_OF_TIME), at, NO_TIME)
        if scale == "numbers":
            return pd.Series(np.where(at == NO_TIME, np.nan, at / PER_UNIT))
        times = pd.Series(at.view("datetime64[us]" if scale == "dates" else "timedelta64[us]"))
        if self.plan.timezone and self.matching.results.times.zoned.any():
            times = times.dt.tz_localize("UTC").dt.tz_convert(self.plan.timezone)
            return times.dt.tz_localize(None)
        return times

    def carry(self, export: Opened, headings: Iterable[str], usable: np.ndarray) -> None:
        """Columns such as age, each from the latest result that states it."""
        if not (headings := [heading for heading in headings if heading not in self.carried]):
            return
        rows, periods = np.flatnonzero(usable), self.matching.periods
        results, unranked = self.matching.results.take(rows), Ranking(np.zeros(len(rows)))
        history = History(results, replace(periods, start=periods.since), file_order=True)
        for heading in headings:
            filled = np.flatnonzero(_is_filled(export.raw.sources[heading])[rows])
            found = one_result(history, filled, unranked, "last", heading)
            self.carried[heading] = np.append(rows, -1)[found]


def find_moments(
    export: Opened,
    table: LabTable,
    stamps: Stamps,
    plan: Pivot,
    outcomes: Opened | None,
    outcome: str | None,
    tested: OutcomeTest | None,
    *,
    must_name_time: bool = False,
    is_new: bool = False,
) -> Moments:
    """`table` has the export's other columns, of which `outcome` is one."""
    has_events = any(getattr(plan, argument) for argument in EVENTS)
    if outcomes is None and (has_events or (outcome and not plan.each_specimen)):
        outcomes, plan = _outcomes_within(export, table, stamps, plan, outcome)
        outcome, must_name_time = None, False
    if outcomes is None:
        results, read = results_alone(stamps, plan.timezone), None
    else:
        results, read = read_outcomes(stamps, outcomes, plan, must_name_time)
        plan = read.plan
    results = with_cancellations(results, export, plan)
    if plan.each_specimen:
        return _specimens(export, results, plan, read, outcome, tested, is_new)
    if read is not None:
        return Moments(match_outcomes(results, read, is_new), plan, read)
    return _patients(export, results, plan, tested, is_new)


def _first_rows(groups: np.ndarray) -> np.ndarray:
    """In the order of the codes, apart from -1."""
    first = np.full(groups.max() + 2, len(groups))
    np.minimum.at(first, groups, np.arange(len(groups)))
    return first[:-1][first[:-1] < len(groups)]


def _is_filled(source: Source) -> np.ndarray:
    if isinstance(source, pd.Series):
        return source.notna().to_numpy()
    return ~(cells := as_cells(source)).blank[cells.codes]


def _one_value(export: Opened, heading: str, groups: np.ndarray, of_what: str) -> np.ndarray:
    """For each group, a row that states this column, or -1. Those that state it must agree."""
    source = export.raw.sources[heading]
    rows = np.flatnonzero(_is_filled(source) & (groups >= 0))
    chosen = np.full(groups.max() + 1, -1)
    chosen[groups[rows[::-1]]] = rows[::-1]
    if isinstance(source, pd.Series):
        codes = pd.factorize(source)[0]
    else:
        cells = as_cells(source)
        keys = np.array([*map(level_key, cells.texts.to_pylist())], object)
        codes = pd.factorize(keys)[0][cells.codes]
    if len(odd := rows[codes[rows] != codes[chosen[groups[rows]]]]):
        one, other = export.raw.origin.numbers[[chosen[groups[odd[0]]], odd[0]]]
        raise InputError(
            f"'{heading}' differs between rows {one} and {other}, which are of one {of_what}.",
            f"Correct it, or tell the rows apart with {arg('episode', ...)}, {arg('near', ...)} or "
            f"{arg('each_specimen', True)}.",
            column=heading,
        )
    return chosen


def _outcomes_within(
    export: Opened, table: LabTable, stamps: Stamps, plan: Pivot, outcome: str | None
) -> tuple[Opened, Pivot]:
    """The table of outcomes that an export repeats on each of its rows."""
    columns = table.current_columns()
    for name in listed(stamps.times.headings):
        columns.pop(name)
    events = {
        argument: read_times(table, columns, given, argument)[0]
        for argument in EVENTS
        if (given := getattr(plan, argument))
    }
    (groups,) = shared_owners([*stamps.keys.values()])
    if events:  # A result with no such time joins no row, unless its patient would have none.
        at = next(iter(events.values())).at
        is_spare = (at == NO_TIME) & marked(groups[at != NO_TIME], groups.max() + 2)[groups]
        groups = combined(np.where(is_spare, -1, groups), pd.factorize(at)[0])
    first = _first_rows(groups)
    if not len(first):
        raise InputError(f"No row has a '{next(iter(stamps.keys))}'.")
    stated = [*(name for x in events.values() for name in listed(x.headings)), *listed(outcome)]
    rows = dict.fromkeys(stamps.keys, first)
    rows |= {name: _one_value(export, name, groups, "patient or stay") for name in stated}
    found = {argument: times.headings for argument, times in events.items()}
    return export.take(rows, first), replace(plan, **found)  # type: ignore[arg-type]


def _outcome_results(
    results: Results, periods: Periods, tested: OutcomeTest, file_order: bool
) -> np.ndarray:
    """For each period, the row with its first result of the outcome test, or -1."""
    own = results.take(tested.rows)
    is_held = periods.holding(own)[2] & (own.times.at != NO_TIME)
    rows = np.flatnonzero(is_held)
    history = History(own.take(rows), periods, file_order)
    ranking, name = Ranking(tested.ranks[rows], must_agree=True), f"The outcome '{tested.name}'"
    found = one_result(history, np.arange(len(rows)), ranking, "first", name)
    return np.append(tested.rows[rows], -1)[found]


def _patients(
    export: Opened, results: Results, plan: Pivot, tested: OutcomeTest | None, is_new: bool
) -> Moments:
    """A row for each patient or episode, at its outcome test if there is one."""
    rows, window = _first_rows(results.owner), plan.window
    owner, found = results.owner[rows], None
    if not len(rows):
        raise InputError(f"No row has a '{plan.keys[0]}'.")
    if tested is not None:
        found = _outcome_results(
            results, Periods.around(owner, None, Window()), tested, plan.file_order
        )
        if not is_new:
            rows, owner, found = (x[found >= 0] for x in (rows, owner, found))
    if found is None and not (is_new and results.times.name):
        periods = Periods.around(owner, None, window)
    else:
        places = np.full(len(rows), -1) if found is None else found
        at, is_pending = results.times.take(places), places < 0
        if is_new:
            latest = up_to_the_latest(results, owner, window.end or 0)
            at = replace(at, at=np.where(is_pending, latest, at.at))
        periods = Periods.around(owner, at, window, at)
        known_by, is_timed = periods.known_by, periods.is_timed
        if not window.end:  # The other results of its specimen count if they were reported first.
            known_by, is_timed = results.known.copy(), ~results.is_vague[places]
            if tested is not None:
                known_by[tested.rows] = first_known(results, export, plan, tested.rows)
            known_by = known_by[places]
        known_by = np.where(is_pending, END_OF_TIME, known_by)
        periods = replace(periods, known_by=known_by, is_timed=is_timed)
    carried = dict.fromkeys(plan.keys, rows)
    return Moments(Matching(results, periods, rows), plan, None, carried, found)


def _specimens(
    export: Opened,
    results: Results,
    plan: Pivot,
    outcomes: Outcomes | None,
    outcome: str | None,
    tested: OutcomeTest | None,
    is_new: bool,
) -> Moments:
    """A row for each patient and time of collection. Its moment is when its results were known."""
    times = results.times
    groups = combined(np.where(times.at == NO_TIME, -1, results.owner), pd.factorize(times.at)[0])
    first = _first_rows(groups)
    if not len(first):
        raise InputError(f"No row has both a '{plan.keys[0]}' and a time in '{times.name}'.")
    known = np.full(len(first) + 1, NO_TIME)
    # A correction does not put the moment off, since the outcome may have prompted it.
    reported = first_known(results, export, plan, np.arange(len(groups)))
    reported += results.is_vague * (DAY - 1)
    np.maximum.at(known, groups, reported)
    order = by_owner(results.owner[first], times.at[first])
    rows, known = first[order], known[order]
    owner, at = results.owner[rows], times.take(rows)
    periods, found = Periods.around(owner, at, plan.window, at), None
    if tested is not None:
        own = Periods.around(owner, at, Window(0, 0))
        own = replace(own, known_by=np.full(len(rows), END_OF_TIME))
        found = _outcome_results(results, own, tested, plan.file_order)
        # What was reported after the outcome may have been ordered because of it.
        known = np.where(found >= 0, reported[found], known)
    if not plan.window.end:
        periods = replace(periods, known_by=known, is_timed=np.ones(len(rows), bool))
    ids = [heading for heading in export.raw.sources if names_an_episode(heading)]
    carried = dict.fromkeys([*plan.keys, *ids], rows)
    if outcome:
        carried[outcome] = _one_value(export, outcome, groups, "specimen")[order]
    moments = Moments(Matching(results, periods, rows), plan, outcomes, carried, found)
    if outcomes is not None:
        _give_outcomes(moments, outcomes, is_new)
    return moments


def _give_outcomes(moments: Moments, outcomes: Outcomes, is_new: bool) -> None:
    """Each specimen gets its patient's next outcome. One with no time has not happened yet."""
    matching, end = moments.matching, outcomes.end
    periods, at = matching.periods, np.full(len(outcomes.owner), END_OF_TIME)
    matching.notes += outcomes.notes
    if end is None:
        matching.notes.append(f"{UNTIMED}, so some specimens may be from after them.")
    else:
        whole_days = end.no_clock & matching.results.times.no_clock[matching.rows].all()
        at = np.where(end.at == NO_TIME, END_OF_TIME, end.at + whole_days * (DAY - 1))
    found = next_of_owner(periods.owner, periods.target, outcomes.owner, at)
    has_outcomes = marked(outcomes.owner, periods.owner.max() + 1)[periods.owner]
    is_late = np.where(found < 0, has_outcomes, at[found] < periods.known_by)
    if is_late.any():
        matching.notes.append(left_out(int(is_late.sum()), len(found), "specimen"))
    kept = np.flatnonzero(~is_late & (is_new | (found >= 0)))
    if end is not None and (horizon := moments.plan.window.horizon) is not None:
        due = end.at[found[kept]]
        is_far = (found[kept] >= 0) & (due > periods.target[kept] + horizon)
        if is_far.all():
            raise InputError(
                f"No specimen has an outcome within the {arg('horizon')}.",
                "Check the times, or lengthen it.",
            )
        if is_far.any():
            matching.notes.append(
                f"Left out, as the next outcome was beyond the horizon: {is_far.sum():,} of "
                f"{counted(len(found), 'specimen')}."
            )
        kept = kept[~is_far]
    matching.periods, matching.rows = periods.take(kept), found[kept]
    moments.carried = {heading: rows[kept] for heading, rows in moments.carried.items()}
