"""From a new table to the matrix that a model takes, with a note for each row."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labimbalance._columns import Columns
from labimbalance.tables._cells import Cells
from labimbalance.tables._names import name_words
from labimbalance.tables._new_cells import Remark, WrittenNumbers, read_levels, read_stored
from labimbalance.tables._new_table import NewTable, as_cells
from labimbalance.tables._quality import MISSING_CODES
from labimbalance.tables._rules import ColumnRule, ReadingRules
from labimbalance.tables._schema import find_analytes
from labimbalance.tables._screening import LEAST_RESULTS, results_needed
from labimbalance.tables._unit_changes import FEWEST_FAR, check_scale

_WORDS = {
    Remark.EMPTY: "Missing{filled}",
    Remark.UNREADABLE: "Unreadable{filled}",
    Remark.UNSEEN: "Category not seen in training{filled}",
    Remark.IMPOSSIBLE: "Impossible value{filled}",
    Remark.FAR: "Far outside the training range, so check the result and its unit",
}
_ABSURD = 1e15  # Products of larger numbers would overflow.
_ABOUT_THE_PERSON = {"age", "sex", "gender", "male", "female"}


@dataclass(frozen=True)
class NewRows:
    """Row x used column. In `values` a category is its level's position, and a gap is NaN."""

    values: np.ndarray
    remarks: np.ndarray
    n_results: np.ndarray
    has_enough: np.ndarray


class RowReader:
    """Reads the `used` columns by a study's rules. No row affects how another is read."""

    def __init__(self, rules: ReadingRules, used: Collection[str]) -> None:
        self.rules = [rule for rule in rules.columns if rule.name in used]
        self.columns = columns_of(self.rules)
        self._lowest, self._highest = np.array([rule.limits for rule in self.rules]).T
        low, unusually_low, unusually_high, high = np.array(
            [[rule.at(percentile) for rule in self.rules] for percentile in (0, 1, 99, 100)]
        )
        usual_width = unusually_high - unusually_low
        reach = np.where(usual_width > 0, usual_width, high - low) / 2
        self._far_below = np.where(low > 0, np.maximum(low - reach, low / 2), low - reach)
        self._far_above, self._least_seen = high + reach, low

        measured = np.array([rule.is_measured for rule in self.rules])
        self._counted = measured if measured.sum() >= LEAST_RESULTS else np.ones_like(measured)
        self.results_needed = results_needed(int(self._counted.sum()))
        tests = np.array([not _is_about_the_person(rule.name) for rule in self.rules])
        self._tests = next(x for x in (tests & measured, tests, self._counted) if x.any())

    def read(self, table: NewTable, check_units: bool = True) -> NewRows:
        with np.errstate(over="ignore"):
            values, remarks = self._read_cells(table)
        for code in MISSING_CODES if (values <= max(MISSING_CODES)).any() else ():
            values[(values == code) & (self._least_seen > code / 10)] = np.nan
        far = (values < self._far_below) | (values > self._far_above)
        if check_units and len(values) >= FEWEST_FAR:
            for rule, column, outside in zip(self.rules, values.T, far.T, strict=True):
                if rule.is_measured:
                    check_scale(rule, column, outside, table.settings)
        impossible = (values < self._lowest) | (values > self._highest)
        impossible |= far & (np.abs(values) > _ABSURD)
        remarks[far] = Remark.FAR
        remarks[impossible], values[impossible] = Remark.IMPOSSIBLE, np.nan
        filled = ~np.isnan(values)
        remarks[~filled & (remarks == Remark.NONE)] = Remark.EMPTY
        n_results = filled[:, self._counted].sum(axis=1)
        has_enough = (n_results >= self.results_needed) & filled[:, self._tests].any(axis=1)
        return NewRows(values, remarks, n_results, has_enough)

    def _read_cells(self, table: NewTable) -> tuple[np.ndarray, np.ndarray]:
        headings = table.find_all(rule.name for rule in self.rules)
        shape = len(table.index), len(headings)
        values, remarks = np.empty(shape, order="F"), np.zeros(shape, np.int8, order="F")
        written: dict[int, Cells] = {}
        for i, (rule, heading) in enumerate(zip(self.rules, headings, strict=True)):
            source, settings = table.sources[heading], table.settings.for_column(rule.name)
            if not rule.is_measured:
                values[:, i], remarks[:, i] = read_levels(rule, as_cells(source), settings)
            elif isinstance(source, pd.Series) and source.dtype.kind in "iuf":
                values[:, i] = read_stored(rule, source, table.unit_of(heading), settings)
            else:
                written[i] = as_cells(source)
        if written:
            numbers = WrittenNumbers.parse(written)
            for i in written:
                rule, unit = self.rules[i], table.unit_of(headings[i])
                settings = table.settings.for_column(rule.name)
                values[:, i], remarks[:, i] = numbers.read(i, rule, unit, settings)
        return values, remarks

    def notes(self, rows: NewRows) -> np.ndarray:
        """A note for each row, which is empty if there is nothing to say. None quotes a cell."""
        notes = np.full(len(rows.values), "", object)
        noted = np.flatnonzero(rows.remarks.any(axis=1))
        written: dict[bytes, str] = {}
        for row, remarks in zip(noted.tolist(), rows.remarks[noted], strict=True):
            if (key := remarks.tobytes()) not in written:
                written[key] = self._note(key, bool(rows.has_enough[row]), int(rows.n_results[row]))
            notes[row] = written[key]
        return notes

    def _note(self, remarks: bytes, has_enough: bool, n_results: int) -> str:
        names: dict[int, list[str]] = {}
        for rule, remark in zip(self.rules, remarks, strict=True):
            if remark:
                names.setdefault(remark, []).append(rule.name)
        sentences = []
        if not has_enough:
            names.pop(Remark.EMPTY, None)
            count = f"{n_results} of {self._counted.sum()} results, and needs {self.results_needed}"
            has = "no test results" if n_results >= self.results_needed else count
            sentences.append(f"Not scored: too few results. The row has {has}.")
        for remark, words in _WORDS.items():
            if remark in names:
                lead = words.format(filled=", so filled in" * has_enough)
                sentences.append(f"{lead}: {', '.join(names[remark])}.")
        return " ".join(sentences)


def columns_of(rules: Collection[ColumnRule]) -> Columns:
    return Columns(
        tuple(rule.name for rule in rules),
        tuple(rule.levels for rule in rules),
        tuple(rule.ordered for rule in rules),
    )


def _is_about_the_person(name: str) -> bool:
    return bool(_ABOUT_THE_PERSON & {*name_words(name), *find_analytes([name])})
