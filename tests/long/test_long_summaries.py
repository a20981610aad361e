"""Windows and summaries, against plain pandas and against leaks. Every table is simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labimbalance.errors import InputError
from labimbalance.tables import join_outcomes, pivot_results, prepare_cohort, read_table
from labimbalance.tables.reshape import _history

quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)
START, HOUR, DAY = pd.Timestamp("2024-01-15 00:30"), pd.Timedelta("1h"), pd.Timedelta("1D")
EVERY = ["first", "last", "previous", "delta", "relative change", "rate", "slope", "min", "max"]
EVERY += ["mean", "count", "time since last"]
#: A patient, a test, the hour of collection, the hours until the report, and a result.
results = st.lists(
    st.tuples(
        st.sampled_from("PQ"),
        st.sampled_from("AB"),
        st.integers(0, 16).map(lambda step: 4 * step),
        st.sampled_from([0, 1, 7, 30]),
        st.integers(0, 300).map(lambda tenths: tenths / 10 + 0.05),
    ),
    min_size=4,
    max_size=30,
)


def export(rows):
    frame = pd.DataFrame(rows, columns=["MRN", "Test", "Collected", "Reported", "Result"])
    frame["Collected"] = START + HOUR * frame["Collected"]
    return frame.assign(Reported=frame["Collected"] + HOUR * frame["Reported"])


def stays(*rows):
    frame = pd.DataFrame(rows, columns=["MRN", "In", "Out"])
    return frame.assign(In=START + HOUR * frame["In"], Out=START + HOUR * frame["Out"])


def plain_summaries(rows, since, start, end, known_by):
    """One patient's results of one test, written as an analyst would."""
    rows = rows[rows["Collected"].between(since, end) & (rows["Reported"] <= known_by)]
    rows = rows[rows["Reported"] == rows.groupby("Collected")["Reported"].transform("max")]
    history = rows.groupby("Collected")["Result"].quantile(0.5, interpolation="lower")
    window = history[start:]
    found = dict.fromkeys(EVERY, np.nan) | window.agg(["min", "max", "mean", "count"]).to_dict()
    if len(window):
        last, when = window.iloc[-1], window.index[-1]
        found |= {"first": window.iloc[0], "last": last, "time since last": (end - when) / DAY}
    if len(window) and len(history) > 1:
        previous, days = history.iloc[-2], (when - history.index[-2]) / DAY
        found |= {"previous": previous, "delta": last - previous, "rate": (last - previous) / days}
        found["relative change"] = last / previous - 1
    if len(window) > 1:
        found["slope"] = np.polyfit((window.index - when) / DAY, window, 1)[0]
    return found


def check_row(row, frame, *bounds):
    own = frame[frame["MRN"] == row["MRN"]]
    expected = {
        f"{test} {summary}": value
        for test in "AB"
        for summary, value in plain_summaries(own[own["Test"] == test], *bounds).items()
    }
    if not expected["A count"] + expected["B count"]:
        expected["A count"] = expected["B count"] = np.nan
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True, abs=1e-9)


@quick
@given(results, st.lists(st.tuples(st.sampled_from("PQ"), st.integers(0, 50)), max_size=3))
def test_windows_agree_with_plain_pandas(rows, admissions):
    frame = export([("P", "A", 24, 0, 1.5), ("P", "B", 24, 0, 2.5), *rows])
    outcomes = stays(("P", 20, 99), *((who, at, 99) for who, at in admissions))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_history, "_PAIRS_AT_ONCE", 5)
        table = pivot_results(
            frame,
            time="Collected",
            outcomes=outcomes,
            near="In",
            outcome_time="Out",
            window=("0h", "24h"),
            look_back="16h",
            keep=EVERY,
        )
    assert len(table) == len(outcomes)
    for _, row in table.data.iterrows():
        at = row["In"]
        check_row(row, frame, at - 16 * HOUR, at, at + DAY, at + DAY)


@settings(quick, max_examples=6)
@given(results, st.sampled_from([None, 0, 24]))
def test_each_specimen_agrees_with_plain_pandas(rows, hours):
    frame = export([("P", "A", 24, 0, 1.5), ("P", "B", 24, 0, 2.5), *rows[:14]])
    window = {} if hours is None else {"window": (f"-{hours}h", "0h"), "look_back": "2D"}
    table = pivot_results(frame, time="Collected", each_specimen=True, keep=EVERY, **window)
    reported = frame.groupby(["MRN", "Collected", "Test"])["Reported"].min()
    reported = reported.groupby(["MRN", "Collected"]).max()
    assert len(table) == len(reported)
    for _, row in table.data.iterrows():
        at = row["Collected"]
        since, start = (START, START) if hours is None else (at - 2 * DAY, at - hours * HOUR)
        check_row(row, frame, since, start, at, reported[row["MRN"], at])


later_results = st.lists(
    st.tuples(
        st.sampled_from(["P", "Q", "R", "stranger"]),
        st.sampled_from(["Creatinine", "CREATININE", "Lactate", "Culture"]),
        st.integers(-20, 200),  # From the moment of prediction. An earlier one is reported late.
        st.sampled_from(["9100", "-999", "0", "<5", "1,5", "Positive", "cancelled", "7 g/L", ""]),
        st.sampled_from(["mg/dL", "mmol/L", "%", ""]),
        st.sampled_from(["Serum", "Urine", "Urin"]),
    ),
    max_size=40,
)


@quick
@given(later_results, st.randoms(), st.sampled_from(["last", EVERY]), st.booleans())
def test_nothing_after_the_moment_of_prediction_changes_anything(later, random, keep, own_columns):
    outcomes = stays(("P", 0, 99), ("Q", 30, 99), ("R", 5, 99)).assign(Died=[1, 0, 0])
    moments = {"P": 24, "Q": 54, "R": 29, "stranger": 0}
    known = [
        ("P", "Creatinine", 2, 1, "1.250", "mg/dL", "Serum"),
        ("P", "Creatinine", 20, 4, "150", "umol/L", "Serum"),
        ("Q", "Creatinine", 10, 1, "80", "umol/L", "Serum"),
        ("Q", "Creatinine", 31, 1, "<40", "umol/L", "Serum"),
        ("Q", "Culture", 40, 2, "Negative", "", "Serum"),
        ("R", "Culture", 6, 2, "Positive", "", "Serum"),
    ]
    rows = list(known)
    for who, test, hours, *rest in later:
        row = (who, test, moments[who] + hours, max(1, 1 - hours), *rest)
        rows.insert(random.randint(0, len(rows)), row)

    def pivoted(rows):
        frame = export([row[:5] for row in rows])
        frame[["Unit", "Specimen"]] = [row[5:] for row in rows]
        options = {"outcomes": outcomes}
        if own_columns:
            frame, options = outcomes.merge(frame), {"outcome": "Died"}
        options |= {"near": "In", "outcome_time": "Out", "window": (0, 1), "look_back": 7}
        return pivot_results(frame, time="Collected", keep=keep, **options)

    before, after = pivoted(known), pivoted(rows)
    pd.testing.assert_frame_equal(after.data, before.data)
    pd.testing.assert_frame_equal(after.columns, before.columns)
    assert repr(after.pivot) == repr(before.pivot)
    assert after.cautions == before.cautions


def one_patient(values, hours=None, **columns):
    hours = range(len(values)) if hours is None else hours
    when = [START + HOUR * hour for hour in hours]
    return pd.DataFrame(
        {"MRN": "P", "When": when, "Test": "Creatinine", "Result": values, **columns}
    )


def test_an_outcome_or_discharge_before_the_moment_is_left_out_and_counted():
    frame = pd.concat([one_patient([70, 80]).assign(MRN=who) for who in "PQRS"])
    outcomes = stays(("P", 0, 24), ("Q", 0, 23), ("R", 0, 99), ("S", 0, 99))
    outcomes["Died at"] = [pd.NaT, pd.NaT, START + 5 * HOUR, START + 50 * HOUR]
    options = {"outcome_time": "Died at", "discharge_time": "Out", "near": "In", "window": (0, 1)}
    table = pivot_results(frame, outcomes=outcomes, **options)
    assert table.data[["MRN", "Creatinine"]].to_numpy().tolist() == [["P", 80], ["S", 80]]
    assert "before the moment of prediction: 2 of 4 rows" in table.cautions[-1]
    assert table.log.query("change.str.endswith('left out')")["source_row"].tolist() == [2, 3]
    wide = frame.drop(columns="Test").rename(columns={"Result": "Creatinine"})
    assert join_outcomes(wide, outcomes, **options).data["MRN"].tolist() == ["P", "S"]


def test_units_censoring_comments_and_codes_come_before_the_arithmetic():
    frame = one_patient(
        ["<40", "1.0", "haemolysed", "100", "QNS"], Unit=["umol/L", "mg/dL", "", "umol/L", ""]
    )
    table = pivot_results(read_table(frame, censored="half"), keep=["min", "delta", "count"])
    assert table.data.iloc[0, 1:].tolist() == [20, 11.6, 3]
    assert table.columns["unit"].tolist()[1:3] == ["umol/L", "umol/L"]
    assert "doctors ordered" in table.cautions[0]
    assert pivot_results(one_patient([80, -999, 90]), keep="delta").data.iloc[0, 1] == 10
    assert pivot_results(one_patient([0.9, 1.2]), keep="delta").data.iloc[0, 1] == 0.3


def test_words_have_no_arithmetic():
    frame = one_patient(["Negative", "Positive", "pending"]).assign(Test="Culture")
    row = pivot_results(frame, keep=["last", "previous", "max", "count"]).data.iloc[0, 1:]
    assert row.to_dict() == {
        "Culture last": "Positive",
        "Culture previous": "Negative",
        "Culture count": 2,
    }


def test_results_of_one_day_need_an_order_only_where_it_matters():
    frame = one_patient([70, 90, 90, 80]).assign(When="2024-01-15")
    assert pivot_results(frame, keep=["max", "count"]).data.iloc[0, 1:].tolist() == [90, 3]
    with pytest.raises(InputError, match="file_order=True"):
        pivot_results(frame, keep=["delta"])
    assert pivot_results(frame, keep=["delta"], file_order=True).data.iloc[0, 1] == -10


@pytest.mark.parametrize("fraction", ["0s", "1us"])
def test_times_that_span_millennia_keep_their_order(fraction):
    frame = pd.concat([one_patient([1.5, 2.5, 9.5]).assign(MRN=who) for who in range(40)])
    frame["When"] = frame["When"].astype("datetime64[us]") + pd.Timedelta(fraction).as_unit("us")
    frame.loc[0, "When"] = pd.Timestamp("1001-01-01 10:00")
    frame.loc[2, "When"] = pd.Timestamp("9001-01-01 10:00")
    table = pivot_results(frame, each_specimen=True, window=(0, 0), look_back=9, keep=["last"])
    assert table.data["Creatinine last"].tolist() == [1.5, 2.5, 9.5] * 40


@pytest.mark.parametrize(
    ("heading", "waits", "expected"),
    [
        ("Befundzeit", [1, 1, 9], 80),
        ("Authorised", [1, 70, 70], 70),
        ("Befundzeit", [1, None, 9], 80),
        ("Entlassung", [200, 176, 152], 90),  # One time for the whole stay.
        ("Ordered", [-1, -1, -9], 90),
    ],
)
def test_a_reporting_time_is_found_by_how_it_follows_collection(heading, waits, expected):
    frame = one_patient([70, 80, 90], [0, 24, 48])
    frame[heading] = frame["When"] + pd.to_timedelta(pd.Series(waits, dtype=float), "h")
    options = {"time": "When", "outcomes": stays(("P", 0, 50)), "outcome_time": "Out"}
    assert pivot_results(frame, **options).data["Creatinine"][0] == expected
    assert pivot_results(frame, reported=False, **options).data["Creatinine"][0] == 90


def test_a_time_that_follows_by_days_is_asked_about():
    frame = one_patient([70, 80, 90], [0, 24, 48]).assign(Fertig=lambda x: x["When"] + 3 * DAY)
    with pytest.raises(InputError, match="reported='Fertig'"):
        pivot_results(frame, time="When", each_specimen=True)


def test_the_outcome_s_own_specimen_counts_until_the_outcome_is_reported():
    rows = [("P", "ALT", 5, 1, "90"), ("P", "HBsAg", 5, 3, "Positive"), ("P", "DNA", 5, 20, "7")]
    rows += [("P", "ALT", 6, 1, "999")]
    options = {"time": "Collected", "outcome_test": "HBsAg"}
    assert pivot_results(export(rows), **options).data.iloc[0].tolist() == ["P", 90, "Positive"]
    each = pivot_results(export(rows), each_specimen=True, **options).data
    assert each["ALT"].tolist() == [90, 999]
    assert each["HBsAg"].isna().tolist() == [False, True]
    assert "DNA" not in each


def test_each_specimen_gets_its_own_outcome_or_the_next_one():
    frame = one_patient([70, 80, 90], [0, 24, 48], Age=[59, 60, 60], Wrong=["no", "yes", "no"])
    own = pivot_results(frame, each_specimen=True, outcome="Wrong").data
    assert own[["Age", "Wrong"]].to_dict("list") == frame[["Age", "Wrong"]].to_dict("list")
    outcomes = stays(("P", 0, 30), ("P", 0, 10)).assign(Died=[1, 0])
    table = pivot_results(
        frame, each_specimen=True, outcomes=outcomes, outcome_time="Out", horizon=False
    )
    assert table.data[["Creatinine", "Died"]].to_numpy().tolist() == [[70, 0], [80, 1]]
    assert "1 of 3 specimens" in table.cautions[-1]
    with pytest.raises(InputError, match="'Wrong' differs between rows 1 and 2"):
        pivot_results(frame, outcome="Wrong")


def with_other_columns(is_wide=False, extra=None, **options):
    random, n = np.random.default_rng(0), 60
    wide = pd.DataFrame({"MRN": range(n), "ALT": random.lognormal(3, 1, n).round(1)})
    outcomes = wide[["MRN"]].assign(
        anchor_age=random.integers(20, 90, n),
        Kjønn=random.choice(["M", "F"], n),
        Ward=random.choice(["North", "South"], n),
        Destination=random.choice(["Home", "Hospice"], n),
        **{"Age at death": random.integers(20, 90, n), "Died": np.arange(n) % 2, **(extra or {})},
    )
    if is_wide:
        return join_outcomes(wide, outcomes, predictors="ward", **options)
    long = wide.melt("MRN", var_name="Test")
    return pivot_results(long, outcomes=outcomes, predictors="ward", **options)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"extra": {"ICU": np.arange(60) // 30}, "outcome": "died"}]
)
def test_the_outcome_table_s_other_columns_are_predictors_only_when_named(
    is_wide, options, tmp_path
):
    table = with_other_columns(is_wide, **options)
    merged = table.data.merge(table.data[["MRN"]])
    for each in (table, merged, read_table(table, censored="half"), table.save(tmp_path / "a.csv")):
        cohort = prepare_cohort(each, "Died")
        assert set(cohort.predictors) == {"ALT", "anchor_age", "Kjønn", "Ward"}
    assert "not named" in prepare_cohort(table, "Died").columns_left_out["Destination"]
    assert any("'Destination', 'Age at death'" in caution for caution in table.cautions)


def test_a_study_may_name_any_of_several_outcomes():
    table = with_other_columns(extra={"ICU": np.arange(60) // 30})
    assert not {"Died", "ICU"} & set(table.data)
    table.data = table.data[::-1][5:]
    for each in (table, read_table(table, censored="half")):
        cohort = prepare_cohort(each, "ICU")
        assert cohort.labels.tolist() == [1] * 25 + [0] * 30
        assert "Died" not in cohort.predictors
    table.data = table.data.reset_index(drop=True)  # The rows' labels now belong to others.
    with pytest.raises(InputError, match=r"no column.*ICU"):
        prepare_cohort(table, "ICU")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"near": "In", "window": ("24h", "0h")}, "a later end"),
        ({"near": "In", "window": ("0h",)}, "a start and an end"),
        ({"near": "In", "window": ("0h", "soon")}, "length of time"),
        ({"near": "In", "window": ("0h", "9D")}, "Every outcome or discharge came before"),
        ({"window": ("0h", "24h")}, "ends after the outcome"),
        ({"window": ("-30D", "0D"), "look_back": "7D"}, "no further back"),
        ({"keep": ["last", "delat"]}, "Did you mean 'delta'"),
        ({"keep": []}, "one summary or several"),
        ({"near": "In", "each_specimen": True}, "counts from each specimen"),
        ({"predictors": "Wrad"}, "predictors: there is no column"),
    ],
)
def test_what_cannot_be_meant_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        pivot_results(
            one_patient([70]), outcomes=stays(("P", 0, 50)), outcome_time="Out", **options
        )
