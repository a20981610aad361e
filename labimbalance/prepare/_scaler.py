"""Scaling measurements, and leaving categories alone."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd

from labimbalance._core.bases import LabTransformer
from labimbalance._core.columns import Encoded, encode_new_rows, learn_columns
from labimbalance._numeric.arrays import Labels, Rows, Table
from labimbalance._numeric.scaling import standardising
from labimbalance.errors import check_choice


@dataclass(repr=False, eq=False)
class ColumnScaler(LabTransformer):
    """Put numeric columns on one scale. Categories and missing values pass through.

    A column that is constant in training becomes 0.

    Parameters
    ----------
    method : "standard" or "minmax", default "standard"
        Mean 0 and standard deviation 1; or 0 to 1 over the training range.

    Examples
    --------
    >>> import pandas as pd
    >>> li.prepare.ColumnScaler("minmax").fit_transform(pd.DataFrame({"ALT": [20, 40, 100]}))
        ALT
    0  0.00
    1  0.25
    2  1.00
    """

    method: Literal["standard", "minmax"] = "standard"

    _column_by_column = True
    _takes_encoded = True

    def fit(self, X: Rows, y: Labels | None = None) -> Self:
        """Learn each column's centre and spread. `y` is ignored."""
        check_choice("method", self.method, ("standard", "minmax"))
        values, self.columns_ = learn_columns(self, X)
        is_number = ~self.columns_.is_category
        self.centres_, self.multipliers_ = standardising(values, is_number)
        if self.method == "minmax":
            varies = is_number & (self.multipliers_ > 0)
            lowest, highest = np.nanmin(values[:, varies], 0), np.nanmax(values[:, varies], 0)
            self.centres_[varies], self.multipliers_[varies] = lowest, 1 / (highest - lowest)
        return self

    def transform(self, X: Table) -> Table:
        """`X`, scaled. A DataFrame keeps its names and index."""
        scaled = (encode_new_rows(self, X) - self.centres_) * self.multipliers_
        if isinstance(X, Encoded):
            return Encoded(scaled, self.columns_, X.index)
        return self.columns_.decode(scaled, X.index) if isinstance(X, pd.DataFrame) else scaled
