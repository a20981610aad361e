"""The metrics of one set of held-out predictions."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Codes, Flags, Floats, Ints
from labimbalance.stats._calibration import calibration_line
from labimbalance.stats._ranking import Ranking

# Each metric's lowest and highest possible value.
METRICS: dict[str, tuple[float, float]] = {
    "auc": (0, 1),
    "average_precision": (0, 1),
    "sensitivity": (0, 1),
    "specificity": (0, 1),
    "precision": (0, 1),
    "npv": (0, 1),
    "f1": (0, 1),
    "accuracy": (0, 1),
    "balanced_accuracy": (0, 1),
    "kappa": (-1, 1),
    "mcc": (-1, 1),
    "brier": (0, 1),
    "calibration_slope": (-math.inf, math.inf),
    "calibration_intercept": (-math.inf, math.inf),
}

# 1 where more is better, and -1 where less is. A calibration figure can be too high or too low.
DIRECTIONS = {name: -1 if name == "brier" else 1 for name in METRICS if "calibration" not in name}


def confusion_cells(labels: Ints, call: Ints | Flags, n_classes: int) -> Ints:
    """Each row's place in the flattened confusion matrix, whose rows are the true classes."""
    return labels.astype(np.intp) * n_classes + call


def call_metrics(counts: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """The metrics of calls, from confusion matrices in the last two axes.

    It is all arithmetic, so that complex counts give its derivatives.
    """
    total = counts.sum(axis=(-2, -1))[..., None]
    right, actual, called = counts.diagonal(0, -2, -1), counts.sum(-1), counts.sum(-2)
    cleared = total - actual - called + right
    with np.errstate(divide="ignore", invalid="ignore"):
        by_class = {
            "sensitivity": right / actual,
            "specificity": cleared / (total - actual),
            "precision": right / called,
            "npv": cleared / (total - called),
            "f1": 2 * right / (actual + called),
        }
        balanced = by_class["sensitivity"].mean(-1)
        if counts.shape[-1] == 2:
            values = {name: each[..., 1] for name, each in by_class.items()}
        else:  # A class that is never called must count against the mean, not drop out of it.
            by_class["precision"] = np.where(called.real > 0, by_class["precision"], 0)
            values = {name: np.nanmean(each, -1) for name, each in by_class.items()}
        actual, called = actual / total, called / total
        accuracy, by_chance = (right / total).sum(-1), (actual * called).sum(-1)
        spreads = (1 - (actual**2).sum(-1)) * (1 - (called**2).sum(-1))
        return values | {
            "accuracy": accuracy,
            "balanced_accuracy": balanced,
            "kappa": (accuracy - by_chance) / (1 - by_chance),
            "mcc": np.where(spreads.real > 1e-14, (accuracy - by_chance) / np.sqrt(spreads), 0),
        }


def score_predictions(
    is_positive: Flags,
    score: Floats,
    call: Flags,
    risk: Floats | None = None,
) -> dict[str, float]:
    """Every one of `METRICS`. One that is undefined, such as PPV with no calls, is NaN."""
    return score_classes(np.asarray(is_positive, np.intp), np.asarray(score), call, risk)


def against_the_rest(labels: Ints, columns: Floats) -> list[tuple[int, Flags, Floats]]:
    """Each class's code, rows and column. With two classes, the second class's alone."""
    if columns.ndim == 1:
        return [(1, labels == 1, columns)]
    return [(code, labels == code, column) for code, column in enumerate(columns.T)]


def score_classes(
    labels: Ints,
    score: Floats,
    call: Ints | Flags,
    risk: Floats | None = None,
) -> dict[str, float]:
    """`score_predictions` for any number of classes, given as codes.

    With more than two, `score` and `risk` have a column for each, and a metric is the plain mean
    over the classes, each against the rest. Accuracy, kappa and MCC use the whole confusion matrix.
    """
    each = []
    for code, truth, column in against_the_rest(labels, score):
        ranking = Ranking.of(truth, column)
        values = {"auc": ranking.auc, "average_precision": ranking.average_precision}
        if risk is not None:
            own = risk if risk.ndim == 1 else risk[:, code]
            line = calibration_line(truth, own, np.ones(len(own)))
            values |= {name: value for name, (value, _) in line.items()}
            values["brier"] = float(((own - truth) ** 2).mean())
        each.append(values)
    n = max(len(each), 2)
    counts = np.bincount(confusion_cells(labels, call, n), minlength=n * n).reshape(n, n)
    means = each[0] if len(each) == 1 else pd.DataFrame(each).mean().to_dict()
    found = means | call_metrics(counts)
    return {name: float(found.get(name, math.nan)) for name in METRICS}


def mean_over_classes(metric: str, labels: Codes, score: Floats) -> float:
    """The "auc" or "average_precision" of each class against the rest, averaged."""
    classes = against_the_rest(labels, score)
    return float(np.mean([getattr(Ranking.of(truth, own), metric) for _, truth, own in classes]))
