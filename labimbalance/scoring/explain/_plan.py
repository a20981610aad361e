"""Taking a fitted model apart, into parts whose weighted sum is the logit of its risk."""

from typing import Any

import numpy as np
from scipy.special import logit

from labimbalance._core.columns import encode_new_rows
from labimbalance._core.estimators import class_scores, log_odds
from labimbalance._numeric.arrays import Floats, Matrix, Positions
from labimbalance.models import SVM, Blend, MultipleDownsizing, SplineLogistic
from labimbalance.models.c45.growth import Tree
from labimbalance.models.forest.growth import Forest
from labimbalance.models.readable.base import ReadableModel
from labimbalance.models.shapley.radial import RadialSum
from labimbalance.models.shapley.trees import branches_of
from labimbalance.models.tree_sum import TreeSum
from labimbalance.pipeline import RecipePipeline
from labimbalance.pipeline.plain import Linear, Trees
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._scores import scores_of
from labimbalance.scoring.explain._inputs import MOST_PER_INPUT, Stage
from labimbalance.scoring.explain._parts import (
    MOST_ENUMERATED,
    Additive,
    Combined,
    Part,
    Radial,
    SharesOfTrees,
    SummedTrees,
)

_CERTAIN = np.finfo(float).epsneg


def parts_of_risk(model: ModelRecord) -> list[tuple[float, Part]]:
    """For two classes. The sum leaves out the calibrator's intercept."""
    stage = Stage.of_predictors(model)
    if max(map(len, stage.origins)) <= MOST_PER_INPUT:
        whole = _part(model.pipeline, stage)
    else:
        whole = Part(Stage.of_results(model), lambda rows, _: scores_of(model, rows))
    return _addends(whole, model.calibrator.curves[0].slope)


def part_of_classes(model: ModelRecord, classes: Positions) -> Part:
    """For three or more classes, whose risks depend on each other. `classes` has one a row."""
    return Part(
        Stage.of_results(model), lambda values, rows: class_log_odds(model, values, classes[rows])
    )


def class_log_odds(model: ModelRecord, values: Matrix, classes: Positions) -> Floats:
    risks = model.calibrator.risks(scores_of(model, values))
    return logit(np.minimum(risks[np.arange(len(values)), classes], 1 - _CERTAIN))


def _addends(part: Part, weight: float) -> list[tuple[float, Part]]:
    if not (isinstance(part, Combined) and part.shares is not None):
        return [(weight, part)]
    weighted = zip(part.members, weight * part.shares, strict=True)
    return [x for member, share in weighted for x in _addends(member, share)]


def _mean(whole: Part, members: list[Any], weights: Any = None) -> Part:
    shares = np.ones(len(members)) if weights is None else np.array(weights, np.float64)
    parts = [_part(each, whole.stage) for each in members]
    return Combined(whole.stage, whole.score, parts, shares / shares.sum())


def _part(model: Any, stage: Stage) -> Part:
    def score(table: Any, _: Positions) -> Floats:
        return class_scores(model, table)

    if isinstance(model, RecipePipeline):
        for position, (_, step) in enumerate(model.steps[:-1]):
            if (following := stage.after(step)) is None:
                rest = RecipePipeline(model.steps[position:])
                return Part(stage, lambda table, _: rest.scores(table))  # noqa: B023
            stage = following
        if model.members == [model]:
            return _part(model.steps[-1][1], stage)
        return _mean(Part(stage, score), model.members, model.weights)
    if type(model) is Blend:
        return _mean(Part(stage, score), model.estimators_, model.weights)
    if type(model) is MultipleDownsizing:
        if len(model.estimators_) <= 2:
            return _mean(Part(stage, score), model.estimators_)
        return Combined(stage, score, [_part(each, stage) for each in model.estimators_], None)
    if isinstance(model, Linear | SplineLogistic | ReadableModel) or _has_kernel(model, "linear"):
        return Additive(stage, score)
    if _has_kernel(model, "radial"):
        return _radial(model, Part(stage, score))
    return _trees(model, Part(stage, score))


def _has_kernel(model: Any, name: str) -> bool:
    return isinstance(model, SVM) and model.kernel_.name == name


def _with_indicators(model: Any, stage: Stage) -> Stage:
    columns = model.columns_
    sources = columns.indicators(np.empty((0, len(columns.names))))[1]
    return stage.recoded(lambda rows: columns.indicators(encode_new_rows(model, rows))[0], sources)


def _radial(model: SVM, plain: Part) -> Part:
    sign, root = 1 if model.class_order_[0] == 1 else -1, np.sqrt(model.kernel_.gamma)
    centres = (model.support_vectors_ + model.centres_ * model.multipliers_).T * root
    kernels = RadialSum(model.multipliers_ * root, centres, sign * model.pair_weights_[:, 0])
    design = _with_indicators(model, plain.stage)
    return Radial(plain.stage, plain.score, design, kernels, sign * model.pair_intercepts_[0])


def _trees(model: Any, plain: Part) -> Part:
    """Any classifier that holds one set of trees; or else `plain`.

    As in `class_scores`, the leaves add up to its decision function, after any `intercept_`, or
    without one to its probabilities.
    """
    held = [x for x in vars(model).values() if isinstance(x, TreeSum | Forest | Tree)]
    if len(held) != 1:
        return plain
    stage, trees = plain.stage, branches_of(held[0])
    if isinstance(model, Trees):
        design = stage.recoded(model.design, [*range(len(stage.origins))] * 2)
    elif isinstance(held[0], TreeSum):
        design = _with_indicators(model, stage)
    else:
        design = stage.recoded(lambda rows: encode_new_rows(model, rows), range(len(stage.origins)))
    given, last = (stage, plain.score, design), trees.outputs[:, -1:]
    if hasattr(model, "decision_function"):
        margins = last - trees.outputs[:, :-1].sum(axis=1, keepdims=True)
        intercept = float(np.sum(getattr(model, "intercept_", 0)))
        return SummedTrees(*given, trees._replace(outputs=margins), intercept)
    if len(trees.roots) == 1 and (trees.missing_first == 1).all():
        return SummedTrees(*given, trees._replace(outputs=log_odds(last)))
    if len(plain.predictors) <= MOST_ENUMERATED:
        return plain
    outputs = np.hstack([last, log_odds(last)]) if len(trees.roots) == 1 else last
    return SharesOfTrees(*given, trees._replace(outputs=outputs))
