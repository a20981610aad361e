import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler

from labimbalance import InputError
from labimbalance.prepare import ColumnScaler, OneHot

NUMBERS = ["ALT", "age", "male"]


def test_one_hot_marks_levels_numbers_grades_and_keeps_gaps(mixed):
    coded = OneHot().fit_transform(mixed)
    wards = ["ward=ED", "ward=GP", "ward=ICU"]
    assert coded.columns.tolist() == ["ALT", *wards, "age", "male", "protein"]
    marks = pd.get_dummies(mixed["ward"], dtype=float).mask(mixed["ward"].isna(), axis=0)
    np.testing.assert_array_equal(coded[wards], marks)
    np.testing.assert_array_equal(coded["protein"], mixed["protein"].cat.codes.replace(-1, np.nan))
    pd.testing.assert_frame_equal(coded[NUMBERS], mixed[NUMBERS].astype(float))


def test_one_hot_matches_levels_by_label_and_refuses_new_ones(mixed):
    step = OneHot().fit(mixed)
    row = mixed.head(1)
    assert step.transform(row.assign(ward="ICU")).iloc[0, 1:4].tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="'ward', row P0, holds 'Theatre'"):
        step.transform(row.assign(ward="Theatre"))


def test_scaling_uses_the_training_rows_and_leaves_categories(mixed):
    train, new = mixed.iloc[:50], mixed.iloc[50:]
    known, numbers = train[NUMBERS].astype(float), new[NUMBERS].astype(float)
    standard = ColumnScaler().fit(train).transform(new)
    pd.testing.assert_frame_equal(standard[NUMBERS], (numbers - known.mean()) / known.std())
    pd.testing.assert_frame_equal(standard.drop(columns=NUMBERS), new.drop(columns=NUMBERS))
    ranged = ColumnScaler("minmax").fit(train).transform(new)
    expected = MinMaxScaler().fit(known).transform(numbers)
    np.testing.assert_allclose(ranged[NUMBERS], expected, atol=1e-12)


@pytest.mark.parametrize("method", ["standard", "minmax"])
def test_a_constant_or_empty_column_scales_to_zero(method):
    step = ColumnScaler(method).fit([[0.1, np.nan]] * 3)
    np.testing.assert_array_equal(step.transform([[50, 2]]), [[0, 0]])


def test_an_unknown_method_is_refused(mixed):
    with pytest.raises(InputError, match="Did you mean 'minmax'"):
        ColumnScaler("min-max").fit(mixed)
