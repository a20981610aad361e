"""How far a recipe's metrics could be from the truth."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from labimbalance.stats import (
    METRICS,
    Ranking,
    Resamples,
    confusion_counts,
    delong_variance,
    proportions,
    score_predictions,
    wilson_interval,
)
from labimbalance.study._fitting import Fit, Flags
from labimbalance.study._splits import Rows, Split, ever_positive

JACKKNIFE_GROUPS = 20


def resamples_of(splits: Sequence[Split]) -> Resamples:
    if len(splits) == 1:
        return Resamples(None)
    return Resamples(float(np.mean([len(test) / len(train) for train, test in splits])))


def metrics_of(fit: Fit, truth: Flags, rows: Flags | slice = slice(None)) -> dict[str, float]:
    """The metrics of some of a split's test rows, whose outcomes are `truth`."""
    assert fit.call is not None
    risk = None if fit.risk is None else fit.risk[rows]
    return score_predictions(truth[rows], fit.score[rows], fit.call[rows], risk)


def jackknife_metrics(fit: Fit, truth: Flags, patients: Rows, seed: int) -> pd.DataFrame:
    """The metrics of a lone test set, leaving out each group of its patients in turn."""
    codes = np.unique(patients, return_inverse=True)[1]
    labels = ever_positive(codes, truth)
    n_groups = min(JACKKNIFE_GROUPS, int(np.bincount(labels, minlength=2).min()))
    # Dealing the patients out class by class gives every group its share of the cases.
    order = np.lexsort([np.random.default_rng(seed).random(len(labels)), labels])
    groups = (order.argsort() % max(n_groups, 1))[codes]
    kept = (groups != group for group in range(n_groups if n_groups > 1 else 0))
    return pd.DataFrame([metrics_of(fit, truth, rows) for rows in kept], columns=list(METRICS))


def counting_intervals(
    estimates: pd.Series,
    fits: Sequence[Fit],
    splits: Sequence[Split],
    truth: Flags,
    patients: Rows,
    level: float,
) -> dict[str, tuple[float, float]]:
    """What the number of patients alone allows. Splits can agree by chance, and be narrower."""
    n_patients = len(np.unique(np.concatenate([patients[split.test] for split in splits])))
    patients_per_row = n_patients / sum(len(split.test) for split in splits)
    counts: NDArray[np.float64] = np.zeros(4)
    variances = []
    for fit, split in zip(fits, splits, strict=True):
        assert fit.call is not None
        counts += confusion_counts(truth[split.test], fit.call)
        variances.append(delong_variance(Ranking.of(truth[split.test], fit.score)))
    intervals = {
        metric: wilson_interval(estimates[metric], whole, level)
        for metric, (_, whole) in proportions(*counts * patients_per_row).items()
    }
    n_tested = np.unique(np.concatenate([split.test for split in splits])).size
    variance = np.mean(variances) * np.mean([len(split.test) for split in splits]) / n_tested
    margin = ndtri((1 + level) / 2) * math.sqrt(variance)
    return intervals | {"auc": (estimates["auc"] - margin, estimates["auc"] + margin)}


def chance_p_value(
    auc: float,
    replicates: pd.Series,
    fits: Sequence[Fit],
    splits: Sequence[Split],
    truth: Flags,
    patients: Rows,
) -> float:
    """One-sided, against an AUC of 0.5.

    A few splits say little about their own spread, so the test takes the larger of that and
    DeLong's, which rests on many rows.
    """
    resamples = resamples_of(splits)
    within = np.mean(
        [
            delong_variance(Ranking.of(truth[test], fit.score))
            * len(test)
            / len(set(patients[test]))
            for fit, (_, test) in zip(fits, splits, strict=True)
        ]
    )
    factor = 1 / len(splits) + (resamples.test_to_train or 0)
    # Perfect separation has no variance by either measure, but a few cases can do that by chance.
    counts = np.mean([np.bincount(truth[test]) for _, test in splits], axis=0)
    by_chance = (counts.sum() + 1) / (12 * counts.prod())
    variances = [resamples.standard_error(replicates)[0] ** 2, within * factor, by_chance * factor]
    return float(ndtr((0.5 - auc) / math.sqrt(np.nanmax(variances))))


def with_intervals(
    estimates: pd.Series,
    replicates: pd.DataFrame,
    resamples: Resamples,
    narrowest: dict[str, tuple[float, float]],
    level: float,
) -> dict[str, float]:
    """Each metric with its `_low` and `_high`."""
    row = {}
    for metric, (lowest, highest) in METRICS.items():
        estimate, margin = estimates[metric], resamples.margin(replicates[metric], level)
        low, high = narrowest.get(metric, (math.nan, math.nan))
        row[metric] = estimate
        row[f"{metric}_low"] = np.maximum(np.fmin(estimate - margin, low), lowest)
        row[f"{metric}_high"] = np.minimum(np.fmax(estimate + margin, high), highest)
    return row
