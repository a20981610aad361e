"""A finished study, and the tables made from its held-out predictions."""

import os
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, check_choice
from labimbalance.stats import (
    METRICS,
    Anova,
    compare_pairs,
    describe_by_outcome,
    missing_by_outcome,
    two_way_anova,
)
from labimbalance.study._fitting import Failure, Fit
from labimbalance.study._overview import Overview
from labimbalance.study._protocol import Protocol
from labimbalance.study._recipe import Recipe
from labimbalance.study._splits import Split, patient_codes
from labimbalance.study._tables import (
    balancing_table,
    prediction_table,
    score_table,
    selection_table,
    tuning_table,
)
from labimbalance.study._uncertainty import (
    chance_p_value,
    counting_intervals,
    jackknife_metrics,
    resamples_of,
    with_intervals,
)
from labimbalance.tables import Cohort


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """The results of `run_study`. Nothing here fits a model again.

    Attributes
    ----------
    cohort : Cohort
        The rows and columns used, and those left out with the reasons.
    recipes : list of Recipe
    splits : list of (train, test)
        Positions among the cohort's rows.
    """

    cohort: Cohort
    recipes: list[Recipe]
    splits: list[Split]
    fits: dict[str, list[Fit | Failure]]
    protocol: Protocol
    overview: Overview
    panels: pd.DataFrame | None  # split, size, auc, predictors
    groups: pd.DataFrame  # Each cohort row's subgroups.

    @cached_property
    def failures(self) -> dict[str, str]:
        """Why each failed recipe failed. One failed split is enough: it is not averaged away."""
        reasons = {}
        for name, fits in self.fits.items():
            if failed := [fit for fit in fits if isinstance(fit, Failure)]:
                reasons[name] = f"Failed in {len(failed)} of {len(fits)} splits. {failed[0].reason}"
        return reasons

    @cached_property
    def completed(self) -> dict[str, list[Fit]]:
        """The fits of the recipes that ran in every split."""
        return {
            name: [fit for fit in fits if isinstance(fit, Fit)]
            for name, fits in self.fits.items()
            if name not in self.failures
        }

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Every held-out row, by recipe and split: `is_positive`, `score`, `risk` and `call`.

        `row` is the row's index label in the table that was read. A multiclass study has `truth`,
        and a score and a risk for each class.
        """
        return prediction_table(self.cohort, self.splits, self.fits)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The metrics of each recipe in each split, with its cut-off, settings and any `error`."""
        return score_table(self.cohort, self.splits, self.fits)

    def balancing(self) -> pd.DataFrame:
        """By recipe and class, the mean rows `before` balancing, `requested` and `achieved`.

        `note` says why a sampler fell short.
        """
        return balancing_table(self.cohort, self.splits, self.completed)

    def tuning(self) -> pd.DataFrame:
        """For each candidate of each tuned recipe: its mean inner metric, and how often it won."""
        return tuning_table(self.recipes, self.completed)

    @cached_property
    def _estimates(self) -> pd.DataFrame:
        means = self.scores.groupby("recipe", sort=False)[list(METRICS)].mean()
        return means.loc[list(self.completed)]

    @cached_property
    def _replicates(self) -> dict[str, pd.DataFrame]:
        """For each recipe, the repeated values of its metrics that intervals and tests rest on."""
        if len(self.splits) > 1:
            by_recipe = self.scores.set_index("split").groupby("recipe")
            return {name: by_recipe.get_group(name) for name in self.completed}
        test = self.splits[0].test
        truth, patients = self.cohort.labels[test], patient_codes(self.cohort)[test]
        return {
            name: jackknife_metrics(fits[0], truth, patients, self.protocol.seed)
            for name, fits in self.completed.items()
        }

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each recipe: the mean of each metric over the splits, with its interval.

        Intervals allow for the splits sharing rows. A failed recipe has its reason under `error`.
        """
        _check_level(level)
        truth, patients = self.cohort.labels, patient_codes(self.cohort)
        resamples = resamples_of(self.splits)
        rows = {}
        for name, fits in self.completed.items():
            estimates = self._estimates.loc[name]
            narrowest = counting_intervals(estimates, fits, self.splits, truth, patients, level)
            rows[name] = with_intervals(
                estimates, self._replicates[name], resamples, narrowest, level
            )
        columns = [metric + end for metric in METRICS for end in ("", "_low", "_high")]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float)
        table = table.reindex(pd.Index(list(self.fits), name="recipe"))
        return table.assign(error=pd.Series(self.failures, dtype="str"))

    @property
    def best(self) -> str | None:
        """The name of the recipe with the highest mean AUC; None if every recipe failed."""
        return str(self._estimates["auc"].idxmax()) if self.completed else None

    @cached_property
    def beats_chance(self) -> bool:
        """Whether the best recipe is clearly better than guessing, given how many were tried."""
        if self.best is None:
            return False
        auc, replicates = self._estimates.loc[self.best, "auc"], self._replicates[self.best]["auc"]
        rows = self.splits, self.cohort.labels, patient_codes(self.cohort)
        p_value = chance_p_value(auc, replicates, self.completed[self.best], *rows)
        return p_value * len(self.completed) < 0.025

    def compare(
        self, metric: str = "auc", *, reference: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Paired differences between recipes, corrected for overlapping splits.

        Parameters
        ----------
        metric : str, default "auc"
        reference : str, optional
            Compare each other recipe with this one. By default all pairs, the higher first.
        level : float, default 0.95

        Returns
        -------
        DataFrame
            `difference` is `recipe` minus `other`. `p_adjusted` is `p_value` after Holm's
            correction for the number of pairs, and `clear` says whether it is significant.
        """
        check_choice("metric", metric, METRICS)
        _check_level(level)
        estimates = self._estimates[metric].sort_values(ascending=False, kind="stable")
        if reference is None:
            pairs = list(combinations(estimates.index, 2))
        else:
            check_choice("reference", reference, list(self.completed))
            pairs = [(name, reference) for name in estimates.index if name != reference]
        values = pd.DataFrame({name: table[metric] for name, table in self._replicates.items()})
        return compare_pairs(pairs, estimates, values, resamples_of(self.splits), level)

    def anova(self, metric: str = "auc") -> Anova:
        """The paper's balancing x selection ANOVA, which treats the splits as independent.

        It covers the largest set of recipes that differ only in those two slots and fill a grid.
        """
        check_choice("metric", metric, METRICS)
        grid = _largest_grid([recipe for recipe in self.recipes if recipe.name in self.completed])
        factors = pd.DataFrame(
            [(recipe.name, recipe.label("balance"), recipe.label("select")) for recipe in grid],
            columns=["recipe", "balancing", "selection"],
        )
        return two_way_anova(factors.merge(self.scores), metric, ("balancing", "selection"))

    def selection_frequency(self) -> pd.DataFrame:
        """For each recipe that selects, the share of its selectors that kept each predictor."""
        return selection_table(self.cohort, self.completed)

    def cohort_table(self) -> pd.DataFrame:
        """Each predictor in positives and negatives, with tests, from one row for each patient.

        That row is the patient's first positive one, or else their first.
        """
        order = np.argsort(~self.cohort.is_positive, kind="stable")
        rows = order[np.unique(patient_codes(self.cohort)[order], return_index=True)[1]]
        return describe_by_outcome(self.cohort.predictors.take(rows), self.cohort.is_positive[rows])

    def missingness(self) -> pd.DataFrame:
        """Each predictor's gaps, overall and by outcome."""
        return missing_by_outcome(self.cohort.predictors, self.cohort.is_positive)

    # The report package lies above this one, so these methods import it only when called.

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the report, one self-contained HTML page, and give its path."""
        from labimbalance.report import write_report

        return write_report(self, path, title)

    def plot(self, kind: str = "auc") -> Any:
        """A matplotlib figure: "auc", "roc", "precision_recall", "importance" or "regions"."""
        from labimbalance.report import draw

        return draw(self, kind)

    def __repr__(self) -> str:
        from labimbalance.report import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from labimbalance.report import as_notebook_html

        return as_notebook_html(self)


def _check_level(level: float) -> None:
    if not isinstance(level, float) or not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")


def _largest_grid(recipes: list[Recipe]) -> list[Recipe]:
    families: dict[Any, dict[tuple[str, str], Recipe]] = {}
    for recipe in recipes:
        rest = [slot for slot in recipe.slots() if slot not in ("balance", "select")]
        family = (
            recipe.discretize_first,
            repr(recipe.tune),
            *((slot, recipe.label(slot)) for slot in (*rest, "scale")),
        )
        families.setdefault(family, {})[recipe.label("balance"), recipe.label("select")] = recipe
    grids: list[list[Recipe]] = [[]]
    for cells in families.values():
        selections: dict[str, set[str]] = {}
        for balance, select in cells:
            selections.setdefault(balance, set()).add(select)
        for wanted in selections.values():
            grids.append(
                [r for (b, s), r in cells.items() if s in wanted and wanted <= selections[b]]
            )
    grid = max(grids, key=len)
    if len(grid) < 2:
        raise InputError(
            "An ANOVA needs two or more recipes that ran and differ only in balance or select. "
            "Build them with recipe_grid."
        )
    return grid
