"""Indices that clinicians derive from routine results."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import check_names, learn_names
from labimbalance._numeric.arrays import Floats, Labels
from labimbalance.formulas import powers_of
from labimbalance.tables import find_analytes

# Constant factors, such as APRI's upper limit of normal, are left out: no model depends on them,
# and so the columns' units need not be known.
_SHOWN_AS = {"AAR": "AST/ALT", "FIB-4": "FIB-4", "APRI": "APRI", "NLR": "Neutrophils/lymphocytes"}
_INDICES = [(shown, powers) for name, shown in _SHOWN_AS.items() for powers in powers_of(name)]


class LabIndices(LabTransformer):
    """Add AST/ALT, FIB-4, APRI and the neutrophil/lymphocyte ratio, up to constant factors.

    An index is added where the built-in panels recognise its columns by name, unless one of them
    holds negative values, as z-scores do. A zero counts as half the smallest result in training.

    Attributes
    ----------
    formulas_ : dict
        For each index added, the power of each column.
    """

    def fit(self, X: pd.DataFrame, y: Labels | None = None) -> Self:
        """Find the indices that these columns allow. `y` is ignored."""
        learn_names(self, X)
        self.formulas_: dict[str, dict[str, float]] = {}
        self.floors_: dict[str, float] = {}
        columns = find_analytes(getattr(self, "feature_names_in_", ()))
        for name, powers in _INDICES:
            if name in self.formulas_ or not powers.keys() <= columns.keys() or name in X:
                continue
            floors = {columns[analyte]: _floor(X[columns[analyte]]) for analyte in powers}
            if all(floors.values()):
                self.formulas_[name] = {columns[analyte]: powers[analyte] for analyte in powers}
                self.floors_ |= floors
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """`X`, with the indices after its own columns."""
        check_is_fitted(self)
        check_names(self, X)
        if not self.formulas_:
            return X
        results = {
            name: np.maximum(X[name].to_numpy(np.float64, na_value=np.nan), floor)
            for name, floor in self.floors_.items()
        }
        indices = {
            name: _rounded(np.prod([results[c] ** power for c, power in powers.items()], axis=0))
            for name, powers in self.formulas_.items()
        }
        return pd.concat([X, pd.DataFrame(indices, index=X.index)], axis=1)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The input's names, then the indices'."""
        return np.array([*super().get_feature_names_out(input_features), *self.formulas_], object)


def _floor(column: pd.Series) -> float:
    """Half the smallest positive result; 0 if the column cannot go into a ratio."""
    if column.dtype.kind not in "fiu":
        return 0.0
    values = column.to_numpy(np.float64, na_value=np.nan)
    positive = values[values > 0]
    return float(positive.min()) / 2 if len(positive) and not (values < 0).any() else 0.0


def _rounded(values: Floats) -> Floats:
    # 20/10 and 6/3 must stay tied in any units, or ranks and splits would hang on the last bit.
    return values.astype(np.float32).astype(np.float64)
