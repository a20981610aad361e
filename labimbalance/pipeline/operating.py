"""The cut-offs that a model can have, and what each would flag."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Floats

#: Rows' outcomes, and their scores or risks.
Sample = tuple[Flags, Floats]

_ROUNDING = 1e-11  # Risks that are closer than this, relatively, are tied.
_HEAVILY_TIED = 0.02  # The chance that two rows have the same score.
_FEWEST_ROWS = 5  # Between two saved points.
_STEP_OF_FLAGGED, _STEP_OF_ALL = 0.02, 0.005  # Saved points need be no closer than the lesser.


@dataclass(frozen=True, eq=False)
class OperatingPoints:
    """From flagging nobody to flagging everybody. Each cut-off lies midway between two risks."""

    cutoffs: Floats
    lowest: Floats  # The lowest risk that is flagged; once coarsened, only if it is a tie.
    cases: Floats
    controls: Floats
    flagged: Floats  # What counts against a budget.
    withheld: tuple[int, int] = (0, 0)  # Cases and controls that lack a required result.
    #: Whether these are a model's own training rows, less their optimism, as for tied scores.
    is_corrected: bool = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OperatingPoints) and all(
            np.array_equal(mine, getattr(other, name)) for name, mine in vars(self).items()
        )

    @classmethod
    def of(cls, is_positive: Flags, risk: Floats) -> "OperatingPoints":
        """A row whose risk is NaN can never be flagged."""
        is_withheld = np.isnan(risk)
        order = np.argsort(-risk)[: len(risk) - is_withheld.sum()]
        ranked = np.append(np.inf, risk[order])
        ends = np.flatnonzero(np.append(ranked[1:] < ranked[:-1] * (1 - _ROUNDING), True))
        cutoffs = np.append((ranked[ends[:-1]] + ranked[ends[:-1] + 1]) / 2, 0.0)
        cutoffs[0] = max(1, ranked[1:].max(initial=0) * (1 + _ROUNDING))
        cases = np.append(0.0, is_positive[order].cumsum())[ends]
        withheld = int((is_withheld & is_positive).sum()), int((is_withheld & ~is_positive).sum())
        return cls(cutoffs, ranked[ends], cases, ends - cases, ends.astype(float), withheld)

    @property
    def sensitivity(self) -> Floats:
        return self.cases / max(self.cases[-1], 1)

    @property
    def false_positive_rate(self) -> Floats:
        return self.controls / max(self.controls[-1], 1)

    def less_optimism(self, folds: Sequence[tuple[Sample, Sample]]) -> "OperatingPoints":
        """For new patients, if these are a model's counts on its own training rows.

        Each fold gives another model's scores for its training rows, and for its held-out rows.
        That model has other scores, so the two are matched by their place along the ROC curve.
        """
        place = self.sensitivity + self.false_positive_rate
        gained, spared = np.mean([_optimism(place, *fold) for fold in folds], axis=0)
        cases = self.cases - np.maximum(gained, 0) * self.cases[-1]
        controls = self.controls + np.maximum(spared, 0) * self.controls[-1]
        cases = np.minimum.accumulate(np.maximum(cases, 0)[::-1])[::-1]
        controls = np.maximum.accumulate(np.minimum(controls, self.controls[-1]))
        flagged = np.maximum(self.flagged, cases + controls)
        return replace(self, cases=cases, controls=controls, flagged=flagged, is_corrected=True)

    def position_of(self, cutoff: float) -> int:
        """The point that flags the risks at or above any cut-off."""
        return int((self.lowest >= cutoff).sum()) - 1

    def flagged_at(self, cutoff: float) -> Floats:
        """Cases and controls. Between coarsened points they are interpolated."""
        at = self.position_of(cutoff)
        is_spread = at + 1 < len(self.cutoffs) and self.lowest[at + 1] == self.cutoffs[at + 1]
        near = [at + 1, at] if is_spread else [at]
        counts = self.cases[near], self.controls[near]
        return np.array([np.interp(cutoff, self.cutoffs[near], each) for each in counts])

    @property
    def tie_sizes(self) -> Floats:
        return np.diff(self.flagged)[(self.lowest > self.cutoffs)[1:]]

    def coarsened(self, in_use: Sequence[float]) -> "OperatingPoints":
        """For saving: without any one patient's risk, or the outcome that goes with it.

        Whoever has the model can work out a patient's risk, and could then look it up here. So
        beside the cut-offs `in_use`, points are kept by rank alone, several patients apart.
        """
        flagged, used = self.flagged, {self.position_of(x): x for x in sorted(in_use)}
        fixed, kept, at = [0, len(flagged) - 1, *used], [], 0
        while at < len(flagged):
            if np.abs(flagged[fixed] - flagged[at]).min() >= _FEWEST_ROWS:
                kept.append(at)
            step = min(_STEP_OF_FLAGGED * flagged[at], _STEP_OF_ALL * flagged[-1])
            at = int(flagged.searchsorted(flagged[at] + max(step, _FEWEST_ROWS)))
        cutoffs = self.cutoffs.copy()
        cutoffs[list(used)] = list(used.values())
        is_shared = np.diff(flagged, prepend=-np.inf) >= _FEWEST_ROWS
        points = replace(self, cutoffs=cutoffs, lowest=np.where(is_shared, self.lowest, cutoffs))
        columns = {name: x for name, x in vars(points).items() if isinstance(x, np.ndarray)}
        taken: dict[str, Any] = {name: x[sorted({*fixed, *kept})] for name, x in columns.items()}
        return replace(self, **taken)


def are_heavily_tied(sizes: NDArray[Any], n_rows: float) -> bool:
    """From the sizes of some groups of rows that share a score."""
    return bool(sizes @ (sizes - 1) > _HEAVILY_TIED * n_rows * (n_rows - 1))


def is_tied(score: Floats) -> bool:
    """Whether a model of two classes has only a few scores, or one that many rows share."""
    if score.ndim > 1:
        return False
    sizes = np.unique(score.round(9), return_counts=True)[1]
    return len(sizes) == 1 or are_heavily_tied(sizes, len(score))


def have_ties_of_their_own(folds: Sequence[Floats], another: Floats) -> bool:
    """Whether a recipe's models each have a few scores, which say little about `another`'s.

    That is so for a tree or a points score. The votes of a forest or of k-NN are tied too, but all
    of those models count in the same steps.
    """
    found = [np.unique(score.round(9), return_counts=True) for score in (*folds, another)]
    for i, (scores, sizes) in enumerate(found[:-1]):
        others = np.concatenate([each for j, (each, _) in enumerate(found) if j != i])
        if len(scores) == 1 or are_heavily_tied(sizes[~np.isin(scores, others)], sizes.sum()):
            return True
    return False


def _optimism(place: Floats, own: Sample, held_out: Sample) -> tuple[Floats, Floats]:
    """How much higher the sensitivity is on a model's own rows, and the specificity."""
    scores = np.unique(own[1])
    between = np.concatenate([[-np.inf], (scores[1:] + scores[:-1]) / 2, [np.inf]])[::-1]

    def rates(is_positive: Flags, score: Floats) -> list[Floats]:
        classes = np.sort(score[is_positive]), np.sort(score[~is_positive])
        return [1 - each.searchsorted(between) / len(each) for each in classes]

    (found, alarms), (held_found, held_alarms) = rates(*own), rates(*held_out)
    return (
        np.interp(place, found + alarms, found - held_found),
        np.interp(place, found + alarms, held_alarms - alarms),
    )
