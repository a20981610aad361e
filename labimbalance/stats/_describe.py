"""The cohort, column by column, in positives and in negatives."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import MonteCarloMethod, chi2_contingency, fisher_exact, mannwhitneyu
from scipy.stats.contingency import expected_freq

from labimbalance.stats._intervals import holm

Flags = NDArray[np.bool_]

_SMALLEST_EXPECTED_COUNT = 5
_COLUMNS = ["column", "level", "test", "p_value", "p_adjusted"] + [
    f"{group}_{figure}"
    for group in ("positive", "negative")
    for figure in ("n", "median", "q1", "q3", "share")
]


def describe_by_outcome(predictors: pd.DataFrame, is_positive: Flags) -> pd.DataFrame:
    """Quartiles of each measurement and shares of each category, from observed values only.

    There is a row for each measurement, and for each level of a category. The p-values, and Holm's
    adjustment of them over the columns, stand on a column's first row.
    """
    rows: list[dict[str, Any]] = []
    for _, column in predictors.items():
        observed = column.notna().to_numpy()
        values, truth = column[observed], is_positive[observed]
        is_measured = column.dtype.kind == "f" and values.nunique() > 2
        described = _measurement(values, truth) if is_measured else _category(values, truth)
        rows += [{"column": column.name, **row} for row in described]
    table = pd.DataFrame(rows).reindex(columns=_COLUMNS)
    return table.assign(p_adjusted=holm(table["p_value"]))


def _measurement(values: pd.Series, truth: Flags) -> list[dict[str, Any]]:
    groups = {"positive": values.to_numpy()[truth], "negative": values.to_numpy()[~truth]}
    row: dict[str, Any] = {}
    for name, group in groups.items():
        q1, median, q3 = np.percentile(group, [25, 50, 75]) if len(group) else [math.nan] * 3
        row |= {
            f"{name}_n": len(group),
            f"{name}_median": median,
            f"{name}_q1": q1,
            f"{name}_q3": q3,
        }
    if all(len(group) for group in groups.values()):
        row |= {"test": "Mann-Whitney", "p_value": mannwhitneyu(*groups.values()).pvalue}
    return [row]


def _category(values: pd.Series, truth: Flags) -> list[dict[str, Any]]:
    codes, levels = pd.factorize(values, sort=True)
    counts = np.array([np.bincount(codes[rows], minlength=len(levels)) for rows in (truth, ~truth)])
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, np.nan)
    rows: list[dict[str, Any]] = [
        {
            "level": f"{level:g}" if isinstance(level, float) else str(level),
            "positive_n": counts[0, i],
            "positive_share": shares[0, i],
            "negative_n": counts[1, i],
            "negative_share": shares[1, i],
        }
        for i, level in enumerate(levels)
    ]
    if len(levels) > 1 and totals.all():
        rows[0] |= _test_of_association(counts)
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


def missing_by_outcome(predictors: pd.DataFrame, is_positive: Flags) -> pd.DataFrame:
    """For each column, its gaps: in number, and as shares of all, positive and negative rows."""
    gaps = predictors.isna()
    return pd.DataFrame(
        {
            "missing": gaps.sum(),
            "share": gaps.mean(),
            "positive_share": gaps[is_positive].mean(),
            "negative_share": gaps[~is_positive].mean(),
        }
    )
