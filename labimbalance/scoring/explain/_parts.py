"""The forms of classifier. Each gives what it can of its Shapley values exactly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from labimbalance._core.estimators import log_odds
from labimbalance._numeric.arrays import Flags, Floats, Matrix, Positions
from labimbalance.models.shapley.mixes import all_coalitions, shapley_weights
from labimbalance.models.shapley.radial import RadialSum, radial_sums_along
from labimbalance.models.shapley.trees import Branches, tree_values, values_and_sums
from labimbalance.scoring.explain._inputs import Mixed, Mixer, Stage

#: With no more predictors than this, every coalition is scored.
MOST_ENUMERATED = 10
_CELLS_AT_A_TIME = 1_000_000


@dataclass(frozen=True, eq=False)
class Part:
    """Any classifier, known only by its scores.

    Its Shapley values are `exact`, plus those of a `remainder` that has to be sampled.
    Arrays along orders are row x order x step.
    """

    stage: Stage
    #: From a table of inputs and, for each line, the position of the row that it stands for.
    score: Callable[[Any, Positions], Floats]

    @property
    def predictors(self) -> frozenset[int]:
        return self.stage.predictors

    @property
    def is_exact(self) -> bool:
        return len(self.predictors) <= MOST_ENUMERATED

    def exact(self, mixer: Mixer) -> Matrix:
        values = np.zeros(mixer.rows.shape)
        if self.is_exact:
            own = sorted(self.predictors)
            coalitions = np.zeros((1 << len(own), len(mixer.typical)), np.bool_)
            coalitions[:, own] = all_coalitions(len(own))
            scores = self._of_coalitions(mixer, np.arange(len(values)), coalitions)
            values[:, own] = (scores - scores[:, :1]) @ shapley_weights(len(own))
        return values

    def remainder(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        return self.along(mixer, rows, orders)

    def along(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        coalitions = orders[:, None, :] <= np.arange(orders.shape[1] + 1)[:, None]
        scores = self._of_coalitions(mixer, rows, coalitions.reshape(-1, orders.shape[1]))
        return scores.reshape(len(rows), len(orders), -1)

    def _of_coalitions(self, mixer: Mixer, rows: Positions, coalitions: Flags) -> Matrix:
        mixed = mixer(self.stage).take(rows)
        parts = _in_parts(coalitions, len(rows) * len(self.stage.origins))
        return np.hstack([self._scores(mixed, rows, mixed.layout.entries(x)) for x in parts])

    def _scores(self, mixed: Mixed, rows: Positions, chosen: Positions) -> Matrix:
        """Row x line of the `chosen` entries. Lines that are alike are scored once."""
        chosen, lines = np.unique(chosen, axis=0, return_inverse=True)
        scores = self.score(mixed.tables(chosen), rows.repeat(len(chosen)))
        return scores.reshape(len(rows), -1)[:, lines.ravel()]


class Additive(Part):
    """A sum of one term for each input."""

    is_exact = True

    def exact(self, mixer: Mixer) -> Matrix:
        terms = self._terms(mixer, np.arange(len(mixer.rows)))[1]
        return terms @ self.stage.layout.shares(len(mixer.typical))

    def _of_coalitions(self, mixer: Mixer, rows: Positions, coalitions: Flags) -> Matrix:
        typical, terms = self._terms(mixer, rows)
        counted = np.zeros((len(coalitions), terms.shape[1]))
        np.put_along_axis(counted, self.stage.layout.entries(coalitions), 1, axis=1)
        return typical + terms @ counted.T

    def _terms(self, mixer: Mixer, rows: Positions) -> tuple[Matrix, Matrix]:
        """The typical patient's score, and what each entry adds to it."""
        mixed, layout = mixer(self.stage).take(rows), self.stage.layout
        is_own = layout.inputs[:, None] == np.arange(len(layout.starts))
        chosen = np.where(is_own, np.arange(len(is_own))[:, None], layout.starts)
        parts = _in_parts(chosen, len(rows) * len(layout.starts))
        scores = np.hstack([self._scores(mixed, rows, part) for part in parts])
        return scores[:, :1], scores - scores[:, layout.starts[layout.inputs]]


@dataclass(frozen=True, eq=False)
class SummedTrees(Part):
    """Trees whose leaves add up to the score, less an intercept."""

    design: Stage
    trees: Branches
    intercept: float = 0.0

    is_exact = True

    def exact(self, mixer: Mixer) -> Matrix:
        mixed = mixer(self.design)
        return tree_values(self.trees, mixed.layout, mixed.entries, len(mixer.typical))[:, :, -1]

    def along(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        return self._walk(mixer, rows, orders)[1][0] + self.intercept

    def _walk(self, mixer: Mixer, rows: Positions, orders: Positions) -> tuple[Floats, Floats]:
        mixed = mixer(self.design)
        return values_and_sums(self.trees, mixed.layout, mixed.entries[rows], orders)


class SharesOfTrees(SummedTrees):
    """Trees whose first output adds up to a share, the log-odds of which are the score.

    The last output stands in for the score, and its exact values replace its sampled ones. In a
    forest it is the share itself. In one tree it is each leaf's log-odds, which leaves nothing to
    chance unless a missing result mixes several leaves.
    """

    is_exact = False

    def exact(self, mixer: Mixer) -> Matrix:
        return np.zeros(mixer.rows.shape)  # They come with the remainder, in the same pass.

    def along(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        return log_odds(self._walk(mixer, rows, orders)[1][0])

    def remainder(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        values, sums = self._walk(mixer, rows, orders)
        shares, noise = sums[0], sums[-1].copy()
        noise[:, :, 1:] -= values[:, orders.argsort(axis=1), -1].cumsum(axis=2)
        slope = _chord(shares[:, :1, :1], shares[:, :1, -1:]) if len(sums) == 1 else 1
        return log_odds(shares) - slope * noise


def _chord(first: Floats, last: Floats) -> Floats:
    """The slope of the log-odds between two shares; at most that at a share of 1%."""
    low, high = np.minimum(first, last) - 1e-4, np.maximum(first, last) + 1e-4
    return np.minimum((log_odds(high) - log_odds(low)) / (high - low), 100)


@dataclass(frozen=True, eq=False)
class Radial(Part):
    """A radial SVM."""

    design: Stage
    kernels: RadialSum
    intercept: float

    def along(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        mixed = mixer(self.design)
        if not self.kernels.can_start_at(mixed.entries[0, mixed.layout.starts]):
            return super().along(mixer, rows, orders)
        sums = radial_sums_along(self.kernels, mixed.layout, mixed.entries[rows], orders)
        return sums + self.intercept


@dataclass(frozen=True, eq=False)
class Combined(Part):
    """The weighted mean, or the median, of several classifiers' scores."""

    members: Sequence[Part]
    shares: Floats | None  # The members' weights, which sum to 1; None for the median.

    def combine(self, scores: Sequence[Floats]) -> Floats:
        if self.shares is None:
            return np.median(np.stack(scores, axis=-1), axis=-1)
        return np.average(scores, axis=0, weights=self.shares)

    @property
    def predictors(self) -> frozenset[int]:
        return frozenset().union(*(member.predictors for member in self.members))

    def along(self, mixer: Mixer, rows: Positions, orders: Positions) -> Floats:
        scores = [member.along(mixer, rows, orders) for member in self.members]
        return self.combine(scores)

    def _of_coalitions(self, mixer: Mixer, rows: Positions, coalitions: Flags) -> Matrix:
        scores = [member._of_coalitions(mixer, rows, coalitions) for member in self.members]
        return self.combine(scores)


def _in_parts(lines: Any, cells_per_line: int) -> list[Any]:
    size = max(_CELLS_AT_A_TIME // cells_per_line, 1)
    return np.split(lines, range(size, len(lines), size))
