"""Monitoring, on simulated rows."""

import base64
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from docx import Document
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binom

import labimbalance as li
from labimbalance.cli import main
from labimbalance.scoring.monitor import _limits as limits
from labimbalance.stats import summarise_columns

AST = "AST (U/L)"
QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False, "n_jobs": 1}
SAVED = Path(__file__).parents[1] / "storage" / "saved" / "format-1"


def patients(n, seed):
    """Skewed and rounded results, one that is nearly always zero, and a category."""
    rng = np.random.default_rng(seed)
    ast = (25 * rng.lognormal(0, 0.3, n)).round()
    return pd.DataFrame(
        {
            "MRN": [f"P{seed}x{i:06}" for i in range(n)],
            AST: ast,
            "Creatinine": (80 * rng.lognormal(0, 0.2, n)).round(),
            "Potassium": np.where(rng.random(n) < 0.05, np.nan, rng.normal(4.1, 0.3, n).round(1)),
            "Blasts": rng.integers(1, 9, n) * (rng.random(n) < 0.04),
            "Ward": rng.choice(["ED", "GP", "Liver"], n),
            "y": np.where(rng.random(n) < expit(0.12 * ast - 5.4), "Positive", "Negative"),
        }
    )


def months(count, size, seed=1):
    rows = patients(count * size, seed)
    starts = pd.date_range("2024-01-01", periods=count, freq="MS").repeat(size)
    return rows.assign(When=starts + pd.to_timedelta(np.arange(len(rows)) % 28, "D"))


def in_month(rows, *numbers):
    return rows["When"].dt.month.isin(numbers)


@pytest.fixture(scope="module")
def model():
    return li.run_study(patients(4000, 0), "y", patient_id="MRN", **QUICK).final_model(n_jobs=1)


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


@pytest.mark.parametrize(
    "spell",
    [
        lambda when: when.dt.strftime("%d/%m/%Y %H:%M"),
        lambda when: when.dt.strftime("%b %d, %Y"),
        lambda when: when.dt.strftime("%Y-%m-%dT00:00:00+10:00"),
        lambda when: when.dt.tz_localize("Australia/Sydney"),
        lambda when: when.dt.strftime("%Y%m%d").astype(int),
        lambda when: (when - pd.Timestamp("1899-12-30")).dt.days,
        lambda when: when.dt.strftime("%Y%m%d0830"),
        lambda when: when.dt.date,
        lambda when: when.dt.to_period("M"),
        lambda when: when.dt.strftime("%b-%y"),
        lambda when: when.dt.strftime("%m/%Y"),
        lambda when: when.dt.strftime("%Y%m").astype(int),
    ],
)
def test_dates_are_read_however_they_are_spelt(model, spell):
    rows = months(3, 28)
    table = model.monitor(rows.assign(When=spell(rows["When"])), date="when").table
    assert table["rows"].to_dict() == {"2024-01": 28, "2024-02": 28, "2024-03": 28}


@pytest.mark.parametrize(
    "labels",
    [
        ["2009-2010", "2011-2012", "2013-2014"],
        ["2009-10", "2010-11", "2011-12"],
        [2019, 2020, 2021],
        ["Week 2", "Week 10", "Week 11"],
        ["2023-Q4", "2024-Q1", "2024-Q2"],
        ["2023-W52", "2024-W1", "2024-W10"],
        pd.Categorical(
            ["Before", "During", "After"], ["Unused", "Before", "During", "After"], True
        ),
    ],
)
def test_labels_are_periods_in_order_of_time(model, labels):
    rows = patients(30, 1).assign(When=pd.Series(labels).repeat(10).array)[::-1]
    assert model.monitor(rows, date="When").table.index.tolist() == [*map(str, labels)]


def test_empty_periods_stay_and_bad_dates_are_counted(model):
    rows = months(4, 200).query("When.dt.month != 2")
    by_week = model.monitor(rows.set_index("When"), date="When", every="week").table
    assert by_week.index[[0, -1]].tolist() == ["2024-W01", "2024-W17"]
    rows["When"] = rows["When"].dt.strftime("%Y-%m-%d")
    rows.loc[:3, "When"] = "", "unknown", "2024-13-45", "1900-01-01"
    found = model.monitor(rows, date="When")
    assert found.table["rows"].tolist() == [196, 0, 200, 200]
    assert found.rows_left_out == 4
    assert not found.table["alarm"].any()
    assert "There are no rows for 2024-02." in found.cautions


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"date": "Whne"}, "Did you mean 'When'"),
        ({"date": "Ward"}, "neither dates nor periods"),
        ({"date": "Potassium"}, "neither dates nor periods"),
        ({"date": "Blank"}, "neither dates nor periods"),
        ({"date": "Either"}, "day-first or month-first.*dayfirst=True"),
        ({"date": "When", "every": "monthly"}, "Did you mean 'month'"),
        ({"date": "When", "variation": -1}, "from 0 to 1"),
        ({"date": "When", "baseline": "2024-01"}, "20 patients, and needs 50"),
    ],
)
def test_bad_arguments_are_named(model, options, message):
    rows = months(2, 20).assign(Either=["01/02/2024", "02/03/2024"] * 20, Blank=None)
    with pytest.raises(li.InputError, match=message):
        model.monitor(rows, **options)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_page_holds_no_patient_and_no_small_count(model, tmp_path):
    rows = months(3, 300)[:603]
    rows.loc[in_month(rows, 2), "y"] = ["Positive"] * 2 + [None] * 280 + ["Negative"] * 18
    rows.loc[600:, AST] = 7777
    found = model.monitor(rows, date="When")
    page = found.report(tmp_path / "m.html", title="<b>QC").read_text(encoding="utf-8")
    pictures = [base64.b64decode(x).decode() for x in re.findall(r'base64,([^"]+)', page)]
    assert any("AST, U/L" in picture for picture in pictures)
    for text in (re.sub(r'base64,[^"]+', "", page), repr(found), found._repr_html_()):
        assert not re.search(r"P1x0|7,?777|<b>QC", text)
    assert re.search(r"2024-02 +300 .* \* +–\n2024-03 +<5( +[*–])+\n", repr(found))
    points = found.plot("observed over expected").axes[0].lines[1].get_ydata()
    assert np.isnan(points).tolist() == [False, True, True]
    assert found.table["observed"].iloc[1] == 2


def test_subtraction_gives_no_small_count_away(model):
    rows = months(2, 100).assign(Ward=["ED"] * 60 + ["GP"] * 37 + ["Liver"] * 3 + ["ED", "GP"] * 50)
    axes = model.monitor(rows, date="When").plot(["Ward: ED", "Ward: GP", "Ward: Liver"]).axes
    shown = [each.lines[1].get_ydata() for each in axes[::2]]
    np.testing.assert_array_equal(shown, [[0.6, 0.5], [np.nan, 0.5], [np.nan, 0]])


def test_a_word_file_names_a_recalibration_as_the_reference(model, tmp_path):
    rows = months(2, 400)
    found = model.recalibrate(rows).monitor(rows, date="When")
    document = Document(found.report(tmp_path / "m.docx"))
    assert len(document.inline_shapes) > 1
    assert "recalibration on" in document.element.xml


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


def test_the_commands_exit_status_tells_of_a_current_alarm(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(li.Monitoring, "report", lambda self, path, title: path)
    model.save("m.model")
    rows = months(3, 300)
    rows.loc[in_month(rows, 2), AST] *= 1.4
    rows[:600].to_csv("february.csv", index=False)
    rows.to_csv("march.csv", index=False)

    def run(file, *more):
        return main(["monitor", "m.model", file, "--date", "When", *more])

    assert run("february.csv", "--alarms", "alarms.csv", "--table", "table.csv") == 3
    assert AST in pd.read_csv("alarms.csv")["column"].tolist()
    assert "february-monitoring.html" in capsys.readouterr().out
    assert run("march.csv") == 0
    assert run("march.csv", "--any-period") == 3
    assert run("march.csv", "--baseline", "2020-01") == 2
    assert "--baseline" in capsys.readouterr().err


@given(st.integers(5, 5000), st.floats(1e-4, 1 - 1e-4))
def test_limits_hold_the_exact_binomial_tails(size, share):
    """With a reference that is known exactly, and no variation, the count is binomial."""
    tally = limits.Tally.of(np.zeros(size), np.zeros(size, np.intp), None, 1)
    points = limits.control_chart(tally, limits.Reference(share, 1e12, 0), np.ones(1, bool), 0.002)
    low, high = points["low"][0] * size, points["high"][0] * size
    assert low <= share * size <= high
    assert binom.cdf(np.ceil(low) - 1, size, share) + binom.sf(high, size, share) <= 0.0025


@given(st.integers(0, 1000), st.integers(0, 2))
def test_a_summary_gives_the_winsorised_mean_and_sd(seed, places):
    values = np.random.default_rng(seed).lognormal(0, 1, 2000).round(places)
    held = values.clip(*np.quantile(values, [0.1, 0.9]))
    found = summarise_columns(pd.DataFrame({"x": values}))["x"].winsorised
    assert found == pytest.approx((held.mean(), held.std()), rel=0.05)


def test_nhanes_changed_its_analyser_in_2017(real_data):
    table = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz").dropna(subset="anti_hcv")
    table = table[["cycle", "ast_U_L", "creatinine_umol_L", "chloride_mmol_L", "anti_hcv"]]
    early = table[table["cycle"] < "2013"].drop(columns="cycle")
    fitted = li.run_study(early, "anti_hcv", **QUICK).final_model(n_jobs=1)
    alarms = fitted.monitor(table[table["cycle"] > "2013"], date="cycle").alarms
    worst = alarms.sort_values("calls_changed", ascending=False).iloc[0]
    assert worst[["period", "column", "direction"]].tolist() == ["2017-2018", "ast_U_L", "lower"]
