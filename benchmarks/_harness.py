"""What the benchmarks share: tables, timing, R, and reporting against targets."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

CORES = 2
HERE = Path(__file__).parent
_NHANES_NON_PREDICTORS = ["participant_id", "cycle", "hbsag", "anti_hbc", "anti_hcv", "hcv_rna"]


def use_equal_cores() -> None:
    """Hold this process, and all that it starts, to `CORES` cores."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])


def real_file(name: str) -> Path:
    path = Path(os.environ.get("LABIMBALANCE_DATA", "")) / name
    if not path.is_file():
        sys.exit(f"Set LABIMBALANCE_DATA to the folder that holds {name}; see docs/development.md.")
    return path


def nhanes(outcome: str, n_rows: int | None = None, n_positive: int | None = None) -> pd.DataFrame:
    """NHANES's predictors and a 0/1 column `y`, for all tested rows or a seeded sample of them."""
    table = pd.read_csv(real_file("nhanes_hepatitis.csv.gz")).dropna(subset=outcome)
    table["y"] = (table[outcome] == "Positive").astype(int)
    table = table.drop(columns=_NHANES_NON_PREDICTORS).astype({"sex": "category"})
    table = table[table.notna().mean(axis=1) > 0.25]
    if n_rows is not None and n_positive is not None:
        positives = table[table["y"] == 1].sample(n_positive, random_state=0)
        negatives = table[table["y"] == 0].sample(n_rows - n_positive, random_state=0)
        table = pd.concat([positives, negatives]).sort_index()
    return table.reset_index(drop=True)


def median_seconds(work: Callable[[], object], repeats: int = 5, warm_up: bool = True) -> float:
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def steady_seconds(work: Callable[[], object], first: float) -> float:
    """The median of as many more runs as fit in 0.15 s; `first` for slow work."""
    return first if first > 1 else median_seconds(work, min(int(0.15 / first) + 1, 25), False)


def rscript() -> str:
    found = shutil.which("Rscript", path=HERE.parent / ".r-env" / "bin") or shutil.which("Rscript")
    if found is None:
        sys.exit("This benchmark needs R. Run `python3 scripts/test.py` once to install it.")
    return found


def run_r(script: str, *arguments: object) -> list[str]:
    """The lines that one of this folder's R scripts prints."""
    one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    command = [rscript(), str(HERE / script), *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | one_thread, stdout=subprocess.PIPE, text=True, check=True
    )
    return done.stdout.splitlines()


class Targets:
    """Prints each measurement beside its target, and remembers the misses."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def speed(self, what: str, ours: float, peer: str, theirs: float, at_least: float) -> None:
        ratio = theirs / ours
        measured = f"{ours:8.4f} s | {peer:<28} {theirs:8.4f} s | {ratio:6.1f}x"
        self.check(what, f"{measured} (target {at_least:g}x)", ratio >= at_least)

    def check(self, what: str, measured: str, met: bool) -> None:
        print(f"{what:<44} {measured}{'' if met else '  MISSED'}", flush=True)
        if not met:
            self.missed.append(what)

    def finish(self) -> None:
        sys.exit(f"{len(self.missed)} target(s) missed." if self.missed else 0)
