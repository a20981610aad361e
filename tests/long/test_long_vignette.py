"""The vignette on results over time: on the MIMIC-IV demo if it is here, or else on a stand-in."""

import os
import runpy
from pathlib import Path

import numpy as np
import pandas as pd

SCRIPT = Path(__file__).parents[2] / "vignettes" / "10_results_over_time.py"


def write_stand_in(folder):
    """Simulated rows under MIMIC's headings."""
    random, n = np.random.default_rng(0), 80
    ids = {"subject_id": 10_000_000 + 37 * np.arange(n)}
    admitted = pd.Timestamp("2150-01-01 08:00") + pd.to_timedelta(np.arange(n), "D")
    stay = {"admittime": admitted, "dischtime": admitted + pd.Timedelta("5D")}
    died = {"hospital_expire_flag": np.arange(n) % 4 == 0, "discharge_location": "HOME"}
    events = [
        pd.DataFrame(
            ids | {"itemid": code, "valuenum": random.lognormal(2, 0.3, n).round(1)}
        ).assign(charttime=admitted + pd.Timedelta(hours=hours))
        for code in (50912, 50983)
        for hours in (-100, 3)
    ]
    tables = {
        "labevents": pd.concat(events),
        "d_labitems": {"itemid": [50912, 50983], "label": ["Creatinine", "Sodium"]},
        "admissions": ids | stay | died,
        "patients": ids
        | {"gender": random.choice([*"MF"], n), "anchor_age": random.integers(20, 90, n)},
    }
    folder.mkdir()
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv.gz", index=False)


def test_deltas_gain_over_last_values_and_the_export_is_scored(monkeypatch, tmp_path):
    monkeypatch.setenv("LABIMBALANCE_QUICK", "1")
    if not os.environ.get("LABIMBALANCE_DATA"):
        write_stand_in(tmp_path / "mimic4_demo")
        monkeypatch.setenv("LABIMBALANCE_DATA", str(tmp_path))
    found = runpy.run_path(str(SCRIPT), run_name="__main__")
    cohort = found["study"].cohort
    assert {"Creatinine delta", "anchor_age", "gender"} <= set(cohort.predictors)
    assert "discharge_location" in cohort.columns_left_out
    assert found["scores"]["risk"].between(0, 1).all()
    last, with_deltas = (row for _, row in found["aucs"].iterrows())
    assert last["auc"] < 0.6
    assert last["auc_high"] < with_deltas["auc_low"]
