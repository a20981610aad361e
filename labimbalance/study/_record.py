"""What a study recorded, and each recipe's metrics. The analyses build on this."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from labimbalance.errors import InputError, check_choice
from labimbalance.stats import METRICS
from labimbalance.study._fitting import Failure, Fit
from labimbalance.study._held_out import HeldOut
from labimbalance.study._overview import Overview
from labimbalance.study._protocol import Protocol
from labimbalance.study._recipe import Recipe
from labimbalance.study._splits import Split, patient_codes
from labimbalance.study._tables import prediction_table, score_table
from labimbalance.study._uncertainty import (
    chance_p_value,
    counting_intervals,
    jackknife_metrics,
    resamples_of,
    with_intervals,
)
from labimbalance.tables import Cohort

USUAL_LEVEL = 0.95


@dataclass(frozen=True, repr=False, eq=False)
class Record:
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
        check_level(level)
        return self._usual_summary.copy() if level == USUAL_LEVEL else self._summary(level)

    @cached_property
    def _usual_summary(self) -> pd.DataFrame:
        return self._summary(USUAL_LEVEL)

    def _summary(self, level: float) -> pd.DataFrame:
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

    def _replicates_of(self, metric: str) -> pd.DataFrame:
        return pd.DataFrame({name: table[metric] for name, table in self._replicates.items()})

    def _name_of(self, recipe: str | Recipe | None) -> str:
        """The name of the recipe asked for; by default the best."""
        name = (
            recipe.name if isinstance(recipe, Recipe) else self.best if recipe is None else recipe
        )
        if name is None:
            raise InputError("Every recipe failed, so there are no results. See study.failures.")
        check_choice("recipe", name, self.fits)
        if name in self.failures:
            raise InputError(f"The recipe {name!r} has no results. {self.failures[name]}")
        return name

    def _held_out(self, recipe: str | Recipe | None) -> HeldOut:
        return HeldOut.pool(self.cohort, self.splits, self.completed[self._name_of(recipe)])

    def _need_two_classes(self) -> None:
        _ = self.cohort.is_positive  # It raises the error that gives the remedy.

    def _need_calibration(self, what: str) -> None:
        if not self.protocol.calibrated:
            raise InputError(
                f"{what} is not available with calibrate=False. Run the study with calibrate=True."
            )


def check_level(level: float) -> None:
    if not isinstance(level, float) or not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {level!r}.")
