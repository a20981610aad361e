"""Time each `li.r` function beside R's own, on a small and a large simulated table.

Run with `python benchmarks/r_calls.py`; it needs rpy2 and R. Each side is timed in its own process,
with its table already loaded. Times are the least CPU time of a few runs, after one to warm up. It
exits with 1 if a function is under the target.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import labimbalance.r as r
from labimbalance.tables import simulate_hepatitis
from labimbalance.validation import RSession

TARGET_RATIO = 2.0
SIZES = {"small": (500, 100), "large": (9170, 172)}
MOST_ROWS_TUNED = 2000

TIMER = """suppressMessages({{library(e1071); library(randomForest)}})
{setup}
once <- function() sum(system.time(for (i in 1:{loops}) {{ set.seed(1); {call} }})[1:2])
if ({loops} > 1) once()
min(replicate({repeats}, once())) / {loops}"""


def table(n_rows: int, n_positive: int) -> pd.DataFrame:
    simulated = simulate_hepatitis(n_rows, n_positive, missing=0).drop(columns="Patient ID")
    text = simulated.select_dtypes(exclude="number").columns
    simulated = simulated.astype(dict.fromkeys(text, "category"))
    return simulated.rename(columns=lambda name: "".join(filter(str.isalnum, name)))


def calls(d: pd.DataFrame) -> Iterator[tuple[str, str, str, str, Callable[[], object]]]:
    """Name, R package, R's set-up, R's call and ours."""
    y, n = "HBsAg", 100 * len(d)
    machine, forest = r.svm(d, y), r.random_forest(d, y, seed=1)
    svm, trees = "svm(HBsAg ~ ., d)", "randomForest(HBsAg ~ ., d)"
    yield "smote", "DMwR", "", "DMwR::SMOTE(HBsAg ~ ., d)", lambda: r.smote(d, y)
    yield "random_forest", "randomForest", "", trees, lambda: r.random_forest(d, y)
    yield (
        "random_forest, importance",
        "randomForest",
        "",
        "randomForest(HBsAg ~ ., d, importance = TRUE)",
        lambda: r.random_forest(d, y, importance=True),
    )
    yield (
        "forest predict",
        "randomForest",
        f"set.seed(1); fit <- {trees}",
        "predict(fit, d)",
        lambda: forest.predict(d),
    )
    yield "svm", "e1071", "", svm, lambda: r.svm(d, y)
    yield (
        "svm, probability",
        "e1071",
        "",
        "svm(HBsAg ~ ., d, probability = TRUE)",
        lambda: r.svm(d, y, probability=True),
    )
    yield "svm predict", "e1071", f"fit <- {svm}", "predict(fit, d)", lambda: machine.predict(d)
    yield (
        f"tune_svm, {min(len(d), MOST_ROWS_TUNED):,} rows",
        "e1071",
        f"d <- head(d, {MOST_ROWS_TUNED})",
        "tune.svm(HBsAg ~ ., data = d, gamma = c(0.01, 0.1), cost = c(1, 10))",
        lambda: r.tune_svm(d[:MOST_ROWS_TUNED], y, gamma=[0.01, 0.1], cost=[1, 10]),
    )
    yield f"runif, {n:,}", "base", "", f"runif({n})", lambda: r.runif(n)
    yield f"rnorm, {n:,}", "base", "", f"rnorm({n})", lambda: r.rnorm(n)
    yield f"rchisq, {n:,}", "base", "", f"rchisq({n}, 10)", lambda: r.rchisq(n, 10)
    yield f"sample, {n:,}", "base", "", f"sample({n})", lambda: r.sample(n)


def cpu_time(call: Callable[[], object], loops: int) -> float:
    start = time.process_time()
    for _ in range(loops):
        r.set_seed(1)
        call()
    return (time.process_time() - start) / loops


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", default="", help="time only the calls whose name has this text")
    options = parser.parse_args()
    ratios = []
    print(f"{'':40}{'R, ms':>10}{'ours, ms':>10}{'ratio':>8}")
    with RSession() as session, threadpool_limits(1):
        for size, shape in SIZES.items():
            d = table(*shape)
            for name, package, setup, r_call, call in calls(d):
                label = f"{size}: {name}"
                if options.only not in label:
                    continue
                cpu_time(call, 1)
                loops = int(np.clip(0.05 / cpu_time(call, 1), 1, 200))  # R's clock ticks in ms.
                ours = min(cpu_time(call, loops) for _ in range(options.repeats))
                if not session.version_of(package):
                    print(f"{label:40}{'':10}{ours * 1e3:10.1f}  {package} is not installed")
                    continue
                code = TIMER.format(setup=setup, call=r_call, loops=loops, repeats=options.repeats)
                theirs = session.run(code, d=d)[0]
                ratios.append(theirs / ours)
                print(f"{label:40}{theirs * 1e3:10.1f}{ours * 1e3:10.1f}{ratios[-1]:7.1f}x")
    return int(min(ratios, default=TARGET_RATIO) < TARGET_RATIO)


if __name__ == "__main__":
    sys.exit(main())
