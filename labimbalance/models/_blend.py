"""An average of several classifiers."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Generic, Self, TypeVar

import numpy as np
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.classes import learn_classes
from labimbalance._core.columns import pass_to_members
from labimbalance._core.estimators import Classifier, class_scores, seeded_clone
from labimbalance._numeric.arrays import Floats, Labels, Rows
from labimbalance._numeric.streams import Seed, child_seed, fixed_seed
from labimbalance.errors import InputError, arg, must_be
from labimbalance.models.log_odds import LogOddsClassifier

Member = TypeVar("Member", bound=Classifier)


def check_weights(weights: Sequence[float], n_members: int) -> None:
    found = np.asarray(weights)
    is_listed = found.shape == (n_members,) and found.dtype.kind in "iuf"
    if not (is_listed and found.min() >= 0 and 0 < found.sum() < np.inf):
        raise must_be("weights", f"{n_members} numbers from 0 up, not all 0", weights)


@dataclass(repr=False, eq=False)
class Blend(MetaEstimatorMixin, LogOddsClassifier, Generic[Member]):
    """The mean of several classifiers' log-odds, or of their decision values.

    Members that were balanced overstate a rare outcome, and so does their blend until it is
    calibrated. That shifts every patient alike, so it does not affect the order.

    Parameters
    ----------
    estimators : list of classifiers
        The members, each of which is fitted on the same rows.
    weights : list of float, optional
        One for each classifier, for a weighted mean.
    random_state : int, optional
        Seeds the members that have no seed of their own.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> members = [li.models.SplineLogistic(), li.models.Equation()]
    >>> li.models.Blend(members).fit(X, y).predict_proba(new).round(2)
    array([[0.99, 0.01],
           [0.61, 0.39]])
    """

    estimators: Sequence[Member]
    _: KW_ONLY
    weights: Sequence[float] | None = None
    random_state: Seed = None

    def fit(self, X: Rows, y: Labels) -> Self:
        """Fit every member on all the rows."""
        if not len(self.estimators):
            raise InputError(f"{arg('estimators')} is empty.", "Give the classifiers to blend.")
        if self.weights is not None:
            check_weights(self.weights, len(self.estimators))
        X = pass_to_members(self, X, reset=True) if y is not None else X
        self.classes_, codes = learn_classes(self, y, len(X))
        seed = fixed_seed(self.random_state)
        self.estimators_ = [
            seeded_clone(member, child_seed(seed, number)).fit(X, codes)
            for number, member in enumerate(self.estimators)
        ]
        return self

    def _log_odds(self, X: Rows) -> Floats:
        check_is_fitted(self)
        X = pass_to_members(self, X, reset=False)
        scores = self.combine([class_scores(member, X) for member in self.estimators_])
        return scores.reshape(len(scores), -1)

    def combine(self, scores: Sequence[Floats]) -> Floats:
        """Internal: the blend's score, from each member's."""
        return np.average(scores, axis=0, weights=self.weights)

    @property
    def _allows_gaps(self) -> bool:
        return all(get_tags(member).input_tags.allow_nan for member in self.estimators)
