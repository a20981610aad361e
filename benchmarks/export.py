"""How closely exports, run in their own engines, agree with `score_table` on public data.

LABIMBALANCE_DATA=... python benchmarks/export.py

It needs Rscript, PostgreSQL and LibreOffice.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import labimbalance as li

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
import export_engines as engines

TRAINING_ROWS, SCORED_ROWS, SPREADSHEET_ROWS = 8000, 2000, 200
NOT_PREDICTORS = ["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna", "ID"]
TABLES = {
    "nhanes_hepatitis.csv.gz": ("anti_hcv", {"Fibrosis": "FIB-4", "Filtration": "eGFR"}),
    "vienna_bacteraemia.csv": ("BloodCulture", {"Ratio": "NEU / LYM"}),
}


def comparisons(model, rows, folder, postgres):
    targets = [
        ("SQLite", "a.sql", "sqlite", engines.in_sqlite),
        ("PostgreSQL", "a.sql", "postgresql", partial(engines.in_postgres, server=postgres)),
        ("R", "a.R", None, lambda path, rows: engines.in_r([path], rows)[0]),
        (
            "LibreOffice",
            "a.xlsx",
            None,
            lambda path, rows: engines.in_libreoffice({path: rows[:SPREADSHEET_ROWS]})[0],
        ),
    ]
    for engine, name, dialect, run in targets:
        try:
            path = model.export(folder / name, dialect=dialect)
        except li.InputError:
            continue
        found = run(path, rows)
        expected = model.score_table(rows[: len(found)])
        risks = found["risk"].to_numpy(float, na_value=np.nan)
        differ = found["call"].fillna("").to_numpy() != expected["call"].fillna("").to_numpy()
        difference = np.nanmax(abs(risks - expected["risk"]))
        yield engine, model.recipe, difference, differ.sum(), path.stat().st_size / 1e6


def main():
    results = []
    with tempfile.TemporaryDirectory() as folder, engines.postgres_server() as postgres:
        for file, (outcome, derived) in TABLES.items():
            table = pd.read_csv(Path(os.environ["LABIMBALANCE_DATA"], file))
            table = table.drop(columns=NOT_PREDICTORS, errors="ignore").sample(
                frac=1, random_state=0
            )
            rules = {
                "cutoff": "specificity=0.9",
                "equivocal": "sensitivity=0.95",
                "calibrate": True,
            }
            study = engines.quick_study(table[:TRAINING_ROWS], outcome, derived=derived, **rules)
            rows = table[-SCORED_ROWS:]
            incomplete = rows.drop(columns=outcome).isna().any(axis=1).sum()
            print(f"{file}: {incomplete} rows have missing values")
            for recipe in [*li.default_recipes(), *li.recipe_grid(model=["tree", "c45"])]:
                model = study.final_model(recipe, n_jobs=1)
                results += comparisons(model, rows, Path(folder), postgres)
    summary = {"recipes": "count", "difference": "max", "calls that differ": "sum", "MB": "max"}
    found = pd.DataFrame(results, columns=["engine", *summary])
    print(found.groupby("engine", sort=False).agg(summary))


if __name__ == "__main__":
    main()
