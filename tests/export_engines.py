"""Running exports for real. Each function gives the `risk` and `call` of a table's rows."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.formula.translate import Translator

import labimbalance as li
from labimbalance._core.frames import TEXT


def program(name):
    """Its path. In CI a missing program is a failure."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    if found := shutil.which(name, path=os.pathsep.join([*debian, os.environ["PATH"]])):
        return found
    is_required = os.environ.get("CI", "").lower() == "true"
    return (pytest.fail if is_required else pytest.skip)(f"{name} is not installed")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert done.returncode == 0, done.stderr[-2000:]
    return done


def text_of(path):
    return path.read_bytes().decode()


def in_sqlite(path, table):
    with closing(sqlite3.connect(":memory:")) as database:
        check = text_of(path.with_suffix(".check.sql"))
        cases, failures, first = database.execute(check).fetchone()
        assert (cases > 5, failures) == (True, 0), first
        table.to_sql("results", database, index=False)
        rows = database.execute(text_of(path)).fetchall()
    return pd.DataFrame([row[-2:] for row in rows], columns=["risk", "call"])


@contextmanager
def postgres_server():
    """A server of its own, on a socket in a temporary folder. Gives a function that runs SQL."""
    if os.name == "nt":
        pytest.skip("this server listens on a Unix socket")
    initdb, pg_ctl, psql = map(program, ("initdb", "pg_ctl", "psql"))
    with tempfile.TemporaryDirectory() as folder:
        owner = {"cwd": folder}
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # PostgreSQL will not run as root.
            shutil.chown(folder, "nobody")
            owner["user"] = "nobody"
        settings = "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C"
        run(initdb, "-D", "data", *settings, **owner)
        options = f"-c listen_addresses='' -k {folder} -p 5432 -F"
        run(pg_ctl, "start", "-D", "data", "-l", "log", "-o", options, **owner)
        address = f"host={folder} port=5432 user=tester dbname=postgres client_encoding=UTF8"
        try:
            yield (
                lambda sql: (
                    run(psql, "-Xq", "--csv", "-vON_ERROR_STOP=1", address, input=sql).stdout
                )
            )
        finally:
            run(pg_ctl, "stop", "-D", "data", "-m", "immediate", **owner)


def in_postgres(path, table, server):
    check = pd.read_csv(io.StringIO(server(text_of(path.with_suffix(".check.sql"))))).iloc[0]
    assert (check["cases"] > 5, check["failures"]) == (True, 0), check
    table = table.assign(place=range(len(table)))
    kinds = {"i": "integer", "f": "numeric"}
    columns = ", ".join(
        '"{}" {}'.format(name.replace('"', '""'), kinds.get(dtype.kind, "text"))
        for name, dtype in table.dtypes.items()
    )
    rows = table.to_csv(index=False, header=False)
    load = f"CREATE TEMP TABLE results ({columns}); COPY results FROM STDIN CSV;\n{rows}\\.\n"
    query = text_of(path).removesuffix(";\n") + " ORDER BY place"
    return _read_scores(io.StringIO(server(load + query)))


def _read_scores(source):
    options = {"keep_default_na": False, "na_values": [""], "dtype": {"call": TEXT}}
    return pd.read_csv(source, **options)[["risk", "call"]]


def in_r(paths, table):
    """One start of R serves all the scripts."""
    data = paths[0].with_name("data.csv")
    table.to_csv(data, index=False)
    script = """
        options(warn = 2)
        files <- commandArgs(TRUE)
        data <- read.csv(files[1], check.names = FALSE, encoding = "UTF-8")
        for (file in files[-1]) {
          source(file)
          verify_model()
          stopifnot(all.equal(predict_risk(data[1, ]), predict_risk(data[1:2, ])[1]))
          write.csv(score_table(data), paste0(file, ".csv"), na = "")
        }
    """
    (runner := paths[0].with_name("runner.R")).write_text(script)
    variables = os.environ | {"LC_ALL": "C.UTF-8", "R_DEFAULT_PACKAGES": "utils"}
    run(program("Rscript"), "--vanilla", runner, data, *paths, env=variables)
    return [_read_scores(f"{path}.csv") for path in paths]


def in_libreoffice(tables):
    """Fill each workbook's batch with its table, and its calculator with the first row."""
    for path, table in tables.items():
        book = openpyxl.load_workbook(path)
        batch, calculator = book["Batch"], book["Calculator"]
        names = [cell.value for cell in batch[2]]
        inputs = [cell for cell in batch[3] if cell.value is None][1:]
        formulas = [Translator(x.value, x.coordinate) for x in batch[3] if x.value is not None]
        labels = {cell.value: cell.row for cell in calculator["A"]}
        for row, cells in enumerate(json.loads(table.to_json(orient="records")), 3):
            for formula in formulas:
                copied = formula.translate_formula(row_delta=row - 3)
                batch.cell(row, formula.col).value = copied
            for name, column in ((names[cell.column - 1], cell.column) for cell in inputs):
                places = [batch.cell(row, column), *[calculator.cell(labels[name], 2)] * (row == 3)]
                for place in places:
                    place.value = cells[name]
                    place.data_type = "s" if isinstance(cells[name], str) else "n"
        book.save(path)
    folder = next(iter(tables)).parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    converting = "--headless", "--convert-to", "xlsx", "--outdir", folder / "calculated"
    run(program("soffice"), profile, *converting, *tables)
    found = []
    for path, table in tables.items():
        sheets = pd.read_excel(
            folder / "calculated" / path.name, None, header=None, engine="openpyxl"
        )
        n_cases = len(sheets["Verification"]) - 2
        assert sheets["Verification"].iloc[0, 0] == f"{n_cases} of {n_cases} cases passed"
        scores = sheets["Batch"].iloc[2 : 2 + len(table), 1:3].set_axis(["risk", "call"], axis=1)
        shown = sheets["Calculator"].set_index(0)[1]
        assert [shown["Risk"], shown["Call"]] == scores.iloc[0].tolist()
        found.append(scores)
    return found


def assert_agrees(found, model, table):
    expected = model.score_table(table, check_units=False)
    risks = found["risk"].to_numpy(float, na_value=np.nan)
    np.testing.assert_allclose(risks, expected["risk"], rtol=0, atol=1e-6, err_msg=model.recipe)
    assert found["call"].fillna("").tolist() == expected["call"].fillna("").tolist()


def quick_study(table, outcome="y", **options):
    recipes = [li.Recipe(model="logistic")]
    quiet = {"cv": 2, "calibrate": False, "imprecision": 0, "n_jobs": 1, "progress": False}
    return li.run_study(table, outcome, recipes=recipes, **quiet | options)


def final(study, **slots):
    return study.final_model(li.Recipe(**slots), n_jobs=1)
