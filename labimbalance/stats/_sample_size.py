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
    """The Cox-Snell R² of a score that is normal, with equal spread, in both classes."""
    gap = math.sqrt(2) * ndtri(min(auc, 1 - 1e-9))
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    left = sum(
        share * np.average(_entropy(expit(logit(prevalence) + gap * z)), weights=weights)
        for share, z in ((prevalence, nodes + gap / 2), (1 - prevalence, nodes - gap / 2))
    )
    return float(-np.expm1(-2 * (_entropy(prevalence) - left)))


def patients_needed(parameters: int, prevalence: float, r_squared: float) -> dict[str, int]:
    """The smallest sample that meets each criterion, for a logistic regression."""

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
