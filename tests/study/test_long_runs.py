"""Checkpoints, and a cluster on this machine's loopback address."""

import threading
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import FunctionTransformer
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance.pipeline import _pipeline
from labimbalance.study.run import _fingerprint, _runner, _workers

RECIPES = [li.Recipe(balance="smote"), li.Recipe(balance="downsize", tune={"cost": [0.5, 2]})]
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


def run(table=None, **settings):
    table = mixed_table(gaps=0.05) if table is None else table
    return li.run_study(table, "y", **{"recipes": RECIPES, "cv": 3, "progress": False} | settings)


@pytest.fixture(scope="module")
def expected():
    return run()


def assert_same(study, expected):
    pd.testing.assert_frame_equal(study.predictions, expected.predictions, check_exact=True)
    pd.testing.assert_frame_equal(study.scores, expected.scores, check_exact=True)
    pd.testing.assert_frame_equal(study.panels, expected.panels)


def test_an_interrupted_study_resumes_to_the_same_results(expected, tmp_path, monkeypatch):
    fit_fold, calls = _runner.fit_fold, []

    def interrupted_once(*arguments):
        calls.append(1)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return fit_fold(*arguments)

    monkeypatch.setattr(_runner, "fit_fold", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        run(checkpoint=tmp_path, n_jobs=1)
    assert_same(run(checkpoint=tmp_path, n_jobs=1), expected)
    assert len(calls) == 12 + 1  # Twelve folds, and the one that was stopped.
    for damaged in tmp_path.glob("[0-7]*.checkpoint"):
        damaged.write_bytes(damaged.read_bytes()[:100])
    assert_same(run(checkpoint=tmp_path, n_jobs=1), expected)


@pytest.mark.parametrize(
    "change",
    [
        {"table": mixed_table(gaps=0.05).replace({"sodium": {140: 141}})},
        {"random_state": 1},
        {"recipes": [li.Recipe("SMOTE + SVM", balance=li.sampling.SMOTE(k=4))]},
        {"imprecision": 0.1},
    ],
)
def test_a_checkpoint_from_another_study_is_refused(tmp_path, change):
    settings = {"recipes": RECIPES[:1], "checkpoint": tmp_path}
    run(**settings)
    with pytest.raises(li.InputError, match="other data, settings"):
        run(**settings | change)


def test_a_checkpoint_serves_any_number_of_cores(tmp_path, monkeypatch):
    settings = {"recipes": li.recipe_grid(balance=["smote", "downsize"]), "calibrate": False}
    first = run(checkpoint=tmp_path, n_jobs=1, **settings)
    monkeypatch.setattr(_runner, "fit_fold", None)
    pd.testing.assert_frame_equal(
        run(checkpoint=tmp_path, n_jobs=2, **settings).scores, first.scores
    )


def test_a_checkpoint_keeps_no_failure_and_so_no_row_label(tmp_path):
    table = mixed_table(gaps=0.05).rename(index="MRN-{}".format)
    with pytest.warns(UserWarning, match=r"row \[withheld\]"):
        run(
            table,
            recipes=[RECIPES[0], li.Recipe(impute=None)],
            checkpoint=tmp_path,
            calibrate=False,
        )
    kept = list(tmp_path.glob("*.checkpoint"))
    assert len(kept) == 3  # The recipe that worked.
    for path in kept:
        with zipfile.ZipFile(path) as archive:
            assert not any(b"MRN-" in archive.read(name) for name in archive.namelist())


def test_settings_are_told_apart_by_their_whole_content_and_not_by_their_address():
    def made(power, flag):
        predictors = pd.DataFrame(1, range(99), range(99))
        predictors.iloc[50, 50] = flag
        imputer = li.impute.MICEImputer(
            predictors=predictors, random_state=np.random.RandomState(0)
        )
        return [FunctionTransformer(lambda x: x**power), imputer, SelectKBest()]

    steps = [made(2, 1), made(2, 1), made(3, 1), made(2, 0)]
    first, again, *others = (repr(_fingerprint._settings(each)) for each in steps)
    assert first == again not in others
    assert " at 0x" not in first


@pytest.mark.filterwarnings("ignore:.*have been cancelled")
def test_after_an_interruption_threads_start_no_more_fits(monkeypatch):
    started, finish, interrupted = [], _pipeline._fit, threading.Event()
    has_started = threading.Event()

    def wait_for_the_interruption(*arguments):
        if arguments[1] == "model":
            started.append(threading.current_thread())
            has_started.set()
            interrupted.wait(30)
        return finish(*arguments)

    def interrupt(bar, n_fits):
        raise KeyboardInterrupt

    recipes = li.recipe_grid(balance=["downsize", "smote"], select=[None, "forest"])
    monkeypatch.setattr(_pipeline, "_fit", wait_for_the_interruption)
    # The first split finishes as soon as the second is under way.
    first = iter([lambda *_: [has_started.wait(30)] * len(recipes)])
    fit_fold = _runner.fit_fold
    monkeypatch.setattr(_runner, "fit_fold", lambda *given: next(first, fit_fold)(*given))
    monkeypatch.setattr(_workers.tqdm, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(recipes=recipes, cv=4, calibrate=False, n_jobs=2)
    interrupted.set()
    for thread in started:
        thread.join(30)
    assert 1 <= len(started) <= 2


def test_a_cluster_gets_the_table_once_and_gives_the_same_results_if_a_worker_stops(
    expected, monkeypatch
):
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **LOOPBACK) as cluster,
        Client(cluster) as client,
    ):
        sent, reduce = [], pd.DataFrame.__reduce_ex__

        def count_whole_tables(frame, protocol):
            sent.append(len(frame) == len(expected.cohort.predictors))
            return reduce(frame, protocol)

        monkeypatch.setattr(pd.DataFrame, "__reduce_ex__", count_whole_tables)
        with joblib.parallel_config(backend="dask"):
            assert_same(run(), expected)
        assert sum(sent) == 1

        update, stopped = _workers.tqdm.update, []

        def stop_a_worker_part_way(bar, n_fits):
            stopped.append(n_fits)
            if len(stopped) == 7:
                holder = next(address for address, keys in client.has_what().items() if keys)
                nanny = next(w for w in cluster.workers.values() if w.worker_address == holder)
                client.sync(nanny.close)
            return update(bar, n_fits)

        monkeypatch.setattr(_workers.tqdm, "update", stop_a_worker_part_way)
        with joblib.parallel_config(backend="dask"):
            study = run()
        assert len(client.nthreads()) == 1
    assert_same(study, expected)
