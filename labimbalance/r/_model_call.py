"""The three ways to state a model: `(formula, data)`, `(x, y)` and `(data, outcome)`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.frames import unwrapped
from labimbalance._numeric.arrays import Flags, Frame, Matrix
from labimbalance.errors import InputError, arg
from labimbalance.r._formula import Formula, Term, evaluate
from labimbalance.r._frames import ModelFrame, as_factor, as_table, encode

Predictors: TypeAlias = Frame | NDArray[Any]
First: TypeAlias = str | Predictors | None
Second: TypeAlias = Hashable | Frame | ArrayLike | None


@dataclass(frozen=True)
class Coding:
    """How new rows become a model's predictors."""

    terms: tuple[Term, ...] | None = None  # None if they are columns as they stand.

    def encode(self, new: Predictors, frame: ModelFrame) -> tuple[Matrix, pd.Index]:
        names = frame.columns.names
        if isinstance(new, np.ndarray) and self.terms is None:
            if (new := _matrix_as_table(new, "new")).shape[1] != len(names):
                raise InputError(
                    f"{arg('new')} has {new.shape[1]} columns, and the model has {len(names)}."
                )
            new = new.set_axis(names, axis=1)
        table = as_table(new, "new")
        return encode(
            evaluate(self.terms, table) if self.terms else table, frame.columns
        ), table.index


@dataclass(frozen=True)
class ModelCall:
    table: pd.DataFrame  # The predictors, and the outcome if there is one.
    outcome: Hashable | None
    source: pd.DataFrame  # As it was given.
    coding: Coding = Coding()
    is_matrix: bool = False  # Stated as `(x, y)`.
    lacks_removed: Flags | None = None  # Rows with no value in a column that the formula took out.

    @classmethod
    @takes_arrow
    def of(cls, x: First, y: Second, data: Any, formula: str | None, outcome: Any) -> "ModelCall":
        if formula is not None:
            x, y = formula, x if y is None else y
        if isinstance(x, str):
            return cls._of_formula(x, y if data is None else data)
        if (x is not None and data is not None) or (y is not None and outcome is not None):
            raise InputError(
                "The table or the outcome is given twice.",
                "Write ('y ~ .', data), (x, y) or (data, 'y').",
            )
        x, y = data if x is None else x, outcome if y is None else y
        if isinstance(y, str) and "~" in y and y not in getattr(unwrapped(x), "columns", ()):
            return cls._of_formula(y, x)
        if y is not None and isinstance(y, Hashable):
            return cls(table := as_table(x), y, table)
        if isinstance(x, np.ndarray | pd.Series | list):
            x = _matrix_as_table(x, "x")
        table = as_table(x, "x")
        return cls(table, None, table) if y is None else cls._of_matrix(table, y)

    @classmethod
    def _of_formula(cls, text: str, data: Any) -> "ModelCall":
        if data is None:
            raise InputError(f"The formula {text!r} needs {arg('data', ...)}, with its columns.")
        source = as_table(data)
        formula = Formula.parse(text, source.columns.tolist())
        terms = [formula.response, *formula.terms]
        table = evaluate(terms, source)
        for term in terms:
            if term.is_made_a_factor:
                table[term.name] = as_factor(table[term.name])
        lacking = evaluate(formula.removed, source).isna().any(axis=1).to_numpy(bool)
        is_plain = all(term.tree is None for term in formula.terms)
        coding = Coding(None if is_plain else formula.terms)
        return cls(table, formula.response.name, source, coding, False, lacking)

    @classmethod
    def _of_matrix(cls, table: pd.DataFrame, y: Any) -> "ModelCall":
        if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
            y = y.iloc[:, 0]
        if np.shape(y) != (len(table),):
            raise InputError(
                f"{arg('y')} must be a column's name, or a class for each of the {len(table):,} "
                f"rows, and has the shape {np.shape(y)}."
            )
        if (
            isinstance(y, pd.Series)
            and not y.index.equals(table.index)
            and y.index.isin(table.index).all()
        ):
            raise InputError(
                f"{arg('x')} and {arg('y')} have the same rows in different orders.",
                "Use y.loc[x.index].",
            )
        name = getattr(y, "name", None)
        if name is not None and name in table.columns and table[name].equals(y):
            raise InputError(
                f"{arg('x')} holds the outcome {name!r}, which would predict itself.",
                "Leave that column out.",
                column=name,
            )
        name = "y" if name is None else name
        while name in table.columns:
            name = f"{name}."
        whole = table.copy(deep=False)
        whole[name] = pd.Series(y).array
        return cls(whole, name, table, is_matrix=True)

    def rows_in(self, chosen: ArrayLike | None) -> Flags | slice:
        if chosen is None:
            return slice(None)
        flags = pd.array(np.asarray(chosen, object).ravel().tolist())
        if flags.dtype != "boolean" or len(flags) != len(self.table):
            raise InputError(
                f"{arg('subset')} must be True or False for each of the {len(self.table):,} rows.",
                "To choose rows by number or label, pass data.iloc[rows] or data.loc[rows].",
            )
        return flags.to_numpy(bool, na_value=False)

    def subset(self, chosen: ArrayLike | None) -> "ModelCall":
        rows = self.rows_in(chosen)
        lacking = None if self.lacks_removed is None else self.lacks_removed[rows]
        return replace(self, table=self.table.iloc[rows], lacks_removed=lacking)

    def frame(self, *, logical_as_factor: bool, numbers_as_classes: bool = False) -> ModelFrame:
        if self.outcome is None:
            raise InputError(
                "There is no outcome, and one-class models are not supported.",
                "Write ('y ~ .', data), (x, y) or (data, 'y').",
            )
        column = self.table.get(self.outcome)
        if column is not None and column.dtype.kind in "fiu" and not numbers_as_classes:
            raise InputError(
                f"The outcome {self.outcome!r} is numeric, so R would fit a regression, "
                "which is not supported.",
                "It must hold classes: write factor(y) in a formula, or use .astype('category').",
                column=self.outcome,
            )
        frame = ModelFrame.of(self.table, self.outcome, logical_as_factor=logical_as_factor)
        return replace(frame, lacks_removed=self.lacks_removed)


def _matrix_as_table(matrix: Any, argument: str) -> pd.DataFrame:
    """Columns with no names are numbered from 1, as in R."""
    if np.ndim(matrix) not in (1, 2):
        raise InputError(f"{arg(argument)} must have rows and columns, not {np.ndim(matrix)} axes.")
    table = pd.DataFrame(matrix).infer_objects()
    is_named = getattr(matrix, "name", None) is not None
    return table if is_named else table.set_axis(range(1, table.shape[1] + 1), axis=1)
