"""When a row lacks too much to be given a call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from labimbalance._numeric.arrays import Flags, Floats, Ints, Matrix

INCOMPLETE = "Incomplete"

# Shares of training rows.
MOST_MISSING = 0.1  # That lack an analyte which may have allowances.
_SELDOM_MISSING = 0.06  # That lack an analyte which is sure of them.
_MOST_INCOMPLETE = 0.04  # It leaves room for chance below 5% of new rows.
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
        reach = np.zeros((len(missing), n_classes))
        for place in np.flatnonzero(missing.any(axis=0)).tolist():
            if allowance := self.allowances.get(names[place]):
                reach[np.flatnonzero(missing[:, place])] += allowance
        return reach

    def assured(self, names: Sequence[str], missing: Flags, score: Floats) -> Floats:
        """With two classes, the score that must reach the cut-off for a positive call.

        It is NaN for a row that lacks a required result.
        """
        lowest = score - self.reach(names, missing, 2)[:, 0]
        return np.where(self.lacks_required(names, missing), np.nan, lowest)

    def affordable(self, names: Sequence[str], missing: Flags, score: Floats) -> "Completeness":
        """With fewer allowances, if too many of these training rows would otherwise lose a call.

        A case is never to be missed for want of a result that is seldom missing, or that can move
        the score by its standard deviation, so those allowances stay. The others are added, the
        largest for each row that lacks them first, while few rows are Incomplete at any cut-off.
        """
        shares = dict(zip(names, missing.mean(axis=0).tolist(), strict=True))
        most = _MOST_INCOMPLETE * len(score)
        if missing[:, [name in self.allowances for name in names]].any(axis=1).sum() <= most:
            return self
        spread = score.std(axis=0)
        kept = {
            name: each
            for name, each in self.allowances.items()
            if shares[name] <= _SELDOM_MISSING or np.any(each[-spread.size :] >= np.ravel(spread))
        }
        if score.ndim > 1:
            return replace(self, allowances=kept)
        kept = {name: (0.0, rise) for name, (_, rise) in kept.items() if rise}
        cutoffs = np.quantile(score, _CUTOFFS_TRIED, method="lower")
        cutoffs = np.append(cutoffs - 1e-9, cutoffs + 1e-9)  # Either side of tied scores.

        def undecided(rows: Flags | slice, reach: Matrix) -> Ints:
            low, high = np.sort(score[rows] - reach[:, 0]), np.sort(score[rows] + reach[:, 1])
            return low.searchsorted(cutoffs) - high.searchsorted(cutoffs)

        reach = Completeness(kept).reach(names, missing, 2)
        lost = undecided(slice(None), reach)
        for name in sorted(self.allowances, key=lambda x: shares[x] / sum(self.allowances[x])):
            rows = missing[:, names.index(name)]
            wider = (before := reach[rows]) + self.allowances[name] - kept.get(name, 0.0)
            now = lost + undecided(rows, wider) - undecided(rows, before)
            if (now <= np.maximum(lost, most)).all():
                reach[rows], lost, kept[name] = wider, now, self.allowances[name]
        return replace(self, allowances={k: kept[k] for k in self.allowances if k in kept})
