"""The overview and the smaller panels, which are fitted when first used."""

import pickle

import pandas as pd
from tables_for_tests import mixed_table

import labimbalance as li
from labimbalance.study import probes


def run(table, n_jobs=1):
    recipe = li.Recipe(model="logistic")
    return li.run_study(table, "y", recipes=recipe, cv=2, progress=False, n_jobs=n_jobs)


def test_a_summary_fits_neither(monkeypatch):
    monkeypatch.setattr(probes, "describe_table", None)
    monkeypatch.setattr(probes, "Boosting", None)
    study = run(mixed_table())
    assert study.summary()["auc"].iloc[0] > 0.5
    assert "AUC" in repr(study)


def test_they_are_of_the_table_as_it_was_and_a_saved_study_holds_them(tmp_path, monkeypatch):
    expected, table = run(mixed_table()), mixed_table()
    importance, panels = expected.overview.importance, expected.panels
    study = run(table, n_jobs=2)
    table.loc[:, "alt"] = table["alt"].to_numpy()[::-1]
    path = pickle.loads(pickle.dumps(study)).save(tmp_path / "study")
    monkeypatch.setattr(probes, "describe_table", None)
    monkeypatch.setattr(probes, "Boosting", None)
    saved = li.load_study(path)
    pd.testing.assert_series_equal(saved.overview.importance, importance)
    pd.testing.assert_frame_equal(saved.panels, panels)


def test_a_test_that_training_lacks_is_left_out_of_the_panels_quietly(recwarn):
    table = mixed_table(300, 80)
    table["newer"] = (table["alt"] * 1.5).where(table.index % 2 == 1)
    splits = [(table.index[::2].to_numpy(), table.index[1::2].to_numpy())]
    study = li.run_study(table, "y", recipes=li.Recipe(model="logistic"), cv=splits, progress=False)
    recwarn.clear()
    assert "newer" in study.cohort.predictors
    assert "newer" not in study.panels["predictors"].iloc[-1]
    assert not recwarn.list
