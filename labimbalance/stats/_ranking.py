"""How well a score puts positives above negatives: ROC and precision-recall curves."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.errors import InputError, arg


@dataclass(frozen=True)
class Ranking:
    """For each distinct score, highest first, the rows that reach it."""

    thresholds: Floats
    true_positives: NDArray[np.int64]
    false_positives: NDArray[np.int64]
    order: Positions  # The rows, from the highest score down.

    @classmethod
    def of(cls, is_positive: ArrayLike, score: ArrayLike) -> "Ranking":
        truth, scores = np.asarray(is_positive), np.asarray(score, np.float64)
        if truth.dtype != bool and not np.isin(truth, (0, 1)).all():
            raise InputError(
                f"{arg('is_positive')} must be True/False or 1/0, as in `y == 'Positive'`."
            )
        if truth.shape != scores.shape or np.isnan(scores).any():
            raise InputError(
                f"{arg('score')} must hold one number for each row of {arg('is_positive')}."
            )
        if truth.all() or not truth.any():
            raise InputError(f"{arg('is_positive')} holds only one class.", "A ranking needs both.")
        order = scores.argsort()[::-1]
        ranked = scores[order]
        ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
        found = truth[order].cumsum(dtype=np.int64)[ends]
        return cls(ranked[ends], found, ends + 1 - found, order)

    @property
    def sensitivity(self) -> Floats:
        return self.true_positives / self.true_positives[-1]

    @property
    def false_positive_rate(self) -> Floats:
        return self.false_positives / self.false_positives[-1]

    @property
    def precision(self) -> Floats:
        return self.true_positives / (self.true_positives + self.false_positives)

    @property
    def auc(self) -> float:
        roc = np.append(0, self.sensitivity), np.append(0, self.false_positive_rate)
        return float(np.trapezoid(*roc))

    @property
    def average_precision(self) -> float:
        return float((np.diff(self.sensitivity, prepend=0) * self.precision).sum())

    @property
    def youden_threshold(self) -> float:
        """The cut-off with the largest sensitivity plus specificity, midway between two scores."""
        best = int((self.sensitivity - self.false_positive_rate).argmax())
        return float(self.thresholds[best : best + 2].mean())

    def roc_at(self, false_positive_rates: Floats) -> Floats:
        """Sensitivity at each of these rates."""
        rates, found = np.append(0, self.false_positive_rate), np.append(0, self.sensitivity)
        return np.interp(false_positive_rates, rates, found)

    def precision_at(self, sensitivities: Floats) -> Floats:
        """PPV at the first cut-off that reaches each of these sensitivities."""
        return self.precision[np.searchsorted(self.sensitivity, sensitivities)]

    def placements(self, is_positive: Flags) -> Floats:
        """For each row, the share of the other class that it is rightly ranked against."""
        alarms, found = (
            rate - np.diff(rate, prepend=0) / 2  # Ties count as halves.
            for rate in (self.false_positive_rate, self.sensitivity)
        )
        return self._by_row(is_positive, 1 - alarms, found)

    def precision_gains(self, is_positive: Flags) -> Floats:
        """What each row adds to the sum of the positives' PPVs."""
        pull = np.diff(self.true_positives, prepend=0) / (
            self.true_positives + self.false_positives
        )
        raised, lowered = (x[::-1].cumsum()[::-1] for x in (pull, pull * self.precision))
        return self._by_row(is_positive, self.precision + raised - lowered, -lowered)

    def _by_row(self, is_positive: Flags, if_positive: Floats, if_negative: Floats) -> Floats:
        """From values for each distinct score."""
        tied = np.diff(self.true_positives + self.false_positives, prepend=0)
        values = np.empty(len(self.order))
        values[self.order] = np.where(
            is_positive[self.order], if_positive.repeat(tied), if_negative.repeat(tied)
        )
        return values


def auc_interval(
    is_positive: ArrayLike, score: ArrayLike, level: float = 0.95
) -> tuple[float, float, float]:
    """The AUC of a score on independent rows, with DeLong's confidence interval.

    Parameters
    ----------
    is_positive : array of bool
        Whether each row has the outcome.
    score : array
        A number for each row, where higher means more likely positive. None may be missing.
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    tuple of float
        The AUC, and the low and high ends of its interval.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> figures = li.stats.auc_interval(data["HBsAg"] == "Positive", data["ALT (U/L)"])
    >>> print("AUC {:.2f} (95% CI {:.2f} to {:.2f})".format(*figures))
    AUC 0.78 (95% CI 0.72 to 0.84)
    """
    ranking = Ranking.of(is_positive, score)
    truth = np.asarray(is_positive, bool)
    placements = ranking.placements(truth)
    classes = placements[truth], placements[~truth]
    variance = sum(x.var(ddof=1) / len(x) if len(x) > 1 else math.nan for x in classes)
    margin = ndtri((1 + level) / 2) * math.sqrt(variance)
    low, high = np.clip([ranking.auc - margin, ranking.auc + margin], 0, 1)
    return ranking.auc, float(low), float(high)
