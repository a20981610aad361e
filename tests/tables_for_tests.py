"""Small simulated tables that many tests share."""

import numpy as np
import pandas as pd


def base_table(n_rows=500, n_positive=10, shift=1.0, seed=0):
    """Two normal predictors, shifted in the positives, and a 0/1 outcome `y`."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) < n_positive).astype(int)
    values = rng.normal(size=(n_rows, 2)) + shift * y[:, None]
    return pd.DataFrame({"a": values[:, 0], "b": values[:, 1], "y": y})


def mixed_table(n_rows=400, n_positive=60, gaps=0.0, seed=0):
    """Rounded measurements, a flag, a category and a grade. ALT and the ward carry the signal."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_rows) < n_positive).astype(int)
    wards = np.where(
        rng.random(n_rows) < 0.5 * y, "liver", rng.choice(["ED", "GP", "liver"], n_rows)
    )
    table = pd.DataFrame(
        {
            "alt": np.round(np.exp(rng.normal(3 + 0.8 * y, 0.5))),
            "sodium": np.round(rng.normal(140, 3, n_rows)),
            "urea": np.round(rng.gamma(6, 0.8, n_rows), 1),
            "age": rng.integers(18, 90, n_rows).astype(float),
            "male": rng.integers(0, 2, n_rows).astype(float),
            "ward": pd.Categorical(wards),
            "protein": pd.Categorical.from_codes(
                rng.integers(0, 3, n_rows), ["trace", "+", "++"], ordered=True
            ),
        }
    )
    return table.mask(rng.random(table.shape) < gaps).assign(y=y)


def split_outcome(table):
    return table.drop(columns="y"), table["y"].to_numpy()
