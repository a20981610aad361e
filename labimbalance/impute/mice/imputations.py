"""Several completed versions of one table."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Matrix
from labimbalance.errors import InputError, arg, check_count, did_you_mean
from labimbalance.impute.mice.chain import Chain, Target
from labimbalance.impute.mice.pool import pool

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PLOTTED = 12


class Run(NamedTuple):
    """What one chain drew. Both dicts are by column."""

    imputed: dict[int, Matrix]
    history: dict[int, list[tuple[float, float]]]  # The draws' mean and spread after each sweep.

    def filled(self, values: Matrix) -> Matrix:
        filled = values.copy()
        for column, imputed in self.imputed.items():
            filled[np.isnan(values[:, column]), column] = imputed
        return filled


def run_chains(chains: Sequence[Chain], targets: Sequence[Target], n_sweeps: int) -> list[Run]:
    """Sweep chains that have their starting values. They take turns, as they may share a stream."""
    runs = [Run(chain.imputed, {}) for chain in chains]
    for _ in range(n_sweeps):
        for chain, run in zip(chains, runs, strict=True):
            for target in targets:
                chain.visit(target, target.candidates)
                drawn = chain.imputed[target.column]
                mean = drawn.sum() / len(drawn)
                offsets = drawn - mean
                spread = (offsets @ offsets / (len(drawn) - 1)) ** 0.5 if len(drawn) > 1 else np.nan
                run.history.setdefault(target.column, []).append((mean, spread))
    return runs


class Imputations:
    """Completed tables, from `MICEImputer.impute_many` or `labimbalance.r.mice`.

    Loop over it to get each table.

    Attributes
    ----------
    m : int
        The number of tables.
    methods : dict
        The method of each column.

    Examples
    --------
    The examples of the methods all start from these `imputations`.

    >>> data = li.simulate_hepatitis(300, 30)[["Age (years)", "ALT (U/L)", "HBsAg"]]
    >>> data.columns = ["Age", "ALT", "HBsAg"]
    >>> imputations = li.impute.MICEImputer(random_state=0).impute_many(data)
    >>> imputations.methods
    {'Age': 'pmm', 'ALT': 'pmm', 'HBsAg': 'logreg'}
    """

    def __init__(
        self,
        values: Matrix,
        columns: Columns,
        methods: dict[Hashable, str],
        runs: list[Run],
        as_table: Callable[[Matrix], pd.DataFrame],
    ) -> None:
        self.m, self.methods = len(runs), methods
        self._values, self._columns, self._runs, self._as_table = values, columns, runs, as_table

    def __len__(self) -> int:
        return self.m

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(self.complete, range(1, self.m + 1))

    def __repr__(self) -> str:
        gaps = np.isnan(self._values)
        return (
            f"<Imputations: {self.m} tables of {len(gaps):,} rows, with {gaps.sum():,} cells "
            f"imputed in {gaps.any(axis=0).sum()} columns>"
        )

    def complete(self, i: int = 1) -> pd.DataFrame:
        """One of the completed tables.

        Parameters
        ----------
        i : int, default 1
            Its number, counted from 1.

        Returns
        -------
        DataFrame
            The table, with its missing values imputed.

        Examples
        --------
        >>> print(data["ALT"].count(), imputations.complete(2)["ALT"].count())
        285 300
        """
        i = check_count("i", i)
        if i > self.m:
            raise InputError(
                f"{arg('i', i)} is too large: the tables are numbered from 1 to {self.m}."
            )
        return self._as_table(self._runs[i - 1].filled(self._values))

    def pool(self, analysis: Callable[[pd.DataFrame], Any], **options: Any) -> pd.DataFrame:
        """Run an analysis on every completed table, and combine the results by Rubin's rules.

        Parameters
        ----------
        analysis : function
            It takes one table and gives a fitted model, such as one of statsmodels'. That package
            is not installed by default: `pip install statsmodels`.
        **options
            `confidence`, `df_complete` or `exponentiate`, as in `impute.pool`.

        Returns
        -------
        DataFrame
            A row for each term, as from `impute.pool`.

        Examples
        --------
        >>> from statsmodels.formula.api import ols
        >>> pooled = imputations.pool(lambda table: ols("ALT ~ HBsAg", table).fit())
        >>> pooled[["estimate", "low", "high"]].round()
                           estimate   low   high
        term
        Intercept              29.0  20.0   38.0
        HBsAg[T.Positive]     100.0  71.0  129.0
        """
        return pool([analysis(table) for table in self], **options)

    def trace(self) -> pd.DataFrame:
        """The mean and standard deviation of the imputed values, by column, chain and iteration.

        A category counts as the position of its level.

        Returns
        -------
        DataFrame
            The `mean` and `sd` for each `column`, `chain` and `iteration`.

        Examples
        --------
        >>> imputations.trace().groupby("column")[["chain", "iteration"]].max()
                chain  iteration
        column
        ALT         5          5
        """
        rows = [
            (self._columns.names[column], chain, iteration, *moments)
            for chain, run in enumerate(self._runs, 1)
            for column, history in run.history.items()
            for iteration, moments in enumerate(history, 1)
        ]
        return pd.DataFrame(rows, columns=["column", "chain", "iteration", "mean", "sd"])

    def plot_trace(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Draw each chain's `trace`, to check that the imputation has settled.

        The chains should mingle, with no trend. If they do not, run more iterations.

        Parameters
        ----------
        columns : list, optional
            The columns to show. By default the twelve with most missing values.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` method saves it.

        Examples
        --------
        >>> figure = imputations.plot_trace()
        >>> [panel.get_title("left") for panel in figure.axes]
        ['ALT: mean', 'ALT: SD']
        """
        panels = [
            (self._columns.names[j], np.array([run.history[j] for run in self._runs]))
            for j in self._chosen(columns, list(self._runs[0].history))
        ]
        return _plots().trace_figure(panels)

    def plot_distributions(self, columns: Sequence[Hashable] | None = None) -> "Figure":
        """Draw the observed values beside the imputed ones, to check that those are plausible.

        Parameters
        ----------
        columns : list, optional
            The columns to show. By default the twelve with most missing values.

        Returns
        -------
        matplotlib.figure.Figure
            A notebook shows it, and its `savefig` method saves it.

        Examples
        --------
        >>> figure = imputations.plot_distributions()
        >>> [panel.get_title("left") for panel in figure.axes]
        ['ALT (15 imputed)']
        """
        panels = [
            _plots().Comparison(
                self._columns.names[j],
                self._columns.levels[j],
                self._values[~np.isnan(self._values[:, j]), j],
                [run.imputed[j] for run in self._runs],
            )
            for j in self._chosen(columns, list(self._runs[0].imputed))
        ]
        return _plots().distribution_figure(panels)

    def _chosen(self, names: Sequence[Hashable] | None, available: list[int]) -> list[int]:
        n_gaps = np.isnan(self._values).sum(axis=0)
        if names is None:
            chosen = sorted(available, key=lambda j: (-n_gaps[j], j))[:_MOST_PLOTTED]
        else:
            position_of = {self._columns.names[j]: j for j in available}
            chosen = []
            for name in [names] if isinstance(names, str) else names:
                if name not in position_of:
                    cause = f"{name!r} is not among the {arg('columns')} that the chains imputed."
                    raise InputError(cause, did_you_mean(name, position_of), column=name)
                chosen.append(position_of[name])
        if not chosen:
            raise InputError(
                "There is nothing to plot.", "Choose a column that has missing values."
            )
        return chosen


def _plots() -> ModuleType:
    from labimbalance.impute.mice import _plots  # matplotlib is slow to import.

    return _plots
