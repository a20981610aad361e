"""The paper's six recipes on 9,170 NHANES rows, and their replay in R, which must agree.

Each side has one core. R's time includes starting, reading the folder and recomputing the figures.
"""

import argparse
import os
import subprocess
import tempfile
import time

from _harness import Targets, median_seconds, nhanes, rscript
from sklearn.model_selection import StratifiedShuffleSplit
from threadpoolctl import threadpool_limits

import labimbalance as li


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10, help="random 70/30 splits")
    parser.add_argument("--repeats", type=int, default=3, help="timings of our side")
    options, targets = parser.parse_args(), Targets()
    table, studies = nhanes("hbsag", 9170, 172), []
    splitter = StratifiedShuffleSplit(options.splits, test_size=0.3, random_state=0)

    def ours() -> None:
        settings = {"cv": splitter, "calibrate": False, "n_jobs": 1, "progress": False}
        studies.append(li.run_study(table, "y", recipes=li.paper_recipes(like_r=True), **settings))
        studies[-1].summary()

    with threadpool_limits(1):
        seconds = median_seconds(ours, options.repeats)
    with tempfile.TemporaryDirectory() as folder:
        studies[-1].to_r(folder)
        one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
        start = time.perf_counter()
        done = subprocess.run([rscript(), "replay.R"], cwd=folder, env=os.environ | one_thread)
        theirs = time.perf_counter() - start
    targets.check("Every recipe ran", str(studies[-1].failures or "yes"), not studies[-1].failures)
    measured = f"{seconds:.1f} s | replay.R {theirs:.1f} s | {theirs / seconds:.1f}x"
    targets.check("R agrees", measured, done.returncode == 0)
    targets.finish()


if __name__ == "__main__":
    main()
