"""Each classifier's score, as `class_scores` gives it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from labimbalance._core.estimators import VOTE_SMOOTHING
from labimbalance.export.description import _readable, _trees
from labimbalance.export.description._transformers import Row, indicators, transformed
from labimbalance.export.description.expressions import (
    Expr,
    Step,
    Unsupported,
    apply,
    as_expr,
    named,
    total,
)
from labimbalance.export.description.tables import KernelSum
from labimbalance.models import (
    SVM,
    Blend,
    Boosting,
    C45Tree,
    Equation,
    MultipleDownsizing,
    PointsScore,
    RandomForest,
    SplineLogistic,
)
from labimbalance.pipeline import RecipePipeline
from labimbalance.pipeline.plain import Linear, Trees, VotingTrees


class Scorer:
    """Describes a pipeline, and notes the `kinds` of model in it."""

    def __init__(self) -> None:
        self.kinds: dict[str, None] = {}
        self._shared: dict[tuple[Any, ...], Row] = {}

    def score(self, model: Any, row: Row) -> Step:
        if isinstance(model, RecipePipeline):
            if model.members != [model]:
                return self._blend(model.members, model.weights, row)
            for _, step in model.steps[:-1]:
                if (key := (id(step), *row)) not in self._shared:
                    self._shared[key] = transformed(step, row)
                row = self._shared[key]
            return self.score(model.steps[-1][1], row)
        if type(model) is Blend:
            return self._blend(model.estimators_, model.weights, row)
        if type(model) is MultipleDownsizing:
            scores = [self.score(member, row) for member in model.estimators_]
            kind, score = "multiple downsizing", named("Median score", apply("median", *scores))
        else:
            kind, score = _single(model, row)
        self.kinds[kind] = None
        return score

    def _blend(self, members: Sequence[Any], weights: Sequence[float] | None, row: Row) -> Step:
        scores = [self.score(member, row) for member in members]
        self.kinds["a blend"] = None
        if weights is None:
            return named("Mean score", total("Sum of scores", scores) / len(scores))
        terms = [as_expr(weight) * score for weight, score in zip(weights, scores, strict=True)]
        return named("Mean score", total("Sum of weighted scores", terms) / sum(weights))


def _single(model: Any, row: Row) -> tuple[str, Step]:
    kind = type(model)
    if kind is Equation:
        return "the equation", _readable.equation(model.sums_[0], model.columns_, row)
    if kind is PointsScore:
        return "the points score", _readable.points(model.sums_[0], model.columns_, row)
    if kind is Linear:
        return "logistic regression", _linear(model.intercepts[0], model.weights[:, 0], row)
    if kind is SplineLogistic:
        return "spline logistic regression", _splines(model, row)
    if kind is Boosting:
        return "boosting", _trees.boosting(model, row)
    if kind is C45Tree:
        return "a single tree", _log_odds(_trees.c45(model, row))
    if kind is Trees and len(model.trees.roots) == 1:
        return "a single tree", _log_odds(_trees.borrowed_tree(model, row))
    if kind is Trees:
        return "a forest", _log_odds(_trees.borrowed_trees(model, row, (0, 1)))
    if kind is RandomForest:
        return "a forest", _log_odds(_trees.forest(model, row))
    if kind is VotingTrees:
        return "AdaBoost", _trees.borrowed_trees(model, row, (-1, 1))
    if isinstance(model, SVM):
        return "an SVM", _svm(model, row)
    raise Unsupported(kind.__name__)


def _log_odds(share: Step) -> Step:
    smoothed = named("Smoothed share", share * (1 - 2 * VOTE_SMOOTHING) + VOTE_SMOOTHING)
    return named("Score", apply("ln", smoothed / (as_expr(1) - smoothed)))


def _linear(intercept: float, weights: Any, terms: Sequence[Expr]) -> Step:
    pairs = zip(weights, terms, strict=True)
    return total("Score", [intercept, *(as_expr(weight) * x for weight, x in pairs if weight)])


def _splines(model: SplineLogistic, row: Row) -> Step:
    design = indicators(model.columns_, row)
    straight = [
        x.then("within range", apply("clip", x, low, high))
        for x, low, high in zip(design, *model.limits_, strict=True)
    ]
    weights = model.coefficients_[:, 0]
    bends = weights[len(design) :].reshape(len(model.knots_) - 2, len(model.curved_))
    curves = []
    for position, knots, own in zip(model.curved_, model.knots_.T, bends.T, strict=True):
        x, span = straight[position], knots[-1] - knots[0]
        # Every bend is a sum of cubes beyond knots, so each knot's cube needs only one weight.
        rises = span / (knots[-1] - knots[:-1])
        cubes = np.append(own, -own.sum()) * rises
        terms = [
            as_expr(weight) * apply("power", apply("max", (x - knot) / span, 0), 3)
            for knot, weight in zip(knots, np.append(cubes, -cubes.sum()), strict=True)
        ]
        curves.append(total(x.subject, terms, stage="curve"))
    weights = np.append(weights[: len(design)], np.ones(len(curves)))
    return _linear(model.intercept_[0], weights, [*straight, *curves])


def _svm(model: SVM, row: Row) -> Step:
    sign = 1 if model.class_order_[0] == 1 else -1
    scaling, weights = (model.centres_, model.multipliers_), sign * model.pair_weights_[:, 0]
    table = KernelSum(model.kernel_, *scaling, model.support_vectors_, weights)
    summed = apply("kernel", *indicators(model.columns_, row), data=table)
    return total("Score", [summed, sign * model.pair_intercepts_[0]])
