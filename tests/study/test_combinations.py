"""Every short name works with the others, on a table with gaps and categories."""

import itertools

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from tables_for_tests import base_table, mixed_table, split_outcome

import labimbalance as li
from labimbalance.pipeline._catalogue import CATALOGUE

SETTINGS = {"cv": [(np.arange(240), np.arange(240, 400))], "calibrate": False, "progress": False}
QUICK_SELECTOR = li.models.ForestSelector(3, n_estimators=20)


def failures_and_aucs(recipes, table=None):
    table = mixed_table(gaps=0.05) if table is None else table
    study = li.run_study(table, "y", recipes=recipes, **SETTINGS)
    aucs = study.scores.set_index("recipe")["auc"]
    # A pruned C4.5 tree has too few leaves to rank rows; its own tests compare it with J48.
    return study.failures, aucs[~aucs.index.str.endswith("C4.5")]


def test_every_model_with_every_kind_of_balancing():
    recipes = li.recipe_grid(balance=[None, "smote"], model=list(CATALOGUE["model"]))
    weighted = [name for name in CATALOGUE["model"] if name != "knn"]
    recipes += li.recipe_grid(balance="class_weight", model=weighted)
    voters = li.models.MultipleDownsizing(n_estimators=3)
    fixed = [name for name in CATALOGUE["model"] if name != "stopped_boosting"]
    recipes += li.recipe_grid(balance=voters, model=fixed)
    with pytest.raises(li.InputError, match="cannot stop early under multiple downsizing"):
        li.Recipe(balance=voters, model="stopped_boosting")
    failures, aucs = failures_and_aucs(recipes)
    assert not failures
    assert aucs.min() > 0.55


def test_every_sampler_before_and_after_every_discretizer():
    recipes = li.recipe_grid(
        balance=list(CATALOGUE["balance"]),
        discretize=[None, *CATALOGUE["discretize"]],
        discretize_first=[True, False],
        model=["logistic", "c45"],
    )
    recipes = [r for r in recipes if r.discretize_first or r.balance != "class_weight"]
    failures, aucs = failures_and_aucs(recipes)
    assert not failures
    assert aucs.min() > 0.55


def test_every_preparation_imputer_and_scale():
    preparations = [*CATALOGUE["prepare"], ("drop_sparse", "spearman", "one_hot")]
    scales = itertools.cycle(CATALOGUE["scale"])
    recipes = [
        li.Recipe(prepare=p, impute=i, scale=next(scales), balance="adasyn", select=QUICK_SELECTOR)
        for p, i in itertools.product(preparations, CATALOGUE["impute"])
    ]
    failures, aucs = failures_and_aucs(recipes)
    assert not failures
    assert aucs.min() > 0.6


def test_every_model_and_sampler_with_three_classes():
    table = mixed_table(n_positive=120, gaps=0.05)
    table["y"] = np.where(
        table["y"] == 0, "well", np.where(table["age"] > 60, "cirrhosis", "fatty")
    )
    recipes = li.recipe_grid(model=list(CATALOGUE["model"]))
    recipes += li.recipe_grid(balance=list(CATALOGUE["balance"]), model="logistic")
    failures, aucs = failures_and_aucs([*recipes, li.Recipe.blend(recipes[:4])], table)
    assert not failures
    assert aucs.min() > 0.6


def test_a_sampler_that_cannot_work_shows_what_it_managed_and_why():
    recipes = [li.Recipe(balance="adasyn", model="logistic")]
    study = li.run_study(base_table(400, 40, shift=30), "y", recipes=recipes, **SETTINGS)
    cases = study.balancing().iloc[1]
    assert cases["achieved"] == cases["before"] < cases["requested"]
    assert "In 1 of 1 splits" in cases["note"]


def test_class_weights_are_refused_where_they_would_do_nothing():
    with pytest.raises(li.InputError, match="takes no weights"):
        li.Recipe(balance="class_weight", model="knn")


def test_a_blend_is_the_mean_of_its_members_with_or_without_them():
    table, members = mixed_table(gaps=0.05), li.strong_recipes()[:-1]
    members = [*members, li.Recipe.blend(members)]
    together = li.run_study(table, "y", recipes=members, **SETTINGS).predictions
    scores = together.pivot(index="row", columns="recipe", values="score")
    np.testing.assert_allclose(scores["Blend"], scores.drop(columns="Blend").mean(axis=1))
    alone = li.run_study(table, "y", recipes=members[-1:], **SETTINGS).predictions
    np.testing.assert_array_equal(alone["score"], scores["Blend"])


@pytest.mark.parametrize(
    "recipe", [li.strong_recipes()[-1], li.Recipe(balance="smote", tune={"cost": [0.5, 2]})]
)
def test_blends_and_tuned_recipes_build_pipelines(recipe):
    X, y = split_outcome(mixed_table(gaps=0.05))
    pipeline = recipe.build(0).fit(X[:240], y[:240])
    assert roc_auc_score(y[240:], pipeline.decision_function(X[240:])) > 0.75
