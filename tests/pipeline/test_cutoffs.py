import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.stats import RiskCurve


@given(
    st.integers(0, 10**6),
    st.integers(1, 100),
    st.sampled_from(["sensitivity", "specificity", "budget"]),
)
def test_a_rule_gives_the_most_useful_cut_off_that_meets_it(seed, target, rule):
    rng = np.random.default_rng(seed)
    truth = np.arange(100) < 20
    risk = np.round(rng.beta(2 + truth, 4), 2)

    def meets(cutoff):
        call = risk >= cutoff
        if rule == "sensitivity":
            return call[truth].sum() * 100 >= target * 20
        if rule == "specificity":
            return (~call[~truth]).sum() * 100 >= target * 80
        return call.sum() <= target

    cutoff = CutoffRule.read("cutoff", f"{rule}={target}%").choose(truth, risk)
    assert meets(cutoff)
    assert not np.isclose(risk, cutoff, rtol=1e-9, atol=0).any() or cutoff == 0
    flagged = np.unique(risk[risk >= cutoff])
    bolder = flagged[1:] if rule == "sensitivity" else risk[risk < cutoff]
    assert not any(meets(other) for other in bolder)


@given(st.text(max_size=12), st.sampled_from(["", "cost=", "budget=", "youden"]))
def test_any_text_is_a_rule_or_a_clear_error(text, start):
    try:
        rule = CutoffRule.read("cutoff", start + text)
    except li.InputError as error:
        message = str(error)
    else:
        message = "cutoff" if rule.value is None or 0 < rule.value < np.inf else ""
    assert message.startswith("cutoff")


@given(st.integers(0, 10**6), st.sampled_from([30, 250, 5000]))
def test_saved_operating_points_show_no_one_patient_and_still_meet_a_rule(seed, n_rows):
    rng, curve = np.random.default_rng(seed), RiskCurve(-2.0, 1.0)
    truth = np.arange(n_rows) % 5 == 0
    risk = curve(score := rng.normal(truth))
    rule = CutoffRule("budget", 0.5)
    saved = Calibrator.fitted((curve,), truth.astype(int), score, rule, None)
    assert saved.counts_at_cutoff[:2] == tuple(
        np.bincount(~truth[risk >= saved.cutoff], minlength=2)
    )
    points = saved.operating
    assert np.diff(points.flagged).min() >= 5
    assert not np.isin(risk, [points.cutoffs, points.lowest]).any()
    assert not len(points.tie_sizes)
    other = saved.with_rules(CutoffRule("sensitivity", 0.8), None)
    assert other.counts_at_cutoff[0] == (risk[truth] >= other.cutoff).sum() >= 0.8 * truth.sum()
    fixed = saved.with_rules(CutoffRule("risk", 0.15), None)
    assert sum(fixed.counts_at_cutoff[:2]) == pytest.approx((risk >= 0.15).sum(), abs=10)


def run(**settings):
    recipes = [li.Recipe(balance="downsize", model="logistic")]
    return li.run_study(base_table(4000, 400), "y", recipes=recipes, progress=False, **settings)


def test_a_target_holds_on_held_out_rows():
    assert run(cutoff={"sensitivity": 0.9}).summary()["sensitivity"].item() == pytest.approx(
        0.9, abs=0.02
    )
    assert run(cutoff="budget=10%").predictions["call"].mean() == pytest.approx(0.1, abs=0.01)
    assert (run(cutoff="cost=19").scores["cutoff"] == 0.05).all()


def test_an_equivocal_zone_lies_just_below_the_cut_off():
    rows = run(equivocal="sensitivity=0.95").predictions
    assert not (rows["call"] & rows["equivocal"]).any()
    cases = rows[rows["is_positive"]]
    assert (cases["call"] | cases["equivocal"]).mean() == pytest.approx(0.95, abs=0.02)


def test_a_rule_is_never_ignored():
    with pytest.raises(li.InputError, match="need calibrate=True"):
        run(cutoff="cost=5", calibrate=False)


def tied_table(n_rows, seed):
    """Simulated, with dates in order."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(3, 0.5, (n_rows, 3)).round(), columns=["a", "b", "c"])
    odds = np.log(table) @ [3, 1.5, 0] - 16
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) // 4, "D")
    return table.assign(day=days, y=(rng.random(n_rows) < 1 / (1 + np.exp(-odds))).astype(int))


TIED, FRESH = tied_table(4000, 0), tied_table(20_000, 1)
SMALL_TREE = li.models.C45Tree(class_weight="balanced", min_leaf=150)


def tied_study(model, cv=2, **settings):
    options = {"exclude": "day" if cv == 2 else (), "n_jobs": 1, "progress": False}
    recipes = [li.Recipe(model=model)]
    return li.run_study(TIED, "y", recipes=recipes, cv=cv, imprecision=0, **options | settings)


def rates(model, table, calls=("1",)):
    flagged, truth = model.score_table(table)["call"].isin(calls), table["y"] == 1
    found, cleared = flagged[truth].mean(), 1 - flagged[~truth].mean()
    return {"budget": flagged.mean(), "sensitivity": found, "specificity": cleared}


def assert_as_stated(model, fresh):
    """Within twice the stated margin, which is about four standard errors."""
    for name in ("sensitivity", "specificity"):
        estimate, low, high = model.performance.loc[name]
        assert abs(estimate - fresh[name]) <= min(high - low, 0.09)
        assert high - low < 0.09 * 1.4**0.5  # With the error of the correction for optimism.


@pytest.mark.parametrize("cv", [2, li.ByDate("day")], ids=["folds", "date"])
@pytest.mark.parametrize("kind", [SMALL_TREE, "points"], ids=["tree", "points"])
@pytest.mark.parametrize("rule", ["budget=0.2", "sensitivity=0.8", "specificity=0.9", "youden"])
def test_tied_scores_meet_their_rule_and_perform_as_stated(rule, kind, cv):
    model = tied_study(kind, cv, cutoff=rule, equivocal="sensitivity=0.95").final_model()
    own, fresh, (name, _, target) = rates(model, TIED), rates(model, FRESH), rule.partition("=")
    if target:
        assert 0 < own[name] <= float(target) if name == "budget" else own[name] >= float(target)
    assert rates(model, TIED, ("1", "Equivocal"))["sensitivity"] >= 0.95
    assert_as_stated(model, fresh)


@pytest.mark.parametrize(
    "kind", [DecisionTreeClassifier(), "knn", li.models.RandomForest(20, oob_score=False)], ids=str
)
def test_a_model_that_memorises_its_rows_is_not_believed(kind):
    model = tied_study(kind, cutoff="sensitivity=0.35").final_model()
    fresh = rates(model, FRESH)
    assert fresh["sensitivity"] > 0.3
    assert_as_stated(model, fresh)


def test_a_budget_below_the_highest_tie_flags_nobody_and_says_so():
    stump = DecisionTreeClassifier(max_depth=1, class_weight="balanced")
    model = tied_study(stump, cutoff="budget=0.05").final_model()
    assert rates(model, TIED)["budget"] == model.performance.loc["sensitivity", "estimate"] == 0
    assert any("flags nobody. Its nearest cut-off flags" in each for each in model.cautions)


def test_a_test_part_too_small_to_show_ties_changes_no_cut_off():
    train, cutoffs = np.arange(3000), []
    pair = [TIED[3000:].query("y == 0")["a"].idxmin(), TIED[3000:].query("y == 1")["a"].idxmax()]
    for test in (np.arange(3000, 4000), np.array(pair)):
        cutoffs.append(tied_study("points", [(train, test)], exclude="day").scores["cutoff"].item())
    assert cutoffs[0] == cutoffs[1]
