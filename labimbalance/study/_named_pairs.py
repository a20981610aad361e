"""Comparisons that were planned before the results were seen."""

from collections.abc import Iterable

import pandas as pd

from labimbalance.errors import InputError, check_choice
from labimbalance.stats import DIRECTIONS
from labimbalance.study._comparison import _verdicts
from labimbalance.study._recipe import Recipe
from labimbalance.study._results import Study


def compare_recipes(
    study: Study, pairs: Iterable[tuple[str | Recipe, str | Recipe]], metric: str = "auc"
) -> pd.DataFrame:
    """`study.compare` for chosen pairs, with Holm's correction for those pairs alone.

    Parameters
    ----------
    study : Study
    pairs : list of (recipe, other)
        Recipes or their names, such as `zip(with_smote, without)`. Choose them beforehand.
    metric : str, default "auc"

    Returns
    -------
    DataFrame
        The columns of `study.compare`, and a `verdict`: `recipe` is "better" than `other`, "worse",
        or the "same", which means no clear difference.
    """
    check_choice("metric", metric, DIRECTIONS)
    given = list(pairs)
    if not given or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in given):
        raise InputError("pairs must be a list of one or more (recipe, other) pairs.")
    names = [(study._name_of(recipe), study._name_of(other)) for recipe, other in given]
    table = study._compared(names, metric)
    return table.assign(verdict=_verdicts(table, metric))
