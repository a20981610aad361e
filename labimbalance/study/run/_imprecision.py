"""The trial of assay imprecision: whether measuring again would change the calls."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.columns import has_two_values
from labimbalance.errors import InputError, arg
from labimbalance.formulas import Formula, with_derived
from labimbalance.tables import find_analytes, find_name


def assay_imprecision(given: Any, predictors: pd.DataFrame) -> dict[str, float]:
    """The coefficient of variation of each predictor that is to be disturbed.

    One number applies to every measurement but age. It passes over columns with negative values,
    such as z-scores, for which a share of the value means nothing.
    """
    numbers = predictors.select_dtypes("number")
    if isinstance(given, Mapping):
        by_name = {find_name(name, list(numbers), "imprecision"): cv for name, cv in given.items()}
    else:
        values = numbers.to_numpy()
        measured = numbers.columns[~has_two_values(values) & ~(values < 0).any(axis=0)]
        age = find_analytes(measured).get("age")
        by_name = {name: given or 0 for name in measured if name != age}
    for cv in by_name.values():
        if not isinstance(cv, int | float) or not 0 <= cv < 1:
            raise InputError(
                f"{arg('imprecision')} is a share, such as 0.05 for a CV of 5%, not {cv!r}."
            )
    return {name: float(cv) for name, cv in by_name.items() if cv}


def remeasured(
    rows: pd.DataFrame, imprecision: dict[str, float], derived: dict[str, Formula], seed: int
) -> pd.DataFrame:
    """The same specimens, as a second run of the assays might report them."""
    noisy, names = rows.copy(), list(imprecision)
    spreads = np.sqrt(np.log1p(np.square(list(imprecision.values()))))
    shape = len(rows), len(names)
    noisy[names] *= np.random.default_rng(seed).lognormal(-(spreads**2) / 2, spreads, shape)
    return with_derived(noisy, derived)
