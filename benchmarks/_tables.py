"""The tables of the grid: simulated in four shapes, and a sample of NHANES.

No code was tuned on these. Profile on other seeds and widths, or replace them afterwards.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from _harness import nhanes

SIZES = (300, 10_000)
_WIDTHS = {"narrow numeric": 7, "narrow mixed": 15, "wide numeric": 90, "wide mixed": 60}
SHAPES = (*_WIDTHS, "NHANES")

_SEED = 2027
_MOST_REAL_ROWS = 40_000
_PANEL = 5  # Columns that are missing together.


def grid_table(shape: str, n_rows: int) -> pd.DataFrame | None:
    """Predictors with missing values, and a 0/1 column `y`: 3% positive, but at least 40 rows.

    None if the real table is too short.
    """
    n_positive = max(n_rows * 3 // 100, 40)
    if shape in _WIDTHS:
        return _simulated(n_rows, n_positive, _WIDTHS[shape], shape.endswith("mixed"))
    if n_rows > _MOST_REAL_ROWS:
        return None
    table = nhanes("anti_hbc", n_rows, n_positive)
    return table.loc[:, table.notna().mean() > 0.25]


def _simulated(n_rows: int, n_positive: int, n_columns: int, mixed: bool) -> pd.DataFrame:
    """Skewed, correlated results of many sizes, missing both singly and by panel.

    A numeric table has hardly any ties. In a mixed one results have three significant digits, as
    labs give them, and every fifth column is a category of two to eight unequal levels.
    """
    rng = np.random.default_rng([_SEED, n_rows, n_columns])
    y = rng.permutation(np.arange(n_rows) < n_positive).astype(int)
    traits = rng.normal(size=(n_rows, 5)) + np.outer(y, [1.0, 0.7, 0.4, 0, 0])
    normal = traits @ rng.normal(0, 0.4, (5, n_columns)) + rng.normal(size=(n_rows, n_columns))
    table = pd.DataFrame(index=range(n_rows))
    for number, column in enumerate(normal.T):
        power, skew = rng.integers(-1, 3), rng.uniform(0.1, 0.6)
        values = pd.Series(3 * 10.0**power * np.exp(skew * column)).round(2 - power if mixed else 7)
        if mixed and number % 5 == 4:
            n_levels = 2 + 3 * (number // 5) % 7
            cuts = np.linspace(0, 1, n_levels + 1) ** 0.7
            levels = [f"level {letter}" for letter in "abcdefgh"[:n_levels]]
            values = pd.qcut(pd.Series(column), cuts, levels).cat.as_unordered()
        table[f"test{number}"] = values
    not_ordered = (rng.random((n_rows, n_columns)) < 0.05)[:, np.arange(n_columns) // _PANEL]
    return table.mask(not_ordered | (rng.random(table.shape) < 0.03)).assign(y=y).copy()


def filled(table: pd.DataFrame) -> pd.DataFrame:
    """Without gaps, for the steps that come after imputation."""
    typical = {
        name: column.mode()[0] if column.dtype == "category" else column.median()
        for name, column in table.items()
    }
    return table.fillna(typical).copy()


def from_parquet(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """The predictors with and without their gaps, and the outcome."""
    table = pd.read_parquet(folder / "table.parquet")
    y = table.pop("y").to_numpy()
    return table, filled(table), y


def formula_for(table: pd.DataFrame) -> str:
    """An index like FIB-4, in the syntax that we share with `DataFrame.eval`."""
    a, b, c, d = (f"`{name}`" for name in table.select_dtypes("number").columns[:4])
    return f"{a} * {b} / ({c} * sqrt({d}) + 1)"


def risks_for(y: np.ndarray) -> np.ndarray:
    """A model's output, for the statistics to work on."""
    return 1 / (1 + np.exp(4 - np.random.default_rng(0).normal(1.5 * y)))
