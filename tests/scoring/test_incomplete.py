import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labimbalance as li
from labimbalance.cli import main
from labimbalance.pipeline.completeness import Completeness

QUIET = {"cv": 2, "imprecision": 0, "n_jobs": 1, "progress": False}
OTHERS = ["urea", "sodium", "noise"]


def simulated(n_rows, seed, missing=0.0):
    """The outcome depends on ast, and a little on urea."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(3, 0.5, (n_rows, 4)).round(1), columns=["ast", *OTHERS])
    odds = 4 * np.log(table["ast"]) + np.log(table["urea"]) - 18
    y = np.where(rng.random(n_rows) < 1 / (1 + np.exp(-odds)), "Positive", "Negative")
    return table.mask(rng.random(table.shape) < missing).assign(y=y)


TABLE, LATER = simulated(1500, 0, 0.02), simulated(600, 1)


def study_of(table=TABLE, model="logistic", **options):
    return li.run_study(table, "y", recipes=[li.Recipe(model=model)], **QUIET | options)


@pytest.fixture(scope="module")
def study():
    return study_of(equivocal="sensitivity=0.95")


@pytest.fixture(scope="module")
def model(study):
    return study.final_model(n_jobs=1)


@pytest.mark.parametrize(
    "slots",
    [{"model": "points"}, {"model": "boosting"}, {"model": "logistic", "impute": None}],
    ids=str,
)
def test_a_flagged_case_is_not_negative_without_its_leading_result(slots):
    # No training row lacks a result, and one of these recipes could not have taken such a row.
    study = study_of(simulated(1500, 0), derived={"ratio": "ast / sodium"})
    model = study.final_model(li.Recipe(**slots), n_jobs=1)
    calls = model.score_table(LATER)["call"]
    assert set(calls) == {"Positive", "Negative"}
    assert not study.predictions["incomplete"].any()
    cases = LATER[(calls == "Positive") & (LATER["y"] == "Positive")]
    scores = model.score_table(cases.assign(ast=np.nan))
    assert (scores["risk"] < model.cutoff).mean() > 0.5
    assert (scores["call"] == "Negative").mean() < 0.02
    notes = scores["note"][scores["call"] == "Incomplete"]
    assert notes.str.startswith("Incomplete until these are added: ast.").all()


def test_a_result_that_hardly_matters_costs_few_calls(model):
    assert (model.score_table(LATER.assign(noise=np.nan))["call"] == "Incomplete").mean() < 0.1


def test_a_result_that_training_often_lacked_is_not_waited_for():
    model = study_of(TABLE.assign(ast=TABLE["ast"].where(TABLE.index % 3 > 0))).final_model()
    assert "Incomplete" not in set(model.score_table(LATER.assign(ast=np.nan))["call"])


def test_a_leading_result_is_waited_for_though_a_twelfth_of_training_rows_lacked_it():
    table = simulated(1500, 0)
    model = study_of(table.assign(ast=table["ast"].where(table.index % 12 > 0))).final_model()
    cases = LATER[(model.score_table(LATER)["call"] == "Positive") & (LATER["y"] == "Positive")]
    scores = model.score_table(cases.assign(ast=np.nan))
    assert set(scores["call"][scores["risk"] < model.cutoff]) == {"Incomplete"}


@pytest.mark.parametrize("cell", ["Haemolysed", "6o", "-999", "1e300"])
def test_a_cell_that_gives_no_result_is_waited_for(model, cell):
    rows = LATER[:2].assign(ast=["60", cell])
    assert model.score_table(rows, check_units=False)["call"].tolist() == ["Positive", "Incomplete"]


def test_a_result_that_is_only_required_gives_no_row_a_risk():
    model = study_of(model="points").final_model()
    assert "noise" not in model.columns
    rows = pd.DataFrame(np.nan, range(2), ["ast", *OTHERS]).assign(ast=[60, None], noise=[None, 20])
    scores = model.score_table(rows, required="noise", reasons=1)
    assert scores[["risk", "reasons"]].equals(
        model.score_table(rows, reasons=1)[["risk", "reasons"]]
    )
    assert scores["risk"].isna().tolist() == [False, True]
    assert scores["call"][0] == "Incomplete"
    assert scores["note"][0].count("noise") == 1


def test_a_split_calls_its_test_rows_as_a_model_of_its_training_rows_would():
    both = pd.concat([TABLE, simulated(1500, 2, 0.04)], ignore_index=True)
    rows = study_of(both, cv=[(np.arange(1500), np.arange(1500, 3000))]).predictions
    calls = study_of().final_model().score_table(both)["call"][rows["row"]].to_numpy()
    assert rows["incomplete"].sum() > 40
    assert not (rows["incomplete"] & rows["call"]).any()
    assert (rows["incomplete"] != (calls == "Incomplete")).sum() < rows["incomplete"].sum() / 4


def test_required_results_are_insisted_on_wherever_they_are_named(study, model, tmp_path):
    table = LATER.assign(noise=LATER["noise"].where(LATER.index % 2 == 0))
    insisting = study_of(model="points", required="Noise")
    later = study.final_model(required=["noise"], n_jobs=1)
    assert "noise" not in insisting.final_model().readable.predictors_
    saved = li.load_model(insisting.final_model().save(tmp_path / "a.model"))
    model.save(tmp_path / "b.model")
    arguments = tmp_path / "b.model", li.write_table(table, tmp_path / "a.csv")
    arguments += "-o", tmp_path / "a-scores.csv"
    assert main(["score", *map(str, arguments), "--required", "noise"]) == 0
    for scores in (
        saved.score_table(table),
        later.score_table(table),
        model.score_table(table, required="noise"),
        pd.read_csv(tmp_path / "a-scores.csv"),
    ):
        assert (scores["call"] == "Incomplete").equals(table["noise"].isna())
        assert scores["note"][1].startswith("Incomplete until these are added: noise.")
        assert scores["risk"].notna().all()
    rows = insisting.predictions
    assert rows["incomplete"][TABLE["noise"].isna()[rows["row"]].to_numpy()].all()
    shares = (each.performance.loc["incomplete", "estimate"] for each in (later, model))
    assert np.subtract(*shares) == pytest.approx(TABLE["noise"].isna().mean(), abs=0.005)


def test_an_unknown_required_result_is_refused(model):
    with pytest.raises(li.InputError, match=r"required.*'asr'.*Did you mean 'ast'"):
        model.score_table(LATER, required="asr")
    with pytest.raises(li.InputError, match=r"required.*'y'"):
        study_of(required="y")


def test_three_classes_follow_the_rule():
    table = simulated(900, 0)
    table["y"] = pd.qcut(table["ast"], [0, 0.7, 0.9, 1], ["low", "middle", "high"]).astype(str)
    model = study_of(table).final_model()
    assert "Incomplete" not in set(model.score_table(table)["call"])
    assert set(model.score_table(table.assign(ast=np.nan))["call"]) == {"Incomplete"}


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_results_that_are_often_missing_leave_nearly_every_row_its_call(seed):
    rng, names = np.random.default_rng(seed), list("abcdef")
    score, missing = rng.normal(size=2000), rng.random((2000, 6)) < 0.085
    allowances = {name: tuple(rng.exponential(0.3, 2)) for name in names}
    reach = Completeness(allowances).affordable(names, missing, score).reach(names, missing, 2)
    for cutoff in np.quantile(score, rng.random(5)):
        assert ((score - reach[:, 0] < cutoff) & (score + reach[:, 1] >= cutoff)).mean() <= 0.05


def test_few_of_viennas_rows_lose_their_call(real_data):
    table = pd.read_csv(real_data / "vienna_bacteraemia.csv").drop(columns="ID")
    study = study_of(table.rename(columns={"BloodCulture": "y"}))
    assert 0.01 < study.predictions["incomplete"].mean() <= 0.05
    assert 0.01 < (study.final_model().score_table(table)["call"] == "Incomplete").mean() <= 0.05
