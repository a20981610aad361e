"""Comparing several estimates at once, with the correlation between them taken into account."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr, stdtrit

from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.stats._influence import Clusters, Estimate
from labimbalance.stats._intervals import holm

_DRAWS = 10_000
_ROUNDING = 1e-12


def _scaled(values: Floats, errors: Floats) -> Floats:
    return np.where(np.abs(values) > _ROUNDING, values, 0) / np.maximum(errors, _ROUNDING)


@dataclass(frozen=True)
class Rivals:
    """One figure of several recipes on the same patients. More is better."""

    values: Floats
    covariance: Floats
    trials: Floats
    freedom: float
    seed: int

    @classmethod
    def of(cls, estimates: Sequence[Estimate], clusters: Clusters, seed: int) -> "Rivals":
        values, trials = np.array([(each.value, each.trials) for each in estimates]).T
        patients = min((each.patients for each in estimates if each.patients), default=0)
        return cls(values, clusters.covariance(estimates), trials, max(patients - 1, 1), seed)

    def among(self, kept: Flags) -> "Rivals":
        covariance = self.covariance[np.ix_(kept, kept)]
        return Rivals(self.values[kept], covariance, self.trials[kept], self.freedom, self.seed)

    @cached_property
    def errors(self) -> Floats:
        """The standard error of each difference."""
        variances = np.diag(self.covariance)
        return np.asarray(np.sqrt((variances + variances[:, None] - 2 * self.covariance).clip(0)))

    @cached_property
    def _root(self) -> Floats:
        sizes, axes = np.linalg.eigh(self.covariance)
        return np.asarray(axes * np.sqrt(sizes * (sizes > _ROUNDING * sizes.max())) @ axes.T)

    @cached_property
    def _noise(self) -> Floats:
        """Recipe x draw: normal errors with the estimates' covariance."""
        shape = len(self.values), _DRAWS
        return self._root @ np.random.default_rng(self.seed).standard_normal(shape)

    @cached_property
    def _student(self) -> Floats:
        spreads = np.random.default_rng([self.seed, 1]).chisquare(self.freedom, _DRAWS)
        return self._noise / np.sqrt(spreads / self.freedom)

    def _by_chance(self, one: int, others: Positions) -> Floats:
        """Draws of the largest |t| between one recipe and some others, if none differ."""
        spreads = np.linalg.norm(self._root[others] - self._root[one], axis=1, keepdims=True)
        distances = np.abs(self._student[others] - self._student[one])
        return np.asarray((distances / np.maximum(spreads, 1e3 * _ROUNDING)).max(axis=0, initial=0))

    def _chance_of(self, t: float, largest: Floats, n_tests: int) -> float:
        """The simulated p-value, held between the exact one of a lone test and Bonferroni's."""
        alone = 2 * float(stdtr(self.freedom, -t))
        simulated = (np.count_nonzero(largest >= t) + 1) / (_DRAWS + 1)
        return min(max(simulated, alone), alone * max(n_tests, 1))

    def pairs(self, first: Positions, second: Positions, level: float) -> dict[str, Floats]:
        """Paired t-tests, adjusted by stepping down the largest |t| (Westfall and Young, 1993)."""
        difference, error = self.values[first] - self.values[second], self.errors[first, second]
        margin = stdtrit(self.freedom, (1 + level) / 2) * error
        t = np.abs(_scaled(difference, error))
        p_value = 2 * stdtr(self.freedom, -t)
        adjusted, largest = np.full(len(t), np.nan), np.zeros(_DRAWS)
        rising = t.argsort()[: np.count_nonzero(~np.isnan(p_value))]
        for n_tests, pair in enumerate(rising, 1):
            largest = np.maximum(largest, self._by_chance(first[pair], second[[pair]]))
            adjusted[pair] = self._chance_of(t[pair], largest, n_tests)
        adjusted[rising[::-1]] = np.maximum.accumulate(adjusted[rising[::-1]])
        return {
            "difference": difference,
            "difference_low": difference - margin,
            "difference_high": difference + margin,
            "p_value": p_value,
            "p_adjusted": np.minimum(adjusted, holm(p_value)),
        }

    def against_best(self, level: float) -> dict[str, Floats]:
        """How far each falls short of the truly best, and the p-value that it is the best.

        The recipe that is most clearly beaten leaves first, and the rest are tested among
        themselves: the model confidence set of Hansen, Lunde and Nason (2011).
        """
        leads = self.values - self.values[:, None]  # Of the column's recipe over the row's.
        t = _scaled(leads, self.errors)
        left, beaten = list(range(len(t))), []
        while left:
            worst = t[np.ix_(left, left)].max(axis=1)
            beaten.append((left.pop(int(worst.argmax())), float(worst.max())))
        adjusted, largest = np.ones(len(t)), np.zeros(_DRAWS)
        for recipe, by in reversed(beaten):
            largest = np.maximum(largest, self._by_chance(recipe, np.array(left, np.intp)))
            left.append(recipe)
            adjusted[recipe] = self._chance_of(by, largest, len(left) * (len(left) - 1) // 2)
        adjusted[left[::-1]] = np.maximum.accumulate(adjusted[left[::-1]])
        alone = stdtrit(self.freedom, (1 + level) / 2)
        reach = max(np.quantile(largest, level), alone) if len(t) > 2 else alone
        margins = reach * self.errors * (1 - np.eye(len(t)))
        return {
            "shortfall": leads.max(axis=1),
            "shortfall_low": (leads - margins).max(axis=1),
            "shortfall_high": (leads + margins).max(axis=1),
            "p_adjusted": adjusted,
        }

    @property
    def beat_chance(self) -> bool:
        """Of AUCs: whether the highest is clearly above 0.5, given how many were tried."""
        best = self.values.argmax()
        at_random = 0.25 / self.trials[best]
        t = (self.values[best] - 0.5) / max(self.covariance[best, best], at_random) ** 0.5
        spreads = np.linalg.norm(self._root, axis=1, keepdims=True)
        largest = np.abs(_scaled(self._student, spreads)).max(axis=0)
        return bool(t > 0 and self._chance_of(t, largest, len(spreads)) < 0.05)

    @cached_property
    def optimism(self) -> float:
        """What to take off the highest estimate, for its having been selected.

        If z is drawn with the estimates' own covariance, `values + z` and `values - z` are
        independent. So one can select the winner, and the other can score it without bias.
        """
        noise = np.hstack([self._noise, -self._noise]).T  # So that a certain winner loses nothing.
        selected = (self.values + noise).argmax(axis=1)
        scored = self.values[selected] - noise[np.arange(len(selected)), selected]
        optimism = float(self.values.max() - scored.mean())
        return optimism if optimism > _ROUNDING else 0.0

    def corrected(self, value: float, low: float, high: float) -> tuple[float, float, float]:
        """The highest estimate and its interval, less the optimism.

        The correction is uncertain too, most of all when it is large, so the top falls by half.
        """
        optimism = self.optimism
        return max(value - optimism, 0), max(low - optimism, 0), high - optimism / 2
