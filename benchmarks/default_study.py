"""The default study's time, beside that of release 0.2.0 on the same tables.

python benchmarks/default_study.py CHECKOUT_OF_0.2.0
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import CORES, HERE, Targets, nhanes, use_equal_cores

import labimbalance as li


def simulated(n_rows: int, n_cases: int) -> pd.DataFrame:
    return li.simulate_hepatitis(n_rows, n_cases, random_state=3).rename(columns={"HBsAg": "y"})


def numbered_nhanes() -> pd.DataFrame:
    return nhanes("anti_hcv").rename(index="P{}".format).reset_index(names="Patient ID")


# Each table, the folds asked for (0 for the default), and the target with the clock that it is on.
CASES = {
    "Simulated, 10,000 x 30, 2% positive": (lambda: simulated(10_000, 200), 0, "seconds", 2),
    "Simulated, 5,000 x 30, half positive": (lambda: simulated(5000, 2500), 3, "CPU seconds", 3),
    "Simulated, 600 x 30, 10% positive": (lambda: simulated(600, 60), 0, "seconds", 1),
    "NHANES anti-HCV": (numbered_nhanes, 0, "seconds", 1),
}


def time_one_study(path: Path, folds: int) -> dict[str, float]:
    """With whichever release this process imported."""
    settings = {"patient_id": "Patient ID", "n_jobs": CORES, "progress": False}
    small = li.simulate_hepatitis(500, 50)  # Loads the kernels.
    li.run_study(small, "HBsAg", cv=2, **settings).report(path.with_suffix(".html"))
    table = pd.read_parquet(path)
    start, cpu = time.perf_counter(), time.process_time()
    study = li.run_study(table, "y", cv=folds or None, **settings)
    study.summary()
    found = {"seconds": time.perf_counter() - start, "CPU seconds": time.process_time() - cpu}
    study.report(path.with_suffix(".html"))
    return found | {"seconds with the report": time.perf_counter() - start}


def in_release(checkout: Path, path: Path, folds: int) -> dict[str, float]:
    command = [sys.executable, __file__, checkout, "--time", path, str(folds)]
    variables = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    printed = subprocess.run(command, env=variables, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--time", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time:
        print(json.dumps(time_one_study(Path(options.time[0]), int(options.time[1]))))
        return
    use_equal_cores()
    targets = Targets()
    for name, (make, folds, clock, at_least) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            make().to_parquet(path := Path(folder, "table.parquet"))
            runs = [
                [in_release(checkout, path, folds) for checkout in (HERE.parent, options.earlier)]
                for _ in range(options.repeats)
            ]
        for each in runs[0][0]:
            ours, theirs = np.median([[run[each] for run in pair] for pair in runs], axis=0)
            wanted = at_least if each == clock else 1
            targets.speed(f"{name}: {each}", ours, "0.2.0", theirs, wanted)
    targets.finish()


if __name__ == "__main__":
    main()
