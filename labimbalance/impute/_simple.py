"""Filling gaps with each column's typical value."""

import warnings
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from labimbalance._columns import Matrix, encode_new_rows, has_two_values, learn_columns
from labimbalance.errors import InputError, check_choice


class SimpleImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill gaps with the training median or mean.

    A category, or a numeric column with just two values, gets its most frequent value. A DataFrame
    comes back with its names and index, as float and categorical columns.

    Parameters
    ----------
    strategy : "median" or "mean", default "median"

    Attributes
    ----------
    fills_ : ndarray
        The value for each column; for a category, the position of its level.
    empty_columns_ : list
        Columns with no value in training. They are left out of the output, with a warning.
    """

    def __init__(self, strategy: Literal["median", "mean"] = "median") -> None:
        self.strategy = strategy

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each column's typical value. `y` is ignored."""
        check_choice("strategy", self.strategy, ("median", "mean"))
        values, self.columns_ = learn_columns(self, X, allow_gaps=True)
        self.fills_ = typical_values(values, self.columns_.is_category, self.strategy)
        self.empty_columns_ = [
            self.columns_.names[i] for i in np.flatnonzero(np.isnan(self.fills_))
        ]
        if len(self.empty_columns_) == len(self.fills_):
            raise InputError("Every cell of X is empty, so there is nothing to fill gaps from.")
        if self.empty_columns_:
            message = f"Left out, having no values to learn from: {self.empty_columns_}."
            warnings.warn(message, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """`X` with its gaps filled."""
        values = encode_new_rows(self, X, allow_gaps=True)
        kept = np.flatnonzero(~np.isnan(self.fills_))
        filled = np.where(np.isnan(values), self.fills_, values)[:, kept]
        if isinstance(X, pd.DataFrame):
            return self.columns_.take(kept).decode(filled, X.index)
        return filled

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The input's names, without the empty columns."""
        return super().get_feature_names_out(input_features)[~np.isnan(self.fills_)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def typical_values(values: Matrix, is_category: NDArray[np.bool_], strategy: str) -> Matrix:
    """Each column's median, mean or most frequent value; NaN if it has no values."""
    typical = np.full(values.shape[1], np.nan)
    for position, is_discrete in enumerate(is_category | has_two_values(values)):
        column = values[:, position]
        observed = np.sort(column[~np.isnan(column)])
        if not len(observed):
            continue
        if is_discrete:
            distinct, counts = np.unique(observed, return_counts=True)
            typical[position] = distinct[counts.argmax()]
        elif strategy == "mean":
            typical[position] = np.clip(observed.mean(), observed[0], observed[-1])
        else:
            typical[position] = (
                observed[(len(observed) - 1) // 2] + observed[len(observed) // 2]
            ) / 2
    return typical
