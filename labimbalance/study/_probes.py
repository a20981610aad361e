"""Two questions that need fits of their own: how few analytes would do, and does noise matter."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._columns import has_two_values
from labimbalance.errors import InputError
from labimbalance.impute import SimpleImputer
from labimbalance.models import Boosting
from labimbalance.stats import Ranking, against_the_rest
from labimbalance.study._fitting import Labels
from labimbalance.study._splits import Split
from labimbalance.tables import find_analytes, find_name

PROBED_SPLITS = 5  # One round of the default folds.
_PANEL_SIZES = (1, 2, 3, 5, 8, 12, 20)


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
            raise InputError(f"imprecision is a share, such as 0.05 for a CV of 5%, not {cv!r}.")
    return {name: float(cv) for name, cv in by_name.items() if cv}


def remeasured(rows: pd.DataFrame, imprecision: dict[str, float], seed: int) -> pd.DataFrame:
    """The same specimens, as a second run of the assays might report them."""
    noisy, names = rows.copy(), list(imprecision)
    spreads = np.sqrt(np.log1p(np.square(list(imprecision.values()))))
    shape = len(rows), len(names)
    noisy[names] *= np.random.default_rng(seed).lognormal(-(spreads**2) / 2, spreads, shape)
    return noisy


def try_panels(table: pd.DataFrame, labels: Labels, split: Split, seed: int) -> pd.DataFrame:
    """The held-out AUC of boosting on its own top predictors, as ranked on the training rows."""
    imputer = SimpleImputer()
    train = imputer.fit_transform(table.take(split.train))
    test = imputer.transform(table.take(split.test))
    whole = Boosting(random_state=seed).fit(train, labels[split.train])
    ranked = train.columns[np.argsort(-whole.feature_importances_, kind="stable")]
    rows = []
    for size in [*(size for size in _PANEL_SIZES if size < len(ranked)), len(ranked)]:
        model, names = whole, train.columns
        if size < len(ranked):
            names = ranked[:size]
            model = Boosting(random_state=seed).fit(train[names], labels[split.train])
        classes = against_the_rest(labels[split.test], model.decision_function(test[names]))
        auc = np.mean([Ranking.of(truth, score).auc for _, truth, score in classes])
        rows.append((size, auc, tuple(ranked[:size])))
    return pd.DataFrame(rows, columns=["size", "auc", "predictors"])
