from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tables_for_tests import base_table, mixed_table, split_outcome

from labimbalance.errors import InputError
from labimbalance.models import Blend, Boosting, SplineLogistic


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_boosting_takes_newton_steps_on_the_best_split_of_each_level(seed, n_columns):
    """With 0/1 columns every cut is tried, and with errors over a fifth no row is left out."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (400, n_columns))
    y = rng.random(400) < 0.35 + 0.2 * X[:, 0] + 0.1 * (X[:, -1] ^ X[:, n_columns // 2])
    odds = np.full(400, logit(y.mean()))

    def steps_and_merit(leaves):
        risk = expit(odds)
        slope, bend = np.bincount(leaves, y - risk), np.bincount(leaves, risk * (1 - risk)) + 10
        return (slope / bend)[leaves], (slope**2 / bend).sum()

    for _ in range(4):
        leaves = np.zeros(400, int)
        for _ in range(3):
            options = [2 * leaves, *(2 * leaves + column for column in X.T)]
            leaves = max(options, key=lambda each: steps_and_merit(each)[1])
        odds += 0.1 * steps_and_merit(leaves)[0]
    ours = Boosting(4, learning_rate=0.1, max_depth=3, max_features=1).fit(X, y)
    np.testing.assert_allclose(ours.decision_function(X), odds, atol=1e-5)


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 29))
def test_the_first_trees_are_the_model_that_stops_there(seed, n_classes, n_trees):
    X = np.random.default_rng(seed).normal(size=(300, 6))
    y = (X[:, 0] + X[:, 1] ** 2).argsort().argsort() * n_classes // 300
    long, short = (Boosting(n, random_state=seed).fit(X, y) for n in (30, n_trees))
    early, whole = long.decision_function_after(X, [n_trees, 30])
    np.testing.assert_array_equal(early, short.decision_function(X))
    np.testing.assert_array_equal(whole, long.decision_function(X))
    with pytest.raises(InputError, match="rising numbers up to 30"):
        long.decision_function_after(X, [n_trees, 31])


@given(st.integers(0, 10**6), st.integers(0, 10**6))
def test_trees_are_summed_alike_whether_or_not_they_are_symmetric(seed, place):
    X = np.random.default_rng(seed).normal(size=(300, 3))
    trees = Boosting(3, random_state=seed).fit(X, X[:, 0] * X[:, 1] > 0).trees_
    moved = replace(
        trees, cuts=trees.cuts + (np.arange(len(trees.cuts)) == place % len(trees.cuts))
    )
    for each in (trees, moved):
        nodes, rows = np.tile(each.roots, (300, 1)), np.arange(300)[:, None]
        for _ in range(5):
            nodes = each.children[nodes, (X[rows, each.variables[nodes]] > each.cuts[nodes]) * 1]
        np.testing.assert_allclose(each(X), each.outputs[nodes].sum(axis=1))


def test_sampling_the_easy_rows_keeps_a_rare_outcomes_risks_right():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60_000, 3))
    truth = expit(-5 + 1.2 * X[:, 0])
    risk = Boosting(random_state=0).fit(X, rng.random(len(X)) < truth).predict_proba(X)[:, 1]
    for rows in (X[:, 0] < 1, X[:, 0] >= 1):
        assert risk[rows].mean() == pytest.approx(truth[rows].mean(), rel=0.15)


@pytest.mark.parametrize("model", [Boosting(random_state=0), SplineLogistic()])
def test_units_and_storage_change_nothing(model):
    X, y = split_outcome(mixed_table(2000, 200))
    other = X.assign(alt=X["alt"] / 60, urea=X["urea"] * 2.8).astype({"male": bool, "age": "Int64"})
    first, second = (
        model.fit(table[:1500], y[:1500]).predict_proba(table[1500:]) for table in (X, other)
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("model", [Boosting(random_state=0), SplineLogistic()])
def test_high_and_low_can_both_mean_risk(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    y = rng.random(6000) < 0.02 + 0.3 * (np.abs(X[:, 0]) > 1.5)
    risk = model.fit(X[:4000], y[:4000]).predict_proba(X[4000:])[:, 1]
    assert roc_auc_score(y[4000:], risk) > 0.75
    assert risk.mean() == pytest.approx(y.mean(), rel=0.15)


def test_a_blend_averages_log_odds():
    X, y = split_outcome(base_table())
    blend = Blend([LogisticRegression(), Boosting(20)], random_state=0).fit(X, y)
    members = [member.decision_function(X) for member in blend.estimators_]
    np.testing.assert_allclose(blend.decision_function(X), np.mean(members, axis=0))


def test_or_weights_them():
    X, y = split_outcome(base_table())
    blend = Blend([LogisticRegression(), Boosting(20)], weights=[3, 1], random_state=0).fit(X, y)
    first, second = (member.decision_function(X) for member in blend.estimators_)
    np.testing.assert_allclose(blend.decision_function(X), 0.75 * first + 0.25 * second)
    for weights in ([1], [0, 0], [2, -1], [1, np.nan], "equal"):
        with pytest.raises(InputError, match="weights"):
            blend.set_params(weights=weights).fit(X, y)
