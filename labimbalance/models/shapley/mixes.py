"""A model's inputs for every mix of a row's predictors with a reference row's.

A *coalition* is the predictors that take the row's results; the rest take the reference's. An
*order* switches the predictors one at a time, and so passes through a coalition at each *step*.
It is held as the step, from 1, at which each predictor joins.
"""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from labimbalance._numeric.arrays import Flags, Matrix, Positions


class Layout(NamedTuple):
    """Each input has an *entry* for each coalition of the few predictors that it depends on.

    The entry's place after the input's start has a bit for each of them, the first lowest.
    """

    predictors: Positions  # input x bit; -1 beyond the input's size
    sizes: Positions
    starts: Positions

    @classmethod
    def of(cls, origins: Sequence[Sequence[int]]) -> "Layout":
        sizes = np.array([len(origin) for origin in origins], np.intp)
        predictors = np.full((len(origins), sizes.max(initial=1)), -1, np.intp)
        for own, origin in zip(predictors, origins, strict=True):
            own[: len(origin)] = origin
        return cls(predictors, sizes, np.cumsum(1 << sizes) - (1 << sizes))

    @property
    def inputs(self) -> Positions:
        """The input that each entry belongs to."""
        return np.repeat(np.arange(len(self.sizes)), 1 << self.sizes)

    def entries(self, coalitions: Flags) -> Positions:
        """Coalition x input, from coalition x predictor."""
        bits = (self.predictors >= 0) << np.arange(self.predictors.shape[1])
        return self.starts + (coalitions[:, self.predictors] * bits).sum(axis=2)

    def shares(self, n_predictors: int) -> Matrix:
        """Entry x predictor: what takes a term for each entry to their sum's Shapley values."""
        shares = np.zeros((len(self.inputs), n_predictors))
        for own, size, start in zip(*self, strict=True):
            shares[start : start + (1 << size), own[:size]] = shapley_weights(size)
        return shares


def all_coalitions(size: int) -> Flags:
    """Coalition x predictor, in the order of an input's entries."""
    return (np.arange(1 << size)[:, None] >> np.arange(size) & 1).astype(bool)


def shapley_weights(size: int) -> Matrix:
    """Coalition x predictor: what takes the scores of `all_coalitions` to Shapley values."""
    is_in = all_coalitions(size)
    by_others = np.array([1 / (size * comb(size - 1, others)) for others in range(size)])
    return np.where(is_in, 1, -1) * by_others[is_in.sum(axis=1, keepdims=True) - is_in]
