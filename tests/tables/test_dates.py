"""Dates with two-digit years, in simulated columns."""

from datetime import date, datetime, timedelta
from random import Random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labimbalance.tables import read_table
from labimbalance.tables.cells.dates import _days

ORDERS = {"day": "%d/%m/%y", "month": "%m/%d/%y", "year": "%y/%m/%d"}


def read(cells, heading="When", **options):
    return read_table(pd.DataFrame({heading: cells}), warn=False, **options)


def days(table):
    assert not table.problems
    return [str(moment.date()) for moment in table.data.iloc[:, 0]]


def test_a_lone_date_is_asked_about():
    assert "day-first or year-first" in read(["24/01/13"]).problems["When"]
    assert "dayfirst=False if the year is first" in read(["24/01/13"]).problems["When"]
    assert days(read(["24/01/13"], dayfirst=True)) == ["2013-01-24"]
    assert days(read(["24/01/13"], dayfirst=False)) == ["2024-01-13"]
    assert days(read(["02/01/13"], dayfirst=False)) == ["2013-02-01"]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("85/03/02", "2024-01-13"),
        ("24/2/3", "2024-01-13"),
        ("02/03/85", "2013-01-24"),
        ("2/3/13", "2013-01-24"),
        ("02/03/2013", "2013-01-24"),
    ],
)
def test_another_cell_settles_the_order(other, expected):
    assert days(read(["24/01/13", other]))[0] == expected


def test_a_slip_does_not_turn_days_into_years():
    cells = [f"{day}/01/24" for day in (*range(13, 25), 45)]
    assert "day-first or year-first" in read(cells).problems["When"]
    assert read(cells, dayfirst=True).data["When"][0] == pd.Timestamp("2024-01-13")


def test_the_first_of_each_month_is_not_taken_for_2001():
    assert read([f"{y}/{m:02}/01" for y in range(13, 25) for m in range(1, 13)]).problems


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(
    st.sampled_from(list(ORDERS)),
    st.sampled_from("/-."),
    st.sampled_from(["Collected", "Provdatum", "採取日", "x"]),
    st.dates(date(1995, 1, 1), date(2020, 1, 1)),
    st.sampled_from([10, 90, 400, 2000]),
    st.sampled_from([1, 3, 8, 100]),
)
def test_dates_are_read_rightly_or_asked_about(order, mark, heading, start, span, count):
    random = Random(f"{start}{span}{count}")
    true = [start + timedelta(random.randrange(span)) for _ in range(count)]
    cells = [f"{day:{ORDERS[order].replace('/', mark)}} 08:30" for day in true]
    table = read(cells, heading)
    if table.problems:
        assert "dayfirst" in table.problems[heading]
        assert count < 100 or span < 90
    else:
        assert days(table) == [str(day) for day in true]


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d/%m/%Y", "%Y-%m-%d %H:%M"])
def test_a_placeholder_beyond_the_range_of_nanoseconds_is_a_date(pattern):
    dates = [date(2024, 1, 31), date(1899, 12, 30), date(2999, 1, 1), date(9999, 12, 31)]
    table = read([day.strftime(pattern) for day in dates])
    assert days(table) == [*map(str, dates)]
    assert table.data["When"].dtype == "datetime64[us]"


@given(st.integers(1800, 9999), st.integers(0, 13), st.integers(0, 32))
def test_only_days_of_the_calendar_are_dates(year, month, day):
    found = _days(*np.array([[year], [month], [day]], float))[0].item()
    try:
        expected = datetime(year, month, day)
    except ValueError:
        expected = None
    assert found == expected
