import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from tables_for_tests import base_table

import labimbalance as li
from labimbalance.cli import main

QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False}


@pytest.fixture(scope="module")
def model():
    return li.run_study(base_table(3000, 600), "y", **QUICK).final_model()


def site(model, n, shift=-1.5, slope=1.0, seed=1):
    """Simulated patients whose true log-odds are a line in the model's."""
    table = base_table(n, n // 5, seed=seed)
    risk = expit(shift + slope * logit(model.predict_risk(table)))
    return table.assign(y=(np.random.default_rng(seed).random(n) < risk).astype(int))


def test_the_intercept_makes_the_expected_cases_those_found(model):
    table = site(model, 1500)
    new = model.recalibrate(table, method="intercept")
    before, after = (each.predict_risk(table) for each in (model, new))
    assert before.sum() > 2 * table["y"].sum()
    assert after.sum() == pytest.approx(table["y"].sum())
    assert np.ptp(logit(after) - logit(before)) < 1e-9


def test_the_slope_is_that_of_a_logistic_regression(model):
    table = site(model, 4000, shift=-0.5, slope=0.5)
    odds = logit(model.predict_risk(table))[:, None]
    expected = LogisticRegression(C=np.inf).fit(odds, table["y"]).predict_proba(odds)[:, 1]
    np.testing.assert_allclose(model.recalibrate(table).predict_risk(table), expected, rtol=0.02)


def refits_slope(model, table, **options):
    return "slope" in model.recalibrate(table, **options).provenance.updates[-1].change


def test_with_few_cases_a_test_chooses(model):
    right, flat = (
        [refits_slope(model, site(model, 500, -0.5, slope, seed)) for seed in range(8)]
        for slope in (1, 0.4)
    )
    assert sum(right) <= 1
    assert sum(flat) >= 7


def test_copies_of_a_patient_are_no_evidence_for_a_slope(model):
    once = site(model, 300, -0.5).assign(MRN=np.arange(300))
    copies = pd.concat([once] * 60)
    assert not refits_slope(model, once)
    assert not refits_slope(model, copies, patient_id="MRN")


def test_the_figures_are_cross_validated(model):
    stated, apparent = [], []
    for seed in range(8):
        table = site(model, 300, seed=seed)
        new = model.recalibrate(table)
        for found, figures in (stated, new.performance), (apparent, new.evaluate(table).metrics):
            found.append(figures.loc[["sensitivity", "specificity"], "estimate"].sum())
        assert new.performance.loc["auc"].equals(model.evaluate(table).metrics.loc["auc"])
    assert np.mean(stated) < np.mean(apparent) - 0.02


def test_a_recalibrated_model_meets_its_rule_and_is_compared_with_its_own_site(model):
    table = site(model, 2000).assign(a=lambda t: t["a"] + 1)
    new = model.recalibrate(table, cutoff="budget=0.1")
    assert (new.score_table(table)["call"] == "1").mean() == pytest.approx(0.1, abs=0.001)
    assert model.drift(table)["drifted"].any()
    assert not new.drift(table)["drifted"].any()


def test_a_cutoff_is_reset_without_data(model):
    new, table = model.with_cutoff("sensitivity=0.95"), base_table(4000, 800, seed=3)
    np.testing.assert_array_equal(new.predict_risk(table), model.predict_risk(table))
    assert new.performance.loc["sensitivity", "estimate"] >= 0.95
    found = new.evaluate(table).metrics["estimate"]
    for name in "sensitivity", "specificity", "precision", "tests_per_case":
        assert new.performance.loc[name, "estimate"] == pytest.approx(found[name], rel=0.15)
    zoned = model.with_cutoff("risk=0.3", equivocal="risk=0.1")
    assert (zoned.cutoff, zoned.equivocal_from) == (0.3, 0.1)
    assert zoned.with_cutoff("risk=0.4").equivocal_from == 0.1
    assert zoned.with_cutoff("risk=0.4", equivocal=False).equivocal_from is None


def test_updates_are_recorded_saved_and_exported(model, tmp_path):
    table = site(model, 1000)
    first = model.recalibrate(table)
    second = first.with_cutoff("specificity=0.9", table)
    assert (model.parent, first.parent, second.parent) == (
        None,
        model.fingerprint,
        first.fingerprint,
    )
    loaded = li.load_model(second.save(tmp_path / "model"))
    assert loaded.fingerprint == second.fingerprint != first.fingerprint
    assert loaded.provenance == second.provenance
    for update in loaded.provenance.updates:
        assert update.day == date.today()
        assert update.data_fingerprint == model.evaluate(table[::-1]).data_fingerprint
    assert first.fingerprint in repr(loaded)

    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("results", database)
        found = pd.read_sql(loaded.export(tmp_path / "model.sql").read_text("utf-8"), database)
    expected = second.score_table(table)
    np.testing.assert_allclose(found["risk"], expected["risk"], atol=1e-6)
    assert found["call"].tolist() == expected["call"].tolist()


def test_three_classes_are_recalibrated():
    table = base_table(900, 300)
    table["y"] = np.where(table["y"], np.where(table["b"] > 0, "B", "C"), "A")
    model = li.run_study(table, "y", **QUICK).final_model()
    thinned = table[(table["y"] == "A") | (np.arange(900) % 3 == 0)]
    expected = model.recalibrate(thinned).predict_risk(thinned).sum(axis=0)
    np.testing.assert_allclose(expected, thinned["y"].value_counts().sort_index(), rtol=0.1)
    with pytest.raises(li.InputError, match="no cut-off"):
        model.with_cutoff("youden")


def test_what_recalibration_cannot_mend_is_refused(model):
    table = site(model, 1000)
    with pytest.raises(li.InputError, match="do not rise"):
        model.recalibrate(table.assign(y=1 - table["y"]))
    with pytest.raises(li.InputError, match="needs 10 patients"):
        model.recalibrate(table.assign(y=np.arange(1000) < 9))


def test_the_commands(model, tmp_path, capsys):
    old, new, newer, file = (str(tmp_path / name) for name in ("a", "b", "c", "site.csv"))
    model.save(old)
    (table := site(model, 1000)).to_csv(file, index=False)
    assert main(["recalibrate", old, file, "-o", new]) == 0
    assert main(["cutoff", new, "--rule", "risk=0.2", "-o", newer]) == 0
    assert li.load_model(newer).cutoff == 0.2
    risks = [m.predict_risk(table) for m in (li.load_model(newer), model.recalibrate(table))]
    np.testing.assert_allclose(*risks)
    assert main(["recalibrate", old, file, "-o", old]) == 2
    assert "would overwrite" in capsys.readouterr().err


def test_a_required_result_that_the_site_lacks_is_named():
    table = base_table(400, 100)
    model = li.run_study(table, "y", required="a", **QUICK).final_model()
    with pytest.raises(li.InputError, match="requires a"):
        model.recalibrate(table.assign(a=np.nan))


def test_the_reference_is_the_last_recalibrations(model, tmp_path):
    first, second = site(model, 600), site(model, 800, seed=2)
    new = model.recalibrate(first).with_cutoff("youden", second)
    made = li.load_model(new.save(tmp_path / "m.model")).provenance
    assert model.provenance.recalibration is None
    assert made.recalibration == made.updates[0]
    assert sum(made.reference_counts) == 600


def test_a_model_in_format_1_keeps_its_equivocal_zone_under_a_new_cutoff():
    old = li.load_model(Path(__file__).parents[1] / "storage/saved/format-1/simulated.model")
    new = old.with_cutoff("risk=0.6")
    assert (new.cutoff, new.equivocal_from) == (0.6, old.equivocal_from)
    assert new.equivocal_rule == old.equivocal_rule is not None
    with pytest.raises(li.InputError, match="by itself"):
        old.with_cutoff("youden")
