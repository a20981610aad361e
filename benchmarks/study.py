"""The paper's six recipes on 9,170 NHANES rows, beside the same work in R and scikit-learn.

Every contender gets the same table in memory, the same 70/30 splits and two cores, and ends with
each recipe's AUC. Start-up is left out for all of them; ours is reported on its own.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import study_peer
from _harness import CORES, Targets, median_seconds, nhanes, run_r, use_equal_cores
from sklearn.model_selection import StratifiedShuffleSplit

import labimbalance as li


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outcome", default="hbsag", choices=["hbsag", "anti_hcv"])
    parser.add_argument("--rows", type=int, default=9170)
    parser.add_argument("--positives", type=int, default=172)
    parser.add_argument("--splits", type=int, default=4)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--one-run", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    use_equal_cores()
    table = nhanes(options.outcome, options.rows, options.positives)
    splitter = StratifiedShuffleSplit(options.splits, test_size=0.3, random_state=0)
    splits = list(splitter.split(table, table["y"]))

    def ours() -> pd.DataFrame:
        settings = {"cv": splits, "calibrate": False, "n_jobs": CORES, "progress": False}
        return li.run_study(table, "y", recipes=li.paper_recipes(), **settings).summary()

    if options.one_run:
        seconds = median_seconds(ours, 1, warm_up=False)
        print(json.dumps([seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
        return

    targets = Targets()
    aucs = {"labimbalance": ours()["auc"]}
    seconds = median_seconds(ours, 2 * options.repeats + 1)
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "table.csv"), Path(folder, "splits.csv")
        table.to_csv(files[0], index=False)
        flags = [np.isin(table.index, test).astype(int) for _, test in splits]
        pd.DataFrame(np.transpose(flags)).to_csv(files[1], index=False)
        for package, target in (("randomForest", 10), ("ranger", 10)):
            theirs, *aucs[package] = map(
                float, run_r("study_peer.R", *files, package, options.repeats)
            )
            targets.speed("Study", seconds, f"{package} + e1071", theirs, target)

        aucs["scikit-learn"] = study_peer.mean_aucs(table, splits, CORES)
        theirs = median_seconds(
            lambda: study_peer.mean_aucs(table, splits, CORES), 1, warm_up=False
        )
        targets.speed("Study", seconds, "scikit-learn", theirs, 20)

        environment = os.environ | {"NUMBA_CACHE_DIR": folder}
        for label in ("First run after installing", "First run in a new process"):
            command = [sys.executable, *sys.argv, "--one-run"]
            first, peak = json.loads(subprocess.check_output(command, env=environment))
            targets.check(label, f"{first:8.2f} s | peak {peak:.0f} MB (target 1024)", peak < 1024)
    print(
        "\nMean AUC, to show that the work is the same:",
        pd.DataFrame(aucs).round(3).to_string(),
        sep="\n",
    )
    targets.finish()


if __name__ == "__main__":
    main()
