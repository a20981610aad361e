"""What every imputer does alike: empty columns, indicators, and giving a table back as it came."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.arrow import as_pandas
from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import Columns, Encoded, encode_new_rows, learn_columns
from labimbalance._core.frames import as_category, frame_of, levels_of, unwrapped
from labimbalance._core.handover import as_given
from labimbalance._numeric.arrays import Flags, Frame, Labels, Matrix, Positions, Rows, Table
from labimbalance.errors import InputError, arg


class Imputer(LabTransformer):
    """Subclasses learn from, and fill, a matrix in which every column has a training value."""

    add_indicator: bool

    def _learn(self, values: Matrix, columns: Columns) -> None:
        raise NotImplementedError

    def _fill(self, values: Matrix) -> Matrix:
        raise NotImplementedError

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Learn from the training rows. `y` is ignored, so an outcome cannot enter the gaps."""
        self._learn(*self._read_training_rows(X))
        return self

    def fit_transform(self, X: Table, y: Labels | None = None) -> Table:
        """Learn from `X`, and fill its gaps just as `transform` would."""
        values, columns = self._read_training_rows(X)
        self._learn(values, columns)
        return self._output(X, values, self._fill(values))

    def transform(self, X: Table) -> Table:
        """`X` with its gaps filled. Each row's result depends on that row alone."""
        check_is_fitted(self, "kept_")
        X = as_given(X) if self.empty_columns_ else X
        if self.empty_columns_ and isinstance(X, pd.DataFrame):
            # They are left out, so whatever they now hold is no reason to refuse a row.
            X = X.mask(np.broadcast_to(X.columns.isin(self.empty_columns_), X.shape))
        values = self._kept(encode_new_rows(self, X))
        return self._output(X, values, self._fill(values))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The input's names without the empty columns, and then those of the indicators."""
        names = super().get_feature_names_out(input_features)[self.kept_]
        return np.array([*names, *_indicator_names(names, self.indicated_)], object)

    def _read_training_rows(self, X: Rows, ignored: Flags | None = None) -> tuple[Matrix, Columns]:
        values, self.columns_ = learn_columns(self, X)
        gaps = np.isnan(values if ignored is None else values[~ignored])
        is_empty = gaps.all(axis=0)
        if is_empty.all():
            raise InputError(
                f"Every cell of {arg('X')} is empty, so there is nothing to impute from."
            )
        self.kept_ = np.flatnonzero(~is_empty)
        self.empty_columns_ = [self.columns_.names[i] for i in np.flatnonzero(is_empty)]
        if self.empty_columns_:
            message = f"Left out, having no values to learn from: {self.empty_columns_}."
            warnings.warn(message, stacklevel=3)
        self.indicated_ = np.flatnonzero(
            gaps[:, self.kept_].any(axis=0) if self.add_indicator else []
        )
        columns = self._kept_columns()
        for name in _indicator_names(columns.names, self.indicated_):
            if name in columns.names:
                raise InputError(
                    f"X already has a column {name!r}, the name that an indicator needs.",
                    f"Rename it, or set {arg('add_indicator', False)}.",
                    column=name,
                )
        return self._kept(values), columns

    def _kept(self, values: Matrix) -> Matrix:
        return values[:, self.kept_] if self.empty_columns_ else values

    def _kept_columns(self) -> Columns:
        return self.columns_.take(self.kept_) if self.empty_columns_ else self.columns_

    def _output(self, X: Rows, values: Matrix, filled: Matrix) -> Any:
        if isinstance(X, Encoded):
            if not len(self.indicated_):
                return Encoded(filled, self._kept_columns(), X.index)
            X = X.table
        marks = np.isnan(values[:, self.indicated_]).astype(np.float64)
        if not isinstance(X, pd.DataFrame):
            return np.hstack([filled, marks]) if len(self.indicated_) else filled
        given = X.take(self.kept_, axis=1) if self.empty_columns_ else X
        table = table_like(given, filled, self._kept_columns())
        if not len(self.indicated_):
            return table
        names = _indicator_names(table.columns, self.indicated_)
        # scikit-learn refuses names that are partly text and partly not.
        return pd.concat([table.rename(columns=str), pd.DataFrame(marks, X.index, names)], axis=1)


def as_frame(X: Rows | Frame) -> pd.DataFrame:
    """A DataFrame that later changes to `X`, which may be a `LabTable`, do not reach."""
    return pd.DataFrame(as_pandas(unwrapped(X)), copy=True)


def _indicator_names(names: Any, positions: Positions) -> list[str]:
    return [f"{names[position]}_missing" for position in positions]


def table_like(given: pd.DataFrame, filled: Matrix, columns: Columns) -> pd.DataFrame:
    """The filled matrix as a table with the names, index and dtypes of the given one."""
    others = {}
    for position, dtype in enumerate(given.dtypes.to_numpy()):
        if levels := columns.levels[position]:
            is_categorical = isinstance(dtype, pd.CategoricalDtype)
            is_ordered_alike = is_categorical and dtype.ordered == columns.ordered[position]
            is_same = is_ordered_alike and levels_of(dtype) == levels
            category = dtype if is_same else columns.dtypes[position]
            labels = as_category(filled[:, position], category)
            # The dtype of a column with no values is an accident of how it was read.
            if is_categorical or given.iloc[:, position].isna().all():
                others[position] = labels
            else:
                others[position] = pd.Series(labels).astype(dtype).array
        elif dtype != np.float64 and dtype.kind in "fiub":
            others[position] = _numbers_like(given.iloc[:, position], filled[:, position])
        elif dtype.kind == "O" and pd.api.types.infer_dtype(given.iloc[:, position]) == "boolean":
            others[position] = pd.Series(filled[:, position] != 0, dtype=dtype).array
    return frame_of(filled, others, given.index, given.columns)


def _numbers_like(given: pd.Series, filled: Matrix) -> Any:
    numbers, gaps = given.array.copy(), given.isna().to_numpy()
    if gaps.any():
        try:
            numbers[gaps] = pd.array(filled[gaps], dtype=given.dtype)
        except (TypeError, ValueError):  # A mean of whole numbers need not be whole.
            return pd.array(filled, dtype="Float64")
    return numbers
