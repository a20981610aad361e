"""A figure has one value wherever it is shown; and which recipes can be ruled out."""

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from tables_for_tests import base_table

import labimbalance as li

ENDS = ("", "_low", "_high")
RECIPES = [
    li.Recipe("Logistic", model="logistic"),
    li.Recipe("Twin", model="logistic", impute="mean"),
    li.Recipe("Guess", model=DummyClassifier()),
]


@pytest.fixture(scope="module")
def study():
    table, rng = base_table(300, 45, shift=1.2), np.random.default_rng(1)
    table = table.loc[table.index.repeat(rng.integers(1, 5, 300))].reset_index(names="patient")
    table[["a", "b"]] += rng.normal(10, 0.3, (len(table), 2))
    settings = {"patient_id": "patient", "practice": {"A": "a"}, "progress": False, "n_jobs": 1}
    return li.run_study(table, "y", recipes=RECIPES, **settings)


def test_each_figure_has_one_value(study):
    row = study.summary().loc[study.best]
    overall, by_class = study.subgroups(overall=True).iloc[0], study.per_class().iloc[0]
    for name in (
        m + end for m in ("auc", "sensitivity", "specificity", "precision") for end in ENDS
    ):
        assert overall[name] == by_class[name] == row[name]
    own = study.predictive_values(overall["observed"]).iloc[0]
    assert [own[f"ppv{end}"] for end in ENDS] == [row[f"precision{end}"] for end in ENDS]
    nearby = study.predictive_values(overall["observed"] + 1e-7).iloc[0]
    assert nearby[["ppv", "npv"]].tolist() == pytest.approx([row["precision"], row["npv"]], 1e-5)
    (_, false_alarms), (_, found) = study.confusion_matrix().to_numpy()
    assert (found + false_alarms) / found == pytest.approx(row["tests_per_case"])
    assert study.against_practice()["model_cases"].item() == pytest.approx(found)
    chosen = study.workload().set_index("kind").loc["chosen"]
    assert chosen["precision"] == pytest.approx(row["precision"])
    assert study.winner()["observed_auc"].item() == study.robustness()["auc"].item() == row["auc"]
    assert study.scores.groupby("recipe")["auc"].mean()[study.best] == pytest.approx(row["auc"])

    performance = study.final_model(n_jobs=1).performance["estimate"]
    assert performance["auc"] == study.winner()["auc"].item()
    assert performance["auc"] == study.against_practice()["model_auc"].item()
    of_risks = ["average_precision", "brier", "calibration_slope", "observed_over_expected"]
    assert performance[of_risks].to_dict() == row[of_risks].to_dict()


@pytest.mark.parametrize("metric", ["auc", "brier"])
def test_only_the_recipe_that_guesses_is_ruled_out(study, metric):
    table = study.against_best(metric)
    assert table["ruled_out"].to_dict() == {"Logistic": False, "Twin": False, "Guess": True}
    assert table[metric].to_dict() == study.summary()[metric].to_dict()
    guess = table.loc["Guess"]
    assert guess["shortfall"] == pytest.approx(abs(guess[metric] - table.loc["Twin", metric]))
    assert 0 < guess["shortfall_low"] < guess["shortfall"] < guess["shortfall_high"]


def test_the_corrected_t_test_is_over_the_splits(study):
    found = li.compare_recipes(study, [("Logistic", "Guess")], test="corrected_t").iloc[0]
    aucs = study.scores.query("recipe == 'Logistic'")["auc"]
    overlap = np.mean([len(test) / len(train) for train, test in study.splits])
    margin = 2.262157 * ((1 / 10 + overlap) * aucs.var()) ** 0.5
    assert found["difference_low"] == pytest.approx(aucs.mean() - 0.5 - margin)
    with pytest.raises(li.InputError, match="corrected_t"):
        li.compare_recipes(study, [("Logistic", "Guess")], test="paired")
