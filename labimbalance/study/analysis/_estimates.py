"""Every figure of some held-out predictions, with its interval. Each is defined here alone."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.stats import (
    METRICS,
    USUAL_ALLOWANCE,
    Estimate,
    Ranking,
    against_the_rest,
    calibration_line,
    call_metrics,
    confusion_cells,
    poisson_interval,
    ratio_interval,
)
from labimbalance.study.analysis._held_out import HeldOut

ENDS = ("", "_low", "_high")
#: Figures of a study's summary that are not among each split's scores. They need two classes.
RATIOS = (
    "positive_likelihood_ratio",
    "negative_likelihood_ratio",
    "tests_per_case",
    "observed_over_expected",
)
FIGURES = (*METRICS, *RATIOS, "incomplete")
#: Each one's denominator, from the rows that are of a class and those that are called it.
_PROPORTIONS: dict[str, Callable[[Flags, Flags], Flags]] = {
    "sensitivity": lambda truth, _: truth,
    "specificity": lambda truth, _: ~truth,
    "precision": lambda _, call: call,
    "npv": lambda _, call: ~call,
}
_STEP = 1e-30
_UNKNOWN = (math.nan, math.nan, math.nan)

Figure = tuple[float, float, float]


def figures(held: HeldOut, names: Iterable[str] = FIGURES, level: float = 0.95) -> dict[str, float]:
    """Some of `FIGURES`, each with its interval under `_low` and `_high`."""
    found = Estimates(held)
    return {k: v for name in names for k, v in with_ends(name, found.figure(name, level)).items()}


def with_ends(name: str, figure: Figure) -> dict[str, float]:
    return {name + end: value for end, value in zip(ENDS, figure, strict=True)}


def mean_of(held: HeldOut, values: NDArray[Any]) -> Estimate:
    mean, patients = held.mean(values), held.clusters.effective_patients(held.weight)
    return Estimate(mean, held.weight * (values - mean) / held.weight.sum(), patients, patients)


def share_of(held: HeldOut, marked: Flags, level: float = 0.95) -> Figure:
    share = mean_of(held, marked)
    return share.value, *held.clusters.interval(share, (0, 1), level)


@dataclass(frozen=True)
class Estimates:
    """A model's metrics, each worked out when it is asked for."""

    held: HeldOut
    _known: dict[tuple[str, float], Figure] = field(default_factory=dict)  # Ratios ask again.

    def __getitem__(self, metric: str) -> Estimate:
        if metric == "auc":
            return self._auc
        if metric in ("brier", "calibration_intercept"):  # Training hardly moves these.
            return self._of_risks(metric)
        if metric == "calibration_slope":  # It errs when the AUC does.
            return replace(self._of_risks(metric), allowance=self._auc.allowance)
        if metric == "average_precision":
            found = Estimate.mean_of([_average_precision(each) for each in self.held.classes()])
        else:
            found = self._of_calls(metric)
        # Calls change between repeats mostly with the cut-off, which the influence holds already.
        most = USUAL_ALLOWANCE / (2 if metric in ("specificity", "accuracy") else 1)
        return replace(found, allowance=min(self.held.clusters.allowance(found), most))

    @cached_property
    def _auc(self) -> Estimate:
        held = self.held
        found = Estimate.mean_of([_mean_auc(each) for each in held.classes()])
        # A subgroup's own patients are only a part of those who trained its models.
        part = min(held.share.sum() / held.n_classes / held.clusters.n_splits, 1.0)
        return replace(found, allowance=part * held.clusters.allowance(found, chance=0.5))

    def figure(self, name: str, level: float = 0.95) -> Figure:
        if name in METRICS:
            if (name, level) not in self._known:
                estimate = self[name]
                ends = self.held.clusters.interval(estimate, METRICS[name], level)
                self._known[name, level] = estimate.value, *ends
            return self._known[name, level]
        if name == "incomplete":
            return share_of(self.held, self.held.incomplete, level)
        return self._ratio(name, level) if self.held.n_classes == 2 else _UNKNOWN

    def _ratio(self, name: str, level: float) -> Figure:
        held = self.held
        if name == "observed_over_expected":
            return self._observed_over_expected(level) if held.has_risks else _UNKNOWN
        if name == "tests_per_case":
            return ratio_interval((1, 1, 1), self.figure("precision", level))
        found, cleared = (self.figure(each, level) for each in ("sensitivity", "specificity"))
        if name == "positive_likelihood_ratio":
            return ratio_interval(found, _complement(cleared))
        return ratio_interval(_complement(found), cleared)

    def _observed_over_expected(self, level: float) -> Figure:
        """Poisson's interval, for the count of cases that would have this relative variance."""
        held = self.held
        observed, expected = (mean_of(held, x) for x in (held.is_positive, held.risk))
        if not expected.value > 0:
            return _UNKNOWN
        if not observed.value:
            return 0.0, 0.0, poisson_interval(0, level)[1] / (expected.value * expected.patients)
        ratio = observed.value / expected.value
        influence = observed.influence / observed.value - expected.influence / expected.value
        # However well the risks separate the classes, there might have been one case more.
        one_case = 1 / held.effective_patients(held.is_positive)
        count = 1 / max(held.clusters.variance(influence), one_case**2)
        low, high = poisson_interval(count, level)
        return ratio, ratio * low / count, ratio * high / count

    @cached_property
    def _cells(self) -> Positions:
        return confusion_cells(self.held.labels, self.held.call, self.held.n_classes)

    @cached_property
    def _calls(self) -> dict[str, NDArray[np.complex128]]:
        """Each metric, after a tiny imaginary step in each cell of the confusion matrix in turn."""
        n = self.held.n_classes
        counts = np.bincount(self._cells, self.held.weight, n * n)
        return call_metrics((counts + 1j * _STEP * np.eye(n * n)).reshape(-1, n, n))

    def _of_calls(self, metric: str) -> Estimate:
        held, stepped = self.held, self._calls[metric]
        if not (trials := self._trials(metric)):
            return Estimate(math.nan, np.zeros(len(held.rows)), 0)
        influence = np.nan_to_num(stepped.imag / _STEP)[self._cells] * held.weight
        value = float(np.median(stepped.real))
        patients = trials if metric in _PROPORTIONS else self._rarest
        return Estimate(value, influence, patients, trials, grain=1 / trials)

    def _trials(self, metric: str) -> float:
        """The effective patients in a metric's denominator."""
        held = self.held
        codes = [code for code, *_ in against_the_rest(held.labels, held.score)]
        if metric == "accuracy":
            return held.clusters.effective_patients(held.weight)
        if metric == "balanced_accuracy":
            metric, codes = "sensitivity", list(range(held.n_classes))
        denominator = _PROPORTIONS.get(metric, np.logical_or)
        sizes = [
            held.effective_patients(denominator(held.labels == c, held.call == c)) for c in codes
        ]
        # A mean of proportions is as precise as one proportion from this many patients.
        return len(sizes) ** 2 / sum(1 / size for size in sizes if size) if any(sizes) else 0

    @cached_property
    def _rarest(self) -> float:
        held = self.held
        return min(held.effective_patients(held.labels == code) for code in range(held.n_classes))

    @cached_property
    def _lines(self) -> list[dict[str, tuple[float, Floats]]]:
        classes = against_the_rest(self.held.labels, self.held.risk)
        return [calibration_line(truth, risk, self.held.weight) for _, truth, risk in classes]

    def _of_risks(self, metric: str) -> Estimate:
        held = self.held
        if not held.has_risks or not self._rarest:
            return Estimate(math.nan, np.zeros(len(held.rows)), 0)
        if metric != "brier":
            return Estimate.mean_of([Estimate(*line[metric], self._rarest) for line in self._lines])
        errors = [(risk - y) ** 2 for _, y, risk in against_the_rest(held.labels, held.risk)]
        return mean_of(held, np.mean(errors, axis=0))


def _mean_auc(held: HeldOut) -> Estimate:
    """Each split has its own model, so only rows of one split are ranked against each other.

    In a subgroup, a split counts for the share of its pairs that are left.
    """
    truth, aucs, pulls = held.is_positive, [], []
    weight, placements = np.zeros((2, len(truth)))
    for rows in np.split(held.split.argsort(kind="stable"), np.bincount(held.split).cumsum()[:-1]):
        own, share = truth[rows], held.share[rows]
        if own.any() and not own.all():
            ranking = Ranking.of(own, held.score[rows])
            aucs.append(ranking.auc)
            pulls.append(round(float(share[own].sum() * share[~own].sum()), 12))
            weight[rows] = pulls[-1] / np.where(own, own.sum(), (~own).sum())
            placements[rows] = ranking.placements(own)
    if not aucs:
        return Estimate(math.nan, weight, 0)
    auc = float(np.average(aucs, weights=pulls))
    cases, others = (held.clusters.effective_patients(weight * x) for x in (truth, ~truth))
    # As in a sample variance: the deviations are from a mean that the same patients gave.
    widened = np.where(truth, *(math.sqrt(n / max(n - 1, 1)) for n in (cases, others)))
    influence = weight / sum(pulls) * (placements - auc) * widened
    return Estimate(auc, influence, min(cases, others), 3 / (1 / cases + 1 / others))


def _average_precision(held: HeldOut) -> Estimate:
    """Of all splits together. Among one split's few cases it would be far too high."""
    truth = held.is_positive
    if truth.all() or not truth.any():
        return Estimate(math.nan, np.zeros(len(truth)), 0)
    ranking, cases = Ranking.of(truth, held.priority), held.effective_patients(truth)
    value = ranking.average_precision
    influence = (ranking.precision_gains(truth) - value * truth) / truth.sum()
    return Estimate(value, influence, cases, cases)


def _complement(share: Figure) -> Figure:
    return 1 - share[0], 1 - share[2], 1 - share[1]
