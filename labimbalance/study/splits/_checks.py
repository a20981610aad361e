"""Checks that stop a study before any fitting."""

from collections import Counter
from collections.abc import Iterable
from itertools import count

import numpy as np

from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError, arg
from labimbalance.pipeline import INNER_FOLDS, Recipe, default_recipes
from labimbalance.study.splits._splitters import Split, patients_by_class
from labimbalance.tables import Cohort

_FEWEST_TO_TRAIN = 2  # With inner folds, that leaves one for each of them to test on.


def as_recipes(recipes: Recipe | Iterable[Recipe] | None) -> list[Recipe]:
    if recipes is None:
        return default_recipes()
    listed = list(recipes) if isinstance(recipes, Iterable) else [recipes]
    if not listed or not all(isinstance(recipe, Recipe) for recipe in listed):
        raise InputError(
            f"{arg('recipes')} must be a list of Recipe objects, such as "
            "[Recipe(balance='smote')], or what recipe_grid returns.",
            "To join lists, write [*first, *second].",
        )
    name, times = Counter(recipe.name for recipe in listed).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} recipes are named {name!r}.", "Give each its own name.")
    return listed


def _rows_needed(recipes: list[Recipe]) -> tuple[int, str]:
    """The most rows of the rarer class that any recipe needs to train on, and why."""
    needs = [(_FEWEST_TO_TRAIN, "a model needs")]
    for recipe in recipes:
        for settings in recipe.candidates():
            for step in (step for chain in recipe.chains(settings) for step in chain):
                if hasattr(step.estimator, "fewest_minority_rows"):
                    sampler = getattr(step.estimator, "sampler", step.estimator)
                    reason = f"{type(sampler).__name__}'s neighbours need"
                    needs.append((step.estimator.fewest_minority_rows(), reason))
    return max(needs)


def check_enough_in_splits(
    splits: list[Split], recipes: list[Recipe], cohort: Cohort, patients: Positions, calibrate: bool
) -> None:
    """Each test part needs both classes, and each training part enough for every recipe."""
    needed, reason = _rows_needed(recipes)
    counted = patients_by_class(cohort, patients)
    nested = calibrate or any(recipe.needs_inner_folds for recipe in recipes)

    def fitted_on(n_training: int) -> int:
        return n_training * (INNER_FOLDS - 1) // INNER_FOLDS if nested else n_training

    for value, label in enumerate(cohort.classes):
        for number, split in enumerate(splits, 1):
            if not (cohort.labels[split.test] == value).any():
                raise InputError(
                    f"The test part of split {number} has no row where {cohort.outcome!r} is "
                    f"{label}.",
                    "Use stratified or larger test parts, or merge small sites.",
                )
        fewest = min(
            int(counted[value][np.flatnonzero(np.bincount(patients[s.train]))].sum())
            for s in splits
        )
        if fitted_on(fewest) >= needed:
            continue
        share = min(len(split.train) for split in splits) / len(patients)
        found = int(counted[value].sum())
        enough = next(n for n in count(found + 1) if fitted_on(int(n * max(share, 0.01))) >= needed)
        remedies = ["add cases"] + [
            f"merge classes with {arg('positive', ...)}"
        ] * cohort.is_multiclass
        remedies += ["lower k"] * (needed > _FEWEST_TO_TRAIN)
        remedies += [f"give {arg('calibrate', False)}"] * (calibrate and fewest >= needed)
        raise InputError(
            f"{cohort.outcome!r} is {label} for {found} patients, which leaves "
            f"{fitted_on(fewest)} in the smallest training part, and {reason} {needed}. With "
            f"these splits the study needs about {enough} such patients.",
            f"To go on, {', or '.join(remedies)}.",
        )
