"""Logistic curves from a score to a risk: to calibrate, and to check calibration."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from labimbalance._numeric.arrays import Flags, Floats
from labimbalance._numeric.logistic import logistic_coefficients

_FLATTEST_SLOPE = 1e-6  # Log-odds per standard deviation of the score.


@dataclass(frozen=True)
class RiskCurve:
    """risk = expit(intercept + slope * score)."""

    intercept: float
    slope: float

    def __call__(self, score: Floats) -> Floats:
        return expit(self.intercept + self.slope * score)


def platt_curve(is_positive: Flags, score: Floats) -> RiskCurve:
    """Platt's logistic curve, which falls if the scores run against the outcome."""
    n_positive, n_negative = is_positive.sum(), (~is_positive).sum()
    # Platt's targets stop short of 0 and 1, so classes far apart still give a finite curve.
    targets = np.where(is_positive, (n_positive + 1) / (n_positive + 2), 1 / (n_negative + 2))
    centre, spread = score.mean(), score.std() or 1.0
    terms = np.array([np.ones(len(score)), (score - centre) / spread])
    intercept, slope = logistic_coefficients(terms, targets)
    return RiskCurve(float(intercept - slope * centre / spread), float(slope / spread))


def fit_risk_curve(is_positive: Flags, score: Floats) -> RiskCurve:
    """Platt scaling, on held-out scores. The curve always rises, so it never reorders patients."""
    curve, flattest = platt_curve(is_positive, score), _FLATTEST_SLOPE / float(score.std() or 1)
    if curve.slope >= flattest:
        return curve
    return RiskCurve(float(logit(is_positive.mean()) - flattest * score.mean()), flattest)


def calibration_line(
    is_positive: Flags, risk: Floats, weight: Floats
) -> dict[str, tuple[float, Floats]]:
    """The slope (ideally 1) and the intercept at a slope of 1 (ideally 0), with rows' influence."""
    odds, targets = logit(np.clip(risk, 1e-12, 1 - 1e-12)), is_positive.astype(np.float64)

    def last_coefficient(terms: Floats, offset: Floats | float) -> tuple[float, Floats]:
        found = logistic_coefficients(terms, targets, offset=offset, weights=weight)
        fitted = expit(found @ terms + offset)
        information = terms * (weight * fitted * (1 - fitted)) @ terms.T
        return float(found[-1]), np.linalg.pinv(information)[-1] @ terms * weight * (
            targets - fitted
        )

    ones, spread = np.ones((1, len(odds))), float(odds.std())
    slope = math.nan, np.zeros(len(odds))
    cases, controls = odds[is_positive], odds[~is_positive]
    overlap = cases.min() < controls.max() and controls.min() < cases.max()
    # Without overlap the slope is infinite; with one risk for everybody it has no meaning.
    if overlap and spread >= 100 * _FLATTEST_SLOPE:
        value, influence = last_coefficient(np.vstack([ones, (odds - odds.mean()) / spread]), 0.0)
        slope = value / spread, influence / spread
    return {"calibration_slope": slope, "calibration_intercept": last_coefficient(ones, odds)}
