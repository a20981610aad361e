"""Explanations in words, in a picture, and from the command line."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import labimbalance as li
from labimbalance.cli import main
from labimbalance.scoring.explain import typical_patient

USUAL = {"ast_U_L": "25", "CRP (mg/L)": "20", "platelets_10e9_L": "250", "Protein": "neg"}
USUAL |= {"@Ratio": "0", "baseline": "0"}


@pytest.fixture(scope="module")
def model():
    rng, ill = np.random.default_rng(0), np.arange(400) % 3 == 0
    columns = [
        rng.lognormal(3.1 + 0.6 * ill, 0.5).round(),
        rng.normal(18 + 6 * ill, 5).round(1).clip(1),
        rng.normal(260 - 40 * ill, 50).round(),
        np.where(rng.random(400) < 0.1 + 0.4 * ill, "2+", "neg"),
        rng.normal(1.5 * ill - 0.4).round(2),
        rng.normal(size=400).round(2),
    ]
    table = pd.DataFrame(dict(zip(USUAL, columns, strict=True)))
    table = table.assign(MRN=[f"M{i:05}" for i in range(400)], HCV=np.where(ill, "Yes", "No"))
    table.loc[ill & (rng.random(400) < 0.4), "platelets_10e9_L"] = np.nan
    recipe = li.Recipe(model="equation")
    options = {"patient_id": "MRN", "cv": 2, "progress": False, "n_jobs": 1}
    return li.run_study(table, "HCV", recipes=recipe, **options).final_model()


def rows(*changes):
    table = pd.DataFrame([USUAL | each for each in changes])
    return table.assign(MRN=[f"M{i:05}" for i in range(len(table))])


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"ast_U_L": "88"}, "AST 88 U/L raises the risk"),
        ({"ast_U_L": 88.0}, "AST 88 U/L raises the risk"),
        ({"ast_U_L": "88 U/L H"}, "AST 88 U/L raises the risk"),
        ({"ast_U_L": 88.123456789}, "AST 88.12 U/L raises the risk"),
        ({"CRP (mg/L)": "< 5"}, "CRP <5 mg/L lowers the risk"),
        ({"CRP (mg/L)": "35,0"}, "CRP 35,0 mg/L raises the risk"),
        ({"CRP (mg/L)": "Not detected"}, "CRP not detected lowers the risk"),
        ({"platelets_10e9_L": "110"}, "Platelets 110 x10^9/L raises the risk"),
        ({"platelets_10e9_L": ""}, "Platelets missing raises the risk"),
        ({"platelets_10e9_L": "ask Jo 555"}, "Platelets unreadable raises the risk"),
        ({"Protein": "2+"}, "Protein 2+ raises the risk"),
        ({"@Ratio": "2.5"}, "Result @Ratio 2.5 raises the risk"),
    ],
)
def test_a_result_is_written_as_the_laboratory_would(model, change, reason):
    assert model.score_table(rows(change), reasons=1)["reasons"].tolist() == [reason]


def test_a_converted_result_is_shown_in_the_models_unit(model):
    table = rows({"ast_U_L": ">1.5"}).rename(columns={"ast_U_L": "TGO"})
    site = {"columns": {"TGO": "ast_U_L"}, "units": {"TGO": "ukat/L"}}
    assert (
        model.score_table(table, reasons=1, **site)["reasons"][0] == "AST >90 U/L raises the risk"
    )


def test_reasons_are_the_largest_contributions_and_change_nothing_else(model):
    table = rows({"ast_U_L": "120", "CRP (mg/L)": "14"})
    scores = model.score_table(table, reasons=2)
    assert scores["reasons"][0] == "AST 120 U/L raises the risk; CRP 14 mg/L lowers the risk"
    pd.testing.assert_frame_equal(scores.drop(columns="reasons"), model.score_table(table))
    for count in (-1, 1.5, "3"):
        with pytest.raises(li.InputError, match="reasons"):
            model.score_table(table, reasons=count)


def test_a_typical_patient_has_the_baseline_and_no_reasons(model):
    usual = dict(zip(model.columns, typical_patient(model), strict=True)) | {"Protein": "neg"}
    scores, found = model.score_table(rows(usual), reasons=3), model.explain(rows(usual))
    assert scores["reasons"][0].startswith("No result moves the risk")
    assert found["baseline"][0] == pytest.approx(logit(scores["risk"][0]))
    assert not found.drop(columns="baseline").any(axis=None)


def test_the_picture_runs_from_the_baseline_to_the_risk(model):
    table = rows({}, {"ast_U_L": "120", "CRP (mg/L)": "14"})
    figure = model.plot_explanation(table, patient="m00001", max_predictors=2)
    axes, found = figure.axes[0], model.explain(table).loc[1]
    names = [text.get_text() for text in axes.get_yticklabels()]
    assert names[:3] == ["A typical patient", "AST 120 U/L", "CRP 14 mg/L"]
    assert axes.patches[0].get_x() == pytest.approx(found["baseline"])
    assert axes.patches[0].get_width() == pytest.approx(found["ast_U_L"])
    last = axes.patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(logit(model.predict_risk(table)[1]))
    assert "M00001" not in figure._repr_svg_()


def test_the_picture_needs_one_row_that_has_a_risk(model):
    table = rows({}, {}, dict.fromkeys(USUAL, "")).assign(MRN=["A1", "A1", "A2"])
    for choice, message in [
        ({}, "3 are in the table"),
        ({"patient": "A1"}, "2 match patient='A1'.*such as 0, 1"),
        ({"patient": "A3"}, "No row matches"),
        ({"row": 2}, "no risk"),
    ]:
        with pytest.raises(li.InputError, match=message):
            model.plot_explanation(table, **choice)
    with pytest.raises(li.InputError, match=r"model\.explain"):
        li.plots.shap_values(model, table)


def test_the_commands(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("m.model")
    rows({}, {"ast_U_L": "88"}).to_csv("new.csv", index=False)
    assert main(["score", "m.model", "new.csv", "--reasons"]) == 0
    assert pd.read_csv("new-scores.csv")["reasons"][1].startswith("AST 88 U/L raises the risk")
    assert main(["explain", "m.model", "new.csv"]) == 0
    table = pd.read_csv("new-explanations.csv")
    assert table["MRN"].tolist() == ["M00000", "M00001"]
    np.testing.assert_allclose(table.loc[:, "ast_U_L":].sum(axis=1), logit(table["risk"]))
    row = str(table["source_row"][1])
    assert main(["explain", "m.model", "new.csv", "--row", row, "-o", "one.svg"]) == 0
    assert "AST 88 U/L" in (tmp_path / "one.svg").read_text(encoding="utf-8")
    capsys.readouterr()
    assert main(["explain", "m.model", "new.csv", "-o", "all.png"]) != 0
    assert "--patient" in capsys.readouterr().err
