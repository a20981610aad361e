"""Filling gaps from the most similar training rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Matrix, Positions
from labimbalance.errors import check_choice, check_count
from labimbalance.impute.base import Imputer
from labimbalance.impute.knn.donors import Donors
from labimbalance.impute.scales import common_scales


@dataclass(repr=False, eq=False)
class KNNImputer(Imputer):
    """Impute each missing value from the `k` nearest training rows that have the value.

    Distance is Euclidean over the columns that the recipient has. Measurements and ordered
    categories are standardised. An unordered category, or a column with just two values, adds 1
    to the squared distance when it differs. Donors may have missing values of their own: such a
    column adds its average over the training rows. Categories and two-valued columns are imputed by
    vote.

    Parameters
    ----------
    k : int, default 5
        The number of similar rows, called donors. A column with fewer training values uses them
        all.
    strategy : "mean", "median" or "weighted_mean", default "mean"
        "weighted_mean" weights each donor by exp(-distance), as R's DMwR does.
    exact_up_to : int, optional
        With more training rows than this, take donors from a random sample of this many, so that
        time grows only in step with the rows. More are added for any column that the sample has
        fewer than a tenth as many values of. By default every training row is a donor.
    add_indicator : bool, default False
        Add a 0/1 column `<name>_missing` for each column that had missing values in training.

    Attributes
    ----------
    donors_ : Donors
        The training rows, shuffled and without their index.
    approximate_ : bool
        Whether the donors are only a sample of them.
    empty_columns_ : list
        Columns with no value in training. They are left out of the output, with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> results = pd.DataFrame({"AST": [20, 22, 90, 95, 92], "ALT": [18, 24, 110, 120, None]})
    >>> li.impute.KNNImputer(k=2).fit_transform(results).tail(1)
       AST    ALT
    4   92  115.0
    """

    k: int = 5
    strategy: Literal["mean", "median", "weighted_mean"] = "mean"
    _: KW_ONLY
    exact_up_to: int | None = None
    add_indicator: bool = False

    _row_limit = "exact_up_to"

    def _learn(self, values: Matrix, columns: Columns) -> None:
        check_count("k", self.k)
        check_choice("strategy", self.strategy, ("mean", "median", "weighted_mean"))
        if self.exact_up_to is not None:
            check_count("exact_up_to", self.exact_up_to, minimum=self.k)
        centres, multipliers, is_discrete, n_levels = common_scales(values, columns)
        mismatches = {j: 1 - np.eye(count) for j, count in enumerate(n_levels) if count}
        # Files are often sorted by outcome, and ties must not all go to the class on top.
        order = np.random.default_rng(0).permutation(len(values))
        if self.exact_up_to is not None and len(values) > self.exact_up_to:
            order = _sample_of_donors(values, order, self.exact_up_to, self.k)
        self.approximate_ = len(order) < len(values)
        self.donors_ = Donors(values[order], centres, multipliers, is_discrete, mismatches)

    def _fill(self, values: Matrix) -> Matrix:
        return self.donors_.fill(values, self.k, self.strategy)


def _sample_of_donors(values: Matrix, order: Positions, size: int, k: int) -> Positions:
    """The first rows in `order`, and the first later ones that have a rarely ordered test."""
    is_chosen, fewest = np.arange(len(order)) < size, max(size // 10, k)
    for column in values.T:
        has_it = ~np.isnan(column[order])
        if (lacking := fewest - np.count_nonzero(has_it & is_chosen)) > 0:
            is_chosen[np.flatnonzero(has_it & ~is_chosen)[:lacking]] = True
    return order[is_chosen]
