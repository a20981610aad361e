from fractions import Fraction
from itertools import pairwise

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2

from labimbalance.discretize import ChiMergeDiscretizer


def chi_square(first, second):
    total = Fraction(0)
    for row in (first, second):
        for observed, in_class in zip(row.tolist(), (first + second).tolist(), strict=True):
            if expected := Fraction(int(row.sum()) * in_class, int((first + second).sum())):
                total += (observed - expected) ** 2 / expected
    return total


def cuts_by_definition(x, y, confidence, fewest, most):
    table = pd.crosstab(x, y)
    intervals, cuts = list(table.to_numpy()), [(a + b) / 2 for a, b in pairwise(table.index)]
    threshold = chi2.ppf(confidence, table.shape[1] - 1)
    while len(intervals) > fewest:
        statistics = [chi_square(*pair) for pair in pairwise(intervals)]
        if min(statistics) > threshold and len(intervals) <= (most or len(x)):
            break
        place = statistics.index(min(statistics))
        intervals[place] = intervals[place] + intervals.pop(place + 1)
        del cuts[place]
    return cuts


@settings(max_examples=80)
@given(
    n_classes=st.integers(2, 4),
    confidence=st.sampled_from([0.5, 0.9, 0.99]),
    fewest=st.integers(1, 4),
    most=st.sampled_from([4, 10, None]),
    seed=st.integers(0, 1000),
)
def test_the_textbook_method(n_classes, confidence, fewest, most, seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, n_classes, 80)
    x = rng.normal(3 * y, 5).round()
    discretizer = ChiMergeDiscretizer(confidence, min_intervals=fewest, max_intervals=most)
    found = discretizer.fit(x[:, None], y).cut_points_[0]
    assert found.tolist() == cuts_by_definition(x, y, confidence, fewest, most)


def test_merging_tied_pairs_together_stops_at_the_minimum():
    # Tied pairs of like values, parted by pairs that differ.
    x, y = np.arange(8.0), np.array([0, 0, 1, 1, 0, 0, 1, 1])
    discretizer = ChiMergeDiscretizer(min_intervals=6, variant="scorecardbundle")
    assert len(discretizer.fit(x[:, None], y).cut_points_[0]) == 5
