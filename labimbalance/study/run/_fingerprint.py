"""A digest of everything that decides a study's results."""

import hashlib
from dataclasses import replace
from datetime import date
from functools import partial
from pickle import PicklingError
from types import CodeType, FunctionType
from typing import Any

import joblib
import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Positions
from labimbalance.pipeline import Recipe
from labimbalance.study.protocol import Protocol
from labimbalance.study.splits import Split
from labimbalance.tables import Cohort


def fingerprint(
    cohort: Cohort,
    patients: Positions,
    splits: list[Split],
    recipes: list[Recipe],
    protocol: Protocol,
) -> str:
    digest = hashlib.sha256()
    table = cohort.predictors
    cells = pd.util.hash_pandas_object(table, index=False).to_numpy()
    for array in (cells, cohort.labels, patients, *(rows for split in splits for rows in split)):
        digest.update(f"{len(array)}:".encode() + np.ascontiguousarray(array).tobytes())
    steps = [
        (recipe.tune_metric, recipe.choices, [[_settings(s.estimator) for s in c] for c in chains])
        for recipe in recipes
        for chains in map(recipe.chains, recipe.candidates())
    ]
    columns = [(name, repr(dtype)) for name, dtype in table.dtypes.items()]
    digest.update(repr((columns, steps, replace(protocol, day=date.min))).encode())
    return digest.hexdigest()


def _settings(value: Any) -> Any:
    """Like a repr, but never shortened, and with no address in memory."""
    if isinstance(value, type | str | int | float | None):
        return value
    if hasattr(value, "get_params"):
        return type(value).__qualname__, _settings(value.get_params(deep=False))
    if isinstance(value, dict):
        return _settings(list(value.items()))
    if isinstance(value, list | tuple):
        return [_settings(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_settings(each)) for each in value)
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.to_csv()
    if isinstance(value, partial):
        return _settings([value.func, value.args, value.keywords])
    if isinstance(value, FunctionType):
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        enclosed = [each for each in enclosed if each is not value]
        parts = value.__module__, value.__qualname__, value.__code__, value.__defaults__, enclosed
        return _settings(parts)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _settings(value.co_consts)
    try:
        return joblib.hash(value)
    except (PicklingError, TypeError, AttributeError):
        return repr(value)
