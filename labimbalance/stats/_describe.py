"""The cohort, column by column, in each class of the outcome."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import MonteCarloMethod, chi2_contingency, fisher_exact, kruskal, mannwhitneyu
from scipy.stats.contingency import expected_freq

from labimbalance.stats._intervals import holm

Classes = Mapping[str, NDArray[np.bool_]]

_SMALLEST_EXPECTED_COUNT = 5
_FIGURES = ("n", "median", "q1", "q3", "share")


def describe_by_outcome(predictors: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """Quartiles of each measurement and shares of each category, from observed values only.

    `classes` marks the rows of each class, under the name that starts its columns. There is a row
    for each measurement, and for each level of a category. The p-values, and Holm's adjustment of
    them over the columns, stand on a column's first row.
    """
    rows: list[dict[str, Any]] = []
    for _, column in predictors.items():
        observed = column.notna().to_numpy()
        values, among = column[observed], {name: each[observed] for name, each in classes.items()}
        is_measured = column.dtype.kind == "f" and values.nunique() > 2
        described = _measurement(values, among) if is_measured else _category(values, among)
        rows += [{"column": column.name, **row} for row in described]
    figures = [f"{name}_{figure}" for name in classes for figure in _FIGURES]
    table = pd.DataFrame(
        rows, columns=["column", "level", "test", "p_value", "p_adjusted", *figures]
    )
    return table.assign(p_adjusted=holm(table["p_value"]))


def _measurement(values: pd.Series, classes: Classes) -> list[dict[str, Any]]:
    groups = {name: values.to_numpy()[rows] for name, rows in classes.items()}
    row: dict[str, Any] = {}
    for name, group in groups.items():
        q1, median, q3 = np.percentile(group, [25, 50, 75]) if len(group) else [math.nan] * 3
        row |= {
            f"{name}_n": len(group),
            f"{name}_median": median,
            f"{name}_q1": q1,
            f"{name}_q3": q3,
        }
    measured = [group for group in groups.values() if len(group)]
    if len(measured) == 2:
        row |= {"test": "Mann-Whitney", "p_value": mannwhitneyu(*measured).pvalue}
    elif len(measured) > 2:
        row |= {"test": "Kruskal-Wallis", "p_value": kruskal(*measured).pvalue}
    return [row]


def _category(values: pd.Series, classes: Classes) -> list[dict[str, Any]]:
    codes, levels = pd.factorize(values, sort=True)
    counts = np.array(
        [np.bincount(codes[rows], minlength=len(levels)) for rows in classes.values()]
    )
    totals = counts.sum(axis=1)
    rows: list[dict[str, Any]] = [
        {"level": f"{level:g}" if isinstance(level, float) else str(level)} for level in levels
    ]
    for name, found, total in zip(classes, counts, totals, strict=True):
        for row, count in zip(rows, found, strict=True):
            row |= {f"{name}_n": count, f"{name}_share": count / total if total else math.nan}
    if len(levels) > 1 and np.count_nonzero(totals) > 1:
        rows[0] |= _test_of_association(counts[totals > 0])
    return rows


def _test_of_association(counts: NDArray[np.int64]) -> dict[str, Any]:
    if expected_freq(counts).min() >= _SMALLEST_EXPECTED_COUNT:
        return {"test": "chi-squared", "p_value": chi2_contingency(counts).pvalue}
    if counts.shape == (2, 2):
        return {"test": "Fisher", "p_value": fisher_exact(counts).pvalue}
    sampling = MonteCarloMethod(rng=np.random.default_rng(0))
    return {
        "test": "Fisher, by simulation",
        "p_value": fisher_exact(counts, method=sampling).pvalue,
    }


def missing_by_outcome(predictors: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """For each column, its gaps: in number, as a share of all rows, and of each class's rows."""
    gaps = predictors.isna()
    shares = {f"{name}_share": gaps[rows].mean() for name, rows in classes.items()}
    return pd.DataFrame({"missing": gaps.sum(), "share": gaps.mean(), **shares})
