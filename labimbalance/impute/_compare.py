"""Judging imputers by how well they recover values that were hidden from them."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._core.arguments import check_fraction
from labimbalance._core.estimators import Transformer, seeded_clone
from labimbalance._numeric.arrays import Frame, Rows
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_choice, check_count
from labimbalance.impute.base import as_frame
from labimbalance.impute.knn.estimator import KNNImputer
from labimbalance.impute.mice.estimator import MICEImputer
from labimbalance.impute.simple import SimpleImputer

_OWN_COLUMNS = ("hidden", "measure", "best")


def compare_imputers(
    X: Rows | Frame,
    imputers: Mapping[str, Transformer] | None = None,
    *,
    hide: Literal["cells", "panels"] = "cells",
    share: float = 0.1,
    repeats: int = 3,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Hide known values, impute them, and report each imputer's error by analyte.

    Every imputer gets the same hidden cells, and never sees their values. MICE draws values with
    their natural scatter, so its error is higher than that of an equally good average.

    Parameters
    ----------
    X : DataFrame, LabTable or array
        The predictors, without the outcome.
    imputers : dict of name to estimator, optional
        By default the median, KNN and MICE.
    hide : "cells" or "panels", default "cells"
        "cells" hides single results at random. "panels" gives rows the missing values of other
        rows, so tests that go missing together are hidden together; columns without missing values
        are then not scored.
    share : float, default 0.1
        The share of known cells to hide in each repeat or, for "panels", the share of rows.
    repeats : int, default 3
        How many times to hide values and impute them.
    random_state : int, Generator, RandomState or None, default 0
        The same number gives the same result each time.

    Returns
    -------
    DataFrame
        A row for each column that was scored: how many values were `hidden`, the `measure` (mean
        absolute error in the column's units, or share wrong for a category), each imputer's error,
        and the `best` of them.

    Examples
    --------
    >>> data = li.simulate_hepatitis(300, 30)[["Haemoglobin (g/L)", "Haematocrit (L/L)"]]
    >>> errors = li.impute.compare_imputers(data)
    >>> errors.loc[["Haemoglobin (g/L)"], ["median", "knn", "mice"]].round()
                       median  knn  mice
    column
    Haemoglobin (g/L)    13.0  4.0   5.0
    """
    check_choice("hide", hide, ("cells", "panels"))
    repeats = check_count("repeats", repeats)
    check_fraction("share", share, 0.1)
    if imputers is None:
        imputers = {"median": SimpleImputer(), "knn": KNNImputer(), "mice": MICEImputer()}
    if not isinstance(imputers, Mapping) or not imputers or set(imputers) & set(_OWN_COLUMNS):
        raise InputError(
            f"{arg('imputers')} must be a dict such as {{'knn': KNNImputer()}}, "
            f"with names other than {_OWN_COLUMNS}."
        )
    values, columns = SimpleImputer()._read_training_rows(as_frame(X))
    is_discrete = columns.is_discrete(values)
    generator = np.random.default_rng(fixed_seed(random_state))
    counts, totals = np.zeros(values.shape[1], int), np.zeros((len(imputers), values.shape[1]))
    for _ in range(repeats):
        hidden = _choose_hidden(np.isnan(values), hide, share, generator)
        counts += hidden.sum(axis=0)
        table, seed = columns.decode(np.where(hidden, np.nan, values)), fixed_seed(generator)
        for total, imputer in zip(totals, imputers.values(), strict=True):
            output = pd.DataFrame(seeded_clone(imputer, seed).fit_transform(table))
            filled = columns.encode(output.iloc[:, : values.shape[1]])  # Indicators come last.
            errors = np.where(is_discrete, filled != values, np.abs(filled - values))
            total += errors.sum(axis=0, where=hidden)
    if not counts.any():
        raise InputError(
            "No value could be hidden.",
            f"Use more rows, a larger {arg('share')} or {arg('hide', 'cells')}.",
        )
    names = pd.Index(columns.names, name="column", tupleize_cols=False)
    scores = pd.DataFrame((totals / np.maximum(counts, 1)).T, names, list(imputers))
    scores["best"] = scores.idxmin(axis=1)
    scores.insert(0, "measure", np.where(is_discrete, "share wrong", "mean absolute error"))
    scores.insert(0, "hidden", counts)
    return scores[counts > 0]


def _choose_hidden(
    gaps: np.ndarray, hide: str, share: float, generator: np.random.Generator
) -> np.ndarray:
    patterns = gaps[gaps.any(axis=1)]
    if hide == "cells":
        hidden = generator.random(gaps.shape) < share
    elif len(patterns):
        hidden = generator.choice(patterns, len(gaps)) & (generator.random((len(gaps), 1)) < share)
    else:
        raise InputError(
            "X has no missing values whose pattern could be copied.", f"Use {arg('hide', 'cells')}."
        )
    # Every column keeps a value to learn from.
    return hidden & ~gaps & ~(hidden | gaps).all(axis=0)
