import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, rankdata

from labimbalance import InputError
from labimbalance.prepare import NormalScores


def by_definition(column):
    return norm.ppf((rankdata(column, nan_policy="omit") - 0.5) / np.isfinite(column).sum())


def test_ties_share_their_mean_rank_and_the_rest_passes_through(mixed):
    scores = NormalScores().fit_transform(mixed)
    for name in ("ALT", "age"):
        np.testing.assert_allclose(scores[name], by_definition(mixed[name].to_numpy(float)))
    others = ["ward", "male", "protein"]
    pd.testing.assert_frame_equal(scores[others], mixed[others])
    assert scores.columns.equals(mixed.columns)


def test_new_results_are_interpolated_and_held_at_the_ends():
    step = NormalScores().fit([[10], [20], [40], [80]])
    a, b, c, d = norm.ppf([1 / 8, 3 / 8, 5 / 8, 7 / 8])
    scores = step.transform([[-5], [15], [30], [1e9], [np.nan]])[:, 0]
    np.testing.assert_allclose(scores, [a, (a + b) / 2, (b + c) / 2, d, np.nan], atol=1e-15)


@pytest.mark.parametrize("n_knots", [4, 33, 512])
def test_knots_are_bounded_and_so_is_the_error_beside_a_heap_of_ties(n_knots):
    column = np.random.default_rng(0).lognormal(0, 2, 20_000).clip(1.5, 200)
    step = NormalScores(n_knots).fit(column[:, None])
    exact = by_definition(column)
    assert len(step.knots_) <= n_knots
    error = np.abs(step.transform(column[:, None])[:, 0] - exact)
    assert error.max() <= np.ptp(exact) / (n_knots // 2 - 1)


def test_columns_with_no_spread_in_training_become_zero():
    step = NormalScores().fit([[7, np.nan], [7, np.nan]])
    np.testing.assert_array_equal(step.transform([[9, -3], [np.nan, 4]]), [[0, 0], [np.nan, 0]])


def test_the_input_is_left_alone():
    values = np.asfortranarray(np.random.default_rng(0).random((9, 2)))
    before = values.copy()
    NormalScores().fit_transform(values)
    np.testing.assert_array_equal(values, before)


@given(
    st.lists(st.integers(-500, 500), min_size=3, max_size=300).filter(lambda x: len(set(x)) > 2),
    st.floats(1e-6, 1e6),
    st.integers(4, 40),
)
def test_scores_keep_their_order_and_ignore_units(results, factor, n_knots):
    train, new = np.array(results, float)[:, None], np.linspace(-600, 600, 700)[:, None]
    scores = NormalScores(n_knots).fit(train).transform(new)
    assert (np.diff(scores[:, 0]) >= 0).all()
    converted = NormalScores(n_knots).fit((train + 32) * factor).transform((new + 32) * factor)
    np.testing.assert_allclose(converted, scores, atol=1e-9)


def test_too_few_knots_are_refused(mixed):
    with pytest.raises(InputError, match="n_knots"):
        NormalScores(1).fit(mixed)
