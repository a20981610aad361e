"""Filling gaps from the most similar training rows."""

from typing import Literal

import numpy as np

from labimbalance._columns import Columns, Matrix
from labimbalance.errors import check_choice, check_count
from labimbalance.impute._base import Imputer
from labimbalance.impute._donors import Donors
from labimbalance.impute._scales import common_scales


class KNNImputer(Imputer):
    """Fill each gap from the `k` nearest training rows that have the value.

    Distance is Euclidean over the columns that the recipient has. Measurements and ordered
    categories are standardised. An unordered category, or a column with just two values, adds 1
    to the squared distance when it differs. Donors may have gaps of their own: such a column adds
    its average over the training rows. Categories and two-valued columns are filled by vote.

    Parameters
    ----------
    k : int, default 5
        A column with fewer training values uses all that it has.
    strategy : "mean", "median" or "weighted_mean", default "mean"
        "weighted_mean" weights each donor by exp(-distance), as R's DMwR does.
    add_indicator : bool, default False
        Add a 0/1 column `<name>_missing` for each column that had gaps in training.

    Attributes
    ----------
    donors_ : Donors
        The training rows, shuffled and without their index.
    empty_columns_ : list
        Columns with no value in training. They are left out of the output, with a warning.
    """

    def __init__(
        self,
        k: int = 5,
        strategy: Literal["mean", "median", "weighted_mean"] = "mean",
        *,
        add_indicator: bool = False,
    ) -> None:
        self.k = k
        self.strategy = strategy
        self.add_indicator = add_indicator

    def _learn(self, values: Matrix, columns: Columns) -> None:
        check_count("k", self.k)
        check_choice("strategy", self.strategy, ("mean", "median", "weighted_mean"))
        centres, multipliers, is_discrete, n_levels = common_scales(values, columns)
        mismatches = {j: 1 - np.eye(count) for j, count in enumerate(n_levels) if count}
        # Files are often sorted by outcome, and ties must not all go to the class on top.
        order = np.random.default_rng(0).permutation(len(values))
        self.donors_ = Donors(values[order], centres, multipliers, is_discrete, mismatches)

    def _fill(self, values: Matrix) -> Matrix:
        return self.donors_.fill(values, self.k, self.strategy)
