"""From a new table to the matrix that a model takes, with a note for each row."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.columns import Columns, Encoded
from labimbalance._numeric.arrays import Flags, Floats, Matrix
from labimbalance.scoring._long_units import check_tests
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._unit_changes import FEWEST_FAR, UnitCheck, refusal
from labimbalance.tables import find_analytes
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.cells.written import Written
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.cohort.screening import ABSURD, LEAST_RESULTS, results_needed
from labimbalance.tables.rules.apply import Remark, apply_rules
from labimbalance.tables.rules.rule import ColumnRule

_WORDS = {
    Remark.EMPTY: "Missing{filled}",
    Remark.UNREADABLE: "Unreadable{filled}",
    Remark.UNSEEN: "Category not seen in training{filled}",
    Remark.IMPOSSIBLE: "Impossible value{filled}",
    Remark.FAR: "Far outside the training range, so check the result and its unit",
    Remark.NEAREST: "Grade not seen in training, so read as the nearest that was",
}
_SHORT = "The row has fewer cells than the header, and the absent ones were taken to be the last."
_SHIFTED = "Not scored: the row has fewer cells than the header, and seems to be out of line."
_ABOUT_THE_PERSON = {"age", "sex", "gender", "male", "female"}


@dataclass(frozen=True)
class NewRows:
    """Row x used column. In `values` a category is its level's position, and a gap is NaN."""

    values: np.ndarray
    remarks: np.ndarray
    n_results: np.ndarray
    has_enough: np.ndarray
    is_short: np.ndarray  # Written with fewer cells than the header.
    is_shifted: np.ndarray  # Short, and with cells that do not suit their columns.


class RowReader:
    """Reads the `used` columns by a study's rules. No row affects how another is read.

    Those that are `only_required` give no risk, so they do not count among a row's results.
    """

    def __init__(
        self, rules: ReadingRules, used: Collection[str], only_required: Collection[str] = ()
    ) -> None:
        used = set(used)
        self.rules = [_with_headings_unit(rule) for rule in rules.columns if rule.name in used]
        self.columns, self._all_columns = _columns_of(self.rules), _columns_of(rules.columns)
        self._is_used = np.array([rule.name in used for rule in rules.columns])
        self._typical = np.array([rule.typical for rule in rules.columns])
        self._names = pa.array([rule.name for rule in self.rules], pa.string())
        low, unusually_low, unusually_high, high = np.array(
            [[rule.at(percentile) for rule in self.rules] for percentile in (0, 1, 99, 100)]
        )
        usual_width = unusually_high - unusually_low
        reach = np.where(usual_width > 0, usual_width, high - low) / 2
        self._far_below = np.where(low > 0, np.maximum(low - reach, low / 2), low - reach)
        self._far_above = high + reach

        self._is_predictor = np.array([rule.name not in only_required for rule in self.rules])
        measured = self._is_predictor & [rule.is_measured for rule in self.rules]
        self.is_counted = measured if measured.sum() >= LEAST_RESULTS else self._is_predictor
        self.results_needed = results_needed(int(self.is_counted.sum()))
        tests = self._is_predictor & [not _is_about_the_person(rule.name) for rule in self.rules]
        self.is_test = next(x for x in (tests & measured, tests, self.is_counted) if x.any())

    def read(self, table: NewTable, check_units: bool = True) -> NewRows:
        columns = [table.written(heading) for heading in table.find_all(self.rules)]
        shape = len(table.raw.origin.index), len(columns)
        values, remarks = np.empty(shape, order="F"), np.empty(shape, np.int8, order="F")
        reported = []
        with np.errstate(over="ignore", invalid="ignore"):
            for i, applied in enumerate(apply_rules(self.rules, columns, table.settings)):
                values[:, i], remarks[:, i] = applied.values, applied.remarks
                reported.append(applied.reported)
        far = (values < self._far_below) | (values > self._far_above)
        if check_units:
            self._check_units(
                table, columns, values, reported, far | (remarks == Remark.IMPOSSIBLE.value)
            )
        for i in np.flatnonzero(far.any(axis=0)).tolist():
            rows = np.flatnonzero(far[:, i])
            absurd = rows[np.abs(values[rows, i]) > ABSURD]
            remarks[rows, i] = Remark.FAR
            remarks[absurd, i], values[absurd, i] = Remark.IMPOSSIBLE, np.nan
        filled = ~np.isnan(values)
        is_empty = ~filled & (remarks <= Remark.NONE.value)
        remarks += is_empty * (np.int8(Remark.EMPTY) - remarks)  # Much quicker than a mask.
        n_results = filled[:, self.is_counted].sum(axis=1, dtype=np.int32)
        has_enough = (n_results >= self.results_needed) & filled[:, self.is_test].any(axis=1)
        is_short = table.is_short
        is_shifted = is_short.copy()
        is_shifted[is_short] = (remarks[is_short] > Remark.EMPTY).any(axis=1)
        remarks[is_shifted] = Remark.NONE
        return NewRows(values, remarks, n_results, has_enough & ~is_shifted, is_short, is_shifted)

    def _check_units(
        self,
        table: NewTable,
        columns: list[Written],
        values: Matrix,
        reported: list[Floats],
        odd: Flags,
    ) -> None:
        changes, patients = {}, cache(table.patients)
        names = [rule.name for rule in self.rules]
        checked = check_tests(table, names, lambda x: RowReader(x.rules, x.raw.sources).read(x))
        # One or two rows can only show a change by a far result, or by stating a unit.
        may_show = np.asarray(odd.any(axis=0)) | (len(values) >= FEWEST_FAR)
        for i, (rule, column) in enumerate(zip(self.rules, columns, strict=True)):
            if rule.name in checked:
                continue
            if rule.is_measured and (may_show[i] or (not rule.unit and column.states_a_unit)):
                check = UnitCheck(rule, table.settings, (self._far_below[i], self._far_above[i]))
                # A schema's limits would hide the very results that show it.
                results = values[:, i]
                if column.stored is None or odd[:, i].any():
                    results = np.where(np.isnan(results), reported[i], results)
                if change := check.change_in(column, results, patients):
                    changes[rule.name] = change
        if changes:
            raise refusal(changes)

    def as_predictors(self, values: Matrix, fill: bool) -> pd.DataFrame:
        """A table like training's. Unused columns, and gaps if `fill`, take typical values."""
        return self._encoded(values, fill).table

    def for_pipeline(self, values: Matrix, fill: bool) -> Encoded | pd.DataFrame:
        """The same, in the form that is quickest to score."""
        return self._encoded(values, fill)

    def _encoded(self, values: Matrix, fill: bool) -> Encoded:
        block = np.asfortranarray(values)
        if not self._is_used.all():
            block = np.full((len(values), len(self._typical)), self._typical, order="F")
            block[:, self._is_used] = values
        block = np.where(np.isnan(block), self._typical, block) if fill else block
        return Encoded(block, self._all_columns)

    def notes(self, rows: NewRows, filled: str, to_add: Flags) -> pa.Array:
        """A note for each row, or an empty one. `filled` is a gap's fate. None quotes a cell."""
        remarks = np.ascontiguousarray(rows.remarks)
        if not (rows.has_enough.all() and self._is_predictor.all()):
            is_imputed = rows.has_enough[:, None] & self._is_predictor
            remarks = np.where((remarks == Remark.EMPTY) & ~is_imputed, 0, remarks)
        sentences = [self._about_the_row(rows)]
        lists = [("Incomplete until these are added", to_add)]
        lists += [(words, remarks == remark.value) for remark, words in _WORDS.items()]
        for words, is_listed in lists:
            if is_listed.any():
                row, column = np.divmod(np.flatnonzero(is_listed), len(self.rules))
                ends = np.append(0, np.bincount(row, minlength=len(remarks)).cumsum())
                named = self._names.take(column)
                names = pc.binary_join(pa.ListArray.from_arrays(ends, named), ", ")
                leads = [f" {words.format(filled=ending)}: " for ending in ("", f", so {filled}")]
                choice = np.where(ends[1:] > ends[:-1], 1 + rows.has_enough, 0)
                sentences += [pa.array(["", *leads]).take(choice), names]
                sentences.append(pa.array(["", ".", "."]).take(choice))
        return pc.utf8_ltrim(pc.binary_join_element_wise(*sentences, ""), " ")

    def _about_the_row(self, rows: NewRows) -> pa.Array:
        needed, n_counted = self.results_needed, self.is_counted.sum()
        has = [f"{n} of {n_counted} results, and needs {needed}" for n in range(needed)]
        reasons = [
            f"Not scored: too few results. The row has {x}." for x in (*has, "no test results")
        ]
        choice = np.where(rows.has_enough, 0, 1 + np.minimum(rows.n_results, needed))
        choice[rows.has_enough & rows.is_short], choice[rows.is_shifted] = needed + 2, needed + 3
        return pa.array(["", *reasons, _SHORT, _SHIFTED]).take(choice)


def _with_headings_unit(rule: ColumnRule) -> ColumnRule:
    """A model from 0.2.0 saw no unit in "Hb (g%)", and took too much of "Ig M (g/L)" for one."""
    stated = split_unit(rule.name)[1] if rule.is_measured else None
    if stated and (not rule.unit or (stated in rule.unit and rule.unit in rule.name)):
        return replace(rule, unit=stated)
    return rule


def _columns_of(rules: Collection[ColumnRule]) -> Columns:
    return Columns(
        tuple(rule.name for rule in rules),
        tuple(rule.levels for rule in rules),
        tuple(rule.ordered for rule in rules),
    )


def _is_about_the_person(name: str) -> bool:
    return bool(_ABOUT_THE_PERSON & {*name_words(name), *find_analytes([name])})
