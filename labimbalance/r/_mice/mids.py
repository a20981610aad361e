"""What `mice` gives."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labimbalance._numeric.arrays import Flags, Matrix
from labimbalance._numeric.streams import Stream
from labimbalance.errors import InputError, arg, check_choice, check_count, listed
from labimbalance.impute import Imputations
from labimbalance.impute.base import table_like
from labimbalance.impute.mice.chain import Target
from labimbalance.impute.mice.imputations import Run
from labimbalance.r._arguments import check_flags
from labimbalance.r._frames import encode, refuse_empty_columns
from labimbalance.r._mice.chain import starting_values
from labimbalance.r._mice.runs import Setup, check_predictors_are_whole
from labimbalance.r._stream import resume_stream

Action = int | Sequence[int] | Literal["all", "long", "stacked", "broad", "repeated"]


class Mids(Imputations):
    """The completed tables from `mice`, with the parts of R's `mids`.

    Attributes
    ----------
    m, iteration : int
        The number of tables, and of sweeps over the columns.
    data : DataFrame
        The table as it was given.
    same_as_r : bool
        False if it agrees with R only in distribution: with "polr", "polyreg", "pmm" for a factor
        of three or more levels, or a column that others determine.

    Examples
    --------
    >>> data = li.simulate_hepatitis(300, 30)[["Age (years)", "ALT (U/L)", "Albumin (g/L)"]]
    >>> imp = li.r.mice(data, m=2, seed=1)
    >>> imp.nmis.to_dict()
    {'Age (years)': 0, 'ALT (U/L)': 15, 'Albumin (g/L)': 15}
    """

    def __init__(
        self, setup: Setup, runs: list[Run], iteration: int, stream: Stream, inexact: list[str]
    ) -> None:
        used = np.where(setup.is_imputed, setup.methods, "").tolist()
        methods = dict(zip(setup.columns.names, used, strict=True))
        as_table = partial(table_like, setup.table, columns=setup.columns)
        super().__init__(setup.values, setup.columns, methods, runs, as_table)
        self.data, self.iteration, self.same_as_r = setup.table.copy(), iteration, not inexact
        self._setup, self._stream, self._inexact = setup, stream, inexact

    def __repr__(self) -> str:
        lines = [f"mice: {self.m} imputations of {len(self.data):,} rows"]
        if self._inexact:
            why = " and ".join(self._inexact)
            lines.append(f"It matches R's in distribution, not cell for cell, because of {why}.")
        methods = self.method.to_frame().T.to_string(index=False)
        return "\n".join([*lines, "Methods:", methods, "Predictors:", str(self.predictorMatrix)])

    @property
    def method(self) -> pd.Series:
        """Each column's method, to change and pass to `mice`."""
        return pd.Series(self.methods)

    @property
    def predictorMatrix(self) -> pd.DataFrame:
        """1 where the column predicts the row, to change and pass to `mice`."""
        allowed = self._setup.allowed & ~self._setup.is_removed
        return pd.DataFrame(allowed.astype(int), self.data.columns, self.data.columns)

    @property
    def nmis(self) -> pd.Series:
        """The number of missing values in each column."""
        return pd.Series(np.isnan(self._values).sum(axis=0), self.data.columns)

    @property
    def imp(self) -> dict[Hashable, pd.DataFrame]:
        """For each column, a row for each missing value and a column for each imputation."""
        tables, found = list(self), {}
        for name, is_missing in zip(self._columns.names, np.isnan(self._values).T, strict=True):
            drawn = {i: table[name].array[is_missing] for i, table in enumerate(tables, 1)}
            found[name] = pd.DataFrame(drawn, self._setup.table.index[is_missing])
        return found

    def complete(
        self,
        i: Action = 1,
        include: bool = False,
        mild: bool = False,
        order: Literal["last", "first"] = "last",
        *,
        action: Action | None = None,
    ) -> Any:
        """One completed table, or several.

        Parameters
        ----------
        i, action : int, list of int or str, default 1
            Tables are numbered from 1, and 0 is the table as it was given. Several are stacked.
            "long" stacks all, with the columns `.imp` and `.id`, and "stacked" without them.
            "broad" and "repeated" set them side by side. "all" gives a dict by number.
        include : bool, default False
            Put table 0 first.
        mild : bool, default False
            Give a dict by number.
        order : "last" or "first", default "last"
            Where `.imp` and `.id` stand.

        Returns
        -------
        DataFrame or dict
            The table or tables; a dict with "all" or `mild`.

        Examples
        --------
        >>> imp.complete(1).shape, imp.complete("long").shape
        ((300, 3), (600, 5))
        """
        check_flags(include=include, mild=mild)
        check_choice("order", order, ("last", "first"))
        shape = i if action is None else action
        if isinstance(shape, str):
            check_choice("action", shape, ("all", "long", "stacked", "broad", "repeated"))
            numbers = list(range(1, self.m + 1))
        else:
            numbers, shape = listed(shape), "stacked"
        if include and 0 not in numbers:
            numbers.insert(0, 0)
        if not numbers:
            raise InputError(f"{arg('i')} is an empty list.", "Give the tables' numbers.")
        numbers = [check_count("i", number, 0) for number in numbers]
        tables = [self._table(number) for number in numbers]
        if mild or shape == "all":
            return dict(zip(numbers, tables, strict=True))
        if shape == "stacked":
            return pd.concat(tables, ignore_index=len(tables) > 1)
        if shape == "long":
            index = self._setup.table.index
            ids = {".imp": np.repeat(numbers, len(index)), ".id": np.tile(index, len(numbers))}
            parts = [pd.concat(tables, ignore_index=True), pd.DataFrame(ids)]
            return pd.concat(parts if order == "last" else parts[::-1], axis=1)
        named = [table.add_suffix(f".{n}") for n, table in zip(numbers, tables, strict=True)]
        wide = pd.concat(named, axis=1)
        by_column = np.arange(wide.shape[1]).reshape(len(tables), -1).T.ravel()
        return wide if shape == "broad" else wide.iloc[:, by_column]

    def _table(self, number: int) -> pd.DataFrame:
        return super().complete(number) if number else self._setup.table.copy()

    def filter(self, rows: ArrayLike) -> "Mids":
        """The same imputations, for only some of the rows.

        Parameters
        ----------
        rows : array of bool
            True for each row to keep.

        Returns
        -------
        Mids
            The imputations of those rows.

        Examples
        --------
        >>> len(imp.filter(data["Age (years)"] >= 65).complete())
        62
        """
        kept = np.asarray(rows)
        if kept.dtype != bool or kept.shape != (len(self._values),):
            raise InputError(
                f"{arg('rows')} must be True or False for each of the {len(self._values):,} rows."
            )
        setup = replace(self._setup, table=self._setup.table[kept])
        setup, runs = _rows_of(setup, self._runs, kept)
        return Mids(setup, runs, self.iteration, self._stream, self._inexact)

    def _continued(self, new: pd.DataFrame | None, maxit: int) -> "Mids":
        setup, n_old, inexact = self._setup, len(self._values), set(self._inexact)
        if new is not None:
            added = encode(new, setup.columns)
            setup = replace(
                setup,
                table=new[list(setup.columns.names)],
                values=np.vstack([setup.values, added]),
                ignored=np.append(setup.ignored, np.ones(len(new), bool)),
            )
            check_predictors_are_whole(setup)
        refuse_empty_columns(np.isnan(setup.values[~setup.ignored]), setup.columns)
        stream = resume_stream(self._stream)

        def start(target: Target, chain: int) -> Matrix:
            earlier = self._runs[chain].imputed.get(target.column, np.empty(0))
            own = setup.values[n_old:, target.column]
            if not (is_missing := np.isnan(own)).any():
                return earlier
            if target.column not in self._runs[chain].imputed:
                inexact.add("a column that only the new rows lack, which R imputes at random")
            if is_missing.all():
                inexact.add("a column with no value in the new rows")
            pool = target.observed if is_missing.all() else own[~is_missing]
            return np.append(earlier, starting_values(pool, int(is_missing.sum()), stream))

        runs, reasons = setup.run(self.m, maxit, stream, start)
        inexact |= set(reasons)
        if new is None:
            for run, before in zip(runs, self._runs, strict=True):
                run.history.update(
                    {j: h + run.history.get(j, []) for j, h in before.history.items()}
                )
        else:
            setup, runs = _rows_of(setup, runs, np.arange(len(setup.values)) >= n_old)
        return Mids(setup, runs, self.iteration + maxit, stream.copy(), sorted(inexact))


def _rows_of(setup: Setup, runs: list[Run], kept: Flags) -> tuple[Setup, list[Run]]:
    """`setup.table` already holds only these rows."""
    is_missing = np.isnan(setup.values)
    imputed = [{j: x[kept[is_missing[:, j]]] for j, x in run.imputed.items()} for run in runs]
    setup = replace(setup, values=setup.values[kept], ignored=setup.ignored[kept])
    return setup, [Run(each, {}) for each in imputed]
