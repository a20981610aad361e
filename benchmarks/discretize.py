"""Fitting the discretizers, beside scorecardbundle, Orange and FImdlp, on NHANES anti-HCV.

Lab results are rounded, so they have few distinct values. The last table is simulated, and all its
values differ. The peers go in an environment of their own:

    python3 -m venv .peers && .peers/bin/pip install scorecardbundle orange3 fimdlp
    python benchmarks/discretize.py
"""

from functools import partial

import numpy as np
from _harness import Targets, median_seconds, use_equal_cores
from _separate_peers import compare, tables

from labimbalance.discretize import ChiMergeDiscretizer, MDLPDiscretizer

AS_SCORECARDBUNDLE = ChiMergeDiscretizer(0.9, min_intervals=5, variant="scorecardbundle")


def simulated(n_rows: int = 20_000, n_columns: int = 3) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = (rng.random(n_rows) < 0.05).astype(int)
    return rng.normal(y[:, None], size=(n_rows, n_columns)), y


def main() -> None:
    use_equal_cores()
    targets = Targets()
    real = [(table.to_numpy(), outcome.to_numpy(), "rows") for table, outcome in tables()]
    for X, y, rows in [*real, (*simulated(), "simulated rows")]:
        size = f"{len(X):,} {rows}"
        mdlp, textbook, variant = (
            median_seconds(partial(discretizer.fit, X, y), 15)
            for discretizer in (MDLPDiscretizer(), ChiMergeDiscretizer(), AS_SCORECARDBUNDLE)
        )
        for peer in ("Orange", "FImdlp"):
            compare(targets, f"MDLP, {size}", mdlp, peer, X, y)
        print(f"ChiMerge, {size}: textbook {textbook:.4f} s, variant {variant:.4f} s")
        slower = max(textbook, variant)
        compare(targets, f"The slower of those, {size}", slower, "scorecardbundle", X, y, 100)
    targets.finish()


if __name__ == "__main__":
    main()
