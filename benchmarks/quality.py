"""The default study on real tables: held-out accuracy and calibration, against the targets."""

import argparse
import time
from pathlib import Path

import pandas as pd
from _harness import CORES, Targets, real_file, use_equal_cores

import labimbalance as li

_NHANES = {"participant_id", "cycle", "hbsag", "anti_hbc", "anti_hcv", "hcv_rna"}
# File, columns to exclude, least AUC, least average precision, and whether risks are checked.
STUDIES = {
    "anti_hcv": ("nhanes_hepatitis.csv.gz", _NHANES - {"anti_hcv"}, 0.89, 0.33, True),
    "hbsag": ("nhanes_hepatitis.csv.gz", _NHANES - {"hbsag"}, 0.78, 0, False),
    "BloodCulture": ("vienna_bacteraemia.csv", set(), 0.785, 0, True),
}
_SHOWN = ["auc", "auc_low", "auc_high", "average_precision", "calibration_slope", "risk_ratio"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outcomes", nargs="*", default=list(STUDIES), help=", ".join(STUDIES))
    parser.add_argument("--keep", type=Path, help="a folder for the reports and saved studies")
    options = parser.parse_args()
    use_equal_cores()
    targets = Targets()
    for outcome in options.outcomes:
        file, exclude, auc, precision, checks_risks = STUDIES[outcome]
        start = time.perf_counter()
        study = li.run_study(
            real_file(file), outcome, exclude=exclude, n_jobs=CORES, progress=False
        )
        summary = study.summary()
        print(f"\n{outcome}: {time.perf_counter() - start:.0f} s; best: {study.best}")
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
        if options.keep:
            study.save(options.keep / f"{outcome}.study")
            study.report(options.keep / f"{outcome}.html")
    targets.finish()


if __name__ == "__main__":
    main()
