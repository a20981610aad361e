"""What ensembles and studies need of any scikit-learn estimator: a seeded copy, and a score."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.base import clone

from labimbalance._streams import child_seed

_SMALLEST_PROBABILITY = 1e-6


def unseeded_parameters(estimator: Any) -> list[str]:
    """The `random_state` parameters, at any depth, that the user left open."""
    return sorted(
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    )


def seeded_clone(estimator: Any, seed: int) -> Any:
    copy = clone(estimator)
    names = unseeded_parameters(copy)
    return copy.set_params(**{name: child_seed(seed, i) for i, name in enumerate(names)})


def log_odds(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    return logit(np.clip(probabilities, _SMALLEST_PROBABILITY, 1 - _SMALLEST_PROBABILITY))


def binary_score(classifier: Any, X: Any) -> NDArray[np.float64]:
    """A continuous score that is above zero where the classifier favours its second class."""
    if hasattr(classifier, "decision_function"):
        return np.asarray(classifier.decision_function(X), np.float64)
    if hasattr(classifier, "predict_proba"):
        return log_odds(classifier.predict_proba(X)[:, 1])
    return np.where(classifier.predict(X) == classifier.classes_[1], 1.0, -1.0)
