"""Standard errors and intervals from each patient's influence on a figure.

A prediction's influence is how far it moves the figure. A patient's is the sum over their rows
and over the repeats, so neither return visits nor repeats pass for more patients.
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


@dataclass(frozen=True)
class Estimate:
    """A figure, with each prediction's influence on it."""

    value: float
    influence: Floats
    patients: float  # The effective number behind it, in the scarcest group that it rests on.
    grain: float = 0.0  # The influence of one more patient, added to the variance.

    @classmethod
    def mean_of(cls, parts: Sequence["Estimate"]) -> "Estimate":
        """The mean of those that are defined."""
        known = [part for part in parts if not math.isnan(part.value)] or parts[:1]
        if len(known) == 1:
            return known[0]
        with np.errstate(divide="ignore"):
            patients = len(known) ** 2 / (1 / np.array([part.patients for part in known])).sum()
        influence = np.mean([part.influence for part in known], axis=0)
        return cls(float(np.mean([part.value for part in known])), influence, float(patients))

    def __sub__(self, other: "Estimate") -> "Estimate":
        patients = min(self.patients, other.patients)
        return Estimate(self.value - other.value, self.influence - other.influence, patients)


@dataclass(frozen=True)
class Clusters:
    """Each prediction's patient, and the split whose model made it."""

    patient: Positions
    split: Positions

    @cached_property
    def _turns(self) -> tuple[Positions, Positions]:
        """A turn is one patient in one split. Each prediction's turn, and each turn's patient."""
        n_splits = int(self.split.max(initial=0)) + 1
        turn, keys = pd.factorize(self.patient * n_splits + self.split)
        return turn, pd.factorize(keys // n_splits)[0]

    def effective_patients(self, weights: NDArray[Any]) -> float:
        """Kish's count: patients with uneven weights tell as much as this many with even ones."""
        totals = np.bincount(self.patient, weights)
        return float(totals.sum() ** 2 / (totals @ totals)) if totals.any() else 0.0

    def covariance(self, estimates: Sequence[Estimate]) -> Floats:
        turn, patient = self._turns
        by_turn = [np.bincount(turn, each.influence) for each in estimates]
        totals = np.array([np.bincount(patient, each) for each in by_turn])
        return np.asarray(totals @ totals.T)

    def standard_error(self, estimate: Estimate) -> float:
        return math.sqrt(self.covariance([estimate]).item() + estimate.grain**2)

    def margin(self, estimate: Estimate, level: float = 0.95) -> float:
        """Half the width of Student's interval."""
        return float(stdtrit(estimate.patients - 1, (1 + level) / 2)) * self.standard_error(
            estimate
        )

    def interval(
        self, estimate: Estimate, bounds: tuple[float, float], level: float = 0.95
    ) -> tuple[float, float]:
        """Wilson's interval within `bounds`, at the sample size that gives this variance."""
        lowest, span = bounds[0], bounds[1] - bounds[0]
        if math.isinf(span):
            margin = self.margin(estimate, level)
            return estimate.value - margin, estimate.value + margin
        if math.isnan(estimate.value) or not estimate.patients:
            return math.nan, math.nan
        share = min(max((estimate.value - lowest) / span, 0), 1)
        variance = (self.standard_error(estimate) / span) ** 2
        # The variance vanishes at either bound, so there the number of patients takes over.
        prior = 0.5 / estimate.patients
        size = (share * (1 - share) + prior) / (variance + prior / estimate.patients)
        low, high = wilson_interval(share, size, level)
        return lowest + span * min(max(low, 0), share), lowest + span * max(min(high, 1), share)
