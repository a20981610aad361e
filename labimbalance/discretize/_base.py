"""What every discretizer shares: which columns to cut, and the intervals' names."""

from abc import ABC, abstractmethod
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.bases import LabTransformer
from labimbalance._core.classes import learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Labels, Matrix, Rows, Table
from labimbalance.discretize._tally import Tally, tallies

# A new result often falls exactly on a midpoint. It may pass the cut by this share of the way to
# the next training value, so that rounding in other units cannot move it up an interval.
_SLACK = 1e-6
_FEWEST_DIGITS = 6


class Discretizer(LabTransformer, ABC):
    """A transformer that replaces each measurement by the interval that holds it."""

    _column_by_column = _needs_y = True

    @abstractmethod
    def _check_arguments(self) -> None: ...

    @abstractmethod
    def _cuts(self, tally: Tally) -> Matrix:
        """Ascending cut points, for a column of at least three distinct values."""

    def fit(self, X: Rows, y: Labels) -> Self:
        """Find each measurement's cut points, from the rows where it has a value."""
        self._check_arguments()
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        self.cut_points_: dict[Any, Matrix] = {}
        self.bin_edges_: dict[int, Matrix] = {}
        self.bin_counts_ = {}
        self.bin_names_ = {}
        for position, tally in enumerate(tallies(values, codes)):
            if self.columns_.is_category[position] or len(tally.values) == 2:
                continue
            cuts = self._cuts(tally) if len(tally.values) > 2 else np.empty(0)
            above = tally.values.searchsorted(cuts, side="right")
            low, high = tally.values[above - 1], tally.values[above]
            self.cut_points_[self.columns_.names[position]] = cuts
            self.bin_edges_[position] = cuts + _SLACK * (high - cuts)
            self.bin_counts_[position] = tally.below[[0, *above.tolist(), -1]]
            self.bin_names_[position] = _interval_names(cuts, low, high)
        return self

    def transform(self, X: Table) -> Table:
        """`X`, with intervals in place of measurements. Gaps and categories pass through.

        A DataFrame gets ordered categorical columns, and an array the intervals' numbers from 0.
        """
        values = encode_new_rows(self, X)
        codes = {
            j: np.where(np.isnan(values[:, j]), -1, edges.searchsorted(values[:, j]))
            for j, edges in self.bin_edges_.items()
        }
        if not isinstance(X, pd.DataFrame):
            binned = values.copy()
            for position, column in codes.items():
                binned[:, position] = np.where(column < 0, np.nan, column)
            return binned
        columns = [
            pd.Categorical.from_codes(codes[position], self.bin_names_[position], ordered=True)
            if position in codes
            else X.iloc[:, position].array
            for position in range(X.shape[1])
        ]
        return pd.DataFrame(dict(enumerate(columns)), X.index).set_axis(X.columns, axis=1)

    def summary(self) -> pd.DataFrame:
        """The training rows of each class in each interval.

        Returns
        -------
        DataFrame
            Indexed by column and interval, with a column of counts for each class.

        Examples
        --------
        >>> data = li.simulate_hepatitis(500, 50, missing=0)
        >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
        >>> li.discretize.MDLPDiscretizer().fit(X, y).summary().loc["ALT (U/L)"]
                  Negative  Positive
        interval
        ≤ 32.5         294         7
        > 32.5         156        43
        """
        check_is_fitted(self, "cut_points_")
        index = [
            (self.columns_.names[position], name)
            for position, names in self.bin_names_.items()
            for name in names
        ]
        counts = [row for below in self.bin_counts_.values() for row in np.diff(below, axis=0)]
        intervals = pd.MultiIndex.from_tuples(index, names=["column", "interval"])
        return pd.DataFrame(counts, intervals, self.classes_)


def _interval_names(cuts: Matrix, low: Matrix, high: Matrix) -> list[str]:
    if not len(cuts):
        return ["any value"]
    words = list(map(_short_number, cuts.tolist(), low.tolist(), high.tolist()))
    inner = [f"> {start} to {end}" for start, end in pairwise(words)]
    return [f"≤ {words[0]}", *inner, f"> {words[-1]}"]


def _short_number(cut: float, low: float, high: float) -> str:
    """The cut, with enough digits to fall between the training values on either side."""
    for digits in range(_FEWEST_DIGITS, 18):
        shown = float(f"{cut:.{digits}g}")
        if low <= shown < high:
            break
    return repr(shown + 0.0).removesuffix(".0")
