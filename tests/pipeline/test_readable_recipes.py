import numpy as np
import pytest

import labimbalance as li
from labimbalance import Recipe
from labimbalance.pipeline import columns_used, readable_model

QUICK = {"cv": 2, "progress": False, "n_jobs": 1, "patient_id": "Patient ID"}


@pytest.mark.parametrize(
    ("slots", "name", "steps"),
    [
        ({"model": "equation"}, "Equation", ["model"]),
        ({"model": "points", "impute": None}, "Points score", ["model"]),
        ({"model": li.models.Equation(3)}, "Equation(max_predictors=3)", ["model"]),
        ({"model": "points", "balance": "class_weight"}, "Class weights + points score", ["model"]),
        (
            {"model": "equation", "impute": "median"},
            "Median imputation + equation",
            ["impute", "model"],
        ),
        (
            {"model": "points", "balance": "smote"},
            "SMOTE + points score",
            ["impute", "balance", "model"],
        ),
        ({"model": "c45"}, "C4.5", ["impute", "model"]),
    ],
)
def test_gaps_are_filled_only_for_a_step_that_needs_it(slots, name, steps):
    recipe = Recipe(**slots)
    assert (recipe.name, list(recipe.build().named_steps)) == (name, steps)


def test_both_are_in_the_default_study():
    assert {Recipe(model="equation"), Recipe(model="points")} < set(li.default_recipes())


@pytest.mark.parametrize("model", ["equation", "points"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_what_is_read_gives_the_final_models_risks(model, n_classes):
    table = li.simulate_hepatitis(500, 90)
    if n_classes == 3:
        older = np.where(table["Age (years)"] > 50, "Older", "Younger")
        table["HBsAg"] = np.where(table["HBsAg"] == "Positive", "Infected", older)
    study = li.run_study(table, "HBsAg", recipes=Recipe(model=model), **QUICK)
    final, rows = study.final_model(n_jobs=1), study.cohort.predictors
    readable = readable_model(final.pipeline, final.calibrator, final.classes)
    assert set(final.columns) == set(readable.predictors_)
    assert f"Risk of {final.classes[-1]}" in str(readable)
    risks = final.predict_risk(rows[list(final.columns)]).reshape(len(rows), -1)
    scored = ~np.isnan(risks[:, 0])
    assert rows[list(final.columns)][scored].isna().any(axis=None)
    expected = readable.predict_proba(rows)[:, n_classes == 2 :]
    np.testing.assert_allclose(risks[scored], expected[scored], rtol=1e-9)
    if (model, n_classes) == ("points", 2):
        listed = readable.risk_table()["risk"].to_numpy()
        assert np.abs(risks[scored] / listed - 1).min(axis=1).max() < 1e-9


def test_an_index_brings_its_own_columns_and_is_not_the_whole_model():
    table = li.simulate_hepatitis(300, 60)
    analytes = li.tables.find_analytes(table.columns)
    X = table[[analytes[name] for name in ("albumin", "alt", "ast")]].dropna()
    y = X[analytes["ast"]] > X[analytes["alt"]]
    pipeline = Recipe(prepare="lab_indices", model=li.models.Equation(1)).build().fit(X, y)
    assert columns_used(pipeline, list(X)) == (analytes["alt"], analytes["ast"])
    assert readable_model(pipeline, None, ["No", "Yes"]) is None
