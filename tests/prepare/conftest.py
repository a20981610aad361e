import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mixed():
    """A simulated table with every kind of column, gaps, and its own index."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "ALT": rng.lognormal(3, 1, 200).round(),
            "ward": pd.Categorical(rng.choice(["ICU", "ED", "GP"], 200)),
            "age": pd.array(rng.integers(18, 90, 200), "Int64"),
            "male": rng.integers(1, 3, 200),
            "protein": pd.Categorical.from_codes(rng.integers(0, 3, 200), ["nil", "+", "++"], True),
        },
        index=[f"P{i}" for i in range(200)],
    )
    return table.mask(rng.random(table.shape) < 0.1)
