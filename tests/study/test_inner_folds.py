"""The default design: shared inner fits, and folds and repeats that scale with the table."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import KFold, RepeatedStratifiedKFold, StratifiedKFold

import labimbalance as li
from labimbalance.study.splits import Split, describe_inner, inner_trainings

LOGISTIC = li.Recipe(model="logistic")


def patients_and_splits(n_cases, n_others, rows_each=1, folds=5, repeats=1, seed=0):
    classes = np.random.default_rng(seed).permutation(np.arange(n_cases + n_others) < n_cases)
    patients = np.repeat(np.arange(len(classes)), rows_each)
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=seed)
    splits = [
        Split(*(np.flatnonzero(np.isin(patients, part)) for part in parts))
        for parts in splitter.split(classes, classes)
    ]
    return splits, classes[patients].astype(int), patients


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.integers(10, 40),
    st.integers(1, 3),
    st.integers(2, 10),
    st.integers(1, 2),
    st.integers(1, 40),
)
def test_no_inner_fit_sees_a_patient_that_it_is_judged_on(cases, rows_each, folds, repeats, enough):
    splits, labels, patients = patients_and_splits(cases, 60, rows_each, folds, repeats)
    held_out = [[] for _ in splits]
    for rows, tests in inner_trainings(splits, labels, patients, 0, enough):
        for place, test in tests.items():
            assert sorted([*rows, *test]) == splits[place.split].train.tolist()
            assert not np.isin(patients[test], patients[rows]).any()
            held_out[place.split] += test.tolist()
    for (train, _), rows in zip(splits, held_out, strict=True):
        assert len(set(rows)) == len(rows)
        assert len(rows) == len(train) or np.bincount(labels[rows]).min() >= enough * rows_each


@pytest.mark.parametrize(
    ("n_cases", "folds", "repeats", "n_fits", "words"),
    [
        (50, 5, 1, 10, "4 inner folds, each about 25% of it,"),
        (50, 5, 2, 20, "4 inner folds, each about 25% of it,"),
        (50, 10, 1, 30, "3 inner folds, each about 33% of it,"),
        (1000, 5, 1, 6, "2 inner folds, each about 25% of it,"),
        (2000, 5, 1, 3, "1 inner fold, about 25% of it,"),
        (2000, 3, 1, 3, "1 inner fold, about 33% of it,"),
    ],
)
def test_inner_fits_are_shared_and_stop_at_enough_cases(n_cases, folds, repeats, n_fits, words):
    trainings = inner_trainings(*patients_and_splits(n_cases, 3000, 1, folds, repeats), 0)
    assert (len(trainings), describe_inner(trainings)) == (n_fits, words)


def test_unstratified_folds_get_inner_folds_with_cases():
    labels = (np.arange(100) % 50 < 6).astype(int)
    splits = [Split(*parts) for parts in KFold(5).split(labels)]
    for _, tests in inner_trainings(splits, labels, np.arange(100), 0):
        assert all(labels[test].any() for test in tests.values())


def noise(n_rows, n_cases):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(n_rows) < n_cases)
    results = rng.normal(size=(n_rows, 3)) + y[:, None] * 0.7
    return pd.DataFrame(results, columns=["ALT", "AST", "GGT"]).assign(y=y.astype(int))


@pytest.mark.parametrize(
    ("n_rows", "n_cases", "design"),
    [
        (1000, 100, "5 stratified folds"),
        (1000, 99, "5 stratified folds, repeated twice"),
        (999, 400, "5 stratified folds, repeated twice"),
    ],
)
def test_only_a_small_study_is_repeated(n_rows, n_cases, design):
    study = li.run_study(noise(n_rows, n_cases), "y", recipes=LOGISTIC, progress=False)
    assert study.protocol.splits == design


@pytest.mark.parametrize("model", ["logistic", "points", "stopped_boosting"])
def test_a_splits_test_rows_do_not_reach_its_cutoff_through_a_shared_fit(model):
    table = noise(300, 50)
    splits = [Split(*parts) for parts in StratifiedKFold(5).split(table, table["y"])]
    changed = table.copy()
    changed.iloc[splits[0].test, :3] = changed.iloc[splits[0].test[::-1], :3].to_numpy() * 1.5
    studies = [
        li.run_study(each, "y", recipes=li.Recipe("It", model=model), cv=splits, progress=False)
        for each in (table, changed)
    ]
    assert studies[0].protocol.inner_folds.startswith("4 inner folds")
    before, after = (study.fits["It"] for study in studies)
    assert (before[0].calibrator, before[0].settings) == (after[0].calibrator, after[0].settings)
    assert before[1].calibrator != after[1].calibrator


def test_a_tree_gets_its_own_cutoff_from_a_single_inner_fold():
    recipe = li.Recipe(model="points")
    table = noise(4400, 2100)
    study = li.run_study(table, "y", recipes=recipe, cutoff="budget=0.3", progress=False)
    assert study.protocol.inner_folds.startswith("1 inner fold")
    assert 0.2 < study.predictions["call"].mean() <= 0.31
