import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.cli import main

QUICK = ["--test-size", "0.3", "--repeats", "1", "--no-calibrate", "--quiet"]
STUDY = ["export.csv", "--outcome", "Index", "--positive", ">=1.6"]


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = base_table(300, 30)
    table["Index"] = np.where(table.pop("y"), 2, 0.1) + np.arange(300) % 50 / 100
    table.to_csv("export.csv", index=False, sep=";", decimal=",")


def test_the_demo_writes_a_report_labelled_as_simulated(tmp_path, capsys):
    assert main(["demo", *QUICK]) == 0
    assert "Simulated data" in capsys.readouterr().out
    assert "Simulated data" in (tmp_path / "labimbalance-demo.html").read_text(encoding="utf-8")


def test_a_study_with_a_cut_off(tmp_path, capsys):
    assert main(["study", "export.csv", "--outcome", "index", "--positive", ">=1.6", *QUICK]) == 0
    assert "30 cases (10.0%) of Index >=1.6" in capsys.readouterr().out
    assert "Simulated" not in (tmp_path / "export-report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--outcome", "Index"], "absent.csv"),
        (["export.csv", "--outcome", "Indx"], "Did you mean 'Index'"),
        (["export.csv", "--outcome", "Index"], "cut-off"),
        (["export.csv", "--outcome", "Index", "-o", "nowhere/r.html"], "does not exist"),
        (["export.csv", "--outcome", "Index", "-o", "export.csv"], "would overwrite"),
        ([*STUDY, "--save-model", "./export.csv"], "--save-model would overwrite"),
        ([*STUDY, "--save-model", "a", "--save-study", "a"], "--save-study would overwrite"),
        (["export.csv", "--outcome", "Index"], "as in --positive '>=1.6'."),
        ([*STUDY, "--patient-id", "sheet=2"], "--patient-id: there is no column 'sheet=2'"),
        ([*STUDY, "--cutoff", "sensitivity=9"], "--cutoff 'sensitivity=9' cannot be used"),
        ([*STUDY, "--cutoff", "cost=9", "--no-calibrate"], "--equivocal need calibration"),
        ([*STUDY, "--folds", "40"], "give fewer --folds"),
        ([*STUDY, "--jobs", "0"], "--jobs must be"),
        ([*STUDY, "--by-site", "a", "--folds", "3"], "Split in one way"),
        ([*STUDY, "--by-date", "a", "--test-from", "99"], "Give a --test-from"),
        ([*STUDY, "--imprecision", "a=5"], "--imprecision is a share"),
        ([*STUDY, "--save-model", "a", "--final-recipe", "Blnd"], "Did you mean 'Blend'"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(["study", *arguments]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["export.csv"]


def test_too_few_patients_are_explained_in_flags(capsys):
    table = base_table(120, 30).assign(MRN=np.arange(120) // 20)
    table.to_csv("few.csv", index=False)
    assert main(["study", "few.csv", "--outcome", "y"]) == 2
    assert capsys.readouterr().err.endswith("give --no-patient-id.\n")


def test_from_a_study_to_scores_an_evaluation_and_drift(tmp_path, capsys):
    table = base_table(300, 60).assign(MRN=[f"=P{i}" for i in range(300)])
    table = table.assign(Year=2020 + np.arange(300) % 4, a=table["a"].mask(table.index == 1, 777))
    table.to_csv("all.csv", index=False)
    study = ["study", "all.csv", "--outcome", "y", "--patient-id", "MRN", "--missing", "777"]
    study += ["--recipes", "strong", "--impute", "mean", "--by-date", "year", "--quiet"]
    study += ["--cutoff", "specificity=90%", "--equivocal", "sensitivity=0.95"]
    study += ["--imprecision", "a=2%", "--save-model", "m", "--save-study", "s"]
    assert main([*study, "--final-recipe", "gradient boosting"]) == 0
    saved = li.load_study("s")
    assert saved.protocol.imprecision == {"a": 0.02}
    assert {member.impute for member in saved.recipes[-1].members} == {"mean"}

    expected = li.load_model("m").score_table("all.csv")
    assert set(expected["call"]) == {"0", "1", "Equivocal", "Incomplete"}
    assert expected["note"][1] == "Incomplete until these are added: a. Missing, so imputed: a."
    for output, flags in {"all-scores.csv": [], "s.xlsx": ["-o", "s.xlsx"]}.items():
        assert main(["score", "m", "all.csv", *flags]) == 0
        written = li.read_table(output).data
        assert list(written["MRN"]) == list(table["MRN"])
        np.testing.assert_allclose(written["risk"], expected["risk"])

    assert main(["evaluate", "m", "all.csv"]) == 0
    assert "Drift by analyte" in (tmp_path / "all-evaluation.html").read_text(encoding="utf-8")
    table.assign(b=table["b"] + 1).to_csv("later.csv", index=False)
    assert main(["drift", "m", "later.csv", "-o", "drift.csv"]) == 0
    assert pd.read_csv("drift.csv").query("drifted")["column"].tolist() == ["b"]

    capsys.readouterr()
    for arguments, message in [
        (["m", "all.csv", "-o", "all.csv"], "would overwrite"),
        (["m", "all.csv", "-o", "m"], "would overwrite"),
        (["s", "all.csv"], "is a saved study"),
        (["all.csv", "m"], "is not a saved labimbalance model"),
    ]:
        assert main(["score", *arguments]) == 2
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(("passed", "status"), [(True, 0), (False, 1)])
def test_validate_fails_when_a_check_does(passed, status, monkeypatch):
    calls = []

    def validate(**options):
        calls.append(options)
        return type("Validation", (), {"passed": passed})()

    monkeypatch.setattr("labimbalance.validation.validate", validate)
    assert main(["validate", "--no-live"]) == status
    assert calls == [{"live": False, "exclude": [], "positive": None}]


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from labimbalance.cli import parser; parser().format_help();"
        "sys.exit('numpy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_checkpoint_is_kept_and_tied_to_its_settings(tmp_path, capsys):
    command = ["demo", *QUICK, "--recipes", "paper", "--checkpoint", "fits"]
    assert main([*command, "--exact"]) == 0
    assert "exact SVM" in capsys.readouterr().out
    assert list((tmp_path / "fits").glob("*.checkpoint"))
    assert main(command) == 2
    assert "other data, settings" in capsys.readouterr().err
