"""SMOTE that makes more rows from the remote members of the minority."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from labimbalance._numeric.arrays import Codes, Flags, Matrix
from labimbalance._numeric.neighbours import TIE, squared_distance_factors
from labimbalance._numeric.streams import Stream, sample
from labimbalance.errors import check_choice
from labimbalance.sampling._smote import SMOTE
from labimbalance.sampling.interpolation import unit_free_coordinates

Metric = Literal["euclidean", "manhattan", "mahalanobis"]

_BLOCK = 256
# A direction with less than this share of the largest variance is a linear dependence.
_NEGLIGIBLE_VARIANCE = 1e-10


@dataclass(repr=False, eq=False)
class OutlierSMOTE(SMOTE):
    """SMOTE in which each row's share of the synthetic rows follows its distance from its class.

    That distance is the sum of its distances to all the other rows of the class. Units, categories,
    neighbours and the output are as in `SMOTE`.

    Parameters
    ----------
    over : float, default 400
        Synthetic rows, as a percentage of the rarest class. The total is met exactly.
    under : float, optional
        Rows to keep of each other class, as a percentage of the synthetic rows. By default all are
        kept, as in the paper.
    k : int, default 5
        Neighbours to choose among.
    metric : "euclidean", "manhattan" or "mahalanobis", default "euclidean"
        The distance that is summed. Mahalanobis needs many more rows in the class than there are
        columns: with fewer, it finds every row equally remote.
    ratio : float, optional
        In place of `over` and `under`: keep every row, and grow each class to this share of the
        largest. 1 balances the classes.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    provenance_, requested_, sampling_strategy_, note_
        As in `SMOTE`.

    References
    ----------
    Turlapati and Prusty (2020), on Outlier-SMOTE for the detection of COVID-19.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> X_new, y_new = li.sampling.OutlierSMOTE(over=200, random_state=0).fit_resample(X, y)
    >>> y_new.value_counts().to_dict()
    {'Negative': 450, 'Positive': 150}
    """

    under: float | None = None
    _: KW_ONLY
    metric: Metric = "euclidean"

    def _plan(self, counts: Codes) -> tuple[Codes, Codes]:
        check_choice("metric", self.metric, ("euclidean", "manhattan", "mahalanobis"))
        return super()._plan(counts)

    def _turns(self, members: Matrix, is_category: Flags, total: int, stream: Stream) -> Codes:
        return apportion(distance_sums(members, is_category, self.metric), total, stream)


def apportion(weights: Matrix, total: int, stream: Stream) -> Codes:
    """Whole shares of `total`, by largest remainder. Equal remainders are settled by lot."""
    if not weights.any():
        weights = np.ones(len(weights))
    # Rounded, so that a change of units cannot break a tie.
    quotas = np.round(weights * (total / weights.sum()), 8)
    shares = quotas.astype(np.intp)
    lot = sample(stream, len(weights), len(weights), False)
    by_remainder = np.lexsort((lot, np.round(shares - quotas, 8)))
    shares[by_remainder[: total - shares.sum()]] += 1
    return shares


def distance_sums(rows: Matrix, is_category: Flags, metric: Metric) -> Matrix:
    """Each row's total distance to the others. A category that differs counts as a whole range."""
    shares, marks = unit_free_coordinates(rows, is_category)
    # Two marks differ wherever one category does.
    if metric == "manhattan":
        return _manhattan_sums(np.hstack([shares, marks / 2]))
    points = np.hstack([shares, marks / np.sqrt(2)])
    return _euclidean_sums(_whitened(points) if metric == "mahalanobis" else points)


def _euclidean_sums(points: Matrix) -> Matrix:
    first, second = squared_distance_factors(points, points)
    sums = np.zeros(len(points))
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(points), _BLOCK)]
    for number, block in enumerate(blocks):
        for other in blocks[number:]:
            distances = first[block] @ second[other].T
            distances[distances < TIE] = 0
            np.sqrt(distances, out=distances)
            sums[block] += distances.sum(axis=1)
            if other is not block:
                sums[other] += distances.sum(axis=0)
    return sums


def _manhattan_sums(points: Matrix) -> Matrix:
    """Within a sorted column, the distances to all lower and all higher values are running sums."""
    order = points.argsort(axis=0)
    ranked = np.take_along_axis(points, order, axis=0)
    up_to = ranked.cumsum(axis=0)
    surplus_below = 2 * np.arange(1, len(points) + 1)[:, None] - len(points)
    sums = surplus_below * ranked + up_to[-1] - 2 * up_to
    return np.bincount(order.ravel(), sums.ravel()).astype(np.float64, copy=False)


def _whitened(points: Matrix) -> Matrix:
    centred = points - points.mean(axis=0)
    variances, directions = np.linalg.eigh(centred.T @ centred / (len(points) - 1))
    real = variances > _NEGLIGIBLE_VARIANCE * max(variances[-1], TIE)
    return centred @ (directions[:, real] / np.sqrt(variances[real]))
