"""The comparison with present rules, with age and sex, and between simple and complex models."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import labimbalance as li
from labimbalance.stats import Gains

RULES = {"Raised <ALT>": "ALT > 11", "Low platelets": "Platelets"}


def table(n=900, alt=1.0, platelets=1.2, age=0.3, seed=0):
    z = np.random.default_rng(seed).normal(size=(5, n))
    risk = expit(-2.5 + alt * z[0] - platelets * z[1] + age * z[2])
    columns = {"ALT": 10 + z[0], "Platelets": 250 + 40 * z[1], "Age": np.round(50 + 10 * z[2])}
    columns |= {"Urea": 9 + z[3], "Sex": np.where(z[4] > 0, "F", "M")}
    return pd.DataFrame(columns | {"y": np.random.default_rng(seed + 1).random(n) < risk})


def run(rows, **options):
    usual = {"recipes": li.Recipe(model="logistic"), "cv": 3, "progress": False, "n_jobs": 1}
    return li.run_study(rows, "y", **(usual | options))


def headline(study):
    return " ".join(repr(study).split("\n\n", 1)[1].split())


@pytest.fixture(scope="module")
def rows():
    made = table()
    return made.assign(ALT=made["ALT"].mask(made.index % 30 == 0))


@pytest.fixture(scope="module")
def study(rows):
    return run(rows, practice=RULES)


def test_the_counts_are_those_of_a_comparison_by_hand(study, rows):
    held = study.predictions.set_index("row")["risk"]
    known = rows.assign(risk=held).dropna().sort_values("risk", ascending=False)
    tests, cases = (known["ALT"] > 11).sum(), known.loc[known["ALT"] > 11, "y"].sum()
    model_cases, model_tests = known["y"][:tests].sum(), (known["y"].cumsum() < cases).sum() + 1
    found = study.against_practice()
    assert found.index.tolist() == list(RULES)
    expected = {"rows": 870, "unknown": 30, "tests": tests, "cases": cases}
    expected |= {"model_cases": model_cases, "extra_cases": model_cases - cases}
    expected |= {"model_tests": model_tests, "tests_saved": tests - model_tests}
    rule = found.iloc[0]
    assert rule[list(expected)].to_dict() == pytest.approx(expected)
    assert 0 < rule.extra_cases_low < rule.extra_cases < rule.extra_cases_high
    assert 0 < rule.tests_saved_low < rule.tests_saved < rule.tests_saved_high


def test_a_score_points_whichever_way_it_does(study, rows):
    score = study.against_practice().loc["Low platelets"]
    aucs = [roc_auc_score(rows["y"][test], -rows["Platelets"][test]) for _, test in study.splits]
    assert score.auc == pytest.approx(np.mean(aucs), abs=1e-3)
    assert score.model_auc == pytest.approx(study.summary()["auc"].item())
    assert score.tests == (study.predictions["call"] == 1).sum()


def test_a_row_counts_once_and_a_patient_is_one_piece_of_evidence(rows):
    once = run(rows, practice="ALT > 11", cv=None).against_practice().iloc[0]
    visits = rows.loc[rows.index.repeat(4)].rename_axis("MRN").reset_index()
    often = run(visits, practice="ALT > 11", patient_id="MRN").against_practice().iloc[0]
    assert (once.tests, often.tests) == ((rows["ALT"] > 11).sum(), 4 * once.tests)
    widths = [each.extra_cases_high - each.extra_cases_low for each in (once, often)]
    assert widths[1] / widths[0] == pytest.approx(4, rel=0.15)


def test_the_decision_curve_has_each_rule_at_any_prevalence(study, rows):
    known = rows.dropna()
    risk = study.predictions.set_index("row")["risk"][known.index]
    for ill in (known["y"].mean(), 0.01):
        curve = study.decision_curve(thresholds=[0.04], prevalence=ill).iloc[0]
        moved = expit(logit(risk) + logit(ill) - logit(known["y"].mean()))
        for name, flags in {
            "net_benefit": moved >= 0.04,
            "Raised <ALT>": known["ALT"] > 11,
        }.items():
            alarms, found = flags.groupby(rows["y"]).mean()
            assert curve[name] == pytest.approx(ill * found - (1 - ill) * alarms * 0.04 / 0.96)
    with pytest.raises(li.InputError, match="prevalence"):
        study.decision_curve(prevalence=2)


def test_a_rule_with_few_inputs_gets_no_verdict_and_no_curve(tmp_path):
    made = table()
    few = [*made.index[made["y"]][:2], *made.index[~made["y"]][:9]]
    made["Ferritin"] = (made["Urea"] + 9 * made["y"])[few]
    rules = {"Iron": "Ferritin", "threshold": "ALT > 11", "threshold (rule)": "ALT > 12"}
    found = run(made, practice=rules)
    rule = found.against_practice().loc["Iron"]
    assert (rule.rows, rule.all_cases, rule.verdict) == (11, 2, "too few")
    assert rule.filter(regex="_low|_high").isna().all()
    assert "cannot be compared with “Iron”. “Iron” could be worked out for 11 of 900" in headline(
        found
    )
    curve = found.decision_curve(thresholds=0.5).iloc[0]
    net = [(2 * made["y"][made["ALT"] > limit] - 1).sum() / 900 for limit in (11, 12)]
    assert curve.iloc[3:].tolist() == pytest.approx(net)
    assert "Not judged" in found.report(tmp_path / "r.html").read_text("utf-8")


def test_a_rule_is_plotted_at_the_prevalence_of_the_models_curve():
    made = table()
    made["ALT"] = made["ALT"].mask(~made["y"] & (made.index % 3 == 0))
    found, known = run(made, practice={"Ours": "ALT > 11"}), made.dropna()
    alarms, caught = (known["ALT"] > 11).groupby(known["y"]).mean()
    ill = 1000 * made["y"].mean()
    (point,) = (x for x in found.plot("workload").axes[0].lines if x.get_label() == "Ours")
    expected = [ill * caught + (1000 - ill) * alarms, ill * (1 - caught)]
    assert point.get_xydata()[0].tolist() == pytest.approx(expected)
    assert f"worked out for {len(known)} of 900 rows, and only those" in headline(found)


def test_the_comparison_is_the_headline(study, tmp_path):
    rule, page = (
        study.against_practice().iloc[0],
        study.report(tmp_path / "r.html").read_text("utf-8"),
    )
    first = re.search(r"<h2>(.*?)</h2>", page)[1]
    assert f"the same {rule.tests:.0f} tests, it finds {rule.model_cases:.0f} cases" in first
    assert "beats “Raised &lt;ALT&gt;” and “Low platelets”" in first
    assert "<ALT>" not in page


def test_a_model_that_loses_to_the_rule_is_told_so():
    made = table(alt=2, platelets=3)
    lost = run(made, practice={"Ours": "Platelets < 215"}, exclude="Platelets")
    assert lost.against_practice()["verdict"].item() == "worse"
    assert headline(lost).startswith("For y, the model is worse than “Ours”.")


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_that_adds_nothing_to_age_and_sex_gets_no_praise(classes):
    made = table(alt=0, platelets=0, age=2.5)
    if classes == 3:
        is_young = made["Age"] + np.random.default_rng(5).normal(0, 7, len(made)) < 42
        made["y"] = np.where(made["y"], "old", np.where(is_young, "young", "other"))
    found = run(made)
    assert found.summary()["auc"].item() > 0.75
    assert headline(found).startswith("There is no clear evidence that these results add to age")


def test_with_no_rule_the_baselines_stand_in():
    found = run(table(alt=1.3, platelets=2), calibrate=False)
    compared = found.against_practice()
    assert compared["definition"].to_dict() == {
        "Age and sex": "age and sex",
        "Best single analyte": "Platelets",
    }
    assert "and better than age and sex alone, or Platelets alone." in headline(found)
    assert "but not clearly better than ALT alone" in headline(
        run(table(alt=2, platelets=0, age=0))
    )


def test_the_single_analyte_is_chosen_without_the_test_rows():
    made, (train, test) = table(), (np.arange(300), np.arange(300, 900))
    made.loc[test, "Urea"] += 3 * made["y"]
    assert run(made, cv=[(train, test)]).against_practice()["definition"].iloc[1] != "Urea"


def test_the_simplest_model_within_the_tolerance_is_recommended(rows, study):
    found = run(rows, recipes=li.recipe_grid(model=["logistic", "equation", "points"]))
    aucs, table = found.summary()["auc"], found.simplicity()
    assert table.index[0] == found.recipes[2].name
    np.testing.assert_allclose(table["auc_lost"], aucs.max() - aucs[table.index], atol=1e-12)
    assert found.simplicity(tolerance=0.2)["recommended"].idxmax() == table.index[0]
    assert found.simplicity(tolerance=1e-9).query("recommended").index.tolist() == [found.best]
    with pytest.raises(li.InputError, match="no equation or points score"):
        study.simplicity()


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1), st.floats(0, 1))
def test_the_fewest_tests_for_some_cases_find_them(pairs, share):
    truth, score = map(np.array, zip(*pairs, strict=True))
    gains, cases = Gains.of(truth, score, np.ones(len(truth))), share * truth.sum()
    tests = gains.tests_for(cases)
    assert gains.cases_for(tests) == pytest.approx(cases, abs=1e-8)
    assert cases < 1e-3 or gains.cases_for(tests - 1e-3) < cases


def test_a_rule_known_for_a_few_patients_shows_none_of_their_counts(rows, tmp_path):
    found = run(rows.assign(Rare=rows["Urea"][:3]), practice={"Odd": "Rare > 0"}, exclude="Rare")
    page = found.report(tmp_path / "r.html").read_text("utf-8")
    line = re.search(r"(?s)<tr><th>Odd<.*?</tr>", page)[0]
    assert re.findall(r"<td[^>]*>(.*?)</td>", line) == ["", "Not judged: too few patients"]
