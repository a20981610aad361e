"""A study's recipes, set against each other."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.pipeline import Recipe
from labimbalance.stats import DIRECTIONS, METRICS, Anova, corrected_t_test, holm, two_way_anova
from labimbalance.study.analysis._estimates import ENDS, with_ends
from labimbalance.study.analysis._related_recipes import largest_grid, rate_series, unbalanced_twin
from labimbalance.study.analysis._summary import (
    aucs,
    check_level,
    figures_of,
    held_out,
    recipe_name,
    rivals_by,
    summary,
)
from labimbalance.study.analysis._tables import balancing, score_table
from labimbalance.study.record import StudyRecord
from labimbalance.study.splits import Split

_PAIR_COLUMNS = [*(f"difference{end}" for end in ENDS), "p_value", "p_adjusted"]
VERDICTS = ("better", "same", "worse")


def winner(study: StudyRecord) -> pd.DataFrame:
    """The best recipe's AUC, corrected for the optimism of its selection.

    Returns
    -------
    DataFrame
        One row. `auc`, with its 95% CI, is optimism-corrected: the summary's
        `observed_auc`, less `optimism`.

    Examples
    --------
    >>> print(study.winner()[["auc", "observed_auc"]].round(2).to_string(index=False))
     auc  observed_auc
    0.81          0.82
    """
    name, rivals, row = recipe_name(study, None), rivals_by(study, "auc"), figures_of(study)
    corrected = with_ends("auc", rivals.corrected(row["auc"], row["auc_low"], row["auc_high"]))
    table = pd.DataFrame(corrected, pd.Index([name], name="recipe"))
    return table.assign(observed_auc=row["auc"], optimism=rivals.optimism)


def against_best(study: StudyRecord, metric: str = "auc", *, level: float = 0.95) -> pd.DataFrame:
    """Which recipes can be ruled out as the best, by simultaneous comparisons with the best.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".
    level : float, default 0.95
        The chance that no recipe that is truly the best, or tied with it, is ruled out.

    Returns
    -------
    DataFrame
        By recipe, best first: the metric, and its `shortfall` from the best. The intervals, of the
        shortfall from whichever is truly best, hold for all recipes at once. A recipe is
        `ruled_out` if `p_adjusted` is significant.

    Examples
    --------
    >>> study.against_best()[["auc", "ruled_out"]].round(2).sort_index()
                                  auc  ruled_out
    recipe
    Equation                     0.82      False
    Logistic regression          0.82      False
    SMOTE + logistic regression  0.82      False
    """
    check_choice("metric", metric, DIRECTIONS)
    check_level(level)
    recipe_name(study, None)
    rivals = rivals_by(study, metric)
    names = pd.Index(list(study.completed), name="recipe")
    table = pd.DataFrame({metric: rivals.values * DIRECTIONS[metric]}, names)
    if not (known := ~np.isnan(rivals.values)).any():
        raise InputError(f"No recipe has a value of {metric}.", "Choose another metric.")
    table = table.join(pd.DataFrame(rivals.among(known).against_best(level), names[known]))
    table["ruled_out"] = table["p_adjusted"] < 1 - level
    return table.sort_values("shortfall", kind="stable")


def compare(
    study: StudyRecord, metric: str = "auc", *, reference: str | None = None, level: float = 0.95
) -> pd.DataFrame:
    """Paired differences between recipes, on the same held-out patients.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".
    reference : str, optional
        Compare each other recipe with this one. By default all pairs, the higher first.
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    DataFrame
        `difference` is `recipe` minus `other`. `p_adjusted` is `p_value` after allowing for the
        number of pairs and their correlation, and `clear` says whether it is significant.

    Examples
    --------
    >>> pairs = study.compare(reference="Logistic regression").set_index("recipe")
    >>> pairs[["difference", "clear"]].round(3).sort_index()
                                 difference  clear
    recipe
    Equation                          0.001  False
    SMOTE + logistic regression      -0.004  False
    """
    check_choice("metric", metric, METRICS)
    check_level(level)
    names = list(study.completed)
    if reference is not None:
        check_choice("reference", reference, names)
    if names:
        values = rivals_by(study, metric).values * DIRECTIONS.get(metric, 1)
        names = [names[place] for place in (-values).argsort(kind="stable")]
    if reference is None:
        return _compared(study, list(combinations(names, 2)), metric, level)
    return _compared(study, [(n, reference) for n in names if n != reference], metric, level)


def _compared(
    study: StudyRecord, pairs: list[tuple[str, str]], metric: str, level: float = 0.95
) -> pd.DataFrame:
    found = {}
    if pairs:
        places = {name: place for place, name in enumerate(study.completed)}
        sides = np.array([[places[name] for name in pair] for pair in pairs]).T
        first, second = sides[:: DIRECTIONS.get(metric, 1)]
        found = rivals_by(study, metric).pairs(first, second, level)
    return _pair_table(pairs, pd.DataFrame(found, columns=_PAIR_COLUMNS, dtype=float), level)


def _pair_table(pairs: list[tuple[str, str]], tests: pd.DataFrame, level: float) -> pd.DataFrame:
    table = pd.DataFrame(pairs, columns=["recipe", "other"]).join(tests)
    return table.assign(clear=table["p_adjusted"] < 1 - level)


def test_to_train(splits: Sequence[Split]) -> float:
    return float(np.mean([len(test) / len(train) for train, test in splits]))


def _compared_over_splits(
    study: StudyRecord, pairs: list[tuple[str, str]], metric: str
) -> pd.DataFrame:
    values = score_table(study).pivot(index="split", columns="recipe", values=metric)
    overlap = test_to_train(study.splits)
    tests = pd.DataFrame(corrected_t_test(values[a] - values[b], overlap) for a, b in pairs)
    return _pair_table(pairs, tests.assign(p_adjusted=holm(tests["p_value"])), 0.95)


def verdicts(study: StudyRecord, metric: str = "auc") -> pd.DataFrame:
    """Whether each row's recipe is "better", the "same" or "worse" than each column's.

    "same" means that `compare` finds no clear difference, not that there is none.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    DataFrame
        A square table of those words, with a row and a column for each recipe.

    Examples
    --------
    >>> study.verdicts().loc["Equation", "Logistic regression"]
    'same'
    """
    check_choice("metric", metric, DIRECTIONS)
    pairs, names = compare(study, metric), list(study.completed)
    cells: dict[str, dict[str, str | None]] = {name: {} for name in names}
    for verdict, pair in zip(_verdicts(pairs, metric), pairs.itertuples(), strict=True):
        cells[pair.other][pair.recipe] = verdict
        cells[pair.recipe][pair.other] = verdict and VERDICTS[2 - VERDICTS.index(verdict)]
    return pd.DataFrame(cells, pd.Index(names, name="recipe"), names, dtype=TEXT)


def standings(study: StudyRecord, metric: str = "auc") -> pd.DataFrame:
    """How many other recipes each one is `better` than, the `same` as, and `worse` than.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    DataFrame
        A row for each recipe, which counts its `verdicts`.

    Examples
    --------
    >>> study.standings()
                                 better  same  worse
    recipe
    Logistic regression               0     2      0
    SMOTE + logistic regression       0     2      0
    Equation                          0     2      0
    """
    table = verdicts(study, metric)
    return pd.DataFrame({word: (table == word).sum(axis=1) for word in VERDICTS})


def balancing_verdict(study: StudyRecord, metric: str = "auc") -> pd.DataFrame:
    """Whether balancing did better than leaving the classes alone and moving the cut-off.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    DataFrame
        The columns of `compare`, where `recipe` balances and `other` does not, with a
        `verdict` and each side's mean risk. `like_for_like` pairs differ only in `balance`.
        The best of each kind by AUC are compared too, though they may differ in much else.

    Examples
    --------
    >>> study.balancing_verdict().query("like_for_like")[["recipe", "other", "verdict"]]
                            recipe                other verdict
    0  SMOTE + logistic regression  Logistic regression    same
    """
    check_choice("metric", metric, DIRECTIONS)
    recipes = _completed_recipes(study)
    kinds = [[str(r.name) for r in recipes if r.balances is kind] for kind in (True, False)]
    if not all(kinds):
        raise InputError(
            "A verdict on balancing needs a recipe that balances and one that does not, such "
            "as those of recipe_grid(balance=[None, 'smote'])."
        )
    twins = {r.name: unbalanced_twin(r, recipes) for r in recipes if r.balance is not None}
    alike = [(str(name), str(twin.name)) for name, twin in twins.items() if twin]
    balanced, plain = (str(aucs(study)[names].idxmax()) for names in kinds)
    pairs = list(dict.fromkeys([*alike, (balanced, plain)]))
    table = _compared(study, pairs, metric)
    return table.assign(
        verdict=_verdicts(table, metric),
        like_for_like=[pair in alike for pair in pairs],
        mean_risk=[held_out(study, name).mean_risk for name in table["recipe"]],
        other_mean_risk=[held_out(study, name).mean_risk for name in table["other"]],
    )


def oversampling(study: StudyRecord, metric: str = "auc") -> pd.DataFrame:
    """A metric against the oversampling rate, for recipes that differ in that rate.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    DataFrame
        `sampler`, `recipe`, `rate`, and the metric with its interval. `rate` is the rows really
        added to the rarest class, as a percentage of it. It is 0 for the same recipe without
        balancing, if that was run.

    Examples
    --------
    >>> samplers = [li.sampling.SMOTE(over=100), li.sampling.SMOTE(over=300)]
    >>> recipes = li.recipe_grid(balance=samplers, model="logistic")
    >>> by_rate = li.run_study(data, "HBsAg", recipes=recipes, cv=3, calibrate=False)
    >>> by_rate.oversampling()[["sampler", "rate", "auc"]].round(2)
      sampler   rate   auc
    0   SMOTE  100.0  0.81
    1   SMOTE  300.0  0.81
    """
    check_choice("metric", metric, METRICS)
    recipes, counts = _completed_recipes(study), balancing(study)
    rarest = counts.loc[counts.groupby("recipe")["before"].idxmin()].droplevel("class")
    rates = 100 * (rarest["achieved"] / rarest["before"] - 1)
    adding = [r for r in recipes if r.balance is not None and rates.get(r.name, 0) > 1e-6]
    series = rate_series(adding)
    if all(len(members) < 2 for members in series.values()):
        raise InputError(
            "This needs recipes that differ only in their oversampling rate, such as those of "
            "recipe_grid(balance=[SMOTE(over=100), SMOTE(over=300)])."
        )
    rows = []
    for sampler, members in series.items():
        if twin := unbalanced_twin(members[0], recipes):
            rows.append((sampler, twin.name, 0.0))
        rows += sorted(((sampler, r.name, rates[r.name]) for r in members), key=lambda r: r[2])
    figures = summary(study)[[metric, f"{metric}_low", f"{metric}_high"]]
    return pd.DataFrame(rows, columns=["sampler", "recipe", "rate"]).join(figures, on="recipe")


def anova(study: StudyRecord, metric: str = "auc") -> Anova:
    """Richardson and Lidbury's analysis of variance, of balancing and variable selection.

    It covers the largest set of recipes that differ only in those two steps and fill a grid. It
    treats the splits as independent, so its p-values are too small: rely on `compare`.

    Parameters
    ----------
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".

    Returns
    -------
    Anova
        Print it, or read its `table` and Tukey's `contrasts`.

    Examples
    --------
    >>> study.anova().table[["df"]]
               df
    balancing   1
    residual    8
    """
    check_choice("metric", metric, METRICS)
    grid = largest_grid(_completed_recipes(study))
    factors = pd.DataFrame(
        [(recipe.name, recipe.label("balance"), recipe.label("select")) for recipe in grid],
        columns=["recipe", "balancing", "selection"],
    )
    return two_way_anova(factors.merge(score_table(study)), metric, ("balancing", "selection"))


def _completed_recipes(study: StudyRecord) -> list[Recipe]:
    return [recipe for recipe in study.recipes if recipe.name in study.completed]


def _verdicts(pairs: pd.DataFrame, metric: str) -> list[str | None]:
    leads = np.sign(pairs["difference"].to_numpy(float)) * DIRECTIONS[metric]
    return [
        None if np.isnan(p_value) else VERDICTS[int(1 - lead * clear)]
        for lead, clear, p_value in zip(leads, pairs["clear"], pairs["p_value"], strict=True)
    ]


def compare_recipes(
    study: StudyRecord,
    pairs: Iterable[tuple[str | Recipe, str | Recipe]],
    metric: str = "auc",
    *,
    test: Literal["patients", "corrected_t"] = "patients",
) -> pd.DataFrame:
    """`study.compare` for chosen pairs, adjusted for those pairs alone.

    Parameters
    ----------
    study : Study
        A study that ran all these recipes.
    pairs : list of (recipe, other)
        Recipes or their names, such as `zip(with_smote, without)`. Choose them beforehand.
    metric : str, default "auc"
        A metric of `Study.summary`, such as "sensitivity" or "average_precision".
    test : "patients" or "corrected_t", default "patients"
        The second is Nadeau and Bengio's t-test over the splits, with Holm's adjustment. It has
        less power, and is for following a paper that tests over its splits.

    Returns
    -------
    DataFrame
        The columns of `study.compare`, and a `verdict`: `recipe` is "better" than `other`, "worse",
        or the "same", which means no clear difference.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> plain, smote = li.recipe_grid(balance=[None, "smote"], model="logistic")
    >>> study = li.run_study(data, "HBsAg", recipes=[plain, smote], cv=3, calibrate=False)
    >>> li.compare_recipes(study, [(smote, plain)])[["recipe", "other", "verdict"]]
                            recipe                other verdict
    0  SMOTE + logistic regression  Logistic regression    same
    """
    check_choice("metric", metric, DIRECTIONS)
    check_choice("test", test, ("patients", "corrected_t"))
    given = list(pairs)
    if not given or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in given):
        raise InputError(f"{arg('pairs')} must be a list of one or more (recipe, other) pairs.")
    names = [(recipe_name(study, recipe), recipe_name(study, other)) for recipe, other in given]
    table = (_compared if test == "patients" else _compared_over_splits)(study, names, metric)
    return table.assign(verdict=_verdicts(table, metric))
