"""Early stopping and a blend's weights, which inner folds choose."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance.errors import InputError
from labimbalance.pipeline import Adaptation

BOOSTING = li.Recipe("Boosting", model="stopped_boosting")
BLEND = li.Recipe.blend([BOOSTING, li.Recipe(model="logistic")], weighted=True)
QUIET = {"progress": False, "n_jobs": 1}


def learned_weights(n_rows, seed=0, scale=1.0, rows_per_patient=1, signal=1.0):
    """Of a member that knows the risk, and one that is half noise."""
    rng = np.random.default_rng(seed)
    good, noise = rng.normal(size=(2, n_rows))
    labels = (rng.random(n_rows) < expit(signal * good)).astype(int)
    stages = {None: good}, {None: scale * (good + noise) / np.sqrt(2) + 7}
    choices = li.Recipe.blend(li.recipe_grid(model=["svm", "knn"]), weighted=True).choices
    return Adaptation.learn(choices, [(labels, stages)], rows_per_patient).weights


def test_weights_leave_equal_only_as_evidence_grows():
    few, many = (np.mean([learned_weights(n, s)[0] for s in range(8)]) for n in (20, 30_000))
    assert 0.45 < few < 0.65
    assert many > 0.95  # The prior leaves every member a small share.
    assert learned_weights(600, rows_per_patient=20)[0] < learned_weights(600)[0] - 0.1


def test_noise_cannot_take_a_members_weight_away():
    assert all(min(learned_weights(200, seed, signal=0)) > 0.2 for seed in range(20))


def test_a_member_counts_the_same_on_any_scale():
    (a, b), (c, d) = (learned_weights(200, scale=scale) for scale in (1, 1000))
    assert 1000 * d / c == pytest.approx(b / a, rel=0.1)


@given(st.integers(0, 10**6), st.floats(0, 50))
def test_weights_are_shares(seed, scale):
    weights = learned_weights(60, seed, scale)
    assert min(weights) >= 0
    assert sum(weights) == pytest.approx(1, abs=0.011)


def trees_chosen(table, recipe=BOOSTING, **options):
    study = li.run_study(table, "y", recipes=recipe, cv=2, **QUIET, **options)
    return [fit.settings["trees"] for fit in study.fits[recipe.name]]


def test_boosting_goes_on_where_the_signal_is_strong():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 4)), columns=[*"abcd"])
    assert min(trees_chosen(table.assign(y=table.a * table.b > 0.1), patient_id=False)) >= 600


@pytest.mark.parametrize("balance", [None, "oversample"])
def test_copies_of_a_patient_do_not_keep_it_going(balance):
    """The outcome is noise, so more trees help only if a patient is on both sides of a split."""
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("x")
    patients = patients.assign(y=rng.random(300) < 0.3, mrn=[f"P{i}" for i in range(300)])
    table = patients.loc[patients.index.repeat(4)].reset_index(drop=True)
    table.iloc[:, :6] += rng.normal(0, 0.01, (1200, 6))
    recipe = li.Recipe(balance=balance, model="stopped_boosting")
    assert max(trees_chosen(table, recipe, patient_id="mrn")) <= 100
    assert recipe.build(0).fit(table.iloc[:, :6], table["y"])[-1].best_params_["trees"] >= 600


def test_copies_of_a_case_are_no_more_evidence_for_the_weights():
    """Cases have twenty rows each here, and the others one, as when cases are followed up."""
    rng = np.random.default_rng(0)
    patients = pd.DataFrame({"a": rng.normal(size=2000), "b": rng.normal(size=2000)})
    patients = patients.assign(y=patients.index < 24, mrn=[f"P{i}" for i in range(2000)])
    patients["a"] += 1.5 * patients["y"]
    table = patients.loc[patients.index.repeat(np.where(patients["y"], 20, 1))]
    members = li.recipe_grid(model=["logistic", "knn"])
    recipe = li.Recipe.blend(members, weighted=True)
    study = li.run_study(table, "y", recipes=recipe, patient_id="mrn", cv=2, **QUIET)
    least = [min(map(float, fit.settings["weights"].split(" / "))) for fit in study.fits["Blend"]]
    assert min(least) > 0.1  # Twelve cases. Counted as 240, they would leave k-NN 0.02.


def test_no_test_row_and_no_number_of_cores_changes_a_choice():
    table = mixed_table(400, 100)
    splits = [(np.arange(0, 400, 2), np.arange(1, 400, 2))]
    other = table.copy()
    other.loc[1::2, "y"] = table["y"][1::2].to_numpy()[::-1]
    first, second = (
        li.run_study(each, "y", recipes=BLEND, cv=splits, progress=False, n_jobs=n).fits["Blend"][0]
        for each, n in ((table, 1), (other, 2))
    )
    assert first.settings == second.settings
    np.testing.assert_array_equal(first.risk, second.risk)


def test_the_saved_and_explained_model_is_the_one_that_was_chosen(tmp_path):
    table = mixed_table(400, 100, gaps=0.05)
    study = li.run_study(table, "y", recipes=BLEND, cv=2, calibrate=False, **QUIET)
    study = li.load_study(study.save(tmp_path / "s"))
    model = li.load_model(study.final_model(n_jobs=1).save(tmp_path / "m"))
    boosting, logistic = model.pipeline.members
    weights = [float(each) for each in model.settings["weights"].split(" / ")]
    assert len(boosting[-1].trees_.roots) == model.settings["trees"]
    assert weights[0] != weights[1]
    X = study.cohort.predictors[:20]
    score = np.average([boosting.scores(X), logistic.scores(X)], axis=0, weights=weights)
    np.testing.assert_allclose(model.predict_risk(X), model.calibrator.risks(score))
    np.testing.assert_allclose(model.explain(X).sum(axis=1), logit(model.predict_risk(X)))


def test_several_classes_and_tuning_adapt_too():
    table = mixed_table(300, 80)
    table["y"] = np.array([*"ABC"])[np.digitize(table["alt"], table["alt"].quantile([0.3, 0.7]))]
    table["alt"] *= np.random.default_rng(0).lognormal(0, 0.2, 300)
    tuned = li.Recipe("Tuned", model="stopped_boosting", tune={"max_depth": [1, 2]})
    study = li.run_study(table, "y", recipes=[BLEND, tuned], cv=2, **QUIET)
    assert (study.summary()["auc"] > 0.85).all()
    assert study.fits["Tuned"][0].settings.keys() == {"max_depth", "trees"}


def test_what_cannot_adapt_is_refused():
    with pytest.raises(InputError, match="multiple downsizing"):
        li.Recipe(balance="multiple_downsize", model="stopped_boosting")
    with pytest.raises(InputError, match="class_weight"):
        li.Recipe(weighted=True)


@pytest.mark.filterwarnings("error")
def test_a_built_blend_needs_two_rows_of_each_class():
    X, y = np.random.default_rng(0).normal(size=(62, 3)), np.repeat([*"ABC"], [30, 30, 2])
    assert BLEND.build(0).fit(X, y).predict_proba(X).shape == (62, 3)
    with pytest.raises(InputError, match="one row of class C"):
        BLEND.build(0).fit(X[:-1], y[:-1])
