"""The cohort, column by column, in each class of the outcome."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import fdtrc, ndtr
from scipy.stats import (
    MonteCarloMethod,
    chi2_contingency,
    fisher_exact,
    kruskal,
    mannwhitneyu,
)
from scipy.stats.contingency import expected_freq

from labimbalance._core.checks import checks_tables
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance._numeric.quantiles import quantiles_of_sorted, takes_many_values
from labimbalance.stats._intervals import holm

Classes = Mapping[str, Flags]

_SMALLEST_EXPECTED_COUNT = 5
_MOST_FOR_AN_EXACT_TEST = 8
_QUARTILES = (0.25, 0.5, 0.75)
_FIGURES = ("n", "median", "q1", "q3", "share")


@checks_tables
def describe_by_outcome(
    predictors: pd.DataFrame, classes: Classes, means: Collection[str] = ()
) -> pd.DataFrame:
    """Quartiles of each measurement and shares of each category, from observed values only.

    `classes` marks the rows of each class, under the name that starts its columns. There is a row
    for each measurement, and for each level of a category. The p-values, and Holm's adjustment of
    them over the columns, stand on a column's first row. The measurements in `means` are compared
    by Welch's test, and the others by their ranks.
    """
    rows: list[dict[str, Any]] = []
    for _, column in predictors.items():
        groups = _sorted_groups(column, classes) if column.dtype.kind in "fiu" else {}
        is_measured = groups and takes_many_values(np.concatenate(list(groups.values())))
        by_mean = column.name in means
        described = _measurement(groups, by_mean) if is_measured else _category(column, classes)
        rows += [{"column": column.name, **row} for row in described]
    figures = [f"{name}_{figure}" for name in classes for figure in _FIGURES]
    table = pd.DataFrame(
        rows, columns=["column", "level", "test", "p_value", "p_adjusted", *figures]
    )
    return table.assign(p_adjusted=holm(table["p_value"]))


def _sorted_groups(column: pd.Series, classes: Classes) -> dict[str, Floats]:
    values = column.to_numpy(np.float64, na_value=np.nan)
    observed = ~np.isnan(values)
    return {name: np.sort(values[rows & observed]) for name, rows in classes.items()}


def _measurement(groups: dict[str, Floats], by_mean: bool) -> list[dict[str, Any]]:
    row: dict[str, Any] = {}
    for name, group in groups.items():
        q1, median, q3 = quantiles_of_sorted(group, _QUARTILES) if len(group) else [math.nan] * 3
        row |= {
            f"{name}_n": len(group),
            f"{name}_median": median,
            f"{name}_q1": q1,
            f"{name}_q3": q3,
        }
    measured = [group for group in groups.values() if len(group)]
    if by_mean:
        if len(measured) > 1 and all(group[0] < group[-1] for group in measured):
            row |= {"test": "Welch", "p_value": _welch(measured)}
    elif len(measured) == 2:
        row |= {"test": "Mann-Whitney", "p_value": _mann_whitney(*sorted(measured, key=len))}
    elif len(measured) > 2:
        row |= {"test": "Kruskal-Wallis", "p_value": kruskal(*measured).pvalue}
    return [row]


def _welch(groups: list[Floats]) -> float:
    """The p-value of Welch's (1951) test of equal means, which scipy has only from 1.16."""
    k = len(groups)
    sizes, means, variances = np.array([(len(x), x.mean(), x.var(ddof=1)) for x in groups]).T
    weights = sizes / variances
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (k - 1)
    spread = np.sum((1 - weights / weights.sum()) ** 2 / (sizes - 1)) / (k**2 - 1)
    return float(fdtrc(k - 1, 1 / (3 * spread), between / (1 + 2 * (k - 2) * spread)))


def _mann_whitney(fewer: Floats, more: Floats) -> float:
    """The two-sided p-value for sorted groups, corrected for ties and continuity."""
    if len(fewer) <= _MOST_FOR_AN_EXACT_TEST:
        return float(mannwhitneyu(fewer, more).pvalue)
    pooled, n_pairs = np.sort(np.append(fewer, more)), len(fewer) * len(more)
    wins = (more.searchsorted(fewer, "left") + more.searchsorted(fewer, "right")).sum() / 2
    n, tied = len(pooled), np.diff(np.flatnonzero(np.r_[True, pooled[1:] != pooled[:-1], True]))
    variance = n_pairs / 12 * (n + 1 - (tied * (1.0 * tied * tied - 1)).sum() / (n * (n - 1)))
    return min(2 * float(ndtr((0.5 - abs(wins - n_pairs / 2)) / math.sqrt(variance))), 1.0)


def _category(values: pd.Series, classes: Classes) -> list[dict[str, Any]]:
    codes, levels = pd.factorize(values, sort=True)
    counts = np.array(
        [np.bincount(codes[rows] + 1, minlength=len(levels) + 1)[1:] for rows in classes.values()]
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


@checks_tables
def missing_by_outcome(predictors: pd.DataFrame, classes: Classes) -> pd.DataFrame:
    """Each column's missing values: in number, and as a share of all rows and of each class's."""
    gaps = predictors.isna()
    shares = {f"{name}_share": gaps[rows].mean() for name, rows in classes.items()}
    return pd.DataFrame({"missing": gaps.sum(), "share": gaps.mean(), **shares})
