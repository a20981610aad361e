"""Logistic regression with a smooth curve for each measurement."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, has_two_values, learn_columns
from labimbalance._numeric.arrays import Labels, Matrix, Rows
from labimbalance._numeric.jit import for_reading
from labimbalance._numeric.logistic import logistic_coefficients
from labimbalance._numeric.quantiles import quantiles_of_sorted
from labimbalance._numeric.scaling import standardising
from labimbalance._numeric.splines import spline_terms
from labimbalance.errors import check_count, check_positive
from labimbalance.models.log_odds import LogOddsClassifier

_ROWS_PER_BLOCK = 1000


@dataclass(repr=False, eq=False)
class SplineLogistic(LogOddsClassifier):
    """Logistic regression on restricted cubic splines, so that high and low can both mean risk.

    Knots lie at the mean of the classes' quantiles, so a rare class in a tail gets its share. A
    result beyond the training range counts as the nearest end. Skewed analytes fit best after
    `NormalScores`.

    Parameters
    ----------
    n_knots : int, default 4
        The points at which each measurement's curve may bend.
    l2 : float, default 10
        The ridge penalty on the standardised terms.
    class_weight : dict or "balanced", optional
        A weight for each class. "balanced" makes the classes count equally.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> li.models.SplineLogistic().fit(X, y).predict_proba(new).round(2)
    array([[0.98, 0.02],
           [0.73, 0.27]])
    """

    n_knots: int = 4
    _: KW_ONLY
    l2: float = 10.0
    class_weight: ClassWeight = None

    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Place the knots, and fit the regression."""
        check_count("n_knots", self.n_knots, minimum=3)
        check_positive("l2", self.l2)
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        design = self.columns_.indicators(values)[0]
        shares = np.linspace(0.05, 0.95, self.n_knots)
        by_class = [np.sort(design.T.compress(codes == c, 1)) for c in range(len(self.classes_))]
        knots = np.mean([quantiles_of_sorted(each, shares) for each in by_class], axis=0).T
        self.curved_ = np.flatnonzero(
            (np.diff(knots, axis=0) > 0).all(axis=0) & ~has_two_values(design)
        )
        self.knots_ = knots[:, self.curved_]
        self.limits_ = np.array([design.min(axis=0), design.max(axis=0)])
        terms = self._terms(design)
        centres, multipliers = standardising(terms[1:].T)
        terms[1:] -= centres[:, None]
        terms[1:] *= multipliers[:, None]
        weights = class_weights(self.class_weight, self.classes_, codes)[codes]
        if len(self.classes_) == 2:
            found = logistic_coefficients(
                terms, codes.astype(float), weights=weights, ridge=self.l2
            )
            intercepts, slopes = found[:1], found[None, 1:]
        else:
            solver = LogisticRegression(C=1 / self.l2, solver="newton-cholesky")
            solver.fit(terms[1:].T, codes, weights)
            intercepts, slopes = solver.intercept_, solver.coef_
        self.coefficients_ = (slopes * multipliers).T
        self.intercept_ = intercepts - centres @ self.coefficients_
        return self

    def _terms(self, design: Matrix) -> Matrix:
        parts = design.T, self.limits_, self.curved_, self.knots_
        return spline_terms(*map(for_reading, parts))

    def _log_odds(self, X: Rows) -> Matrix:
        values = encode_new_rows(self, X)
        odds = [
            self._terms(self.columns_.indicators(block)[0])[1:].T @ self.coefficients_
            for block in np.array_split(values, len(values) // _ROWS_PER_BLOCK + 1)
        ]
        return np.concatenate(odds) + self.intercept_
