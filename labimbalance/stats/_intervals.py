"""Classical intervals and tests, of counts, of splits and of data sets."""

import math

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import gammaincinv, ndtri, stdtr, stdtrit
from scipy.stats import rankdata

from labimbalance._core.checks import checks_tables
from labimbalance._numeric.arrays import Floats

_ROUNDING = 1e-12


def corrected_t_test(
    differences: ArrayLike, test_to_train: float, level: float = 0.95
) -> dict[str, float]:
    """Nadeau and Bengio's (2003) test of a metric's differences over splits that share rows.

    Parameters
    ----------
    differences : array
        One for each split. A split with none is left out.
    test_to_train : float
        The size of a test part over that of a training part.
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    dict
        The mean `difference`, the ends `difference_low` and `difference_high`, and the `p_value`.

    Examples
    --------
    >>> test = li.stats.corrected_t_test([0.02, 0.01, 0.04, 0.03, 0.0], test_to_train=1 / 4)
    >>> print(round(test["difference"], 3), round(test["p_value"], 3))
    0.02 0.132
    """
    values = pd.Series(differences, dtype=float).dropna()
    mean, n = values.mean(), len(values)
    margin = p_value = math.nan
    if n > 1 and np.ptp(values) > _ROUNDING:
        error = math.sqrt((1 / n + test_to_train) * values.var())
        margin = stdtrit(n - 1, (1 + level) / 2) * error
        p_value = 2 * stdtr(n - 1, -abs(mean) / error)
    elif n > 1:  # A few coarse values can agree by chance. This is the sign test.
        margin, p_value = (math.nan, 0.5 ** (n - 1)) if abs(mean) > _ROUNDING else (0.0, 1.0)
    ends = {"difference_low": mean - margin, "difference_high": mean + margin}
    return {"difference": mean, **ends, "p_value": p_value}


def ratio_interval(
    above: tuple[float, float, float], below: tuple[float, float, float]
) -> tuple[float, float, float]:
    """One proportion over an independent other, each as (estimate, low, high).

    The limits are recovered from theirs (Donner and Zou, 2012), and so hold at 0 too.
    """

    def lowest(top: float, top_low: float, bottom: float, bottom_high: float) -> np.float64:
        room, product = top_low * (2 * top - top_low), top * bottom
        root = np.sqrt(max(product**2 - room * bottom_high * (2 * bottom - bottom_high), 0))
        return np.float64(room and room / (product + root))

    with np.errstate(divide="ignore", invalid="ignore"):
        low = lowest(above[0], above[1], below[0], below[2])
        high = 1 / lowest(below[0], below[1], above[0], above[2])
        ratio = np.float64(above[0]) / below[0]
    return (math.nan,) * 3 if np.isnan(ratio) else (float(ratio), float(low), float(high))


def wilson_interval(share: float, n: float, level: float = 0.95) -> tuple[float, float]:
    """Wilson's confidence interval for a proportion, such as a sensitivity.

    Parameters
    ----------
    share : float
        The proportion, from 0 to 1.
    n : float
        The number of independent rows that it is a proportion of.
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    tuple of float
        The low and high ends.

    Examples
    --------
    >>> print("{:.2f} to {:.2f}".format(*li.stats.wilson_interval(45 / 50, 50)))
    0.79 to 0.96
    """
    if not n:
        return math.nan, math.nan
    pull = ndtri((1 + level) / 2) ** 2 / n
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return float(centre - margin), float(centre + margin)


def poisson_interval(count: float, level: float = 0.95) -> tuple[float, float]:
    """Garwood's exact confidence interval for the mean of a count.

    Parameters
    ----------
    count : float
        The number of events that were seen. It need not be whole.
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    tuple of float
        The low and high ends.

    Examples
    --------
    >>> print("{:.1f} to {:.1f}".format(*li.stats.poisson_interval(10)))
    4.8 to 18.4
    """
    low = gammaincinv(count, (1 - level) / 2) if count else 0.0
    return float(low), float(gammaincinv(count + 1, (1 + level) / 2))


def holm(p_values: ArrayLike) -> Floats:
    """Holm's adjustment of p-values for the number of tests.

    Parameters
    ----------
    p_values : array
        One for each test. A NaN stays as it is, and does not count as a test.

    Returns
    -------
    ndarray
        The adjusted p-values, in the same order.

    Examples
    --------
    >>> li.stats.holm([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    adjusted = np.array(p_values, np.float64)
    order = adjusted.argsort()[: np.count_nonzero(~np.isnan(adjusted))]
    steps = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return adjusted


@checks_tables
def group_means(table: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """Each numeric column's mean in each group, with Student's 95% CI in `_low` and `_high`.

    The rows must be independent. A study's splits are not: use its `summary` for those.

    Parameters
    ----------
    table : DataFrame
        The figures, with a row for each independent observation.
    by : str or list of str
        Columns or index levels. Groups keep their order.

    Returns
    -------
    DataFrame
        A row for each group.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> li.stats.group_means(data[["HBsAg", "ALT (U/L)"]], by="HBsAg").round(1)
              ALT (U/L)  ALT (U/L)_low  ALT (U/L)_high
    HBsAg
    Negative       32.3           28.9            35.7
    Positive       56.7           44.7            68.7
    """
    groups = table.groupby(by, sort=False, observed=True)
    means = groups.mean(numeric_only=True)
    margins = groups.sem(numeric_only=True) * stdtrit(groups.count()[means.columns] - 1, 0.975)
    ends = (means - margins).add_suffix("_low"), (means + margins).add_suffix("_high")
    return pd.concat([means, *ends], axis=1)


def signed_rank_p_value(differences: ArrayLike) -> float:
    """Wilcoxon's signed-rank test of paired differences, which is exact even with ties.

    Parameters
    ----------
    differences : array
        One for each pair. Zeros are dropped.

    Returns
    -------
    float
        The two-sided p-value.

    Examples
    --------
    >>> li.stats.signed_rank_p_value([0.02, 0.01, 0.04, 0.03, 0.05, 0.02])
    0.03125
    """
    values = np.asarray(differences, np.float64)
    values = values[values != 0]
    ranks = (2 * rankdata(np.abs(values))).astype(int)  # Doubled, so that shared ranks are whole.
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(ranks[values > 0].sum(), ranks[values < 0].sum())
    return min(2 * float(chances[: smaller_sum + 1].sum()), 1.0)
