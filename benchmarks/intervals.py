"""The coverage and width of a study's 95% intervals, and its false and true findings.

    python benchmarks/intervals.py [studies for each design] [words in the designs' names]

The studies are simulated. The truth is what each study's own fitted models achieve in new patients.
"""

import sys

import numpy as np
import pandas as pd
from _simulated_studies import DESIGNS, RULE_FROM, Design, Simulated, simulate
from scipy.special import ndtr

from labimbalance.stats import METRICS, Rivals
from labimbalance.study.analysis import Comparator, Estimates, figures, practice_table

OWN = (
    *("sensitivity", "specificity", "precision", "npv"),
    *("positive_likelihood_ratio", "negative_likelihood_ratio"),
    *("calibration_slope", "observed_over_expected"),
)
ENDS = ("", "_low", "_high")


def intervals(design: Design, study: Simulated) -> tuple[list[tuple], dict[str, bool]]:
    """Each figure's name, truth, estimate and interval; and what the study concludes."""
    held, x, truth = study.held[0], study.first_predictor, dict(study.truth)
    aucs = [Estimates(each)["auc"] for each in study.held]
    ends = [(auc.value, *held.clusters.interval(auc, METRICS["auc"])) for auc in aucs]
    rows = [("auc", true, *each) for true, each in zip(study.aucs, ends, strict=True)]
    rows.append(("final_auc", study.final_auc, *ends[0]))

    rivals = Rivals.of(aucs, held.clusters, seed=0)
    best = rivals.values.argmax()
    rows.append(("uncorrected_auc", study.aucs[best], *ends[best]))
    rows.append(("best_auc", study.aucs[best], *rivals.corrected(*ends[best])))
    first, second = np.triu_indices(len(aucs), 1)
    pairs = rivals.pairs(first, second, 0.95)
    paired = study.aucs[first] - study.aucs[second], *(pairs[f"difference{end}"] for end in ENDS)
    rows += [(f"difference {n}", *each) for n, each in enumerate(zip(*paired, strict=True))]

    found = figures(held, OWN)
    practice = {"rule": Comparator("", False, 1.0 * (x > RULE_FROM)), "x": Comparator("", True, x)}
    rule, score = practice_table(held, practice).to_dict("records")
    found |= {
        name + e: rule[name + e] / rule["rows"]
        for name in ("extra_cases", "tests_saved")
        for e in ENDS
    }
    found |= {f"auc_gain{end}": score[f"auc_gain{end}"] for end in ENDS}
    truth["auc_gain"] = truth["auc"] - ndtr(design.shifts[0] / 2**0.5)
    half = held.among(held.patients % 2 == 0)
    if half.count_patients(half.is_positive) >= 10:
        found |= {f"subgroup_{k}": v for k, v in figures(half, ("auc", "sensitivity")).items()}
        truth |= {f"subgroup_{name}": truth[name] for name in ("auc", "sensitivity")}
    rows += [(n, truth[n], *(found[n + end] for end in ENDS)) for n in truth if n in found]
    return rows, {
        "a clear difference": (pairs["p_adjusted"] < 0.05).any(),
        "a model ruled out": (rivals.against_best(0.95)["p_adjusted"] < 0.05).any(),
        "beats chance": rivals.beat_chance,
    }


def measure(design: Design, studies) -> tuple[pd.Series, ...]:
    """Each figure's coverage and width over the width needed; the findings' rates; and the bias.

    The width needed is 2 x 1.96 x the root mean squared error.
    """
    found, findings = zip(*(intervals(design, study) for study in studies), strict=True)
    columns = ["figure", "truth", "estimate", "low", "high"]
    table = pd.DataFrame([row for rows in found for row in rows], columns=columns).dropna()
    table["covered"] = table["truth"].between(table["low"], table["high"])
    table["width"] = table["high"] - table["low"]
    table["squared"] = (table["estimate"] - table["truth"]) ** 2
    means = table.groupby("figure", sort=False).mean()
    means["width"] /= 2 * 1.96 * means["squared"] ** 0.5
    means = means.groupby(lambda figure: figure.split()[0], sort=False).mean()  # Over the pairs.
    bias = means["estimate"] - means["truth"]
    return means["covered"], means["width"], pd.DataFrame(findings).mean(), bias


def show(results: dict[str, tuple[pd.Series, ...]]) -> None:
    titles = (
        "Coverage, %",
        "Mean width over the width needed",
        "Studies with each finding, %",
        "Bias",
    )
    for place, title in enumerate(titles):
        table = pd.DataFrame({name: each[place] for name, each in results.items()}).T
        table = (100 * table).round(1) if "%" in title else table.round(3)
        print(f"\n{title}\n{table.rename(columns=lambda name: name[:12]).to_string()}")


def run(name: str, n_studies: int) -> tuple[pd.Series, ...]:
    first = 10_000 * list(DESIGNS).index(name)
    design, seeds = DESIGNS[name], range(first, first + n_studies)
    return measure(design, (simulate(design, seed) for seed in seeds))


def main() -> None:
    n_studies = int(sys.argv[1]) if len(sys.argv) > 1 else 800
    show({name: run(name, n_studies) for name in DESIGNS if " ".join(sys.argv[2:]) in name})


if __name__ == "__main__":
    main()
