"""Fitting C45Tree, Weka's J48 and scikit-learn's tree, on one thread.

    python benchmarks/c45.py

Needs LABIMBALANCE_DATA, a JDK and Weka. J48 is timed inside a warm JVM, without reading its file.
Each figure is the quickest of several fits.
"""

import sys
import timeit
from functools import partial

import numpy as np
import pandas as pd
from _harness import HERE, Targets, nhanes, use_equal_cores
from sklearn.tree import DecisionTreeClassifier

from labimbalance.models import C45Tree
from labimbalance.prepare import OneHot

sys.path.insert(0, str(HERE.parent))
from tests.models.j48.record import run_j48


def simulated(n_rows: int) -> pd.DataFrame:
    """Thirty columns with hardly any ties, and a noisy outcome in a fifth of the rows."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, 30)).round(4)
    risk = x[:, :5].sum(axis=1) + 2 * x[:, 5] * x[:, 6] + rng.normal(size=n_rows)
    return pd.DataFrame(x).add_prefix("x").assign(y=(risk > np.quantile(risk, 0.8)).astype(int))


def compare(targets: Targets, name: str, table: pd.DataFrame) -> None:
    X, y = table.drop(columns="y"), table["y"].to_numpy()
    repeats = int(np.clip(60_000 // len(X), 1, 100))

    def quickest(model: object, rows: pd.DataFrame) -> float:
        return min(timeit.repeat(partial(model.fit, rows, y), number=1, repeat=repeats))

    tree = C45Tree().fit(X, y)
    ours = quickest(tree, X)
    [(lines, _, j48)] = run_j48([(X, y, X.head(1), "", {})], repeats)
    plain = quickest(DecisionTreeClassifier(criterion="entropy"), OneHot().fit_transform(X))
    what = f"{name}, {len(X):,} rows"
    for peer, seconds in {"J48": j48, "scikit-learn": plain}.items():
        targets.speed(what, ours, peer, seconds, at_least=2)
    print(f"{'':<44} nodes: {tree.n_nodes_}, and {len(lines) + 1} in J48")


if __name__ == "__main__":
    use_equal_cores()
    targets = Targets()
    compare(targets, "NHANES anti-HCV", nhanes("anti_hcv", 300, 150))
    compare(targets, "NHANES anti-HCV", nhanes("anti_hcv", 10_000, 600))
    for n_rows in (300, 10_000, 100_000):
        compare(targets, "Simulated", simulated(n_rows))
    targets.finish()
