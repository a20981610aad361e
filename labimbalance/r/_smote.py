"""DMwR's `SMOTE`."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.arguments import check_number
from labimbalance._numeric.arrays import Frame
from labimbalance._numeric.streams import sample
from labimbalance.errors import InputError, arg, check_count, check_positive
from labimbalance.r._arguments import refuse_unsupported, with_abbreviations
from labimbalance.r._frames import ModelFrame, refuse_cells
from labimbalance.r._model_call import ModelCall
from labimbalance.r._stream import current_stream
from labimbalance.sampling.interpolation import class_neighbours, interpolate

_MOST_ROWS = 10**7


@with_abbreviations
def smote(
    form: str | Frame | None = None,
    y: Hashable | Frame | None = None,
    perc_over: float = 200,
    k: int = 5,
    perc_under: float = 200,
    seed: int | None = None,
    *,
    data: Frame | None = None,
    outcome: Hashable | None = None,
    **unsupported: Any,
) -> pd.DataFrame:
    """``DMwR::SMOTE(outcome ~ ., data)``, row for row.

    It keeps DMwR's choices: the majority is drawn with replacement, and rows with *different*
    factor levels count as nearer. For new work, use `labimbalance.sampling.SMOTE`.

    Parameters
    ----------
    form, y
        ``("y ~ .", data)``, or a table and the name of its outcome.
        Text, categorical and True/False columns are factors. A 0/1 column is a number.
        The rarest class is the minority. All others form the majority.
    perc_over : float, default 200
        Each minority row makes one new row for every whole 100. Below 100, that percentage of the
        minority rows make one each.
    k : int, default 5
        Neighbours to choose among.
    perc_under : float, default 200
        Majority rows to draw, as a percentage of the new rows.
    seed : int, optional
        As R's `set.seed` just before the call.
    data, outcome
        The table and its outcome, by name.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    DataFrame
        The drawn majority, all of the minority, then the new rows, under a new index.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> balanced = li.r.smote("HBsAg ~ .", data, perc_over=200, perc_under=200, seed=1)
    >>> balanced["HBsAg"].value_counts().to_dict()
    {'Negative': 160, 'Positive': 120}
    """
    refuse_unsupported(smote, unsupported)
    check_positive("perc_over", perc_over)
    k = check_count("k", k)
    check_number("perc_under", perc_under)
    call = ModelCall.of(form, y, data, None, outcome)
    table, outcome = call.source, call.outcome
    if outcome is None or set(call.table.columns) != set(table.columns):
        raise InputError(
            "SMOTE takes a whole table, as in ('y ~ .', data).", "Pass only the columns to use."
        )
    frame = ModelFrame.of(table, outcome)
    frame.refuse_missing_outcomes()
    rarest = np.bincount(frame.codes).argmin()
    is_rare = frame.codes == rarest
    minority, majority = np.flatnonzero(is_rare), np.flatnonzero(~is_rare)
    why = (
        "is empty, and SMOTE needs every value in the minority",
        "Impute the missing values first.",
    )
    refuse_cells(np.isnan(frame.values[minority]), frame.index[minority], frame.columns, *why)

    n_parents = min(int(perc_over / 100 * len(minority)), len(minority))
    each = max(int(perc_over / 100), 1)
    n_majority = int(perc_under / 100 * (n_parents * each))
    if n_parents <= k:
        raise InputError(
            f"Class {frame.levels[rarest]} has {len(minority)} rows, "
            f"of which {arg('perc_over', perc_over)} uses {n_parents}, "
            f"and {arg('k', k)} neighbours need at least {k + 1}.",
            f"Lower {arg('k')}.",
        )
    if perc_under < 0 or n_parents * each + n_majority > _MOST_ROWS:
        raise InputError(
            f"{arg('perc_over', perc_over)} and {arg('perc_under', perc_under)} ask for "
            f"{n_parents * each:,} new rows and {n_majority:,} others.",
            f"Choose percentages that give 0 to {_MOST_ROWS:,}.",
        )

    stream = current_stream(seed)
    parents = minority
    if perc_over < 100:
        parents = minority[sample(stream, len(minority), n_parents, False)]
    # DMwR swaps the outcome with the last column, which changes the order of the factors' draws.
    order, place = np.arange(table.shape[1] - 1), table.columns.get_loc(outcome)
    order[place:] = np.roll(order[place:], 1)
    rows, is_factor = frame.values[parents][:, order], frame.columns.is_category[order]
    neighbours = class_neighbours(rows, is_factor, int(k), like_r=True)
    made, _ = interpolate(rows, is_factor, np.arange(n_parents).repeat(each), neighbours, stream)
    real = np.append(majority[sample(stream, len(majority), n_majority, True)], minority)

    result = frame.columns.decode(np.vstack([frame.values[real], made[:, order.argsort()]]))
    for position in np.flatnonzero(frame.columns.is_category):
        name = frame.columns.names[position]
        if table[name].dtype.kind == "b":
            result[name] = result[name].astype(table[name].dtype)
    result.insert(place, outcome, table[outcome].array[np.append(real, parents.repeat(each))])
    return result
