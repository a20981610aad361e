"""The rows of a new export, and the columns that say whose they are."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, listed
from labimbalance.tables.cells.sources import Source
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._export import Opened, Stamps
from labimbalance.tables.reshape._matching import EVENTS, UNTIMED, usable_rows
from labimbalance.tables.reshape._moments import Moments, find_moments
from labimbalance.tables.reshape.again._finding import Finder, OtherSite
from labimbalance.tables.reshape.again._results import Numbers, new_columns
from labimbalance.tables.reshape.parts.signs import unit_column
from labimbalance.tables.reshape.parts.specimens import (
    specimen_column,
)
from labimbalance.tables.rules.pivot import Pivot, TimeHeadings, Window
from labimbalance.tables.rules.settings import Settings

#: The new table's column with each row's moment of prediction.
MOMENT = "predicted_at"


@dataclass(frozen=True)
class Pivoted(RawTable):
    """A wide table, with the results that it was made from."""

    results: dict[str, Numbers] = field(default_factory=dict)
    owner: np.ndarray = field(default_factory=lambda: np.empty(0))  # Of each row of the export.


def pivot_again(
    raw: RawTable,
    plan: Pivot,
    settings: Settings,
    site: OtherSite,
    *,
    outcomes: RawTable | None,
    each_specimen: bool | None,
    outcome: str,
    others: Collection[str],
) -> Pivoted:
    """The tables have training's headings. `others` are the predictors that are not results."""
    export = replace(Opened.of_cells(raw, settings), dayfirst=plan.dayfirst)
    second = None
    if outcomes is not None:
        second = replace(Opened.of_cells(outcomes, settings), dayfirst=plan.dayfirst)
    had_reports = bool(plan.reported)
    plan = _for_these_tables(plan, raw, outcomes, each_specimen)
    roles = (*plan.keys, plan.test, plan.value, plan.unit)
    table = export.read(heading for heading in raw.sources if heading not in roles)
    own_outcome = (
        outcome if outcome in table.as_read and not (second or plan.outcome_test) else None
    )
    reserved = [] if second else [x for each in EVENTS for x in listed(getattr(plan, each))]
    keys = {key: raw.sources[key] for key in plan.keys}
    stamps = Stamps.read(table, keys, plan.time, plan.reported, reserved)
    if plan.time and (stamps.times.scale == "numbers") != plan.window.in_numbers:
        learned = "plain numbers" if plan.window.in_numbers else "dates and times"
        cause = f"In training, '{stamps.times.name}' held {learned}, and here it does not."
        raise InputError(cause, "Write the times in that form.", column=stamps.times.name)
    if plan.specimen is None:
        found = specimen_column(list(table.as_read.values()), None)
        plan = replace(plan, specimen=found.name if found else None)
    plan = replace(plan, unit=plan.unit or unit_column(table))
    finder, tested = Finder(export, plan, site), None
    if plan.outcome_test and not second:
        tested = finder.outcome(plan.outcome_test)
    moments = find_moments(export, table, stamps, plan, second, own_outcome, tested, is_new=True)
    usable = usable_rows(export, moments.matching, moments.tested)
    theirs = moments.outcomes.opened.raw.sources if moments.outcomes else {}
    moments.carry(export, [x for x in others if x in raw.sources and x not in theirs], usable)

    sources, units = _first_columns(export, moments)
    columns, results = new_columns(finder, moments, np.flatnonzero(usable))
    for name, (source, unit) in columns.items():
        sources[name], units[name] = source, unit
    if plan.outcome_test and moments.tested is not None:
        sources[outcome] = taken(raw.sources[plan.value], moments.tested)
    index = pd.RangeIndex(len(moments.matching.rows))
    if outcomes and not plan.each_specimen:
        index = outcomes.origin.index[moments.matching.rows]
    notes = [*raw.origin.notes, *stamps.notes, *finder.notes, *moments.matching.notes]
    if outcome not in sources:  # These patients' outcomes are still to come.
        notes = [note for note in notes if not note.startswith(UNTIMED)]
    if had_reports and stamps.reported is None:
        notes.append("The export has no reporting times, so results counted from collection.")
    units = {name: units.get(name, "") for name in sources}
    origin, owner = Origin(index, notes=notes), moments.matching.results.owner
    return Pivoted(raw.name, raw.simulated, origin, sources, units, {}, results, owner)


def _for_these_tables(
    plan: Pivot, raw: RawTable, outcomes: RawTable | None, each_specimen: bool | None
) -> Pivot:
    """Without the columns that the new tables lack, if they can be done without."""

    def present(headings: TimeHeadings, table: RawTable) -> TimeHeadings:
        names = listed(headings)
        if not names or names[0] not in table.sources:
            return None
        return headings if names[-1] in table.sources else names[0]

    for name in (*plan.keys, *listed(plan.time)[:1]):
        if name not in raw.sources:
            raise InputError(
                f"The model needs the column '{name}' of a long export, and this one lacks it.",
                f"Add it, or say which it is with {arg('columns', {'theirs': name})}.",
                column=name,
            )
    if each_specimen is not None and each_specimen != plan.each_specimen:
        if not plan.time:
            raise InputError(f"{arg('each_specimen')} needs times, and training had none.")
        plan = replace(plan, each_specimen=each_specimen)
    if plan.each_specimen:
        plan = replace(
            plan, near=None, window=_ending_now(plan.window) if plan.near else plan.window
        )
    events = {each: present(getattr(plan, each), outcomes or raw) for each in EVENTS}
    if plan.near and not events["near"]:
        name = listed(plan.near)[0]
        raise InputError(
            f"The model's window counts from '{name}', which "
            f"{'the table of outcomes' if outcomes else 'the export'} lacks.",
            f"Add that column, give a table that has it in {arg('outcomes', ...)}, or score at "
            f"every specimen with {arg('each_specimen', True)}.",
            column=name,
        )
    is_found = plan.specimen is False or plan.specimen in raw.sources
    return replace(
        plan,
        **events,  # type: ignore[arg-type]
        time=present(plan.time, raw),
        reported=plan.reported is not False and present(plan.reported, raw),
        unit=plan.unit if plan.unit in raw.sources else None,
        specimen=plan.specimen if is_found else None,
    )


def _ending_now(window: Window) -> Window:
    start, end, back = (
        None if x is None else x - (window.end or 0)
        for x in (window.start, window.end, window.look_back)
    )
    return replace(window, start=start, end=end, look_back=back)


def _first_columns(export: Opened, moments: Moments) -> tuple[dict[str, Source], dict[str, str]]:
    matching, raw = moments.matching, export.raw
    sources: dict[str, Source] = {
        x: taken(raw.sources[x], rows) for x, rows in moments.carried.items()
    }
    units = dict(raw.units)
    if outcomes := moments.outcomes:
        own, names = outcomes.opened.raw, dict(zip(outcomes.keys, moments.plan.keys, strict=True))
        for heading, source in own.sources.items():
            sources.setdefault(names.get(heading, heading), taken(source, matching.rows))
        units |= own.units
    if name := matching.results.times.name:
        sources[MOMENT] = moments.as_column(matching.periods.end)
        sources.setdefault(name, sources[MOMENT])
    return sources, units
