import numpy as np
import pandas as pd
import pytest
from tables_for_tests import mixed_table

from labimbalance.stats import drift_table, summarise_columns


def rows(n_rows, seed):
    return mixed_table(n_rows, n_rows // 10, gaps=0.05, seed=seed).drop(columns="y")


@pytest.fixture(scope="module")
def reference():
    return summarise_columns(rows(20_000, 0))


@pytest.mark.parametrize("n_rows", [1, 25, 200])
def test_sampling_noise_is_seldom_flagged(reference, n_rows):
    alarms = [drift_table(reference, rows(n_rows, seed))["drifted"].any() for seed in range(1, 61)]
    assert sum(alarms) <= 3


def test_a_trivial_shift_in_a_large_table_is_measured_but_not_flagged(reference):
    new = rows(50_000, 1)
    table = drift_table(reference, new.assign(sodium=new["sodium"] + 0.3))
    assert table.loc["sodium", "shift_low"] > 0
    assert table.loc["sodium", "shift"] == pytest.approx(0.1, abs=0.03)
    assert not table["drifted"].any()


def test_each_kind_of_change_is_named(reference):
    new = rows(1000, 1)
    new["sodium"] -= 3
    new["urea"] = (new["urea"] - 4.6) * 2 + 4.6
    new.loc[:300, "alt"] = np.nan
    new.loc[:500, "ward"] = "GP"
    new.loc[:5, "age"] = 1e6
    table = drift_table(reference, new)
    assert table.loc[table["drifted"], "reason"].to_dict() == {
        "sodium": "lower",
        "ward": "GP more common",
        "urea": "more spread",
        "alt": "missing more often",
    }


def test_a_few_patients_with_many_rows_are_not_drift(reference):
    new = pd.concat([rows(5, 3)] * 100)
    assert drift_table(reference, new)["drifted"].any()
    assert not drift_table(reference, new, np.tile(np.arange(5), 100))["drifted"].any()


def test_an_empty_column_has_no_shift(reference):
    found = drift_table(reference, rows(100, 1).assign(alt=np.nan)).loc["alt"]
    assert np.isnan(found["shift"])
    assert found["reason"] == "missing more often"
