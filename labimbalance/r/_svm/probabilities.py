"""libsvm's class probabilities, with the folds drawn from R's stream."""

from itertools import combinations

import numpy as np
from sklearn.base import clone

from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix
from labimbalance._numeric.streams import Stream
from labimbalance._numeric.variates import uniforms
from labimbalance.models import SVM
from labimbalance.stats import RiskCurve, platt_curve

_FOLDS = 5
_SMALLEST = 1e-7


def fit_pair_curves(model: SVM, design: Matrix, codes: Codes, stream: Stream) -> list[RiskCurve]:
    """For each pair of a fitted model's classes, the curve from a decision value to P(first)."""
    scaled = (design - model.centres_) * model.multipliers_
    weights = model.class_weight if isinstance(model.class_weight, dict) else {}
    curves = []
    for first, second in combinations(model.class_order_.tolist(), 2):
        rows = np.append(np.flatnonzero(codes == first), np.flatnonzero(codes == second))
        rows = rows[shuffled(len(rows), stream)]
        member = clone(model).set_params(
            scale=False, class_weight={True: weights.get(first, 1), False: weights.get(second, 1)}
        )
        is_first = codes[rows] == first
        curves.append(platt_curve(is_first, _held_out_values(member, scaled[rows], is_first)))
    return curves


def shuffled(n: int, stream: Stream) -> list[int]:
    order = list(range(n))
    for i, step in enumerate((uniforms(stream, n) * np.arange(n, 0, -1)).astype(int).tolist()):
        order[i], order[i + step] = order[i + step], order[i]
    return order


def _held_out_values(member: SVM, rows: Matrix, is_first: Flags) -> Matrix:
    values = np.empty(len(rows))
    for fold in range(_FOLDS):
        held_out = np.arange(fold * len(rows) // _FOLDS, (fold + 1) * len(rows) // _FOLDS)
        kept = np.delete(np.arange(len(rows)), held_out)
        if is_first[kept].all() or not is_first[kept].any():
            values[held_out] = 1 if is_first[kept].all() else -1
        elif len(held_out):
            kept = kept[np.argsort(~is_first[kept], kind="stable")]
            member.fit(rows[kept], is_first[kept])
            values[held_out] = member.pairwise_decision_values(rows[held_out])[:, 0]
    return values


def winning_classes(model: SVM, decision_values: Matrix) -> Codes:
    """The class that wins most pairs, or the earliest of those that tie."""
    wins = np.zeros((len(decision_values), len(model.classes_)))
    pairs = combinations(range(len(model.classes_)), 2)
    for (first, second), value in zip(pairs, decision_values.T, strict=True):
        wins[:, first] += value > 0
        wins[:, second] += value <= 0
    return model.classes_[model.class_order_[wins.argmax(axis=1)]]


def class_probabilities(curves: list[RiskCurve], decision_values: Matrix, n_classes: int) -> Matrix:
    """A column for each class, in order of first appearance."""
    beats = np.zeros((len(decision_values), n_classes, n_classes))
    pairs = combinations(range(n_classes), 2)
    for (first, second), curve, values in zip(pairs, curves, decision_values.T, strict=True):
        beats[:, first, second] = np.clip(curve(values), _SMALLEST, 1 - _SMALLEST)
        beats[:, second, first] = 1 - beats[:, first, second]
    return beats.sum(axis=2) if n_classes == 2 else _couple(beats)


def _couple(beats: Floats) -> Matrix:
    """Wu, Lin and Weng's (2004) second method. It stops early, where libsvm does."""
    n_rows, n_classes, _ = beats.shape
    quadratic = -beats * beats.transpose(0, 2, 1)
    quadratic[:, range(n_classes), range(n_classes)] = (beats**2).sum(axis=1)
    shares = np.full((n_rows, n_classes), 1 / n_classes)

    def shortfalls() -> Matrix:
        gradients = np.einsum("rij,rj->ri", quadratic, shares)
        return (shares * gradients).sum(axis=1, keepdims=True) - gradients

    for _ in range(max(100, n_classes)):
        unsettled = np.abs(shortfalls()).max(axis=1) >= 0.005 / n_classes
        if not unsettled.any():
            break
        for label in range(n_classes):
            shares[:, label] += unsettled * shortfalls()[:, label] / quadratic[:, label, label]
            shares /= shares.sum(axis=1, keepdims=True)
    return shares
