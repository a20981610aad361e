"""Logistic regression with a smooth curve for each measurement."""

from typing import Any, Literal, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from labimbalance._classes import class_weights, learn_classes
from labimbalance._columns import Matrix, encode_new_rows, has_two_values, learn_columns
from labimbalance._scaling import standardising
from labimbalance.errors import check_count, check_positive
from labimbalance.models._log_odds import LogOddsClassifier


class SplineLogistic(LogOddsClassifier):
    """Logistic regression on restricted cubic splines, so that high and low can both mean risk.

    Knots lie at the mean of the classes' quantiles, so a rare class in a tail gets its share. A
    result beyond the training range counts as the nearest end. Skewed analytes fit best after
    `NormalScores`.

    Parameters
    ----------
    n_knots : int, default 4
    l2 : float, default 10
        The ridge penalty on the standardised terms.
    class_weight : dict or "balanced", optional
    """

    def __init__(
        self,
        n_knots: int = 4,
        *,
        l2: float = 10.0,
        class_weight: dict[Any, float] | Literal["balanced"] | None = None,
    ) -> None:
        self.n_knots = n_knots
        self.l2 = l2
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any) -> Self:
        """Place the knots, and fit the regression."""
        check_count("n_knots", self.n_knots, minimum=3)
        check_positive("l2", self.l2)
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        design = self.columns_.indicators(values)[0]
        shares = np.linspace(0.05, 0.95, self.n_knots)
        by_class = [np.quantile(design[codes == c], shares, axis=0) for c in range(codes.max() + 1)]
        knots = np.mean(by_class, axis=0)
        self.curved_ = np.flatnonzero(
            (np.diff(knots, axis=0) > 0).all(axis=0) & ~has_two_values(design)
        )
        self.knots_ = knots[:, self.curved_]
        self.limits_ = np.array([design.min(axis=0), design.max(axis=0)])
        terms = self._terms(design)
        centres, multipliers = standardising(terms)
        terms -= centres
        terms *= multipliers
        weights = dict(enumerate(class_weights(self.class_weight, self.classes_, codes)))
        solver = LogisticRegression(C=1 / self.l2, solver="newton-cholesky", class_weight=weights)
        solver.fit(terms, codes)
        self.coefficients_ = (solver.coef_ * multipliers).T
        self.intercept_ = solver.intercept_ - centres @ self.coefficients_
        return self

    def _terms(self, design: Matrix) -> Matrix:
        design = np.clip(design, *self.limits_)
        # On a scale from the first knot (0) to the last (1).
        first, span = self.knots_[0], self.knots_[-1] - self.knots_[0]
        x, knots = (design[:, self.curved_] - first) / span, (self.knots_ - first) / span

        def cube_beyond(knot: Matrix) -> Matrix:
            excess = np.maximum(x - knot, 0)
            return excess * excess * excess

        last = cube_beyond(knots[-1])
        *inner, outer = ((cube_beyond(knot) - last) / (1 - knot) for knot in knots[:-1])
        return np.hstack([design, *(bend - outer for bend in inner)])

    def _log_odds(self, X: Any) -> Matrix:
        values = encode_new_rows(self, X)
        return (
            self._terms(self.columns_.indicators(values)[0]) @ self.coefficients_ + self.intercept_
        )
