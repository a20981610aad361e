import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from docx import Document
from sklearn.metrics import roc_auc_score
from tables_for_tests import base_table

import labimbalance as li

QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False}


@pytest.fixture(scope="module")
def model():
    table = base_table(4000, 400).assign(MRN=np.arange(4000))
    return li.run_study(table, "y", patient_id="MRN", **QUICK).final_model()


def test_outcomes_are_read_by_the_training_rule(model):
    new = base_table(300, 60, seed=1)
    words = np.where(new["y"], "POS", "Negative").astype(object)
    words[:3] = "Pending", "Indeterminate", "see Dr Smith"
    new.loc[3, ["a", "b"]] = np.nan
    found = model.evaluate(new.assign(y=words))
    assert found.rows_left_out == dict.fromkeys(
        ["untested", "equivocal", "outcome not recognised", "nearly empty"], 1
    )
    expected = roc_auc_score(new["y"][4:], model.predict_risk(new[4:]))
    assert found.metrics.loc["auc", "estimate"] == pytest.approx(expected)
    assert "has no 'MRN'" in found.cautions[0]
    with pytest.raises(li.InputError, match="No row has 'y' 1"):
        model.evaluate(new.assign(y=0))


def test_a_cut_off_outcome_keeps_its_cut_off_and_unit():
    table = base_table(300, 60)
    table["Titre (U/L)"] = np.where(table.pop("y"), "2.5", "<0.5")
    final = li.run_study(table, "Titre (U/L)", positive=">=1.6", **QUICK).final_model()
    table.loc[0, "Titre (U/L)"] = "<2"
    assert final.evaluate(table).rows_left_out == {"equivocal": 1}
    with pytest.raises(li.InputError, match="is in ukat/L"):
        final.evaluate(table.rename(columns={"Titre (U/L)": "Titre (ukat/L)"}))


def test_copies_of_a_patient_do_not_narrow_the_intervals(model):
    once = base_table(400, 80, seed=1).assign(MRN=np.arange(400))
    copies = pd.concat([once] * 9)

    def widths(table, **options):
        metrics = model.evaluate(table, **options).metrics
        return (metrics["high"] - metrics["low"])[["auc", "sensitivity", "calibration_intercept"]]

    np.testing.assert_allclose(widths(copies), widths(once), rtol=0.25)
    np.testing.assert_allclose(widths(copies.set_index("MRN")), widths(copies))
    assert (widths(copies, patient_id=False) < 0.6 * widths(once)).all()


def test_the_intercepts_interval_allows_for_chance_in_the_number_of_cases(model):
    new, rng = base_table(600, 60, seed=2), np.random.default_rng(0)
    risk = model.predict_risk(new)
    found = [model.evaluate(new.assign(y=rng.random(600) < risk)).metrics for _ in range(30)]
    ends = [metrics.loc["calibration_intercept"] for metrics in found]
    assert sum(end["low"] < 0 < end["high"] for end in ends) >= 26


def test_the_page_escapes_text_and_names_no_patient(tmp_path):
    table = base_table(300, 60).rename(columns={"a": "<script>"})
    table["MRN"] = [f"SECRET{i}" for i in range(300)]
    table["y"] = np.where(table["y"], "C", np.where(table["b"] > 0, "B", "A"))
    found = li.run_study(table, "y", patient_id="MRN", **QUICK).final_model().evaluate(table)
    for page in (found.report(tmp_path / "e.html").read_text("utf-8"), found._repr_html_()):
        assert "<script>" not in page
        assert "SECRET" not in page
        assert "60 “C”, from 300 patients" in page


def test_the_analyser_change_in_nhanes_shows_up(real_data):
    table = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz")
    earlier = table[table["cycle"] < "2017"].sample(frac=1, random_state=0)
    others = ["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"]
    final = li.run_study(earlier[:8000], "anti_hcv", exclude=others, **QUICK).final_model()
    assert not final.drift(earlier[8000:])["drifted"].any()
    drift = final.evaluate(table[table["cycle"] > "2017"]).drift
    leading = {"chloride_mmol_L": "lower", "ldh_U_L": "higher", "bilirubin_umol_L": "lower"}
    assert drift["reason"][:3].to_dict() == leading
    assert not drift.loc[["sex", "haemoglobin_g_dL"], "drifted"].any()


def test_a_gross_overprediction_leads_the_page(model, tmp_path):
    rare = base_table(5000, 100, seed=3)
    found = model.evaluate(rare)
    fold = found.predictions["risk"].sum() / 100
    page = BeautifulSoup(found.report(tmp_path / "page.html").read_text("utf-8"), "html.parser")
    assert page.h2.text == f"Recalibrate before use: the risks are {fold:.1f} times too high."
    assert "no clear fault" in repr(model.evaluate(base_table(4000, 400, seed=4)))
    assert "Do not use" in repr(model.evaluate(rare.assign(y=np.arange(5000) % 9 == 0)))
    words = Document(found.report(tmp_path / "page.docx")).paragraphs
    assert page.h2.text in [each.text for each in words]


def test_practice_subgroups_and_net_benefit_are_those_of_the_new_rows(model):
    new = base_table(2000, 200, seed=5).assign(Ward=np.resize(["East", "West"], 2000))
    found = model.evaluate(new, practice={"High a": "a > 1", "Low b": "-b"}, subgroups="Ward")
    rule, flagged = found.against_practice().loc["High a"], new["a"] > 1
    assert (rule["tests"], rule["cases"]) == (flagged.sum(), new["y"][flagged].sum())
    auc = found.against_practice().loc["Low b", "auc"]
    assert auc == pytest.approx(max(roc_auc_score(new["y"], x * new["b"]) for x in (1, -1)))
    east = found.subgroups().set_index("group").loc["East", "auc"]
    assert east == pytest.approx(roc_auc_score(new["y"][::2], model.predict_risk(new[::2])))
    called = model.predict_risk(new) >= 0.2
    benefit = (new["y"][called].sum() - (1 - new["y"])[called].sum() / 4) / 2000
    assert found.decision_curve(thresholds=0.2)["net_benefit"][0] == pytest.approx(benefit)


def test_the_studys_rules_follow_the_model_to_other_headings_and_units():
    def table(seed):
        rows = base_table(600, 120, seed=seed)
        return rows.assign(**{"Hb (g/dL)": (13 + rows.pop("a")).round(1), "Ward": rows["b"] > 0})

    rules = {"High Hb": "Hb > 14", "On the ward": "Ward == 1"}
    model = li.run_study(table(0), "y", exclude="Ward", practice=rules, **QUICK).final_model()
    ours = table(1)
    theirs = ours.assign(HGB=10 * ours["Hb (g/dL)"]).drop(columns=["Hb (g/dL)", "Ward"])
    found = model.evaluate(theirs, columns={"HGB": "Hb"}, units={"HGB": "g/L"})
    expected = model.evaluate(ours).against_practice().loc[["High Hb"]]
    pd.testing.assert_frame_equal(found.against_practice(), expected)
    assert "“On the ward” cannot be worked out" in found.cautions[-1]


def test_the_page_shows_no_result_of_one_patient(model, tmp_path):
    new = base_table(300, 60, seed=1)
    new["a"] = [1.2345] + [np.nan] * 299
    found = model.evaluate(new)
    page = BeautifulSoup(found.report(tmp_path / "e.html").read_text("utf-8"), "html.parser")
    row = page.find("h2", string="Drift by analyte").find_next("th", string=["a", "A"]).parent
    assert [cell.text for cell in row("td")][1:5] == ["–", "–", "0%", "–"]
    assert found.drift.loc["a", "new"] == 1.2345
    with pytest.raises(li.InputError, match="cannot be written"):
        found.report(tmp_path / "e.pdf")


def test_three_classes_have_a_page_that_gives_no_small_count_away(tmp_path):
    table = base_table(600, 200)
    table["y"] = np.where(table["y"], np.where(table["b"] > 0, "B", "C"), "A")
    three = li.run_study(table, "y", **QUICK).final_model()
    new = pd.concat(table[table["y"] == x][:n] for x, n in {"A": 300, "B": 40, "C": 3}.items())
    page = three.evaluate(new).report(tmp_path / "e.html").read_text("utf-8")
    text = BeautifulSoup(page, "html.parser").text
    assert "About 340 rows: 300 “A”, 40 “B”, <5 “C”" in text
    assert "343" not in text
    fold = three.predict_risk(new)[:, 2].sum() / 3
    assert f"Recalibrate before use: the risks of “C” are {fold:.1f} times too high" in text


def test_the_rows_of_a_recalibration_are_no_test_of_it(model):
    rows = base_table(400, 80, seed=1)
    local = model.recalibrate(rows)
    assert "these very rows" in local.evaluate(rows).cautions[-1]
    assert "these very rows" not in " ".join(local.evaluate(base_table(400, 80, seed=2)).cautions)


def test_sex_and_age_are_subgroups_whether_or_not_there_are_formulas(model):
    new = base_table(600, 120, seed=5)
    new = new.assign(Gender=np.resize(["F", "m", "M"], 600), Age=np.resize(range(20, 90), 600))
    plain, with_rule = model.evaluate(new), model.evaluate(new, practice={"High a": "a > 1"})
    assert list(plain.groups) == ["Gender", "Age"]
    pd.testing.assert_frame_equal(plain.groups, with_rule.groups)
