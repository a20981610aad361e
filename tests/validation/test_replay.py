"""The replay folder, under live R: it passes as written, and fails once anything is changed."""

import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import labimbalance as li
from labimbalance.cli import main
from labimbalance.pipeline import RMice
from labimbalance.validation import RSession
from labimbalance.validation._cases import r_literal
from labimbalance.validation._session import find_rscript
from labimbalance.validation._tables import simulated_panel, with_gaps
from labimbalance.validation.replay._folder import _digits, _md5

pytestmark = pytest.mark.filterwarnings("ignore:The recipe|R would not")

QUIET = {"n_jobs": 1, "progress": False}
ODD = '=ALT "µ", \\n\n; stop("x")'
OUTCOME = 'HBsAg, "final"\nresult'
LOGISTIC = li.Recipe(f"@{ODD}", model="logistic")
ONE_SPLIT = [(np.arange(60, 160), np.arange(60))]


def awkward_table(outcome="hbsag"):
    table = simulated_panel(160, outcome).drop(columns=["clinic", "sodium", "potassium"])
    table = with_gaps(table, "alt", "sex", "ward", "urine_protein")
    return table.rename(columns={"alt": ODD, "age": "recipe", "urea": "split"})


@pytest.fixture(scope="module")
def replay(live_r):
    """What the script prints. One R serves every run, since loading its packages takes longest."""
    with RSession() as session:

        def run(folder):
            script = r_literal(str(folder / "replay.R"))
            lines = session.run(
                f"""capture.output(tryCatch(source({script}, local = new.env(), chdir = TRUE),
                                            error = function(e) cat(conditionMessage(e))))"""
            )
            return "\n".join(lines)

        yield run


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """Repeated patients and tests, a tree's tied scores and a failed recipe, from a saved file."""
    table = awkward_table().assign(MRN=[f"MRN{9000 + row // 2}" for row in range(160)])
    table["ward"] = table["ward"].astype(object).mask(table.index == 5, "Jo Typed")
    recipes = [LOGISTIC, li.Recipe(model="tree"), li.Recipe(model=SVC(C=-1))]
    cv = [(np.r_[:start, start + 60 : 160], np.r_[start : start + 60]) for start in (100, 0, 30)]
    settings = {"recipes": recipes, "cv": cv, "required": [ODD], "imprecision": 0}
    table = table.rename(columns={"hbsag": OUTCOME})
    study = li.run_study(table, OUTCOME, patient_id="MRN", **settings, **QUIET)
    saved = study.save(tmp_path_factory.mktemp("plain") / "a.study")
    assert main(["replay", str(saved), str(saved.parent / "a folder")]) == 0
    return saved.parent / "a folder"


@pytest.fixture(scope="module")
def like_r():
    recipes = li.paper_recipes(like_r=True)
    return li.run_study(awkward_table(), "hbsag", recipes=recipes, cv=ONE_SPLIT, **QUIET)


def agrees(printed):
    return printed.endswith("R agrees with labimbalance in every check.")


def differences(printed):
    return [line.strip() for line in printed.splitlines() if line.endswith("DIFFERS")]


def tampered(folder, target, name, change):
    """With its checksum brought up to date, so that only R's own results can show the change."""
    shutil.copytree(folder, target)
    before, table = _md5(target / name), pd.read_csv(target / name, dtype=str)
    change(table).to_csv(target / name, index=False)
    sums = target / "checksums.csv"
    sums.write_bytes(sums.read_bytes().replace(before.encode(), _md5(target / name).encode()))
    return target


def setting(row, column, value):
    def change(table):
        table.loc[row, column] = value(table.loc[row, column])
        return table

    return change


def rscript(folder, **variables):
    command = [find_rscript(), folder / "replay.R"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True)


def test_rscript_exits_with_0_and_then_1(live_r, plain, tmp_path):
    done = rscript(plain, LC_ALL="C")
    assert done.returncode == 0, done
    assert b"It has no figures. Failed in 3 of 3" in done.stdout
    assert b'\n; stop("x")' not in done.stdout  # A name cannot add a line of its own.
    changed = shutil.copytree(plain, tmp_path / "changed") / "table.csv"
    changed.write_bytes(changed.read_bytes().rstrip() + b"1\n")
    (changed.parent / "folds.csv").unlink()
    done = rscript(changed.parent)
    assert (done.returncode, b"table.csv, folds.csv  DIFFERS" in done.stdout) == (1, True)


def test_a_missing_package_is_named(live_r, plain, tmp_path):
    script = shutil.copytree(plain, tmp_path / "changed") / "replay.R"
    script.write_text(script.read_text("utf-8").replace('"pROC", "cvAUC"', '"absent"'), "utf-8")
    done = rscript(script.parent)
    assert (done.returncode, b'install.packages("absent")' in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "change", "noticed"),
    [
        ("predictions.csv", setting(0, "score", lambda x: str(float(x) + 0.01)), "Risks and calls"),
        ("predictions.csv", setting(0, "call", lambda x: str(3 - int(x))), "accuracy"),
        ("table.csv", lambda table: table.iloc[::-1], "auc"),
        ("folds.csv", setting(0, "part", lambda _: "test"), "The predictions are of"),
        ("folds.csv", setting(159, "part", lambda _: "train"), "No patient"),
        ("folds.csv", setting(0, "patient", lambda _: "999"), "The folds give"),
        ("recipes.csv", lambda table: table[1:], "Each recipe has"),
        ("recipes.csv", setting(0, "failure", lambda _: "Failed"), "Each recipe has"),
        ("calibration.csv", lambda table: table[:0], "Risks and calls"),
        ("calibration.csv", lambda table: table[1:], "Risks and calls"),
        ("figures.csv", lambda table: table.drop(columns="ppv"), "ppv"),
        ("figures.csv", setting(0, "auc_low", lambda x: str(float(x) + 1e-5)), "auc_low"),
        ("figures.csv", setting(1, "auc", lambda x: str(float(x) + 1e-5)), "auc"),
    ],
)
def test_tampering_is_noticed(replay, plain, tmp_path, name, change, noticed):
    printed = replay(tampered(plain, tmp_path / "changed", name, change))
    assert any(line.startswith(noticed) for line in differences(printed)), printed
    assert "R disagrees" in printed


def test_the_folder_has_no_identifier_and_no_formula(plain):
    everything = "".join(path.read_text(encoding="utf-8") for path in plain.iterdir())
    assert "MRN" not in everything
    assert "Jo Typed" not in everything
    assert "PATIENTS' ROWS" in (plain / "README.txt").read_text("utf-8")
    assert pd.read_csv(plain / "table.csv").columns.str.startswith("'=ALT").any()
    assert "ALT" not in (plain / "replay.R").read_text("utf-8")


def test_r_fits_the_whole_study_again(replay, like_r, tmp_path):
    folder = li.load_study(like_r.save(tmp_path / "a.study")).to_r(tmp_path / "replay")
    printed = replay(folder)
    assert agrees(printed), printed
    assert "R fitted 6 of the 6" in printed
    assert "SMOTE was not run" in printed or "SMOTE was run by DMwR" in printed
    change = setting(100, "ast", lambda x: str(float(x) + 1))
    found = differences(replay(tampered(folder, tmp_path / "changed", "table.csv", change)))
    assert any("scores" in line for line in found)
    shorter = tampered(folder, tmp_path / "shorter", "steps.csv", lambda table: table[1:])
    assert differences(replay(shorter))[0].startswith("Each recipe has its seeds")


def test_the_call_to_dmwr_with_a_stand_in_that_returns_our_rows(replay, like_r, tmp_path):
    stand_in = """(function(form, rows, perc.over, perc.under) {
      stopifnot(is.factor(rows[[ncol(rows)]]), !sapply(rows, is.ordered), !anyNA(rows))
      drawn <- setNames(read("smote")[-1], names(data))[names(rows)]
      with_factors(drawn, c("outcome", "ordered", "unordered"))
    })"""
    script = like_r.to_r(tmp_path) / "replay.R"
    code = script.read_text("utf-8").replace("DMwR::SMOTE", stand_in)
    code = code.replace('requireNamespace("DMwR", quietly = TRUE)', "TRUE")
    script.write_text(code.replace("split(plan, plan$recipe)", "list(plan[5, ])"), "utf-8")
    printed = replay(tmp_path)
    assert agrees(printed), printed
    assert "SMOTE was run by DMwR" in printed


def test_three_classes_by_date_with_a_collinear_column(replay, tmp_path):
    table = awkward_table("stage").assign(day=pd.date_range("2024-01-01", periods=160))
    table["twice"] = (2 * table["ast"] + table.index % 2 / 10).mask(table.index % 9 == 0)
    recipes = [*li.paper_recipes(like_r=True)[1:3], li.paper_recipes(like_r=True)[5], LOGISTIC]
    study = li.run_study(
        table, "stage", recipes=recipes, cv=li.ByDate("day"), calibrate=False, **QUIET
    )
    printed = replay(study.to_r(tmp_path))
    assert agrees(printed), printed
    assert not any("2024-" in path.read_text(encoding="utf-8") for path in tmp_path.iterdir())
    assert "day" not in pd.read_csv(tmp_path / "table.csv")
    assert "R fitted 3 of the 4" in printed
    assert "constant or collinear" in printed
    assert "the scores of each recipe that it did not fit again" in printed


def test_mice_is_given_no_near_exact_relation():
    table = awkward_table().drop(columns=["hbsag", "ward"])
    table["rest"] = 100 - table["ast"] - table["albumin"]
    chosen = pd.DataFrame(RMice().fit(table).predictors_, table.columns, table.columns)
    related = ["ast", "albumin", "rest"]
    assert not chosen.to_numpy().diagonal().any()
    assert chosen[related].sum(axis=1).max() == 2
    assert chosen.loc[related, related].sum(axis=1).max() == 1


def test_like_r_is_the_same_on_two_cores_and_leaves_the_stream_alone(like_r):
    table = awkward_table()
    li.r.set_seed(1)
    settings = {"recipes": like_r.recipes[::-1], "cv": ONE_SPLIT, "progress": False}
    for n_jobs in (1, 2):
        again = li.run_study(table, "hbsag", calibrate=False, n_jobs=n_jobs, **settings)
        for name, (fit,) in like_r.completed.items():
            np.testing.assert_array_equal(again.completed[name][0].score, fit.score)
    assert li.r.runif(1) == li.r.runif(1, seed=1)


def test_its_final_model_scores_each_row_by_itself_and_holds_none(like_r, tmp_path):
    model = li.load_model(like_r.final_model(like_r.recipes[1], n_jobs=1).save(tmp_path / "a"))
    rows = awkward_table()
    assert model.predict_risk(rows[:1])[0] == pytest.approx(model.predict_risk(rows)[0])
    assert "R's versions" in " ".join(model.provenance.cautions)


def test_only_an_unchanged_replay_is_overwritten(like_r, plain, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    like_r.to_r(tmp_path)
    li.load_study(plain.parent / "a.study").to_r(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"notes.txt", *os.listdir(plain)}
    for name in ("steps.csv", "replay.R"):
        (tmp_path / name).write_text("mine")
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        with pytest.raises(li.InputError, match=f"overwrite .*{name}"):
            like_r.to_r(tmp_path)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
        (tmp_path / name).unlink()
    with pytest.raises(li.InputError, match="is a file"):
        like_r.to_r(tmp_path / "notes.txt")


@given(st.floats(-1e30, 1e30), st.integers(0, 20))
def test_numbers_are_written_without_loss(number, digits):
    assert float(_digits(round(number, digits))) == round(number, digits)
