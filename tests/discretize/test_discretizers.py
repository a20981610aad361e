"""What holds for every discretizer."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from labimbalance import InputError
from labimbalance._core.checks import LARGEST
from labimbalance.discretize import ChiMergeDiscretizer, MDLPDiscretizer

each = pytest.mark.parametrize(
    "discretizer",
    [MDLPDiscretizer(), ChiMergeDiscretizer(), ChiMergeDiscretizer(variant="scorecardbundle")],
    ids=repr,
)


@pytest.fixture
def panel():
    """A simulated panel, in which ALT from 42 to 80 marks the cases."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "alt": np.tile(np.arange(10, 110, 2), 4),
            "hct": np.where(rng.random(200) < 0.2, np.nan, rng.normal(0.4, 0.05, 200).round(2)),
            "male": rng.integers(0, 2, 200),
            "ward": rng.choice(["ED", "GP", None], 200),
            "constant": 3.0,
            "empty": np.nan,
        },
        index=[f"P{i}" for i in range(200)],
    )
    return X, np.where(X["alt"].between(42, 80), "pos", "neg")


@pytest.mark.parametrize("discretizer", [MDLPDiscretizer(), ChiMergeDiscretizer()], ids=repr)
def test_intervals_are_readable_ordered_and_closed_above(discretizer, panel):
    X, y = panel
    fitted = clone(discretizer).fit(X, y)
    assert fitted.cut_points_["alt"].tolist() == [41, 81]
    new = fitted.transform(X[:5].assign(alt=[-5, 41, 41.01, 81, 9000]))["alt"]
    assert new.dtype == pd.CategoricalDtype(["≤ 41", "> 41 to 81", "> 81"], ordered=True)
    assert new.cat.codes.tolist() == [0, 0, 1, 1, 2]
    assert fitted.summary().loc["alt"].to_dict("list") == {"neg": [64, 0, 56], "pos": [0, 80, 0]}


@each
def test_gaps_and_categories_pass_through(discretizer, panel):
    X, y = panel
    fitted = clone(discretizer).fit(X, y)
    binned = fitted.transform(X)
    pd.testing.assert_frame_equal(binned.isna(), X.isna())
    pd.testing.assert_frame_equal(binned[["male", "ward"]], X[["male", "ward"]])
    assert set(binned["constant"]) == {"any value"}
    known = X["hct"].notna()
    without_gaps = clone(discretizer).fit(X[known], y[known])
    np.testing.assert_array_equal(fitted.cut_points_["hct"], without_gaps.cut_points_["hct"])


@each
def test_arrays_get_the_codes(discretizer, panel):
    X, y = panel
    X = X[["alt", "hct"]]
    codes = clone(discretizer).fit_transform(X, y).apply(lambda column: column.cat.codes)
    found = clone(discretizer).fit_transform(X.to_numpy(), y)
    np.testing.assert_array_equal(found, codes.where(codes >= 0))


@each
@given(
    rows=st.lists(st.tuples(st.integers(0, 40), st.integers(0, 2)), max_size=80),
    factor=st.sampled_from([0.01, 1 / 88.4, 17.1, 1e9]),
)
def test_units_and_row_order_change_nothing(discretizer, rows, factor):
    x, y = np.array([(0, 0), (20, 1), (40, 0), *rows]).T
    new = np.arange(-1, 42, 0.5)[:, None]
    expected = clone(discretizer).fit(x[:, None], y).transform(new)
    found = clone(discretizer).fit(x[::-1, None] * factor, y[::-1]).transform(new * factor)
    np.testing.assert_array_equal(found, expected)


@each
@given(st.lists(st.floats(-LARGEST, LARGEST), min_size=3, max_size=30, unique=True))
def test_every_interval_has_rows_and_a_name_of_its_own(discretizer, values):
    X, y = pd.DataFrame({"x": np.repeat(values, 20)}), np.repeat(np.arange(len(values)) % 2, 20)
    fitted = clone(discretizer).fit(X, y)
    counts = fitted.transform(X)["x"].value_counts(sort=False)
    assert counts.min() > 0
    assert counts.tolist() == fitted.summary().sum(axis=1).tolist()


def test_close_values_get_the_digits_that_part_them():
    X = pd.DataFrame({"x": np.repeat([1.0000001, 1.0000002, 1.0000003], 20)})
    binned = MDLPDiscretizer().fit_transform(X, np.repeat([0, 1, 0], 20))
    shown = float(binned["x"].cat.categories[0].removeprefix("≤ "))
    assert 1.0000001 <= shown < 1.0000002


@pytest.mark.parametrize(
    ("discretizer", "message"),
    [
        (MDLPDiscretizer(force="yes"), "force='yes' is not known"),
        (ChiMergeDiscretizer(95), "confidence must be between 0 and 1"),
        (ChiMergeDiscretizer(min_intervals=0), "min_intervals must be a whole number"),
        (ChiMergeDiscretizer(min_intervals=12), "max_intervals=10 is below min_intervals=12"),
        (ChiMergeDiscretizer(variant="scorecard"), "Did you mean 'scorecardbundle'"),
    ],
)
def test_bad_arguments(discretizer, message, panel):
    with pytest.raises(InputError, match=message):
        discretizer.fit(*panel)
