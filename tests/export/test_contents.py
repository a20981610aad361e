"""What an export carries, and what is refused."""

import re
import sqlite3
from argparse import ArgumentParser
from contextlib import closing
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from export_engines import assert_agrees, final, in_sqlite, quick_study, text_of
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.naive_bayes import GaussianNB
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance._core.frames import TEXT
from labimbalance.cli._export import export, export_arguments
from labimbalance.export.cases import verification_cases
from labimbalance.export.description import describe
from labimbalance.formulas import Column, Formula, HasLabel, Missing, Number, Operation, evaluate
from labimbalance.pipeline import CutoffRule
from labimbalance.pipeline.completeness import Completeness

ALT = "ALT <i> (U/L)"
TABLE = mixed_table(gaps=0.05).rename(columns={"alt": ALT})


@pytest.fixture(scope="module")
def study():
    return quick_study(TABLE, calibrate=True, equivocal="sensitivity=0.95")


@pytest.fixture(scope="module")
def points(study):
    return final(study, model="points")


@pytest.fixture(scope="module")
def logistic(study):
    return final(study, model="logistic")


def cases_of(model):
    cases = verification_cases(describe(model))
    rows = pd.DataFrame([case.cells for case in cases], columns=model.columns)
    return rows.join(pd.DataFrame(cases).drop(columns="cells"))


def test_every_export_carries_the_fingerprint_and_units(points, tmp_path):
    texts = [text_of(points.export(tmp_path / f"a.{suffix}")) for suffix in ("sql", "R", "html")]
    sheet = openpyxl.load_workbook(points.export(tmp_path / "a.xlsx"))["Calculator"]
    for text in (*texts, text_of(tmp_path / "a.check.sql"), str(list(sheet.values))):
        assert points.fingerprint in text
        assert "U/L; usually" in text


def test_an_export_gives_its_formulas_and_what_to_enter_for_a_limit(tmp_path):
    read = li.read_table(TABLE, censored="half", warn=False)
    model = final(quick_study(read, derived={"Ratio": "sodium\t/ urea"}), model="logistic")
    text = text_of(model.export(tmp_path / "a.sql"))
    assert "-- Derived: Ratio = sodium / urea\n" in text
    assert "enter <10 as 5, and >10 as 10" in text


def test_a_fingerprint_survives_saving_and_tells_models_apart(study, logistic, tmp_path):
    models = [logistic, final(study, model="tree"), final(study, model=GaussianNB())]
    for model in models:
        assert li.load_model(model.save(tmp_path / "a.model")).fingerprint == model.fingerprint
    assert final(study, model="logistic").fingerprint == logistic.fingerprint
    models.append(replace(logistic, calibrator=replace(logistic.calibrator, cutoff=0.9)))
    assert len({model.fingerprint for model in models}) == 4


def test_cases_lie_on_and_below_every_band_edge(points):
    cases, terms = cases_of(points), points.pipeline[-1].sums_[0].terms
    edges = [(term.column, edge) for term in terms for edge in getattr(term, "edges", ())]
    assert len(edges) > 1
    for column, edge in edges:
        assert (cases[column] == edge).any()
        assert cases[column].between(edge - 1, edge, "left").any()


def test_cases_lie_close_to_both_cutoffs_and_are_invented(logistic):
    cases = cases_of(logistic)
    for cutoff in (logistic.cutoff, logistic.equivocal_from):
        assert (cases["risk"] / cutoff).between(1, 1.001).any()
        assert (cases["risk"] / cutoff).between(0.999, 1, "left").any()
    assert cases["risk"].isna().any()
    measured = [ALT, "sodium", "urea", "age"]
    assert cases[measured].dropna().merge(TABLE[measured]).empty


def test_cases_reach_every_leaf(study):
    tree = final(study, model="tree")
    reached = cases_of(tree)["risk"].dropna()
    assert set(reached) >= set(tree.score_table(TABLE)["risk"].dropna())


@pytest.mark.parametrize("rule", ["sensitivity", "specificity"])
def test_a_risk_on_the_cutoff_keeps_its_call(points, rule, tmp_path):
    risks = np.unique(points.predict_risk(TABLE))
    for risk in risks[:-1][:: len(risks) // 3]:
        cutoff = np.nextafter(risk, 1) if rule == "specificity" else risk
        calibrator = replace(points.calibrator, cutoff=cutoff, equivocal_from=None)
        model = replace(points, calibrator=calibrator, cutoff_rule=CutoffRule(rule, 0.9))
        if rule == "specificity":  # Only a model from 0.2.0 has such a cut-off.
            model = replace(model, completeness=Completeness())
        assert_agrees(in_sqlite(model.export(tmp_path / "a.sql"), TABLE), model, TABLE)


def test_the_sheet_gives_each_total_its_risk_and_call(points, tmp_path):
    page = BeautifulSoup(text_of(points.export(tmp_path / "a.html")), "html.parser")
    assert page.find("i") is None
    assert f"[{ALT}] < " in page.text
    listed = {tuple(x.text for x in row("td")) for row in page.select("#totals tbody tr")}
    scores = points.score_table(TABLE).dropna()
    called = scores[scores["call"] != "Incomplete"]
    assert {(f"{x.risk:.7f}", x.call) for x in called.itertuples()} <= listed
    assert len(page.select("#cases tbody tr")) == len(cases_of(points))


def test_the_sheets_allowances_give_the_models_incomplete_calls(points, tmp_path):
    page = BeautifulSoup(text_of(points.export(tmp_path / "a.html")), "html.parser")
    rows = page.select("#allowances tbody tr")
    listed = {row.th.text: [float(x.text) for x in row("td")] for row in rows}
    allowances = pd.DataFrame(listed, ["down", "up"])
    scores = points.score_table(TABLE).dropna()
    reach = TABLE.loc[scores.index, allowances.columns].isna().astype(float) @ allowances.T
    limits = logit([points.equivocal_from, points.cutoff])
    odds = logit(scores["risk"])
    differ = limits.searchsorted(odds - reach["down"]) != limits.searchsorted(odds + reach["up"])
    assert differ.any()
    assert differ.tolist() == (scores["call"] == "Incomplete").tolist()
    assert "Incomplete" in set(cases_of(points)["call"])


def test_a_tree_built_from_its_sheet_gives_the_models_risks(study, tmp_path):
    tree, rows = final(study, model="tree"), TABLE.dropna()
    page = BeautifulSoup(text_of(tree.export(tmp_path / "a.html")), "html.parser")
    found = pd.Series(np.nan, rows.index)
    for line in reversed(page.select("table.step")[-1].select("tbody tr")):
        applies = pd.Series(True, rows.index)
        for name, sign, value in re.findall(
            r"\[(.*?)(?:, filled)?\] (\S+) (.*?)(?: and |$)", line.th.text
        ):
            column, _, level = name.partition(" = ")
            if level:
                applies &= (rows[column] == level) == (value == "yes")
            elif sign == "is":
                applies &= rows[column].isin(value.split(" or "))
            else:
                applies &= (rows[column] <= float(value)) == (sign == "≤")
        found[applies] = float(line("td")[1].text)
    np.testing.assert_allclose(found, tree.predict_risk(rows), rtol=0, atol=1e-6)


def test_text_in_place_of_a_result_gets_no_risk_rather_than_a_wrong_one(logistic, tmp_path):
    rows = TABLE.dropna()[:5].assign(risk=0.0, protein=["+", "+", "+", "+", "1:7 speckled"])
    rows[ALT] = ["31", " 4.5e1", "", "<5", "31"]
    found = in_sqlite(logistic.export(tmp_path / "a.sql"), rows)
    assert_agrees(found[:3], logistic, rows[:3])
    assert found[3:].isna().all(axis=None)


def test_a_derived_value_on_a_band_edge_is_in_the_band_above(tmp_path):
    random = np.random.default_rng(0)
    before, rise = random.integers(5, 16, 600), random.integers(0, 7, 600)
    table = pd.DataFrame({"before": before / 10, "now": (before + rise) / 10})
    table["y"] = random.random(600) < np.where(rise >= 3, 0.7, 0.05)
    model = final(quick_study(table, derived={"rise": "now - before"}), model="points")
    assert model.readable.predictors_ == ("rise",)
    assert 0.3 in model.readable.sums_[0].terms[0].edges
    rows = pd.DataFrame({"before": [0.9, 0.5, 0.9], "now": [1.2, 0.8, 1.1]})
    under_by_a_bit, over_by_a_bit, below = model.predict_risk(rows)
    assert under_by_a_bit == over_by_a_bit > 0.5 > below
    assert_agrees(in_sqlite(model.export(tmp_path / "a.sql"), rows), model, rows)


def test_a_readable_models_note_does_not_say_that_a_gap_was_filled(points):
    name = points.columns[0]
    note = points.score_table(TABLE.dropna()[:1].assign(**{name: np.nan}))["note"].item()
    assert note.endswith(f"Missing, so the model's own line for a missing value was used: {name}.")


def test_one_patients_repeated_label_reaches_no_model_or_export(tmp_path):
    table = TABLE.astype({"ward": TEXT}).assign(MRN=[f"H{max(n, 12):06}" for n in TABLE.index])
    table.loc[:12, ["ward", "y"]] = "Zebedee", TABLE["y"].value_counts().idxmin()
    model = final(quick_study(table, patient_id="MRN"), model="logistic")
    assert "ward" in model.columns
    assert "zebedee" not in (repr(model.rules) + text_of(model.export(tmp_path / "a.sql"))).lower()


def test_a_schemas_units_limits_and_codes_are_applied(tmp_path):
    table = TABLE.assign(Albumin=np.round(3 + TABLE["urea"] / 5 - TABLE["y"] / 2, 1))
    table = pd.concat([table, table[:3].assign(Albumin=[777, 400, -1])], ignore_index=True)
    units = pd.DataFrame({"Albumin": ["g/dL"], "sodium": ["mmol/L"], "urea": ["mmol/L"]})
    pd.concat([table[:0], units, table]).to_csv(tmp_path / "lab.csv", index=False)
    read = li.read_table(tmp_path / "lab.csv", schema="liver", missing=["777"], warn=False)
    model = final(quick_study(read), model="logistic")
    assert model.reader.rules[-1].written_unit == "g/dL"
    path = model.export(tmp_path / "a.sql")
    assert "Albumin: g/dL; usually 2." in text_of(path) or "Albumin: g/dL; usually 3." in text_of(
        path
    )
    assert_agrees(in_sqlite(path, table), model, table)


def operations(operators, *operands):
    return st.builds(Operation, st.sampled_from(operators.split()), st.tuples(*operands))


def larger(number):
    compared = operations("< <= > >= == !=", number, number) | operations("missing", number)
    test = compared | st.just(HasLabel("ward", ("ED", "GP")))
    test |= operations("and or", test, test) | operations("not", test)
    return st.one_of(
        operations("+ - * / ** min max", number, number),
        operations("log exp sqrt abs round", number),
        operations("where", test, number, number),
        test,
    )


LEAVES = [Column("urea"), Column("age"), Column("urea"), Missing(), *map(Number, (-2, 0, 0.5, 3.0))]


@settings(max_examples=60)
@given(st.recursive(st.sampled_from(LEAVES), larger, max_leaves=8))
def test_any_formula_is_described_as_it_is_evaluated(logistic, tree):
    values = [np.nan, -2, -0.5, 0, 0.5, 3, 800]
    rows = TABLE[: len(values) ** 2].assign(urea=values * 7, age=np.repeat(values, 7))
    columns = tuple(name for name in logistic.columns if name != "sodium")
    model = replace(logistic, columns=columns, derived={"sodium": Formula("", tree, True)})
    described = describe(model)
    step = next(x for x in described.steps if x.label == "sodium")
    found = described.work_out(model.reader.columns.encode(rows[list(columns)]))[step]
    expected = evaluate(tree, rows)
    np.testing.assert_allclose(found, np.where(abs(expected) > 1e15, np.nan, expected), atol=1e-99)


@pytest.mark.parametrize(
    ("slots", "name", "message"),
    [
        ({"model": li.models.RandomForest(5)}, "a.sql", r"points score.*boosting.*a forest.*\.R"),
        ({"model": "tree"}, "a.xlsx", r"or logistic regression.*single tree.*\.sql, \.R or \.html"),
        ({"model": "logistic"}, "a.html", r"equation, the points score or a single tree"),
        ({"model": "tree", "scale": "normal_scores"}, "a.html", "normal scores"),
        ({"model": "exact_svm"}, "a.R", "never holds patients' rows.*SVM"),
        ({"model": "logistic", "impute": "knn"}, "a.sql", "never holds patients' rows.*KNN"),
        ({"model": GaussianNB()}, "a.R", "GaussianNB.*the equation"),
        ({"model": "logistic"}, "a.pdf", r"\.sql, \.R, \.xlsx or \.html"),
    ],
)
def test_an_unsupported_pair_is_refused_and_writes_nothing(study, slots, name, message, tmp_path):
    with pytest.raises(li.InputError, match=message):
        final(study, **slots).export(tmp_path / name)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("column", "dialect", "message"),
    [
        ("µ" * 32, "postgresql", "up to 63 bytes"),
        ('a"b', "oracle", "no double quote"),
        ("Risk", "sqlite", "same name"),
        ("urea", "mysql", "'sqlserver'"),
    ],
)
def test_what_an_engine_cannot_take_is_refused(column, dialect, message, tmp_path):
    model = final(quick_study(TABLE.rename(columns={"urea": column})), model="logistic")
    with pytest.raises(li.InputError, match=message):
        model.export(tmp_path / "a.sql", dialect=dialect)


def test_three_classes_are_refused(logistic, tmp_path):
    with pytest.raises(li.InputError, match="3 classes"):
        replace(logistic, classes=("a", "b", "c")).export(tmp_path / "a.R")


def test_the_check_notices_a_changed_number(logistic, tmp_path):
    logistic.export(tmp_path / "a.sql")
    check, slope = text_of(tmp_path / "a.check.sql"), logistic.calibrator.curves[0].slope
    with closing(sqlite3.connect(":memory:")) as database:
        assert database.execute(check).fetchone()[1:] == (0, None)
        assert database.execute(check.replace(repr(slope), f"{slope:.2f}")).fetchone()[1] > 0


def test_the_command_exports_a_saved_model(logistic, tmp_path, capsys):
    export_arguments(parser := ArgumentParser())
    saved, query = str(logistic.save(tmp_path / "a.model")), tmp_path / "a.sql"
    assert export(parser.parse_args([saved, str(query), "--dialect", "sqlite"])) == 0
    printed = capsys.readouterr().out
    assert logistic.fingerprint in printed
    assert "a.check.sql" in printed
    assert_agrees(in_sqlite(query, TABLE), logistic, TABLE)
