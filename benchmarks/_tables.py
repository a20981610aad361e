"""The tables of the grid: simulated in four shapes, and a sample of Vienna's."""

from pathlib import Path

import numpy as np
import pandas as pd
from _harness import real_file

SIZES = (300, 10_000, 100_000)
SIMULATED = ("narrow numeric", "narrow mixed", "wide numeric", "wide mixed")
SHAPES = (*SIMULATED, "Vienna")

_WIDTHS = {"narrow": 8, "wide": 80}
_GAPS = 0.08


def grid_table(shape: str, n_rows: int) -> pd.DataFrame | None:
    """Predictors with gaps, and a 0/1 column `y`. None if a real table is too short."""
    if shape in SIMULATED:
        return _simulated(n_rows, _WIDTHS[shape.split()[0]], shape.endswith("mixed"))
    table = pd.read_csv(real_file("vienna_bacteraemia.csv")).drop(columns="ID")
    table["y"] = (table.pop("BloodCulture") == "yes").astype(int)
    if n_rows > len(table):
        return None
    return table.sample(n_rows, random_state=1).reset_index(drop=True)


def _simulated(n_rows: int, n_columns: int, mixed: bool) -> pd.DataFrame:
    """Skewed, correlated results, with 2% positives but at least 30.

    A numeric table has hardly any ties. In a mixed one results are rounded, as labs round them, and
    every fourth column is a category of two to seven levels.
    """
    rng = np.random.default_rng([n_rows, n_columns, mixed])
    y = rng.permutation(np.arange(n_rows) < max(n_rows // 50, 30)).astype(int)
    traits = rng.normal(size=(n_rows, 4)) + np.outer(y, [1.2, 0.6, 0, 0])
    normal = traits @ rng.normal(0, 0.4, (4, n_columns)) + rng.normal(size=(n_rows, n_columns))
    results = (20 * np.exp(0.4 * normal)).round(1 if mixed else 6)
    table = pd.DataFrame(results).add_prefix("test")
    for number, name in enumerate(table.columns[3::4] if mixed else []):
        levels = [f"level {letter}" for letter in "abcdefg"[: 2 + 5 * number % 6]]
        table[name] = pd.qcut(table[name], len(levels), levels).cat.as_unordered()
    return table.mask(rng.random(table.shape) < _GAPS).assign(y=y)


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


def risks_for(y: np.ndarray) -> np.ndarray:
    """A model's output, for the statistics to work on."""
    return 1 / (1 + np.exp(4 - np.random.default_rng(0).normal(1.5 * y)))
