"""MICE and KNN imputation against R's mice and scikit-learn, everything on one thread.

Run `python benchmarks/imputation.py`. It takes about four minutes, most of it in the peers.
"""

import tempfile
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import Targets, median_seconds, real_file, run_r, use_equal_cores
from scipy.special import expit
from sklearn import impute as peers
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from statsmodels.api import OLS, add_constant
from threadpoolctl import threadpool_limits

import labimbalance as li
from labimbalance.impute import KNNImputer, MICEImputer


def simulated(n_rows: int, n_columns: int = 30) -> pd.DataFrame:
    """Correlated normal columns, with 10% of the cells missing at random."""
    generator = np.random.default_rng(0)
    loadings = generator.normal(size=(4, n_columns))
    values = generator.normal(size=(n_rows, 4)) @ loadings
    values += generator.normal(size=values.shape)
    values[generator.random(values.shape) < 0.1] = np.nan
    return pd.DataFrame(values).add_prefix("test")


def vienna() -> pd.DataFrame:
    return pd.read_csv(real_file("vienna_bacteraemia.csv")).drop(columns=["ID", "BloodCulture"])


def san_raffaele() -> pd.DataFrame:
    return li.read_table(real_file("san_raffaele_covid.xlsx")).data.drop(columns="SWAB")


def mice_seconds(table: pd.DataFrame, m: int, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table.to_csv(path, index=False)
        return float(run_r("imputation_peer.R", path, m, repeats)[-1])


def check_speed(targets: Targets, name: str, table: pd.DataFrame) -> None:
    is_small = len(table) < 1000
    repeats, peer_repeats = (41, 9) if is_small else (3, 1)
    numbers = pd.get_dummies(table, drop_first=True, dtype=float)

    def ours(imputer: object) -> float:
        return median_seconds(lambda: imputer.fit_transform(table), repeats)

    def theirs(imputer: object) -> float:
        return median_seconds(lambda: imputer.fit_transform(numbers), peer_repeats, is_small)

    one_table, in_r = ours(MICEImputer(random_state=0)), mice_seconds(table, 1, peer_repeats)
    iterative = theirs(peers.IterativeImputer(max_iter=5, random_state=0))
    targets.speed(f"MICE, {name}", one_table, "mice, m = 1", in_r, 25)
    targets.speed(f"MICE, {name}", one_table, "IterativeImputer", iterative, 5)
    like_r = median_seconds(lambda: li.r.mice(table, m=1, seed=1).complete(), repeats)
    targets.speed(f"li.r.mice, {name}", like_r, "mice, m = 1", in_r, 2)
    if is_small:
        five = median_seconds(lambda: list(MICEImputer(random_state=0).impute_many(table)), repeats)
        targets.speed(f"Five tables, {name}", five, "mice, m = 5", mice_seconds(table, 5, 5), 25)
    peer = theirs(peers.KNNImputer())
    targets.speed(f"KNN, {name}", ours(KNNImputer()), "KNNImputer", peer, 2 if is_small else 8)


def peak_megabytes(table: pd.DataFrame) -> float:
    tracemalloc.start()
    KNNImputer().fit_transform(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def coverage(method: str, n_runs: int = 1000) -> np.ndarray:
    """How often pooled 95% intervals hold the coefficients of a simulated regression."""
    truth, covered = np.array([1, 0.5, 0.5, -0.5]), []
    for seed in range(n_runs):
        generator = np.random.default_rng(seed)
        age, noise, error = generator.normal(size=(3, 300))
        alt, sex = age / 2 + noise, generator.integers(0, 2, 300)
        y = truth @ [np.ones(300), age, alt, sex] + error
        table = pd.DataFrame({"age": age, "alt": alt, "sex": sex, "y": y})
        chances = np.column_stack([0 * age, expit(age - 1.2), expit(-age - 2), expit(age - 1.2)])
        table = table.mask(generator.random(table.shape) < chances)
        tables = MICEImputer(method=method, random_state=seed).impute_many(table)
        pooled = tables.pool(lambda t: OLS(t["y"], add_constant(t.to_numpy()[:, :3])).fit())
        covered.append((pooled["low"] < truth) & (truth < pooled["high"]))
    return np.mean(covered, axis=0)


def main() -> None:
    use_equal_cores()
    warnings.simplefilter("ignore", ConvergenceWarning)
    targets = Targets()
    with threadpool_limits(1):
        check_speed(targets, "San Raffaele", san_raffaele())
        check_speed(targets, "Vienna", vienna())
        check_speed(targets, "simulated 18,625 x 30", simulated(18_625))
        small, large = peak_megabytes(simulated(5_000)), peak_megabytes(simulated(20_000))
    measured = f"{small:.0f} MB for 5,000 rows, {large:.0f} MB for 20,000 (target: at most 4.4x)"
    targets.check("KNN, peak memory", measured, large <= 4.4 * small)
    for method in ("pmm", "norm"):
        found = coverage(method)
        measured = f"{', '.join(f'{share:.1%}' for share in found)} (target 92.5% to 97.5%)"
        targets.check(f"Coverage, {method}", measured, np.abs(found - 0.95).max() <= 0.025)
    targets.finish()


if __name__ == "__main__":
    main()
