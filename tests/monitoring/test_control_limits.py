"""The arithmetic of control limits."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from labimbalance.scoring.monitor import _limits as limits
from labimbalance.stats import summarise_columns


@given(st.integers(5, 5000), st.floats(1e-4, 1 - 1e-4))
def test_limits_hold_the_exact_binomial_tails(size, share):
    """With a reference that is known exactly, and no variation, the count is binomial."""
    tally = limits.Tally.of(np.zeros(size), np.zeros(size, np.intp), None, 1)
    points = limits.control_chart(tally, limits.Reference(share, 1e12, 0), np.ones(1, bool), 0.002)
    low, high = points["low"][0] * size, points["high"][0] * size
    assert low <= share * size <= high
    assert binom.cdf(np.ceil(low) - 1, size, share) + binom.sf(high, size, share) <= 0.0025


@given(st.integers(0, 1000), st.integers(0, 2))
def test_a_summary_gives_the_winsorised_mean_and_sd(seed, places):
    values = np.random.default_rng(seed).lognormal(0, 1, 2000).round(places)
    held = values.clip(*np.quantile(values, [0.1, 0.9]))
    found = summarise_columns(pd.DataFrame({"x": values}))["x"].winsorised
    assert found == pytest.approx((held.mean(), held.std()), rel=0.05)
