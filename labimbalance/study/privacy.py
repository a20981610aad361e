"""Keeping out of a study's descriptions any text or small count that could name a patient."""

import re
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Flags, Positions
from labimbalance.study.record import Failure, Fit

RARE = "(rare values)"
_FEWEST_PATIENTS = 5
_WITHHELD = "[withheld]"
_SHORTEST_ID = 4  # Shorter labels would match the ordinary words and counts of a message.
_OUR_ROW_LABEL = re.compile(r", row .*?, (?=is empty|holds)")  # Here a label of any length shows.


def is_small(counts: Any) -> Any:
    return (counts > 0) & (counts < _FEWEST_PATIENTS)


def suppressed(counts: pd.Series, totals: pd.Series, also: pd.Series | bool = False) -> Flags:
    """The counts of 1 to 4, and enough others that subtraction does not give one away.

    Counts with the same label in `totals` add up to a figure that readers know.
    """
    hidden, values = np.array(is_small(counts) | also), counts.to_numpy()
    for places in counts.groupby(totals.to_numpy()).indices.values():
        shown = places[~hidden[places] & (values[places] > 0)]
        if hidden[places].sum() == 1 and len(shown):
            hidden[shown[values[shown].argmin()]] = True
    return hidden


def suppressed_in_table(counts: np.ndarray) -> Flags:
    """As `suppressed`, where the first column sums the others and each column's sum is known."""
    hidden, is_changed = is_small(counts), True
    while is_changed:
        before = hidden.sum()
        for table, marks in ((counts, hidden), (counts.T, hidden.T)):
            for values, hides in zip(table, marks, strict=True):
                # The last of the smallest, so that a group is hidden before an equal total.
                shown = np.flatnonzero(~hides & (values > 0))[::-1]
                if hides.sum() == 1 and len(shown):
                    hides[shown[values[shown].argmin()]] = True
        is_changed = hidden.sum() > before
    return hidden


def _rare_levels(table: pd.DataFrame, patients: Positions) -> dict[str, pd.Index]:
    """The levels that few patients share, such as a name typed into the ward's column."""
    found = {}
    for name, column in table.select_dtypes("category").items():
        counts = pd.Series(patients).groupby(column.array, observed=True).nunique()
        rare = counts.index[counts < _FEWEST_PATIENTS]
        if len(rare) and not column.cat.ordered:
            found[str(name)] = rare
    return found


def pool_rare_levels(table: pd.DataFrame, patients: Positions) -> pd.DataFrame:
    """`table`, with each category's rare levels under one name."""
    pooled = table.copy(deep=False)
    for name, rare in _rare_levels(table, patients).items():
        column = table[name].cat.set_categories([*table[name].cat.categories.drop(rare), RARE])
        pooled[name] = column.mask(table[name].isin(rare).to_numpy(), RARE)
    return pooled


def withhold_identifiers(
    results: list[list[Fit | Failure]], table: pd.DataFrame, patients: Positions
) -> list[list[Fit | Failure]]:
    """`results`, without the row labels and rare levels that an estimator's error may quote."""

    @cache
    def cleaned(failure: Failure) -> Failure:
        indexes = [table.index.get_level_values(i) for i in range(table.index.nlevels)]
        labels = (
            str(v) for each in (*indexes, *_rare_levels(table, patients).values()) for v in each
        )
        reason = _OUR_ROW_LABEL.sub(f", row {_WITHHELD}, ", failure.reason)
        quoted = {label for label in labels if len(label) >= _SHORTEST_ID and label in reason}
        for label in sorted(quoted, key=lambda label: (-len(label), label)):
            reason = re.sub(rf"(?<![^\W_]){re.escape(label)}(?![^\W_])", _WITHHELD, reason)
        return Failure(reason)

    return [[cleaned(r) if isinstance(r, Failure) else r for r in found] for found in results]
