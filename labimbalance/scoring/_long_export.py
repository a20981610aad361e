"""A long export, for a model that was trained on a pivoted one."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from labimbalance.errors import InputError, arg, listed
from labimbalance.scoring import _other_site as site
from labimbalance.scoring._other_site import ScoringOptions
from labimbalance.tables import LabTable, find_name
from labimbalance.tables.cells.distinct import as_text
from labimbalance.tables.cells.headings import (
    heading_key,
    names_a_patient,
    names_a_result,
    names_a_test,
    names_a_unit,
    stem_key,
    tidy_name,
)
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.io.opening import FileOptions, open_table
from labimbalance.tables.io.raw import RawTable
from labimbalance.tables.reshape.again import OtherSite, pivot_again
from labimbalance.tables.rules.pivot import Pivot, name_key
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings


def widened(
    raw: RawTable, rules: ReadingRules, settings: Settings, options: ScoringOptions
) -> tuple[RawTable, Mapping[str, str], Mapping[str, Any]]:
    """A long export as the model's wide table, with the `columns` and `units` still to be applied.

    Any other table is handed back as it is.
    """
    columns, units = (site.as_mapping(name, options.get(name)) for name in ("columns", "units"))
    plan, given = rules.pivot, options.get("outcomes")
    others = [x.name for x in rules.columns if plan and x.name not in plan.columns]
    ours = [*plan.headings(), *others, rules.outcome.name] if plan else []
    export = plan and _with_our_headings(raw, plan, ours, columns)
    if not (plan and export and {plan.test, plan.value} <= export.sources.keys()):
        if unused := [x for x in ("outcomes", "each_specimen") if options.get(x) is not None]:
            why = "The model was not trained on one."
            if plan:
                why = f"This table lacks '{plan.test}' or '{plan.value}'."
            raise InputError(f"{arg(unused[0])} goes with a long export. {why}", "Leave it out.")
        return raw, columns, units
    outcomes, headings = None, {*map(name_key, raw.sources)}
    if given is not None:
        is_read = isinstance(given, LabTable)
        outcomes = given.reopened() if is_read else open_table(given, FileOptions(), False)  # type: ignore[union-attr]
        headings |= {*map(name_key, outcomes.sources)}
        outcomes = _with_our_headings(outcomes, plan, ours, columns, is_export=False)
    tests = {
        _key(theirs): _our_test(name, plan, rules, "columns")
        for theirs, name in columns.items()
        if _key(theirs) not in headings
    }
    renamed = {_key(theirs): name for theirs, name in columns.items()}
    left, of_tests = {}, {}
    for name, unit in units.items():
        if (key := _key(name)) in headings or key in map(name_key, others):
            left[renamed.get(key, name)] = unit
        else:
            of_tests[key if key in tests else _our_test(name, plan, rules, "units")] = (
                site.checked_unit(unit)
            )

    def factor(test: str, unit: str, rule: ColumnRule) -> float:
        alone = RawTable(None, False, raw.origin, {test: pd.Series(dtype=float)}, {test: unit})
        return site.conversion(alone, test, unit, rule, settings)

    wide = pivot_again(
        export,
        plan,
        replace(settings, dayfirst=options.get("dayfirst")),
        OtherSite(factor, tests, of_tests),
        outcomes=outcomes,
        each_specimen=options.get("each_specimen"),
        outcome=rules.outcome.name,
        others=others,
    )
    return wide, {}, left


def _our_test(given: object, plan: Pivot, rules: ReadingRules, argument: str) -> str:
    """A site may well list tests that training had, but that did not become predictors."""
    every, key = (*plan.measurements, *listed(plan.outcome_test)), _key(given)
    if any(f"{name_key(heading)} ".startswith(f"{key} ") for heading in rules.headings):
        return key
    known = dict.fromkeys(name for each in every for name in (each.label, each.test))
    return name_key(find_name(as_text(given), known, argument, "known test"))


def _key(given: object) -> str:
    return name_key(tidy_name(as_text(given)))


def _with_our_headings(
    raw: RawTable,
    plan: Pivot,
    ours: Collection[str],
    columns: Mapping[str, str],
    is_export: bool = True,
) -> RawTable:
    """By `columns`; then by a heading's words; then by what it names."""
    theirs, by_key = {name_key(x): x for x in raw.sources}, {stem_key(x): x for x in ours}
    names = {
        theirs[_key(heading)]: by_key.get(stem_key(str(name)), str(name))
        for heading, name in columns.items()
        if _key(heading) in theirs
    }
    wide = {*map(heading_key, plan.columns)}
    is_wide = any(heading_key(names.get(x, x)) in wide for x in raw.sources)
    roles = {plan.keys[0]: names_a_patient}
    if is_export and not is_wide:
        roles |= {
            plan.test: names_a_test,
            plan.value: names_a_result,
            plan.unit or "": names_a_unit,
        }
    for name in ours:
        if name in names.values() or (name in raw.sources and name not in names):
            continue
        spare = [x for x in raw.sources if x not in names and x not in ours]
        found = [x for x in spare if heading_key(x) == heading_key(name)]
        if len(found := found or [x for x in spare if name in roles and roles[name](x)]) == 1:
            names[found[0]] = name
    return site.renamed(raw, names, {x: raw.unit_of(x) or "" for x in names})
