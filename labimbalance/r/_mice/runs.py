"""Running mice's chains on a table."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Matrix
from labimbalance._numeric.streams import Stream
from labimbalance.errors import InputError, arg
from labimbalance.impute import MICEImputer
from labimbalance.impute.mice.chain import Target, find_targets
from labimbalance.impute.mice.design import ONE_AXIS, Layout, dummy_coding
from labimbalance.impute.mice.imputations import Run, run_chains
from labimbalance.r._design import polynomials
from labimbalance.r._mice.chain import RChain, is_factor

_CONSTANT_VARIANCE = 1000 * np.finfo(np.float64).eps
_COLLINEAR = 0.999


@dataclass(frozen=True)
class Setup:
    table: pd.DataFrame
    values: Matrix
    columns: Columns
    ignored: Flags
    methods: list[str]  # Empty for a column that is to stay as it is.
    allowed: Flags  # Where the column may predict the row.
    is_removed: Flags
    donors: int

    @property
    def is_imputed(self) -> Flags:
        return np.isnan(self.values).any(axis=0) & (np.array(self.methods) != "")

    @property
    def _inexact(self) -> list[str]:
        """The methods in use that agree with R only in distribution."""
        found = []
        for column in np.flatnonzero(self.is_imputed & ~self.is_removed).tolist():
            method, n_levels = self.methods[column], len(self.columns.levels[column])
            if method in ("polr", "polyreg"):
                found.append(method)
            elif method == "pmm" and is_factor(self.columns, column) and n_levels > 2:
                # Rounding inside R's SVD chooses the sign of the levels' scores.
                found.append("pmm for a factor of three or more levels")
        return sorted(set(found))

    def run(
        self, m: int, maxit: int, stream: Stream, start: Callable[[Target, int], Matrix]
    ) -> tuple[list[Run], list[str]]:
        """The chains, and why they may not be R's. `start` gives a column's first values in one."""
        values, columns, ignored = self.values, self.columns, self.ignored
        layout = _layout(columns)
        allowed = self.allowed & ~self.is_removed
        targets = find_targets(values, layout, self.methods, allowed, ignored)
        targets = [targets[j] for j in np.flatnonzero(self.is_imputed & ~self.is_removed)]
        chains = [RChain(columns, values, layout, ignored, self.donors, stream) for _ in range(m)]
        for target in targets:
            for number, chain in enumerate(chains):
                chain.start_from(target, start(target, number))
        for chain in chains:
            chain.recount()
        runs = run_chains(chains, targets, maxit)
        if len(left := np.flatnonzero(self.is_imputed & self.is_removed)):
            warnings.warn(
                f"R would not impute {[columns.names[j] for j in left]}, which are constant "
                "or collinear. Here they are imputed from the other columns.",
                stacklevel=4,
            )
            _fill_removed(runs, values, columns, ignored, left.tolist(), stream)
        is_exact = any(chain.met_exact_relation for chain in chains)
        return runs, self._inexact + ["a column that others determine"] * is_exact


def check_predictors_are_whole(setup: Setup) -> None:
    is_left = np.isnan(setup.values).any(axis=0) & ~setup.is_imputed & ~setup.is_removed
    if (is_used := is_left & setup.allowed[setup.is_imputed].any(axis=0)).any():
        name = setup.columns.names[is_used.argmax()]
        raise InputError(
            f"Column {name!r} is not imputed, but has missing values and predicts other columns. "
            "R would leave those columns missing in the same rows.",
            f"Set its column in {arg('predictorMatrix')} to 0, or give it a method.",
            column=name,
        )


def _layout(columns: Columns) -> Layout:
    codings = []
    for levels, ordered in zip(columns.levels, columns.ordered, strict=True):
        if len(levels) < 2:
            codings.append(ONE_AXIS)
        elif ordered:
            codings.append(np.ascontiguousarray(polynomials(len(levels))[:, 1:]))
        else:
            codings.append(dummy_coding(len(levels)))
    return Layout(np.zeros(len(codings)), np.ones(len(codings)), tuple(codings))


def constant_or_collinear(values: Matrix, is_predictor: Flags) -> Flags:
    """R's first screen. Of two collinear predictors, the one with fewer values goes."""
    table = pd.DataFrame(values)
    is_removed = ~(table.var().to_numpy() >= _CONSTANT_VARIANCE)
    order = np.argsort(np.isnan(values).sum(axis=0), kind="stable")
    order = order[(is_predictor & ~is_removed)[order]]
    is_collinear = np.abs(table[order].corr().to_numpy()) >= _COLLINEAR
    is_removed[order] = np.triu(is_collinear, 1).any(axis=0)
    return is_removed


def _fill_removed(
    runs: list[Run],
    values: Matrix,
    columns: Columns,
    ignored: Flags,
    left: list[int],
    stream: Stream,
) -> None:
    """Seeded from R's stream without drawing from it, so that later draws are still R's."""
    imputer = MICEImputer(random_state=np.random.default_rng(stream.tolist()))
    for run in runs:
        table = columns.decode(run.filled(values)).set_axis(range(values.shape[1]), axis=1)
        filled = columns.encode(imputer.impute_many(table, 1, ignore=ignored).complete())
        run.imputed.update({j: filled[np.isnan(values[:, j]), j] for j in left})
