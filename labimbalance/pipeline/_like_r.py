"""The paper's steps with R's random numbers, so that `replay.R` can repeat them draw for draw.

Each acts as R's call does after `set.seed(r_seed(random_state))`.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from labimbalance import r
from labimbalance._core.classes import downsized_rows, learn_classes
from labimbalance._core.columns import Columns, learn_columns
from labimbalance._core.filters import ColumnFilter
from labimbalance._core.tags import LabMixin
from labimbalance._numeric.arrays import Codes, Flags, Labels, Matrix, Rows, Table
from labimbalance._numeric.scaling import standardising
from labimbalance._numeric.streams import Seed, Stream, fixed_seed
from labimbalance.errors import InputError
from labimbalance.impute.base import Imputer
from labimbalance.impute.simple import typical_values
from labimbalance.models import MultipleDownsizing
from labimbalance.sampling import SMOTE, Downsizer

_N_SELECTED = 5
_MOST_PREDICTORS, _ROWS_PER_PREDICTOR = 10, 10
_LEAST_UNEXPLAINED = 0.02  # Of a column's variance.


def r_seed(random_state: Seed) -> int:
    """R's seeds have 31 bits."""
    return fixed_seed(random_state) % 2**31


def _apart(function: Callable[..., Any], *arguments: Any, **settings: Any) -> Any:
    """`li.r` has a stream for each thread, so a new thread leaves the analyst's stream alone."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments, **settings).result()


def _with_outcome(values: Matrix, columns: Columns, codes: Codes) -> pd.DataFrame:
    table = columns.decode(values).set_axis(range(values.shape[1]), axis=1).add_prefix("x")
    return table.assign(y=pd.Categorical(codes))


def _stable_predictors(filled: Matrix, gaps: Flags) -> Flags:
    """For each column, the few that best predict it, short of any near-exact relation.

    Lab results have many, such as a differential count. Among them rounding picks mice's donors,
    and no other program could then repeat its chain.
    """
    centres, multipliers = standardising(filled)
    terms = np.column_stack([(filled - centres) * multipliers, np.ones(len(filled))])
    whole, chosen = terms.T @ terms, np.zeros((gaps.shape[1],) * 2, bool)
    for target, is_gap in enumerate(gaps.T):
        gram, n_rows = whole - terms[is_gap].T @ terms[is_gap], int((~is_gap).sum())
        left = (gram - np.outer(gram[-1], gram[-1]) / n_rows)[:-1, :-1]
        least = np.maximum(_LEAST_UNEXPLAINED * left.diagonal(), 1e-6 * n_rows)
        for _ in range(min(_MOST_PREDICTORS, n_rows // _ROWS_PER_PREDICTOR)):
            gains = left[target] ** 2 / np.maximum(left.diagonal(), least)
            is_safe = (left.diagonal() > least) & (left[target, target] - gains > least[target])
            if not is_safe.any():
                break
            best = np.where(is_safe, (gains / n_rows).round(9), -1).argmax()
            chosen[target, best] = True
            left = left - np.outer(left[best], left[best]) / left[best, best]
    return chosen


class RStep:
    """How a report names and explains the step, and the short name of its native counterpart."""

    label: ClassVar[str]
    explanation: ClassVar[str]
    native: ClassVar[str]


@dataclass(repr=False, eq=False)
class RMice(RStep, Imputer):
    """One chain of `mice`. New rows join the training rows as its `ignore`.

    They are never learned from, but share random numbers, so a row's values depend on its batch.
    """

    random_state: Seed = None

    add_indicator = False
    label, native = "R's mice", "mice"
    explanation = (
        "Missing values are imputed by predictive mean matching, as R's mice does in one chain "
        "that ignores the test rows, from up to ten predictors each. An unordered category of "
        "three or more levels takes its most frequent one."
    )

    def fit_transform(self, X: Table, y: Labels | None = None) -> Table:
        values, columns = self._read_training_rows(X)
        self._learn(values, columns)
        return self._output(X, values, self._completed(values))

    def _learn(self, values: Matrix, columns: Columns) -> None:
        self.rows_, self.seed_ = values, r_seed(self.random_state)
        self.fills_ = typical_values(values, columns.is_category, "median")
        # R's models for the others stop short of convergence, and cannot be matched exactly.
        self.modelled_ = ~columns.is_nominal | [len(levels) < 3 for levels in columns.levels]
        gaps = np.isnan(values)
        filled = np.where(gaps, self.fills_, values)
        self.predictors_ = _stable_predictors(filled[:, self.modelled_], gaps[:, self.modelled_])

    def _fill(self, values: Matrix) -> Matrix:
        if not np.isnan(values).any():
            return values
        return self._completed(np.vstack([self.rows_, values]))[len(self.rows_) :]

    def _completed(self, values: Matrix) -> Matrix:
        filled = np.where(np.isnan(values), self.fills_, values)
        if self.predictors_.any() and np.isnan(values[:, self.modelled_]).any():
            columns = self._kept_columns()
            # R counts levels from 1, and the draws depend on that.
            table = pd.DataFrame(values + columns.is_category, columns=columns.names)
            is_new = np.arange(len(values)) >= len(self.rows_)
            settings = {"seed": self.seed_, "ignore": is_new, "predictorMatrix": self.predictors_}
            chain = _apart(r.mice, table.loc[:, self.modelled_], m=1, **settings)
            filled[:, self.modelled_] = chain.complete(1) - columns.is_category[self.modelled_]
        return filled


class RDownsizer(RStep, Downsizer):
    label, native = "R's downsizing", "downsize"
    explanation = (
        "Keeps every row of the rarest class, and as many of each other, drawn as by R's sample."
    )

    def _fit_resample(self, values: Matrix, codes: Codes, stream: Stream) -> Any:
        return super()._fit_resample(values, codes, r.r_stream(r_seed(self.random_state)))


class RMultipleDownsizing(RStep, MultipleDownsizing):
    label, native = "R's multiple downsizing", "multiple_downsize"
    explanation = (
        "Downsizes 11 times, as by R's sample, and fits a model on each set. The score is the "
        "models' median."
    )

    def _draw_sets(self, codes: Codes, seed: int) -> list[Codes]:
        stream = r.r_stream(r_seed(seed))
        return [downsized_rows(codes, self.ratio, stream) for _ in range(int(self.n_estimators))]


@dataclass(repr=False, eq=False)
class RSmote(RStep, LabMixin, BaseEstimator):
    random_state: Seed = None

    label, native = "DMwR's SMOTE", "smote"
    explanation = (
        "Makes four synthetic rows from each row of the rarest class, and draws one other row with "
        "replacement for each synthetic row, as R's DMwR does."
    )

    def fewest_minority_rows(self) -> int:
        return SMOTE().fewest_minority_rows()

    def fit_resample(self, X: Rows, y: Labels) -> tuple[pd.DataFrame, Any]:
        values, columns = learn_columns(self, X)
        classes, codes = learn_classes(self, y, len(values))
        table = _with_outcome(values, columns, codes)
        seed = r_seed(self.random_state)
        made = _apart(r.smote, table, "y", perc_over=400, perc_under=100, seed=seed)
        drawn = made.pop("y").to_numpy(np.intp)
        if len(np.unique(drawn)) < len(classes):
            raise InputError("DMwR's SMOTE drew no row of one class.", "Merge the rare classes.")
        return columns.decode(columns.encode(made)), classes[drawn]


@dataclass(repr=False, eq=False)
class RForestSelector(RStep, ColumnFilter):
    random_state: Seed = None

    _needs_y = True
    label, native = "randomForest selection", "forest"
    explanation = (
        "Keeps the five predictors with the largest mean decrease in Gini impurity in a forest of "
        "500 trees, grown as by R's randomForest. In an ensemble, each model picks its own."
    )

    def fit(self, X: Rows, y: Labels) -> Self:
        values, columns = learn_columns(self, X)
        table = _with_outcome(values, columns, learn_classes(self, y, len(values))[1])
        forest = _apart(r.random_forest, table, "y", seed=r_seed(self.random_state))
        best = np.argsort(-forest.mean_decrease_gini.to_numpy(), kind="stable")[:_N_SELECTED]
        self.support_ = np.isin(np.arange(values.shape[1]), best)
        return self
