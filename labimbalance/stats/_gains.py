"""The cases found for each number of confirmatory tests."""

import math
from dataclasses import dataclass

import numpy as np

from labimbalance._numeric.arrays import Flags, Floats, Positions


@dataclass(frozen=True)
class Gains:
    """The cases found by testing from the highest score down. Tied rows are tested pro rata."""

    tests: Floats
    cases: Floats
    step: Positions  # The step of the curve that tests each row.

    @classmethod
    def of(cls, truth: Flags, score: Floats, weight: Floats) -> "Gains":
        step = np.unique(-score, return_inverse=True)[1]
        tests, cases = (
            np.append(0, np.bincount(step, w).cumsum()) for w in (weight, weight * truth)
        )
        return cls(tests, cases, step)

    def cases_for(self, tests: float) -> float:
        return float(np.interp(tests, self.tests, self.cases))

    def tests_for(self, cases: float) -> float:
        """The fewest that find this many; everyone, if there are not so many."""
        if not cases > 0:
            return math.nan if math.isnan(cases) else 0.0
        end = int(self.cases.searchsorted(cases - 1e-9))
        if end == len(self.cases):
            return float(self.tests[-1])
        span = slice(max(end - 1, 0), end + 1)
        return float(np.interp(cases, self.cases[span], self.tests[span]))

    def influence(self, truth: Flags, weight: Floats, allowed: Floats, tests: float) -> Floats:
        """On the cases found with this many tests, where a row brings `allowed` tests with it.

        A row that is tested also pushes out another, at the margin.
        """
        tested = ((tests - self.tests[:-1]) / np.diff(self.tests)).clip(0, 1)[self.step]
        reach = min(tests, self.tests[-1] - tests) / 3
        near = self.cases_for(tests + reach) - self.cases_for(tests - reach)
        at_margin = near / (2 * reach) if reach > 0 else 0.0
        return np.asarray(weight * (tested * truth + at_margin * (allowed - tested)))
