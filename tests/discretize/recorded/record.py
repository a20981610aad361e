"""Simulate tables, and record the cut points that Orange and scorecardbundle find in them.

Run it in an environment of its own: pip install orange3 scorecardbundle
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.preprocess.discretize import EntropyMDL
from scorecardbundle.feature_discretization.ChiMerge import ChiMerge

HERE = Path(__file__).parent
CLASS_SIZES = {"small": [45, 15], "rare": [470, 30], "three": [250, 100, 50], "five": [60] * 5}


def simulate(sizes, rng):
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    n = len(y)
    table = {"y": y}
    for shift in (0, 0.7, 2.5):
        table[f"normal_{shift}"] = rng.normal(shift * y).round(3)
        table[f"skewed_{shift}"] = np.exp(rng.normal(3 + shift * y / 2, 0.6)).round()
        table[f"spread_{shift}"] = rng.normal(0, 1 + 2 * shift * y).round(1)
        table[f"count_{shift}"] = rng.poisson(1 + shift * y)
    table["mostly_zero"] = (rng.exponential(1 + y) * (rng.random(n) < 0.6)).round(3)
    table["gaps"] = np.where(rng.random(n) < 0.3, np.nan, rng.normal(2 * y).round(2))
    return pd.DataFrame(table)


def orange_cuts(x, y, force):
    outcome = DiscreteVariable("y", [str(label) for label in np.unique(y)])
    data = Table.from_numpy(Domain([ContinuousVariable("x")], outcome), x.to_numpy()[:, None], y)
    return list(map(float, EntropyMDL(force=force)(data, data.domain["x"]).compute_value.points))


def scorecardbundle_cuts(x, y):
    known = x.notna()
    merger = ChiMerge(max_intervals=10, min_intervals=5, confidence_level=0.9)
    merger.fit(x[known].to_frame("x").reset_index(drop=True), y[known].reset_index(drop=True))
    return [float(bound) for bound in merger.boundaries_["x"] if bound < x.max()]


def main():
    rng = np.random.default_rng(0)
    cuts = {"versions": {name: version(name) for name in ("Orange3", "scorecardbundle")}}
    for name, sizes in CLASS_SIZES.items():
        table = simulate(sizes, rng)
        table.to_csv(HERE / f"simulated_{name}.csv", index=False, float_format="%.10g")
        y = table.pop("y")
        columns = dict(table.astype(float).items())
        cuts[name] = {
            "orange": {key: orange_cuts(x, y, False) for key, x in columns.items()},
            "orange_forced": {key: orange_cuts(x, y, True) for key, x in columns.items()},
            "scorecardbundle": {key: scorecardbundle_cuts(x, y) for key, x in columns.items()},
        }
    (HERE / "cuts.json").write_text(json.dumps(cuts) + "\n")


if __name__ == "__main__":
    main()
