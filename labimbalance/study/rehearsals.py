"""Tiny fits on simulated rows, which find the kernels that a study's steps will need."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._numeric.compilers import Rehearsal
from labimbalance.pipeline import Recipe

_N_ROWS, _N_COLUMNS = 90, 6


def rehearsals(recipes: Iterable[Recipe]) -> list[Rehearsal]:
    """One for each step that is given by name. A user's own estimator is never run twice."""
    return [partial(_rehearse, *step) for step in dict.fromkeys(_named_steps(recipes))]


def _named_steps(recipes: Iterable[Recipe]) -> Iterator[tuple[str, str]]:
    for recipe in recipes:
        yield from _named_steps(recipe.members)
        for slot in recipe.slots():
            if isinstance(name := getattr(recipe, slot), str):
                yield slot, name


def _rehearse(slot: str, name: str) -> None:
    random, labels = np.random.default_rng(0), np.arange(_N_ROWS) % 3 == 0
    values = random.lognormal(labels[:, None] / 2, 0.5, (_N_ROWS, _N_COLUMNS))
    values[::10, 0] = np.nan
    table = pd.DataFrame(values).add_prefix("x")
    steps: dict[str, Any] = {"model": "logistic", slot: name}
    Recipe(**steps).build(0).fit(table, labels).predict(table)
