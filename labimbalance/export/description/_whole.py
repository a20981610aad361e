"""A model's reading, pipeline, calibration and cut-offs, joined up."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from labimbalance._numeric.arrays import Floats, Matrix
from labimbalance.export.description._classifiers import Scorer
from labimbalance.export.description._formulas import derived
from labimbalance.export.description.expressions import (
    GAP,
    Expr,
    Step,
    all_of,
    any_of,
    apply,
    as_expr,
    filled,
    in_order,
    missing,
    named,
    one_if,
    total,
    when,
)
from labimbalance.export.description.inputs import NO_RESULT, Input, inputs_of
from labimbalance.export.description.values import work_out
from labimbalance.pipeline import CutoffRule
from labimbalance.pipeline.completeness import INCOMPLETE
from labimbalance.scoring import ModelRecord

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Description:
    model: ModelRecord
    kinds: tuple[str, ...]
    inputs: list[Input]
    counted: list[Input]  # A row needs `model.reader.results_needed` of these,
    tests: list[Input]  # and one of these.
    unread: Step  # How many cells hold text that the export cannot read.
    estimate: Step  # The risk, whether or not the row may have one.
    risk: Step
    calls: list[tuple[float, str]]  # The first whose limit the risk reaches,
    incomplete: Step  # unless this is 1.

    @cached_property
    def steps(self) -> list[Step]:
        return list(dict.fromkeys([*in_order(self.risk), *in_order(self.incomplete)]))

    @cached_property
    def needed(self) -> list[Input]:
        """Those that an Incomplete row may lack."""
        allowances = self.model.completeness.allowances
        return [x for x in self.inputs if x.name in allowances or x.name in self.model.required]

    def work_out(self, rows: Matrix, steps: list[Step] | None = None) -> dict[Step, Floats]:
        """`rows` has a column for each input: a number or a level's position, or NaN."""
        given = {
            each.cell: np.nan_to_num(column, nan=NO_RESULT) if each.rule.levels else column
            for each, column in zip(self.inputs, rows.T, strict=True)
        }
        return work_out(steps or self.steps, given)

    def call(self, risk: float, incomplete: float = 0) -> str | None:
        if incomplete and not np.isnan(risk):
            return INCOMPLETE
        return next((label for limit, label in self.calls if risk >= limit), None)


def describe(model: ModelRecord) -> Description:
    """For two classes. Raises `Unsupported` for a step that has no description."""
    inputs, scorer = inputs_of(model), Scorer()
    values = {each.name: each.value for each in inputs}
    values |= {name: derived(name, x.tree, values) for name, x in model.derived.items()}
    row = [
        values.get(rule.name) or named(rule.name, rule.typical, levels=rule.levels)
        for rule in model.rules.columns
    ]
    if not model.takes_gaps:
        row = [filled(x, rule.typical) for x, rule in zip(row, model.rules.columns, strict=True)]
    score = scorer.score(model.pipeline, row)

    curve = model.calibrator.curves[0]
    odds = total("Log-odds", [curve.intercept, as_expr(curve.slope) * score])
    estimate = named("Risk", apply("expit", odds))

    counted, tests = (
        _among(inputs, mask) for mask in (model.reader.is_counted, model.reader.is_test)
    )
    results = _count("Results", counted)
    unread = total("Unreadable cells", [x.unreadable for x in inputs if x.unreadable])
    is_scored = [
        apply(">=", results, model.reader.results_needed),
        apply(">=", results if tests == counted else _count("Test results", tests), 1),
        apply("==", unread, 0),
    ]
    risk = estimate.then("if scored", when([(all_of(is_scored), estimate)], GAP))
    kinds, calls = tuple(scorer.kinds), _calls(model)
    incomplete = _incomplete(model, inputs, odds, [limit for limit, _ in calls[:-1]])
    return Description(
        model, kinds, inputs, counted, tests, unread, estimate, risk, calls, incomplete
    )


def log_odds_allowances(model: ModelRecord) -> dict[str, tuple[float, ...]]:
    """How far each result, if it is missing, may lower the log-odds, and raise them."""
    slope = model.calibrator.curves[0].slope
    return {k: tuple(slope * x for x in v) for k, v in model.completeness.allowances.items()}


def _incomplete(model: ModelRecord, inputs: list[Input], odds: Step, limits: list[float]) -> Step:
    allowances, causes = log_odds_allowances(model), []

    def furthest_risk(stage: str, side: int) -> Step:
        moves = [
            when([(missing(x.value), allowances[x.name][side])], 0)
            for x in inputs
            if x.name in allowances and allowances[x.name][side]
        ]
        allowance = total("Allowance", moves, stage="up" if side else "down")
        moved = odds.then(stage, odds + allowance if side else odds - allowance)
        return named("Risk", apply("expit", moved), stage=stage)

    if allowances:
        lowest, highest = furthest_risk("lowest", 0), furthest_risk("highest", 1)
        causes += [all_of([apply("<", lowest, x), apply(">=", highest, x)]) for x in limits]
    if required := [x for x in inputs if x.name in model.required]:
        causes.append(apply("<", _count("Required results", required), len(required)))
    return named(INCOMPLETE, one_if(any_of(causes)) if causes else 0)


def _among(inputs: list[Input], mask: Any) -> list[Input]:
    return [inputs[i] for i in np.flatnonzero(mask)]


def _count(subject: str, inputs: list[Input]) -> Step:
    return total(subject, [one_if(Expr("present", (each.value,))) for each in inputs])


def _calls(model: ModelRecord) -> list[tuple[float, str]]:
    assert model.cutoff is not None
    calls = [(_clear_of_ties(model.cutoff, model.cutoff_rule), model.classes[1])]
    if model.equivocal_from is not None and model.equivocal_from < model.cutoff:
        calls.append((_clear_of_ties(model.equivocal_from, model.equivocal_rule), "Equivocal"))
    return [*calls, (0.0, model.classes[0])]


def _clear_of_ties(cutoff: float, rule: CutoffRule | None) -> float:
    """Cut-offs lie midway between risks, but one from 0.2.0 may be a tree's risk itself, or by
    these rules a last bit above it. Another engine's rounding must not then change the call."""
    is_just_above = rule is not None and rule.rule in ("specificity", "budget")
    return cutoff * (1 + _ROUNDING if is_just_above else 1 - _ROUNDING)
