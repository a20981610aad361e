"""What classifiers that model log-odds share."""

from abc import abstractmethod

from scipy.special import expit, softmax

from labimbalance._core.bases import ScoringClassifier
from labimbalance._numeric.arrays import Floats, Rows


class LogOddsClassifier(ScoringClassifier):
    @abstractmethod
    def _log_odds(self, X: Rows) -> Floats:
        """One column with two classes; otherwise one for each class."""

    def decision_function(self, X: Rows) -> Floats:
        """The log-odds of `classes_[1]`; with more than two classes, a column for each."""
        odds = self._log_odds(X)
        return odds[:, 0] if odds.shape[1] == 1 else odds

    def predict_proba(self, X: Rows) -> Floats:
        """The probability of each class."""
        odds = self._log_odds(X)
        return expit(odds * [-1, 1]) if odds.shape[1] == 1 else softmax(odds, axis=1)
