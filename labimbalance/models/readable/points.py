"""A score of whole points, for bands at round numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix, Positions
from labimbalance._numeric.logistic import logistic_coefficients
from labimbalance.models.readable._candidates import Candidate, as_steps, finished
from labimbalance.models.readable._curves import PRICE_OF_GAP, CurveFit
from labimbalance.models.readable._search import RIDGE, Quadratic, fitted
from labimbalance.models.readable._text import points_text, risk_table
from labimbalance.models.readable.base import ReadableModel
from labimbalance.models.readable.terms import Curve, Term, TermSum

_MOST_BANDS = 5
_MOST_POINTS = 10  # For one predictor.
_SCALES = np.arange(1, _MOST_POINTS + 0.5, 0.25)
_ENOUGH_OF_THE_FIT = 0.997
_ROWS_OF_EACH_CLASS = 1000
# The deviance that a term must remove to be kept. Averaged targets leave a quarter of the noise.
_PRICE_OF_STEP = 0.25
_PRICE_OF_GAP = PRICE_OF_GAP / 4


class PointsScore(ReadableModel):
    """Whole points for bands of a few predictors, and a table from their total to a risk.

    It starts from the fit that `Equation` would make. A measurement gets up to five bands
    at round numbers, and each band or category from 0 to 10 points. A missing value scores as a
    typical result, unless the training rows show that it means something else. Printing a fitted
    model gives both tables.

    Parameters
    ----------
    max_predictors : int, default 6
        The most predictors to use. It takes fewer if more would add little.
    class_weight : dict or "balanced", optional
        Changes the risks, but not the points.

    Attributes
    ----------
    sums_ : tuple of TermSum
        The score; with more than two classes, one for each against the rest.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> score = li.models.PointsScore().fit(X, y)
    >>> score.predict_proba(new).round(2)
    array([[1.  , 0.  ],
           [0.57, 0.43]])
    """

    def _terms(self, fit: CurveFit) -> list[tuple[Term, ...]]:
        balanced = _balanced_rows(fit.codes)
        candidates, blocks, prices, banded = [], [], [], []
        for i, (column, curve) in enumerate(zip(fit.columns, fit.curves, strict=True), 1):
            candidates.append(own := curve if column.is_nominal else as_steps(column, balanced))
            blocks += [own.terms, gap := own.gap_term]
            prices += [_PRICE_OF_STEP] * len(own.terms) + [_PRICE_OF_GAP] * len(gap)
            banded += [0 if column.is_nominal else i] * len(own.terms) + [0] * len(gap)
        terms, owners = np.vstack(blocks), np.array(banded)

        def may_join(held: list[int]) -> Flags:
            n_edges = np.bincount(owners[held], minlength=len(candidates) + 1)
            return (owners == 0) | (n_edges[owners] < _MOST_BANDS - 1)

        # Averaging the outcomes with the curves' risks keeps the bands from following noise.
        targets = (fit.targets + expit(fit.odds)) / 2
        quadratic = Quadratic.near(fit.odds, terms, targets)
        kept = quadratic.best([1] * len(terms), np.array(prices), may_join)
        rises = np.zeros((len(targets), len(terms)))
        rises[:, kept] = fitted(terms[kept], targets)[0]
        return [
            _in_whole_points(candidates, *each, kept)
            for each in zip(rises, quadratic.curvature, strict=True)
        ]

    def _line(self, totals: Floats, target: Floats, weights: Floats) -> tuple[float, float]:
        whole = totals.astype(np.intp)
        sizes, cases = np.bincount(whole, weights), np.bincount(whole, weights * target)
        seen = np.flatnonzero(sizes)
        terms, rows = np.array([np.ones(len(seen)), seen], float), sizes[seen].astype(float)
        intercept, slope = logistic_coefficients(
            terms, cases[seen] / rows, weights=rows, ridge=RIDGE
        )
        return float(intercept), float(slope)

    def _text(self, own: TermSum, outcome: object) -> str:
        return points_text(own, outcome)

    def risk_table(self) -> pd.DataFrame:
        """The risk that goes with each total of points.

        Returns
        -------
        DataFrame
            The `risk` for each `total`. With more than two classes, a first column `class` names
            whose total it is, and a patient's risks must then be divided by their sum.

        Examples
        --------
        >>> score.risk_table().tail(3).round(2)
            total  risk
        10     14  0.26
        11     16  0.43
        12     18  0.62
        """
        return self._by_class(risk_table)


def _balanced_rows(codes: Codes) -> Positions:
    """As many from each class, with repeats if need be."""
    by_class = (np.flatnonzero(codes == code) for code in np.unique(codes))
    places = np.arange(_ROWS_OF_EACH_CLASS)
    return np.concatenate([rows[places * len(rows) // len(places)] for rows in by_class])


def _in_whole_points(
    candidates: list[Candidate], rises: Floats, curvature: Matrix, kept: list[int]
) -> tuple[Term, ...]:
    """The smallest whole points that fit almost as well as any."""
    if not (widest := _widest(finished(candidates, rises))) > 1e-9:
        return ()
    options = np.zeros((len(_SCALES), len(rises)))
    scaled = np.outer(_SCALES / widest, rises[kept])
    options[:, kept] = _rounded_in_turn(scaled, curvature[np.ix_(kept, kept)])
    # The share of the unrounded score's variance that each keeps.
    spread = options @ curvature
    fits = (spread @ rises) ** 2 / np.maximum((spread * options).sum(axis=1), 1e-300)
    for i in np.argsort(-np.minimum(fits, _ENOUGH_OF_THE_FIT * fits.max()), kind="stable"):
        if _widest(terms := finished(candidates, options[i])) <= _MOST_POINTS:
            return tuple(_from_zero(term) for term in terms if _widest([term]))
    return ()


def _rounded_in_turn(rises: Matrix, curvature: Matrix) -> Matrix:
    """Round each row, from its last term back. The others make up for each one's error (Babai)."""
    root, whole = np.linalg.cholesky(curvature), rises.copy()
    for i in reversed(range(len(root))):
        made_up = (rises - whole)[:, i + 1 :] @ root[i + 1 :, i] / root[i, i]
        whole[:, i] = np.round(rises[:, i] + made_up)
    return whole


def _all_points(term: Term) -> tuple[float, ...]:
    assert not isinstance(term, Curve)
    return (*term.points, term.missing)


def _widest(terms: list[Term]) -> float:
    return max(max(points) - min(points) for points in map(_all_points, terms))


def _from_zero(term: Term) -> Term:
    assert not isinstance(term, Curve)
    *points, missing = (round(x - min(_all_points(term))) for x in _all_points(term))
    return replace(term, points=tuple(points), missing=missing)
