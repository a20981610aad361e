"""Column kinds, and the trip from a table to a float matrix and back.

In the matrix a category is its level's position, and a gap is NaN.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted, validate_data

from labimbalance._core.checks import LARGEST, are_too_large, check_unique, unusable_cell
from labimbalance._core.frames import as_category, frame_of, levels_of
from labimbalance._numeric.arrays import Flags, Matrix, Positions
from labimbalance._numeric.quantiles import count_up_to_three
from labimbalance.errors import InputError, arg

_NUMERIC_KINDS = "fiub"


@dataclass(frozen=True)
class Columns:
    """What an estimator learned about its columns. A numeric column has no levels."""

    names: tuple[Hashable, ...]
    levels: tuple[tuple[Any, ...], ...]
    ordered: tuple[bool, ...]

    def __getstate__(self) -> dict[str, Any]:
        """Without the cached properties, some of which skops cannot save."""
        return {"names": self.names, "levels": self.levels, "ordered": self.ordered}

    @classmethod
    def numeric(cls, names: int | Sequence[Hashable]) -> "Columns":
        """With these names, or with this many columns, numbered from 0."""
        names = range(names) if isinstance(names, int) else names
        return cls(tuple(names), ((),) * len(names), (False,) * len(names))

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Columns":
        levels: list[tuple[Any, ...]] = []
        ordered = []
        for position, dtype in enumerate(table.dtypes.to_numpy()):
            is_category = type(dtype) is pd.CategoricalDtype
            if is_category or dtype.kind in _NUMERIC_KINDS:
                levels.append(levels_of(dtype) if is_category else ())
            else:
                levels.append(_levels_in_text(table.iloc[:, position]))
            ordered.append(is_category and bool(dtype.ordered))
        return cls(tuple(table.columns.tolist()), tuple(levels), tuple(ordered))

    @cached_property
    def is_category(self) -> Flags:
        return np.array([bool(levels) for levels in self.levels], bool)

    @cached_property
    def is_nominal(self) -> Flags:
        """Categories whose levels have no order."""
        return self.is_category & ~np.array(self.ordered, bool)

    def is_discrete(self, values: Matrix) -> Flags:
        """Categories, and numeric columns that hold just two values."""
        return self.is_category | has_two_values(values)

    def check_levels(self, most: int, taker: str, among: Flags | None = None) -> None:
        """Refuse too many categories, such as a column of identifiers would have."""
        for position, (name, levels) in enumerate(zip(self.names, self.levels, strict=True)):
            if len(levels) > most and (among is None or among[position]):
                raise InputError(
                    f"Column {name!r} has {len(levels)} categories, and {taker} at most {most}.",
                    "If it is an identifier or free text, leave it out. Else merge the rare ones.",
                    column=name,
                )

    def take(self, positions: Sequence[int] | NDArray[np.integer]) -> "Columns":
        return Columns(
            tuple(self.names[i] for i in positions),
            tuple(self.levels[i] for i in positions),
            tuple(self.ordered[i] for i in positions),
        )

    def encode(self, table: pd.DataFrame) -> Matrix:
        dtypes = table.dtypes.to_numpy()
        is_plain = np.array([dtype.kind in _NUMERIC_KINDS for dtype in dtypes], bool)
        is_plain &= ~self.is_category
        # Naming the gaps' value costs a search for them, which only pandas' own types need.
        is_numpy = all(isinstance(dtype, np.dtype) for dtype in dtypes[is_plain])
        gaps: dict[str, Any] = {} if is_numpy else {"na_value": np.nan}
        if is_plain.all():
            return table.to_numpy(np.float64, **gaps)
        values = np.empty(table.shape, order="F")
        plain = np.flatnonzero(is_plain)
        values[:, plain] = table.take(plain, axis=1).to_numpy(np.float64, **gaps)
        names = table.columns.tolist() if table.columns.is_unique else None
        for position in np.flatnonzero(~is_plain).tolist():
            column = table[names[position]] if names else table.iloc[:, position]
            levels = self.levels[position]
            values[:, position] = _level_codes(column, levels) if levels else _numbers(column)
        return values

    def decode(self, values: Matrix, index: pd.Index | None = None) -> pd.DataFrame:
        """A table of float and categorical columns."""
        labels = {j: as_category(values[:, j], dtype) for j, dtype in self.dtypes.items()}
        return frame_of(
            values if labels else values.copy(order="F"), labels, index, self._headings.view()
        )

    @cached_property
    def dtypes(self) -> dict[int, pd.CategoricalDtype]:
        """The type of each category, by its position."""
        positions = np.flatnonzero(self.is_category).tolist()
        return {j: pd.CategoricalDtype(self.levels[j], self.ordered[j]) for j in positions}

    @cached_property
    def _headings(self) -> pd.Index:
        return pd.Index(self.names, tupleize_cols=False)

    def indicators(self, values: Matrix) -> tuple[Matrix, Positions]:
        """Replace each unordered category by a 0/1 column for every level.

        Also gives the position that each new column came from.
        """
        if not self.is_nominal.any():
            return values, np.arange(len(self.names))
        widths = np.where(self.is_nominal, [len(levels) for levels in self.levels], 1)
        origins = np.repeat(np.arange(len(widths)), widths)
        expanded, starts = np.empty((len(origins), len(values))), widths.cumsum() - widths
        expanded[starts] = values.T
        for position in np.flatnonzero(self.is_nominal).tolist():
            codes, start, width = values[:, position], starts[position], widths[position]
            marks = expanded[start : start + width]
            np.equal(codes, np.arange(width)[:, None], out=marks)
            marks[:, np.isnan(codes)] = np.nan
        return expanded.T, origins


@dataclass(frozen=True)
class Encoded:
    """A table as its matrix. A step that `_takes_encoded` is spared the trip there and back."""

    values: Matrix
    columns: Columns
    index: pd.Index | None = None

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.columns.decode(self.values, self.index)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Positions) -> "Encoded":
        index = pd.Index(rows) if self.index is None else self.index.take(rows)
        return Encoded(self.values.T.take(rows, axis=1).T, self.columns, index)


def has_two_values(values: Matrix) -> Flags:
    """Columns such as 0/1 or 1/2. They are categories, however they are stored."""
    found = count_up_to_three(values[:64]) < 3  # The first rows rule out most columns.
    found[found] = count_up_to_three(values[:, found]) == 2
    return found


def learn_names(estimator: Any, X: Any) -> None:
    """Set `n_features_in_` and `feature_names_in_`.

    scikit-learn's own check takes a quarter of the time of a small fit, so plain tables skip it.
    """
    names = _names(X)
    if set(map(type, names)) == {str} and len(set(names)) == len(names):
        estimator.n_features_in_, estimator.feature_names_in_ = len(names), np.array(names, object)
    else:
        _check_headings(given := X.table if isinstance(X, Encoded) else X)
        validate_data(estimator, given, skip_check_array=True)


def check_names(estimator: Any, X: Any) -> None:
    """Raise scikit-learn's error if the columns are not those of training."""
    known = getattr(estimator, "feature_names_in_", None)
    if known is None or _names(X) != known.tolist():
        _check_headings(X)
        given = X.table if isinstance(X, Encoded) else X
        validate_data(estimator, given, reset=False, skip_check_array=True)


def _names(X: Any) -> list[Hashable]:
    if isinstance(X, Encoded):
        return list(X.columns.names)
    return X.columns.tolist() if isinstance(X, pd.DataFrame) else []


def _check_headings(X: Any) -> None:
    if not isinstance(X, pd.DataFrame):
        return
    check_unique(X.columns, arg("X"))
    others = [name for name in X.columns.tolist() if type(name) is not str]
    if 0 < len(others) < X.shape[1]:
        raise InputError(
            f"{arg('X')} has a column named {others[0]!r}, among names that are plain text.",
            "Make them all text, with X.rename(columns=str).",
            column=others[0],
        )


def pass_to_members(ensemble: Any, X: Any, *, reset: bool) -> Any:
    """Check an ensemble's input, but not its values: members may accept gaps, or fill them."""
    if not isinstance(X, pd.DataFrame | Encoded):
        return validate_data(ensemble, X, reset=reset, ensure_all_finite=False)
    (learn_names if reset else check_names)(ensemble, X)
    return X


def learn_columns(estimator: Any, X: Any) -> tuple[Matrix, Columns]:
    """Check training input as scikit-learn expects, and find its column kinds."""
    if isinstance(X, Encoded):
        learn_names(estimator, X)
        values, columns = X.values, X.columns
    elif not isinstance(X, pd.DataFrame):
        if type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size:
            # Nothing to convert, and scikit-learn's check is slow beside a small fit.
            values, estimator.n_features_in_ = X, X.shape[1]
            vars(estimator).pop("feature_names_in_", None)
        else:
            values = validate_data(estimator, X, dtype=np.float64, ensure_all_finite=False)
        columns = Columns.numeric(values.shape[1])
    else:
        if 0 in X.shape:
            raise InputError(
                f"{arg('X')} has {len(X)} rows and {X.shape[1]} columns.", "It needs one of each."
            )
        learn_names(estimator, X)
        columns = Columns.of(X)
        values = columns.encode(X)
    _check_finite(estimator, X, values, columns)
    return values, columns


def encode_new_rows(estimator: Any, X: Any) -> Matrix:
    """Check input against the `columns_` of a fitted estimator."""
    if isinstance(X, Encoded) and hasattr(estimator, "columns_"):
        _check_finite(estimator, X, X.values, X.columns)
        return X.values
    check_is_fitted(estimator, "columns_")
    columns: Columns = estimator.columns_
    if not isinstance(X, pd.DataFrame) and not columns.is_category.any():
        values = validate_data(estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False)
    else:
        check_names(estimator, X)
        values = columns.encode(X if isinstance(X, pd.DataFrame) else pd.DataFrame(X))
    _check_finite(estimator, X, values, columns)
    return values


def _check_finite(estimator: Any, X: Any, values: Matrix, columns: Columns) -> None:
    allows_gaps = estimator._allows_gaps
    # This makes no copy. fmin and fmax pass over a NaN, which the others give back.
    ends = (np.fmin, np.fmax) if allows_gaps else (np.minimum, np.maximum)
    if all(abs(end.reduce(values, None, initial=0)) <= LARGEST for end in ends):
        return
    row, position = np.argwhere(are_too_large(values) | (np.isnan(values) & (not allows_gaps)))[0]
    label = X.index[row] if isinstance(X, pd.DataFrame | Encoded) and X.index is not None else row
    name = columns.names[position]
    if not np.isnan(values[row, position]):
        raise unusable_cell(name, label, values[row, position])
    raise InputError(
        f"Column {name!r}, row {label}, is empty (NaN), and {type(estimator).__name__} needs "
        "every value.",
        "Put an imputer before it, such as labimbalance.impute.SimpleImputer.",
        column=name,
    )


def _levels_in_text(column: pd.Series) -> tuple[Any, ...]:
    if column.dtype.kind not in "OU":
        raise InputError(
            f"Column {column.name!r} holds {column.dtype} values.",
            "Turn it into a number, such as an age in years, or leave it out.",
            column=column.name,
        )
    distinct = column.dropna().drop_duplicates()
    # A column of numbers with a stray comment must not pass for a category.
    if pd.to_numeric(distinct.astype(object), errors="coerce").notna().sum() > len(distinct) / 2:
        return ()
    return tuple(sorted(distinct.tolist(), key=str))


def _numbers(column: pd.Series) -> Matrix:
    numbers = pd.to_numeric(column.astype(object), errors="coerce")
    is_text = (numbers.isna() & column.notna()).to_numpy()
    if is_text.any():
        row = int(is_text.argmax())
        raise InputError(
            f"Column {column.name!r} holds numbers, but row {column.index[row]} holds "
            f"{column.iloc[row]!r}.",
            "Correct it, or clean the table with labimbalance.read_table.",
            column=column.name,
        )
    return numbers.to_numpy(np.float64, na_value=np.nan)


def _level_codes(column: pd.Series, levels: tuple[Any, ...]) -> Matrix:
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    given = column.array if is_category else pd.Categorical(column)
    if levels_of(given.dtype) == levels:
        codes = given.codes
        return np.where(codes < 0, np.nan, codes)
    position_of = {level: position for position, level in enumerate(levels)}
    # A gap's code is -1, which picks the NaN at the end.
    known = [*(position_of.get(level, -1) for level in levels_of(given.dtype)), np.nan]
    codes = np.array(known)[given.codes]
    if (codes < 0).any():
        row = int((codes < 0).argmax())
        raise InputError(
            f"Column {column.name!r}, row {column.index[row]}, holds {column.iloc[row]!r}, which "
            "was not among its categories in training.",
            f"Use one of {list(levels)}.",
            column=column.name,
        )
    return codes
