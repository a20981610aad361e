"""Multiple downsizing: a vote among classifiers fitted on balanced samples."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, Self

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.base import MetaEstimatorMixin
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.bases import ScoringClassifier
from labimbalance._core.classes import (
    check_ratio,
    disjoint_downsized_rows,
    downsized_rows,
    learn_classes,
    take_rows,
)
from labimbalance._core.columns import pass_to_members
from labimbalance._core.estimators import Classifier, class_scores, seeded_clone
from labimbalance._core.handover import for_fitting, for_scoring
from labimbalance._core.tags import LabTags
from labimbalance._core.threads import on_threads
from labimbalance._numeric.arrays import Codes, Floats, Labels, Rows
from labimbalance._numeric.streams import Seed, child_seed, fixed_seed, new_stream
from labimbalance.errors import check_count
from labimbalance.models.svm.estimator import SVM

_USUAL_MEMBERS = 11


@dataclass(repr=False, eq=False)
class MultipleDownsizing(MetaEstimatorMixin, ScoringClassifier):
    """Fit a classifier on each of several downsized sets, and let them vote.

    Every member sees every minority row, and its own random sample of the majority. Give a pipeline
    that starts with `ForestSelector`, and each member picks its own variables.

    The score is the median of the members' scores. It is continuous, and it is above zero exactly
    when most members vote for the second class, so the score and the label never disagree.

    Parameters
    ----------
    estimator : classifier, optional
        The model to fit on each set. By default `SVM()`.
    n_estimators : int, "auto" or "partition", default 11
        "auto" is 11 for a rare outcome, and falls to 1 as the classes become equal, since the sets
        are then nearly the same rows. "partition" splits the whole majority into disjoint sets,
        with a member for each.
    ratio : float, default 1
        Minority rows per majority row in each set.
    n_jobs : int, optional
        The number of processor cores to use; -1 for all.
    random_state : int, optional
        The same number gives the same result each time.

    Attributes
    ----------
    estimators_ : list
        The fitted members.
    estimators_samples_ : list of ndarray
        Positions of each member's training rows.

    References
    ----------
    Richardson and Lidbury (2017), on predicting hepatitis from imbalanced pathology data.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> ensemble = li.models.MultipleDownsizing(random_state=0).fit(X, y)
    >>> ensemble.predict(new).tolist()
    ['Negative', 'Positive']
    """

    estimator: Classifier | None = None
    n_estimators: int | Literal["auto", "partition"] = _USUAL_MEMBERS
    _: KW_ONLY
    ratio: float = 1.0
    n_jobs: int | None = None
    random_state: Seed = None

    _takes_encoded = True

    def _member(self) -> Classifier:
        return SVM() if self.estimator is None else self.estimator

    def fit(self, X: Rows, y: Labels) -> Self:
        """Draw the sets, and fit a member on each."""
        X = pass_to_members(self, X, reset=True) if y is not None else X
        self.classes_, codes = learn_classes(self, y, len(X))
        seed = fixed_seed(self.random_state)
        self.estimators_samples_ = self._draw_sets(codes, seed)
        members = [
            seeded_clone(self._member(), child_seed(seed, number))
            for number in range(len(self.estimators_samples_))
        ]
        self.estimators_ = Parallel(self.n_jobs, prefer="threads")(
            delayed(member.fit)(for_fitting(member, take_rows(X, rows)), self.classes_[codes[rows]])
            for member, rows in zip(members, self.estimators_samples_, strict=True)
        )
        return self

    def _draw_sets(self, codes: Codes, seed: int) -> list[Codes]:
        check_ratio(self.ratio)
        stream = new_stream(seed)
        if self.n_estimators == "partition":
            return disjoint_downsized_rows(codes, self.ratio, stream, use_all=True)
        first = downsized_rows(codes, self.ratio, stream)
        if self.n_estimators == "auto":
            # Members differ in proportion to the share of the commonest class that a set omits.
            omitted = 1 - (np.bincount(codes[first]) / np.bincount(codes)).min()
            n_sets = 1 + 2 * round(omitted * (_USUAL_MEMBERS // 2))  # Odd, so no vote is tied.
        else:
            n_sets = check_count("n_estimators", self.n_estimators)
        return [first, *(downsized_rows(codes, self.ratio, stream) for _ in range(n_sets - 1))]

    def _ask_members(self, question: Any, X: Rows) -> NDArray[Any]:
        check_is_fitted(self)
        X = pass_to_members(self, X, reset=False)
        answers = on_threads(
            lambda one: question(one, for_scoring(one, X)), self.estimators_, self.n_jobs
        )
        return np.array(answers)

    def vote_shares(self, X: Rows) -> Floats:
        """The share of the members that vote for each class.

        Parameters
        ----------
        X : DataFrame or array
            The rows to vote on.

        Returns
        -------
        ndarray
            A row for each row, and a column for each of `classes_`.

        Examples
        --------
        >>> ensemble.vote_shares(new)
        array([[1., 0.],
               [0., 1.]])
        """
        votes = self._ask_members(lambda member, rows: member.predict(rows), X)
        return (votes[:, :, None] == self.classes_).mean(axis=0)

    def decision_function(self, X: Rows) -> Floats:
        """With two classes, the members' median score.

        With more, each class's votes, plus a fraction that settles ties.
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return np.median(self._ask_members(class_scores, X), axis=0)
        shares = self._ask_members(_class_shares, X)
        votes = shares.argmax(axis=2)[:, :, None] == np.arange(len(self.classes_))
        return votes.sum(axis=0) + shares.mean(axis=0) / 2

    @available_if(lambda self: hasattr(self._member(), "predict_proba"))
    def predict_proba(self, X: Rows) -> Floats:
        """The members' median probability; with more than two classes, shares of the vote.

        These refer to balanced data, so they overstate the risk of a rare outcome.
        """
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return np.median(self._ask_members(_class_shares, X), axis=0)
        votes = self.decision_function(X)
        return votes / votes.sum(axis=1, keepdims=True)

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()
        tags.calls_follow_score = tags.balances = True
        tags.input_tags.allow_nan = get_tags(self._member()).input_tags.allow_nan
        return tags


def _class_shares(member: Any, X: Rows) -> Floats:
    if hasattr(member, "predict_proba"):
        return np.asarray(member.predict_proba(X))
    if hasattr(member, "decision_function"):
        return softmax(member.decision_function(X), axis=1)
    return (member.predict(X)[:, None] == member.classes_).astype(np.float64)
