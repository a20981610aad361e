"""Practice, derived predictors and subgroups, from a study to a saved model."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance import InputError
from labimbalance.cli import main
from labimbalance.formulas import Formula, HasLabel, Number, Operation, named_formulas

TABLE = mixed_table(gaps=0.05).assign(
    MRN=[f"H{n:06}" for n in range(400)], lab_no=np.arange(400) + 7_000_000
)
DERIVED = {"Ratio": "log(alt) / (urea - 5)", "Flag": "Ratio > 1 or ward == 'LIVER'"}


def run(table=TABLE, **options):
    usual = {"recipes": [li.Recipe(model="logistic")], "cv": 2, "progress": False, "n_jobs": 1}
    return li.run_study(table, "y", **usual | options)


def by_hand(table):
    ratio = (np.log(table["alt"]) / (table["urea"] - 5)).replace([np.inf, -np.inf], np.nan)
    on_ward = (table["ward"] == "liver").astype("boolean").mask(table["ward"].isna())
    flag = (ratio > 1).astype("boolean").mask(ratio.isna()) | on_ward
    return table.assign(Ratio=ratio, Flag=flag.astype(float))


@pytest.fixture(scope="module")
def study():
    return run(
        TABLE.assign(y=TABLE["y"].mask(TABLE.index < 3)),
        exclude="sodium",
        derived=DERIVED,
        practice={"Low sodium": "sodium < 138", "Score": "Ratio"},
        subgroups=["ward", {"65 and over": "age >= 65"}, "sodium > 140", "Flag"],
    )


def test_practice_has_a_value_for_each_cohort_row(study):
    rows, (rule, score) = by_hand(TABLE)[study.cohort.kept], study.practice.values()
    assert (rule.text, rule.is_score, score.is_score) == ("sodium < 138", False, True)
    low = np.where(rows["sodium"].isna(), np.nan, rows["sodium"] < 138)
    np.testing.assert_array_equal(rule.values, low)
    np.testing.assert_allclose(score.values, rows["Ratio"])


def test_a_subgroup_may_be_a_formula(study):
    age, groups = TABLE["age"][study.cohort.kept], study.groups["65 and over"]
    assert groups.value_counts().to_dict() == {"Yes": (age >= 65).sum(), "No": (age < 65).sum()}
    named = set(study.subgroups().iloc[:, 0])
    assert named >= {"ward", "65 and over", "sodium > 140", "Flag"}


def test_a_derived_predictor_is_tested_as_its_column_would_be(study):
    same = run(by_hand(TABLE).assign(y=TABLE["y"].mask(TABLE.index < 3)), exclude="sodium")
    pd.testing.assert_frame_equal(study.cohort.predictors, same.cohort.predictors)
    np.testing.assert_allclose(study.predictions["risk"], same.predictions["risk"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"derived": {"x": "alt + 0 * y"}}, "'y' is the outcome"),
        ({"subgroups": {"x": "y == 1"}}, "'y' is the outcome"),
        ({"derived": {"x": "alt / urea"}, "exclude": "urea"}, "excluded on request"),
        ({"derived": {"x": "limit({0: 1, 50: 2})"}, "exclude": "age"}, "excluded on request"),
        ({"practice": "MRN == 'H000001'"}, "an identifier"),
        ({"practice": "lab_no", "exclude": "lab_no"}, "an identifier"),
        ({"derived": {"ALT": "alt / 40"}}, "named like the column 'alt'"),
        ({"derived": {"x": "alt > 0"}}, "constant"),
        ({"derived": {"x": "exp(age)"}}, "too large"),
        ({"derived": {"x": "z", "z": "alt"}}, "no column 'z'"),
        ({"practice": {"x": 40}}, "a name to a formula"),
        ({"practice": ["alt > 1", "alt > 1"]}, "twice"),
    ],
)
def test_a_study_refuses(options, words):
    with pytest.raises(InputError, match=words):
        run(**options)


def test_practice_needs_two_classes():
    with pytest.raises(InputError, match="practice needs an outcome with two classes"):
        run(TABLE.assign(y=np.resize(["A", "B", "C"], 400)), practice="alt > 40")


def test_a_derived_predictor_that_gives_the_outcome_away_is_named():
    table = TABLE.assign(paid=TABLE["urea"] + 0.1 * TABLE["y"])
    assert list(run(table, derived={"Gap": "paid - urea"}).cohort.giveaways) == ["Gap"]


@pytest.mark.parametrize(
    "recipe", [li.Recipe(model="logistic"), li.Recipe(impute=None, model="c45")]
)
def test_a_model_works_out_its_derived_predictors(recipe):
    new = mixed_table(120, 20, gaps=0.1, seed=1)
    new.loc[0, ["alt", "urea", "age", "sodium"]] = 30, 5, 50, 140
    options = {"recipes": [recipe], "calibrate": False}
    model = run(derived=DERIVED, **options).final_model(n_jobs=1)
    same = run(by_hand(TABLE), **options).final_model(n_jobs=1)
    assert model.columns == tuple(new.columns.drop("y"))
    scores = model.score_table(new.assign(Ratio=99.0))
    np.testing.assert_allclose(scores["risk"], same.score_table(by_hand(new))["risk"])
    pd.testing.assert_frame_equal(copy.deepcopy(model).score_table(new), scores)
    assert "Could not be worked out, so imputed: Ratio" in scores["note"][0]
    pd.testing.assert_frame_equal(model.evaluate(new).metrics, same.evaluate(by_hand(new)).metrics)
    pd.testing.assert_frame_equal(model.drift(new), same.drift(by_hand(new)))
    with pytest.raises(InputError, match="needs the column 'urea'"):
        model.score_table(by_hand(new).drop(columns="urea"))


def test_a_model_asks_for_the_inputs_of_the_only_predictor_that_it_kept():
    table = TABLE.assign(sodium=TABLE["age"] + 100 + 2 * TABLE["y"] + TABLE.index % 3 / 10)
    recipe = li.Recipe(select=SelectKBest(k=1), prepare="one_hot", model="logistic")
    study = run(table, derived=["Gap: sodium - age", "Unused: 1 / urea"], recipes=[recipe])
    model = study.final_model(n_jobs=1)
    assert (model.columns, list(model.derived)) == (("sodium", "age"), ["Gap"])
    assert model.score_table(pd.DataFrame({"sodium": [140, 142], "age": 40}))["call"].tolist() == [
        "0",
        "1",
    ]


def test_a_saved_study_keeps_its_formulas(study, tmp_path):
    again = li.load_study(study.save(tmp_path / "study"))
    assert again.protocol.derived == study.protocol.derived
    for rule, loaded in zip(study.practice.values(), again.practice.values(), strict=True):
        np.testing.assert_equal(vars(loaded), vars(rule))


def test_a_saved_model_keeps_its_formulas(study, tmp_path):
    model, new = study.final_model(n_jobs=1), mixed_table(40, 5, gaps=0.1, seed=1)
    again = li.load_model(model.save(tmp_path / "model"))
    assert again.derived == study.protocol.derived
    pd.testing.assert_frame_equal(again.score_table(new), model.score_table(new))


def test_the_deepest_formula_can_be_saved(tmp_path):
    derived = {"x": "alt" + " + 1" * 40, "z": "x" + " + 1" * 39}
    study = run(derived=derived, calibrate=False)
    assert li.load_study(study.save(tmp_path / "study")).protocol.derived == study.protocol.derived
    with pytest.raises(InputError, match="80 levels"):
        run(derived=derived | {"w": "z + 1"})


@pytest.mark.parametrize(
    "tree",
    [
        Operation("system", (Number(1.0),)),
        Operation("+", (Number(1.0),)),
        Number("1; DROP TABLE results"),
        HasLabel("ward", ()),
    ],
)
def test_a_saved_formula_with_an_unknown_part_is_refused(study, tree, tmp_path):
    protocol = replace(study.protocol, derived={"Ratio": Formula("", tree, True)})
    with pytest.raises(InputError, match="damaged"):
        li.load_study(replace(study, protocol=protocol).save(tmp_path / "study"))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("ALT > 40 (men): ALT > 40", "ALT > 40 (men)"),
        ("Light's rule: ANA >= '1:160'", "Light's rule"),
        ("ANA >= '1:160'", None),
        ("`A:G` < limit({0: 1})", None),
    ],
)
def test_text_may_start_with_a_name(text, name):
    expected = {name: text.removeprefix(f"{name}: ")} if name else {text: text}
    assert named_formulas("practice", text) == expected


def test_formulas_on_the_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(li, "default_recipes", lambda exact: [li.Recipe(model="logistic")])
    monkeypatch.setattr(li.Study, "report", lambda self, path, **_: path)
    TABLE.to_csv("export.csv", index=False)
    start = ["study", "export.csv", "--outcome", "y", "--folds", "2", "--repeats", "1", "--quiet"]
    formulas = ["--practice", "Raised ALT: ALT > 40", "--practice", "urea", "--derived", "R: 1/alt"]
    formulas += ["--subgroups", "ward", "Older: age >= 65"]
    assert main([*start, *formulas, "--jobs", "1", "--save-study", "saved"]) == 0
    study = li.load_study("saved")
    assert [*study.practice, *study.protocol.derived] == ["Raised ALT", "urea", "R"]
    assert {"ward", "Older"} <= set(study.groups)
    assert main([*start, "--practice", "Raised: ALTT > 40"]) == 2
    assert "In --practice 'Raised', at character 1" in capsys.readouterr().err


def test_assay_imprecision_reaches_a_derived_predictor_through_its_inputs():
    table = TABLE.assign(sodium=TABLE["age"] + 100 + 2 * TABLE["y"] + TABLE.index % 3 / 10)
    recipe = li.Recipe(select=SelectKBest(k=1), prepare="one_hot", model="logistic")
    for disturbed, has_moved in ("sodium", True), ("urea", False):
        options = {"recipes": [recipe], "imprecision": {disturbed: 0.05}}
        fit = run(table, derived="Gap: sodium - age", **options).completed[recipe.name][0]
        assert (fit.noisy_score != fit.score).any() == has_moved
