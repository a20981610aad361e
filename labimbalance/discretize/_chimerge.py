"""Merging adjacent intervals whose classes do not differ."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np
from scipy.special import chdtri

from labimbalance._core.arguments import check_fraction
from labimbalance._numeric.arrays import Codes, Ints, Matrix
from labimbalance._numeric.jit import inlined, kernel
from labimbalance.discretize._base import Discretizer
from labimbalance.discretize._tally import Tally
from labimbalance.errors import InputError, arg, check_choice, check_count

_PERCENTILES = np.arange(1, 100) / 100


@dataclass(repr=False, eq=False)
class ChiMergeDiscretizer(Discretizer):
    """Start from an interval for each value, and keep merging the two that are most alike.

    Merging stops when a chi-square test tells every interval from the next. A value on a cut
    belongs to the lower interval. Missing values, categorical columns and numeric columns with just
    two values pass through.

    A DataFrame's measurements come back as ordered categories, and an array's as interval numbers
    from 0. A value beyond the training range goes in the first or last interval.

    Parameters
    ----------
    confidence : float, default 0.95
        Of the test. Higher gives fewer intervals.
    min_intervals : int, default 2
        Stop merging here, so that no column is lost.
    max_intervals : int or None, default 10
        Go on merging to here. With None, chance alone leaves many intervals in a large table.
    variant : "textbook" or "scorecardbundle", default "textbook"
        The textbook method cuts half-way between training values. That of the scorecardbundle
        package starts from percentiles where there are over 100 values, adds 0.5 to each expected
        count, merges tied pairs together, and cuts on the values or percentiles themselves.

    Attributes
    ----------
    cut_points_ : dict
        For each column that is discretized, its cut points in its own units.

    References
    ----------
    Kerber (1992).

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> discretizer = li.discretize.ChiMergeDiscretizer(min_intervals=3, max_intervals=3)
    >>> discretizer.fit_transform(X, y)["ALT (U/L)"].cat.categories.tolist()
    ['≤ 32.5', '> 32.5 to 34.5', '> 34.5']
    """

    confidence: float = 0.95
    _: KW_ONLY
    min_intervals: int = 2
    max_intervals: int | None = 10
    variant: Literal["textbook", "scorecardbundle"] = "textbook"

    def _check_arguments(self) -> None:
        check_fraction("confidence", self.confidence, 0.95)
        check_count("min_intervals", self.min_intervals)
        if self.max_intervals is not None:
            check_count("max_intervals", self.max_intervals)
            if self.max_intervals < self.min_intervals:
                raise InputError(
                    f"{arg('max_intervals', self.max_intervals)} is below "
                    f"{arg('min_intervals', self.min_intervals)}.",
                    "Raise the one or lower the other.",
                )
        check_choice("variant", self.variant, ("textbook", "scorecardbundle"))

    def _cuts(self, tally: Tally) -> Matrix:
        if self.variant == "textbook":
            return tally.midpoints(self._merged(tally.below))
        if len(tally.values) <= len(_PERCENTILES) + 1:
            return tally.values[self._merged(tally.below) - 1]
        ranked = np.repeat(tally.values, np.diff(tally.below.sum(axis=1)))
        bounds = np.append(np.quantile(ranked, _PERCENTILES), np.inf)
        # Where bounds enclose no value, only the lowest of them stays.
        ends, lowest = np.unique(tally.values.searchsorted(bounds, "right"), return_index=True)
        return bounds[lowest][self._merged(tally.below[np.append(0, ends)]) - 1]

    def _merged(self, below: Ints) -> Codes:
        threshold = float(chdtri(len(self.classes_) - 1, 1 - self.confidence))
        most = len(below) if self.max_intervals is None else int(self.max_intervals)
        is_textbook = self.variant == "textbook"
        return _cut_positions(below, threshold, int(self.min_intervals), most, is_textbook)


@inlined
def _chi_square(below: Ints, start: int, cut: int, stop: int, is_textbook: bool) -> float:
    n_low = n_high = 0
    for code in range(below.shape[1]):
        n_low += below[cut, code] - below[start, code]
        n_high += below[stop, code] - below[cut, code]
    total = 0.0
    for code in range(below.shape[1]):
        low, high = below[cut, code] - below[start, code], below[stop, code] - below[cut, code]
        if not is_textbook:
            expected_low = n_low * (low + high) / (n_low + n_high) + 0.5
            expected_high = n_high * (low + high) / (n_low + n_high) + 0.5
            low_part = (low - expected_low) ** 2 / expected_low
            total += low_part + (high - expected_high) ** 2 / expected_high
        elif low + high:
            total += float(low * n_high - high * n_low) ** 2 / (low + high)
    if is_textbook:
        total /= n_low * n_high
    # Single precision, so that equal statistics are equal whatever the order of their terms.
    return float(np.float32(total))


@inlined
def _put(tree: Matrix, position: int, statistic: float) -> None:
    """Set a leaf of a binary tree in which each node holds the least value beneath it."""
    node = len(tree) // 2 + position
    while node and tree[node] != statistic:
        tree[node] = statistic
        statistic = min(statistic, tree[node ^ 1])
        node >>= 1


@inlined
def _first_least(tree: Matrix) -> int:
    node = 1
    while node < len(tree) // 2:
        node = 2 * node + (tree[2 * node + 1] < tree[2 * node])
    return node - len(tree) // 2


@kernel
def _cut_positions(
    below: Ints, threshold: float, fewest: int, most: int, is_textbook: bool
) -> Codes:
    end = n_intervals = len(below) - 1
    before, after = np.arange(-1, end), np.arange(1, end + 2)
    n_leaves = 1
    while n_leaves < end:
        n_leaves *= 2
    tree = np.full(2 * n_leaves, np.inf)
    for cut in range(1, end):
        _put(tree, cut, _chi_square(below, cut - 1, cut, cut + 1, is_textbook))
    tied = np.empty(end, np.intp)
    while n_intervals > fewest and (tree[1] <= threshold or n_intervals > most):
        least, n_tied = tree[1], 0
        while tree[1] == least and not (is_textbook and n_tied):
            tied[n_tied] = _first_least(tree)
            _put(tree, tied[n_tied], np.inf)
            n_tied += 1
        # Of a run of tied cuts, only the first goes.
        for i in range(n_tied - 1, 0, -1):
            if after[tied[i - 1]] == tied[i]:
                _put(tree, tied[i], least)
                tied[i] = 0
        for i in range(n_tied):
            if not tied[i]:
                continue
            if n_intervals == fewest:
                break
            start, stop = before[tied[i]], after[tied[i]]
            after[start], before[stop] = stop, start
            n_intervals -= 1
            for cut in (start, stop):
                if 0 < cut < end:
                    _put(tree, cut, _chi_square(below, before[cut], cut, after[cut], is_textbook))
    cuts = np.empty(n_intervals - 1, np.intp)
    for i in range(len(cuts)):
        cuts[i] = after[cuts[i - 1] if i else 0]
    return cuts
