"""Means over independent rows, such as data sets."""

import pandas as pd
from scipy.special import stdtrit


def group_means(table: pd.DataFrame, by: str | list[str]) -> pd.DataFrame:
    """Each numeric column's mean in each group, with Student's 95% interval in `_low` and `_high`.

    The rows must be independent. A study's splits are not: use its `summary` for those.

    Parameters
    ----------
    table : DataFrame
    by : str or list of str
        Columns or index levels. Groups keep their order.
    """
    groups = table.groupby(by, sort=False)
    means = groups.mean(numeric_only=True)
    margins = groups.sem(numeric_only=True) * stdtrit(groups.count()[means.columns] - 1, 0.975)
    ends = (means - margins).add_suffix("_low"), (means + margins).add_suffix("_high")
    return pd.concat([means, *ends], axis=1)
