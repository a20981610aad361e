"""What classifiers that model log-odds share."""

from abc import ABCMeta, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from labimbalance._estimators import favoured_codes


class LogOddsClassifier(ClassifierMixin, BaseEstimator, metaclass=ABCMeta):
    classes_: NDArray[Any]

    @abstractmethod
    def _log_odds(self, X: Any) -> NDArray[np.float64]:
        """One column with two classes; otherwise one for each class."""

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The log-odds of `classes_[1]`; with more than two classes, a column for each."""
        odds = self._log_odds(X)
        return odds[:, 0] if odds.shape[1] == 1 else odds

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class."""
        odds = self._log_odds(X)
        return expit(odds * [-1, 1]) if odds.shape[1] == 1 else softmax(odds, axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        codes = favoured_codes(self.decision_function(X))
        return self.classes_[codes]
