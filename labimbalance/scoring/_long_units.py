"""Checking a long export's units on each test's own results, as a delta or a count cannot show."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from labimbalance.errors import InputError
from labimbalance.scoring._new_table import NewTable
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.reshape.again import Pivoted


def check_tests(
    table: NewTable, columns: Iterable[str], check: Callable[[NewTable], object]
) -> set[str]:
    """Give `check` each test behind these columns as a table. Returns the columns so covered."""
    if not isinstance(raw := table.raw, Pivoted) or not (plan := table.rules.pivot):
        return set()
    covered = [name for name in columns if name in plan.columns]
    for name in dict.fromkeys(plan.columns[column][0] for column in covered):
        if name not in raw.results:
            continue
        rule, rows, numbers = raw.results[name]
        rule = replace(rule, written_unit=None, cell_units=())
        alone = replace(table, rules=replace(table.rules, columns=(rule,), pivot=None))
        try:
            check(_holding(alone, numbers, raw.owner[rows]))
        except InputError:  # Again in their places, so that the message has the export's own row.
            in_place = np.full(len(raw.owner), np.nan)
            in_place[rows] = numbers
            check(_holding(alone, in_place, raw.owner))
            raise
    return set(covered)


def _holding(table: NewTable, numbers: np.ndarray, owner: np.ndarray) -> NewTable:
    (rule,), index = table.rules.columns, pd.Index(owner, name="patient")
    raw = RawTable(
        None, False, Origin(index), {rule.name: pd.Series(numbers)}, {rule.name: rule.unit or ""}
    )
    return replace(table, rules=replace(table.rules, patient_id="patient"), raw=raw)
