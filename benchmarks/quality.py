"""The default study on public tables: held-out accuracy and calibration, alone or beside AutoGluon.

AutoGluon holds other packages back, so it needs an environment of its own:

    python3 -m venv .peers/autogluon
    .peers/autogluon/bin/pip install torch "autogluon.tabular[lightgbm,catboost]==1.6.3"
    python benchmarks/quality.py --peer .peers/autogluon/bin/python --keep results

Both then get one core and the same three folds. With `--keep`, AutoGluon's figures for each table
are kept there as `<table>.json`, and it runs only where there are none. Ours are always refitted.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import CORES, HERE, Targets, real_file, use_equal_cores
from _public_tables import LAB, MEDICAL, SET_ASIDE, TITLES, public_table
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import labimbalance as li

# On the default splits: least AUC, least average precision, and whether risks are checked.
ALONE = {"anti_hcv": (0.89, 0.33, True), "hbsag": (0.78, 0, False), "vienna": (0.785, 0, True)}
_SHOWN = ["auc", "auc_low", "auc_high", "average_precision", "calibration_slope", "risk_ratio"]
_MOST_BEHIND = {"auc": 0.005, "average_precision": 0.025}


def check_alone(targets: Targets, name: str, keep: Path | None) -> None:
    file, outcome, _, exclude = LAB[name]
    auc, precision, checks_risks = ALONE[name]
    start = time.perf_counter()
    study = li.run_study(real_file(file), outcome, exclude=exclude, n_jobs=CORES, progress=False)
    summary = study.summary()
    print(f"\n{name}: {time.perf_counter() - start:.0f} s; best: {study.best}")
    risks: pd.Series = study.predictions.groupby("recipe")["risk"].mean()
    summary["risk_ratio"] = (risks / study.cohort.is_positive.mean()).to_numpy()
    print(summary[_SHOWN].round(4).to_string())
    best = summary.loc[study.best]
    for metric, least in (("auc", auc), ("average_precision", precision)):
        targets.check(metric, f"{best[metric]:.4f} (target {least})", best[metric] >= least)
    if checks_risks:
        slope, worst = best["calibration_slope"], (summary["risk_ratio"] - 1).abs().max()
        targets.check("slope", f"{slope:.3f} (target 0.85 to 1.15)", 0.85 <= slope <= 1.15)
        targets.check("worst mean risk", f"{worst:.1%} off (target 10%)", worst <= 0.1)
    if keep:
        study.save(keep / f"{name}.study")
        study.report(keep / f"{name}.html")


def folds_of(table: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(3, shuffle=True, random_state=1).split(table, table["y"]))


def blend(table: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """Its means over the folds, with the whole default study's CPU seconds; and the rows kept."""
    options = {"positive": 1, "patient_id": False, "n_jobs": 1, "progress": False}
    start = time.process_time()
    with threadpool_limits(1):
        study = li.run_study(table, "y", cv=folds_of(table), **options)
    seconds, scores = time.process_time() - start, study.scores
    means = scores.loc[scores["recipe"] == "Blend", list(_MOST_BEHIND)].mean()
    slope = study.summary().loc["Blend", "calibration_slope"]
    return pd.Series({**means, "seconds": seconds, "slope": slope}), study.rows


def autogluon(table: pd.DataFrame, kept: np.ndarray, python: Path) -> pd.Series:
    tests, y = [test for _, test in folds_of(table)], table["y"].to_numpy()
    fold = sum(number * np.isin(table.index, test) for number, test in enumerate(tests))
    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    with tempfile.TemporaryDirectory() as folder:
        table.assign(fold=fold).to_parquet(Path(folder, "table.parquet"))
        subprocess.run(
            [python, HERE / "quality_peer.py", folder], env=os.environ | threads, check=True
        )
        with np.load(Path(folder, "answer.npz")) as answer:
            risks, seconds = answer["risks"], float(answer["seconds"])
    tests = [np.intersect1d(test, kept) for test in tests]  # A study drops nearly empty rows.
    metrics = {"auc": roc_auc_score, "average_precision": average_precision_score}
    means = {name: np.mean([f(y[t], risks[t]) for t in tests]) for name, f in metrics.items()}
    return pd.Series({**means, "seconds": seconds})


def print_line(label: str, ours: pd.Series, theirs: pd.Series) -> None:
    """One line of the table in docs/performance.md."""
    cells = [label]
    for metric, most in _MOST_BEHIND.items():
        bold = "**" * bool(ours[metric] < theirs[metric] - most)
        cells += [f"{bold}{ours[metric]:.3f}{bold}", f"{theirs[metric]:.3f}"]
    print("|", " | ".join([*cells, f"{ours['seconds']:.1f}", f"{theirs['seconds']:.0f}"]), "|")


def compare(targets: Targets, names: list[str], python: Path, folder: Path) -> None:
    blend(public_table("bupa"))  # Compiles the kernels.
    results = {}
    for name in names:
        table, file = public_table(name), folder / f"{name}.json"
        ours, kept = blend(table)
        if not file.exists():
            autogluon(table, kept, python).to_json(file)
        theirs = pd.Series(json.loads(file.read_text("utf-8")))
        results[name] = pd.concat({"ours": ours, "theirs": theirs})
        for metric, most in _MOST_BEHIND.items():
            measured = f"{ours[metric]:.4f} | AutoGluon {theirs[metric]:.4f} (within {most})"
            targets.check(f"{name}, {metric}", measured, ours[metric] >= theirs[metric] - most)
        targets.speed(f"{name}, CPU", ours["seconds"], "AutoGluon", theirs["seconds"], 20)
        print(f"{name + ', calibration slope':<44} {ours['slope']:.2f}")
    kinds = ["set-aside" if name in SET_ASIDE else "development" for name in results]
    groups = list(pd.DataFrame(results).T.groupby(np.array(kinds)))
    for kind, group in groups:
        lead = (group["ours", "auc"] - group["theirs", "auc"]).mean()
        targets.check(f"Mean lead in AUC, {kind}", f"{lead:+.4f} (target 0)", lead >= 0)
    headings = (f"{x} | AutoGluon's" for x in ("AUC", "Average precision", "CPU seconds"))
    print(f"\n| Table | {' | '.join(headings)} |\n{'|---' * 7}|")
    for kind, group in groups:
        for name, row in group.iterrows():
            label = TITLES.get(name, f"`{name}`") + ", set aside" * (name in SET_ASIDE)
            print_line(label, row["ours"], row["theirs"])
        means = group.mean()
        print_line(f"*Mean of the {len(group)} {kind} tables*", means["ours"], means["theirs"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join([*LAB, *MEDICAL]))
    parser.add_argument("--peer", type=Path, help="a Python that has AutoGluon")
    parser.add_argument("--keep", type=Path, help="a folder for the studies, or the peer's figures")
    options = parser.parse_args()
    known = [*LAB, *MEDICAL] if options.peer else list(ALONE)
    if not {*options.tables} <= {*known}:
        parser.error(f"choose among {', '.join(known)}")
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
    use_equal_cores()
    targets = Targets()
    if options.peer:
        with tempfile.TemporaryDirectory() as spare:
            compare(targets, options.tables or known, options.peer, options.keep or Path(spare))
    else:
        for name in options.tables or known:
            check_alone(targets, name, options.keep)
    targets.finish()


if __name__ == "__main__":
    main()
