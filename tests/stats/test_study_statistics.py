import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from labimbalance.stats import (
    Ranking,
    patients_needed,
    r_squared_from_auc,
    signed_rank_p_value,
)
from labimbalance.stats._anova import critical_range, range_tail


def test_sample_sizes_match_the_published_example():
    # pmsampsize's documented example: 24 parameters, prevalence 0.174, Cox-Snell R² 0.288.
    assert list(patients_needed(24, 0.174, 0.288).values())[:3] == [221, 623, 662]
    assert len(patients_needed(31, 0.174, 0.288)) == 3


def test_r_squared_matches_a_fitted_logistic_regression():
    rng = np.random.default_rng(0)
    y = rng.random(200_000) < 0.1
    x = rng.normal(1.3 * y)[:, None]
    risk = LogisticRegression().fit(x, y).predict_proba(x)
    gain = log_loss(y, np.full(len(y), y.mean())) - log_loss(y, risk)
    expected = 1 - np.exp(-2 * gain)
    assert r_squared_from_auc(Ranking.of(y, x[:, 0]).auc, y.mean()) == pytest.approx(expected, 0.02)


@given(st.lists(st.integers(-4, 4).filter(bool), min_size=2, max_size=7))
def test_signed_ranks_match_scipys_permutation_test(differences):
    expected = stats.wilcoxon(differences, method=stats.PermutationMethod()).pvalue
    assert signed_rank_p_value([*differences, 0]) == pytest.approx(expected)


def test_no_differences_are_no_evidence():
    assert signed_rank_p_value([0, 0, 0]) == 1


@pytest.mark.parametrize(("groups", "freedom"), [(2, 2), (3, 8), (6, 54), (30, 2000)])
def test_the_studentized_range_matches_scipy(groups, freedom):
    for q in (0, 0.5, 3, 6, 40):
        expected = stats.studentized_range.sf(q, groups, freedom)
        assert range_tail(q, groups, freedom) == pytest.approx(expected, abs=1e-8)
    critical = critical_range(groups, freedom)
    assert stats.studentized_range.sf(critical, groups, freedom) == pytest.approx(0.05)
