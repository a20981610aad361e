"""How far apart groups of patients are, on a scale that does not depend on their number."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd


def standardised_difference(groups: Sequence[pd.Series], is_measured: bool) -> float:
    """The largest absolute standardised mean difference between two groups' recorded values.

    Each group's variance counts equally. A category's is Yang and Dalton's (2012) Mahalanobis
    distance between the shares of its levels.
    """
    between = _of_measurements if is_measured else _of_categories
    pairs = combinations([group for group in groups if len(group) > 1], 2)
    return max((between(*pair) for pair in pairs), default=math.nan)


def _of_measurements(first: pd.Series, second: pd.Series) -> float:
    gap, spread = abs(first.mean() - second.mean()), math.sqrt((first.var() + second.var()) / 2)
    return gap / spread if spread else math.inf if gap else 0.0


def _of_categories(first: pd.Series, second: pd.Series) -> float:
    counts = pd.concat([each.value_counts(normalize=True) for each in (first, second)], axis=1)
    shares = counts.fillna(0).to_numpy().T
    if not shares.prod(axis=0).any():  # They have no level in common.
        return math.inf
    covariance = sum(np.diag(each) - np.outer(each, each) for each in shares) / 2
    gap = shares[0] - shares[1]
    return math.sqrt(max(gap @ np.linalg.pinv(covariance, rtol=1e-10, hermitian=True) @ gap, 0))
