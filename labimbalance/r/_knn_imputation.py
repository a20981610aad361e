"""DMwR's `knnImputation`."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Frame, Matrix
from labimbalance._numeric.scaling import standardising
from labimbalance.errors import InputError, arg, check_choice, check_count
from labimbalance.impute.base import table_like
from labimbalance.impute.knn.donors import Donors
from labimbalance.r._arguments import check_flags, refuse_unsupported
from labimbalance.r._frames import as_table, encode, r_columns

_STRATEGIES = {"weighAvg": "weighted_mean", "median": "median"}


def knn_imputation(
    data: Frame,
    k: int = 10,
    scale: bool = True,
    meth: Literal["weighAvg", "median"] = "weighAvg",
    distData: Frame | None = None,
    **unsupported: Any,
) -> pd.DataFrame:
    """``DMwR::knnImputation(data)``, cell for cell.

    It keeps DMwR's choices: only complete rows are donors, and every column enters the distance,
    an outcome too. For new work, use `labimbalance.impute.KNNImputer`.

    Parameters
    ----------
    data : DataFrame
        Text, categorical and True/False columns are factors. A 0/1 column is a number.
    k : int, default 10
        The number of similar rows, called donors.
    scale : bool, default True
        Standardise the numeric columns before measuring distance.
    meth : "weighAvg" or "median", default "weighAvg"
        "weighAvg" weights each donor by exp(-distance).
    distData : DataFrame, optional
        Take donors from this table. As in DMwR, the scaling comes from both tables together, so a
        row's result depends on the other rows of `data`.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    DataFrame
        `data` with its missing values imputed.

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"AST": [20, 22, 90, 95, 92], "ALT": [18, 24, 110, 120, None]})
    >>> li.r.knn_imputation(data, k=2, meth="median").tail(1)
       AST    ALT
    4   92  115.0
    """
    refuse_unsupported(knn_imputation, unsupported)
    k = check_count("k", k)
    check_flags(scale=scale)
    check_choice("meth", meth, _STRATEGIES)
    table = stacked = as_table(data)
    if distData is not None:
        source = as_table(distData, "distData")
        if differing := source.columns.symmetric_difference(table.columns, sort=False).tolist():
            raise InputError(
                f"data and {arg('distData')} need the same columns, but differ in {differing}.",
                column=differing[0],
            )
        kinds = _factor_types(table, source)
        table, source = (
            each.astype(dict.fromkeys(kinds, object)).astype(kinds) for each in (table, source)
        )
        stacked = pd.concat([table, source])
    columns = r_columns(stacked)
    values = encode(stacked, columns)
    candidates = values if distData is None else values[len(table) :]
    complete = candidates[~np.isnan(candidates).any(axis=1)]
    if len(complete) < k:
        donors_from = arg("data" if distData is None else "distData")
        raise InputError(
            f"{donors_from} has {len(complete)} complete rows, and {arg('k', k)} needs as many.",
            f"Lower {arg('k')}, or use labimbalance.impute.KNNImputer, which needs none.",
        )

    centres, multipliers = standardising(values, ~columns.is_category)
    unit = 1.0
    if not scale:
        spreads = 1 / multipliers[(multipliers > 0) & ~columns.is_category]
        unit, multipliers = float(np.median(spreads)) if len(spreads) else 1.0, np.sign(multipliers)
    mismatches = {j: _mismatches(len(levels)) for j, levels in enumerate(columns.levels) if levels}
    donors = Donors(complete, centres, multipliers, columns.is_category, mismatches, unit)
    return table_like(table, donors.fill(values[: len(table)], k, _STRATEGIES[meth]), columns)


def _factor_types(table: pd.DataFrame, source: pd.DataFrame) -> dict[Any, Any]:
    """A few new rows cannot show that a column is a factor, or its levels' order. The donors do."""
    kinds = {}
    for name, dtype in source.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            given = pd.Index(table[name].dropna().unique().tolist())
            unseen = given.difference(dtype.categories, sort=False).tolist()
            kinds[name] = pd.CategoricalDtype([*dtype.categories, *unseen], dtype.ordered)
        elif dtype.kind == "b" and table[name].isna().all():
            kinds[name] = "boolean"
    return kinds


def _mismatches(n_levels: int) -> Matrix:
    """A donor at a later level adds 1, but one at an earlier level adds the squared difference."""
    codes = np.arange(n_levels, dtype=np.float64)
    return np.minimum(codes - codes[:, None], 1) ** 2
