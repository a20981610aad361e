"""How rows are put into periods."""

import pandas as pd
import pytest
from monitored_rows import months, patients

import labimbalance as li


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
