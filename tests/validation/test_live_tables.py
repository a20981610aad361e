"""Live R on other seeds and tables than the report's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import labimbalance.r as r
from labimbalance.tables import prepare_cohort
from labimbalance.validation._cases import FAMILY_NAMES, Case, load_family
from labimbalance.validation._compare import compare, run_in_r
from labimbalance.validation._tables import (
    continuous_table,
    hold_out,
    own_table,
    routine_table,
    with_gaps,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(rows have a missing value|run against the decision)"
)


@pytest.fixture
def check(live_r):
    def assert_agrees(name, case):
        family = load_family(name)
        differences = compare(family, case, run_in_r(family, case, live_r))
        assert [each for each in differences if not each.passed] == []

    return assert_agrees


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(name, case, id=f"{name}: {case.name}")
        for name in FAMILY_NAMES
        for case in load_family(name).cases
        # R takes seconds over these models for 20 chains, so their recordings serve.
        if name != "native/mice" or case.arguments.get("method") == "norm"
    ],
)
def test_each_case_from_another_seed(live_r, check, name, case):
    family = load_family(name)
    if family.recordings and not live_r.version_of(family.package):
        pytest.skip(f"{family.package} is archived, and is not installed")
    check(name, replace(case, seed=case.seed // 2 + 100))


def some_rows(seed):
    outcome = ["hbsag", "stage"][seed % 2]
    table = routine_table(outcome).sample(120 + 7 * seed, random_state=seed)
    return table.sample(frac=1, axis=1, random_state=seed), outcome


def forest_case(table, outcome, seed, **arguments):
    is_exact = r.random_forest(hold_out(table)[0], outcome, ntree=1, **arguments).same_as_r
    extra = {"importance": seed % 3 == 0} if is_exact else {}
    return Case("", table, {"ntree": 15, **arguments, **extra}, outcome, seed, not is_exact)


@pytest.mark.parametrize("seed", range(30))
def test_forests(check, seed):
    options = [{}, {"nodesize": 30}, {"maxnodes": 5}, {"replace": False}, {"sampsize": 3}]
    check("random_forest", forest_case(*some_rows(seed), seed, **options[seed % 5]))


@pytest.mark.parametrize("seed", range(4))
def test_forests_of_factors_alone_where_some_trees_find_no_split(check, seed):
    table = routine_table()[["sex", "fasting", "hbsag"]]
    check("random_forest", forest_case(table, "hbsag", seed, sampsize=4))


def test_forest_without_the_rows_that_have_gaps(check):
    table = with_gaps(routine_table(), "alt", "ward")
    check("random_forest", forest_case(table, "hbsag", 1, na_action="na.omit"))


def test_a_default_weight_that_misses_one_is_exact_without_ties(check):
    table = continuous_table()

    def has_odd_weight(n_rows):
        counts = hold_out(table[:n_rows])[0]["hbsag"].value_counts()
        return (counts / counts.sum() * counts.sum() / counts != 1).any()

    sizes = [n_rows for n_rows in range(200, 400) if has_odd_weight(n_rows)]
    assert len(sizes) >= 5
    for n_rows in sizes[:5]:
        check("random_forest", Case("", table[:n_rows], {"ntree": 30}, seed=n_rows))


@pytest.mark.parametrize("seed", range(24))
def test_svms(check, seed):
    table, outcome = some_rows(seed)
    arguments = {
        "kernel": ["radial", "linear", "radial", "polynomial", "radial"][seed % 5],
        "cost": [0.5, 1, 8][seed % 3],
        "probability": seed % 4 < 2,
    }
    check("svm", Case("", table, arguments, outcome, seed))


@pytest.mark.parametrize(
    "columns", [["fasting", "age", "sex"], ["urine_protein", "ward"], ["alt"]], ids=str
)
def test_svm_factor_coding(check, columns):
    table = routine_table()
    check("svm", Case("", table.loc[table["ward"] != "ICU", [*columns, "hbsag"]]))


def test_svm_scales_only_the_chosen_columns(check):
    check("svm", Case("", continuous_table(), {"scale": [True, False, True, True, False, True]}))


@pytest.mark.parametrize("n_rows", [134, 141, 150, 161])  # 101 and 121 training rows meet an edge.
def test_tuning(check, n_rows):
    arguments = {"cost": [0.5, 1, 4], "probability": n_rows == 150}
    check("tune_svm", Case("", routine_table()[:n_rows], arguments, seed=n_rows))


def test_a_whole_script_on_one_stream(live_r):
    table = routine_table()
    expected = live_r.run(
        """set.seed(2024)
        rows <- sample(nrow(d), 0.7 * nrow(d))
        forest <- randomForest::randomForest(hbsag ~ ., d[rows, ], ntree = 20, sampsize = c(9, 9))
        risk <- predict(forest, d[-rows, ], type = "prob")[, 2]
        machine <- e1071::svm(hbsag ~ ., d[rows, ], probability = TRUE)
        list(risk, forest$confusion, randomForest::treesize(forest), machine$index, rnorm(2))""",
        d=table,
    )
    r.set_seed(2024)
    train = table.loc[r.sample(table.index, 0.7 * len(table))]
    forest = r.random_forest(train, "hbsag", ntree=20, sampsize=[9, 9])
    risk = forest.predict(table.drop(train.index), type="prob")["Positive"]
    machine = r.svm(train, "hbsag", probability=True)
    support = train.index.get_indexer(machine.index) + 1
    found = [risk, forest.confusion, forest.treesize(), support, r.rnorm(2)]
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-12)


def test_tied_votes_fall_as_in_r_from_one_call_to_the_next(live_r):
    table = routine_table()
    expected = live_r.run(
        """set.seed(3)
        fit <- randomForest::randomForest(hbsag ~ ., d, ntree = 2)
        list(predict(fit, d), predict(fit, d, "prob"), predict(fit, d),
             runif(1), predict(fit, d))""",
        d=table,
    )
    fit = r.random_forest(table, "hbsag", ntree=2, seed=3)
    first, shares, second = (fit.predict(table, type) for type in ("response", "prob", "response"))
    found = [first, shares, second, r.runif(1), fit.predict(table)]
    assert not first.equals(second)
    assert [np.asarray(each).tolist() for each in found] == expected


@pytest.mark.parametrize("seed", range(6))
def test_weighted_samples_with_equal_weights(check, seed):
    prob = np.random.default_rng(seed).integers(1, 4, 2 + 5 * seed).tolist()
    arguments = {"function": "sample", "x": len(prob), "prob": prob, "replace": seed % 2 == 0}
    check("random_numbers", Case("", arguments=arguments, seed=seed))


@pytest.fixture(scope="module")
def real_tables(real_data):
    nhanes = pd.read_csv(real_data / "nhanes_hepatitis.csv.gz")
    others = ["participant_id", "hbsag", "anti_hbc", "hcv_rna"]
    cohorts = {
        "nhanes": prepare_cohort(nhanes[::8], "anti_hcv", patient_id=False, exclude=others),
        "vienna": prepare_cohort(
            pd.read_csv(real_data / "vienna_bacteraemia.csv")[:3000],
            "BloodCulture",
            patient_id=False,
        ),
    }
    return {name: own_table(cohort) for name, cohort in cohorts.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["nhanes", "vienna"])
def test_real_tables(check, real_tables, name, seed):
    table = real_tables[name].sample(1200, random_state=seed)
    check("random_forest", forest_case(table, "outcome", seed))
    check("svm", Case("", table, {"class_weights": {"yes": 1 + 4 * seed}}, "outcome"))
    for case in load_family("native/auc").own_table_cases(table):
        check("native/auc", case)
