"""Nothing learned sees a test row."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.model_selection import GroupKFold, KFold, StratifiedShuffleSplit
from tables_for_tests import base_table, mixed_table

import labimbalance as li


class Spy(TransformerMixin, BaseEstimator):
    """Notes the rows that it is fitted on, and the rows that it is then asked about."""

    seen: ClassVar[list] = []

    def fit_transform(self, X, y=None):
        self.trained_on_, self.y_ = X.index, y
        return X

    def transform(self, X):
        self.seen.append((self.trained_on_, X.index, self.y_))
        return X


def repeated_patients(table, times, noise=0.02):
    rows = table.loc[table.index.repeat(times)].rename_axis("mrn").reset_index()
    measured = [name for name in table if name != "y"]
    rows[measured] += np.random.default_rng(1).normal(0, noise, rows[measured].shape)
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize(
    "cv", [None, 3, KFold(3), GroupKFold(3), StratifiedShuffleSplit(2, test_size=0.3)]
)
def test_a_patient_is_never_on_both_sides_even_in_inner_folds(cv):
    table = repeated_patients(base_table(300, 40), 2)
    Spy.seen.clear()
    recipe = li.Recipe(impute=Spy(), balance="smote")
    study = li.run_study(table, "y", patient_id="mrn", recipes=[recipe], cv=cv, progress=False)
    assert len(Spy.seen) >= 4 * len(study.splits)
    for train, test, outcome in Spy.seen:
        assert not set(table["mrn"][train]) & set(table["mrn"][test])
        assert outcome is None


def test_with_a_shuffled_outcome_and_three_rows_a_patient_every_auc_is_near_a_half():
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(900, 7)), columns=list("abcdefg"))
    settings = {"cv": 4, "calibrate": False, "progress": False}
    aucs = []
    for _ in range(3):  # One shuffle's AUCs stray by about 0.04 through chance alone.
        table = repeated_patients(patients.assign(y=rng.permutation(np.arange(900) < 120)), 3)
        study = li.run_study(table, "y", patient_id="mrn", **settings)
        assert "no clear evidence" in repr(study)
        aucs.append(study.summary()["auc"])
    assert (pd.concat(aucs, axis=1).mean(axis=1) - 0.5).abs().max() < 0.08
    recipes = [li.Recipe(balance="smote")]
    leaky = li.run_study(table.drop(columns="mrn"), "y", recipes=recipes, **settings)
    assert leaky.summary()["auc"].min() > 0.7


def test_a_test_rows_values_and_outcome_change_no_other_test_row():
    table = mixed_table(gaps=0.1)
    split = [(np.arange(300), np.arange(300, 400))]
    changed = table.copy()
    changed.loc[350:, "alt"] *= 9
    changed.loc[350:, "y"] = 1 - changed.loc[350:, "y"]
    first, second = (
        li.run_study(each, "y", cv=split, progress=False).predictions.query("row < 350")
        for each in (table, changed)
    )
    pd.testing.assert_frame_equal(first, second)


def test_given_splits_that_share_a_patient_are_refused():
    table = repeated_patients(base_table(300, 40), 2)
    with pytest.raises(li.InputError, match="Split 1 has the same patient"):
        li.run_study(table, "y", patient_id="mrn", cv=KFold(3).split(table), progress=False)


def test_tuning_never_sees_the_test_rows_or_splits_a_patient():
    table = repeated_patients(base_table(300, 40), 2)
    Spy.seen.clear()
    recipe = li.Recipe(impute=Spy(), balance="downsize", tune={"cost": [0.1, 1]})
    split = [(np.flatnonzero(table["mrn"] < 200), np.flatnonzero(table["mrn"] >= 200))]
    li.run_study(table, "y", patient_id="mrn", recipes=[recipe], cv=split, progress=False, n_jobs=1)
    *inner, outer = [(set(table["mrn"][a]), set(table["mrn"][b])) for a, b, _ in Spy.seen]
    assert len(inner) == 3
    for train, test in inner:
        assert not train & test
        assert train | test == outer[0]
