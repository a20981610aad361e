import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn import metrics

import labimbalance as li
from labimbalance.stats import Ranking, auc_interval, fit_risk_curve, score_predictions

seeds = st.integers(0, 10**6)


def tied_scores(seed, n=150):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.arange(n) < n // 5)
    return truth, np.round(rng.normal(truth, 1), 1)


@given(seeds)
def test_metrics_match_scikit_learn_and_statsmodels(seed):
    truth, score = tied_scores(seed)
    call, risk = score > 0.5, expit(score - 2)
    odds, family = logit(risk), sm.families.Binomial()
    expected = {
        "auc": metrics.roc_auc_score(truth, score),
        "average_precision": metrics.average_precision_score(truth, score),
        "sensitivity": metrics.recall_score(truth, call),
        "specificity": metrics.recall_score(~truth, ~call),
        "precision": metrics.precision_score(truth, call),
        "npv": metrics.precision_score(~truth, ~call),
        "f1": metrics.f1_score(truth, call),
        "accuracy": metrics.accuracy_score(truth, call),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, call),
        "kappa": metrics.cohen_kappa_score(truth, call),
        "mcc": metrics.matthews_corrcoef(truth, call),
        "brier": metrics.brier_score_loss(truth, risk),
        "calibration_slope": sm.GLM(truth, sm.add_constant(odds), family).fit().params[1],
        "calibration_intercept": sm.GLM(truth, odds * 0 + 1, family, offset=odds).fit().params[0],
    }
    assert score_predictions(truth, score, call, risk) == pytest.approx(expected, abs=1e-6)


def test_the_event_is_the_positive_class_and_no_calls_leave_precision_undefined():
    truth = np.array([False, False, False, True])
    found = score_predictions(truth, np.arange(4.0), np.zeros(4, bool))
    assert (found["sensitivity"], found["specificity"], found["f1"]) == (0, 1, 0)
    assert np.isnan(found["precision"])


@given(seeds)
def test_delongs_interval_follows_its_definition(seed):
    truth, score = tied_scores(seed)
    wins = (np.sign(score[truth][:, None] - score[~truth]) + 1) / 2
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    margin = 1.959963984540054 * variance**0.5
    expected = np.clip(wins.mean() + np.array([0, -margin, margin]), 0, 1)
    assert auc_interval(truth, score) == pytest.approx(expected)


def test_labels_are_never_guessed():
    with pytest.raises(li.InputError, match="True/False"):
        Ranking.of([1, 2, 2], [0.1, 0.2, 0.3])


@given(seeds, st.sampled_from([-1.0, 0.0, 1.0, 1e6]))
def test_a_risk_curve_rises_and_gives_the_right_mean_risk(seed, direction):
    truth, score = tied_scores(seed, 1000)
    curve = fit_risk_curve(truth, direction * score)
    assert curve.slope > 0
    assert curve(direction * score).mean() == pytest.approx(truth.mean(), abs=0.002)


def test_classes_far_apart_give_finite_risks():
    truth = np.arange(100) < 10
    risk = fit_risk_curve(truth, truth * 100.0)(np.array([0.0, 100.0]))
    assert risk == pytest.approx([1 / 92, 11 / 12])
