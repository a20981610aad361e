import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from markupsafe import escape

from labimbalance.cli import main
from labimbalance.errors import InputError
from labimbalance.validation import RError, _run, _session, validate
from labimbalance.validation._cases import FAMILY_NAMES, load_family, load_recordings
from labimbalance.validation._tables import routine_table, with_gaps


@pytest.fixture(autouse=True)
def in_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(_run, "FAMILY_NAMES", ("smote", "native/auc"))


@pytest.fixture
def no_r(monkeypatch):
    def refuse():
        raise RError("Rscript is absent")

    monkeypatch.setattr(_run, "RSession", refuse)


def test_without_r_the_report_says_what_was_compared(no_r, tmp_path):
    validation = validate()
    page = (tmp_path / "labimbalance-validation.html").read_text(encoding="utf-8")
    assert validation.passed
    assert set(validation.checks["source"]) == {"recorded"}
    cases = sum(len(load_family(name).cases) for name in FAMILY_NAMES)
    assert validation.summary()["cases"].sum() == cases
    for text in ("Passed: all", "DMwR 0.4.1", "Rscript is absent", "Distribution only", "1e-9"):
        assert text in page
    assert "FAIL" not in page
    opening = page.partition("What was checked, and how")[0]
    for limit in ("SVM of a final model", "own definition", "wide tolerances", "In distribution"):
        assert limit in opening
    assert all(escape(load_family(name).compared) in page for name in FAMILY_NAMES)


def test_live_r_is_used_where_it_has_the_package(live_r, quick, tmp_path):
    validation = validate(None)
    sources = validation.summary().set_index("package")["source"]
    assert validation.passed
    assert sources["pROC"] == "live"
    assert sources["DMwR"] == ("live" if live_r.version_of("DMwR") else "recorded")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"outputs": {"AUC": [0.5], "DeLong's interval": [0.4, 0.6]}}, "differs by"),
        ({"code": "other()"}, "another call"),
    ],
)
def test_a_disagreement_fails_the_validation(monkeypatch, quick, change, said):
    def spoilt(name):
        recordings = dict(load_recordings(name))
        if name == "native/auc":
            recordings["No ties"] = replace(recordings["No ties"], **change)
        return recordings

    monkeypatch.setattr(_run, "load_recordings", spoilt)
    validation = validate(live=False)
    assert not validation.passed
    assert said in repr(validation)
    assert set(validation.checks.query("not passed")["case"]) == {"No ties"}
    page = validation.path.read_text(encoding="utf-8")
    assert "Failed:" in page
    assert "FAIL<" in page


def test_own_table_is_checked_without_rpy2_and_none_of_it_is_shown(live_r, monkeypatch):
    monkeypatch.setattr(_session, "find_spec", lambda _: None)
    monkeypatch.setattr(_run, "FAMILY_NAMES", ("native/tree", "random_forest", "svm", "native/auc"))
    table = with_gaps(routine_table(), "alt", "ward").assign(
        MRN=[f"MRN{9000 + row}" for row in range(400)], analyser=1.0
    )
    table = table.rename(columns={"hbsag": "<b>HBsAg</b>", "alt": 'ALT"); stop("x'})
    validation = validate(data=table, outcome="<b>HBsAg</b>")
    own = validation.checks.query("own_table")
    assert validation.passed
    assert set(own["package"]) == {"randomForest", "e1071", "pROC"}
    page = validation.path.read_text(encoding="utf-8")
    assert "&lt;b&gt;HBsAg" in page
    assert "MRN9" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"live": True}, "needs a live R: Rscript is absent"),
        ({"data": routine_table(), "outcome": "hbsag"}, "needs a live R: Rscript"),
        ({"data": routine_table(), "outcome": "hbsag", "live": False}, "no recorded outputs"),
        ({"data": routine_table()}, "both the table and its outcome"),
        ({"data": routine_table()[:30], "outcome": "hbsag"}, "need 10 of each"),
        ({"report": "absent/report.html"}, "does not exist"),
    ],
)
def test_what_cannot_be_done_is_refused(no_r, arguments, message, tmp_path):
    with pytest.raises(InputError, match=message):
        validate(**arguments)
    assert list(tmp_path.iterdir()) == []


def test_the_report_never_replaces_the_table():
    routine_table().to_csv("export.csv", index=False)
    with pytest.raises(InputError, match="would overwrite"):
        validate("export.csv", data="export.csv", outcome="hbsag")


def test_importing_never_loads_rpy2():
    code = "import sys, labimbalance.r, labimbalance.validation; sys.exit('rpy2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_command_names_its_flags_and_takes_them(no_r, capsys):
    with pd.ExcelWriter("export.xlsx") as workbook:
        for sheet in ("First", "Second"):
            routine_table()[:150].to_excel(workbook, sheet_name=sheet, index=False)
    command = ["validate", "--data", "export.xlsx"]
    for more, said in (
        ([], "--sheet"),
        (["--sheet", "First"], "--outcome is not given"),
        (["--sheet", "First", "--outcome", "hbsag", "--no-live"], "--data has no recorded"),
    ):
        assert main([*command, *more]) == 2
        assert said in capsys.readouterr().err
