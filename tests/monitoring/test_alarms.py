"""What raises an alarm, and what does not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from monitored_rows import AST, QUICK, in_month, months, patients

import labimbalance as li

SAVED = Path(__file__).parents[1] / "storage" / "saved" / "format-1"


def test_the_table_agrees_with_the_scores(model):
    rows = months(3, 600)
    rows.loc[::3, "y"] = "Pending"
    rows.loc[5:24, AST] = np.nan
    table = model.monitor(rows.sample(frac=1, random_state=0), date="When").table
    assert table.index.tolist() == ["2024-01", "2024-02", "2024-03"]
    assert table["alarm"].dtype == bool
    first = rows[:600].join(model.score_table(rows[:600])[["risk", "call"]])
    known = first[first["y"] != "Pending"]
    is_case = known["y"] == "Positive"
    expected = {
        "rows": 600,
        "flag_rate": (first["call"] == "Positive").mean(),
        "incomplete": (first["call"] == "Incomplete").mean(),
        "outcomes": 400,
        "observed_over_expected": is_case.sum() / known["risk"].sum(),
        "ppv": is_case[known["call"] == "Positive"].mean(),
        f"{AST} median": first[AST].median(),
        "Potassium missing": first["Potassium"].isna().mean(),
    }
    assert table.iloc[0][list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("size", [8, 300])
def test_stable_periods_seldom_have_an_alarm(model, size):
    assert model.monitor(months(200, size), date="When").table["alarm"].mean() <= 0.05


def test_returning_patients_widen_the_limits(model):
    rows = months(100, 30)
    rows = rows.loc[rows.index.repeat(np.random.default_rng(0).geometric(0.2, len(rows)))]
    assert model.monitor(rows, date="When").table["alarm"].mean() <= 0.05
    assert model.monitor(rows, date="When", patient_id=False).table["alarm"].mean() > 0.5


def test_a_small_training_table_widens_the_limits(model):
    small = li.run_study(patients(150, 5), "y", patient_id="MRN", **QUICK).final_model(n_jobs=1)
    found = [each.monitor(months(3, 3000), date="When") for each in (model, small)]
    narrow, wide = (x.charts.query("chart == @AST").eval("high - low").iloc[0] for x in found)
    assert wide > 1.5 * narrow
    assert not found[1].table["alarm"].any()


def test_a_bias_is_named_with_the_calls_that_it_changes(model):
    rows = months(6, 1000)
    is_late = in_month(rows, 5, 6)
    biased = rows.assign(**{AST: rows[AST].mask(is_late, rows[AST] * 1.1)})
    found = model.monitor(biased, date="When")
    assert found.table["alarm"].tolist() == [False] * 4 + [True] * 2
    alarm = found.alarms[found.alarms["column"].notna()].iloc[-1]
    assert alarm[["column", "direction", "current"]].tolist() == [AST, "higher", True]
    assert alarm["bias"] == pytest.approx(0.1, abs=0.025)
    before, after = (model.score_table(x[-1000:])["call"] for x in (rows, biased))
    assert alarm["calls_changed"] == alarm["extra_flags"]
    assert alarm["calls_changed"] == pytest.approx((before != after).sum(), rel=0.3)
    assert "AST in 2024-06" in repr(found)
    earlier = model.monitor(biased[:5000], date="When")
    pd.testing.assert_frame_equal(earlier.table, found.table[:5])


def test_the_ewma_finds_a_small_lasting_shift(model):
    rows = months(12, 150)
    rows["Creatinine"] *= np.where(rows["When"] >= "2024-04-01", 1.05, 1)
    rules = model.monitor(rows, date="When").alarms.query("column == 'Creatinine'")["rule"]
    assert (rules == "EWMA").sum() >= 3


@pytest.mark.parametrize(
    ("column", "value", "chart"),
    [(AST, np.nan, f"{AST}, missing"), ("Ward", "ED", "Ward: ED"), ("Blasts", 5, "Blasts: not 0")],
)
def test_a_share_that_moves_is_an_alarm_that_then_clears(model, column, value, chart):
    rows = months(5, 600)
    rows.loc[in_month(rows, 3) & (rows.index % 2 == 0), column] = value
    found = model.monitor(rows, date="When")
    assert found.table["alarm"].tolist() == [False, False, True, False, False]
    assert not found.in_alarm
    changed = found.alarms.set_index("chart").loc[chart, "calls_changed"]
    before, after = (model.score_table(x[1200:1800])["call"] for x in (months(5, 600), rows))
    assert changed == pytest.approx((before != after).sum(), rel=0.3, abs=8)


def test_a_table_that_cannot_be_scored_is_an_alarm_from_the_start(model):
    rows = months(1, 100)
    rows[[AST, "Creatinine", "Potassium", "Blasts"]] = np.nan
    assert model.monitor(rows, date="When").table["reason"].tolist() == ["Not scored"]


def test_a_stated_unit_is_an_alarm_even_with_no_limits(model):
    rows = months(2, 200).astype({AST: object})
    rows.loc[:199, AST], rows.loc[300, AST] = np.nan, "0.4 ukat/L"
    found = model.monitor(rows, date="When", baseline="2024-01")
    assert "stated unit" in found.alarms["rule"].tolist()
    assert f"too few results to give limits for {AST}" in found.cautions[0]


def test_a_period_that_has_only_begun_clears_no_alarm(model):
    rows = months(4, 500)
    rows.loc[in_month(rows, 3), AST] *= 1.3
    assert model.monitor(rows[:1520], date="When").in_alarm
    assert not model.monitor(rows, date="When").in_alarm


def test_outcomes_may_be_absent_late_or_only_for_flagged_rows(model):
    rows = months(4, 1500)
    for without in (rows.drop(columns="y"), rows.assign(y=None)):
        table = model.monitor(without, date="When").table
        assert table["ppv"].isna().all()
        assert not table[["outcomes", "alarm"]].any(axis=None)
    flagged = rows.assign(y=rows["y"].where(model.score_table(rows)["call"] == "Positive"))
    table = model.monitor(flagged, date="When").table
    assert table["observed_over_expected"].between(0.75, 1.3).all()
    assert not table["alarm"].any()
    rows.loc[in_month(rows, 3) & (rows.index % 4 > 0), "y"] = "Negative"
    rows.loc[in_month(rows, 4), "y"] = ""
    found = model.monitor(rows, date="When")
    assert found.alarms["chart"].tolist() == ["PPV", "Observed over expected"]
    assert found.in_alarm


def test_a_change_of_unit_is_an_alarm_however_it_shows(model):
    rows = months(3, 200)
    is_new = in_month(rows, 3)
    unstated = rows.assign(Creatinine=rows["Creatinine"].mask(is_new, rows["Creatinine"] / 88.4))
    alarm = model.monitor(unstated, date="When").alarms.set_index("chart").loc["Creatinine"]
    assert alarm["period"] == "2024-03"
    assert "change of unit" in alarm["unit"]

    in_cells = rows.astype({AST: object})
    in_cells.loc[[590, 591], AST] = "0.42 ukat/L", "0.5 ukat/L"
    found = model.monitor(in_cells, date="When")
    assert found.alarms[["period", "rule"]].to_numpy().tolist() == [["2024-03", "stated unit"]]
    assert "ukat/L, but the model learned U/L" in " ".join(repr(found).split())
    assert "0.46" not in repr(found)

    renamed = rows.assign(**{"AST (ukat/L)": rows[AST] / 60}).drop(columns=AST)
    assert model.monitor(renamed, date="When").table["alarm"].all()
    converted = model.monitor(renamed, date="When", units={"AST (ukat/L)": "ukat/L"})
    assert not converted.table["alarm"].any()


def test_a_baseline_replaces_the_training_summary(model):
    rows = months(7, 500).drop(columns="y")
    rows[AST] *= np.select([in_month(rows, 1), in_month(rows, 7)], [1, 1.5], 1.25)
    assert model.monitor(rows, date="When").table["alarm"].iloc[1:].all()
    for baseline in [("2024-02", "2024-05"), (pd.Timestamp("2024-02-10"), "2024-05-31"), "2024-Q2"]:
        found = model.monitor(rows, date="When", baseline=baseline)
        assert found.table["alarm"].tolist() == [False] * 6 + [True]
    assert found.baseline == ("2024-04", "2024-05", "2024-06")
    for baseline, message in [("2019", "holds no rows"), ("May", "no period 'May'")]:
        with pytest.raises(li.InputError, match=f"{message}.*from '2024-01' to '2024-07'"):
            model.monitor(rows, date="When", baseline=baseline)


def test_a_baseline_shows_how_much_its_periods_vary(model):
    rows = months(40, 400).drop(columns="y")
    rows["Creatinine"] *= np.random.default_rng(0).normal(1, 0.04, 40).repeat(400)
    assert model.monitor(rows, date="When").table["alarm"].mean() > 0.2
    assert model.monitor(rows, date="When", baseline="2024").table["alarm"].mean() <= 0.05


def test_a_recalibrated_model_is_set_against_its_new_rows(model):
    rows = months(6, 600)
    rows[AST] *= 1.3
    assert not model.recalibrate(rows[:1800]).monitor(rows[1800:], date="When").table["alarm"].any()


def test_the_leading_analyte_gets_most_of_the_false_alarms(model):
    charts = model.monitor(months(1, 1000), date="When").charts.set_index("chart")
    reach = {
        name: (charts.loc[name, "high"] - charts.loc[name, "low"]) / model.reference[name].centre_sd
        for name in (AST, "Creatinine")
    }
    assert reach[AST] < 0.9 * reach["Creatinine"]


@pytest.mark.parametrize("name", ["simulated", "classes"])
def test_models_saved_in_format_1_are_monitored(name):
    old = li.load_model(SAVED / f"{name}.model")
    rows = li.simulate_hepatitis(300, 60).assign(Year=[2023, 2024] * 150)
    for column in old.columns:
        if column not in rows:
            rows[column] = np.nan
    found = old.monitor(rows, date="Year")
    assert found.table["rows"].tolist() == [150, 150]
    assert found.table.filter(like="flag_rate").notna().all(axis=None)


def test_three_classes_each_have_charts():
    rows = months(4, 500)
    rows["y"] = np.where(rows["Ward"] == "Liver", "C", np.where(rows["y"] == "Positive", "B", "A"))
    training = rows[:1000].drop(columns=["When", "Ward"])
    three = li.run_study(training, "y", patient_id="MRN", **QUICK).final_model(n_jobs=1)
    table = three.monitor(rows[1000:], date="When").table
    assert table.filter(regex="flag_rate|incomplete").sum(axis=1).tolist() == pytest.approx([1, 1])
    assert table["observed C"].sum() == (rows["y"][1000:] == "C").sum()


def test_nhanes_changed_its_analyser_in_2017(real_data):
    table = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz").dropna(subset="anti_hcv")
    table = table[["cycle", "ast_U_L", "creatinine_umol_L", "chloride_mmol_L", "anti_hcv"]]
    early = table[table["cycle"] < "2013"].drop(columns="cycle")
    fitted = li.run_study(early, "anti_hcv", **QUICK).final_model(n_jobs=1)
    alarms = fitted.monitor(table[table["cycle"] > "2013"], date="cycle").alarms
    worst = alarms.sort_values("calls_changed", ascending=False).iloc[0]
    assert worst[["period", "column", "direction"]].tolist() == ["2017-2018", "ast_U_L", "lower"]
