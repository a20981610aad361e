"""An equation of a few predictors, in their own units."""

from dataclasses import replace

import numpy as np

from labimbalance._numeric.arrays import Floats
from labimbalance._numeric.logistic import logistic_coefficients
from labimbalance.models.readable._candidates import finished
from labimbalance.models.readable._curves import CurveFit
from labimbalance.models.readable._rounding import to_digits
from labimbalance.models.readable._text import equation_text
from labimbalance.models.readable.base import ReadableModel
from labimbalance.models.readable.terms import Curve, Term, TermSum

_DIGITS = 3


class Equation(ReadableModel):
    """Logistic regression on a few predictors in their own units, short enough to type out.

    A measurement is held between round limits near its 1st and 99th percentiles, logged if it is
    skewed, and squared as well if that fits better. A missing value counts as a typical result,
    unless the training rows show that it means something else. Printing a fitted model gives the
    equation.

    Parameters
    ----------
    max_predictors : int, default 6
        The most predictors to use. It takes fewer if more would add little.
    class_weight : dict or "balanced", optional
        Moves the intercept.

    Attributes
    ----------
    sums_ : tuple of TermSum
        The equation; with more than two classes, one for each against the rest.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> print(li.models.Equation(max_predictors=1).fit(X, y))
    Risk of Positive = 1 / (1 + exp(-(-2.417 + total)))
    <BLANKLINE>
    Predictor  Result    Adds to the total
    ALT (U/L)  6 to 150  1.59 * ln(x / 30)
               missing   0
    <BLANKLINE>
    x is the result. One outside its range counts as the nearest end.
    """

    def _terms(self, fit: CurveFit) -> list[tuple[Term, ...]]:
        return [tuple(map(_rounded, finished(fit.curves, each))) for each in fit.slopes]

    def _line(self, totals: Floats, target: Floats, weights: Floats) -> tuple[float, float]:
        ones = np.ones((1, len(totals)))
        (intercept,) = logistic_coefficients(ones, target, offset=totals, weights=weights)
        return round(float(intercept), _DIGITS), 1.0

    def _text(self, own: TermSum, outcome: object) -> str:
        return equation_text(own, outcome)


def _rounded(term: Term) -> Term:
    """So that the equation as printed is the model itself."""
    missing = to_digits(term.missing, _DIGITS)
    if isinstance(term, Curve):
        linear, square = to_digits(term.linear, _DIGITS), to_digits(term.square, _DIGITS)
        return replace(term, linear=linear, square=square, missing=missing)
    return replace(term, points=tuple(to_digits(x, _DIGITS) for x in term.points), missing=missing)
