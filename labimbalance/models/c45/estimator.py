"""The C4.5 estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._core.tags import LabMixin
from labimbalance._numeric.arrays import Floats, Labels, Rows
from labimbalance.errors import InputError, arg, check_choice, check_count, check_positive
from labimbalance.models.c45._text import rule_table, tree_text
from labimbalance.models.c45.growth import build_tree, prepare_cases


@dataclass(repr=False, eq=False)
class C45Tree(ClassifierMixin, LabMixin, BaseEstimator):
    """Quinlan's C4.5 decision tree, release 8, with the defaults of Weka's J48.

    An unordered category gets a branch for each level. Numbers and ordered categories are cut in
    two, at a value seen in training. A row with a missing value goes down every branch in
    proportion, so no imputer is needed. Nothing is random.

    With a rare outcome, pruning can leave one leaf that calls everyone negative. Balance the
    classes, or weight them.

    Parameters
    ----------
    confidence : float, default 0.25
        Above 0 and at most 0.5. The lower, the harder the pruning (J48's -C).
    min_leaf : int, default 2
        A test needs two branches with this many cases (-M).
    prune : bool, default True
        False is J48's -U.
    subtree_raising : bool, default True
        Whether pruning may put a node's largest branch in its place. False is -S.
    laplace : bool, default False
        Add one case of each class to a leaf's probabilities, so that none is 0 or 1 (-A).
    class_weight : dict or "balanced", optional
        Relative weights by class. They are scaled so that the mean row counts as one case.

    Attributes
    ----------
    n_leaves_, n_nodes_ : int
        The size of the tree.
    feature_importances_ : ndarray
        Each column's share of the information that the tree gains on its training cases.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> tree = li.models.C45Tree(min_leaf=100, class_weight="balanced").fit(X, y)
    >>> tree.n_leaves_
    2
    """

    confidence: float = 0.25
    _: KW_ONLY
    min_leaf: int = 2
    prune: bool = True
    subtree_raising: bool = True
    laplace: bool = False
    class_weight: ClassWeight = None

    _allows_gaps = True
    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Grow the tree, and prune it."""
        check_positive("confidence", self.confidence)
        if self.confidence > 0.5:
            raise InputError(
                f"{arg('confidence')} must be at most 0.5, not {self.confidence!r}.",
                f"For a larger tree, use {arg('prune', False)}.",
            )
        check_count("min_leaf", self.min_leaf)
        for flag in ("prune", "subtree_raising", "laplace"):
            check_choice(flag, getattr(self, flag), (True, False, np.True_, np.False_))
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        weights = class_weights(self.class_weight, self.classes_, codes)
        weights *= len(codes) / (weights @ np.bincount(codes))
        self.tree_ = build_tree(
            prepare_cases(values, self.columns_, codes, weights, self.min_leaf),
            float(self.confidence) if self.prune else None,
            bool(self.subtree_raising),
            bool(self.laplace),
        )
        self.n_nodes_ = len(self.tree_.nodes)
        self.n_leaves_ = int((self.tree_.nodes["n_branches"] == 0).sum())
        return self

    def predict_proba(self, X: Rows) -> Floats:
        """The class shares of the training cases in each row's leaf, or leaves."""
        values = encode_new_rows(self, X)
        return self.tree_.predict(values)

    def predict(self, X: Rows) -> NDArray[Any]:
        """The likeliest class. A tie goes to the earlier one."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def to_text(self) -> str:
        """The tree, written out as Weka's J48 writes it.

        Returns
        -------
        str
            A line for each branch. A leaf shows its class, and then (cases/errors).

        Examples
        --------
        >>> print(tree.to_text())
        ALT (U/L) <= 32: Negative (198.33/35)
        ALT (U/L) > 32: Positive (301.67/86.67)
        """
        check_is_fitted(self, "tree_")
        return tree_text(self.tree_, self.columns_, self.classes_)

    def rules(self) -> pd.DataFrame:
        """The path to each leaf, as a rule. A row with no missing value meets exactly one.

        Returns
        -------
        DataFrame
            For each leaf: its `rule`, `prediction`, `cases`, `errors` and `probability`. The counts
            are weighted training cases.

        Examples
        --------
        >>> tree.rules()[["rule", "prediction"]]
                      rule prediction
        0  ALT (U/L) <= 32   Negative
        1   ALT (U/L) > 32   Positive
        """
        check_is_fitted(self, "tree_")
        return rule_table(self.tree_, self.columns_, self.classes_)

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self, "tree_")
        counts, parents = self.tree_.counts[1:], self.tree_.parents
        own, inherited = (
            weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
            for weights in (counts, self.tree_.counts[parents])
        )
        gains = (xlogy(counts, own) - xlogy(counts, inherited)).sum(axis=1).clip(0)
        summed = np.bincount(self.tree_.nodes["variable"][parents], gains, len(self.columns_.names))
        return summed / (summed.sum() or 1)
