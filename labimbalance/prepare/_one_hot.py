"""Categories as numbers, for estimators that take nothing else."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import Columns, Encoded, encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Labels, Rows, Table


class OneHot(LabTransformer):
    """Replace each unordered category by 0/1 columns named `column=level`.

    An ordered category becomes its level's position. Numbers and missing values pass through.

    Examples
    --------
    >>> import pandas as pd
    >>> li.prepare.OneHot().fit_transform(pd.DataFrame({"Ward": ["ICU", "ED", "GP"]}))
       Ward=ED  Ward=GP  Ward=ICU
    0      0.0      0.0       1.0
    1      1.0      0.0       0.0
    2      0.0      1.0       0.0
    """

    _takes_encoded = True

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Learn the levels. `y` is ignored."""
        _, self.columns_ = learn_columns(self, X)
        return self

    def transform(self, X: Table) -> Table:
        """`X` as floats. A DataFrame keeps its index."""
        values = encode_new_rows(self, X)
        design, _ = self.columns_.indicators(values)
        if isinstance(X, Encoded):
            return Encoded(design, Columns.numeric(self.get_feature_names_out().tolist()), X.index)
        if isinstance(X, pd.DataFrame):
            return pd.DataFrame(design, X.index, self.get_feature_names_out())
        return design

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The names of the output's columns."""
        names: list[str] = []
        for position, name in enumerate(super().get_feature_names_out(input_features)):
            if self.columns_.is_nominal[position]:
                names += [f"{name}={level}" for level in self.columns_.levels[position]]
            else:
                names.append(name)
        return np.array(names, object)
