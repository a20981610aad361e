"""How the default study's time and memory grow, on simulated tables with 2% positives."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from _harness import CORES, Targets, use_equal_cores

import labimbalance as li


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=int, default=[10_000, 100_000])
    options = parser.parse_args()
    use_equal_cores()
    settings = {"patient_id": "Patient ID", "n_jobs": CORES, "progress": False}
    li.run_study(li.simulate_hepatitis(500, 50), "HBsAg", cv=2, **settings)  # Loads the kernels.
    targets, seconds = Targets(), {}
    for n_rows in sorted(options.rows):
        table = li.simulate_hepatitis(n_rows, n_rows // 50)
        start = time.perf_counter()
        study = li.run_study(table, "HBsAg", **settings)
        study.summary()
        seconds[n_rows] = time.perf_counter() - start
        print(f"{n_rows:,} rows: {seconds[n_rows]:.1f} s | peak {peak_gb():.2f} GB", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            study.report(Path(folder, "report.html"))
        whole = time.perf_counter() - start
        measured = f"{whole:.1f} s (target 1,200) | peak {peak_gb():.2f} GB (target 8)"
        targets.check(f"{n_rows:,} rows, with the report", measured, whole < 1200 and peak_gb() < 8)
        del study
    if seconds.keys() >= {10_000, 100_000}:
        ratio = seconds[100_000] / seconds[10_000]
        targets.check("100,000 rows against 10,000", f"{ratio:.1f}x (target 20x)", ratio <= 20)
    targets.finish()


if __name__ == "__main__":
    main()
