"""Time peers that need an environment of their own, because they hold pandas back or are huge.

    python3 -m venv .peers
    .peers/bin/pip install smote-variants scorecardbundle orange3 fimdlp

LABIMBALANCE_PEERS can name another environment's Python. Run as a script, this file times one peer.
"""

import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import HERE, Targets, median_seconds, nhanes

SIZES = ((300, 30), (10_000, 150), (None, None))
LONGEST_SECONDS = 60


def tables() -> list[tuple[pd.DataFrame, pd.Series]]:
    """NHANES anti-HCV at each size, as numbers without gaps, which every peer can take."""
    made = []
    for size in SIZES:
        table = nhanes("anti_hcv", *size)
        y = table.pop("y")
        table["sex"] = table["sex"].cat.codes
        made.append((table.fillna(table.median()).astype(float).copy(), y))
    return made


def _oversample(name: str, X: np.ndarray, y: np.ndarray) -> Callable[[], object]:
    import smote_variants

    logging.disable(logging.WARNING)
    return lambda: getattr(smote_variants, name)(random_state=0).sample(X, y)


def _scorecardbundle(X: np.ndarray, y: np.ndarray) -> Callable[[], object]:
    from scorecardbundle.feature_discretization.ChiMerge import ChiMerge

    table, outcome = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    return lambda: ChiMerge(max_intervals=10, min_intervals=5).fit(table, outcome)


def _orange(X: np.ndarray, y: np.ndarray) -> Callable[[], object]:
    from Orange.data import Table
    from Orange.preprocess.discretize import EntropyMDL

    data = Table.from_numpy(None, X, y)
    return lambda: [EntropyMDL(force=True)(data, column) for column in data.domain.attributes]


def _fimdlp(X: np.ndarray, y: np.ndarray) -> Callable[[], object]:
    from fimdlp.mdlp import FImdlp

    return lambda: FImdlp().fit(X, y)


PEERS = {
    "smote-variants SMOTE_D": partial(_oversample, "SMOTE_D"),
    "smote-variants TRIM_SMOTE": partial(_oversample, "TRIM_SMOTE"),
    "scorecardbundle": _scorecardbundle,
    "Orange": _orange,
    "FImdlp": _fimdlp,
}


def compare(
    targets: Targets, what: str, ours: float, peer: str, X: object, y: object, at_least: float = 2
) -> None:
    """Time a peer on the same arrays. One that is missing counts as a missed target."""
    default = HERE.parent / ".peers" / "bin" / "python"
    python = os.environ.get("LABIMBALANCE_PEERS", default if default.exists() else sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.npz"
        np.savez(path, X=X, y=y)
        with subprocess.Popen([python, __file__, peer, path], stdout=subprocess.PIPE) as child:
            if (said := child.stdout.readline().decode().strip()) != "ready":
                targets.check(what, f"{ours:8.4f} s | {peer} did not run: {said}", False)
                return
            try:
                child.wait(LONGEST_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                targets.speed(what, ours, f"{peer}, stopped at", LONGEST_SECONDS, at_least)
                return
            if child.returncode:
                targets.check(what, f"{ours:8.4f} s | {peer} failed", False)
            else:
                targets.speed(what, ours, peer, float(child.stdout.read()), at_least)


def _time_one(peer: str, path: str) -> None:
    arrays = np.load(path)
    try:
        work = PEERS[peer](arrays["X"], arrays["y"])
    except ModuleNotFoundError as error:
        print(f"{error.name} is not installed; see benchmarks/{Path(__file__).name}")
        return
    print("ready", flush=True)
    once = median_seconds(work, 1, warm_up=False)
    print(once if once > 1 else median_seconds(work, warm_up=False))


if __name__ == "__main__":
    _time_one(*sys.argv[1:])
