"""Drawing a table of a given size and balance."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from labimbalance._core.checks import checks_tables
from labimbalance.errors import InputError, arg, check_count, int_if_whole
from labimbalance.tables import find_name


@checks_tables
def sample_rows(
    data: pd.DataFrame, outcome: str, counts: Mapping[Hashable, int], *, random_state: int = 0
) -> pd.DataFrame:
    """A random sample with a set number of rows of each class, such as a paper's.

    It changes the prevalence, and so PPV and risks, from those of `data`.

    Parameters
    ----------
    data : DataFrame
        The table to draw from.
    outcome : str
        The column that holds the labels.
    counts : dict
        The rows to draw for each label, without replacement. Other labels are left out.
    random_state : int, default 0
        The same number gives the same result each time.

    Returns
    -------
    DataFrame
        The rows keep their order and their index.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> sample = li.datasets.sample_rows(data, "HBsAg", {"Positive": 20, "Negative": 80})
    >>> sample["HBsAg"].value_counts().to_dict()
    {'Negative': 80, 'Positive': 20}
    """
    outcome = find_name(outcome, list(data.columns), "outcome")
    generator = np.random.default_rng(int_if_whole(random_state))
    drawn = np.zeros(len(data), bool)
    for label, count in counts.items():
        count = check_count(f"counts[{label!r}]", count)
        rows = np.flatnonzero(data[outcome].isin([label]))
        if len(rows) < count:
            raise InputError(
                f"{arg('counts')} asks for {count:,} rows with {outcome} {label!r}, "
                f"and there are {len(rows):,}.",
                "Check the label, or ask for fewer.",
                column=outcome,
            )
        drawn[generator.choice(rows, count, replace=False)] = True
    return data[drawn]
