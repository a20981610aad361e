"""Record what Weka's J48 makes of simulated tables.

    python tests/models/j48/record.py

Needs a JDK and Weka (Debian: default-jdk-headless and weka). WEKA_JAR names another weka.jar.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_sample_weight

HERE = Path(__file__).parent
RECORDING = HERE / "recorded.json"
N_CASES, N_NEW = 48, 25
# J48's options, and the same as C45Tree's arguments. Class weights reach J48 as row weights.
SETTINGS = [
    ("", {}),
    ("-U", {"prune": False}),
    ("-S", {"subtree_raising": False}),
    ("-C 0.05", {"confidence": 0.05}),
    ("-M 7 -C 0.5", {"min_leaf": 7, "confidence": 0.5}),
    ("-A", {"laplace": True}),
    ("", {"class_weight": "balanced"}),
]


def simulated_case(seed):
    """Training rows, their classes, new rows, J48's options and C45Tree's arguments."""
    rng = np.random.RandomState(seed)  # Unlike default_rng, its draws never change.
    n_rows = [30, 150, 300, 600][seed // 12 % 4] + N_NEW
    n_classes, missing = [2, 3][seed % 2], [0, 0.05, 0.3][seed // 2 % 3]
    numbers = rng.normal(size=(n_rows, 4))
    table = pd.DataFrame(
        {
            "alt": np.exp(3 + numbers[:, 0]).round(),
            "albumin": (4 + numbers[:, 1] / 2).round(1),
            "ratio": numbers[:, 2].round(3),
            "grade": numbers[:, 3].round() + 5,
        }
    )
    risk = numbers[:, 0] - numbers[:, 1] * numbers[:, 2] + rng.normal(size=n_rows)
    for name, n_levels in {"sex": 2, "ward": 4, "clinic": 10}.items() if seed // 6 % 2 else ():
        codes = rng.randint(n_levels, size=n_rows)
        table[name] = pd.Categorical.from_codes(codes, [f"{name}{i}" for i in range(n_levels)])
        risk += rng.normal(size=n_levels)[codes]
    y = np.digitize(risk, np.quantile(risk[N_NEW:], [0.75, 0.9][: n_classes - 1]))
    chance = np.where(np.arange(n_rows) < N_NEW, 0.15, missing)
    table = table.mask(rng.uniform(size=table.shape) < chance[:, None])
    return table[N_NEW:], y[N_NEW:], table[:N_NEW], *SETTINGS[seed % len(SETTINGS)]


def write_arff(path, table, y, classes, weights):
    lines = ["@relation table"]
    for name, column in table.assign(outcome=pd.Categorical(y, classes)).items():
        levels = map(str, column.cat.categories) if column.dtype == "category" else None
        lines.append(f"@attribute {name} " + ("{" + ",".join(levels) + "}" if levels else "real"))
    rows = table.assign(outcome=y, weight=[f"{{{weight:.17g}}}" for weight in weights])
    path.write_text(
        "\n".join([*lines, "@data", rows.to_csv(header=False, index=False, na_rep="?")])
    )


def run_j48(cases, repeats=1):
    """For each case: the tree's lines, the new rows' probabilities, and the quickest fit's time."""
    jobs = []
    with tempfile.TemporaryDirectory() as folder:
        for i, (X, y, new, options, arguments) in enumerate(cases):
            weights, classes = compute_sample_weight(arguments.get("class_weight"), y), np.unique(y)
            write_arff(Path(folder, f"{i}.arff"), X, y, classes, weights)
            write_arff(Path(folder, f"{i}new.arff"), new, y[: len(new)], classes, [1] * len(new))
            jobs.append(f"{i}.arff {i}new.arff {repeats} {options}")
        jar = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
        command = ["java", "-cp", jar, HERE.resolve() / "RunJ48.java"]
        output = subprocess.check_output(command, input="\n".join(jobs), cwd=folder, text=True)
    results = []
    for block in output.split("\f")[:-1]:
        seconds, shares, printed = block.split("\t", 2)
        tree = printed.split("------------------")[1].split("Number of Leaves")[0].strip(": \n")
        lines = re.sub(r"\.0(?=[/)])", "", tree).splitlines()
        results.append((lines, np.round(json.loads(shares), 10).tolist(), float(seconds)))
    return results


if __name__ == "__main__":
    results = run_j48([simulated_case(seed) for seed in range(N_CASES)])
    entries = [json.dumps({"tree": tree, "probabilities": shares}) for tree, shares, _ in results]
    RECORDING.write_text("[\n" + ",\n".join(entries) + "\n]\n")
