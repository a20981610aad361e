"""The gradient boosting estimator."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from scipy.special import log_expit
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Flags, Floats, Ints, Labels, Matrix, Rows
from labimbalance._numeric.jit import for_reading
from labimbalance._numeric.streams import Seed, child_seed, fixed_seed
from labimbalance.errors import check_count, check_positive, must_be
from labimbalance.models.boosting._kernel import GRID_STEP, N_BINS, bin_columns, boost, workspace
from labimbalance.models.log_odds import LogOddsClassifier
from labimbalance.models.tree_sum import TreeSum

_DEEPEST = 10
_FEWEST_TRIED = 4
_SAMPLES = 20_000  # Each tree's sample of rows is one of this many.


@dataclass(repr=False, eq=False)
class Boosting(LogOddsClassifier):
    """Gradient boosting of symmetric trees, with defaults that suit a few hundred cases.

    Each column is cut into at most 128 bins, half at the quantiles of the rarest class, which often
    lies in a tail. A tree chooses among four random cuts of each column that it may use, and is
    grown on the rows that are still hard to predict, with a weighted sample of the rest. With more
    than two classes, each is modelled against the rest.

    Parameters
    ----------
    n_estimators : int, default 400
        The number of trees.
    learning_rate : float, default 0.05
        The share of each tree's correction that is applied. A lower rate needs more trees.
    max_depth : int, default 5
        The number of splits from a tree's root to each leaf.
    l2 : float, default 10
        Shrinks leaves that rest on few cases.
    max_features : float, default 0.2
        The share of the columns that each tree may use; at least four of them.
    class_weight : dict or "balanced", optional
        A weight for each class. "balanced" makes the classes count equally.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    feature_importances_ : ndarray
        Each column's share of the loss that the splits removed.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> boosting = li.models.Boosting(100, class_weight="balanced", random_state=0).fit(X, y)
    >>> boosting.predict(new).tolist()
    ['Negative', 'Positive']
    """

    n_estimators: int = 400
    _: KW_ONLY
    learning_rate: float = 0.05
    max_depth: int = 5
    l2: float = 10.0
    max_features: float = 0.2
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
        bin_columns(columns, edges, bins := np.zeros(columns.shape, np.uint8))
        weights = class_weights(self.class_weight, self.classes_, codes)[codes]

        modelled = [1] if len(self.classes_) == 2 else range(len(self.classes_))
        odds = np.array([weights[codes == c].sum() / weights[codes != c].sum() for c in modelled])
        seed = fixed_seed(self.random_state)
        grown = [
            self._grow(bins, codes == code, weights, start, child_seed(seed, code))
            for code, start in zip(modelled, odds, strict=True)
        ]
        variables, last_bins, steps, gains = (np.stack(x, 1) for x in zip(*grown, strict=True))
        self.intercept_ = np.log(odds)
        self.trees_ = _as_tree_sum(variables, edges[variables, last_bins], steps)
        gains = np.bincount(origins[variables].ravel(), gains.ravel(), len(self.columns_.names))
        self.feature_importances_ = gains / (gains.sum() or 1)
        return self

    def _grow(
        self, bins: Ints, is_case: Flags, weights: Floats, odds: float, seed: int
    ) -> tuple[Ints, Ints, Matrix, Matrix]:
        """One class's trees. The first ones are the same however many follow."""
        (n_columns, n_rows), n_trees, depth = bins.shape, self.n_estimators, self.max_depth
        n_tried = min(n_columns, max(math.ceil(self.max_features * n_columns), _FEWEST_TRIED))
        generator = np.random.default_rng(seed)
        uniforms = generator.random(n_rows + _SAMPLES, np.float32)
        draws = generator.random((n_trees, n_columns + n_tried + 1))
        tried = draws[:, :n_columns].argsort(axis=1)[:, :n_tried].copy()
        shifts = (draws[:, n_columns:-1] * GRID_STEP).astype(np.uint8)
        starts = (draws[:, -1] * _SAMPLES).astype(np.int64)
        variables, last_bins = np.full((n_trees, depth), -1), np.zeros((n_trees, depth), np.int64)
        grown = variables, last_bins, np.zeros((n_trees, 2**depth)), np.zeros((n_trees, depth))
        rows = bins, is_case.astype(np.float32), weights, np.full(n_rows, odds, np.float32)
        settings = float(self.learning_rate), float(self.l2), tried, shifts, uniforms, starts
        boost(*rows, *settings, *grown, *workspace(n_rows, n_tried, depth))
        return grown

    def _log_odds(self, X: Rows) -> Matrix:
        return self._log_odds_after(X, None)[0]

    def decision_function_after(self, X: Rows, n_estimators: Sequence[int]) -> Floats:
        """The `decision_function` of the models that stop early, one after another.

        Parameters
        ----------
        X : array or DataFrame
            The rows to score.
        n_estimators : list of int
            Rising numbers of trees, up to the number fitted.

        Returns
        -------
        ndarray
            For each number of trees, the log-odds of each row.

        Examples
        --------
        >>> boosting.decision_function_after(new, [10, 50, 100]).shape
        (3, 2)
        """
        check_is_fitted(self)
        most = len(self.trees_.roots) // len(self.intercept_)
        if (np.diff([0, *n_estimators, most]) < 0).any():
            raise must_be("n_estimators", f"rising numbers up to {most}", n_estimators)
        odds = self._log_odds_after(X, np.multiply(n_estimators, len(self.intercept_)))
        return odds[..., 0] if odds.shape[2] == 1 else odds

    def _log_odds_after(self, X: Rows, stops: Ints | None) -> Floats:
        values = encode_new_rows(self, X)
        odds = self.trees_.after(self.columns_.indicators(values)[0], stops) + self.intercept_
        return odds if odds.shape[2] == 1 else log_expit(odds)


def _bin_edges(column: Floats, is_rare: Flags) -> Floats:
    """Where there are few, each is repeated, so that a grid falls on all of them alike."""
    ordered, rare = np.sort(column), np.sort(column[is_rare])
    lows = ordered[:-1][ordered[1:] > ordered[:-1]]
    if len(lows) >= N_BINS:
        shares = np.arange(1, N_BINS // 2) / (N_BINS // 2)
        lows = np.unique([part[(shares * len(part)).astype(int)] for part in (ordered, rare)])
        lows = lows[lows < ordered[-1]]
    if not len(lows):
        return np.full(N_BINS - 1, np.inf)
    lows = lows[np.arange(N_BINS - 1) * len(lows) // (N_BINS - 1)]
    # Just past the midpoint, where no result can sit and change sides with its units.
    return lows + (ordered[ordered.searchsorted(lows, "right")] - lows) * 0.500001


def _as_tree_sum(variables: Ints, cuts: Floats, steps: Floats) -> TreeSum:
    """Arrays are round x modelled class x level, or x leaf. Each tree becomes a heap."""
    n_outputs = variables.shape[1]
    variables, cuts, steps = (x.reshape(-1, x.shape[2]) for x in (variables, cuts, steps))
    depths = (variables >= 0).sum(axis=1)
    sizes = 2 ** (depths + 1) - 1
    roots, trees = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
    nodes = np.arange(len(trees))
    places = nodes - roots[trees]
    is_leaf = places >= sizes[trees] // 2
    levels = np.where(is_leaf, 0, np.frexp(places + 1)[1] - 1)
    outputs, owners = np.zeros((len(nodes), n_outputs)), trees[is_leaf]
    outputs[is_leaf, owners % n_outputs] = steps[owners, places[is_leaf] - sizes[owners] // 2]
    children = [np.where(is_leaf, nodes, nodes + places + side) for side in (1, 2)]
    return TreeSum(
        variables=np.where(is_leaf, 0, variables[trees, levels]).astype(np.uint32),
        cuts=np.where(is_leaf, 0, cuts[trees, levels]),
        children=np.column_stack(children).astype(np.uint32),
        outputs=outputs,
        roots=roots.astype(np.uint32),
        depths=depths.astype(np.uint32),
    )
