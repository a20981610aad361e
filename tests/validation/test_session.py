import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labimbalance.validation import RError, RSession, _session


@pytest.fixture(scope="module", params=["as installed", "without rpy2"])
def live_r(live_r, request):
    if request.param == "as installed":
        yield live_r
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_session, "find_spec", lambda _: None)
        with RSession() as session:
            assert "Rscript" in session._process.args[0]
            yield session


def test_every_kind_of_column_reaches_r_with_its_gaps(live_r):
    table = pd.DataFrame(
        {
            "ALT (µkat/L)": [0.1 + 0.2, np.nan],
            "count": pd.array([3, None], "Int64"),
            "flag": pd.array([True, None], "boolean"),
            "ward": pd.Categorical(["NA", None], ["ED", "NA"]),
            "grade": pd.Categorical(["++", None], ["+", "++"], ordered=True),
        }
    )
    seen = live_r.run(
        "list(kinds = sapply(d, function(x) class(x)[1]), gaps = is.na(d), first = d[1, ])", d=table
    )
    assert seen["kinds"] == ["numeric", "numeric", "logical", "factor", "ordered"]
    assert seen["gaps"] == [[0] * 5, [1] * 5]
    assert seen["first"] == dict(zip(table, [[0.1 + 0.2], [3], [1], ["NA"], ["++"]], strict=True))


def test_gaps_come_back_as_gaps(live_r):
    numbers, labels = live_r.run('list(c(1L, NA), factor(c("a", NA)))')
    assert math.isnan(numbers[1])
    assert labels == ["a", None]


def test_the_session_outlives_an_error_and_printing(live_r):
    with pytest.raises(RError, match="no such analyte"):
        live_r.run('stop("no such analyte")')
    assert live_r.run('print("noise"); system("echo noise"); 1 + 1') == [2]


def test_versions(live_r):
    assert live_r.version_of("base") == live_r.r_version
    assert live_r.version_of("absent") is None


def test_a_missing_r_is_an_error_with_a_reason(live_r, monkeypatch, tmp_path):
    monkeypatch.setenv("R_HOME", str(tmp_path))
    with pytest.raises(RError, match=tmp_path.name):
        RSession()


def test_an_r_that_stops_is_an_error_with_its_last_words(live_r):
    with RSession() as session:
        with pytest.raises(RError, match="out of memory"):
            session.run('message("out of memory"); quit()')
        with pytest.raises(RError, match="R stopped"):
            session.run("1")


@given(
    st.lists(st.floats(allow_subnormal=False), max_size=4),
    st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), min_size=1),
)
def test_numbers_and_text_come_back_unchanged(live_r, numbers, text):
    table = pd.DataFrame({text: np.array(numbers, float)})
    found = live_r.run("d", d=table)
    assert list(found) == [text]
    np.testing.assert_array_equal(found[text], numbers)
