"""When a row lacks too much to be given a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from labimbalance._numeric.arrays import Flags, Floats, Matrix

MOST_MISSING = 0.1  # Of training rows, for an analyte that they nearly always had.
_MOST_INCOMPLETE = 0.04  # Of training rows. It leaves room for chance below 5% of new ones.
_CUTOFFS_TRIED = np.linspace(0.025, 0.975, 39)


@dataclass(frozen=True)
class Completeness:
    """The results that a call depends on. In each method, `missing` is row x `names`.

    An analyte has an allowance for each class: how far its result may move the pipeline's score
    towards that class. So allowances hold for any risk curve and any cut-off.
    """

    allowances: dict[str, tuple[float, ...]] = field(default_factory=dict)
    required: tuple[str, ...] = ()

    def lacks_required(self, names: Sequence[str], missing: Flags) -> Flags:
        return np.asarray(missing[:, [name in self.required for name in names]].any(axis=1))

    def reach(self, names: Sequence[str], missing: Flags, n_classes: int) -> Matrix:
        """Row x class: the sum of the allowances of the results that a row lacks."""
        none = (0.0,) * n_classes
        return missing @ np.array([self.allowances.get(name, none) for name in names])

    def assured(self, names: Sequence[str], missing: Flags, score: Floats) -> Floats:
        """With two classes, the score that must reach the cut-off for a positive call.

        It is NaN for a row that lacks a required result.
        """
        lowest = score - self.reach(names, missing, 2)[:, 0]
        return np.where(self.lacks_required(names, missing), np.nan, lowest)

    def affordable(self, names: Sequence[str], missing: Flags, score: Floats) -> "Completeness":
        """With as many allowances as leave nearly all of these rows a call, at any cut-off.

        Those that are largest beside the share of rows that lack them are taken first.
        """
        counts = dict(zip(names, missing.sum(axis=0).tolist(), strict=True))
        most = _MOST_INCOMPLETE * len(score)
        if missing[:, [name in self.allowances for name in names]].any(axis=1).sum() <= most:
            return self
        cutoffs = np.quantile(score, _CUTOFFS_TRIED, method="lower")
        cutoffs = np.append(cutoffs - 1e-9, cutoffs + 1e-9)  # Either side of tied scores.

        def undecided(rows: Flags, reach: Matrix) -> Floats:
            if score.ndim > 1:
                return np.array([reach.any(axis=1).sum()])
            low, high = np.sort(score[rows] - reach[:, 0]), np.sort(score[rows] + reach[:, 1])
            return low.searchsorted(cutoffs) - high.searchsorted(cutoffs)

        reach = np.zeros((len(score), 2 if score.ndim == 1 else score.shape[1]))
        kept, lost = set(), np.zeros(1)
        for name in sorted(self.allowances, key=lambda x: counts[x] / sum(self.allowances[x])):
            rows = missing[:, names.index(name)]
            wider = (before := reach[rows]) + self.allowances[name]
            if (now := lost + undecided(rows, wider) - undecided(rows, before)).max() <= most:
                reach[rows], lost = wider, now
                kept.add(name)
        return replace(self, allowances={k: v for k, v in self.allowances.items() if k in kept})
