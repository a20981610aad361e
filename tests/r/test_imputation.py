"""`mice` and `knn_imputation` beyond the cases in r_reference: R's own data, and R's faults."""

import pickle

import numpy as np
import pandas as pd
import pytest

import labimbalance.r as r
from labimbalance import InputError, read_table
from labimbalance.validation._cases import Case, Code, load_family
from labimbalance.validation._compare import compare, run_in_r
from labimbalance.validation._tables import reference_table

GAPS = reference_table("dmwr/gaps_mixed.csv")


def assert_same_as_mice(live_r, table, seed, **arguments):
    family, case = load_family("mice"), Case("", table, arguments, seed=seed)
    (difference,) = compare(family, case, run_in_r(family, case, live_r))
    assert difference.largest_difference == 0


@pytest.mark.parametrize("seed", [1, 123])
@pytest.mark.parametrize("name", ["airquality", "mice::nhanes", "mice::nhanes2"])
def test_mice_on_rs_own_tables(live_r, name, seed):
    table = pd.DataFrame(live_r.run(f"as.list({name})"))
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    assert_same_as_mice(live_r, table.mask(table.isna()), seed)


def test_mice_with_one_gap_in_a_factor_or_one_usable_value(live_r):
    table = GAPS.iloc[:80].assign(sex=lambda d: d["sex"].fillna("F").mask(d.index == 3))
    assert_same_as_mice(live_r, table, 1, m=2)
    rare = table.assign(urea=np.where(np.isin(table.index, [0, 70, 71]), table.index, np.nan))
    assert_same_as_mice(live_r, rare, 1, m=2, maxit=0, ignore=Code("seq_len(80) > 60"))


def test_mice_on_san_raffaele(live_r, real_data):
    table = read_table(real_data / "san_raffaele_covid.xlsx").data
    table["GENDER"] = table["GENDER"].mask(table.index % 9 == 0)
    assert_same_as_mice(live_r, table, 1, m=2)


def test_mice_fills_the_columns_that_r_leaves_and_disturbs_no_other():
    twice = (2 * GAPS["alt"]).mask(GAPS.index % 7 == 0)
    table = GAPS.assign(twice=twice, constant=np.where(twice.isna(), np.nan, 3))
    with pytest.warns(UserWarning, match="'twice', 'constant'"):
        filled = r.mice(table, m=2, seed=1).complete(2)
    assert filled[GAPS.columns].equals(r.mice(GAPS, m=2, seed=1).complete(2))
    assert (filled["constant"] == 3).all()
    assert filled["twice"][twice.isna()].corr(filled["alt"], "spearman") > 0.95


def test_mice_draws_from_the_session_stream():
    r.set_seed(5)
    assert r.mice(GAPS, 1).complete().equals(r.mice(GAPS, 1, seed=5).complete())


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (GAPS.assign(ferritin=np.nan), {}, "'ferritin' has no values"),
        (GAPS, {"method": "cart"}, "'cart' cannot impute"),
        (GAPS, {"method": ["pmm"]}, "each of the 7"),
        (GAPS, {"ignore": [True]}, "ignore has shape"),
        (GAPS, {"predictor_matrix": 1}, "Did you mean 'predictorMatrix'"),
    ],
)
def test_mice_names_what_it_cannot_do(table, options, message):
    with pytest.raises(InputError, match=message):
        r.mice(table, **options)


def test_knn_gives_the_label_that_the_neighbours_have():
    table = pd.DataFrame({"x": [0, 1, 2, 10, 11, 12, 11.5], "y": ["no"] * 3 + ["yes"] * 3 + [None]})
    assert r.knn_imputation(table.assign(constant=1), k=3).loc[6, "y"] == "yes"


def test_knn_without_scaling_survives_huge_distances_and_empty_rows():
    table = pd.DataFrame(
        {"x": [0, 1e6, 3e6, 9e5, None], "z": [0, 9, 0, 0, None], "y": [1, 2, 6, None, None]}
    )
    assert r.knn_imputation(table, k=2, scale=False)["y"].tolist() == [1, 2, 6, 2, 3]


def test_knn_without_scaling_weights_by_distance_in_the_columns_units():
    table = pd.DataFrame({"x": [0, 3, 50, 1], "sex": [*"FMFF"], "y": [10, 20, 0, None]})
    expected = np.average([10, 20], weights=np.exp([-1, -(5**0.5)]))
    assert r.knn_imputation(table, k=2, scale=False).loc[3, "y"] == pytest.approx(expected)


def test_knn_keeps_dmwrs_lopsided_factor_distance():
    table = pd.DataFrame({"ward": [*"acbc"], "x": [0, 1.5, 9, 0], "y": [1, 2, 3, None]})
    assert r.knn_imputation(table, k=1, scale=False).loc[3, "y"] == 2


def test_knn_names_what_it_cannot_do():
    with pytest.raises(InputError, match="complete rows"):
        r.knn_imputation(GAPS.iloc[:5])
    with pytest.raises(InputError, match="'age'"):
        r.knn_imputation(GAPS, distData=GAPS.drop(columns="age"))


def test_true_and_false_as_pandas_reads_them_with_gaps_are_a_factor():
    fasting = (GAPS["alt"] > GAPS["alt"].median()).astype("boolean").mask(GAPS.index % 5 == 0)
    typed, as_read = GAPS.assign(fasting=fasting), GAPS.assign(fasting=fasting.astype(object))
    assert r.knn_imputation(as_read).equals(r.knn_imputation(typed))
    assert r.mice(as_read, 1, 1, seed=1).complete().equals(r.mice(typed, 1, 1, seed=1).complete())


@pytest.mark.parametrize("gap", [None, np.nan])
def test_one_new_row_takes_its_factors_from_the_donors(gap):
    donors = pd.DataFrame(
        {
            "alt": np.arange(12.0),
            "fasting": [True, True, False] * 4,
            "site": pd.Categorical([30, 30, 10] * 4),
            "grade": pd.Categorical(["low", "nil", "nil"] * 4, ["nil", "low"], ordered=True),
        }
    )
    new = pd.DataFrame([{"alt": 5.5, "fasting": gap, "site": gap, "grade": gap}])
    filled = r.knn_imputation(new, 6, meth="median", distData=donors)
    assert filled.iloc[0].tolist() == [5.5, True, 30, "nil"]
    assert filled["grade"].dtype == donors["grade"].dtype
    assert r.knn_imputation(new.assign(site=20), 6, distData=donors)["site"].tolist() == [20]
    assert r.knn_imputation(new, 6, distData=donors).iloc[0].tolist() == [5.5, True, 30, "nil"]


def test_completed_tables_can_be_pickled():
    tables = r.mice(GAPS, 1, 1, seed=1)
    assert pickle.loads(pickle.dumps(tables)).complete().equals(tables.complete())


def test_mice_agrees_on_tied_donors_once_r_keeps_them_tied(live_r):
    rng = np.random.default_rng(0)
    results = pd.DataFrame(rng.lognormal(2, 1, (122, 2)).round(1), columns=["alt", "ast"])
    grade = pd.Categorical.from_codes(rng.integers(3, size=122), list("abc"), ordered=True)
    table = results.mask(rng.random(results.shape) < 0.1).assign(grade=grade)
    live_r.run('options(matprod = "internal"); 1')
    try:
        for seed in range(10):
            assert_same_as_mice(live_r, table, seed, m=2)
    finally:
        live_r.run('options(matprod = "default"); 1')
