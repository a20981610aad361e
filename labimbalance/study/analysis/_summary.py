"""Each recipe's metrics with their intervals, and which recipe is best."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.pipeline import Recipe
from labimbalance.stats import DIRECTIONS, Rivals
from labimbalance.study.analysis._estimates import ENDS, FIGURES, Estimates, figures
from labimbalance.study.analysis._held_out import HeldOut
from labimbalance.study.protocol import Purpose
from labimbalance.study.record import StudyRecord, remembered
from labimbalance.study.splits import patient_codes

USUAL_LEVEL = 0.95


def summary(study: StudyRecord, level: float = 0.95) -> pd.DataFrame:
    """Each recipe's accuracy on held-out patients, with confidence intervals.

    The AUC is the mean over the splits. The other figures pool the held-out rows, each row once.

    Parameters
    ----------
    level : float, default 0.95
        The confidence level of the intervals.

    Returns
    -------
    DataFrame
        A row for each recipe. The metrics are `auc`, `average_precision`, `sensitivity`,
        `specificity`, `precision` (PPV), `npv`, `f1`, `accuracy`, `balanced_accuracy`, `kappa`,
        `mcc`, `brier`, `calibration_slope` and `calibration_intercept`. Then come the likelihood
        ratios, `tests_per_case`, `observed_over_expected` and the share called `incomplete`. Each
        has its interval in `_low` and `_high`. A failed recipe has its reason under `error`.

    Examples
    --------
    >>> study.summary()[["auc", "auc_low", "auc_high"]].round(2)
                                  auc  auc_low  auc_high
    recipe
    Logistic regression          0.82     0.77      0.86
    SMOTE + logistic regression  0.82     0.77      0.86
    Equation                     0.82     0.77      0.87
    """
    check_level(level)
    rows = {
        name: figures_of(study, name)
        if level == USUAL_LEVEL
        else figures(held_out(study, name), level=level)
        for name in study.completed
    }
    columns = [name + end for name in FIGURES for end in ENDS]
    table = pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float)
    table = table.reindex(pd.Index(list(study.fits), name="recipe"))
    return table.assign(error=pd.Series(study.failures, dtype=TEXT))


@remembered
def _known_figures(_: StudyRecord) -> dict[str, dict[str, float]]:
    return {}


def figures_of(study: StudyRecord, recipe: str | Recipe | None = None) -> dict[str, float]:
    """One recipe's row of the summary."""
    name, known = recipe_name(study, recipe), _known_figures(study)
    if name not in known:
        known[name] = figures(held_out(study, name))
    return dict(known[name])


def rivals_by(study: StudyRecord, metric: str) -> Rivals:
    """The completed recipes' `metric`, with its sign turned if less is better."""
    return _auc_rivals(study) if metric == "auc" else _rivals(study, metric)


def _rivals(study: StudyRecord, metric: str) -> Rivals:
    estimates = []
    for name in study.completed:
        found = Estimates(held := held_out(study, name))[metric]
        sign = DIRECTIONS.get(metric, 1)
        estimates.append(replace(found, value=sign * found.value, influence=sign * found.influence))
    return Rivals.of(estimates, held.clusters, study.protocol.seed_for(Purpose.WINNER))


@remembered
def _auc_rivals(study: StudyRecord) -> Rivals:
    return _rivals(study, "auc")


def aucs(study: StudyRecord) -> pd.Series:
    values = _auc_rivals(study).values if study.completed else np.empty(0)
    return pd.Series(values, pd.Index(list(study.completed), name="recipe"), float, "auc")


def best_recipe(study: StudyRecord) -> str | None:
    return list(study.completed)[_auc_rivals(study).values.argmax()] if study.completed else None


@remembered
def beats_chance(study: StudyRecord) -> bool:
    return bool(study.completed) and _auc_rivals(study).beat_chance


def recipe_name(study: StudyRecord, recipe: str | Recipe | None) -> str:
    """The name of the recipe asked for; by default the best."""
    name = (
        recipe.name
        if isinstance(recipe, Recipe)
        else best_recipe(study)
        if recipe is None
        else recipe
    )
    if name is None:
        raise InputError("Every recipe failed, so there are no results.", "See study.failures.")
    check_choice("recipe", name, study.fits)
    if name in study.failures:
        raise InputError(f"The recipe {name!r} has no results. {study.failures[name]}")
    return name


def held_out(study: StudyRecord, recipe: str | Recipe | None) -> HeldOut:
    fits = study.completed[recipe_name(study, recipe)]
    return HeldOut.pool(study.cohort.labels, _patients(study), study.splits, fits)


@remembered
def _patients(study: StudyRecord) -> Positions:
    return patient_codes(study.cohort)


def need_two_classes(study: StudyRecord) -> None:
    _ = study.cohort.is_positive  # It raises the error that gives the remedy.


def need_calibration(study: StudyRecord, what: str) -> None:
    if not study.protocol.calibrated:
        raise InputError(
            f"{what} is not available with {arg('calibrate', False)}.",
            f"Run the study with {arg('calibrate', True)}.",
        )


def check_level(level: float) -> None:
    if not isinstance(level, float) or not 0 < level < 1:
        raise InputError(f"{arg('level')} must be between 0 and 1, such as 0.95, not {level!r}.")
