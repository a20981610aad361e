"""Steps that drop columns: the sparse, the constant and the redundant."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np

from labimbalance._core.classes import learn_classes
from labimbalance._core.columns import learn_columns
from labimbalance._core.filters import ColumnFilter
from labimbalance._numeric.arrays import Labels, Rows
from labimbalance.errors import InputError, arg, must_be
from labimbalance.prepare.spearman import has_order, mid_ranks, share_explained, spearman

_ROUNDING = 1e-12


@dataclass(repr=False, eq=False)
class DropSparse(ColumnFilter):
    """Drop the columns that are mostly missing, or that hold one value only, in the training rows.

    Parameters
    ----------
    max_missing : float, default 0.9
        A column with a larger share of missing values is dropped. The Outlier-SMOTE paper uses 0.9,
        and the TRIM-SBR paper recommends 0.5.

    Attributes
    ----------
    dropped_ : dict
        "sparse" or "constant", by the name of each dropped column.

    Examples
    --------
    >>> import pandas as pd
    >>> results = pd.DataFrame({"ALT": [20, 40, 35, 90, 15], "Lipase": [None, None, None, 60, 45]})
    >>> li.prepare.DropSparse(max_missing=0.5).fit(results).dropped_
    {'Lipase': 'sparse'}
    """

    max_missing: float = 0.9

    _allows_gaps = True

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Find the columns to drop. `y` is ignored."""
        _check_share("max_missing", self.max_missing)
        values, columns = learn_columns(self, X)
        missing = np.isnan(values).mean(axis=0)
        is_sparse = (missing > self.max_missing) | (missing == 1)
        varies = np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0)
        if not (varies & ~is_sparse).any():
            raise InputError(
                f"Every column is constant or more than {self.max_missing:.0%} missing, in "
                f"{len(values)} sample(s).",
                f"Raise {arg('max_missing')}, or leave out rows with few results.",
            )
        self.support_ = varies & ~is_sparse
        self.dropped_ = {
            columns.names[position]: "sparse" if is_sparse[position] else "constant"
            for position in np.flatnonzero(~self.support_)
        }
        return self


@dataclass(repr=False, eq=False)
class SpearmanFilter(ColumnFilter):
    """Of columns that say the same thing, keep the one most closely tied to the outcome.

    This is the filter of Wibowo and Fatichah (2021). Columns are taken in order of their rank
    correlation with the outcome, and each is dropped if it correlates with one already kept.
    Without an outcome, or in a tie, the fuller column comes first, and then the earlier one.

    A pair is judged on the rows that it shares, and needs 20 of them (or all, in a smaller table).
    A column never displaces one for which it covers under half the results. Unordered categories
    with more than two levels have no ranks, and are always kept.

    Parameters
    ----------
    threshold : float, default 0.7
        The size of correlation, of either sign, from which two columns count as the same.

    Attributes
    ----------
    dropped_ : dict
        For each dropped column, the column kept in its place and their correlation.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X = data[["Haemoglobin (g/L)", "Haematocrit (L/L)", "ALT (U/L)"]]
    >>> li.prepare.SpearmanFilter().fit_transform(X).columns.tolist()
    ['Haemoglobin (g/L)', 'ALT (U/L)']
    """

    threshold: float = 0.7

    _allows_gaps = True

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Find the columns to drop. `y` holds classes, and may be left out."""
        _check_share("threshold", self.threshold)
        values, columns = learn_columns(self, X)
        ranks, places = mid_ranks(values)
        correlations, shared = spearman(ranks, places)
        counts = shared.diagonal()
        relevance = np.zeros(len(ranks))
        if y is not None:
            relevance = share_explained(ranks, places, learn_classes(self, y, len(values))[1])
        # Row i marks the columns that can stand in for column i.
        stand_ins = np.abs(correlations) >= self.threshold - _ROUNDING
        stand_ins &= 2 * shared >= counts[:, None]
        stand_ins &= np.outer(has_order(columns), has_order(columns))
        self.support_ = np.zeros(len(ranks), bool)
        self.dropped_ = {}
        for position in np.lexsort((-counts, -relevance.round(12))):
            rivals = np.flatnonzero(stand_ins[position] & self.support_)
            if len(rivals):
                closest = rivals[np.abs(correlations[position, rivals]).argmax()]
                correlation = float(correlations[position, closest])
                self.dropped_[columns.names[position]] = (columns.names[closest], correlation)
            else:
                self.support_[position] = True
        return self


def _check_share(argument: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise must_be(argument, "a number from 0 to 1, such as 0.8", value)
