"""Simulated tables for the samplers' tests."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def base():
    """500 rows, 10 of them positive, with two predictors that are one SD higher in those."""
    y = pd.Series(np.arange(500) % 50 == 0, [f"P{i}" for i in range(500)], name="case").astype(int)
    values = np.random.default_rng(0).normal(y.to_numpy()[:, None], size=(500, 2))
    return pd.DataFrame(values, y.index, ["a", "b"]), y


@pytest.fixture
def mixed():
    """Rounded results with ties, and every kind of column. A fifth of the rows are positive."""
    rng = np.random.default_rng(1)
    is_case = np.arange(300) % 5 == 0
    X = pd.DataFrame(
        {
            "alt": np.exp(rng.normal(3 + 0.6 * is_case, 0.5)).round(),
            "hct": rng.normal(0.42 - 0.03 * is_case, 0.04).round(2),
            "age": rng.integers(20, 80, 300),
            "male": rng.integers(0, 2, 300),
            "ward": rng.choice(["ED", "GP", "ICU"], 300),
            "dipstick": pd.Categorical.from_codes(rng.integers(0, 3, 300), ["-", "+", "++"], True),
        },
        index=[f"P{i}" for i in range(300)],
    )
    return X, pd.Series(np.where(is_case, "pos", "neg"), X.index, name="result")


@pytest.fixture
def three_classes():
    y = np.repeat(["a", "b", "c"], [200, 50, 25])
    centres = np.repeat([[0, 0], [1.5, 0], [0, 1.5]], [200, 50, 25], axis=0)
    return np.random.default_rng(2).normal(centres), y
