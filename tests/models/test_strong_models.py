import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tables_for_tests import base_table, mixed_table, split_outcome
from threadpoolctl import threadpool_limits

from labimbalance.models import Blend, Boosting, SplineLogistic


@given(st.integers(0, 10**6), st.integers(1, 6))
def test_boosting_is_scikit_learns_where_binning_loses_nothing(seed, n_columns):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 9, (600, n_columns)).astype(float)
    y = rng.random(600) < 0.1 + 0.07 * X[:, 0] * (X[:, -1] > 3)
    ours = Boosting(15, learning_rate=0.2, max_depth=2, max_features=1).fit(X, y)
    with threadpool_limits(1):  # Its threads crawl when the cores are shared.
        theirs = HistGradientBoostingClassifier(
            max_iter=15, learning_rate=0.2, max_depth=2, l2_regularization=10, min_samples_leaf=1
        ).fit(X, y)
        expected = theirs.predict_proba(X)
    np.testing.assert_allclose(ours.predict_proba(X), expected, atol=1e-5)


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
