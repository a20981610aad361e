"""Recipes compared over several data sets."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, check_choice
from labimbalance.stats import DIRECTIONS, holm, signed_rank_p_value
from labimbalance.study.analysis._summary import summary
from labimbalance.study.record import StudyRecord

_WORST = -1e6  # Below any metric, so that a failure is the largest loss.
_TIE_PLACES = 12


def compare_studies(studies: Mapping[str, StudyRecord], metric: str = "auc") -> pd.DataFrame:
    """Compare recipes over several data sets, by Wilcoxon's signed-rank test.

    Each data set counts once, through its summary's figure. With fewer than six data sets, no
    difference can reach p < 0.05.

    Parameters
    ----------
    studies : dict
        A `Study` for each data set's name. They must have run the same recipes.
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    DataFrame
        A row for each pair, where `recipe` has the better `mean_rank` (1 is best): its `wins`,
        `ties` and `losses`, the `median_difference`, `p_value`, Holm's `p_adjusted`, and `clear`.
        A recipe that failed on a data set, or has no such metric there, comes last on it; `gaps`
        counts those data sets.

    Examples
    --------
    >>> recipes = li.recipe_grid(model=["logistic", "tree"])
    >>> sites = {"North": li.simulate_hepatitis(500, 80), "South": li.simulate_hepatitis(600, 90)}
    >>> studies = {
    ...     site: li.run_study(data, "HBsAg", recipes=recipes, cv=3, calibrate=False)
    ...     for site, data in sites.items()
    ... }
    >>> li.compare_studies(studies)[["recipe", "other", "wins", "losses", "clear"]]
                    recipe          other  wins  losses  clear
    0  Logistic regression  Decision tree     2       0  False
    """
    check_choice("metric", metric, DIRECTIONS)
    _check_studies(studies)
    values = pd.DataFrame({name: summary(study)[metric] for name, study in studies.items()}).T
    if values.isna().all(axis=None):
        raise InputError(f"No recipe has a value of {metric}.", "Choose another metric.")
    merits = (values * DIRECTIONS[metric]).round(_TIE_PLACES).fillna(_WORST)
    ranks = merits.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
    rows = []
    for recipe, other in combinations(ranks.index, 2):
        leads = np.round((merits[recipe] - merits[other]).to_numpy(), _TIE_PLACES)
        differences = values[recipe] - values[other]
        rows.append(
            {
                "recipe": recipe,
                "other": other,
                "mean_rank": ranks[recipe],
                "other_mean_rank": ranks[other],
                "wins": (leads > 0).sum(),
                "ties": (leads == 0).sum(),
                "losses": (leads < 0).sum(),
                "gaps": differences.isna().sum(),
                "median_difference": differences.dropna().median(),
                "p_value": signed_rank_p_value(leads),
            }
        )
    table = pd.DataFrame(rows)
    adjusted = holm(table["p_value"])
    return table.assign(p_adjusted=adjusted, clear=adjusted < 0.05)


def _check_studies(studies: Mapping[str, StudyRecord]) -> None:
    is_mapping = isinstance(studies, Mapping) and len(studies) > 1
    if not is_mapping or not all(isinstance(study, StudyRecord) for study in studies.values()):
        raise InputError(
            f"{arg('studies')} must be a dict of two or more, as in {{'liver': study, ...}}."
        )
    recipes = dict.fromkeys(recipe for study in studies.values() for recipe in study.fits)
    for name, study in studies.items():
        if absent := [recipe for recipe in recipes if recipe not in study.fits]:
            raise InputError(
                f"The study {name!r} did not run {absent[0]!r}.",
                "Give every study the same recipes.",
            )
    if len(recipes) < 2:
        raise InputError(
            "There is only one recipe to compare.", "Run the studies with two or more."
        )
