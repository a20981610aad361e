"""Reading a training table's columns: infer every rule, and then apply each."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from labimbalance._core.labels import level_key
from labimbalance.errors import counted
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import names_a_result, names_a_test
from labimbalance.tables.cells.results import Reading, decimal_mark
from labimbalance.tables.cells.sources import Source, in_parallel
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.cells.written import Written, parse_together
from labimbalance.tables.rules._declared import rule_by_type
from labimbalance.tables.rules._kinds import (
    mostly_numbers,
    rule_at_sight,
    rule_for_results,
    rule_for_words,
)
from labimbalance.tables.rules._numbers import with_notation, with_scale
from labimbalance.tables.rules.apply import as_listed
from labimbalance.tables.rules.column import Change, Column
from labimbalance.tables.rules.logged import gaps_logged, logged, read_column, refused
from labimbalance.tables.rules.rule import ColumnRule, Refusal
from labimbalance.tables.rules.settings import Settings


class _Inferred(NamedTuple):
    rule: ColumnRule | Refusal
    cautions: Sequence[str] = ()


def read_columns(
    sources: dict[str, Source], units: dict[str, str], settings: Settings
) -> tuple[list[Column], Settings]:
    """Type every column. Also gives the settings with what the table showed of its notation."""
    starts, columns, emptied = [], [], []
    for name in list(sources):
        source, unit = sources.pop(name), units.get(name) or split_unit(name)[1]
        rule, changes = ColumnRule(name, name, unit=unit), []
        if isinstance(source, Decimals):
            changes = gaps_logged(source)
            if settings.all_text:
                rule = replace(rule, decimal=".", marks=(".",))
                settings = replace(settings, usual_decimal=".")
        given = Written(source, unit)
        column, listed = as_listed(given, settings.for_column(name))
        changes += logged(given.cells, listed) if listed else []
        starts.append(rule)
        columns.append(column)
        emptied.append(changes)
    inferred, settings = _infer_rules(starts, columns, settings)

    def read(start: ColumnRule, column: Written, found: _Inferred, changes: list[Change]) -> Column:
        if isinstance(rule := found.rule, Refusal):
            made, unit = refused(start.name, column.cells, rule), start.unit
        else:
            made, unit = read_column(rule, column, settings.for_column(start.name)), rule.unit
        fields = settings.declared(start.name, getattr(rule, "written_unit", None) or unit)
        return replace(
            made,
            unit=unit,
            analyte=fields[0] if len(fields) == 1 else None,
            changes=changes + made.changes,
            cautions=[*made.cautions, *found.cautions],
        )

    return list(in_parallel(len(columns[0]), read, starts, columns, inferred, emptied)), settings


def read_as_numbers(name: str, cells: Cells, settings: Settings) -> Column:
    """A column that must be numbers, however many words are among them."""
    column = Written(cells)
    rule = with_notation(ColumnRule(name, name), column, settings)
    if isinstance(rule, Refusal):
        return refused(name, cells, rule)
    return read_column(rule, column, settings)


def _infer_rules(
    starts: list[ColumnRule], columns: list[Written], settings: Settings
) -> tuple[list[_Inferred], Settings]:
    pairs = list(zip(starts, columns, strict=True))
    at_sight = [
        rule_by_type(rule, x, settings) or rule_at_sight(rule, x, settings.for_column(rule.name))
        for rule, x in pairs
    ]
    waiting = [column for column, rule in zip(columns, at_sight, strict=True) if rule is None]
    parse_together(waiting)
    # A cell such as "1,234" is settled by the rest of its column, or else of the table.
    usual = decimal_mark([column.results for column in waiting if mostly_numbers(column)])
    settings = replace(settings, usual_decimal=usual or settings.usual_decimal)
    is_long, taken = any(names_a_test(rule.name) for rule in starts), {r.name for r in starts}

    def infer(start: ColumnRule, column: Written, rule: ColumnRule | Refusal | None) -> _Inferred:
        own = settings.for_column(start.name)
        if rule is None and is_long and names_a_result(start.name) and _of_many_tests(column):
            rule = rule_for_words(start, column.cells, own)
        rule = rule or rule_for_results(start, column, own)
        if isinstance(rule, Refusal):
            return _Inferred(rule)
        if rule.kind == "number" and not rule.flag:
            return _Inferred(*with_scale(rule, column, own))
        return _Inferred(rule, _unlisted_levels(rule, own))

    inferred = in_parallel(len(columns[0]), infer, starts, columns, at_sight)
    return [found._replace(rule=_renamed(found.rule, taken)) for found in inferred], settings


def _of_many_tests(column: Written) -> bool:
    """Whether a long export's value column would lose results by being read as one analyte."""
    return bool(column.results.units) or bool((column.results.reading == Reading.ODD).any())


def _unlisted_levels(rule: ColumnRule, settings: Settings) -> list[str]:
    declared = settings.declared(rule.name, rule.unit)
    listed = set(map(level_key, declared[0].categories if declared else ()))
    if listed and (count := sum(level_key(level) not in listed for level in rule.levels)):
        return [f"'{rule.name}' has {counted(count, 'level')} that the schema does not list."]
    return []


def _renamed(rule: ColumnRule | Refusal, taken: set[str]) -> ColumnRule | Refusal:
    """A name that states a unit would be false once the results are converted."""
    if isinstance(rule, Refusal) or not rule.written_unit or not split_unit(rule.name)[1]:
        return rule
    stem, stated = split_unit(rule.name)
    name = f"{stem} ({rule.unit})"
    name = f"{stem} (from {stated}) ({rule.unit})" if name in taken else name
    taken.add(name)
    return replace(rule, name=name)
