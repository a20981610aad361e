"""Several models' predictions of the same rows, set against each other."""

from collections.abc import Sequence

import numpy as np

from labimbalance.stats import Clusters, Estimate, Rivals

_FEWEST_PATIENTS = 2


def rivals_of(estimates: Sequence[Estimate], clusters: Clusters, seed: int) -> Rivals:
    values, covariance = (
        np.array([each.value for each in estimates]),
        clusters.covariance(estimates),
    )
    variances = np.diag(covariance)
    errors = np.sqrt((variances + variances[:, None] - 2 * covariance).clip(0))
    patients = min((each.patients for each in estimates if each.patients), default=0)
    return Rivals(values, covariance, errors, max(patients, _FEWEST_PATIENTS) - 1, seed)


def beat_chance(aucs: Rivals) -> bool:
    """Whether the highest AUC is clearly above 0.5, given how many were tried."""
    best = aucs.values.argmax()
    at_random = 1 / (12 * aucs.freedom)
    t = (aucs.values[best] - 0.5) / np.sqrt(max(aucs.covariance[best, best], at_random))
    return bool(t > 0 and aucs.chance_of_highest(t) < 0.025)
