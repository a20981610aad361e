import numpy as np
import pandas as pd
import pytest
from scipy import stats

import labimbalance as li

FIGURES = pd.DataFrame(
    {
        "auc": [0.8124, 0.5, np.nan],
        "auc_low": [-0.1, np.nan, np.nan],
        "auc_high": [0.9, np.nan, np.nan],
        "p": [0.12345, 1, 0],
        "verdict": ["better", "same", None],
    }
)


def test_intervals_join_their_figures():
    text = li.stats.interval_text(FIGURES, places=2)
    assert list(text) == ["auc", "p", "verdict"]
    assert text["auc"].tolist() == ["0.81 (−0.10 to 0.90)", "0.50", "–"]
    assert text["p"].tolist() == [0.12, 1, 0]


def test_an_unknown_column_is_named():
    with pytest.raises(li.InputError, match="Did you mean 'auc'"):
        li.stats.interval_text(FIGURES, "AUC")


def test_group_means_have_students_interval():
    table = pd.DataFrame({"group": [*"bbbbaa"], "auc": [0.7, 0.8, 0.95, np.nan, 0.6, np.nan]})
    means = li.stats.group_means(table, "group")
    assert list(means.index) == ["b", "a"]
    expected = stats.ttest_1samp([0.7, 0.8, 0.95], 0).confidence_interval()
    assert means.loc["b", ["auc_low", "auc_high"]].tolist() == pytest.approx(list(expected))
    assert means.loc["a"].isna().tolist() == [False, True, True]
