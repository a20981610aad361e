"""A study's formulas: derived predictors, present practice and subgroups."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError, arg, listed, must_be
from labimbalance.formulas._censored import decided
from labimbalance.formulas._comparing import without_noise
from labimbalance.formulas._evaluate import evaluate
from labimbalance.formulas._resolve import read_formula
from labimbalance.formulas._scope import Inputs, Scope
from labimbalance.formulas._tree import Formula
from labimbalance.tables import Cohort, LabTable
from labimbalance.tables.cells.headings import heading_key, tidy_name
from labimbalance.tables.cohort.derived import identifying_columns, with_predictor

#: From a name to a formula. Text alone, or in a list, is "NAME: FORMULA" or its own name.
Formulas: TypeAlias = Mapping[str, str] | str | Iterable[Mapping[str, str] | str]

MOST_FORMULAS = 100
# A formula's own colons are in backticks, age bands or labels, as in ANA >= '1:160'.
_NAME_FIRST = re.compile(r"""((?:[^:`{'"]|(?<=\w)'(?!\d))+):(.*)""", re.DOTALL)


@dataclass(frozen=True, eq=False)
class PracticeRule:
    """One of the lab's present rules or scores, worked out for a study's rows."""

    text: str
    is_score: bool  # A number, rather than a yes or a no.
    values: Floats  # For each cohort row: 1 or 0 for a rule, and NaN where it cannot be told.
    columns: tuple[str, ...] = ()  # Those that its names were taken to mean.


def named_formulas(argument: str, given: Any) -> dict[str, str]:
    formulas: dict[str, str] = {}
    for item in [given] if isinstance(given, Mapping) else listed(given):
        for name, text in item.items() if isinstance(item, Mapping) else [_split(item)]:
            if not (isinstance(name, str) and isinstance(text, str) and tidy_name(name)):
                raise must_be(argument, "a dict from a name to a formula, both as text", item)
            if tidy_name(name) in formulas:
                raise InputError(f"{arg(argument)} has {name!r} twice.", "Rename one.")
            formulas[tidy_name(name)] = text
    if len(formulas) > MOST_FORMULAS:
        raise InputError(
            f"{arg(argument)} has {len(formulas):,} formulas, and the most is {MOST_FORMULAS}."
        )
    return formulas


def _split(item: Any) -> tuple[Any, Any]:
    named = _NAME_FIRST.fullmatch(item) if isinstance(item, str) else None
    return (named[1], named[2].strip()) if named else (item, item)


class TableFormulas:
    """Works out rules and subgroups for the `kept` rows of a table."""

    def __init__(self, table: LabTable, kept: Flags, ids: Iterable[str], outcome: str) -> None:
        self.table, self.kept = table, kept
        self.derived: dict[str, Formula] = {}
        self._unrounded: dict[str, Formula] = {}  # As other formulas take them in.
        self._inferred_units: dict[str, str] = {}
        self._barred = dict.fromkeys(ids, ("an identifier", "Use results, ages or categories."))
        self._barred[outcome] = "the outcome", "Use only what is known before it."

    @property
    def cautions(self) -> list[str]:
        units = ", ".join(f"'{name}' in {unit}" for name, unit in self._inferred_units.items())
        caution = f"Where no unit is stated, formulas took the one that the values fit: {units}."
        return [caution] if units else []

    def practice(self, formulas: dict[str, str]) -> dict[str, PracticeRule]:
        return self._worked_out("practice", formulas)

    def subgroups(self, formulas: dict[str, str]) -> dict[str, Any]:
        """Each one's numbers, or its labels Yes and No."""
        return {
            name: rule.values
            if rule.is_score
            else pd.Categorical.from_codes(
                np.nan_to_num(1 - rule.values, nan=-1).astype(int), pd.Index(["Yes", "No"])
            )
            for name, rule in self._worked_out("subgroups", formulas).items()
        }

    def _worked_out(self, argument: str, formulas: dict[str, str]) -> dict[str, PracticeRule]:
        if not formulas:
            return {}
        kept, rules = self.kept, {}
        inputs = Inputs(self.table.data, kept)
        scope = Scope(self.table, inputs, self._barred, self._unrounded, self._inferred_units)
        for name, text in formulas.items():
            formula = read_formula(text, scope, argument, name)
            rows = inputs.frame(formula.columns)
            if formula.is_score:
                values = evaluate(formula.tree, rows)
            else:
                values = decided(formula, rows, scope.columns, kept)
            _check_tells_rows_apart(f"{arg(argument)} {name!r}", formula, values, scope)
            rules[name] = PracticeRule(text, formula.is_score, values, formula.columns)
        return rules


class StudyFormulas(TableFormulas):
    """A study's formulas, which may also add predictors."""

    def __init__(self, table: LabTable, cohort: Cohort) -> None:
        super().__init__(table, cohort.kept, identifying_columns(table, cohort), cohort.outcome)
        self._cohort = cohort

    @property
    def cohort(self) -> Cohort:
        """With the derived predictors, and a caution about any unit that was inferred."""
        if not self.cautions:
            return self._cohort
        return replace(self._cohort, cautions=[*self._cohort.cautions, *self.cautions])

    def derive(self, formulas: dict[str, str]) -> None:
        """Add predictors. Only predictors may go into them, so that none can bring back a leak."""
        remedy = "A derived predictor is made only from columns that are predictors themselves."
        left_out = self.cohort.columns_left_out.items()
        barred = {name: (f"no predictor ({why})", remedy) for name, why in left_out} | self._barred
        rows = self.cohort.predictors
        scope = Scope(self.table, rows, barred, self._unrounded, self._inferred_units)
        for name, text in formulas.items():
            taken = {heading_key(each): each for each in (*self.table.data, *self.derived)}
            if clash := taken.get(heading_key(name)):
                cause = f"{arg('derived')} {name!r} is named like the column {clash!r}."
                raise InputError(cause, "Give it another name.", column=clash)
            formula = self._unrounded[name] = read_formula(text, scope, "derived", name)
            tree = without_noise(formula.tree, evaluate(formula.tree, rows))
            self.derived[name], values = replace(formula, tree=tree), evaluate(tree, rows)
            self._cohort = with_predictor(self._cohort, name, values, not formula.is_score)


def _check_tells_rows_apart(which: str, formula: Formula, values: Floats, scope: Scope) -> None:
    """A rule may call everyone, as universal testing does; but one that calls nobody is a slip."""
    known = np.unique(values[~np.isnan(values)])
    if len(known) > 1 or (not formula.is_score and known.any()):
        return
    found = f"is {known[0]:g}" if formula.is_score and len(known) else "is no"
    spans = [
        f"'{name}' runs from {column.min():.4g} to {column.max():.4g}"
        for name in formula.columns[:4]
        if scope.columns[name].kind == "number" and (column := scope.rows[name]).count()
    ]
    raise InputError(
        f"{which} {found if len(known) else 'is missing'} in every row that has an outcome.",
        f"Check its columns, numbers and units{': ' * bool(spans)}{', '.join(spans)}.",
    )
