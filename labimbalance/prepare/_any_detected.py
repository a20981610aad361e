"""Merging a panel of qualitative tests into one column."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_array, check_is_fitted

from labimbalance._core.arguments import position_of
from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import check_names, learn_names
from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key, word_set
from labimbalance._core.tags import LabTags
from labimbalance._numeric.arrays import Flags, Floats, Labels, Rows, Table
from labimbalance.errors import InputError, arg, listed

_MEANINGS = dict.fromkeys(sorted(POSITIVE), 1.0) | {"": np.nan}
_MEANINGS |= dict.fromkeys(sorted(NEGATIVE - {"-"}), 0.0)  # A dash can also mean "not done".
# Only a test is worded like this. The other words also answer questions such as "Smoker?".
_TEST_WORDS = word_set(
    "positive, negative, detected, not detected, none detected, reactive, non reactive"
)


@dataclass(repr=False, eq=False)
class AnyDetected(LabTransformer):
    """Replace several test columns by one: was anything detected?

    The new column comes last. It is 1 if any of a row's tests is positive, 0 if all those done are
    negative, and a missing value if none was done. Positive, Detected, Reactive, Present, Yes, True
    and 1 are read in any case, as are their negatives. Any other label is refused.

    Parameters
    ----------
    columns : list, optional
        The tests' names, or for an array their positions. By default, every column that holds a
        label such as Positive, Not detected or Reactive. Columns of 0/1 or yes/no must be named.
    name : str, default "any_detected"
        The name of the new column.
    positive, negative : list, optional
        More labels, such as `positive=["Weak positive"]`.

    Attributes
    ----------
    merged_ : list
        The names of the merged columns. If none was found, the table passes through.

    Examples
    --------
    >>> import pandas as pd
    >>> swabs = pd.DataFrame({"Flu A": ["Detected", "Not detected"], "RSV": "Not detected"})
    >>> li.prepare.AnyDetected(name="Any virus").fit_transform(swabs)
       Any virus
    0        1.0
    1        0.0
    """

    columns: Sequence[Hashable] | None = None
    _: KW_ONLY
    name: str = "any_detected"
    positive: Sequence[Hashable] | None = None
    negative: Sequence[Hashable] | None = None

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Find the columns, and check their labels. `y` is ignored."""
        table = self._as_table(X)
        learn_names(self, X)
        positive, negative = ({*map(level_key, listed(x))} for x in (self.positive, self.negative))
        if both := sorted(positive & negative):
            raise InputError(
                f"{both[0]!r} is in both {arg('positive')} and {arg('negative')}.",
                "Remove it from one.",
            )
        self.meanings_ = _MEANINGS | dict.fromkeys(positive, 1.0) | dict.fromkeys(negative, 0.0)
        self.is_merged_ = self._choose(table)
        self.merged_ = table.columns[self.is_merged_].tolist()
        if not self.merged_:
            message = "No column holds labels such as Detected, so none is merged. Give columns=."
            warnings.warn(message, stacklevel=2)
        elif self.name in table.columns[~self.is_merged_]:
            raise InputError(
                f"X already has a column {self.name!r}.",
                f"Choose another with {arg('name', ...)}.",
                column=self.name,
            )
        self._merge(table)
        return self

    def transform(self, X: Table) -> Table:
        """`X` with the merged column in place of the tests. The others stay as they are."""
        check_is_fitted(self, "merged_")
        table = self._as_table(X)
        check_names(self, X)
        result = table.take(np.flatnonzero(~self.is_merged_), axis=1)
        if self.merged_:
            result[self.name] = self._merge(table)
        return result if isinstance(X, pd.DataFrame) else result.to_numpy(copy=True)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the output's columns."""
        names = super().get_feature_names_out(input_features)
        return np.array([*names[~self.is_merged_], *[self.name] * bool(self.merged_)], object)

    def _as_table(self, X: Rows) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X
        kind = object if isinstance(X, list) and np.asarray(X).dtype.kind == "U" else None
        return pd.DataFrame(check_array(X, dtype=kind, ensure_all_finite=False, estimator=self))

    def _choose(self, table: pd.DataFrame) -> Flags:
        if self.columns is None:
            return np.array([_is_test(column) for _, column in table.items()], bool)
        wanted, names = listed(self.columns), table.columns.tolist()
        if not wanted:
            raise InputError(f"{arg('columns')} is empty.", "Name the tests to merge.")
        for name in wanted:
            position_of("columns", name, names)
        return table.columns.isin(wanted)

    def _merge(self, table: pd.DataFrame) -> Floats:
        merged = np.full(len(table), np.nan)
        for position in np.flatnonzero(self.is_merged_):
            column = table.iloc[:, position]
            codes, labels = column.factorize()
            # A gap's code is -1, which picks the NaN at the end.
            meanings = [*(self.meanings_.get(level_key(label), -1.0) for label in labels), np.nan]
            results = np.array(meanings)[codes]
            if (results < 0).any():
                row = int((results < 0).argmax())
                raise InputError(
                    f"Column {column.name!r}, row {column.index[row]}, holds "
                    f"{str(column.iloc[row])!r}, which is neither positive nor negative.",
                    f"List it under {arg('positive', ...)} or {arg('negative', ...)}, empty the "
                    f"cell, or leave the column out of {arg('columns', ...)}.",
                    column=column.name,
                )
            merged = np.fmax(merged, results)
        return merged

    def __sklearn_tags__(self) -> LabTags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


def _is_test(column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    labels = column.cat.categories if is_category else column.astype(str).unique()
    return any(level_key(label) in _TEST_WORDS for label in labels)
