"""Explanations are the Shapley values of the saved model's own log-odds."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance import Recipe, models
from labimbalance.scoring import NewTable, scores_of
from labimbalance.scoring.explain import contributions, typical_patient

with warnings.catch_warnings():
    warnings.simplefilter("ignore", PendingDeprecationWarning)
    import shap

SAVED = Path(__file__).parent.parent / "storage" / "saved" / "format-1"
INDICES = {"prepare": "lab_indices"}
FEW = models.MultipleDownsizing(n_estimators=3)
EXACT = {
    "logistic": Recipe(**INDICES, model="logistic"),
    "splines": Recipe(**INDICES, scale="normal_scores", model="spline_logistic"),
    "equation": Recipe(model="equation"),
    "points": Recipe(model="points"),
    "linear SVM": Recipe(model=models.SVM(kernel="linear")),
    "boosting": Recipe(**INDICES, model=models.Boosting(30)),
    "bands": Recipe(discretize="mdlp", model="logistic"),
    "one tree": Recipe(**INDICES, model="tree"),
    "AdaBoost": Recipe(model=AdaBoostClassifier(n_estimators=8)),
    "selection": Recipe(balance=FEW, select=models.ForestSelector(3, n_estimators=5)),
}
SAMPLED = {
    "forest": Recipe(**INDICES, model=models.RandomForest(30, sample_size="balanced")),
    "extra trees": Recipe(model=ExtraTreesClassifier(10)),
    "C4.5": Recipe(model=models.C45Tree(prune=False, laplace=True), impute=None),
    "SVMs": Recipe(**INDICES, scale="normal_scores", balance=FEW, model=models.SVM()),
    "a foreign step": Recipe(model=make_pipeline(PCA(3), LogisticRegression())),
}
SAMPLED["blend"] = Recipe.blend([EXACT["boosting"], EXACT["splines"], *list(SAMPLED.values())[::3]])


def patients(n_rows, seed, gaps=0.04):
    """Eleven predictors: one too many for every coalition to be scored."""
    table, rng = mixed_table(n_rows, n_rows // 3, gaps, seed), np.random.default_rng(seed)
    return table.assign(
        ast=np.round(rng.lognormal(3 + 0.5 * table["y"], 0.4)),
        platelets=np.round(rng.normal(250 - 30 * table["y"], 50)),
        albumin=np.round(rng.normal(42 - 2 * table["y"], 3)),
        chloride=np.round(rng.normal(102, 3, n_rows)),
    )


def study_of(table, **options):
    return li.run_study(
        table, "y", recipes=Recipe(model="logistic"), cv=2, progress=False, n_jobs=1, **options
    )


@cache
def study():
    return study_of(patients(240, 0), derived={"Gap": "where(age > 50, sodium, 140) - chloride"})


@cache
def fitted(name):
    return study().final_model((EXACT | SAMPLED)[name], n_jobs=1)


def read(model, table):
    return model.reader.read(NewTable.open(table, model.rules, {}))


def by_shap(model, rows):
    """With a sample for every coalition, shap's KernelExplainer is exact."""
    typical = typical_patient(model)[None]
    explainer = shap.KernelExplainer(
        lambda values: logit(model.calibrator.risks(scores_of(model, values))), typical
    )
    return explainer.shap_values(rows.values, nsamples=2**12, l1_reg=0, silent=True)


def assert_adds_up(model, table):
    found, risk = model.explain(table), model.score_table(table)["risk"]
    assert list(found) == [*model.columns, "baseline"]
    np.testing.assert_allclose(found.sum(axis=1, skipna=False), logit(risk), atol=1e-8)
    return found


NEW = patients(30, 1, gaps=0.1)


@pytest.mark.parametrize("name", EXACT)
def test_additive_models_and_trees_agree_exactly_with_shap(name):
    model = fitted(name)
    found = assert_adds_up(model, NEW)
    assert found.attrs["standard_error"] == 0
    np.testing.assert_allclose(found.iloc[:3, :-1], by_shap(model, read(model, NEW[:3])), atol=1e-8)


@pytest.mark.parametrize("name", SAMPLED)
def test_other_models_agree_with_shap_within_their_stated_errors(name):
    model = fitted(name)
    rows, stated = read(model, NEW[:6]), assert_adds_up(model, NEW[:6]).attrs["standard_error"]
    found = contributions(model, rows)
    assert stated == found.errors.max()
    missed_by = np.abs(found.values - by_shap(model, rows))
    assert np.mean(missed_by <= 2 * found.errors + 1e-8) >= 0.85
    assert missed_by.max() <= 4 * stated + 1e-8


def test_the_default_blend_adds_up():
    assert_adds_up(study().final_model(li.strong_recipes()[-1], n_jobs=1), NEW[:5])


def test_c45_is_exact_without_missing_results():
    model, complete = fitted("C4.5"), patients(6, 2, gaps=0)
    found = model.explain(complete)
    assert found.attrs["standard_error"] == 0
    np.testing.assert_allclose(found.iloc[:, :-1], by_shap(model, read(model, complete)), atol=1e-8)


@settings(max_examples=5)
@given(st.lists(st.integers(0, 29), min_size=1, max_size=4))
def test_a_row_does_not_depend_on_its_table(positions):
    model = fitted("blend")
    alone, among = model.explain(NEW.iloc[positions]), model.explain(NEW).iloc[positions]
    pd.testing.assert_frame_equal(alone, among, atol=1e-10, rtol=0)


def test_a_lower_tolerance_gives_a_smaller_error():
    model = fitted("blend")
    errors = [model.explain(NEW[:2], tolerance=x).attrs["standard_error"] for x in (0.02, 0.005)]
    assert 0 < errors[1] <= 0.005 < errors[0] <= 0.02
    with pytest.raises(li.InputError, match="tolerance"):
        model.explain(NEW, tolerance=1e-9)


def test_extreme_results_add_up():
    table = NEW[:4].assign(ast=[0, 9e4, 1, 30], alt=[0, 1, 9e4, 30], platelets=[1, 1, 2000, 0])
    for model in (fitted("blend"), study().final_model(Recipe(**INDICES, model="svm"), n_jobs=1)):
        found, risk = (f(table, check_units=False) for f in (model.explain, model.predict_risk))
        np.testing.assert_allclose(found.sum(axis=1), logit(risk), atol=1e-8)


@pytest.mark.parametrize("impute", ["knn", "mice"])
def test_an_imputed_value_is_credited_to_the_missing_result(impute):
    model = study().final_model(Recipe(impute=impute, model="logistic"), n_jobs=1)
    assert_adds_up(model, NEW)
    complete = patients(6, 2, gaps=0)
    whole, without = model.explain(complete), model.explain(complete.assign(alt=np.nan))
    pd.testing.assert_frame_equal(whole.drop(columns="alt"), without.drop(columns="alt"))
    assert without["alt"].abs().max() > 0.05


def test_a_formula_of_many_columns():
    names = ["alt", "sodium", "urea", "age", "male", "ast", "platelets", "albumin", "chloride"]
    model = study_of(patients(240, 0), derived={"Top": f"log({' + '.join(names)})"}).final_model()
    assert_adds_up(model, NEW[:5])


def test_recalibrating_moves_the_baseline_and_rescales_the_contributions():
    model = fitted("boosting")
    updated = model.recalibrate(patients(240, 3).query("y == 0 or age > 50"), method="slope")
    ratio = updated.calibrator.curves[0].slope / model.calibrator.curves[0].slope
    before, after = model.explain(NEW), assert_adds_up(updated, NEW)
    assert abs(ratio - 1) > 0.01
    np.testing.assert_allclose(after.iloc[:, :-1], ratio * before.iloc[:, :-1], atol=1e-12)


def test_the_other_class_has_the_opposite_values():
    model = fitted("equation")
    pd.testing.assert_frame_equal(model.explain(NEW, label="0"), -model.explain(NEW))
    with pytest.raises(li.InputError, match="not one of the model's classes"):
        model.explain(NEW, label="2")


def test_three_classes():
    table = patients(240, 0).drop(columns=["urea", "sodium", "chloride"])
    table["y"] = np.where(table["y"], "hepatitis", np.where(table["age"] > 60, "old", "young"))
    model = study_of(table).final_model()
    assert_adds_up(model, NEW)
    scores = model.score_table(NEW, reasons=1)
    old = model.explain(NEW, label="old")
    np.testing.assert_allclose(old.sum(axis=1), logit(scores["risk_old"]), atol=1e-8)
    assert old.abs().mean().drop("baseline").idxmax() == "age"
    assert scores.loc[scores["call"] == "old", "reasons"].str.endswith("the risk of old").all()


@pytest.mark.parametrize("name", ["simulated", "messy", "classes"])
def test_models_saved_in_format_1(name):
    model = li.load_model(SAVED / f"{name}.model")
    rows = {
        rule.name: rule.levels[-1:] * 2 or rule.flag or [rule.at(75), rule.at(25)]
        for rule in model.reader.rules
    }
    assert_adds_up(model, pd.DataFrame(rows))


def test_rows_with_no_risk_are_empty():
    model, table = fitted("blend"), NEW[:3].copy()
    table.iloc[1] = np.nan
    assert assert_adds_up(model, table).isna().all(axis=1).tolist() == [False, True, False]
    assert model.explain(table[1:2]).isna().all(axis=None)
    assert model.score_table(table, reasons=2)["reasons"][1] == ""
