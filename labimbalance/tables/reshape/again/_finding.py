"""Finding each measurement's rows in a new export, by what marked them in training."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from labimbalance.errors import InputError, arg, listed
from labimbalance.tables.cells.sources import as_cells
from labimbalance.tables.cells.units import decimal_factor, same_unit, unit_key
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._export import Opened
from labimbalance.tables.reshape._moments import OutcomeTest
from labimbalance.tables.reshape._tests import Values, ranks_of, rows_by_test
from labimbalance.tables.reshape.parts.quantities import Labels
from labimbalance.tables.reshape.parts.specimens import (
    is_another_fluid,
    is_from_blood,
    specimen_key,
)
from labimbalance.tables.rules.pivot import Measurement, Pivot, name_key
from labimbalance.tables.rules.rule import ColumnRule

#: In a smaller export, it may be chance that none of the model's tests was done.
_ROWS_TO_EXPECT_A_TEST = 50

_Groups: TypeAlias = list[tuple[list[Measurement], np.ndarray]]


@dataclass(frozen=True)
class OtherSite:
    """How a new export differs from training's. Tests are named by their `name_key`."""

    #: What brings a test's results from a unit to the rule's. It stops if that is not known.
    factor: Callable[[str, str, ColumnRule], float]
    tests: Mapping[str, str] = field(default_factory=dict)  # From their name to training's.
    units: Mapping[str, str | float] = field(default_factory=dict)  # By their name or training's.


class Found(NamedTuple):
    """Some of a measurement's results, whose test and unit are written alike."""

    test: str
    unit: str | float  # Or the factor that the user gave.
    places: np.ndarray


class Finder:
    def __init__(self, export: Opened, plan: Pivot, site: OtherSite) -> None:
        self.export, self.plan, self.site = export, plan, site
        self.notes: list[str] = []
        self._cells = as_cells(export.raw.sources[plan.test])
        every = (*plan.measurements, *listed(plan.outcome_test))
        ours = {name_key(x.label): name_key(x.test) for x in every}
        ours |= {name_key(x.test): name_key(x.test) for x in every}
        self._ours = ours | {theirs: ours.get(name, "") for theirs, name in site.tests.items()}
        written = self._cells.texts.to_pylist()
        is_large = plan.measurements and len(self._cells.codes) >= _ROWS_TO_EXPECT_A_TEST
        if is_large and not any(self._ours.get(name_key(test)) for test in written):
            example = {next(filter(None, written), "theirs"): plan.measurements[0].label}
            raise InputError(
                f"None of the model's tests, such as {plan.measurements[0].test!r}, is in "
                f"'{plan.test}'.",
                f"Pair the export's names with the model's, as in {arg('columns', example)}.",
                column=plan.test,
            )

    def find(
        self, measurements: Collection[Measurement], rows: np.ndarray, values: Values
    ) -> dict[str, list[Found]]:
        """By measurement. The places count within `rows`."""
        sources, marks = self.export.raw.sources, []
        if heading := self.plan.specimen:
            labels = Labels.of(as_cells(taken(sources[heading], rows)), specimen_key)
            marks.append((labels, _from_specimen))
        for heading in dict.fromkeys(
            x for each in measurements for x in each.codes if x in sources
        ):
            labels = Labels.of(as_cells(taken(sources[heading], rows)))
            marks.append((labels, partial(_with_code, heading)))
        found = {each.name: list[Found]() for each in measurements}
        for test, places in rows_by_test(Labels.of(self._cells.take(rows), name_key)).items():
            parts = [x for x in measurements if name_key(x.test) == self._ours.get(name_key(test))]
            if not parts or not len(places := places[values.present[places]]):
                continue
            groups: _Groups = [(parts, places)]
            for labels, suit in marks:
                groups = _narrowed(groups, labels, suit)
            for own, group in groups:
                for code, each in values.units.labels.groups(group).items() if own else ():
                    unit = self._as_told(test, parts[0], values.units.labels.names[code])
                    if part := self._in_unit(test, own, unit):
                        found[part.name].append(Found(test, unit, each))
        return found

    def _as_told(self, test: str, measurement: Measurement, written: str) -> str | float:
        """A unit that the user gave stands in for one that is blank or unknown."""
        names = map(name_key, (test, measurement.label, measurement.test))
        told = next((self.site.units[name] for name in names if name in self.site.units), written)
        return written if isinstance(told, str) and unit_key(written) else told

    def _in_unit(
        self, test: str, parts: list[Measurement], unit: str | float
    ) -> Measurement | None:
        text, settings = str(unit), self.export.settings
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
                column=self.plan.test,
            )
        return next(iter(suited), None)

    def outcome(self, measurement: Measurement) -> OutcomeTest:
        tests = (self._ours.get(name_key(test)) for test in self._cells.texts.to_pylist())
        rows = self._cells.rows(np.array([test == name_key(measurement.test) for test in tests]))
        if not len(rows):
            return OutcomeTest(measurement.name, rows, rows)
        values, own = Values(self.export, self.plan, rows), [rows[:0]]
        known = set(measurement.units) - {""}
        for _, unit, places in self.find([measurement], rows, values)[measurement.name]:
            if not (unit and known) or any(same_unit(str(unit), each) for each in known):
                own.append(places)
            else:
                self.notes.append(
                    f"Results of '{measurement.name}' in {unit} were not taken for outcomes, as "
                    f"training's were in {min(known)}."
                )
        places = np.sort(np.concatenate(own))
        return OutcomeTest(measurement.name, rows[places], ranks_of(values.cells(places)))


def _narrowed(
    groups: _Groups, labels: Labels, suit: Callable[[list[Measurement], str], list[Measurement]]
) -> _Groups:
    return [
        (suit(parts, labels.keys[code]), own)
        for parts, rows in groups
        for code, own in labels.groups(rows).items()
    ]


def _with_code(heading: str, parts: list[Measurement], key: str) -> list[Measurement]:
    return [part for part in parts if heading not in part.codes or key in part.codes[heading]]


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
