"""Reasons in words, with each result as a laboratory would write it."""

import re

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Positions
from labimbalance.errors import check_count
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring.explain._contributions import contributions
from labimbalance.tables.cells.results import COMPARATORS, Reading, split_result
from labimbalance.tables.cells.written import Written
from labimbalance.tables.display_names import display_names
from labimbalance.tables.rules.apply import Remark, apply_rules
from labimbalance.tables.rules.rule import ColumnRule

#: In log-odds. A smaller contribution changes the odds by under 5%, and is no reason.
LEAST_REASON = 0.05
_NO_VALUE = {
    Remark.UNREADABLE: "unreadable",
    Remark.UNSEEN: "not seen in training",
    Remark.IMPOSSIBLE: "impossible",
}
_NOTHING_STANDS_OUT = "No result moves the risk far from a typical patient's."
_LONGEST = 7  # Characters in a number that an analyser reports.


def reasons_for(
    model: ModelRecord, table: NewTable, count: int
) -> pd.api.extensions.ExtensionArray:
    """For each row of a table that has been scored, its largest contributions in words."""
    count = check_count("reasons", count, minimum=0)
    rows = model.reader.read(table, check_units=False)
    found, results = contributions(model, rows), WrittenResults(model, table, rows)
    texts = []
    for row, (values, code) in enumerate(zip(found.values, found.classes, strict=True)):
        risk = "the risk" if model.positive_label else f"the risk of {model.classes[code]}"
        text = "; ".join(
            f"{results.phrase(row, i)} {'raises' if values[i] > 0 else 'lowers'} {risk}"
            for i in largest_first(values)[:count]
            if abs(values[i]) >= LEAST_REASON
        )
        if text.startswith(tuple("=+-@")):  # A spreadsheet would take it for a formula.
            text = f"Result {text}"
        texts.append(text or ("" if np.isnan(values).any() else _NOTHING_STANDS_OUT))
    return pd.array(texts, dtype=TEXT)


def largest_first(values: np.ndarray) -> Positions:
    return np.argsort(-np.abs(values).round(9), kind="stable")


class WrittenResults:
    """A table's results, named and in the model's units."""

    def __init__(self, model: ModelRecord, table: NewTable, rows: NewRows) -> None:
        self._rules, self._rows = model.reader.rules, rows
        self._columns = [table.written(heading) for heading in table.find_all(self._rules)]
        with np.errstate(over="ignore", invalid="ignore"):
            applied = apply_rules(self._rules, self._columns, table.settings)
            self._reported = [each.reported for each in applied]
        shown = display_names({rule.name: rule.unit for rule in self._rules}, model.rules.schema)
        names = [each.name for each in shown.values()]
        # Such as a count and a percentage of the same cells, which only their units tell apart.
        self._names = [
            (rule.name if names.count(name) > 1 else name, _unit(rule))
            for rule, name in zip(self._rules, names, strict=True)
        ]

    def phrase(self, row: int, predictor: int) -> str:
        """Such as "AST 88 U/L". A cell that was not read as a result is never quoted."""
        rule, (name, unit) = self._rules[predictor], self._names[predictor]
        value = self._rows.values[row, predictor]
        if np.isnan(value):
            return f"{name} {_NO_VALUE.get(self._rows.remarks[row, predictor], 'missing')}"
        if rule.levels:
            return f"{name} {rule.levels[int(value)]}"
        result, is_number = _as_written(
            self._columns[predictor], row, self._reported[predictor][row]
        )
        if not (is_number and unit) or unit in name:
            return f"{name} {result}"
        return f"{name} {result}{'' if unit == '%' else ' '}{unit}"


def _as_written(column: Written, row: int, reported: float) -> tuple[str, bool]:
    """With the cell's own digits, unless it was converted; and whether that is a number."""
    digits = _digits(reported)
    if column.stored is not None:
        return digits, True
    cell, text = column.cells.codes[row], column.cells.text_at(row)
    if column.results.reading[cell] == Reading.UNDETECTED:
        return "not detected", False
    parts, is_same = split_result(text), column.results.number[cell] == reported
    if is_same and parts and len(parts.digits) <= _LONGEST and "e" not in parts.digits.lower():
        digits = parts.digits
    return COMPARATORS[column.results.comparator[cell]] + digits, True


def _digits(number: float) -> str:
    """A calculated result's long tail is cut to four figures. Whole numbers are never rounded."""
    full = np.format_float_positional(number, trim="-")
    precision = max(4, len(f"{abs(number):.0f}"))
    rounded = np.format_float_positional(number, precision, fractional=False, trim="-")
    return full if len(full) <= _LONGEST else rounded


def _unit(rule: ColumnRule) -> str:
    """In plain characters, for middleware. "6.1 10e9/L" would read as two numbers."""
    return "%" if rule.unit == "pct" else re.sub(r"^10[eE^*](?=\d)", "x10^", rule.unit or "")
