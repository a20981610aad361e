import numpy as np
import pytest
from tables_for_tests import base_table

from labimbalance.cli import main

QUICK = ["--test-size", "0.3", "--repeats", "1", "--no-calibrate", "--quiet"]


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
    assert "30 (10.0%) have Index >=1.6" in capsys.readouterr().out
    assert "Simulated" not in (tmp_path / "export-report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv", "--outcome", "Index"], "absent.csv"),
        (["export.csv", "--outcome", "Indx"], "Did you mean 'Index'"),
        (["export.csv", "--outcome", "Index"], "cut-off"),
        (["export.csv", "--outcome", "Index", "-o", "nowhere/r.html"], "does not exist"),
        (["export.csv", "--outcome", "Index", "-o", "export.csv"], "would overwrite"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(arguments, message, tmp_path, capsys):
    assert main(["study", *arguments]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert error.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["export.csv"]
