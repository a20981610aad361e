"""Standard errors and intervals from each patient's influence on a figure.

A prediction's influence is how far it moves the figure. A patient's is the sum over their rows
and over the repeats, so neither return visits nor repeats pass for more patients.

In cross-validation each patient also trains the models that score the others, which the influence
does not show. The allowance for that is a share of the variance, and is added to it. Its constants
were set by simulation; benchmarks/intervals.py checks them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from labimbalance._numeric.arrays import Floats, Positions
from labimbalance.stats._intervals import wilson_interval

USUAL_ALLOWANCE = 0.2  # Where no repeats show how stable the models are.
_SMOOTH_AT_MOST = 0.2  # The instability of a smooth model that has learned only noise,
_PURE_NOISE = 1.2  # and its allowance.
_NEAR_CHANCE = 3.3  # In standard errors.
_DIFFERENCES_SHARE = 0.8  # Of the allowance that a figure as unstable would get.
_PRIOR_TRIALS = 0.5


@dataclass(frozen=True)
class Estimate:
    """A figure, with each prediction's influence on it."""

    value: float
    influence: Floats
    patients: float  # The effective number in the scarcest group that it rests on.
    trials: float = math.nan  # It is about as precise as a proportion of this many.
    allowance: float = 0.0
    grain: float = 0.0  # How far one more patient would move a difference in it.

    @classmethod
    def mean_of(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The mean of those that are defined."""
        known = [part for part in parts if not math.isnan(part.value)] or parts[:1]
        if len(known) == 1:
            return known[0]
        return cls(
            float(np.mean([part.value for part in known])),
            np.mean([part.influence for part in known], axis=0),
            len(known) / sum(1 / part.patients for part in known),
            len(known) ** 2 / sum(1 / part.trials for part in known),
        )


@dataclass(frozen=True)
class Clusters:
    """Each prediction's patient, and the split whose model made it."""

    patient: Positions
    split: Positions

    @cached_property
    def _parts(self) -> Positions:
        """Each prediction's test part. The same split, given twice, is no repeat."""
        checksums = np.bincount(self.split, np.sqrt(self.patient + np.pi))
        return pd.factorize(checksums[self.split])[0]

    @cached_property
    def _turns(self) -> tuple[Positions, Positions, Positions]:
        """A turn is one patient in one test part.

        Each prediction's turn, each turn's patient, and each patient's number of turns.
        """
        n_parts = self._parts.max(initial=0) + 1
        turn, keys = pd.factorize(self.patient * n_parts + self._parts)
        patient = pd.factorize(keys // n_parts)[0]
        return turn, patient, np.bincount(patient)

    @cached_property
    def _repeated_turns(self) -> tuple[Positions, Positions, Floats]:
        """The turns of patients who have several, each one's patient, and how many they have."""
        _, patient, turns = self._turns
        again = np.flatnonzero(turns[patient] > 1)
        return again, patient[again], turns[patient[again]].astype(float)

    @cached_property
    def n_splits(self) -> int:
        return int(np.count_nonzero(np.bincount(self.split)))

    def effective_patients(self, weights: NDArray[Any]) -> float:
        """Kish's count: patients with uneven weights tell as much as this many with even ones."""
        totals = np.bincount(self.patient, weights)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    def _spreads(self, estimates: Sequence[Estimate]) -> Floats:
        """Three covariances: the estimates'; that of two repeats; and its part that changes."""
        turn, patient, turns = self._turns
        by_turn = np.array([np.bincount(turn, each.influence) for each in estimates])
        totals = np.array([np.bincount(patient, each) for each in by_turn])
        again, whose, k = self._repeated_turns
        changes = (by_turn[:, again] - totals[:, whose] / k) * np.sqrt(k / (k - 1))
        of_two = changes * (k / 2) @ changes.T
        lasting = totals * (turns > 1) @ totals.T - changes @ changes.T
        return np.array([totals @ totals.T, lasting + of_two, of_two])

    def _measured_allowance(self, instability: Floats, share: float = 1.0) -> Floats:
        """From the part of the variance that changes with the training set.

        Two repeats swap only a test part's worth of the training rows, so for a smooth model they
        show that share of the whole effect. More instability than a smooth model can have is a
        model's own jumps, which the variance holds already.
        """
        tested = self._turns[2].mean() / (self._parts.max() + 1)
        with np.errstate(divide="ignore"):
            return np.minimum(share * instability / tested, _SMOOTH_AT_MOST / instability)

    def allowance(self, estimate: Estimate, chance: float | None = None) -> float:
        """`chance` is the figure's value with no signal. Near it, the variance doubles."""
        if not self._parts.any():
            return 0.0
        variance, of_two, changing = self._spreads([estimate]).ravel()
        instability, allowance = _SMOOTH_AT_MOST, USUAL_ALLOWANCE
        if of_two > 0:
            instability = changing / of_two
            allowance = float(self._measured_allowance(np.asarray(instability)))
        if chance is None or not variance > 0:
            return allowance
        lead = max(estimate.value - chance, 0) / math.sqrt(variance) / _NEAR_CHANCE
        as_noise = _PURE_NOISE * (1 - instability) / (1 - _SMOOTH_AT_MOST)
        return max(allowance, as_noise / (1 + min(lead, 99) ** 8))

    def covariance(self, estimates: Sequence[Estimate]) -> Floats:
        """It gives each estimate, and each difference between two, its variance and allowance."""
        spreads = self._spreads(estimates)
        own = spreads.diagonal(0, 1, 2)
        paired, of_two, changing = (own[:, None] + own[..., None] - 2 * spreads).clip(0)
        allowances = np.array([each.allowance for each in estimates])
        added = own[0] * allowances
        if self._turns[2].max(initial=0) > 1:
            instability = changing / np.maximum(of_two, np.finfo(float).tiny)
            # The product is small unless both are near chance.
            both_noise = np.outer(allowances, allowances).clip(max=_PURE_NOISE)
            paired *= 1 + np.maximum(
                self._measured_allowance(instability, _DIFFERENCES_SHARE), both_noise
            )
        else:
            paired += np.minimum(paired, _DIFFERENCES_SHARE * (added + added[:, None]) / 2)
        grains = np.array([each.grain for each in estimates])
        paired += np.outer(grains, grains) * (1 - np.eye(len(grains)))
        variances = own[0] + added
        return np.asarray((variances + variances[:, None] - paired) / 2)

    def variance(self, influence: Floats, allowance: float = 0.0) -> float:
        totals = np.bincount(self.patient, influence)
        return float(totals @ totals) * (1 + allowance)

    def margin(self, estimate: Estimate, level: float = 0.95) -> float:
        """Half the width of Student's interval."""
        return student_margin(
            self.variance(estimate.influence, estimate.allowance), estimate.patients, level
        )

    def margin_between(self, one: Estimate, other: Estimate, level: float = 0.95) -> float:
        """Half the width of Student's interval for their difference."""
        variance = float(self.covariance([one, other]) @ [1, -1] @ [1, -1])
        return student_margin(max(variance, 0), min(one.patients, other.patients), level)

    def interval(
        self, estimate: Estimate, bounds: tuple[float, float], level: float = 0.95
    ) -> tuple[float, float]:
        """Wilson's interval within `bounds`, at the sample size that gives this variance."""
        lowest, span = bounds[0], bounds[1] - bounds[0]
        if math.isnan(estimate.value):
            return math.nan, math.nan
        if math.isinf(span):
            margin = self.margin(estimate, level)
            return estimate.value - margin, estimate.value + margin
        share = min(max((estimate.value - lowest) / span, 0), 1)
        # The variance vanishes at either bound, so there the number of patients takes over.
        prior = _PRIOR_TRIALS / estimate.trials
        variance = (
            self.variance(estimate.influence, estimate.allowance) / span**2
            + prior / estimate.trials
        )
        low, high = wilson_interval(share, (share * (1 - share) + prior) / variance, level)
        return lowest + span * min(max(low, 0), share), lowest + span * max(min(high, 1), share)


def student_margin(variance: float, patients: float, level: float = 0.95) -> float:
    reach = stdtrit(max(patients - 1, 1), (1 + level) / 2) if patients > 1 else math.nan
    return float(reach * math.sqrt(variance))
