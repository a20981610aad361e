import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import impute as sklearn_impute
from sklearn.preprocessing import StandardScaler

from labimbalance import InputError
from labimbalance.impute import KNNImputer


def gappy(n, seed, missing=0.3, width=6):
    rng = np.random.default_rng(seed)
    truth = (rng.normal(size=(n, 1)) + rng.normal(size=(n, width)) / 2) * 3.0 ** np.arange(width)
    return np.where(rng.random(truth.shape) < missing, np.nan, truth), truth


def test_with_complete_donors_it_equals_scikit_learn_on_scaled_columns():
    train, new = gappy(1100, 0)[1], gappy(600, 1)[0]
    scaler = StandardScaler().fit(train)
    peer = sklearn_impute.KNNImputer().fit(scaler.transform(train))
    expected = scaler.inverse_transform(peer.transform(scaler.transform(new)))
    np.testing.assert_allclose(KNNImputer().fit(train).transform(new), expected, atol=1e-9)


@given(
    st.integers(0, 999), st.integers(1, 40), st.sampled_from(["mean", "median", "weighted_mean"])
)
def test_it_follows_its_definition_when_donors_have_gaps(seed, k, strategy):
    values = gappy(45, seed)[0]
    values[:, 0] = gappy(45, seed)[1][:, 0]
    z = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0, ddof=1)
    filled = KNNImputer(k, strategy).fit_transform(values)
    for row, column in np.argwhere(np.isnan(values)):
        squares = ((z - z[row]) ** 2)[:, ~np.isnan(z[row])]
        distances = np.where(np.isnan(squares), np.nanmean(squares, axis=0), squares).sum(1) ** 0.5
        donors = [i for i in distances.argsort() if not np.isnan(values[i, column])][:k]
        offers = values[donors, column]
        weights = np.exp(-distances[donors]) if strategy == "weighted_mean" else None
        expected = np.median(offers) if strategy == "median" else np.average(offers, None, weights)
        assert filled[row, column] == pytest.approx(expected)


def test_rare_and_common_tests_find_their_donors_across_tiles():
    values, truth = gappy(1500, 0, missing=np.array([0, 0, 0.1, 0.6, 0.97, 0.995]))
    imputer, new = KNNImputer(3).fit(values), gappy(300, 1, np.array([0, 0, 1, 1, 1, 1]))[0]
    filled = imputer.transform(new)
    distances = (((new[:, None, :2] - truth[:, :2]) / truth[:, :2].std(axis=0)) ** 2).sum(axis=2)
    for column in range(2, 6):
        has = ~np.isnan(values[:, column])
        expected = values[has, column][distances[:, has].argsort(axis=1)[:, :3]].mean(axis=1)
        np.testing.assert_allclose(filled[:, column], expected)


def test_it_works_when_no_row_is_complete():
    values, truth = gappy(500, 0, missing=0.5, width=12)
    values[np.arange(500), np.arange(500) % 12] = np.nan
    errors = (KNNImputer().fit_transform(values) - truth) / truth.std(axis=0)
    assert np.sqrt(np.mean(errors[np.isnan(values)] ** 2)) < 0.65  # The mean would give 1.


def test_a_nearly_empty_donor_is_not_near():
    table = pd.DataFrame(
        {
            "age": [50, 50, 51, 20, 80],
            "ast": [200, None, 198, 20, 22],
            "alt": [None, 1, 210, 25, 30],
        }
    )
    assert KNNImputer(1).fit_transform(table).loc[0, "alt"] == 210


def test_categories_guide_the_search_and_are_filled_by_vote():
    train = pd.DataFrame({"ward": [*"aaabbbccc"], "crp": [1, 2, 3, 41, 42, 43, 21, 22, 23]})
    new = pd.DataFrame({"ward": ["c", None], "crp": [None, 40.0]})
    assert KNNImputer(3).fit(train).transform(new).to_numpy().tolist() == [["c", 22], ["b", 40]]


def test_ties_do_not_all_go_to_the_top_of_the_file():
    train = pd.DataFrame({"sex": [*"FM"] * 200, "crp": np.arange(400.0)})
    new = pd.DataFrame({"sex": ["F"], "crp": [np.nan]})
    assert 120 < KNNImputer(25).fit(train).transform(new).loc[0, "crp"] < 280


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"strategy": "weighted"}])
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        KNNImputer(**options).fit(np.eye(3))


@pytest.mark.parametrize("haematocrit_unit", [1, 100])
def test_haematocrit_in_either_unit_picks_the_same_donor(haematocrit_unit):
    rows = [(0.30, 200, 100), (0.45, 210, 150), (0.31, 209, np.nan)]
    table = np.array(rows) * [haematocrit_unit, 1, 1]
    assert KNNImputer(k=1).fit_transform(table)[2, 2] == 100


@given(st.integers(0, 10**6), st.sampled_from([40, 100, 399]))
def test_a_sample_of_donors_is_bounded_and_keeps_rare_tests(seed, limit):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(400, 1)) + rng.normal(0, 0.1, (400, 4))
    X[rng.random(400) < 0.2, 0], X[3:, 3] = np.nan, np.nan
    imputer = KNNImputer(exact_up_to=limit).fit(X)
    donors = imputer.donors_.values
    assert limit <= len(donors) <= limit + 3
    assert imputer.approximate_ == (len(donors) < 400)
    assert sorted(donors[~np.isnan(donors[:, 3]), 3]) == sorted(X[:3, 3])
    assert np.corrcoef(imputer.transform(X)[:, :2].T)[0, 1] > 0.95


def test_up_to_the_limit_every_row_is_a_donor():
    X, _ = gappy(300, 0)
    imputer = KNNImputer(exact_up_to=300)
    np.testing.assert_array_equal(imputer.fit_transform(X), KNNImputer().fit_transform(X))
    assert not imputer.approximate_
    with pytest.raises(InputError, match="exact_up_to"):
        KNNImputer(exact_up_to=2).fit(X)
