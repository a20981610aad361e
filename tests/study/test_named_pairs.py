import pytest
from sklearn.dummy import DummyClassifier

import labimbalance as li

GUESS = li.Recipe("Guess", model=DummyClassifier())
PLAIN, DOWNSIZED = li.recipe_grid(balance=[None, "downsize"], model="logistic")


@pytest.fixture(scope="module")
def study():
    table, recipes = li.simulate_hepatitis(600, 100), [GUESS, PLAIN, DOWNSIZED]
    settings = {"cv": 5, "calibrate": False, "progress": False}
    return li.run_study(table, "HBsAg", patient_id="Patient ID", recipes=recipes, **settings)


def test_pairs_keep_their_direction_and_are_corrected_among_themselves(study):
    found = li.compare_recipes(study, [(GUESS, PLAIN.name)]).iloc[0]
    among_all = study.compare().set_index(["recipe", "other"]).loc[PLAIN.name, "Guess"]
    assert found["difference"] == -among_all["difference"]
    assert found["verdict"] == "worse"
    assert found["p_adjusted"] == among_all["p_value"] < among_all["p_adjusted"]


@pytest.mark.parametrize("pairs", [[], [PLAIN, GUESS], [("Guess", "Absent")]])
def test_anything_but_pairs_of_the_studys_recipes_is_refused(study, pairs):
    with pytest.raises(li.InputError, match=r"pairs must be|'Absent' is not known"):
        li.compare_recipes(study, pairs)
