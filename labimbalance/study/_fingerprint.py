"""A digest of everything that decides a study's results."""

import hashlib
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.study._protocol import Protocol
from labimbalance.study._recipe import Recipe
from labimbalance.study._splits import Rows, Split
from labimbalance.tables import Cohort


def fingerprint(
    cohort: Cohort, patients: Rows, splits: list[Split], recipes: list[Recipe], protocol: Protocol
) -> str:
    digest = hashlib.sha256()
    table = cohort.predictors
    cells = pd.util.hash_pandas_object(table, index=False).to_numpy()
    for array in (cells, cohort.labels, patients, *(rows for split in splits for rows in split)):
        digest.update(f"{len(array)}:".encode() + np.ascontiguousarray(array).tobytes())
    steps = [
        (recipe.tune_metric, [[_settings(step.estimator) for step in chain] for chain in chains])
        for recipe in recipes
        for chains in map(recipe.chains, recipe.candidates())
    ]
    columns = [(name, repr(dtype)) for name, dtype in table.dtypes.items()]
    digest.update(repr((columns, steps, replace(protocol, day=date.min))).encode())
    return digest.hexdigest()


def _settings(value: Any) -> Any:
    """Like an estimator's repr, but never shortened."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        return type(value).__qualname__, _settings(list(value.get_params(deep=False).items()))
    if isinstance(value, list | tuple):
        return [_settings(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray) else value
