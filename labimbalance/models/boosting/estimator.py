"""The gradient boosting estimator."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Flags, Floats, Labels, Matrix, Rows
from labimbalance._numeric.jit import for_reading
from labimbalance._numeric.streams import Seed, fixed_seed, new_stream
from labimbalance.errors import check_count, check_positive, must_be
from labimbalance.models._log_odds import LogOddsClassifier
from labimbalance.models.boosting._kernel import N_BINS, bin_columns, boost
from labimbalance.models.tree_sum import TreeSum

_DEEPEST = 10
_FEWEST_TRIED = 4


@dataclass(repr=False, eq=False)
class Boosting(LogOddsClassifier):
    """Gradient boosting of shallow trees, with defaults that suit a few hundred cases.

    Each column is cut into at most 128 bins, half at the quantiles of the rarest class, which often
    lies in a tail. With more than two classes, each is modelled against the rest.

    Parameters
    ----------
    n_estimators : int, default 200
    learning_rate : float, default 0.04
    max_depth : int, default 4
    l2 : float, default 10
        Shrinks leaves that rest on few cases.
    max_features : float, default 0.3
        The share of the columns that each tree may use; at least four of them.
    class_weight : dict or "balanced", optional
    random_state : int, optional

    Attributes
    ----------
    feature_importances_ : ndarray
        Each column's share of the loss that the splits removed.
    """

    n_estimators: int = 200
    _: KW_ONLY
    learning_rate: float = 0.04
    max_depth: int = 4
    l2: float = 10.0
    max_features: float = 0.3
    class_weight: ClassWeight = None
    random_state: Seed = None

    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Bin the columns, and grow the trees."""
        check_count("n_estimators", self.n_estimators)
        check_count("max_depth", self.max_depth)
        for name in ("learning_rate", "l2", "max_features"):
            check_positive(name, getattr(self, name))
        for name, most in (("max_depth", _DEEPEST), ("max_features", 1)):
            if getattr(self, name) > most:
                raise must_be(name, f"at most {most}", getattr(self, name))
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        design, origins = self.columns_.indicators(values)
        columns = for_reading(design.T)
        is_rare = codes == np.bincount(codes).argmin()
        edges = np.array([_bin_edges(column, is_rare) for column in columns])
        bins, n_cuts = bin_columns(columns, edges), np.isfinite(edges).sum(axis=1)
        n_tried = min(len(bins), max(math.ceil(self.max_features * len(bins)), _FEWEST_TRIED))
        weights = class_weights(self.class_weight, self.classes_, codes)[codes]

        modelled = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        shape = len(modelled), self.n_estimators, 2 ** (self.max_depth + 1) - 1
        variables, last_bins, steps = np.full(shape, -1), np.zeros(shape, np.int64), np.zeros(shape)
        gains, seed = np.zeros(len(bins)), fixed_seed(self.random_state)
        odds = np.array([weights[codes == c].sum() / weights[codes != c].sum() for c in modelled])
        for i, code in enumerate(modelled):
            data = bins, n_cuts, (codes == code).astype(np.float64), weights, odds[i]
            settings = n_tried, float(self.learning_rate), float(self.l2), new_stream(seed, code)
            boost(*data, *settings, variables[i], last_bins[i], steps[i], gains)
        self.intercept_ = np.log(odds)
        self.trees_ = _from_heaps(variables, edges[variables, last_bins], steps, self.max_depth)
        self.feature_importances_ = np.bincount(origins, gains) / (gains.sum() or 1)
        return self

    def _log_odds(self, X: Rows) -> Matrix:
        values = encode_new_rows(self, X)
        odds = self.trees_(self.columns_.indicators(values)[0]) + self.intercept_
        return odds if odds.shape[1] == 1 else log_expit(odds)


def _bin_edges(column: Floats, is_rare: Flags) -> Floats:
    ordered, rare = np.sort(column), np.sort(column[is_rare])
    lows = ordered[:-1][ordered[1:] > ordered[:-1]]
    if len(lows) >= N_BINS:
        shares = np.arange(1, N_BINS // 2) / (N_BINS // 2)
        lows = np.unique([part[(shares * len(part)).astype(int)] for part in (ordered, rare)])
        lows = lows[lows < ordered[-1]]
    highs = ordered[ordered.searchsorted(lows, "right")]
    edges = np.full(N_BINS - 1, np.inf)
    # Just past the midpoint, where no result can sit and change sides with its units.
    edges[: len(lows)] = lows + (highs - lows) * 0.500001
    return edges


def _from_heaps(variables: NDArray[np.int64], cuts: Matrix, steps: Matrix, depth: int) -> TreeSum:
    """Arrays are modelled class x tree x heap node."""
    n_outputs, _, n_nodes = variables.shape
    nodes = np.arange(variables.size)
    is_leaf = variables.reshape(-1, 1) < 0
    children = np.where(is_leaf, nodes[:, None], (nodes + nodes % n_nodes)[:, None] + [1, 2])
    outputs = np.zeros((variables.size, n_outputs))
    outputs[nodes, nodes // variables[0].size] = steps.ravel()
    return TreeSum(
        variables=np.maximum(variables.ravel(), 0).astype(np.uint32),
        cuts=np.where(is_leaf[:, 0], 0, cuts.ravel()),
        children=children.astype(np.uint32),
        outputs=outputs,
        roots=nodes[::n_nodes].astype(np.uint32),
        depths=np.full(variables.size // n_nodes, depth, np.uint32),
    )
