"""Bringing another laboratory's headings and units to a model's."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import pandas as pd

from labimbalance.errors import InputError, arg, did_you_mean, listed, must_be
from labimbalance.tables.cells.headings import find_name, stem_key, tidy_name
from labimbalance.tables.cells.sources import as_source
from labimbalance.tables.cells.units import decimal_factor, same_unit, split_unit
from labimbalance.tables.cells.written import Written
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.io.opening import FileOptions
from labimbalance.tables.io.raw import RawTable
from labimbalance.tables.reader import TableLike
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings


class ScoringOptions(FileOptions, total=False):
    """How to read a table for a model: as in `read_table`, and with another site's conventions."""

    columns: Mapping[str, str] | None
    units: Mapping[str, str | float] | None
    without: str | Iterable[str] | None
    #: For a long export: the table of its moments of prediction, or a row for each specimen.
    outcomes: TableLike | None
    each_specimen: bool | None
    dayfirst: bool | None


def as_mapping(argument: str, given: Any) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        meant = "the model's" if argument == "columns" else "its unit"
        raise must_be(argument, f"a dict from each of the table's headings to {meant}", given)
    return given or {}


def new_names(raw: RawTable, rules: ReadingRules, columns: Mapping[str, str]) -> dict[str, str]:
    """From each heading in `columns`, as the table spells it, to the name that training used."""
    known = dict.fromkeys([*(rule.name for rule in rules.columns), *rules.headings])
    names: dict[str, str] = {}
    for theirs, ours in columns.items():
        if not _meant(theirs, raw.sources) and _meant(ours, raw.sources) and _meant(theirs, known):
            raise InputError(
                f"{arg('columns')} has {theirs!r} and {ours!r} the wrong way round.",
                "Give the table's heading first, and then the model's.",
            )
        heading, name = _find(theirs, raw.sources, "columns"), _find(ours, known, "columns", True)
        if rivals := [other for other, taken in names.items() if taken == name]:
            cause = f"{arg('columns')} makes both {rivals[0]!r} and {heading!r} into {name!r}."
            raise InputError(cause, "Keep only one of them.", column=name)
        names[heading] = name
    return names


def stated_units(
    raw: RawTable, names: dict[str, str], units: Mapping[str, str | float]
) -> dict[str, str | float]:
    """By heading. A renamed column may go by either name."""
    headings = {name: heading for heading, name in names.items()} | {x: x for x in raw.sources}
    return {
        headings[_find(given, headings, "units")]: checked_unit(x) for given, x in units.items()
    }


def checked_unit(unit: Any) -> str | float:
    is_factor = isinstance(unit, Real) and not isinstance(unit, bool) and 0 < float(unit) < math.inf
    if not is_factor and not (isinstance(unit, str) and unit.strip()):
        raise must_be("units", "a unit such as 'mg/dL', or a factor to multiply by", unit)
    return unit.strip() if isinstance(unit, str) else float(unit)


def conversion(
    raw: RawTable, heading: str, unit: str | float, rule: ColumnRule, settings: Settings
) -> float:
    """What brings a column's results to the unit that the model learned."""
    if not rule.is_measured:
        cause = f"{arg('units')} names {heading!r}, but the model takes that as a category."
        raise InputError(cause, "Leave it out.", column=heading)
    if not isinstance(unit, str):
        return unit
    _check_agrees(raw, heading, unit)
    if rule.unit and same_unit(unit, rule.unit):
        return 1.0
    targets = [rule.unit] if rule.unit else _units_that_suit(rule, settings)
    factors = [_known_factor((rule.heading, heading), unit, x, settings) for x in targets]
    if factors and all(x and math.isclose(x, factors[0], rel_tol=1e-3) for x in factors):
        return factors[0]
    learned = f"in {rule.unit}, and no conversion is known"
    if not rule.unit:
        learned = f"with no stated unit, which its median of {rule.typical:.4g} does not settle"
    example = arg("units", {heading: 1})
    raise InputError(
        f"Column '{heading}' is in {unit}, but the model learned '{rule.name}' {learned}.",
        f"Give the factor that brings it to training's unit, even if that is 1, as in {example}.",
        column=heading,
    )


def check_is_a_unit(heading: str, unit: str | float, name: str, rules: ReadingRules) -> None:
    """For a column that no predictor is read from. Its unit can be stated, but not changed."""
    if not isinstance(unit, str):
        what = "the outcome" if name == rules.outcome.name else "none of the model's columns"
        raise InputError(
            f"{arg('units')} gives a factor for {heading!r}, which is {what}.",
            f"Give its unit, or pair it with one of the model's in {arg('columns', ...)}.",
            column=heading,
        )


def renamed(raw: RawTable, names: dict[str, str], units: dict[str, str]) -> RawTable:
    """A column that already had one of the new names gives way. `units` is by the old name."""
    taken = set(names.values())
    kept = {x: names.get(x, x) for x in raw.sources if x in names or x not in taken}
    return replace(
        raw,
        sources={name: raw.sources[x] for x, name in kept.items()},
        units={name: units.get(x, raw.units[x]) for x, name in kept.items()},
        altered={kept[x]: cells for x, cells in raw.altered.items() if x in kept},
    )


def left_empty(raw: RawTable, rules: ReadingRules, given: str | Iterable[str]) -> RawTable:
    """With an empty column for each test that the site does not do."""
    known = [rule.name for rule in rules.columns]
    made_from: dict[str, list[str]] = {}  # A pivoted test stands for all its summaries.
    for column, (test, _) in (rules.pivot.columns if rules.pivot else {}).items():
        made_from.setdefault(test, []).append(column)
    found = [
        _find(x, [*dict.fromkeys([*known, *made_from])], "without", True) for x in listed(given)
    ]
    names = [column for name in found for column in made_from.get(name, [name])]
    empty = as_source(pd.Series(math.nan, range(len(raw.origin.index))))
    return replace(
        raw,
        sources=raw.sources | dict.fromkeys(names, empty),
        units=raw.units | dict.fromkeys(names, ""),
        altered={x: cells for x, cells in raw.altered.items() if x not in names},
    )


def suggestions(absent: Iterable[ColumnRule], spare: list[str], settings: Settings) -> str:
    """The `columns` that the schemas suggest; or else the heading that is spelt most alike."""

    def analytes(name: str) -> set[str]:
        return {field.loinc or field.name for field in settings.recognised(name)}

    absent, held = list(absent), {x: analytes(x) for x in spare}
    likely: dict[str, str] = {}
    for rule in absent:
        alike = [x for x in spare if held[x] & analytes(rule.heading) and x not in likely]
        likely |= dict.fromkeys(alike[:1], rule.name)
    if likely:
        return f" By the analytes' usual names, try {arg('columns', likely)}."
    return did_you_mean(absent[0].name, spare)


def _meant(given: object, names: Iterable[str]) -> list[str]:
    """The names that differ from `given` only in case, spacing, or a unit that it leaves out."""
    wanted, names = tidy_name(given), list(dict.fromkeys(names))
    tests: tuple[Callable[[str], bool], ...] = (
        lambda name: name == wanted,
        lambda name: name.casefold() == wanted.casefold(),
        lambda name: not split_unit(wanted)[1] and stem_key(name) == stem_key(wanted),
    )
    return next(filter(None, (list(filter(test, names)) for test in tests)), [])


def _find(given: object, names: Iterable[str], argument: str, in_model: bool = False) -> str:
    if len(found := _meant(given, names)) > 1 and not in_model:
        raise InputError(f"{arg(argument)}: {given!r} could be any of {found}.", "Type it in full.")
    what = "training column" if in_model else "column"
    return found[0] if len(found) == 1 else find_name(given, list(names), argument, what)


def _check_agrees(raw: RawTable, heading: str, unit: str) -> None:
    column = Written(raw.sources[heading], raw.unit_of(heading))
    for own in column.unit, *(column.results.units if column.stored is None else ()):
        if own and not same_unit(own, unit):
            raise InputError(
                f"Column '{heading}' is taken to be in {unit}, but the table says {own}.",
                f"Correct the table or {arg('units')}.",
                column=heading,
            )


def _units_that_suit(rule: ColumnRule, settings: Settings) -> list[str]:
    """Those in which training's median would be usual."""
    return [
        target
        for field in settings.convertible(rule.heading)
        for target, factor in field.units.items()
        if field.is_usual(rule.typical * factor)
    ]


def _known_factor(headings: Iterable[str], unit: str, target: str, settings: Settings) -> float:
    """Zero if none is known."""
    known = (settings.factor(heading, unit, target) for heading in headings)
    return next(filter(None, known), None) or decimal_factor(unit, target) or 0.0
