"""Time `pivot_results` beside a pandas groupby, on a simulated export of 10 million results.

Run with `python benchmarks/long_exports.py`. It exits with 1 if a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
from _harness import Targets, use_equal_cores

from labimbalance.tables import pivot_results

KEEP = ["last", "delta", "min", "max", "mean"]
N_TESTS, RESULTS_EACH, DAYS = 10, 20, 30
MOST_GIGABYTES = 3


def simulated(n_results: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Results in no order, a tenth of them after the moment of prediction; and the outcomes."""
    rng, n_patients = np.random.default_rng(0), n_results // RESULTS_EACH
    seen = np.datetime64("2020-01-01", "s") + rng.integers(4 * 365 * 86_400, size=n_patients)
    patient, test = rng.integers(n_patients, size=n_results), rng.integers(N_TESTS, size=n_results)
    # No two results of one patient share a time, which pandas would settle in another way.
    offset = np.empty(n_results, np.int64)
    offset[np.argsort(patient)] = np.arange(n_results) % 100
    offset += 100 * rng.integers(-DAYS * 864, DAYS * 96, size=n_results)
    names = pa.array([f"Analyte {letter}" for letter in "ABCDEFGHIJ"])
    units = pa.array(["mmol/L", "U/L"] * (N_TESTS // 2))
    results = {
        "patient_id": 1_000_000 + patient,
        "collected": seen[patient] + offset,
        "test": pd.array(names.take(test), dtype="str"),
        "value": (rng.lognormal(0, 0.4, n_results) * 10 * (test + 1)).round(1),
        "unit": pd.array(units.take(test), dtype="str"),
    }
    outcomes = {
        "patient_id": 1_000_000 + np.arange(n_patients),
        "seen": seen,
        "died": (rng.random(n_patients) < 0.05).astype(int),
    }
    return pd.DataFrame(results, copy=False), pd.DataFrame(outcomes)


def ours(results: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    window = (f"-{DAYS}D", "0D")
    return pivot_results(
        results, outcomes=outcomes, outcome_time="seen", window=window, keep=KEEP
    ).data


def with_pandas(results: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """One sort and one grouping, with built-in aggregations only. It checks nothing."""
    moment = results["patient_id"].map(outcomes.set_index("patient_id")["seen"])
    is_within = results["collected"].between(moment - pd.Timedelta(days=DAYS), moment)
    rows = results.loc[is_within, ["patient_id", "collected", "test", "value"]]
    rows = rows.astype({"test": "category"}).sort_values("collected")
    groups = rows.groupby(["patient_id", "test"], sort=False)
    rows["change"] = groups["value"].diff()
    wide = groups["value"].agg(["last", "min", "max", "mean"]).assign(delta=groups["change"].last())
    wide = wide.unstack()
    wide.columns = [f"{test} {summary}" for summary, test in wide.columns]
    return outcomes.join(wide, on="patient_id")


def measure(job, n_results: int, repeats: int) -> tuple[float, float, float, pd.Series]:
    """Seconds, CPU seconds, the peak gigabytes with the export itself, and each column's sum."""
    tables, times = simulated(n_results), []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        wide = job(*tables)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
        sums = wide.filter(like="Analyte").sum().sort_index()
        del wide
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return *np.median(times, axis=0), peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), sums


def alone(*arguments):
    """In a new process, so that the peak memory is this job's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    size, repeats = vars(parser.parse_args()).values()
    use_equal_cores()
    targets, what = Targets(), f"{size:,} results, five summaries"
    seconds, cpu, peak, sums = alone(ours, size, repeats)
    theirs, their_cpu, their_peak, their_sums = alone(with_pandas, size, repeats)
    pd.testing.assert_series_equal(sums, their_sums, rtol=1e-9, atol=1e-4)
    targets.speed(what, seconds, "pandas groupby", theirs, 2)
    print(f"{'CPU time':<44} {cpu:8.4f} s | {'pandas groupby':<28} {their_cpu:8.4f} s")
    measured = f"{peak:.2f} GB | pandas {their_peak:.2f} GB (target {MOST_GIGABYTES} GB)"
    targets.check("Peak memory, with the export", measured, peak <= MOST_GIGABYTES)
    growth = seconds / alone(ours, size // 10, repeats)[0]
    targets.check("Ten times the rows", f"{growth:.1f} times the time (target 12)", growth <= 12)
    targets.finish()


if __name__ == "__main__":
    main()
