"""The patients needed to develop a risk model (Riley et al., BMJ 2020;368:m441)."""

import math

import numpy as np
from scipy.special import entr, expit, logit, ndtri

_SHRINKAGE, _MARGIN = 0.9, 0.05
_MOST_PARAMETERS_FOR_ERROR = 30  # The formula for the mean error was fitted no further.


def _entropy(risk: float | np.ndarray) -> np.ndarray:
    return entr(risk) + entr(1 - risk)


def highest_r_squared(prevalence: float) -> float:
    """The Cox-Snell R² of a perfect model."""
    return float(-np.expm1(-2 * _entropy(prevalence)))


def r_squared_from_auc(auc: float, prevalence: float) -> float:
    """The Cox-Snell R² of a score that is normal, with equal spread, in both classes.

    Parameters
    ----------
    auc : float
        The AUC that you expect.
    prevalence : float
        The share of patients who have the outcome.

    Returns
    -------
    float
        The R², for `patients_needed`.

    Examples
    --------
    >>> round(li.stats.r_squared_from_auc(0.8, prevalence=0.02), 3)
    0.027
    """
    gap = math.sqrt(2) * ndtri(min(auc, 1 - 1e-9))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    left = sum(
        share * np.average(_entropy(expit(logit(prevalence) + gap * z)), weights=weights)
        for share, z in ((prevalence, nodes + gap / 2), (1 - prevalence, nodes - gap / 2))
    )
    return float(-np.expm1(-2 * (_entropy(prevalence) - left)))


def patients_needed(parameters: int, prevalence: float, r_squared: float) -> dict[str, int]:
    """The patients needed to develop a logistic regression, by Riley's (2020) criteria.

    Parameters
    ----------
    parameters : int
        The number of coefficients that might enter the model, not counting the intercept.
    prevalence : float
        The share of patients who have the outcome.
    r_squared : float
        The Cox-Snell R² that you expect, as from `r_squared_from_auc`.

    Returns
    -------
    dict
        The smallest number of patients that meets each criterion. Plan for the largest.

    Examples
    --------
    >>> r_squared = li.stats.r_squared_from_auc(0.8, prevalence=0.02)
    >>> max(li.stats.patients_needed(10, 0.02, r_squared).values())
    3305
    """

    def for_shrinkage(factor: float) -> float:
        return parameters / ((factor - 1) * math.log(1 - r_squared / factor))

    little_optimism = r_squared / (r_squared + _MARGIN * highest_r_squared(prevalence))
    needed = {
        "overall risk known to within 0.05": (1.96 / _MARGIN) ** 2 * prevalence * (1 - prevalence),
        "effects overstated by at most 10%": for_shrinkage(_SHRINKAGE),
        "fit (Nagelkerke's R²) overstated by at most 0.05": for_shrinkage(little_optimism),
    }
    if parameters <= _MOST_PARAMETERS_FOR_ERROR:
        rarer = min(prevalence, 1 - prevalence)
        power = -0.508 + 0.259 * math.log(rarer) + 0.504 * math.log(parameters) - math.log(_MARGIN)
        needed["patients' risks out by at most 0.05 on average"] = math.exp(power / 0.544)
    return {criterion: math.ceil(n) for criterion, n in needed.items()}
