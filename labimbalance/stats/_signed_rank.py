"""Wilcoxon's signed-rank test."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata


def signed_rank_p_value(differences: ArrayLike) -> float:
    """Two-sided, and exact even with tied sizes. Zeros are dropped, as Wilcoxon did."""
    values = np.asarray(differences, np.float64)
    values = values[values != 0]
    ranks = (2 * rankdata(np.abs(values))).astype(int)  # Doubled, so that shared ranks are whole.
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(ranks[values > 0].sum(), ranks[values < 0].sum())
    return min(2 * float(chances[: smaller_sum + 1].sum()), 1.0)
