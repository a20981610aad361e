"""A short code that identifies a table, and from which no row can be recovered."""

import hashlib
import json

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labimbalance._core.columns import Columns


def data_fingerprint(predictors: pd.DataFrame, labels: ArrayLike) -> str:
    """The same for the same headings, values and outcomes, in any order of rows."""
    columns = Columns.of(predictors)
    values = np.column_stack([columns.encode(predictors), labels])
    # Adding zero makes one number of 0 and -0, and NaN has many bit patterns.
    values = np.where(np.isnan(values), np.inf, values + 0.0).astype("<f8", order="C")
    rows = np.sort(values.view(f"V{values.itemsize * values.shape[1]}").ravel())
    described = json.dumps([columns.names, columns.levels], default=str).encode()
    return hashlib.sha256(described + rows.tobytes()).hexdigest()[:16]
