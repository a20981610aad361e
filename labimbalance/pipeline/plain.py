"""scikit-learn's classifiers as plain arrays, which no upgrade of it can make unreadable."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from labimbalance._numeric.arrays import Matrix
from labimbalance._numeric.neighbours import nearest, squared_distance_factors
from labimbalance.models.tree_sum import TreeSum

ACTIVATIONS: dict[str, Callable[[Matrix], Matrix]] = {
    "identity": lambda x: x,
    "logistic": expit,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
}


def _matrix(X: Any, n_columns: int) -> Matrix:
    values = np.asarray(X, np.float64)
    if values.shape[1:] != (n_columns,):
        raise ValueError(f"expected {n_columns} columns, but the shape is {values.shape}")
    return values


def _shares(odds: Matrix) -> Matrix:
    return expit(odds * [-1, 1]) if odds.shape[1] == 1 else softmax(odds, axis=1)


@dataclass(frozen=True)
class Linear:
    weights: Matrix  # column x output; one output for two classes
    intercepts: Matrix

    def _odds(self, X: Any) -> Matrix:
        return _matrix(X, len(self.weights)) @ self.weights + self.intercepts

    def decision_function(self, X: Any) -> Matrix:
        odds = self._odds(X)
        return odds[:, 0] if odds.shape[1] == 1 else odds

    def predict_proba(self, X: Any) -> Matrix:
        return _shares(self._odds(X))


@dataclass(frozen=True)
class Network:
    layers: tuple[Linear, ...]
    activation: str

    def predict_proba(self, X: Any) -> Matrix:
        for layer in self.layers[:-1]:
            X = ACTIVATIONS[self.activation](layer._odds(X))
        return self.layers[-1].predict_proba(X)


@dataclass(frozen=True)
class Trees:
    """Trees whose leaves add up to each class's share.

    They see every column twice: with gaps as the lowest value, and then as the highest.
    """

    trees: TreeSum
    n_columns: int

    def design(self, X: Any) -> Matrix:
        """The columns that `trees` splits on."""
        with np.errstate(over="ignore"):  # scikit-learn's cuts are for single precision.
            values = _matrix(X, self.n_columns).astype(np.float32).astype(np.float64)
        return np.hstack([np.fmax(values, -np.inf), np.fmin(values, np.inf)])

    def _sums(self, X: Any) -> Matrix:
        return self.trees(self.design(X))

    def predict_proba(self, X: Any) -> Matrix:
        return self._sums(X)


@dataclass(frozen=True)
class VotingTrees(Trees):
    """AdaBoost's trees, whose leaves add up to each class's margin."""

    def decision_function(self, X: Any) -> Matrix:
        margins = self._sums(X)
        return margins[:, 1] - margins[:, 0] if margins.shape[1] == 2 else margins

    def predict_proba(self, X: Any) -> Matrix:
        margins = self._sums(X)
        return softmax(margins / (margins.shape[1] - 1), axis=1)


@dataclass(repr=False, eq=False)
class NearestVote(ClassifierMixin, BaseEstimator):
    """k-NN. It is fitted in place of scikit-learn's, which keeps its rows private."""

    k: int = 5

    def fit(self, X: Any, y: Any) -> Self:
        self.rows_ = np.array(X, np.float64, order="C")
        self.classes_, self.codes_ = np.unique(y, return_inverse=True)
        return self

    def predict_proba(self, X: Any) -> Matrix:
        values = _matrix(X, self.rows_.shape[1])
        if not np.isfinite(values).all() or self.k > len(self.rows_):
            raise ValueError(f"k-NN needs every value, and at least {self.k} training rows")
        middle = self.rows_.mean(axis=0)
        offsets = np.clip(values - middle, -1e100, 1e100)  # Their squares must stay finite.
        found = nearest(*squared_distance_factors(offsets, self.rows_ - middle), self.k)
        return (self.codes_[found][:, :, None] == np.arange(len(self.classes_))).mean(axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
