"""The random forest estimator."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.classes import ClassWeight, learn_classes, values_by_class
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._core.tags import LabMixin, LabTags
from labimbalance._numeric.arrays import Codes, Floats, Labels, Rows
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_count, check_positive, must_be
from labimbalance.models.forest.growth import grow_forest, prepare_training, usual_rules

SampleSize = int | dict[Any, int] | Literal["balanced"] | None


@dataclass(repr=False, eq=False)
class RandomForest(ClassifierMixin, LabMixin, BaseEstimator):
    """Breiman's random forest, with the rules and defaults of R's randomForest.

    Categorical columns are split by subsets of their levels, and ordered ones by their order.

    Parameters
    ----------
    n_estimators : int, default 500
        The number of trees.
    max_features : int, optional
        Columns tried at each node (R's `mtry`). By default the square root of their number.
    node_size : int, default 1
        A node with this many distinct rows or fewer is not split.
    max_leaves : int, optional
        The most leaves that a tree may have. By default there is no limit.
    sample_size : int, dict or "balanced", optional
        Rows drawn for each tree: in all, or by class. "balanced" draws as many from each class as
        the rarest has. By default all rows, or 63.2% of them without replacement.
    replace : bool, default True
        Whether a tree may draw the same row more than once.
    class_priors : dict or "balanced", optional
        The share of the total weight that each class carries (R's `classwt`).
    oob_score : bool, default True
        Count out-of-bag votes. With small samples from a large table, this is most of the time.
    permutation_importance : bool, default False
        Also measure the out-of-bag accuracy lost by shuffling each column.
    n_jobs : int, optional
        Threads. The forest is the same for any number.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    importances_ : DataFrame
        `mean_decrease_gini` by column, on R's scale. With `permutation_importance`, also
        `mean_decrease_accuracy`, its standard error, and the decrease within each class.
    feature_importances_ : ndarray
        Mean decrease in Gini impurity, as shares that sum to 1.
    oob_votes_ : ndarray
        For each training row and class, the votes of the trees that did not draw that row.
    oob_decision_function_ : ndarray
        Those votes as shares; NaN for a row that every tree drew.
    oob_score_ : float
        Accuracy of those votes.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> forest = li.models.RandomForest(100, sample_size="balanced", random_state=0).fit(X, y)
    >>> forest.predict(new).tolist()
    ['Negative', 'Positive']
    """

    n_estimators: int = 500
    _: KW_ONLY
    max_features: int | None = None
    node_size: int = 1
    max_leaves: int | None = None
    sample_size: SampleSize = None
    replace: bool = True
    class_priors: ClassWeight = None
    oob_score: bool = True
    permutation_importance: bool = False
    n_jobs: int | None = None
    random_state: Seed = None

    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Grow the forest, and count its out-of-bag votes."""
        codes = self._grow(X, y, importance_only=False)
        if not self.oob_score:
            return self
        self.oob_votes_ = self.forest_.tallies.oob_votes
        n_votes = self.oob_votes_.sum(axis=1, keepdims=True)
        self.oob_decision_function_ = self.oob_votes_ / np.where(n_votes > 0, n_votes, np.nan)
        is_right = (self.oob_votes_.argmax(axis=1) == codes)[n_votes[:, 0] > 0]
        self.oob_score_ = float(is_right.mean()) if len(is_right) else math.nan
        return self

    def _grow(self, X: Rows, y: Labels, *, importance_only: bool) -> Codes:
        check_count("n_estimators", self.n_estimators)
        check_count("node_size", self.node_size)
        if self.max_features is not None:
            check_count("max_features", self.max_features)
        if self.max_leaves is not None:
            check_count("max_leaves", self.max_leaves, minimum=2)
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        counts = np.bincount(codes)
        sizes = self._sample_sizes(counts)
        strata = codes if len(sizes) > 1 else None
        data = prepare_training(values, self.columns_, codes, self._weights(counts), sizes, strata)
        rules = usual_rules(data, self.max_features, self.node_size, self.max_leaves, self.replace)
        permute = bool(self.permutation_importance)
        out_of_bag = permute or bool(self.oob_score and not importance_only)
        rules = rules._replace(
            keep_trees=not importance_only, out_of_bag=out_of_bag, permute=permute
        )
        seed = fixed_seed(self.random_state)
        self.forest_ = grow_forest(data, rules, self.n_estimators, seed, self.n_jobs)
        return codes

    def _sample_sizes(self, counts: Codes) -> list[int]:
        n_rows = int(counts.sum())
        if self.sample_size is None:
            return [n_rows if self.replace else math.ceil(0.632 * n_rows)]
        if self.sample_size == "balanced":
            return [int(counts.min())] * len(counts)
        if isinstance(self.sample_size, dict):
            sizes = values_by_class("sample_size", self.sample_size, self.classes_, counts).tolist()
            limits = counts.tolist()
        else:
            sizes, limits = [self.sample_size], [n_rows]
        sizes = [check_count("sample_size", size) for size in sizes]
        for size, limit in zip(sizes, limits, strict=True):
            if size > limit:
                raise InputError(
                    f"{arg('sample_size')} asks for {size} rows out of {limit}.", "Lower it."
                )
        return sizes

    def _weights(self, counts: Codes) -> Floats:
        if self.class_priors is None:
            return np.ones(len(counts))
        if self.class_priors == "balanced":
            priors = np.ones(len(counts))
        elif isinstance(self.class_priors, dict) and len(self.class_priors) == len(counts):
            priors = values_by_class("class_priors", self.class_priors, self.classes_, 0)
        else:
            wanted = f"'balanced', or a dict with a share for each of {self.classes_.tolist()}"
            raise must_be("class_priors", wanted, self.class_priors)
        for prior in priors.tolist():
            check_positive("class_priors", prior)
        return priors / priors.sum() * counts.sum() / counts

    @property
    def feature_importances_(self) -> Floats:
        check_is_fitted(self)
        decrease = np.maximum(self.forest_.mean_decrease_gini, 0)
        return decrease / (decrease.sum() or 1)

    @property
    def importances_(self) -> pd.DataFrame:
        check_is_fitted(self)
        measures = {"mean_decrease_gini": self.forest_.mean_decrease_gini}
        if self.permutation_importance:
            means, errors = self.forest_.mean_decrease_accuracy()
            measures["mean_decrease_accuracy"] = means[:, -1]
            measures["mean_decrease_accuracy_se"] = errors[:, -1]
            for code, label in enumerate(self.classes_):
                measures[f"mean_decrease_accuracy_in_{label}"] = means[:, code]
        return pd.DataFrame(measures, index=list(self.columns_.names))

    def predict_proba(self, X: Rows) -> Floats:
        """The share of the trees that vote for each class."""
        values = encode_new_rows(self, X)
        return self.forest_.votes(values, self.n_jobs) / self.forest_.n_trees

    def predict(self, X: Rows) -> NDArray[Any]:
        """The class with most votes. A tie goes to the earlier class, so that calls repeat."""
        shares = self.predict_proba(X)
        return self.classes_[shares.argmax(axis=1)]

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()
        tags.class_weight = "class_priors"
        tags.balances = isinstance(self.sample_size, str | dict)
        return tags
