"""Simulated rows for the tests of monitoring."""

import numpy as np
import pandas as pd
from scipy.special import expit

import labimbalance as li

AST = "AST (U/L)"
QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "progress": False, "n_jobs": 1}


def patients(n, seed):
    """Skewed and rounded results, one that is nearly always zero, and a category."""
    rng = np.random.default_rng(seed)
    ast = (25 * rng.lognormal(0, 0.3, n)).round()
    return pd.DataFrame(
        {
            "MRN": [f"P{seed}x{i:06}" for i in range(n)],
            AST: ast,
            "Creatinine": (80 * rng.lognormal(0, 0.2, n)).round(),
            "Potassium": np.where(rng.random(n) < 0.05, np.nan, rng.normal(4.1, 0.3, n).round(1)),
            "Blasts": rng.integers(1, 9, n) * (rng.random(n) < 0.04),
            "Ward": rng.choice(["ED", "GP", "Liver"], n),
            "y": np.where(rng.random(n) < expit(0.12 * ast - 5.4), "Positive", "Negative"),
        }
    )


def months(count, size, seed=1):
    rows = patients(count * size, seed)
    starts = pd.date_range("2024-01-01", periods=count, freq="MS").repeat(size)
    return rows.assign(When=starts + pd.to_timedelta(np.arange(len(rows)) % 28, "D"))


def in_month(rows, *numbers):
    return rows["When"].dt.month.isin(numbers)
