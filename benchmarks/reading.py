"""Time `read_table` beside `pandas.read_csv` on a simulated 1,000,000 x 30 CSV.

Run with `python benchmarks/reading.py`. It exits with 1 if any file is past the target.
"""

import argparse
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from labimbalance.tables import read_table, simulate_hepatitis

TARGET_RATIO = 3.0
N_COLUMNS = 30


def tables(n_rows: int) -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    table = simulate_hepatitis(n_rows, n_rows // 50)
    clean = table[[*table.columns[: N_COLUMNS - 1], "HBsAg"]]
    yield "routine results", clean

    messy = clean.copy()
    for name in clean.columns[3:-1]:
        odd = rng.random(n_rows) < 0.01
        messy[name] = pd.array(pa.array(clean[name], from_pandas=True).cast(pa.string()), "str")
        messy.loc[odd, name] = rng.choice(["<5", ">1500", "190 H", "haemolysed"], odd.sum())
    yield "1% of results censored, flagged or comments", messy

    # The worst case for a reader that parses each distinct cell once.
    unrounded = pd.DataFrame(rng.lognormal(size=(n_rows, N_COLUMNS))).add_prefix("x")
    yield "no two cells alike", unrounded
    for name, column in unrounded.items():
        unrounded[name] = pd.array(pa.array(column).cast(pa.string()), "str")
    yield (
        "the same, with NA in 8% of cells",
        unrounded.mask(rng.random(unrounded.shape) < 0.08, "NA"),
    )


def seconds(job: Callable[[Path], object], path: Path) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    job(path)
    return time.perf_counter() - wall, time.process_time() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the best run of each is reported")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", pd.errors.DtypeWarning)
    jobs = (pd.read_csv, lambda path: read_table(path).log)

    missed = False
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "simulated.csv"
        for label, table in tables(arguments.rows):
            csv.write_csv(pa.table(table), path, csv.WriteOptions(quoting_style="none"))
            runs = [[seconds(job, path) for job in jobs] for _ in range(arguments.repeats)]
            (theirs, their_cpu), (ours, our_cpu) = np.min(runs, axis=0)
            missed |= ours > TARGET_RATIO * theirs
            print(
                f"{label} ({path.stat().st_size / 1e6:.0f} MB): pandas {theirs:.2f} s, read_table "
                f"and its log {ours:.2f} s, {ours / theirs:.2f}x ({our_cpu / their_cpu:.2f}x in "
                f"CPU time); target {TARGET_RATIO:g}x",
                flush=True,
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
