"""A study's data and results as tables of numbers. Everything is counted from 1, as in R."""

import numpy as np
import pandas as pd

from labimbalance.study.analysis import Estimates, held_out, summary
from labimbalance.study.privacy import RARE, pool_rare_levels
from labimbalance.study.record import StudyRecord
from labimbalance.study.splits import patient_codes
from labimbalance.tables import Cohort
from labimbalance.validation._tables import as_numbers

_FIGURES = [
    "auc",
    "auc_low",
    "auc_high",
    "average_precision",
    "sensitivity",
    "specificity",
    "precision",
    "npv",
    "accuracy",
    "brier",
    "calibration_slope",
    "calibration_intercept",
]


def result_tables(study: StudyRecord) -> dict[str, pd.DataFrame]:
    cohort = study.cohort
    recipes = pd.DataFrame({"recipe": range(1, len(study.fits) + 1), "name": list(study.fits)})
    figures = summary(study)[_FIGURES].set_axis(recipes["recipe"])
    allowances = {n: Estimates(held_out(study, n))["auc"].allowance for n in study.completed}
    figures["allowance"] = recipes["name"].map(allowances).to_numpy()
    return {
        "table.csv": coded(cohort.predictors, cohort.labels, cohort.outcome),
        "codebook.csv": _codebook(cohort),
        "folds.csv": _folds(study),
        "recipes.csv": recipes.assign(failure=[study.failures.get(n, "") for n in study.fits]),
        "predictions.csv": pd.concat([_predictions(study, name) for name in study.completed]),
        "calibration.csv": _calibration(study),
        "figures.csv": figures.rename(columns={"precision": "ppv"}).reset_index(),
    }


def number_of(study: StudyRecord, recipe: str) -> int:
    return list(study.fits).index(recipe) + 1


def coded(predictors: pd.DataFrame, labels: np.ndarray, outcome: str) -> pd.DataFrame:
    """The outcome and then the predictors, with no index. A category is its level's position."""
    values = np.column_stack([labels + 1, as_numbers(predictors)])
    return pd.DataFrame(values, columns=[outcome, *predictors.columns])


def _codebook(cohort: Cohort) -> pd.DataFrame:
    """A rare label may be a name that was typed into the wrong column, so it is withheld."""
    shown = pool_rare_levels(cohort.predictors, patient_codes(cohort))
    rows: list[tuple[int, str, str, int | None, str]] = [
        (1, cohort.outcome, "outcome", code, label) for code, label in enumerate(cohort.classes, 1)
    ]
    for number, (heading, column) in enumerate(cohort.predictors.items(), 2):
        if not isinstance(column.dtype, pd.CategoricalDtype):
            rows.append((number, str(heading), "number", None, ""))
            continue
        kind, safe = "ordered" if column.cat.ordered else "unordered", set(shown[heading])
        rows += [
            (number, str(heading), kind, code, str(x) if x in safe or kind == "ordered" else RARE)
            for code, x in enumerate(column.cat.categories, 1)
        ]
    return pd.DataFrame(rows, columns=["column", "heading", "kind", "code", "label"], dtype=object)


def _folds(study: StudyRecord) -> pd.DataFrame:
    patients = pd.factorize(patient_codes(study.cohort))[0] + 1
    return pd.concat(
        pd.DataFrame({"split": number, "part": part, "row": rows + 1, "patient": patients[rows]})
        for number, split in enumerate(study.splits, 1)
        for part, rows in split._asdict().items()
    )


def _predictions(study: StudyRecord, name: str) -> pd.DataFrame:
    held = held_out(study, name)
    columns = {"recipe": number_of(study, name), "split": held.split + 1, "row": held.rows + 1}
    for label, values in ("score", held.score), ("risk", held.risk):
        if values.ndim == 1:
            columns[label] = values
        else:
            columns |= {f"{label}_{code}": each for code, each in enumerate(values.T, 1)}
    calls = {"call": held.call.astype(int) + 1, "incomplete": held.incomplete.astype(int)}
    return pd.DataFrame(columns | calls)


def _calibration(study: StudyRecord) -> pd.DataFrame:
    """With two classes, only the second has a curve."""
    rows = [
        (number_of(study, name), split, code + 1, curve.intercept, curve.slope, share, it.cutoff)
        for name, fits in study.completed.items()
        for split, fit in enumerate(fits, 1)
        if (it := fit.calibrator)
        for (code, share), curve in zip(
            list(enumerate(it.class_shares))[-len(it.curves) :], it.curves, strict=True
        )
    ]
    names = ["recipe", "split", "class", "intercept", "slope", "share", "cutoff"]
    return pd.DataFrame(rows, columns=names, dtype=float)
