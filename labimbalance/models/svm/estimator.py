"""The support vector machine estimator."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from typing import Self

import numpy as np

from labimbalance._core.arguments import check_number
from labimbalance._core.bases import ScoringClassifier
from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Flags, Floats, Labels, Matrix, Rows
from labimbalance._numeric.scaling import standardising
from labimbalance.errors import InputError, arg, check_choice, check_count, check_positive
from labimbalance.models.svm._landmarks import solve_on_landmarks
from labimbalance.models.svm._solver import solve_exactly
from labimbalance.models.svm.kernels import KERNELS, Kernel, KernelName


@dataclass(repr=False, eq=False)
class SVM(ScoringClassifier):
    """A support vector classifier with the defaults and scaling of R's e1071.

    Numeric and ordered columns are standardised. An unordered category becomes one unscaled 0/1
    column for each level. A column that is constant in training is ignored.

    With two classes, a positive `decision_function` means the second of `classes_`.

    Parameters
    ----------
    cost : float, default 1
        The penalty for a training row on the wrong side. Higher follows the training rows more
        closely.
    gamma : float, optional
        Higher makes each training row's influence more local. By default 1 over the number of
        columns, counting each level of a category.
    kernel : "radial", "linear", "polynomial" or "sigmoid", default "radial"
        The shape of the boundary between the classes.
    degree : int, default 3
        The degree of a polynomial kernel.
    coef0 : float, default 0
        The constant in a polynomial or sigmoid kernel.
    class_weight : dict or "balanced", optional
        Multiplies the cost of errors in each class. "balanced" gives the classes equal totals.
    scale : bool or sequence of bool, default True
        Whether to standardise, for all columns or for each.
    tolerance : float, default 0.001
        How near to the exact solution the fit must come.
    shrinking : bool, default True
        Whether to save time by setting aside rows that no longer affect the solution.
    exact_up_to : int, optional
        With more training rows than this, approximate the kernel from about 512 of them, so that
        time grows only in step with the rows. By default the solution is always exact.

    Attributes
    ----------
    support_ : ndarray
        Positions of the training rows that are support vectors, or landmarks.
    class_order_ : ndarray
        Positions in `classes_`, in order of first appearance in the training rows.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> svm = li.models.SVM(class_weight="balanced").fit(X, y)
    >>> svm.predict(new).tolist()
    ['Negative', 'Positive']
    """

    cost: float = 1.0
    gamma: float | None = None
    _: KW_ONLY
    kernel: KernelName = "radial"
    degree: int = 3
    coef0: float = 0.0
    class_weight: ClassWeight = None
    scale: bool | Sequence[bool] = True
    tolerance: float = 0.001
    shrinking: bool = True
    exact_up_to: int | None = None

    _calls_follow_score = True
    _takes_encoded = True
    _row_limit = "exact_up_to"

    def fit(self, X: Rows, y: Labels) -> Self:
        """Scale the columns, and find the support vectors."""
        check_choice("kernel", self.kernel, KERNELS)
        check_positive("cost", self.cost)
        check_positive("tolerance", self.tolerance)
        check_count("degree", self.degree)
        check_number("coef0", self.coef0)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)
        if self.exact_up_to is not None:
            check_count("exact_up_to", self.exact_up_to)
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        design, origins = self.columns_.indicators(values)
        self.centres_, self.multipliers_ = standardising(design, self._scaled_columns()[origins])
        design = np.ascontiguousarray((design - self.centres_) * self.multipliers_)
        gamma = 1 / design.shape[1] if self.gamma is None else float(self.gamma)
        self.kernel_ = Kernel(self.kernel, gamma, int(self.degree), float(self.coef0))
        if self.kernel_.overflows(design):
            name = self.columns_.names[origins[np.abs(design).max(axis=0).argmax()]]
            raise InputError(
                f"The {self.kernel} kernel overflows on these columns, "
                f"of which {name!r} is the largest.",
                f"Set {arg('scale', True)}, or lower {arg('gamma')} or {arg('degree')}.",
                column=name,
            )
        # The solver stops near the optimum, at a point that depends on which class comes first.
        self.class_order_ = np.unique(codes, return_index=True)[1].argsort()
        weights = class_weights(self.class_weight, self.classes_, codes)[self.class_order_]
        labels = self.class_order_.argsort()[codes]
        costs = self.cost * weights
        if self.approximates(len(design)):
            solution = solve_on_landmarks(design, labels, costs, self.kernel_)
        else:
            settings = float(self.tolerance), bool(self.shrinking)
            solution = solve_exactly(design, labels, costs, self.kernel_, *settings)
        self.support_, self.pair_weights_, self.pair_intercepts_ = solution
        self.support_vectors_ = design[self.support_]
        return self

    @property
    def holds_rows(self) -> bool:
        """Whether `support_vectors_` are training rows."""
        return True

    def approximates(self, n_rows: int) -> bool:
        """Internal: whether a fit on this many rows is approximate."""
        return self.exact_up_to is not None and n_rows > self.exact_up_to

    def _scaled_columns(self) -> Flags:
        if np.ndim(self.scale) and np.shape(self.scale) != self.columns_.is_nominal.shape:
            raise InputError(
                f"{arg('scale')} has {np.size(self.scale)} entries "
                f"for {len(self.columns_.names)} columns.",
                "Give one for each column, or a single True or False.",
            )
        return np.asarray(self.scale, bool) & ~self.columns_.is_nominal

    def pairwise_decision_values(self, X: Rows) -> Matrix:
        """The decision value for each pair of classes, with R's sign.

        Parameters
        ----------
        X : DataFrame or array
            The rows to score.

        Returns
        -------
        ndarray
            A column for each pair of `class_order_`, which is positive for the pair's first class.

        Examples
        --------
        >>> svm.pairwise_decision_values(new).round(1)
        array([[ 1.2],
               [-1. ]])
        """
        values = encode_new_rows(self, X)
        sums = self.kernel_.weighted_sums(
            self.columns_.indicators(values)[0],
            (self.centres_, self.multipliers_),
            self.support_vectors_,
            self.pair_weights_,
        )
        return sums + self.pair_intercepts_

    def decision_function(self, X: Rows) -> Floats:
        """With two classes, a score that is positive for `classes_[1]`.

        With more, each class's one-against-one wins, plus a fraction that settles ties.
        """
        values = self.pairwise_decision_values(X)
        if len(self.classes_) == 2:
            return values[:, 0] if self.class_order_[0] == 1 else -values[:, 0]
        wins, margins = np.zeros((2, len(values), len(self.classes_)))
        pairs = combinations(self.class_order_, 2)
        for value, (first, second) in zip(values.T, pairs, strict=True):
            wins[:, first] += value > 0
            wins[:, second] += value <= 0
            margins[:, first] += value
            margins[:, second] -= value
        return wins + np.arctan(margins) / 4
