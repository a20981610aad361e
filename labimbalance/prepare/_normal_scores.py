"""The rank-based inverse normal transform."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import Encoded, encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Labels, Matrix, Rows, Table
from labimbalance._numeric.splines import interpolate_columns
from labimbalance.errors import check_count


@dataclass(repr=False, eq=False)
class NormalScores(LabTransformer):
    """Replace each result by the normal quantile of its rank among the training rows.

    Rank r out of n becomes the quantile of (r - 1/2) / n, and tied results share their mean rank.
    Skewed analytes then look alike, whatever their units. A result beyond the training range gets
    the score of the nearest end, and a column with no spread in training becomes 0. Missing values,
    categories and columns with two values pass through.

    Parameters
    ----------
    n_knots : int, default 512
        The most results remembered for a column. Scores between them are interpolated.

    Attributes
    ----------
    knots_, scores_ : ndarray
        The remembered results and their scores, column after column.
    starts_ : ndarray
        Where each column's knots start. A column that passes through has none.

    Examples
    --------
    >>> import pandas as pd
    >>> li.prepare.NormalScores().fit_transform(pd.DataFrame({"ALT": [20, 40, 2000]})).round(2)
        ALT
    0 -0.97
    1  0.00
    2  0.97
    """

    n_knots: int = 512

    _column_by_column = True
    _takes_encoded = True

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Learn each column's distribution. `y` is ignored."""
        check_count("n_knots", self.n_knots, minimum=4)
        values, self.columns_ = learn_columns(self, X)
        curves = [
            np.empty((2, 0)) if is_category else _curve(column, self.n_knots)
            for column, is_category in zip(values.T, self.columns_.is_category, strict=True)
        ]
        self.knots_, self.scores_ = np.hstack(curves)
        self.starts_ = np.cumsum([0, *(curve.shape[1] for curve in curves)])
        return self

    def transform(self, X: Table) -> Table:
        """`X` as normal scores. A DataFrame keeps its names and index."""
        scores = np.array(encode_new_rows(self, X), order="F")
        interpolate_columns(
            scores.T, np.array(self.knots_), np.array(self.scores_), np.array(self.starts_)
        )
        if isinstance(X, Encoded):
            return Encoded(scores, self.columns_, X.index)
        return self.columns_.decode(scores, X.index) if isinstance(X, pd.DataFrame) else scores


def _curve(column: Matrix, n_knots: int) -> Matrix:
    """Two rows: the knots, and their scores."""
    results = np.sort(column[~np.isnan(column)])
    edges = np.concatenate([[0], np.flatnonzero(results[1:] != results[:-1]) + 1, [len(results)]])
    if len(edges) <= 3:
        return np.zeros((2, 1 if len(edges) == 2 else 0))
    shares = (edges[:-1] + edges[1:]) / (2 * len(results))
    kept = np.arange(len(shares))
    if len(kept) > n_knots:
        # The results either side of evenly spaced scores. No training result is then out by more
        # than one space, in the tails or next to a heap of ties at the detection limit.
        marks = ndtr(np.linspace(ndtri(shares[0]), ndtri(shares[-1]), n_knots // 2)[1:-1])
        above = shares.searchsorted(marks)
        kept = np.unique(np.concatenate([kept[[0, -1]], above - 1, above]))
    return np.array([results[edges[kept]], ndtri(shares[kept])])
