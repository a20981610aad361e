"""Intervals from influence: against other software, by their definition, and simulated."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from labimbalance.stats import METRICS, Rivals, ratio_interval, wilson_interval
from labimbalance.study.analysis import (
    FIGURES,
    Comparator,
    Estimates,
    HeldOut,
    figures,
    net_benefit_table,
    practice_table,
)

seeds = st.integers(0, 10**6)


def predictions(seed=0, n=300, most_visits=1, folds=1, shift=1.2):
    """One patient in five is a case. Scores are tied, and a patient's are alike."""
    rng = np.random.default_rng(seed)
    patients = np.arange(n).repeat(rng.integers(1, most_visits + 1, n))
    labels = (patients < n // 5).astype(int)
    score = (shift * labels + rng.normal(size=n)[patients] + rng.normal(0, 0.4, len(labels))).round(
        1
    )
    return HeldOut.of(
        labels, expit(score - 2), score > 0.6, patients=patients, split=patients % folds
    )


def bare_variance(held, metric):
    return held.clusters.variance(Estimates(held)[metric].influence)


def in_r(held, **more):
    columns = {"y": held.labels, "x": held.score, "id": held.patients, "fold": held.split}
    return pd.DataFrame(columns | more)


def test_the_aucs_variance_and_paired_test_are_procs(live_r):
    held = predictions()
    other = replace(held, score=logit(held.risk) + np.random.default_rng(1).normal(size=300))
    expected = live_r.run(
        """curve <- function(x) pROC::roc(d$y, x, direction = "<", quiet = TRUE)
        a <- curve(d$x)
        c(pROC::auc(a), pROC::var(a), pROC::roc.test(a, curve(d$other))$statistic)""",
        d=in_r(held, other=other.score),
    )
    rivals = Rivals.of([Estimates(each)["auc"] for each in (held, other)], held.clusters, 0)
    z = -np.diff(rivals.values).item() / rivals.errors[0, 1]
    assert [rivals.values[0], rivals.covariance[0, 0], z] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("n", "most_visits", "call"),
    [
        (1000, 1, "ci.cvAUC(x, y, folds = fold)"),
        (200, 4, "ci.pooled.cvAUC(x, y, folds = fold, ids = id)"),
    ],
)
def test_the_cross_validated_auc_is_cvaucs(live_r, n, most_visits, call):
    held = predictions(n=n, most_visits=most_visits, folds=2)
    auc, error, low, high = live_r.run(
        f"with(with(d, cvAUC::{call}), c(cvAUC, se, ci))",
        d=in_r(held),
    )
    ours = figures(held, ["auc"])
    assert ours["auc"] == pytest.approx(auc, abs=1e-12)
    # Ours is centred on the mean AUC, and has a sample variance's n - 1.
    assert bare_variance(held, "auc") ** 0.5 == pytest.approx(error, rel=0.03)
    assert 1 < (ours["auc_high"] - ours["auc_low"]) / (high - low) < 1.15


def test_independent_rows_give_wilsons_interval():
    held = predictions()
    found, called = figures(held), held.call[held.is_positive]
    expected = proportion_confint(called.sum(), len(called), method="wilson")
    assert (found["sensitivity_low"], found["sensitivity_high"]) == pytest.approx(expected)


def test_the_calibration_slope_has_the_clustered_sandwich_error():
    held = predictions(most_visits=6)
    model = sm.GLM(held.labels, sm.add_constant(logit(held.risk)), sm.families.Binomial())
    fit = model.fit(cov_type="cluster", cov_kwds={"groups": held.patients, "use_correction": False})
    assert Estimates(held)["calibration_slope"].value == pytest.approx(fit.params[1])
    assert bare_variance(held, "calibration_slope") == pytest.approx(fit.bse[1] ** 2, rel=1e-5)


@pytest.mark.parametrize("metric", [m for m in METRICS if m not in ("auc", "average_precision")])
def test_influence_is_the_change_from_a_little_more_weight(metric):
    held, direction = predictions(), np.random.default_rng(1).normal(size=300)
    more, less = (Estimates(replace(held, weight=1 + h * direction))[metric] for h in (1e-3, -1e-3))
    change = Estimates(held)[metric].influence @ direction
    assert (more.value - less.value) / 2e-3 == pytest.approx(change, rel=1e-3)


def test_the_average_precisions_influence_is_that_change_too():
    held, direction = predictions(), np.random.default_rng(1).normal(size=300)
    more, less = (
        average_precision_score(held.labels, held.risk, sample_weight=1 + h * direction)
        for h in (1e-4, -1e-4)
    )
    change = Estimates(held)["average_precision"].influence @ direction
    assert (more - less) / 2e-4 == pytest.approx(change, rel=1e-5)


@pytest.mark.parametrize(("seed", "copies"), [(0, 2), (1, 8)])
def test_copies_of_a_patients_row_add_no_precision(seed, copies):
    held = predictions(seed, n=100)
    rows = np.arange(100).repeat(copies)
    copied = HeldOut.of(held.labels[rows], held.risk[rows], held.call[rows], patients=rows)
    assert figures(copied) == pytest.approx(figures(held), rel=1e-5, abs=1e-7, nan_ok=True)


@given(seeds, st.integers(10, 60), st.integers(1, 5), st.sampled_from([1, 2]), st.floats(-9, 9))
def test_every_interval_holds_its_figure(seed, n, most_visits, folds, shift):
    found = figures(predictions(seed, n, most_visits, folds, shift))
    for name in (name for name in FIGURES if not np.isnan(found[name])):
        lowest, highest = METRICS.get(name, (0, np.inf))
        low, high = found[f"{name}_low"], found[f"{name}_high"]
        assert lowest <= low <= found[name] + 1e-9, name
        assert found[name] - 1e-9 <= high <= highest, name
        assert low < high, name


def test_a_likelihood_ratios_interval_is_near_the_score_interval_and_holds_at_zero():
    shares = [(k / n, *wilson_interval(k / n, n)) for k, n in ((45, 60), (90, 700), (0, 60))]
    expected = confint_proportions_2indep(45, 60, 90, 700, "score", "ratio")
    assert ratio_interval(*shares[:2])[1:] == pytest.approx(expected, rel=0.02)
    assert ratio_interval(shares[2], shares[1])[:2] == (0, 0)
    assert 0.3 < ratio_interval(shares[2], shares[1])[2] < 0.6
    assert ratio_interval(shares[0], shares[2])[::2] == (np.inf, np.inf)


def test_incomplete_rows_are_not_among_a_models_finds():
    labels = (np.arange(100) < 20).astype(int)
    risk, incomplete = np.linspace(0.9, 0.1, 100), np.arange(100) < 5
    held = HeldOut.of(labels, risk, (labels == 1) & ~incomplete, incomplete=incomplete)
    rule = {"Rule": Comparator("", False, 1.0 * (np.arange(100) % 4 == 0))}
    assert practice_table(held, rule).loc["Rule", ["tests", "model_cases"]].tolist() == [25, 15]
    benefit = net_benefit_table(held, {}, thresholds=risk[19] - 1e-6)["net_benefit"].item()
    assert benefit == pytest.approx(0.15)
    assert figures(held)["incomplete"] == 0.05


@pytest.mark.parametrize(("cases", "expected"), [(3, (0.0193, 0.274)), (0, (0, 0.1153))])
def test_few_cases_against_many_expected_have_poissons_interval(cases, expected):
    """The limits are those of R's poisson.test(cases, 32)."""
    labels = (np.arange(3200) < cases).astype(int)
    found = figures(HeldOut.of(labels, np.full(3200, 0.01), labels), ["observed_over_expected"])
    assert list(found.values()) == pytest.approx([cases / 32, *expected], rel=0.005)


def against_a_rule(held, flagged):
    return practice_table(held, {"Rule": Comparator("", False, 1.0 * flagged)}).iloc[0]


def test_copies_of_a_patients_row_only_scale_the_counts_against_practice():
    held, rows = predictions(n=100), np.arange(100).repeat(8)
    copied = HeldOut.of(held.labels[rows], held.risk[rows], held.call[rows], patients=rows)
    once, eightfold = (
        against_a_rule(each, each.patients % 3 == 0).filter(regex="extra|saved").astype(float)
        for each in (held, copied)
    )
    assert eightfold.tolist() == pytest.approx((8 * once).tolist())


def test_extra_cases_cannot_pass_all_cases_when_one_patient_has_most():
    held, rows = predictions(n=100), np.append(np.zeros(100, int), np.arange(100))
    heavy = HeldOut.of(held.labels[rows], held.risk[rows], held.call[rows], patients=rows)
    found = against_a_rule(heavy, rows % 3 == 0)
    assert found[["extra_cases_low", "extra_cases_high"]].tolist() == [-120, 120]


def rivals(values, covariance):
    return Rivals(np.array(values, float), covariance, np.full(len(values), 1e6), 60, seed=0)


def test_adjusted_p_values_are_tukeys_for_independent_equals():
    first, second = np.triu_indices(6, 1)
    found = rivals([4, 1, 1, 1, 1, 0], np.eye(6))
    expected = stats.studentized_range.sf(4, 6, 60)
    assert found.pairs(first, second, 0.95)["p_adjusted"].min() == pytest.approx(
        expected, abs=0.008
    )
    assert found.against_best(0.95)["p_adjusted"][-1] == pytest.approx(expected, abs=0.008)


def test_copies_of_a_recipe_cost_no_power():
    which = np.array([0] * 7 + [1] * 8)
    many = rivals(np.array([3.3, 0])[which], np.eye(2)[np.ix_(which, which)]).against_best(0.95)
    alone = 2 * stats.t.sf(3.3 / 2**0.5, 60)
    assert many["p_adjusted"] == pytest.approx(np.array([1, alone])[which], abs=0.005)


def test_equal_recipes_lose_their_winners_luck():
    rng, covariance = np.random.default_rng(0), 0.0003 * (np.eye(8) + 0.5)
    draws = rng.multivariate_normal(np.full(8, 0.8), covariance, 80)
    corrected = [each.max() - rivals(each, covariance).optimism for each in draws]
    assert draws.max(axis=1).mean() > 0.82
    assert np.mean(corrected) == pytest.approx(0.8, abs=3 * stats.sem(corrected))


def test_a_tie_loses_what_the_larger_of_two_equals_gains():
    assert rivals([0.8, 0.8], 0.05**2 * np.eye(2)).optimism == pytest.approx(
        0.05 / np.pi**0.5, rel=0.03
    )


@pytest.mark.parametrize("values", [[0.9, 0.6], [0.8]])
def test_a_certain_winner_loses_nothing(values):
    assert rivals(values, 1e-5 * np.eye(len(values))).optimism == 0


@pytest.fixture
def benchmark(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("intervals")


def test_simulated_studies_with_uneven_rows_are_covered(benchmark):
    """The limits are three standard errors of so few studies."""
    coverage, width, findings, _ = benchmark.run("60 cases, uneven rows", 60)
    assert coverage.min() > 0.86
    assert 0.92 < coverage.mean() < 0.98
    assert width[["auc", "difference", "subgroup_auc"]].between(0.78, 1.3).all()
    assert findings["a model ruled out"] < 0.14


def test_simulated_models_that_differ_are_told_apart(benchmark):
    assert benchmark.run("100 cases, two models 0.07 apart", 20)[2]["a model ruled out"] >= 0.9
