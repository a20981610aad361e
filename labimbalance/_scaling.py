"""Standardising columns, whatever their units."""

import numpy as np
from numpy.typing import NDArray

# Below this share of a column's size, its spread is rounding error.
_NEGLIGIBLE_SPREAD = 1e-12


def standardising(
    values: NDArray[np.float64], chosen: NDArray[np.bool_] | bool = True
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """What to subtract and then multiply by, for mean 0 and standard deviation 1.

    Gaps are passed over. A constant column is multiplied by 0, since it has no scale to put new
    values on. Columns that are not `chosen` stay as they are.
    """
    observed = ~np.isnan(values)
    counts = observed.sum(axis=0)
    means = np.where(observed, values, 0).sum(axis=0) / np.maximum(counts, 1)
    squares = (np.where(observed, values - means, 0) ** 2).sum(axis=0)
    spreads = np.sqrt(squares / np.maximum(counts - 1, 1))
    varies = spreads > _NEGLIGIBLE_SPREAD * np.abs(means)
    multipliers = varies / np.where(varies, spreads, 1)
    return np.where(chosen, means, 0), np.where(chosen, multipliers, 1)
