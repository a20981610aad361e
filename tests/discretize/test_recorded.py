"""Our cut points against those that `recorded/record.py` took from Orange and scorecardbundle."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from labimbalance.discretize import ChiMergeDiscretizer, MDLPDiscretizer

RECORDED = Path(__file__).parent / "recorded"
OURS = {
    "orange": MDLPDiscretizer(force=False),
    "orange_forced": MDLPDiscretizer(),
    "scorecardbundle": ChiMergeDiscretizer(0.9, min_intervals=5, variant="scorecardbundle"),
}


@pytest.mark.parametrize("peer", OURS)
@pytest.mark.parametrize("name", ["small", "rare", "three", "five"])
def test_same_cut_points(name, peer):
    table = pd.read_csv(RECORDED / f"simulated_{name}.csv")
    y = table.pop("y")
    theirs = json.loads((RECORDED / "cuts.json").read_text())[name][peer]
    ours = OURS[peer].fit(table, y).cut_points_
    assert list(ours) == list(theirs)
    for column, cuts in theirs.items():
        np.testing.assert_allclose(ours[column], cuts, rtol=1e-12, atol=1e-12, err_msg=column)
