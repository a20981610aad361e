"""Variable selection by forest importance."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, Self

import numpy as np

from labimbalance._core.classes import learn_classes
from labimbalance._core.columns import learn_names
from labimbalance._core.filters import ColumnFilter
from labimbalance._numeric.arrays import Labels, Rows
from labimbalance._numeric.streams import Seed
from labimbalance.errors import InputError, arg, check_choice, check_count
from labimbalance.models.forest.estimator import RandomForest, SampleSize

_MEASURES = {"gini": "mean_decrease_gini", "permutation": "mean_decrease_accuracy"}


@dataclass(repr=False, eq=False)
class ForestSelector(ColumnFilter):
    """Keep the columns that a random forest finds most important.

    Parameters
    ----------
    n_features : int, default 5
        Columns to keep. A categorical column counts once. A narrower table is kept whole.
    n_estimators : int, default 500
        The number of trees.
    importance : "gini" or "permutation", default "gini"
        Whether a column is judged by the Gini impurity that it removes, or by the accuracy that is
        lost when it is shuffled.
    sample_size : int, dict or "balanced", optional
        As in `RandomForest`.
    max_per_class : int, optional
        Draw at most this many rows of each class for a tree, in place of `sample_size`.
    n_jobs : int, optional
        The number of processor cores to use; -1 for all.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    importances_ : Series
        Mean decrease in Gini impurity, or in out-of-bag accuracy, by column.
    selected_ : list
        The names of the columns kept, most important first.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Sex", "AST (U/L)", "Sodium (mmol/L)"]], data["HBsAg"]
    >>> li.models.ForestSelector(1, n_estimators=100, random_state=0).fit(X, y).selected_
    ['AST (U/L)']
    """

    n_features: int = 5
    _: KW_ONLY
    n_estimators: int = 500
    importance: Literal["gini", "permutation"] = "gini"
    sample_size: SampleSize = None
    max_per_class: int | None = None
    n_jobs: int | None = None
    random_state: Seed = None

    _needs_y = True
    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Grow a forest, and rank the columns."""
        check_count("n_features", self.n_features)
        check_choice("importance", self.importance, _MEASURES)
        forest = RandomForest(
            self.n_estimators,
            sample_size=self._sample_size(X, y),
            permutation_importance=self.importance == "permutation",
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        )
        forest._grow(X, y, importance_only=True)  # Spares the cost of keeping the trees.
        self.importances_ = forest.importances_[_MEASURES[self.importance]]
        learn_names(self, X)
        best = np.argsort(-self.importances_.to_numpy(), kind="stable")[: self.n_features]
        self.selected_ = [forest.columns_.names[position] for position in best]
        self.support_ = np.zeros(len(self.importances_), bool)
        self.support_[best] = True
        return self

    def _sample_size(self, X: Rows, y: Labels) -> SampleSize:
        if self.max_per_class is None:
            return self.sample_size
        most = check_count("max_per_class", self.max_per_class)
        if self.sample_size is not None:
            raise InputError(f"Give either {arg('sample_size')} or {arg('max_per_class')}.")
        classes, codes = learn_classes(self, y, len(X))
        counts = np.bincount(codes)
        sizes = dict(zip(classes.tolist(), np.minimum(counts, most).tolist(), strict=True))
        return sizes if counts.max() > most else None
