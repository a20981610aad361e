"""What a fitted `svm` offers."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix
from labimbalance._numeric.streams import Stream
from labimbalance.errors import InputError, arg, must_be
from labimbalance.models import SVM
from labimbalance.r._arguments import by_level, check_flags, refuse_unsupported, with_abbreviations
from labimbalance.r._design import Design
from labimbalance.r._frames import ModelFrame, labelled, with_attributes
from labimbalance.r._model_call import Coding, Predictors
from labimbalance.r._svm.cross import fold_accuracies
from labimbalance.r._svm.probabilities import class_probabilities, fit_pair_curves, winning_classes

ClassWeights = Mapping[Any, float] | Literal["inverse"] | None


class SVMFit:
    """A fitted `svm`. Its methods give one row for each new row, empty where a predictor is.

    Attributes
    ----------
    labels : list
        The classes in order of first appearance in the training rows, which is R's order for
        decision values and probabilities.
    cost, gamma : float
        The settings that were used.
    accuracies : ndarray
        With `cross`, the percentage of each fold's rows that were classified correctly.
    tot_accuracy : float
        The same, over all rows.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> fit = li.r.svm("HBsAg ~ .", data, kernel="linear", probability=True, seed=1)
    >>> fit.labels
    ['Negative', 'Positive']
    """

    def __init__(
        self,
        frame: ModelFrame,
        coding: Coding,
        unfitted: SVM,
        weights: ClassWeights,
        probability: bool,
        stream: Stream,
        n_folds: int = 0,
    ) -> None:
        self._frame, self._coding, self._design = frame, coding, Design.of(frame.columns)
        design = self._design.matrix(frame.values)
        scale = _scaled_columns(unfitted.scale, frame)[self._design.origins].tolist()
        self._model = replace(unfitted, class_weight=_class_weights(weights, frame), scale=scale)
        self._model.fit(design, frame.codes)
        self._curves = []
        if probability:
            self._curves = fit_pair_curves(self._model, design, frame.codes, stream)
        self.accuracies, self.tot_accuracy = fold_accuracies(
            self._model, design, frame.codes, n_folds, probability, stream
        )
        self.labels = frame.levels[self._model.class_order_].tolist()
        self.cost, self.gamma = unfitted.cost, self._model.kernel_.gamma

    def __repr__(self) -> str:
        return (
            f"svm of {self._frame.outcome} on {len(self._frame.codes):,} rows: "
            f"{self._model.kernel} kernel, cost {self.cost:g}, gamma {self.gamma:.4g}, "
            f"{self.tot_nsv:,} support vectors"
        )

    def summary(self) -> str:
        """The settings, each class's support vectors, and any cross-validated accuracy.

        Returns
        -------
        str
            A few lines of text, to print.

        Examples
        --------
        >>> print(fit.summary())
        svm of HBsAg on 200 rows: linear kernel, cost 1, gamma 0.5, 62 support vectors
        Support vectors by class: Negative 31, Positive 31
        """
        counts = ", ".join(f"{label} {count:,}" for label, count in self.nSV.items())
        lines = [repr(self), f"Support vectors by class: {counts}"]
        if len(self.accuracies):
            lines.append(
                f"Accuracy in {len(self.accuracies)}-fold cross-validation: "
                f"{self.tot_accuracy:.4g}% ({', '.join(f'{each:.4g}' for each in self.accuracies)})"
            )
        return "\n".join(lines)

    @property
    def SV(self) -> pd.DataFrame:
        """The support vectors, scaled, and with factors coded."""
        names = self._design.names(self._frame.columns)
        return pd.DataFrame(self._model.support_vectors_, self.index, names)

    @property
    def nSV(self) -> pd.Series:
        """The number of support vectors in each class."""
        counts = np.bincount(self._frame.codes[self._model.support_], minlength=len(self.labels))
        return pd.Series(counts[self._model.class_order_], self.labels)

    @property
    def rho(self) -> Floats:
        """The negative intercept of each pair of classes."""
        return -self._model.pair_intercepts_

    @property
    def coefs(self) -> Matrix:
        """Each support vector's signed weight against each other class, in `labels`' order."""
        own = self._model.class_order_.argsort()[self._frame.codes[self._model.support_]]
        found = np.zeros((len(own), len(self.labels) - 1))
        pairs = combinations(range(len(self.labels)), 2)
        for (first, second), weights in zip(pairs, self._model.pair_weights_.T, strict=True):
            found[own == first, second - 1] = weights[own == first]
            found[own == second, first] = weights[own == second]
        return found

    def coef(self) -> pd.Series:
        """The intercept and slopes of a linear kernel's hyperplane, in the scaled columns.

        Returns
        -------
        Series
            The intercept, and then a slope for each column. It needs a linear kernel and two
            classes.

        Examples
        --------
        >>> fit.coef().round(1).to_dict()
        {'(Intercept)': 1.0, 'ALT (U/L)': -0.3, 'AST (U/L)': -1.2}
        """
        if self._model.kernel != "linear" or len(self.labels) > 2:
            raise InputError(f"coef needs two classes and {arg('kernel', 'linear')}.")
        return pd.concat([pd.Series(-self.rho, ["(Intercept)"]), self.coefs[:, 0] @ self.SV])

    @property
    def index(self) -> pd.Index:
        """The index labels of the support vectors."""
        return self._frame.index[self._model.support_]

    @property
    def tot_nsv(self) -> int:
        """The number of support vectors."""
        return len(self._model.support_)

    @property
    def fitted(self) -> pd.Series:
        """The classes predicted for the training rows."""
        frame = self._frame
        return labelled(self._winners(frame.values), frame.levels, frame.index, frame.outcome)

    def decision_values(self, new: Predictors | None = None) -> pd.Series | pd.DataFrame:
        """Scores named "A/B", positive for A. Two classes give a Series, more a DataFrame.

        As in R, A is the class that came first in the training rows, so check the name before
        computing an AUC.

        Parameters
        ----------
        new : DataFrame or array, optional
            The rows to score. By default the training rows.

        Returns
        -------
        Series or DataFrame
            A score for each row, and for each pair of classes.

        Examples
        --------
        >>> fit.decision_values(data.head(2)).round(1).to_frame()
           Negative/Positive
        0                0.3
        1               -0.3
        """
        values, index = self._encode(new)
        names = [f"{first}/{second}" for first, second in combinations(self.labels, 2)]
        table = pd.DataFrame(self._pair_values(values), index, names)
        return table.iloc[:, 0] if len(names) == 1 else table

    def probabilities(self, new: Predictors | None = None) -> pd.DataFrame:
        """Each class's probability. The model must have been fitted with `probability=True`.

        Parameters
        ----------
        new : DataFrame or array, optional
            The rows to score. By default the training rows.

        Returns
        -------
        DataFrame
            A row for each row, and a column for each class.

        Examples
        --------
        >>> fit.probabilities(data.head(2)).round(2)
           Negative  Positive
        0      0.62      0.38
        1      0.38      0.62
        """
        values, index = self._encode(new)
        return pd.DataFrame(self._probabilities(values), index, self.labels)

    @with_abbreviations
    def predict(
        self,
        new: Predictors | None = None,
        probability: bool = False,
        *,
        newdata: Predictors | None = None,
        decision_values: bool = False,
        **unsupported: Any,
    ) -> pd.Series:
        """The class that wins most pairs.

        Parameters
        ----------
        new, newdata : DataFrame or array, optional
            By default the training rows.
        probability : bool, default False
            Give the most probable class. The result then has `.probabilities`.
        decision_values : bool, default False
            The result has `.decision_values`.
        **unsupported
            Any other argument of R's is refused, by name.

        Returns
        -------
        Series
            A class for each row.

        Examples
        --------
        >>> fit.predict(data.head(2)).tolist()
        ['Negative', 'Positive']
        """
        refuse_unsupported(self.predict, unsupported)
        check_flags(probability=probability, decision_values=decision_values)
        new, found = newdata if new is None else new, {}
        values, index = self._encode(new)
        if decision_values:
            found["decision_values"] = self.decision_values(new)
        if probability:
            shares = self._probabilities(values)
            found["probabilities"] = pd.DataFrame(shares, index, self.labels)
        winners = self._winners(values, shares if probability else None)
        classes = labelled(winners, self._frame.levels, index, self._frame.outcome)
        return with_attributes(classes, **found)

    def error_rate(self, rows: ModelFrame, chosen: Codes) -> float:
        """Internal: the share of the chosen rows that are misclassified."""
        called = self._frame.levels.to_numpy()[self._winners(rows.values[chosen])]
        return float((called != rows.levels.to_numpy()[rows.codes[chosen]]).mean())

    def _encode(self, new: Predictors | None) -> tuple[Matrix, pd.Index]:
        frame = self._frame
        return (frame.values, frame.index) if new is None else self._coding.encode(new, frame)

    def _pair_values(self, values: Matrix) -> Matrix:
        is_complete = ~np.isnan(values).any(axis=1)
        found = np.full((len(values), len(self._model.pair_intercepts_)), np.nan)
        if is_complete.any():
            design = self._design.matrix(values[is_complete])
            found[is_complete] = self._model.pairwise_decision_values(design)
        return found

    def _probabilities(self, values: Matrix) -> Matrix:
        if not self._curves:
            raise InputError(
                "This model has no probabilities.", f"Fit it with {arg('probability', True)}."
            )
        if any(curve.slope < 0 for curve in self._curves):
            warnings.warn(
                "These probabilities run against the decision values, as R's do here: in "
                "cross-validation the model did no better than chance.",
                stacklevel=3,
            )
        return class_probabilities(self._curves, self._pair_values(values), len(self.labels))

    def _winners(self, values: Matrix, shares: Matrix | None = None) -> Codes:
        if shares is None:
            winners = winning_classes(self._model, self._pair_values(values))
        else:
            winners = self._model.class_order_[shares.argmax(axis=1)]
        return np.where(np.isnan(values).any(axis=1), -1, winners)


def _class_weights(given: ClassWeights, frame: ModelFrame) -> dict[int, float] | None:
    if given is None:
        return None
    if isinstance(given, Mapping | pd.Series):
        return dict(enumerate(by_level("class_weights", given, frame.levels.tolist(), 1).tolist()))
    if not isinstance(given, str) or given != "inverse":
        raise must_be(
            "class_weights", f"'inverse' or a dict such as {{{frame.levels[-1]!r}: 10}}", given
        )
    return dict(enumerate((1 / np.bincount(frame.codes)).tolist()))


def _scaled_columns(scale: bool | Sequence[bool], frame: ModelFrame) -> Flags:
    is_number = ~frame.columns.is_category
    if np.ndim(scale) and (np.shape(scale) != is_number.shape or not is_number.all()):
        raise InputError(
            f"{arg('scale')} must be True or False, or a list for {len(is_number)} predictors "
            "that are all numeric."
        )
    return np.asarray(scale, bool) & is_number
