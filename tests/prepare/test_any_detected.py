import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labimbalance import InputError, read_table
from labimbalance.prepare import AnyDetected, DropSparse

POSITIVES = ["Positive", "POS", " detected ", "REACTIVE", "+ve", "Yes", "1", 1, 1.0, True]
NEGATIVES = ["negative", "Not Detected", "not_detected", "Non-reactive", "-ve", "0.0", 0, False]
GAPS = [None, np.nan, pd.NA, "", " "]


@pytest.fixture
def panel():
    return pd.DataFrame(
        {
            "flu": pd.Categorical(["Detected", "Not detected", None, None]),
            "smoker": ["yes", "no", "yes", "yes"],
            "RSV": ["negative", None, "NEGATIVE", None],
            "strep": [0, 0, 1, np.nan],
        },
        index=list("abcd"),
    )


@given(st.lists(st.tuples(*[st.sampled_from(POSITIVES + NEGATIVES + GAPS)] * 3), min_size=1))
def test_any_positive_wins_and_no_result_is_a_gap(rows):
    def expected(row):
        words = [cell for cell in row if not pd.isna(cell) and str(cell).strip()]
        return any(word in POSITIVES for word in words) if words else np.nan

    table = pd.DataFrame(rows, columns=list("abc"), dtype=object)
    merged = AnyDetected(list("abc")).fit_transform(table)["any_detected"]
    np.testing.assert_array_equal(merged, [expected(row) for row in rows])


def test_by_default_only_columns_worded_as_tests_are_merged(panel):
    before = panel.copy()
    step = AnyDetected().fit(panel)
    expected = panel[["smoker", "strep"]].assign(any_detected=[1, 0, 0, np.nan])
    pd.testing.assert_frame_equal(step.transform(panel), expected)
    pd.testing.assert_frame_equal(panel, before)
    assert step.merged_ == ["flu", "RSV"]
    assert step.get_feature_names_out().tolist() == expected.columns.tolist()


def test_an_array_is_merged_by_position():
    merged = AnyDetected([0, 2]).fit_transform(np.array([[0, 5, 1], [0, 6, np.nan]]))
    np.testing.assert_array_equal(merged, [[5, 1], [6, 0]])


@pytest.mark.parametrize("label", ["Equivocal", "not positive", 2, -1, 0.5, 10.0])
def test_other_labels_are_refused_until_placed(panel, label):
    odd = panel.assign(RSV=["negative", label, None, None])
    fitted = AnyDetected().fit(panel)
    for attempt in (fitted.transform, AnyDetected().fit):
        with pytest.raises(InputError, match=f"'RSV', row b, holds '{label}'"):
            attempt(odd)
    assert AnyDetected(positive=[label]).fit_transform(odd).loc["b", "any_detected"] == 1
    assert AnyDetected(negative=label).fit_transform(odd).loc["b", "any_detected"] == 0


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (AnyDetected(["rsv"]), "Did you mean 'RSV'"),
        (AnyDetected([]), "columns is empty"),
        (AnyDetected(name="smoker"), "already has a column 'smoker'"),
        (AnyDetected(positive=["Weak"], negative=["weak"]), "in both"),
    ],
)
def test_bad_arguments_are_named(panel, step, message):
    with pytest.raises(InputError, match=message):
        step.fit(panel)


def test_finding_nothing_is_said(panel):
    with pytest.warns(UserWarning, match="none is merged"):
        result = AnyDetected().fit_transform(panel[["smoker"]])
    pd.testing.assert_frame_equal(result, panel[["smoker"]])


def test_the_outlier_smote_papers_13_percent(real_data):
    table = read_table(real_data / "einstein_covid.xlsx").data
    table = DropSparse().fit_transform(table.drop(columns=["Patient ID", "SARS-Cov-2 exam result"]))
    step = AnyDetected().fit(table)
    assert round(100 * (step.transform(table)["any_detected"] == 1).mean()) == 13


def test_it_knows_the_spellings_that_the_reader_knows():
    table = pd.DataFrame({"flu": ["Positivo", "négatif", "Neg.", "Target not detected"]})
    assert AnyDetected().fit_transform(table)["any_detected"].tolist() == [1, 0, 0, 0]
    with pytest.raises(InputError, match="holds '-'"):
        AnyDetected().fit(pd.DataFrame({"flu": ["Positive", "-"]}))
