"""Tables, splitters and estimators that are valid but out of the ordinary."""

import numpy as np
import pandas as pd
import pytest
from imblearn.ensemble import BalancedRandomForestClassifier
from imblearn.pipeline import make_pipeline
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from tables_for_tests import base_table, mixed_table

import labimbalance as li
from labimbalance.stats import corrected_t_test

LOGISTIC = li.Recipe(model="logistic")


def run(table, **settings):
    return li.run_study(table, "y", **{"recipes": LOGISTIC, "cv": 3, "progress": False} | settings)


def page_of(study, folder):
    return study.report(folder / "report.html").read_text(encoding="utf-8")


class Quoting(li.models.SVM):
    def fit(self, X, y):
        raise ValueError(f"Cannot use {X.index[:3].tolist()} or {X['ward'].cat.categories}")


def test_no_rare_level_or_row_label_reaches_the_report(tmp_path):
    table = mixed_table(300, 90).rename(index="LAB{}".format)
    table["ward"] = ["Secret Smith"] * 6 + list(table["ward"][6:])
    table["MRN"] = [f"ZQ{max(i, 4)}" for i in range(300)]  # Two patients share the label.
    table["site"] = ["north", "south"] * 150
    settings = {"patient_id": "MRN", "subgroups": "ward", "cv": li.BySite("site")}
    with pytest.warns(UserWarning, match="Cannot use"):
        study = run(table, recipes=[LOGISTIC, li.Recipe(model=Quoting())], **settings)
    shown = page_of(study, tmp_path) + repr(study) + study._repr_html_() + study.drift().to_csv()
    assert "Ward: (rare values)" in shown
    assert "Ward: liver" in shown
    assert "[withheld]" in shown
    assert "Secret" not in shown
    assert "&#39;LAB" not in shown
    assert "Secret Smith" in study.cohort.predictors["ward"].cat.categories


def test_patients_who_have_both_outcomes_count_for_both_but_are_never_subgroups():
    table = base_table(240, 40).assign(y=[1, 0, 0, 0, 0, 0] * 40)
    table["MRN"] = [f"ZQ{i // 12}" for i in range(240)]
    study = run(table, patient_id="MRN", subgroups="MRN")
    assert study.class_counts()["patients"].tolist() == [20, 20]
    assert study.subgroups()["group"].tolist() == ["(rare values)"]


def test_a_subgroup_is_cut_where_its_name_says():
    table = base_table(300, 60)
    table["sodium"] = np.round(140 + table.pop("b"), 1)
    first = run(table, subgroups="sodium").subgroups().iloc[0]
    assert first["rows"] == (table["sodium"] <= float(first["group"].split()[-1])).sum()


def test_perfect_separation_is_not_certainty():
    few, many = (run(base_table(200, n, shift=12)).summary().iloc[0] for n in (12, 80))
    assert few["auc"] == few["auc_high"] == 1
    assert few["auc_low"] < 0.95 < many["auc_low"] < 1
    assert not (few.drop("tests_per_case_low").filter(like="_low") == 1).any()


@pytest.mark.parametrize(("n_splits", "clear"), [(3, False), (10, True)])
def test_one_more_case_found_in_each_of_a_few_splits_is_no_proof(n_splits, clear):
    found = np.arange(n_splits) % 3
    row = corrected_t_test((found + 1) / 7 - found / 7, 0.5)
    assert row["p_value"] == 2 * 0.5**n_splits
    assert (row["p_value"] < 0.05) == clear
    assert np.isnan(row["difference_low"])


@pytest.mark.parametrize(
    ("model", "balances"),
    [
        (BalancedRandomForestClassifier(), True),
        (make_pipeline(li.sampling.SMOTE(), LogisticRegression()), True),
        (make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")), True),
        (CalibratedClassifierCV(LogisticRegression(class_weight="balanced")), True),
        (make_pipeline(StandardScaler(), LogisticRegression()), False),
    ],
)
def test_balancing_inside_a_model_counts_as_balancing(model, balances):
    assert li.Recipe(model=model).balances is balances


def test_the_methods_say_what_was_really_run(tmp_path):
    recipes = [
        li.Recipe("Usual", balance="smote", model=li.models.SVM(exact_up_to=20)),
        li.Recipe("Own", balance=li.sampling.SMOTE(over=100), tune={"cost": [1, 10]}),
        li.Recipe("Few donors", impute=li.impute.KNNImputer(exact_up_to=50)),
        li.Recipe("All donors", impute="knn"),
    ]
    page = page_of(run(base_table(300, 45), recipes=recipes, calibrate=False), tmp_path)
    assert "Makes four synthetic rows" in page
    assert "SMOTE(over=100)" in page
    assert "replaces the usual value of: cost" in page
    assert "from a sample of them in: Usual." in page
    assert "sample of the training rows in: Few donors." in page


def test_two_splits_give_the_interval_that_the_patients_allow():
    study = run(base_table(240, 40)[["a", "y"]])
    assert study.beats_chance
    assert 0.6 < study.winner()["auc_low"].item() < study.winner()["auc"].item() - 0.05


def test_an_analysts_own_splitter_is_given_the_groups_that_it_asks_for():
    class Halves:
        def split(self, X, y, groups):
            yield np.flatnonzero(groups % 2), np.flatnonzero(groups % 2 == 0)

    assert run(base_table(200, 40), cv=Halves()).splits[0].test.tolist() == list(range(0, 200, 2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cv": [1, 2]}, "pairs of row positions"),
        ({"cv": (np.arange(50), np.arange(50, 99))}, "pairs of row positions"),
        ({"imprecision": 0.1, "calibrate": False}, "only with calibrate=True"),
        ({"subgroups": "a"}, "two classes"),
    ],
)
def test_an_argument_that_cannot_be_used_is_refused(settings, message):
    with pytest.raises(li.InputError, match=message):
        run(base_table(99).assign(y=["flu", "covid", "rsv"] * 33), **settings)


def test_an_empty_row_does_not_shift_given_positions():
    table = base_table(240, 40).astype(float)
    table.iloc[5] = np.nan
    cv = [(np.arange(120), np.arange(120, 200))]
    assert run(table, cv=cv).predictions["row"].tolist() == list(range(120, 200))
    repeating = run(table.set_axis(np.arange(240) // 2), cv=cv).predictions
    assert repeating["row"].tolist() == list(range(120, 200))
    assert repeating["label"].tolist() == list(np.arange(120, 200) // 2)


def test_a_stray_outcome_is_not_printed_as_a_class():
    table = base_table(240, 40).sort_values("y", ignore_index=True)
    table["y"] = np.where(table["y"], "Cirrhosis", "Healthy")
    table.loc[0, "y"] = "Secret Smith"
    assert run(table, positive="Cirrhosis").cohort.negative_label == "not Cirrhosis"


def test_the_first_date_or_period_is_understood_or_refused():
    days = pd.date_range("2024-01-01", periods=240, tz="UTC")
    study = run(base_table(240, 40).assign(day=days), cv=li.ByDate("day", days[180]))
    assert study.splits[0].test.tolist() == list(range(180, 240))
    periods = pd.Series(["2023-Q4", "2024-Q1", "2024-Q2"], name="period")
    assert li.ByDate("period", 2024).test_parts(periods)[0][0].tolist() == [False, True, True]
    with pytest.raises(li.InputError, match="No period"):
        li.ByDate("period", "2024-04-01").test_parts(periods)
