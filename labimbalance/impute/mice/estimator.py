"""Multivariate imputation by chained equations (van Buuren and Groothuis-Oudshoorn, 2011)."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import clone

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Frame, Matrix, Rows
from labimbalance._numeric.streams import Seed, fixed_seed, new_stream
from labimbalance.errors import check_choice, check_count, must_be
from labimbalance.impute.base import Imputer, as_frame
from labimbalance.impute.mice.chain import Chain, Target, find_targets
from labimbalance.impute.mice.conditional import NORMAL, keyed_uniforms, row_keys
from labimbalance.impute.mice.design import ONE_AXIS, Layout, dummy_coding
from labimbalance.impute.mice.imputations import Imputations, run_chains
from labimbalance.impute.mice.settings import (
    Method,
    Predictors,
    choose_methods,
    ignored_rows,
    predictor_flags,
)
from labimbalance.impute.scales import common_scales

# The cost of a multinomial model grows with the square of its classes.
_MOST_MULTINOMIAL_LEVELS = 8


@dataclass(repr=False, eq=False)
class MICEImputer(Imputer):
    """Impute missing values with plausible random values, by modelling each column on the others.

    `fit` runs one chain and keeps its models. `transform` then draws one completed table from
    them, with random numbers that are fixed by each row's own values. For estimates with honest
    standard errors, use `impute_many`.

    Parameters
    ----------
    max_iter : int, default 5
        Sweeps over the columns, after a first one that makes starting values.
    method : "pmm", "norm" or dict, default "pmm"
        The model for measurements: predictive mean matching, which copies an observed value, or
        Bayesian linear regression. Two-valued columns get "logreg" and ordered categories "polr".
        Other categories get "polyreg", or "lda" if they have over eight levels. A dict sets the
        method of the columns that it names.
    predictors : dict, DataFrame or array, optional
        What each column is predicted from; by default, all the others. Give `{column: [names]}`,
        or a 0/1 matrix with a row for each predicted column.
    donors : int, default 5
        How many of the closest rows a matched value is drawn from.
    add_indicator : bool, default False
        Add a 0/1 column `<name>_missing` for each column that had missing values in training.
    random_state : int, Generator, RandomState or None
        The same number gives the same result each time.

    Attributes
    ----------
    methods_ : dict
        The method of each column.
    n_iter_ : int
        The number of sweeps that were made.
    empty_columns_ : list
        Columns with no value in training. They are left out of the output, with a warning.

    Examples
    --------
    >>> data = li.simulate_hepatitis(300, 30)[["Age (years)", "ALT (U/L)", "Albumin (g/L)"]]
    >>> imputer = li.impute.MICEImputer(random_state=0)
    >>> completed = imputer.fit_transform(data)
    >>> print(data["ALT (U/L)"].count(), completed["ALT (U/L)"].count())
    285 300
    """

    max_iter: int = 5
    _: KW_ONLY
    method: Literal["pmm", "norm"] | Mapping[Any, Method] = "pmm"
    predictors: Predictors = None
    donors: int = 5
    add_indicator: bool = False
    random_state: Seed = None

    def impute_many(
        self, X: Rows | Frame, m: int = 5, *, ignore: ArrayLike | None = None
    ) -> Imputations:
        """Complete `X` in `m` independent ways. The imputer itself is left as it is.

        Parameters
        ----------
        X : DataFrame, LabTable or array
            For inference, include every variable of the analysis, its outcome too.
        m : int, default 5
            The number of completed tables to make.
        ignore : array of bool, optional
            Rows that are imputed, but never learned from.

        Returns
        -------
        Imputations
            The completed tables. Its `pool` method combines an analysis of each.

        Examples
        --------
        >>> [len(table.dropna()) for table in imputer.impute_many(data, m=3)]
        [300, 300, 300]
        """
        m = check_count("m", m)
        seed, imputer = fixed_seed(self.random_state), clone(self)
        X = as_frame(X)
        ignored = ignored_rows(ignore, X)
        values, columns = imputer._read_training_rows(X, ignored)
        layout, targets = imputer._plan(values, columns, ignored)
        incomplete = [target for target in targets if len(target.gaps)]
        runs = []
        for number in range(m):
            chain = Chain(values, layout, ignored, self.donors, new_stream(seed, number))
            chain.start(targets)
            runs.append(run_chains([chain], incomplete, self.max_iter)[0])
        return Imputations(
            values, columns, imputer.methods_, runs, partial(imputer._output, X, values)
        )

    def _learn(self, values: Matrix, columns: Columns) -> None:
        seed, ignored = fixed_seed(self.random_state), np.zeros(len(values), bool)
        self.layout_, targets = self._plan(values, columns, ignored)
        chain = Chain(values, self.layout_, ignored, self.donors, new_stream(seed))
        # A new patient may lack a test that every training row had, so all columns get models.
        self.starting_models_ = chain.start(targets, fit_complete=True)
        for target in [each for each in targets if len(each.gaps)] * (self.max_iter - 1):
            chain.visit(target, target.candidates)
        self.models_ = [chain.visit(target, target.candidates) for target in targets]
        self.seed_, self.n_iter_ = seed % 2**63, self.max_iter

    def _fill(self, values: Matrix) -> Matrix:
        design, filled = self.layout_.design(values), values.copy()
        keys = row_keys(design, self.seed_)
        gaps = [column.nonzero()[0] for column in np.isnan(values).T]
        latest = {}
        for step, model in enumerate([*self.starting_models_, *self.models_ * self.n_iter_]):
            rows = gaps[model.column]
            if len(rows):
                draws = keyed_uniforms(keys, rows, step)
                draws = ndtri(draws) if model.kind == NORMAL else draws
                latest[model.column] = model.impute(design, self.layout_, rows, draws)
        for column, imputed in latest.items():
            filled[gaps[column], column] = imputed
        return filled

    def _plan(
        self, values: Matrix, columns: Columns, ignored: Flags
    ) -> tuple[Layout, list[Target]]:
        """Check the settings, and list the columns from the most complete to the least."""
        check_count("max_iter", self.max_iter)
        check_count("donors", self.donors)
        learned = values[~ignored]
        centres, multipliers, is_discrete, n_levels = common_scales(learned, columns)
        codings = tuple(dummy_coding(count) if count else ONE_AXIS for count in n_levels)
        layout = Layout(centres, multipliers, codings)
        methods = self._choose_methods(columns, is_discrete, multipliers == 0)
        self.methods_ = dict(zip(columns.names, methods, strict=True))
        allowed = predictor_flags("predictors", self.predictors, self.columns_.names)
        targets = find_targets(values, layout, methods, allowed[self.kept_][:, self.kept_], ignored)
        return layout, sorted(targets, key=lambda target: len(target.learned_gaps))

    def _choose_methods(self, columns: Columns, is_discrete: Flags, is_flat: Flags) -> list[str]:
        if isinstance(self.method, Mapping):
            empty = self.empty_columns_
            given = {name: method for name, method in self.method.items() if name not in empty}
        elif isinstance(self.method, str):
            check_choice("method", self.method, ("pmm", "norm"))
            given = {columns.names[j]: self.method for j in np.flatnonzero(~is_discrete)}
        else:
            raise must_be("method", "'pmm', 'norm' or a dict", self.method)
        suitable = list(map(_suitable_methods, columns.levels, columns.ordered, is_discrete))
        methods = choose_methods(given, columns.names, suitable)
        # A constant has no scale for normal noise, and matching simply copies it.
        return [
            "pmm" if flat and method == "norm" else method
            for method, flat in zip(methods, is_flat, strict=True)
        ]


def _suitable_methods(levels: tuple[Any, ...], ordered: bool, is_discrete: bool) -> list[str]:
    if not is_discrete:
        return ["pmm", "norm"]
    if len(levels) <= 2:
        return ["logreg", "pmm", "lda"] if levels else ["logreg", "pmm", "lda", "norm"]
    has_few = len(levels) <= _MOST_MULTINOMIAL_LEVELS
    unordered = ["polyreg", "lda"] if has_few else ["lda", "polyreg"]
    return ["polr", "pmm", *unordered] if ordered else unordered
