"""What the equation and the points score share: choosing predictors, scoring and printing."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, softmax
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.bases import ScoringClassifier
from labimbalance._core.classes import ClassWeight, class_weights, learn_classes
from labimbalance._core.columns import encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Floats, Labels, Rows
from labimbalance.errors import check_count
from labimbalance.models.readable._curves import CurveFit, fit_curves
from labimbalance.models.readable._text import terms_table
from labimbalance.models.readable.terms import Term, TermSum

_SEVERAL_CLASSES = "Each risk is against all other classes. Divide them by their sum."


@dataclass(repr=False, eq=False)
class ReadableModel(ScoringClassifier):
    """A sum of one term for each of a few predictors. It takes gaps, and results in any unit."""

    max_predictors: int = 6
    _: KW_ONLY
    class_weight: ClassWeight = None

    _allows_gaps = True
    _calls_follow_score = True

    @abstractmethod
    def _terms(self, fit: CurveFit) -> list[tuple[Term, ...]]:
        """The terms of each outcome's sum."""

    @abstractmethod
    def _line(self, totals: Floats, target: Floats, weights: Floats) -> tuple[float, float]:
        """The intercept and slope that take the rows' totals to their log-odds."""

    @abstractmethod
    def _text(self, own: TermSum, outcome: object) -> str:
        """One of the sums, for a person to work out."""

    def fit(self, X: Rows, y: Labels) -> Self:
        """Choose the predictors, and fit a term for each."""
        check_count("max_predictors", self.max_predictors)
        values, self.columns_ = learn_columns(self, X)
        self.classes_, codes = learn_classes(self, y, len(values))
        weights = class_weights(self.class_weight, self.classes_, codes)[codes]
        outcomes = np.arange(len(self.classes_))[len(self.classes_) == 2 :]
        targets = (codes == outcomes[:, None]).astype(float)
        fit = fit_curves(values, self.columns_, codes, targets, self.max_predictors)
        found = self._terms(fit) if fit else [()] * len(targets)
        totals = [TermSum(terms, 0).totals(values, self.columns_) for terms in found]
        self.sums_ = tuple(
            TermSum(terms, *self._line(total, target, weights))
            for terms, total, target in zip(found, totals, targets, strict=True)
        )
        return self

    @property
    def predictors_(self) -> tuple[Hashable, ...]:
        """The columns that the model uses."""
        return tuple(dict.fromkeys(term.column for each in self.sums_ for term in each.terms))

    def decision_function(self, X: Rows) -> Floats:
        """The log-odds of `classes_[1]`; with more than two classes, of each against the rest."""
        values = encode_new_rows(self, X)
        odds = [each.log_odds(each.totals(values, self.columns_)) for each in self.sums_]
        return odds[0] if len(odds) == 1 else np.column_stack(odds)

    def predict_proba(self, X: Rows) -> Floats:
        """The probability of each class."""
        odds = self.decision_function(X)
        return (
            expit(odds[:, None] * [-1, 1]) if odds.ndim == 1 else softmax(log_expit(odds), axis=1)
        )

    def calibrated(self, lines: Sequence[tuple[float, float]], classes: Sequence[Any]) -> Self:
        """Internal: a copy with these class names, whose log-odds lie on these lines.

        Each is an intercept and a slope, for one of the `sums_`.
        """
        model = copy(self)
        model.classes_ = np.array(classes)
        model.sums_ = tuple(s.calibrated(*line) for s, line in zip(self.sums_, lines, strict=True))
        return model

    def table(self) -> pd.DataFrame:
        """The terms of the equation, or the points of the score, as a table.

        Returns
        -------
        DataFrame
            What each `result` of each `predictor` `adds` to the total. With more than two classes
            there is a total for each, which a first column `class` names.

        Examples
        --------
        >>> data = li.simulate_hepatitis(500, 50, missing=0)
        >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
        >>> li.models.PointsScore(max_predictors=1).fit(X, y).table()
           predictor          result  adds
        0  ALT (U/L)        under 20     0
        1  ALT (U/L)  20 to under 30     1
        2  ALT (U/L)  30 to under 40     2
        3  ALT (U/L)  40 to under 70     3
        4  ALT (U/L)      70 or more     4
        5  ALT (U/L)         missing     1
        """
        return self._by_class(terms_table)

    def _by_class(self, tabulate: Callable[[TermSum], pd.DataFrame]) -> pd.DataFrame:
        check_is_fitted(self, "sums_")
        tables = [tabulate(each) for each in self.sums_]
        if len(tables) == 1:
            return tables[0]
        joined = pd.concat(tables, keys=self.classes_.tolist(), names=["class"])
        return joined.reset_index("class").reset_index(drop=True)

    def __str__(self) -> str:
        if not hasattr(self, "sums_"):
            return repr(self)
        outcomes = self.classes_[-len(self.sums_) :].tolist()
        parts = [self._text(*each) for each in zip(self.sums_, outcomes, strict=True)]
        return "\n\n".join([*parts, *[_SEVERAL_CLASSES] * (len(parts) > 1)])
