"""What a pipeline gives each step: a DataFrame or, to a step that `_takes_encoded`, its matrix.

Going between the two costs more than a small fit, so a table stays encoded for as long as it can.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import get_config

from labimbalance._core.columns import Columns, Encoded


def for_fitting(step: Any, X: Any) -> Any:
    """`X` in the quickest form that the step takes."""
    if not _takes_encoded(step):
        return as_given(X)
    if isinstance(X, pd.DataFrame) and _survives_encoding(X):
        columns = Columns.of(X)
        return Encoded(columns.encode(X), columns, X.index)
    return X


def for_scoring(step: Any, X: Any) -> Any:
    """The same for a fitted step. It reads a table itself if the columns are not as in training."""
    quick = for_fitting(step, X)
    if isinstance(quick, Encoded) and getattr(step, "columns_", quick.columns) != quick.columns:
        return as_given(X)
    return quick


def as_given(X: Any) -> Any:
    return X.table if isinstance(X, Encoded) else X


def _takes_encoded(step: Any) -> bool:
    """A subclass may want a table, and so does `set_output`, which wraps what a step gives."""
    return (
        vars(type(step)).get("_takes_encoded", False)
        and not hasattr(step, "_sklearn_output_config")
        and get_config()["transform_output"] == "default"
    )


def _survives_encoding(table: pd.DataFrame) -> bool:
    """Whether decoding would give the same table, as it would for a study's."""
    names = table.columns.tolist()
    return (
        len(table) > 0
        and set(map(type, names)) == {str}
        and len(set(names)) == len(names)
        and all(
            len(dtype.categories) if type(dtype) is pd.CategoricalDtype else dtype == np.float64
            for dtype in table.dtypes.to_numpy()
        )
    )
