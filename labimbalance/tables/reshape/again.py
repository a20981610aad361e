"""Making a model's columns from a new long export, as they were made for training."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from labimbalance._core.labels import fold
from labimbalance.errors import InputError, arg, counted, listed
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.cells.units import decimal_factor, same_unit, unit_key
from labimbalance.tables.cells.written import Written
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._export import Opened, Stamps
from labimbalance.tables.reshape._history import History
from labimbalance.tables.reshape._matching import EVENTS, usable_rows
from labimbalance.tables.reshape._measurements import numbers_series, summarise_all, words_series
from labimbalance.tables.reshape._moments import Moments, OutcomeTest, find_moments
from labimbalance.tables.reshape._quantities import TIMES_APART, Labels
from labimbalance.tables.reshape._signs import unit_column
from labimbalance.tables.reshape._specimens import (
    is_another_fluid,
    is_from_blood,
    specimen_column,
    specimen_key,
)
from labimbalance.tables.reshape._summaries import SUMMARIES
from labimbalance.tables.reshape._tests import Values, ranks_of, rows_by_test
from labimbalance.tables.reshape.derivations import unit_of_time
from labimbalance.tables.rules.apply import Remark, apply_rules
from labimbalance.tables.rules.pivot import Measurement, Pivot, TimeHeadings, Window
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings

#: The new table's column with each row's moment of prediction.
MOMENT = "predicted_at"


@dataclass(frozen=True)
class OtherSite:
    """How a new export differs from training's. Tests are named by their `fold`."""

    #: What brings a test's results from a unit to the rule's. It stops if that is not known.
    factor: Callable[[str, str, ColumnRule], float]
    tests: Mapping[str, str] = field(default_factory=dict)  # From their name to training's.
    units: Mapping[str, str | float] = field(default_factory=dict)  # By their name or training's.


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
) -> RawTable:
    """The tables have training's headings. `others` are the predictors that are not results."""
    export = replace(Opened.of_cells(raw, settings), dayfirst=plan.dayfirst)
    second = outcomes and replace(Opened.of_cells(outcomes, settings), dayfirst=plan.dayfirst)
    plan = _for_these_tables(plan, raw, outcomes, each_specimen)
    roles = (*plan.keys, plan.test, plan.value, plan.unit)
    table = export.read(heading for heading in raw.sources if heading not in roles)
    own_outcome = (
        outcome if outcome in table.as_read and not (second or plan.outcome_test) else None
    )
    reserved = [] if second else [x for each in EVENTS for x in listed(getattr(plan, each))]
    keys = {key: raw.sources[key] for key in plan.keys}
    stamps = Stamps.read(table, keys, plan.time, plan.reported, reserved)
    if not plan.time:
        stamps = replace(stamps, reported=None)
    elif (stamps.times.scale == "numbers") != plan.window.in_numbers:
        learned = "plain numbers" if plan.window.in_numbers else "dates and times"
        cause = f"In training, '{stamps.times.name}' held {learned}, and here it does not."
        raise InputError(cause, "Write the times in that form.", column=stamps.times.name)
    if plan.specimen is None:
        found = specimen_column(list(table.as_read.values()), None)
        plan = replace(plan, specimen=found and found.name)
    plan = replace(plan, unit=plan.unit or unit_column(table))
    reading, tested = _Reading(export, plan, site), None
    if plan.outcome_test and not second:
        tested = reading.outcome(plan.outcome_test)
    moments = find_moments(export, table, stamps, plan, second, own_outcome, tested, is_new=True)
    usable = usable_rows(export, moments.matching, moments.tested)
    theirs = moments.outcomes.opened.raw.sources if moments.outcomes else {}
    moments.carry(export, [x for x in others if x in raw.sources and x not in theirs], usable)

    sources, units = _first_columns(export, moments)
    for name, (source, unit) in reading.columns(moments, np.flatnonzero(usable)).items():
        sources[name], units[name] = source, unit
    if plan.outcome_test and moments.tested is not None:
        sources[outcome] = taken(raw.sources[plan.value], moments.tested)
    index = pd.RangeIndex(len(moments.matching.rows))
    if outcomes and not plan.each_specimen:
        index = outcomes.origin.index[moments.matching.rows]
    notes = [*raw.origin.notes, *stamps.notes, *reading.notes, *moments.matching.notes]
    units = {name: units.get(name, "") for name in sources}
    return RawTable(raw.name, raw.simulated, Origin(index, notes=notes), sources, units)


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


class _Reading:
    """Finds each measurement's results by what marked them in training."""

    def __init__(self, export: Opened, plan: Pivot, site: OtherSite) -> None:
        self._export, self._plan, self._site = export, plan, site
        self._cells = as_cells(export.raw.sources[plan.test])
        every = (*plan.measurements, *listed(plan.outcome_test))
        ours = {
            fold(x): fold(m.test)
            for part in ("label", "test")
            for m in every
            for x in [getattr(m, part)]
        }
        self._ours = ours | {theirs: ours[name] for theirs, name in site.tests.items()}
        self.notes: list[str] = []
        written = self._cells.texts.to_pylist()
        if not any(fold(test) in self._ours for test in written) and plan.measurements:
            example = {next(filter(None, written), "theirs"): plan.measurements[0].label}
            raise InputError(
                f"None of the model's tests, such as {plan.measurements[0].test!r}, is in "
                f"'{plan.test}'.",
                f"Pair the export's names with the model's, as in {arg('columns', example)}.",
                column=plan.test,
            )

    def _labels(
        self, heading: object, rows: np.ndarray, key: Callable[[str], str]
    ) -> Labels | None:
        source = self._export.raw.sources.get(heading) if isinstance(heading, str) else None
        return None if source is None else Labels.of(as_cells(taken(source, rows)), key)

    def _found(
        self, measurements: Collection[Measurement], rows: np.ndarray, values: Values
    ) -> dict[str, list[tuple[str, str | float, np.ndarray]]]:
        """For each measurement: its places among `rows`, by their test and unit as written."""
        specimens = self._labels(self._plan.specimen, rows, specimen_key)
        headings = dict.fromkeys(heading for each in measurements for heading in each.codes)
        codes = {x: labels for x in headings if (labels := self._labels(x, rows, fold))}
        found: dict[str, list[tuple[str, str | float, np.ndarray]]] = {
            x.name: [] for x in measurements
        }
        for test, places in rows_by_test(Labels.of(self._cells.take(rows))).items():
            parts = [x for x in measurements if fold(x.test) == self._ours.get(fold(test))]
            if not parts or not len(places := places[values.present[places]]):
                continue
            groups = [(parts, places)]
            if specimens:
                groups = _narrowed(groups, specimens, _from_specimen)
            for heading, labels in codes.items():
                groups = _narrowed(
                    groups,
                    labels,
                    lambda own, key, x=heading: [m for m in own if key in m.codes.get(x, [key])],
                )
            told = next(
                (
                    self._site.units[x]
                    for x in map(fold, (test, parts[0].label, parts[0].test))
                    if x in self._site.units
                ),
                None,
            )
            for own, group in groups:
                for code, each in values.units.labels.groups(group).items() if own else ():
                    unit: str | float = values.units.labels.names[code]
                    if told is not None and not (isinstance(told, str) and unit_key(str(unit))):
                        unit = told
                    if part := self._in_unit(test, own, unit):
                        found[part.name].append((test, unit, each))
        return found

    def _in_unit(
        self, test: str, parts: list[Measurement], unit: str | float
    ) -> Measurement | None:
        text, settings = str(unit), self._export.settings
        relations: tuple[Callable[[str, str], object], ...] = (
            lambda _, known: same_unit(text, known),
            lambda name, known: settings.factor(name, text, known) or decimal_factor(text, known),
            lambda *_: True,
        )
        for relation in relations:
            if suited := [x for x in parts if any(relation(x.name, known) for known in x.units)]:
                break
        if suited[1:] and any(part.rule for part in suited):
            raise InputError(
                f"The results of '{test}'{f' in {text}' * bool(text)} could be any of the model's "
                f"{[part.name for part in suited]}.",
                "Add the column of specimens, codes or units that told them apart in training.",
                column=self._plan.test,
            )
        return next(iter(suited), None)

    def outcome(self, measurement: Measurement) -> OutcomeTest:
        texts = self._cells.texts.to_pylist()
        rows = self._cells.rows(
            np.array([self._ours.get(fold(x)) == fold(measurement.test) for x in texts])
        )
        if not len(rows):
            return OutcomeTest(measurement.name, rows, rows)
        values, own = Values(self._export, self._plan, rows), [rows[:0]]
        known = set(measurement.units) - {""}
        for _, unit, places in self._found([measurement], rows, values)[measurement.name]:
            if not (unit and known) or any(same_unit(str(unit), each) for each in known):
                own.append(places)
            else:
                self.notes.append(
                    f"Results of '{measurement.name}' in {unit} were not taken for outcomes."
                )
        places = np.sort(np.concatenate(own))
        return OutcomeTest(measurement.name, rows[places], ranks_of(values.cells(places)))

    def _numbers(
        self,
        measurement: Measurement,
        groups: list[tuple[str, str | float, np.ndarray]],
        values: Values,
    ) -> np.ndarray:
        """In the order of the groups, and in training's unit."""
        rule, settings, numbers = measurement.rule, self._export.settings, [np.empty(0)]
        assert rule is not None
        is_usual = [
            any(same_unit(str(unit), x) for x in measurement.units if x) for _, unit, _ in groups
        ]
        for (test, unit, places), is_as_trained in zip(groups, is_usual, strict=True):
            # Beside training's unit, one that does not fit is another quantity, as it was then.
            may_be_other = any(is_usual) and not is_as_trained and unit != ""
            try:
                factor = self._factor(measurement, test, unit, is_alone=len(groups) == 1)
            except InputError:
                if not may_be_other:
                    raise
                factor = np.nan
            own = replace(settings, conversions={} if factor is None else {rule.name: factor})
            read = next(apply_rules([rule], [Written(values.cells(places))], own))
            middle = np.median(np.nan_to_num(read.reported))
            is_apart = (
                rule.at(1) > 0
                and not rule.at(1) / TIMES_APART <= middle <= rule.at(99) * TIMES_APART
            )
            if may_be_other and (factor != factor or is_apart):
                self.notes.append(
                    f"Results of '{test}' in {unit} were taken for another quantity, and not used."
                )
                read.values[:] = np.nan
            elif n_odd := int((read.remarks > Remark.EMPTY).sum()):
                self.notes.append(
                    f"Not used, as unreadable or impossible: {counted(n_odd, 'result')} "
                    f"of '{test}'."
                )
            numbers.append(read.values)
        return np.concatenate(numbers)

    def _factor(
        self, measurement: Measurement, test: str, unit: str | float, is_alone: bool
    ) -> float | None:
        rule = measurement.rule
        assert rule is not None
        if not isinstance(unit, str):
            return unit
        if not (unit := measurement.units.get(unit, unit)) or not rule.is_measured:
            return None
        if not rule.unit and is_alone and not self._site.units:
            with suppress(InputError):  # Nothing says that it differs from training's.
                return self._site.factor(test, unit, rule)
            return 1.0
        return self._site.factor(test, unit, rule)

    def columns(self, moments: Moments, rows: np.ndarray) -> dict[str, tuple[Source, str]]:
        """Each new column and its unit. A test that the export lacks gives missing values."""
        plan, values = self._plan, Values(self._export, self._plan, rows)
        found, every, held = self._found(plan.measurements, rows, values), [], []
        used = {each.name: each.rule for each in plan.measurements if each.rule}
        for measurement in plan.measurements:
            if (rule := measurement.rule) is None:
                continue
            name, groups = measurement.name, found[measurement.name]
            keep = [summary for made_from, summary in plan.columns.values() if made_from == name]
            places = np.concatenate([rows[:0], *(own for *_, own in groups)])
            order = np.argsort(places, kind="stable")  # The file's order may matter.
            if rule.kind == "number":
                source: Source = pd.Series(self._numbers(measurement, groups, values)[order])
                series, kept = numbers_series(name, places[order], source.to_numpy(), keep)
            else:
                source = values.typed(name, places[order])
                series, kept = words_series(
                    rule, places[order], Written(source), self._export.settings, keep
                )
            every.append(series)
            held.append((source, kept))
        if absent := [name for name in used if not found[name]]:
            shown = ", ".join(map(repr, absent[:5])) + " and others" * (len(absent) > 5)
            self.notes.append(
                f"No row had a result in time for {counted(len(absent), 'test')}: {shown}."
            )
        matching = moments.matching
        history = History(matching.results.take(rows), matching.periods, plan.file_order)
        summarised, notes = summarise_all(history, every)
        self.notes += notes
        by_name, columns = dict(zip(used, zip(summarised, held, strict=True), strict=True)), {}
        for name, (made_from, summary) in plan.columns.items():
            (made, (source, kept)), unit = by_name[made_from], used[made_from].unit
            column = made.columns[summary]
            if SUMMARIES[summary].kind == "result":
                columns[name] = taken(source, np.append(kept, -1)[column]), unit or ""
            else:
                columns[name] = (
                    pd.Series(column),
                    SUMMARIES[summary].in_unit(unit, unit_of_time(plan)),
                )
        return columns


def _narrowed(
    groups: list[tuple[list[Measurement], np.ndarray]],
    labels: Labels,
    suit: Callable[[list[Measurement], str], list[Measurement]],
) -> list[tuple[list[Measurement], np.ndarray]]:
    return [
        (suit(parts, labels.keys[code]), own)
        for parts, rows in groups
        for code, own in labels.groups(rows).items()
    ]


def _from_specimen(parts: list[Measurement], key: str) -> list[Measurement]:
    """A specimen that training did not see may be blood under another name, but no other fluid."""
    if seen := [part for part in parts if key in part.specimens]:
        return seen
    if not key and len({part.specimens for part in parts}) == 1:
        return parts
    blood = [part for part in parts if any(map(is_from_blood, part.specimens))]
    blood = [part for part in blood if "serum" in part.specimens] or blood
    if blood and (not key or is_from_blood(key)):
        return blood
    return [] if is_another_fluid(key) else [x for x in parts if not any(x.specimens)]
