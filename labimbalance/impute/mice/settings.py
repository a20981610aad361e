"""Reading the arguments that say how each column is imputed, and from what."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance._core.arguments import position_of
from labimbalance._numeric.arrays import Flags, Rows
from labimbalance.errors import InputError, arg

Method = Literal["pmm", "norm", "logreg", "polr", "polyreg", "lda"]
Predictors = Mapping[Any, Iterable[Hashable]] | Rows | None  # By name, or as a 0/1 matrix.


def choose_methods(
    given: Mapping[Any, str], names: Sequence[Hashable], suitable: Sequence[Sequence[str]]
) -> list[str]:
    """Each column's given method, or else the first that suits it."""
    methods = [choices[0] for choices in suitable]
    for name, method in given.items():
        position = position_of("method", name, names)
        if method not in suitable[position]:
            raise InputError(
                f"{arg('method')} {method!r} cannot impute column {name!r}.",
                f"Use one of {', '.join(map(repr, suitable[position]))}.",
                column=name,
            )
        methods[position] = method
    return methods


def predictor_flags(argument: str, given: Predictors, names: Sequence[Hashable]) -> Flags:
    """A square matrix that is true where the column may predict the row."""
    flags = np.ones((len(names), len(names)), bool)
    if isinstance(given, Mapping):
        for target, predictors in given.items():
            listed = [predictors] if isinstance(predictors, str) else predictors
            row = flags[position_of(argument, target, names)]
            row[:] = False
            row[[position_of(argument, name, names) for name in listed]] = True
    elif isinstance(given, pd.DataFrame):
        rows = [position_of(argument, name, names) for name in given.index]
        columns = [position_of(argument, name, names) for name in given.columns]
        flags[rows] = False
        flags[np.ix_(rows, columns)] = _zeros_and_ones(argument, given, given.shape)
    elif given is not None:
        flags = _zeros_and_ones(argument, given, flags.shape)
    np.fill_diagonal(flags, False)
    return flags


def ignored_rows(ignore: Any, X: pd.DataFrame) -> Flags:
    if ignore is None:
        return np.zeros(len(X), bool)
    if isinstance(ignore, pd.Series) and not ignore.index.equals(X.index):
        raise InputError(
            f"{arg('ignore')} has another index than the table.", "Give both the same row order."
        )
    ignored = _zeros_and_ones("ignore", ignore, (len(X),))
    if ignored.all():
        raise InputError(
            f"{arg('ignore')} is true for every row.", "Leave some rows to learn from."
        )
    return ignored


def _zeros_and_ones(argument: str, given: Any, shape: tuple[int, ...]) -> Flags:
    cells = np.asarray(given, object)
    if cells.shape != shape:
        raise InputError(f"{arg(argument)} has shape {cells.shape}, but this table needs {shape}.")
    if pd.isna(cells).any() or not ((cells == 0) | (cells == 1)).all():
        raise InputError(f"{arg(argument)} may hold only True and False, or 1 and 0.")
    return cells.astype(bool)
