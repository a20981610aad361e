from dataclasses import replace

import numpy as np
import pytest

import labimbalance as li
from labimbalance.models import ForestSelector, MultipleDownsizing


def rows(n_cases, n_others):
    y = (np.arange(n_cases + n_others) < n_cases).astype(int)
    return np.random.default_rng(0).normal(size=(len(y), 6)) + np.outer(y, [0, 2, 0, 0, 1, 0]), y


@pytest.mark.parametrize(("n_cases", "n_members"), [(10, 11), (120, 7), (240, 3), (300, 1)])
def test_members_fall_as_the_sets_overlap(n_cases, n_members):
    X, y = rows(n_cases, 300)
    auto, fixed = (MultipleDownsizing(None, n, random_state=0).fit(X, y) for n in ("auto", 11))
    assert len(auto.estimators_) == n_members
    if n_cases in (10, 300):  # The same sets; or eleven copies of one.
        assert np.array_equal(auto.decision_function(X), fixed.decision_function(X))


def test_a_bounded_forest_finds_the_signal_and_leaves_a_small_table_alone():
    X, y = rows(100, 900)

    def importances(**settings):
        return ForestSelector(n_estimators=30, random_state=0, **settings).fit(X, y).importances_

    bounded, whole = importances(max_per_class=50), importances()
    assert np.argsort(-bounded.to_numpy())[:2].tolist() == [1, 4]
    # Full trees remove all of their sample's impurity: 100 rows, half of them cases.
    assert bounded.sum() == pytest.approx(100 * 0.5)
    assert importances(max_per_class=900).equals(whole)
    with pytest.raises(li.InputError, match="either sample_size or max_per_class"):
        importances(max_per_class=50, sample_size=20)


def test_the_papers_recipes_keep_its_method_and_the_default_study_says_that_it_does_not():
    paper, default = li.paper_recipes()[3], li.default_recipes()[3]
    assert replace(default, quick=False) == paper
    assert li.default_recipes()[4] == li.paper_recipes()[4]  # SMOTE + SVM has nothing to shorten.
    assert not any(recipe.quick for recipe in li.default_recipes(exact=True))
    assert (paper.estimator("balance").n_estimators, paper.estimator("select").n_estimators) == (
        11,
        500,
    )
    assert "100 trees" in dict(default.explanations())["quick forest selection"]
    assert li.Recipe(select="forest", quick=True).name == "Forest selection + SVM (quick)"


def test_a_quick_recipe_shares_no_shortened_step_with_a_full_one():
    recipes = li.recipe_grid(balance="downsize", select="forest", quick=[False, True])
    table = li.simulate_hepatitis(400, 40)
    settings = {"patient_id": "Patient ID", "cv": 2, "calibrate": False, "progress": False}
    together = li.run_study(table, "HBsAg", recipes=recipes, **settings).summary()
    alone = li.run_study(table, "HBsAg", recipes=recipes[1], **settings).summary()
    assert together["auc"].iloc[1] == alone["auc"].iloc[0] != together["auc"].iloc[0]
