"""Corrected, cancelled and late results, worked out by hand. Every table is simulated."""

import numpy as np
import pandas as pd
import pytest

from labimbalance.errors import InputError
from labimbalance.tables import pivot_results

START, HOUR = pd.Timestamp("2024-01-15 00:30"), pd.Timedelta("1h")


def export(*rows, **columns):
    """Each row has a test, the hours of its collection and report, and a result."""
    frame = pd.DataFrame(rows, columns=["Test", "Collected", "Reported", "Result"])
    times = {name: START + HOUR * frame[name] for name in ("Collected", "Reported")}
    return frame.assign(MRN="P", **times, **columns)


def ending(*hours, **columns):
    when = START + HOUR * pd.Series(hours)
    return {"outcomes": pd.DataFrame({"MRN": "P", "Out": when, **columns}), "outcome_time": "Out"}


def pivoted(frame, **options):
    return pivot_results(frame, time="Collected", **options)


@pytest.mark.parametrize("by_status", [False, True])
def test_a_result_counts_until_it_is_cancelled_and_again_once_it_is_corrected(by_status):
    rows = [("K", 0, 1, "4.1"), ("K", 5, 6, "9.9"), ("K", 5, 8, "Cancelled"), ("K", 5, 12, "4.4")]
    frame = export(*rows)
    if by_status:
        frame = frame.replace("Cancelled", "9.9")
        frame["Result status"] = ["Final", "Final", "entered-in-error", "Corrected"]
    expected = {7: 9.9, 8: 4.1, 12: 4.4}
    assert pivoted(frame, **ending(*expected)).data["K"].tolist() == [*expected.values()]
    for hour, value in expected.items():
        assert pivoted(frame, **ending(hour)).data["K"].tolist() == [value]
    log = pivoted(frame, **ending(9)).log
    assert log.query("change == 'cancelled result dropped'")["source_row"].tolist() == [2, 3]


def test_a_cancelled_status_needs_no_times():
    frame = export(("K", 0, 1, 4.1), ("K", 5, 6, 9.9), Status=["Final", "CANCELED"])
    assert pivoted(frame.drop(columns="Reported")).data["K"].tolist() == [4.1]


@pytest.mark.parametrize(
    ("row", "columns"),
    [
        (("K", 5, 8, "Cancelled: duplicate order"), {}),
        (("K", 5, 6, "Cancelled"), {}),
        (("Na", 5, 8, "Cancelled"), {}),
        (("K", 5, 8, "Cancelled"), {"Specimen": ["Serum", "Urine"]}),
        (("K", 5, 8, "see note"), {"Surgery status": "Cancelled"}),
    ],
)
def test_cancelling_something_else_leaves_a_result(row, columns):
    assert pivoted(export(("K", 5, 6, "4.4"), row, **columns), **ending(9)).data["K"][0] == 4.4


@pytest.mark.parametrize("revised", ["4.4", "Cancelled"])
def test_a_specimen_s_row_has_its_results_as_they_were_first_reported(revised):
    rows = [("K", 0, 1, "4.1"), ("K", 5, 6, "9.9"), ("K", 5, 20, revised), ("K", 30, 31, "4.0")]
    rows += [("Na", 5, 6, "pending"), ("Na", 5, 7, "140")]
    data = pivoted(export(*rows), each_specimen=True, keep=["last", "previous"]).data
    assert data["K last"].tolist() == [4.1, 9.9, 4.0]
    assert data["K previous"][2] == (4.4 if revised == "4.4" else 4.1)
    assert data["Na last"][1] == 140


@pytest.mark.parametrize("each_specimen", [False, True])
def test_correcting_the_outcome_lets_in_no_test_that_its_first_report_prompted(each_specimen):
    rows = [("ALT", 5, 6, "90"), ("HBsAg", 5, 7, "Positive"), ("DNA", 5, 20, "7")]
    frame = export(*rows, ("HBsAg", 5, 40, "Negative"))
    data = pivoted(frame, outcome_test="HBsAg", each_specimen=each_specimen).data
    assert data[["ALT", "HBsAg"]].iloc[0].tolist() == [90, "Negative"]
    assert "DNA" not in data


def test_a_specimen_reported_after_discharge_never_gets_the_next_stay_s_outcome():
    frame = export(("K", 0, 1, 4.1), ("K", 5, 30, 4.2), ("K", 900, 901, 4.3))
    table = pivoted(frame, each_specimen=True, horizon=False, **ending(10, 950, Died=[0, 1]))
    assert table.data[["K", "Died"]].to_numpy().tolist() == [[4.1, 0], [4.3, 1]]


def test_an_outcome_beyond_the_horizon_is_not_a_specimen_s():
    frame = export(("K", 0, 1, 4.1), ("K", 902, 903, 4.2), ("K", 940, 941, 4.3))
    options = {"each_specimen": True, "keep": ["previous"], **ending(950, Died=1)}
    table = pivoted(frame, horizon="48h", **options)
    assert table.data["K previous"].tolist() == [4.1, 4.2]
    assert "beyond the horizon: 1 of 3 specimens" in table.cautions[-1]
    assert len(pivoted(frame, horizon="1h", **options | ending(np.nan, Died=0))) == 3
    with pytest.raises(InputError, match="horizon='30D'"):
        pivoted(frame, **options)
    with pytest.raises(InputError, match="No specimen has an outcome within"):
        pivoted(frame, horizon="1h", **options)
