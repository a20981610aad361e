"""A table that stays encoded between steps gives what DataFrames would."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from tables_for_tests import mixed_table, split_outcome

import labimbalance as li
from labimbalance._core import handover
from labimbalance.pipeline import RecipePipeline


@pytest.fixture
def rows():
    X, y = split_outcome(mixed_table(200, 40, gaps=0.1))
    X = X.astype(dict.fromkeys(X.select_dtypes("number"), float)).rename(index="row {}".format)
    assert handover._survives_encoding(X)
    return X, y


@pytest.mark.parametrize(
    "slots",
    [
        {"balance": "downsize"},
        {"prepare": "one_hot", "scale": "minmax", "model": "knn"},
        {"balance": "smote", "scale": "normal_scores", "model": "spline_logistic"},
        {"balance": "multiple_downsize", "select": li.models.ForestSelector(3, n_estimators=10)},
        {"balance": "multiple_downsize", "model": "logistic"},
        {"impute": li.impute.SimpleImputer(add_indicator=True), "model": "c45"},
    ],
)
def test_the_scores_are_the_same(rows, slots, monkeypatch):
    X, y = rows
    quick = li.Recipe(**slots).build(random_state=0).fit(X, y).scores(X)
    monkeypatch.setattr(handover, "_takes_encoded", lambda step: False)
    plain = li.Recipe(**slots).build(random_state=0).fit(X, y).scores(X)
    np.testing.assert_allclose(quick, plain, atol=1e-9)


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_another_librarys_step_gets_the_table_with_its_labels_and_types(rows, output):
    X, y = rows
    seen, first = [], [li.impute.SimpleImputer(), li.sampling.Downsizer(random_state=0)]
    spy = FunctionTransformer(lambda table: seen.append(table) or table)
    steps = zip(["impute", "balance", "spy", "model"], [*first, spy, li.models.SVM()], strict=True)
    with sklearn.config_context(transform_output=output):
        RecipePipeline(list(steps)).fit(X, y)
    expected = first[1].fit_resample(first[0].fit_transform(X), y)[0]
    pd.testing.assert_frame_equal(seen[0], expected, check_categorical=False)


def test_errors_still_name_the_row_and_the_columns(rows):
    X, y = rows
    with pytest.raises(li.InputError, match=r"row row \d+, is empty"):
        li.Recipe(impute=None, balance="downsize").build().fit(X, y)
    fitted = li.Recipe(balance="multiple_downsize").build().fit(X, y)
    with pytest.raises(ValueError, match="same order"):
        fitted.scores(X.iloc[:, ::-1])


def test_part_of_a_built_pipeline_can_be_a_step(rows):
    X, y = rows
    X = X.select_dtypes("number")
    part = li.Recipe(scale=StandardScaler(), model="boosting").build(0)[-2:-1]
    nested, plain = (
        li.Recipe("Scaled", impute="median", scale=step, model="logistic").build(0).fit(X, y)
        for step in (part, StandardScaler())
    )
    np.testing.assert_allclose(nested.scores(X), plain.scores(X))
