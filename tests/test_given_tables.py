"""Every entry treats a table alike: whichever library made it, and whatever is wrong with it."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance._core.arrow import as_pandas
from labimbalance._core.frames import TEXT

WHOLE = mixed_table(120, 40)
GAPPY = mixed_table(120, 40, gaps=0.05)
Y = WHOLE["y"].to_numpy()
RECIPE = li.Recipe(impute="median", model=LogisticRegression())
CLASSES = {"yes": Y == 1, "no": Y == 0}


def study_of(table):
    return li.run_study(table, "y", recipes=[RECIPE], cv=2, n_jobs=1, progress=False)


@pytest.fixture(scope="module")
def model():
    return study_of(GAPPY).final_model(n_jobs=1)


@pytest.fixture(params=["Arrow", "Polars"])
def convert(request):
    """To that library's table, with ALT as integers and urea as decimals."""

    def arrow(frame):
        table = pa.table({name: pa.array(x, from_pandas=True) for name, x in frame.items()})
        for name, kind in {"alt": pa.int32(), "urea": pa.decimal128(6, 1)}.items():
            column = table[name].cast(pa.string()).cast(kind)
            table = table.set_column(table.column_names.index(name), name, column)
        return table

    if request.param == "Arrow":
        return arrow
    polars = pytest.importorskip("polars")
    grades = polars.Enum(WHOLE["protein"].cat.categories.tolist())
    return lambda frame: polars.from_arrow(arrow(frame)).cast({"protein": grades})


def assert_same(found, expected):
    found, expected = (pd.DataFrame(x).astype(object) for x in (found, expected))
    assert found.columns.tolist() == expected.columns.tolist()
    found, expected = (x.where(x.notna(), None).to_numpy().tolist() for x in (found, expected))
    assert found == expected


def written(table, folder):
    return pd.read_csv(li.write_table(table, folder / "table.csv"))


READERS = {
    "read_table": lambda t, _: li.read_table(t).data,
    "run_study": lambda t, _: study_of(t).predictions,
    "table_one": lambda t, _: li.table_one(t, by="y"),
    "score_table": lambda t, model: model.score_table(t),
    "predict_risk": lambda t, model: model.predict_risk(t),
    "explain": lambda t, model: model.explain(t),
    "drift": lambda t, model: model.drift(t),
}
FUNCTIONS = {
    "r.svm": lambda t: li.r.svm("factor(y) ~ .", t).decision_values(t),
    "r.random_forest": lambda t: li.r.random_forest("factor(y) ~ .", t, ntree=5, seed=1).predict(t),
    "r.smote": lambda t: li.r.smote("y ~ .", t, seed=1),
    "r.knn_imputation": li.r.knn_imputation,
    "r.mice": lambda t: li.r.mice(t, m=1, maxit=1, seed=1).complete(),
    "describe_by_outcome": lambda t: li.stats.describe_by_outcome(t, CLASSES),
    "missing_by_outcome": lambda t: li.stats.missing_by_outcome(t, CLASSES),
    "drift_table": lambda t: li.stats.drift_table(li.stats.summarise_columns(t), t),
    "group_means": lambda t: li.stats.group_means(t, "ward"),
    "sample_rows": lambda t: li.datasets.sample_rows(t, "y", {0: 5, 1: 5}),
    "correlations": lambda t: li.plots.correlations(t).axes[0].images[0].get_array(),
    "impute_many": lambda t: li.impute.MICEImputer(random_state=0).impute_many(t, 2).complete(),
    "pipeline": lambda t: RECIPE.build().fit(t, Y).predict_proba(t),
}
ESTIMATORS = [
    li.impute.KNNImputer(),
    li.prepare.DropSparse(),
    li.prepare.OneHot(),
    li.discretize.ChiMergeDiscretizer(),
    li.sampling.SMOTE(random_state=0),
    li.models.SVM(),
    li.models.Blend([li.models.SVM(), li.models.SplineLogistic()]),
]


def through(estimator):
    def use(table):
        if hasattr(estimator, "fit_resample"):
            return clone(estimator).fit_resample(table, Y)[0]
        fitted = clone(estimator).fit(table, Y)
        return getattr(fitted, "transform", getattr(fitted, "decision_function", None))(table)

    return use


FUNCTIONS |= {type(each).__name__: through(each) for each in ESTIMATORS}
WITH_GAPS = {"r.knn_imputation", "r.mice", "impute_many", "KNNImputer", "pipeline", "drift_table"}


def table_for(name):
    return GAPPY if name in WITH_GAPS else WHOLE


@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_the_same_for_another_library(name, convert, model):
    assert_same(READERS[name](convert(GAPPY), model), READERS[name](GAPPY, model))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_gives_the_same_for_another_library(name, convert):
    table = table_for(name)
    assert_same(FUNCTIONS[name](convert(table)), FUNCTIONS[name](table))


def test_outcomes_may_be_a_column_of_another_library(convert):
    table, X = convert(WHOLE), WHOLE[["alt", "urea"]]
    expected = li.r.svm(X, WHOLE["ward"]).decision_values(X)
    assert_same(li.r.svm(table.select(["alt", "urea"]), table["ward"]).decision_values(X), expected)
    smote = li.sampling.SMOTE(random_state=0)
    assert smote.fit_resample(X, table["y"])[1].tolist() == smote.fit_resample(X, Y)[1].tolist()


def test_a_table_of_another_library_is_written(convert, tmp_path):
    assert_same(written(convert(GAPPY), tmp_path), written(GAPPY, tmp_path))


def test_nulls_change_no_value():
    table = pa.table(
        {
            "id": [2**60 + 1, None],
            "long_id": [Decimal(10**25 + 1), None],
            "flag": [True, None],
            "day": [date(9999, 12, 31), None],
            "text": pa.array(["nan", None], pa.string_view()),
            "nothing": [None, None],
        }
    )
    frame = as_pandas(table)
    assert frame.iloc[1].isna().all()
    first = [2**60 + 1, str(10**25 + 1), True, pd.Timestamp("9999-12-31"), "nan"]
    assert [frame[name][0] for name in frame.columns[:5]] == first
    assert frame["text"].dtype == TEXT


@given(st.lists(st.decimals(-(10**6), 10**6, places=4), min_size=1, max_size=5))
def test_a_decimal_is_the_float_that_its_text_gives(numbers):
    assert as_pandas(pa.array(numbers, pa.decimal128(12, 4))).tolist() == [*map(float, numbers)]


def test_a_frame_keeps_its_index_and_levels_through_arrow():
    frame = pd.DataFrame({"ward": pd.Categorical(["GP", "ED"], ["GP", "ICU", "ED"])}, ["a", "b"])
    back = as_pandas(pa.table(frame))
    assert (back.index.tolist(), back.columns.tolist()) == (["a", "b"], ["ward"])
    assert back["ward"].cat.categories.tolist() == ["GP", "ICU", "ED"]


@pytest.mark.parametrize("name", [*READERS, *FUNCTIONS])
def test_a_lazy_frame_is_collected(name, model):
    use = READERS.get(name, lambda t, _: FUNCTIONS[name](t))
    table = pytest.importorskip("polars").from_pandas(table_for(name))
    assert_same(use(table.lazy(), model), use(table, model))


@pytest.mark.parametrize("name", [*READERS, "correlations"])
def test_a_stream_is_read_only_once(name, model):
    use = READERS.get(name, lambda t, _: FUNCTIONS[name](t))
    assert_same(use(pa.table(WHOLE).to_reader(), model), use(WHOLE, model))


def test_analytes_are_found_among_the_headings_of_any_table(convert):
    assert li.tables.find_analytes(convert(WHOLE)) == li.tables.find_analytes(WHOLE) != {}


@pytest.mark.parametrize("kind", ["Int128", "Object"])
def test_a_type_that_arrow_lacks_is_refused(kind):
    polars = pytest.importorskip("polars")
    column = polars.Series("alt", [1, 2], getattr(polars, kind))
    for each in (column, column.to_frame()):
        with pytest.raises(li.InputError, match=f"'alt' has Polars' type {kind}"):
            as_pandas(each)


def test_only_a_table_is_written(tmp_path):
    with pytest.raises(li.InputError, match="not a list"):
        written([1, 2], tmp_path)
    with pytest.raises(li.InputError, match=r"not a LabTable\. Use its own save"):
        written(li.read_table(WHOLE), tmp_path)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_repeated_name_is_refused(name):
    with pytest.raises(li.InputError, match="two columns named 'alt'"):
        FUNCTIONS[name](table_for(name).rename(columns={"sodium": "alt"}))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_number_among_the_names_is_taken_or_refused(name):
    table = table_for(name).rename(columns={"sodium": 7})
    if name[0].isupper() or name in ("pipeline", "impute_many"):  # As scikit-learn refuses them.
        with pytest.raises(li.InputError, match=r"named 7, among.*rename\(columns=str\)"):
            FUNCTIONS[name](table)
    else:
        assert np.shape(FUNCTIONS[name](table)) == np.shape(FUNCTIONS[name](table_for(name)))


def with_huge(table, value=1.7e308):
    return table.assign(urea=table["urea"].mask(table.index.isin([3, 4]), value))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_huge_value_is_refused(name):
    with pytest.raises(li.InputError, match=r"'urea', row 3, holds 1.7e\+308, which is too large"):
        FUNCTIONS[name](with_huge(table_for(name)))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("kind", [float, TEXT])
def test_a_huge_value_stops_a_study_and_leaves_a_score_without_it(kind, model):
    table = with_huge(WHOLE, -1.7e308).astype({"urea": kind})
    for entry in ("run_study", "table_one"):
        with pytest.raises(li.InputError, match=r"'urea' holds -1.7e\+308, which is too large"):
            READERS[entry](table, model)
    for entry in ("predict_risk", "explain"):
        assert_same(READERS[entry](table, model), READERS[entry](with_huge(WHOLE, np.nan), model))
    assert np.isfinite(model.drift(table).loc["urea", "new"])


@pytest.mark.parametrize("name", [*READERS, *FUNCTIONS])
def test_a_table_and_what_was_made_of_it_never_change_each_other(name, model):
    original = GAPPY if name in READERS else table_for(name)
    table = original.copy()
    made = READERS[name](table, model) if name in READERS else FUNCTIONS[name](table)
    pd.testing.assert_frame_equal(table, original)
    before = pd.DataFrame(made).copy()
    overwrite(table)
    assert_same(made, before)


def overwrite(table):
    for position in range(table.shape[1]):
        table.iloc[:, position] = table.iloc[:, position].dropna().iloc[0]


def test_a_study_and_a_read_table_do_not_follow_their_source():
    table = GAPPY.assign(seen=pd.date_range("2024-01-01", periods=len(GAPPY)))
    read, expected = li.read_table(table), li.read_table(table.copy())
    study = study_of(read)
    overwrite(table)
    assert_same(read.data, expected.data)
    overwrite(read.data)
    for name, column in read.as_read.items():
        assert_same(column.values, expected.as_read[name].values)
    assert_same(study.cohort.predictors, study_of(expected).cohort.predictors)


@pytest.mark.parametrize(
    "estimator", [li.impute.KNNImputer(), li.impute.MICEImputer(random_state=0)], ids=str
)
def test_an_imputer_keeps_its_own_copy_of_the_donors(estimator):
    numbers = GAPPY.select_dtypes("float")
    table = pd.DataFrame(numbers.to_numpy(copy=True), columns=numbers.columns)  # One block.
    fitted = clone(estimator).fit(table)
    before = fitted.transform(numbers)
    overwrite(table)
    assert_same(fitted.transform(numbers), before)


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]"])
def test_a_single_precision_result_is_read_as_it_was_written(dtype, tmp_path):
    written = pd.DataFrame({"Potassium": [3.1, 5.7, None, 0.0003], "Sodium": [135.3, 140, 1, 2]})
    written.astype(dtype).to_parquet(tmp_path / "table.parquet")
    for source in (written.astype(dtype), tmp_path / "table.parquet"):
        pd.testing.assert_frame_equal(li.read_table(source).data, written, check_exact=True)
