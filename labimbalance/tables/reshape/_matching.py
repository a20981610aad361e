"""Lining results up against a table of outcomes, and making the new table."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, counted, listed
from labimbalance.tables.cells.headings import find_name, names_a_patient
from labimbalance.tables.io.layout import Edit
from labimbalance.tables.io.raw import Origin
from labimbalance.tables.reshape._columns import marked, shared_owners
from labimbalance.tables.reshape._export import Opened, Stamps
from labimbalance.tables.reshape._periods import END_OF_TIME, STANDS, Periods, Results
from labimbalance.tables.reshape._predictors import Withheld, withheld
from labimbalance.tables.reshape._times import (
    DAY,
    NO_TIME,
    TimeColumns,
    Times,
    dated,
    on_one_clock,
    read_times,
)
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Pivot
from labimbalance.tables.table import LabTable

EVENTS = ("near", "outcome_time", "discharge_time")
UNTIMED = "The outcomes have no time"
TOO_EARLY = "outcome or discharge before the moment of prediction"


@dataclass(frozen=True)
class Outcomes:
    """A table of outcomes, with its ids and times in the results' terms."""

    opened: Opened
    keys: list[str]
    owner: np.ndarray
    near: Times | None
    end: Times | None  # The outcome or the discharge, whichever came first.
    plan: Pivot  # With the times' headings as they were found.
    notes: list[str]

    def ids(self, rows: np.ndarray) -> list[Column]:
        """Of these rows, under the results' headings."""
        own, pairs = (
            self.opened.table.current_columns(),
            zip(self.keys, self.plan.keys, strict=True),
        )
        return [replace(own[key], name=name).take(rows) for key, name in pairs]

    def beside(
        self, first: list[Column], rows: np.ndarray, predictors: list[str], outcome: str | None
    ) -> tuple[list[Column], Withheld]:
        """The columns other than the ids, named so that they can follow `first`."""
        columns, notes = self.opened.table.current_columns(), list[str]()
        own = [column.take(rows) for name, column in columns.items() if name not in self.keys]
        added = with_own_names(first, own, notes)
        times = [name for argument in EVENTS for name in listed(getattr(self.plan, argument))]
        by_name = {new.name: old for old, new in zip(own, added, strict=True)}
        barred = withheld(by_name, predictors, outcome, times)
        return added, barred._replace(notes=notes + barred.notes)


@dataclass
class Matching:
    """Results lined up against the rows that will be made from them."""

    results: Results
    periods: Periods
    #: For each new row, its row of the outcomes; or else one of its own rows of the export.
    rows: np.ndarray
    notes: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)


def with_events(plan: Pivot, *given: TimeColumns | Literal[False] | None) -> Pivot:
    """Given each of `EVENTS`."""
    headings = (x or None if isinstance(x, str) or not x else tuple(listed(x)) for x in given)
    return replace(plan, **dict(zip(EVENTS, headings, strict=True)))  # type: ignore[arg-type]


def event_columns(plan: Pivot, headings: Collection[str]) -> list[str]:
    return [find_name(name, headings, x) for x in EVENTS for name in listed(getattr(plan, x))]


def results_alone(stamps: Stamps, timezone: str | None) -> Results:
    (owner,) = shared_owners([*stamps.keys.values()])
    return _on_one_clock(stamps, owner, {}, timezone)[0]


def _on_one_clock(
    stamps: Stamps, owner: np.ndarray, events: dict[str, Times], timezone: str | None
) -> tuple[Results, dict[str, Times]]:
    own = [stamps.times, *([stamps.reported] if stamps.reported else [])]
    every = on_one_clock(own, [*events.values()], timezone)
    results = Results.of(owner, every[0], every[1] if stamps.reported else None)
    return results, dict(zip(events, every[len(own) :], strict=True))


def read_outcomes(
    stamps: Stamps, opened: Opened, plan: Pivot, must_name_time: bool
) -> tuple[Results, Outcomes]:
    sources, patient = opened.raw.sources, next(iter(stamps.keys))
    named = [name for name in sources if names_a_patient(name)]
    keys = [
        # The two tables may call the patient's column different things.
        named[0]
        if key == patient and len(named) == 1 and key.lower() not in map(str.lower, sources)
        else find_name(key, sources, "The outcome table")
        for key in stamps.keys
    ]
    own_owner, owner = shared_owners([sources[key] for key in keys], [*stamps.keys.values()])
    if not ((owner >= 0) & np.append(marked(own_owner, owner.max() + 1), False)[owner]).any():
        raise InputError(
            f"No value of '{patient}' is in both the results and the outcomes.",
            "Check that the two tables use the same identifiers.",
        )
    columns = {x: c for x, c in opened.table.current_columns().items() if x not in keys}
    notes, events = [], {}
    for argument in EVENTS:
        if given := getattr(plan, argument):
            events[argument], assumed = read_times(opened.table, columns, given, argument)
            notes += assumed
    if must_name_time and not events.keys() - {"near"}:
        _check_no_time(columns, stamps.times, listed(events["near"].headings) if events else [])
    found = {argument: times.headings for argument, times in events.items()}
    results, events = _on_one_clock(stamps, owner, events, plan.timezone)
    known = own_owner[own_owner >= 0]
    if not events and np.bincount(known).max() > 1:
        raise InputError(
            f"The outcome table has several rows for one '{keys[-1]}'.",
            "Give outcome_time or episode, so that each outcome gets its own results.",
        )
    near, end = events.pop("near", None), _earliest(list(events.values()))
    plan = replace(plan, **found)  # type: ignore[arg-type]
    return results, Outcomes(opened, keys, own_owner, near, end, plan, notes)


def _check_no_time(columns: dict[str, Column], times: Times, taken: list[str]) -> None:
    possible = list(dated(columns))
    if times.name and times.scale == "numbers":
        possible += [
            name
            for name, c in columns.items()
            if c.kind == "number" and not (c.rule and c.rule.flag)
        ]
    if possible := [name for name in possible if name not in taken]:
        raise InputError(
            f"Say which of {possible} is the outcome's time with {arg('outcome_time', ...)}, so "
            "that no later result is used.",
            f"If none is, give {arg('outcome_time', False)}.",
        )


def _earliest(every: list[Times]) -> Times | None:
    if len(every) < 2:
        return next(iter(every), None)
    one, other = every
    is_other = (one.at == NO_TIME) | ((other.at != NO_TIME) & (other.at < one.at))
    at, no_clock = (
        np.where(is_other, *x) for x in ((other.at, one.at), (other.no_clock, one.no_clock))
    )
    return replace(one, at=at, no_clock=no_clock)


def match_outcomes(results: Results, outcomes: Outcomes, is_new: bool = False) -> Matching:
    """A row for each outcome. In a new export, one with no time is yet to come."""
    window, near, end = outcomes.plan.window, outcomes.near, outcomes.end
    owner, notes = outcomes.owner, list(outcomes.notes)
    is_fixed = near is not None and window.end is not None
    if end is None:
        notes.append(
            f"{UNTIMED}, so patients whose outcome came before the moment of "
            "prediction could not be left out."
            if is_fixed and window.is_pair
            else f"{UNTIMED}, so results from after them may have been used."
        )
    is_pending = np.zeros(len(owner), bool)
    if is_new and results.times.name and not (is_fixed and end is None):
        end = end or Times.plain("", "durations", np.full(len(owner), NO_TIME))
        is_pending = end.at == NO_TIME
        now = END_OF_TIME if is_fixed else up_to_the_latest(results, owner, window.end or 0)
        end = replace(end, at=np.where(is_pending, now, end.at))
    periods = Periods.around(owner, near or end, window, None if window.is_pair else end)
    if not is_fixed:
        periods = replace(periods, known_by=np.where(is_pending, END_OF_TIME, periods.known_by))
    is_early = np.zeros(len(owner), bool)
    if window.is_pair and near is not None and end is not None:
        is_early = (periods.owner >= 0) & (end.at != NO_TIME) & (end.at < periods.end)
    rows = np.flatnonzero(~is_early)
    if is_early.any():
        notes.append(left_out(int(is_early.sum()), len(owner), "row"))
    edits = outcomes.opened.drop(f"{TOO_EARLY} left out", is_early)
    return Matching(results, periods.take(rows), rows, notes, edits)


def left_out(count: int, total: int, noun: str) -> str:
    if count == total:
        raise InputError(
            "Every outcome or discharge came before the moment of prediction.",
            f"Check the times, and the end of {arg('window')}.",
        )
    return f"Left out for an {TOO_EARLY}: {count:,} of {counted(total, noun)}."


def up_to_the_latest(results: Results, owner: np.ndarray, offset: int) -> np.ndarray:
    """For each owner, the time from which `offset` reaches their latest result."""
    latest = np.full(max(results.owner.max(), owner.max()) + 2, NO_TIME)
    np.maximum.at(latest, results.owner, results.times.at)
    return np.where(latest[owner] == NO_TIME, NO_TIME, latest[owner] - offset)


def check_not_births(matching: Matching) -> None:
    """Stop if the column taken for the results' times is one date a patient, long before."""
    owner, times, periods = matching.results.owner, matching.results.times, matching.periods
    is_timed = (periods.owner >= 0) & (periods.target != END_OF_TIME)
    if (
        times.scale != "dates"
        or not is_timed.any()
        or not (times.no_clock | (times.at == NO_TIME)).all()
    ):
        return
    rows = (times.at != NO_TIME) & (owner >= 0)
    own = pd.Series(times.at[rows] / DAY).groupby(owner[rows])
    days = pd.Series(periods.target / DAY, periods.owner) - own.min().reindex(periods.owner)
    if own.min().equals(own.max()) and days.median() > 10 * 365:
        raise InputError(
            f"The dates in '{times.name}' are one for each patient and long before the outcomes, "
            "as dates of birth are.",
            f"Name the column with the results' times in {arg('time', ...)}.",
            column=times.name,
        )


def usable_rows(export: Opened, matching: Matching, tested: np.ndarray | None = None) -> np.ndarray:
    """The results that some new row may use. The rest are logged, apart from the `tested`."""
    results, periods = matching.results, matching.periods
    has_period, is_within, is_known = periods.holding(results)
    usable = ~marked(np.empty(0, np.intp) if tested is None else tested, len(results.owner))
    stands = np.True_ if results.withdrawn is None else results.withdrawn == STANDS
    for reason, stays in {
        "result with no patient or episode dropped": results.owner >= 0,
        "result with no outcome dropped": has_period,
        "result with no time dropped": results.times.at != NO_TIME,
        "result after the outcome or outside the window dropped": is_within,
        "cancelled result dropped": is_known | stands,
        "result not known by the moment of prediction dropped": is_known,
    }.items():
        matching.edits += export.drop(reason, usable & ~stays)
        usable &= stays
    if (~periods.is_timed & (periods.known_by != END_OF_TIME)).any() and (
        usable & ~results.is_vague
    ).any():
        matching.notes.append(
            "Where the moment of prediction has no time of day, results timed that day were "
            "not used."
        )
    if (is_within & ~is_known & stands & results.is_vague).any():
        matching.notes.append(
            "Results with no time of day were not used for a moment of prediction timed that day."
        )
    return usable


def none_in_time() -> InputError:
    return InputError(
        "No result is early enough for any outcome.", "Check the times and the window."
    )


def with_own_names(first: list[Column], second: list[Column], notes: list[str]) -> list[Column]:
    """The second table's columns, renamed where the first has the same."""
    names, renamed = {column.name for column in first}, []
    for column in second:
        name = column.name
        while name in names:
            name = f"{name} (2)"
        if name != column.name:
            notes.append(f"Both tables have a column '{column.name}'. The second is '{name}'.")
        names.add(name)
        renamed.append(replace(column, name=name))
    return renamed


def combine(
    columns: list[Column], edits: list[Edit], notes: list[str], earlier: tuple[LabTable, ...]
) -> LabTable:
    """A new table, which carries on the earlier tables' logs, and the first one's settings."""
    if not len(columns[0].values):
        raise none_in_time()
    notes = [*(note for table in earlier for note in table.origin.notes), *notes]
    made = Origin(pd.RangeIndex(len(columns[0].values)), edits=edits, notes=notes)
    simulated = any(table.simulated for table in earlier)
    return LabTable.of(columns, earlier[0].source, simulated, made, earlier[0].settings, earlier)
