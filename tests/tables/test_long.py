import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labimbalance.errors import InputError
from labimbalance.tables import join_outcomes, pivot_results, prepare_cohort

EXPORT = """MRN,Collected,Test,Result,Units
007,2024-01-20,ALT,30,U/L
007,2024-01-01,ALT,<5,U/L
007,2024-01-10,alt ,190 H,IU/L
007,2024-01-12,ALT,haemolysed,
007,2024-01-10,NA,140,mmol/L
007,2024-01-11,HBsAg,Reactive,
007,2024-01-10,Creatinine,1.000,mg/dL
B2,2024-02-01,Creatinine,70.5,umol/L
B2,2024-02-01,ALT,22,U/L
B2,2024-02-02,HBsAg,Non-reactive,
B2,,ALT,999,U/L
C3,2024-02-01,Creatinine,60,umol/L
"""
OUTCOMES = pd.DataFrame(
    {
        "Patient ID": [7, "b2"],
        "Seen": ["2024-01-03", "2024-02-01"],
        "Diagnosed": ["2024-01-15", "2024-03-01"],
        "Cirrhosis": ["yes", "no"],
    }
)


@pytest.fixture
def export(read_text):
    return read_text(EXPORT)


def test_one_row_per_patient(export):
    table = pivot_results(export)
    assert list(table.data) == ["MRN", "ALT", "NA", "HBsAg", "Creatinine"]
    assert table.data["MRN"].tolist() == ["007", "B2", "C3"]
    np.testing.assert_array_equal(table.data["ALT"], [30, 22, np.nan])
    assert table.data["Creatinine"].tolist() == [88.4, 70.5, 60]
    assert pivot_results(export, keep="first").data["ALT"][0] == 5


def test_every_row_is_used_or_logged(export):
    table = pivot_results(export, outcomes=OUTCOMES, outcome_time="Diagnosed")
    dropped = table.log[table.log["column"].isna()]
    assert dict(zip(dropped["source_row"], dropped["change"], strict=True)) == {
        2: "result after the outcome or outside the window dropped",
        3: "repeat result not used",
        5: "row with no result dropped",
        12: "result with no time dropped",
        13: "result with no outcome dropped",
    }
    assert table.data.loc[:, "ALT":].count().sum() == len(export) - len(dropped)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [190, 22]),
        ({"keep": "first"}, [5, 22]),
        ({"keep": "first", "window": "10d"}, [190, np.nan]),
        ({"window": 10}, [190, np.nan]),
        ({"keep": "nearest", "near": "Seen"}, [5, 22]),
        ({"near": "Seen", "window": "48 hours"}, [5, 22]),
    ],
)
def test_repeats_and_windows(export, options, expected):
    table = pivot_results(export, outcomes=OUTCOMES, outcome_time="diagnosed", **options)
    np.testing.assert_array_equal(table.data["ALT"], expected)


def test_the_outcome_may_be_one_of_the_tests(export):
    cohort = prepare_cohort(pivot_results(export, outcome_test="hbsag"), "HBsAg")
    assert cohort.is_positive.tolist() == [True, False]
    assert cohort.predictors["ALT"].tolist() == [190, 22]


def test_tests_that_share_a_name_stay_apart(export):
    table = pivot_results(export, tests={"ALT": "X", "na": "X", "never run": "Y"})
    assert list(table.data) == ["MRN", "X (ALT)", "X (NA)"]


def test_episodes():
    frame = pd.DataFrame({"MRN": [1, 1, 2], "Visit": [1, 2, 1], "Test": "K", "Value": [4, 5, 6]})
    outcomes = pd.DataFrame({"MRN": [2, 1, 1], "Visit": [1, 2, 1], "Died": [1, 0, 0]})
    assert pivot_results(frame, episode="Visit").data["K"].tolist() == [4, 5, 6]
    assert pivot_results(frame, episode="Visit", outcomes=outcomes).data["K"].tolist() == [6, 5, 4]
    with pytest.raises(InputError, match="repeated"):
        pivot_results(frame)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"outcomes": OUTCOMES}, "outcome_time="),
        ({"outcomes": OUTCOMES.assign(**{"Patient ID": ["x", "y"]})}, "same identifiers"),
        ({"outcomes": pd.concat([OUTCOMES] * 2), "outcome_time": False}, "several rows"),
        ({"outcomes": OUTCOMES.assign(Seen="01/02/2024"), "outcome_time": "Seen"}, "dayfirst"),
        ({"outcome_test": "HBsAg", "window": "soon"}, "length of time"),
        ({"window": 3}, "time to count from"),
        ({"keep": "nearest"}, "near"),
    ],
)
def test_what_is_unclear_is_asked_for(export, options, message):
    with pytest.raises(InputError, match=message):
        pivot_results(export, **options)


def test_outcomes_join_a_wide_table():
    dates = ["2024-01-01", "2024-01-10", "2024-01-20", "2024-02-01", "2024-02-01"]
    wide = pd.DataFrame({"MRN": ["007"] * 3 + ["B2", "C3"], "Date": dates, "ALT": [1, 2, 3, 4, 5]})
    timed = join_outcomes(wide, OUTCOMES, outcome_time="Diagnosed").data
    assert timed[["ALT", "Cirrhosis"]].to_numpy().tolist() == [[2, "yes"], [4, "no"]]
    untimed = join_outcomes(wide, OUTCOMES[["Patient ID", "Cirrhosis"]])
    assert untimed.data["Cirrhosis"].tolist() == ["yes"] * 3 + ["no"]
    assert "after" in untimed.cautions[0]


events = st.lists(st.tuples(st.integers(1, 3), st.integers(0, 20)), max_size=12)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(events, events, st.sampled_from(["first", "last", "nearest"]), st.integers(0, 12))
def test_the_choice_agrees_with_a_plain_search(results, outcomes, keep, window):
    results, outcomes = [(1, 0), *results], [(1, 0), *outcomes]

    def frame(rows):
        days = pd.to_datetime([day for _, day in rows], unit="D")
        return pd.DataFrame({"MRN": [patient for patient, _ in rows], "Date": days})

    table = pivot_results(
        frame(results).assign(Test="Day", Value=[day for _, day in results]),
        outcomes=frame(outcomes).assign(Seen=lambda made: made["Date"] - pd.Timedelta(days=4)),
        outcome_time="Date",
        near="Seen",
        window=window + 4,
        keep=keep,
    )
    for (patient, end), chosen in zip(outcomes, table.data["Day"], strict=True):
        near = end - 4
        days = [
            d for who, d in results if who == patient and d <= end and abs(d - near) <= window + 4
        ]
        rank = {
            "first": lambda d: d,
            "last": lambda d: -d,
            "nearest": lambda d, at=near: (abs(d - at), d),
        }
        np.testing.assert_equal(chosen, min(days, key=rank[keep], default=np.nan))
