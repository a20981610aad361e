"""A table as R sees it after `read.csv(stringsAsFactors = TRUE)`."""

import unicodedata
import warnings
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from labimbalance._core.arrow import as_pandas
from labimbalance._core.checks import are_too_large, check_unique, unusable_cell
from labimbalance._core.columns import Columns
from labimbalance._core.frames import unwrapped
from labimbalance._numeric.arrays import Codes, Flags, Frame, Matrix
from labimbalance.errors import InputError, arg, did_you_mean

_MOST_LEVELS = 1000
_SIGNS = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"  # In Unicode's collation order.


def as_table(data: Frame, argument: str = "data") -> pd.DataFrame:
    """The DataFrame or a `LabTable`'s, with a boolean dtype wherever R would see a logical."""
    table = as_pandas(unwrapped(data))
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"{arg(argument)} must be a DataFrame, not {type(data).__name__}.",
            "Read a file with pandas.read_csv or labimbalance.read_table.",
        )
    check_unique(table.columns, arg(argument))
    # pandas reads True/False with a gap as objects, which would pass for the numbers 0 and 1.
    logical = [
        name
        for name in table.columns[table.dtypes.to_numpy() == np.dtype(object)]
        if pd.api.types.infer_dtype(table[name]) == "boolean"
    ]
    return table.astype(dict.fromkeys(logical, "boolean")) if logical else table


def collation_key(level: Any) -> tuple[Any, ...]:
    """R's order in an English locale: signs, digits, then letters, with case and accents last."""
    text = unicodedata.normalize("NFKD", str(level))
    plain = [letter for letter in text.casefold() if not unicodedata.combining(letter)]
    ranks = [(letter.isalpha(), letter.isalnum(), _SIGNS.find(letter), letter) for letter in plain]
    return ranks, text.casefold(), text.swapcase()


def as_factor(column: pd.Series) -> pd.Categorical:
    """R's `factor`: the levels in use, in a category's own order or else sorted."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        factor = column.array
        is_used = np.bincount(factor.codes + 1, minlength=len(factor.categories) + 1)[1:] > 0
        return factor if is_used.all() else factor.remove_unused_categories()
    factor = pd.Categorical(column)
    if factor.categories.dtype.kind != "O":
        return factor
    return factor.reorder_categories(sorted(factor.categories, key=collation_key))


def r_columns(table: pd.DataFrame, *, logical_as_factor: bool = True) -> Columns:
    """Column kinds, with text as factors whose levels are in R's order."""
    columns = Columns.of(table)
    columns.check_levels(_MOST_LEVELS, "labimbalance.r takes")
    levels = list(columns.levels)
    for position, dtype in enumerate(table.dtypes.to_numpy()):
        if isinstance(dtype, pd.CategoricalDtype):
            continue
        if dtype.kind == "b" and logical_as_factor:
            levels[position] = (False, True)
        else:
            levels[position] = tuple(sorted(levels[position], key=collation_key))
    return replace(columns, levels=tuple(levels))


def refuse_cells(
    unusable: Flags, index: pd.Index, columns: Columns, fault: str, remedy: str
) -> None:
    if unusable.any():
        row, position = np.argwhere(unusable)[0]
        name = columns.names[position]
        raise InputError(f"Column {name!r}, row {index[row]}, {fault}.", remedy, column=name)


def refuse_empty_columns(gaps: Flags, columns: Columns) -> None:
    if (is_empty := gaps.all(axis=0)).any():
        name = columns.names[is_empty.argmax()]
        cause = f"Column {name!r} has no values to impute from."
        raise InputError(cause, "Leave it out.", column=name)


def encode(table: pd.DataFrame, columns: Columns) -> Matrix:
    """The table's values for these columns, with NaN for gaps. Other columns are passed over."""
    positions = table.columns.get_indexer(pd.Index(columns.names, tupleize_cols=False))
    if (positions < 0).any():
        name = columns.names[positions.argmin()]
        cause = f"The new rows have no column {name!r}, which the model uses."
        raise InputError(cause, did_you_mean(name, table.columns), column=name)
    values = columns.encode(table.take(positions, axis=1))
    if (unusable := are_too_large(values)).any():
        row, position = np.argwhere(unusable)[0]
        raise unusable_cell(columns.names[position], table.index[row], values[row, position])
    return values


@dataclass(frozen=True)
class ModelFrame:
    """The rows of `outcome ~ .`. A gap in the outcome has the code -1."""

    outcome: Hashable
    columns: Columns
    values: Matrix
    levels: pd.Index
    codes: Codes
    index: pd.Index
    #: R's `na.omit` also drops these rows, which lack a column that the formula took out.
    lacks_removed: Flags | None = None

    @classmethod
    def of(cls, data: Frame, outcome: Hashable, *, logical_as_factor: bool = True) -> Self:
        table = as_table(data)
        if not isinstance(outcome, Hashable) or outcome not in table.columns:
            hint = did_you_mean(outcome, table.columns)
            raise InputError(f"{arg('data')} has no column {outcome!r}.", hint, column=outcome)
        if table.shape[1] < 2:
            raise InputError(
                f"{arg('data')} has no column besides {outcome!r}.", "Add the predictors."
            )
        columns = r_columns(table.drop(columns=[outcome]), logical_as_factor=logical_as_factor)
        classes = as_factor(table[outcome])
        codes = classes.codes.astype(np.intp)
        frame = cls(
            outcome, columns, encode(table, columns), classes.categories, codes, table.index
        )
        frame._check_classes()
        return frame

    def _check_classes(self) -> None:
        if len(self.levels) < 2:
            raise InputError(
                f"The outcome {self.outcome!r} needs two or more classes, and the usable rows "
                f"have {self.levels.tolist() or 'none'}.",
                column=self.outcome,
            )
        if len(self.levels) > max(len(self.codes) // 2, 20):
            raise InputError(
                f"The outcome {self.outcome!r} has {len(self.levels):,} different values in "
                f"{len(self.codes):,} rows.",
                "It must hold classes, such as Positive and Negative.",
                column=self.outcome,
            )

    @property
    def is_complete(self) -> Flags:
        is_complete = (self.codes >= 0) & ~np.isnan(self.values).any(axis=1)
        return is_complete if self.lacks_removed is None else is_complete & ~self.lacks_removed

    def take(self, rows: Codes) -> Self:
        """These rows, with only the classes that they hold."""
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        values, index = self.values[rows], self.index[rows]
        frame = type(self)(self.outcome, self.columns, values, self.levels[used], codes, index)
        frame._check_classes()
        return frame

    def refuse_missing_outcomes(self) -> None:
        if (self.codes < 0).any():
            raise InputError(
                f"The outcome {self.outcome!r} is empty in row {self.index[self.codes.argmin()]}.",
                "Leave out the rows with no outcome.",
                column=self.outcome,
            )

    def refuse_gaps(self, remedy: str) -> None:
        self.refuse_missing_outcomes()
        refuse_cells(np.isnan(self.values), self.index, self.columns, "is empty", remedy)

    def without_gaps(self) -> Self:
        """R's `na.omit`, but never in silence."""
        rows = np.flatnonzero(self.is_complete)
        if len(rows) == len(self.codes):
            return self
        warnings.warn(
            f"{len(self.codes) - len(rows):,} of {len(self.codes):,} rows have a missing value and "
            "were left out of the fit, as in R. To use them, impute first.",
            stacklevel=4,
        )
        return self.take(rows)


def labelled(codes: Codes, levels: pd.Index, index: pd.Index, name: Hashable) -> pd.Series:
    """Class codes as a factor. The code -1 is a gap."""
    return pd.Series(pd.Categorical.from_codes(codes, levels), index, name=name)


class Predicted(pd.Series):
    """Classes with what R's `attr` would give, such as `.decision_values`."""


def with_attributes(result: Any, **attributes: Any) -> Any:
    """Not in `attrs`, which pandas copies at every step and compares when it joins results."""
    if not attributes:
        return result
    result = Predicted(result) if isinstance(result, pd.Series) else result
    vars(result).update(attributes)
    return result
