"""The model that is signed for, and what the page says of it. All data are simulated."""

import re
from pathlib import Path

import pandas as pd
import pytest
from reports_for_tests import run, summary, table

import labimbalance as li
from labimbalance.cli import main


@pytest.fixture(scope="module")
def study():
    return run(
        table(), recipes=[li.Recipe("Smooth", model="logistic"), li.Recipe(model="equation")]
    )


def test_the_analyst_is_told_how_to_get_the_signed_model(study, tmp_path):
    for text in (" ".join(repr(study).split()), study._repr_html_().replace("&#34;", '"')):
        assert "signs for “Equation”" in text
        assert 'study.final_model("recommended")' in text
        assert "final_model() gives “Smooth”" in text
    assert study.final_model("recommended", n_jobs=1).fingerprint in summary(study, tmp_path)
    with pytest.warns(UserWarning, match="signs for 'Equation', but this model is 'Smooth'"):
        assert study.final_model(n_jobs=1).recipe == "Smooth"


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_best_model_can_be_signed_for(study, tmp_path):
    shown = summary(study, tmp_path, model="Best")
    assert study.final_model(n_jobs=1).fingerprint in shown
    named = run(table(), recipes=[li.Recipe("best", model="equation"), study.recipes[0]])
    assert (named.best, named.final_model("best", n_jobs=1).recipe) == ("Smooth", "best")


def test_the_command_reports_and_saves_one_model(study, tmp_path, monkeypatch):
    monkeypatch.setattr(li, "run_study", lambda *_, **__: study)
    page, saved = tmp_path / "r.html", tmp_path / "m"
    demo = ["demo", "-o", str(page), "--save-model", str(saved), "--detail", "summary"]
    for flags, recipe in (([], "Equation"), (["--final-recipe", "best"], "Smooth")):
        assert main([*demo, *flags, "--jobs", "1"]) == 0
        model = li.load_model(saved)
        assert model.recipe == recipe
        assert model.fingerprint in page.read_text("utf-8")


def test_a_change_to_one_model_reaches_no_other(study):
    first = study.final_model("Smooth", n_jobs=1)
    expected = first.fingerprint, first.performance
    first.held_out["auc"] = 1.0
    first.pipeline.steps.clear()
    second = study.final_model("Smooth", n_jobs=1)
    assert second.fingerprint == expected[0]
    pd.testing.assert_frame_equal(second.performance, expected[1])
    assert study.final_model("Smooth", required="sex", n_jobs=1).required == ("sex",)
    assert study.final_model("Smooth", n_jobs=1).required == ()
    assert not study.final_model(li.Recipe("Smooth", model="equation"), n_jobs=1).held_out


def test_a_model_that_loses_to_practice_is_not_recommended_and_gains_nothing(tmp_path):
    rule = {"Now": "alt_U_L - 5 * basophils_10e9_L > 10"}
    recipes = [li.Recipe("Smooth", model="logistic"), li.Recipe(model="equation")]
    found = run(table(), recipes=recipes, practice=rule, exclude="basophils_10e9_L")
    row, text = found.against_practice(found.recommended).iloc[0], " ".join(repr(found).split())
    lost = f"{-row.extra_cases_high:.0f} to {-row.extra_cases_low:.0f}"
    assert f"which is {-row.extra_cases:.0f} fewer (95% CI {lost})" in text
    assert f"which is {-row.tests_saved:.0f} more (95% CI" in text
    shown = summary(found, tmp_path)
    assert "does not support replacing current practice" in shown
    assert "recommended" not in shown.lower()


def test_the_stated_figures_are_those_of_the_saved_models_cutoff(tmp_path):
    found = run(table(3000, 0.7))
    model, rows, new = found.final_model(n_jobs=1), found.predictions, table(40_000, 0.7)
    stated, called = model.performance["estimate"], rows["risk"] >= model.cutoff
    assert stated["sensitivity"] == pytest.approx(called[rows["is_positive"]].mean())
    assert stated["specificity"] == pytest.approx(1 - called[~rows["is_positive"]].mean())
    assert stated["specificity"] != found.summary()["specificity"].item()
    cleared = (model.predict_risk(new) < model.cutoff)[new["anti_hcv"] == 0].mean()
    assert stated["specificity"] == pytest.approx(cleared, abs=0.02)
    shown = summary(found, tmp_path, criteria={"specificity": 0.5})
    cases = (called & rows["is_positive"]).sum()
    assert re.search(rf"Age and sex {called.sum():,} \d+ {cases} ", shown)
    assert f"against {stated['sensitivity']:.0%} overall" in shown
    assert f"Specificity at least 50% {stated['specificity']:.0%} (" in shown


def test_a_rule_is_written_as_by_hand(tmp_path):
    rule = "alt_U_L * 2 >= where(sex == 'Male', max(70, 1), sqrt(`age_years`) * 9)"
    shown = summary(run(table(), practice={"Now": rule}), tmp_path)
    assert "ALT × 2 ≥ (max(70, 1) if Sex = 'Male', otherwise √(Age) × 9)" in shown


@pytest.mark.parametrize("suffix", ["html", "docx"])
def test_hostile_text_stays_text(study, tmp_path, suffix):
    words = "<script>a</script>&amp;{{7*7}}\x00\x0b\ufffe\udce9\u202e!"
    about = {"intended_use": words, "labels": {"alt_U_L": words}}
    shown = summary(study, tmp_path, suffix, title=words, about=about)
    assert shown.count("<script>a</script>&amp;{{7*7}} !") >= 3
    assert not re.search("[\x00\x0b\ufffe\u202e]", shown)


def test_a_study_from_the_last_release_is_signed_for_under_both_versions(tmp_path):
    old = li.load_study(Path(__file__).parents[1] / "storage/saved/format-1/simulated.study")
    shown = summary(old, tmp_path)
    assert old.final_model("recommended", n_jobs=1).fingerprint in shown
    then = old.protocol.versions["labimbalance"]
    assert f"labimbalance {li.__version__}, from a study run with {then}" in shown
