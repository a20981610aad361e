"""Filling gaps with each column's typical value."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import numpy as np

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Matrix
from labimbalance.errors import check_choice
from labimbalance.impute.base import Imputer


@dataclass(repr=False, eq=False)
class SimpleImputer(Imputer):
    """Impute missing values with the training median or mean.

    A category, or a numeric column with just two values, gets its most frequent value.

    Parameters
    ----------
    strategy : "median" or "mean", default "median"
        The typical value that a measurement gets.
    add_indicator : bool, default False
        Add a 0/1 column `<name>_missing` for each column that had missing values in training.

    Attributes
    ----------
    fills_ : ndarray
        The value for each column that is kept; for a category, the position of its level.
    empty_columns_ : list
        Columns with no value in training. They are left out of the output, with a warning.

    Examples
    --------
    >>> import pandas as pd
    >>> results = pd.DataFrame({"ALT": [20, 30, None, 400]})
    >>> li.impute.SimpleImputer(add_indicator=True).fit_transform(results)
         ALT  ALT_missing
    0   20.0          0.0
    1   30.0          0.0
    2   30.0          1.0
    3  400.0          0.0
    """

    strategy: Literal["median", "mean"] = "median"
    _: KW_ONLY
    add_indicator: bool = False

    _takes_encoded = True

    def _learn(self, values: Matrix, columns: Columns) -> None:
        check_choice("strategy", self.strategy, ("median", "mean"))
        self.fills_ = typical_values(values, columns.is_discrete(values), self.strategy)

    def _fill(self, values: Matrix) -> Matrix:
        return np.where(np.isnan(values), self.fills_, values)


def typical_values(values: Matrix, is_discrete: Flags, strategy: str) -> Matrix:
    """Each column's median or mean or, if it is discrete, its most frequent value."""
    typical = np.empty(values.shape[1])
    for position, column in enumerate(values.T):
        observed = np.sort(np.fmin(column, np.inf))  # numpy's quickest sort does not take NaN.
        observed = observed[: observed.searchsorted(np.inf)]
        if is_discrete[position]:
            ends = np.append(np.flatnonzero(observed[1:] != observed[:-1]), len(observed) - 1)
            typical[position] = observed[ends[(ends - np.append(-1, ends[:-1])).argmax()]]
        elif strategy == "mean":
            typical[position] = np.clip(observed.mean(), observed[0], observed[-1])
        else:
            low, high = observed[(len(observed) - 1) // 2], observed[len(observed) // 2]
            typical[position] = (low + high) / 2
    return typical
