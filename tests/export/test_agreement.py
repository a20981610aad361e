"""Each export, run in its own engine, gives the risks and calls of `score_table`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import sqlglot
from export_engines import (
    assert_agrees,
    final,
    in_libreoffice,
    in_postgres,
    in_r,
    in_sqlite,
    quick_study,
    text_of,
)
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance._core.frames import TEXT

# Text that would end a string, a name or a comment, or start a formula.
UREA, WARD = "=1+1 'u\" */ ]-- \\ µ", "ward; DROP TABLE results"
WARDS = {"ED": 'O\'Neil "A" \\', "GP": "=2+2 \n <b>*\xa0_x", "liver": "Fígado"}
POSITIVE, NEGATIVE = "=ill') --\n\"", "<well> \\"
DERIVED = {
    "ratio": f"where(`{WARD}` == 'Fígado', 2, 1) * log(alt - 12) / (age - 50)",
    "either": "alt > 30 or not (sodium < 141 and age >= 60)",
}
BOOSTING, FOREST = li.models.Boosting(30), li.models.RandomForest(15, oob_score=False)
INDICES = {"prepare": "lab_indices"}
MEMBERS = tuple(li.Recipe(model=model, **INDICES) for model in (BOOSTING, FOREST))
IN_EXCEL = {
    "equation": {"model": "equation"},
    "points": {"model": "points", **INDICES},
    "logistic": {"model": "logistic", "impute": li.impute.SimpleImputer(add_indicator=True)},
    "logistic on scores": {"model": "logistic", "scale": li.prepare.NormalScores(20), **INDICES},
}
IN_SQL = IN_EXCEL | {
    "splines": {"model": "spline_logistic", "scale": li.prepare.NormalScores(80), **INDICES},
    "boosting": {"model": BOOSTING, **INDICES},
    "tree": {"model": "tree", "balance": "smote"},
    "tree with gaps": {"model": "tree", "impute": None},
    "c45": {"model": "c45", "discretize": "mdlp"},
    "c45 with gaps": {"model": "c45", "impute": None},
}
IN_R = IN_SQL | {
    "selected": {"balance": "downsize", "select": li.models.ForestSelector(3, n_estimators=10)},
    "voting": {"balance": li.models.MultipleDownsizing(n_estimators=2), "model": "logistic"},
    "bagging": {"model": BaggingClassifier(n_estimators=3), "impute": None},
    "adaboost": {"model": AdaBoostClassifier(n_estimators=3)},
    "blend": {"model": MEMBERS, "impute": None, "scale": None},
}


def awkward_table(n_rows, seed):
    table = mixed_table(n_rows, n_rows // 4, gaps=0.1 if seed else 0.03, seed=seed)
    table["y"] = np.where(mixed_table(n_rows, n_rows // 4, seed=seed)["y"], POSITIVE, NEGATIVE)
    table["ast"] = np.round(table["alt"] * np.random.default_rng(seed).uniform(0.5, 2, n_rows))
    table["ward"] = table["ward"].cat.rename_categories(WARDS)
    table = table.astype({"ward": TEXT, "protein": TEXT})
    return table.rename(columns={"urea": UREA, "ward": WARD})


@pytest.fixture(scope="module")
def made():
    options = {"cutoff": "specificity=0.85", "equivocal": "sensitivity=0.9", "calibrate": True}
    study = quick_study(awkward_table(400, 0), positive=POSITIVE, derived=DERIVED, **options)
    table = awkward_table(60, 1).drop(columns="y")
    table.loc[0] = table.dropna().iloc[0]
    table.loc[1:3, "alt"] = [-999, 1e16, 0]
    table.loc[4:8, WARD] = ["ICU", " FÍGADO ", "figado", 'o\'neil "a" \\', "*"]
    table.loc[9:12, "protein"] = ["+++", "cloudy", "2+", "QNS"]
    table.loc[13, "male"] = 7
    table.loc[14] = np.nan
    table.loc[15, ["alt", "ast", "sodium", UREA]] = np.nan
    models = {name: final(study, **slots) for name, slots in IN_R.items()}
    models["logistic"] = study.final_model(
        li.Recipe(**IN_R["logistic"]), required=[UREA, WARD], n_jobs=1
    )
    calls = [model.score_table(table, check_units=False)["call"] for model in models.values()]
    assert sum((each == "Incomplete").any() for each in calls) > len(models) / 2
    return SimpleNamespace(models=models, table=table)


def test_sql_runs_in_sqlite(made, tmp_path):
    for model in map(made.models.get, IN_SQL):
        found = in_sqlite(model.export(tmp_path / "model.sql"), made.table)
        assert_agrees(found, model, made.table)
    assert found["risk"].isna().sum() >= 2


def test_sql_runs_in_postgresql(made, tmp_path, postgres):
    for model in map(made.models.get, IN_SQL):
        path = model.export(tmp_path / "model.sql", dialect="postgresql")
        assert_agrees(in_postgres(path, made.table, postgres), model, made.table)


def test_r_runs(made, tmp_path):
    paths = [model.export(tmp_path / f"{name}.R") for name, model in made.models.items()]
    for found, model in zip(in_r(paths, made.table), made.models.values(), strict=True):
        assert_agrees(found, model, made.table)


def test_the_calculator_runs_in_libreoffice(made, tmp_path):
    table = made.table[:25]
    tables = {made.models[name].export(tmp_path / f"{name}.xlsx"): table for name in IN_EXCEL}
    for found, name in zip(in_libreoffice(tables), IN_EXCEL, strict=True):
        assert_agrees(found, made.models[name], table)


@pytest.mark.parametrize(("dialect", "grammar"), [("sqlserver", "tsql"), ("oracle", "oracle")])
def test_other_dialects_parse_and_nest_no_case_too_deep(dialect, grammar, tmp_path):
    name = "urea ]'-- µ"
    study = quick_study(mixed_table(gaps=0.1).rename(columns={"urea": name}))
    for recipe in ("equation", "splines", "tree"):
        model = final(study, **IN_SQL[recipe])
        path = model.export(tmp_path / "model.sql", dialect=dialect)
        (query,) = sqlglot.parse(text_of(path), grammar)
        read = {x.name for x in query.find_all(sqlglot.exp.Column) if x.table == "results"}
        assert read == {*model.columns, "*"}
        assert [column.alias for column in query.selects[1:]] == ["risk", "call"]
        nested = {}
        for case in query.find_all(sqlglot.exp.Case):
            nested[id(case)] = 1 + nested.get(id(case.find_ancestor(sqlglot.exp.Case)), 0)
        assert max(nested.values()) <= 10
    (check,) = sqlglot.parse(text_of(tmp_path / "model.check.sql"), grammar)
    assert check.named_selects == ["cases", "failures", "first_failure"]


def test_real_rows_with_gaps(real_data, tmp_path):
    table = pd.read_csv(real_data / "vienna_bacteraemia.csv", nrows=1800).drop(columns="ID")
    study, later = quick_study(table[:1500], "BloodCulture"), table[1500:]
    assert later.isna().any(axis=1).mean() > 0.5
    for slots in (IN_SQL["points"], {"model": BOOSTING, **INDICES}):
        model = final(study, **slots)
        assert_agrees(in_sqlite(model.export(tmp_path / "model.sql"), later), model, later)
