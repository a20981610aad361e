"""Reading new cells as the kind that their column had in training, each row on its own."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.tables._cells import Cells
from labimbalance.tables._conform import scale
from labimbalance.tables._levels import level_codes
from labimbalance.tables._results import COMPARATORS, Reading, Results, read_results
from labimbalance.tables._rules import ColumnRule
from labimbalance.tables._settings import Settings
from labimbalance.tables._unit_changes import factor_to_training
from labimbalance.tables._words import is_comment, level_key

_POINT, _COMMA = 1, -1
_SIGNS = {".": _POINT, ",": _COMMA, None: 0}


class Remark(IntEnum):
    """What became of a cell."""

    NONE = 0
    EMPTY = 1
    UNREADABLE = 2
    UNSEEN = 3
    IMPOSSIBLE = 4
    FAR = 5


def read_levels(
    rule: ColumnRule, cells: Cells, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's level or flag, with NaN for a gap; and its remark."""
    texts = cells.texts.to_pylist()
    meanings = [rule.at(0), rule.at(100)] if rule.is_flag else range(len(rule.levels))
    codes = level_codes(texts, rule.levels or [int(meaning) for meaning in meanings])
    values = np.array([*meanings, np.nan])[codes]
    absent = _listed_as_missing(texts, settings)
    values[absent] = np.nan
    remarks = [
        Remark.NONE if code >= 0 or listed or is_comment(text) else Remark.UNSEEN
        for code, listed, text in zip(codes, absent, texts, strict=True)
    ]
    return values[cells.codes], np.array(remarks, np.int8)[cells.codes]


def _listed_as_missing(texts: list[str], settings: Settings) -> np.ndarray:
    if not (keys := {level_key(text) for text in settings.missing}):
        return np.zeros(len(texts), bool)
    return np.array([level_key(text) in keys for text in texts], bool)


def read_stored(
    rule: ColumnRule, values: pd.Series, unit: str | None, settings: Settings
) -> np.ndarray:
    """A column that arrived as numbers."""
    numbers = (
        np.asarray(values)
        if values.dtype == np.float64
        else values.to_numpy(float, na_value=np.nan)
    )
    if settings.missing:
        cells = Cells.from_values(values)
        absent = _listed_as_missing(cells.texts.to_pylist(), settings)
        numbers = np.where(absent[cells.codes], np.nan, numbers)
    factor = factor_to_training(rule, unit, settings)
    return numbers if factor == 1 else scale(numbers, factor)


@dataclass
class WrittenNumbers:
    """The distinct cells of all the numeric columns that arrived as text, parsed in one pass."""

    columns: dict[int, Cells]
    spans: dict[int, slice]
    results: Results

    @classmethod
    def parse(cls, columns: dict[int, Cells]) -> "WrittenNumbers":
        ends = np.cumsum([len(cells.written) for cells in columns.values()]).tolist()
        spans = dict(zip(columns, map(slice, [0, *ends], ends), strict=False))
        written = pa.concat_arrays([cells.written for cells in columns.values()])
        stored = np.concatenate([cells.stored_number for cells in columns.values()])
        return cls(columns, spans, read_results(Cells(np.empty(0, np.intp), written, stored)))

    def read(
        self, position: int, rule: ColumnRule, unit: str | None, settings: Settings
    ) -> tuple[np.ndarray, np.ndarray]:
        """One column's numbers, in the training unit, and its remarks."""
        cells, span, results = self.columns[position], self.spans[position], self.results
        stated = {
            cell_unit: mine
            for cell_unit, places in results.units.items()
            if (mine := [place - span.start for place in places if span.start <= place < span.stop])
        }
        factors = np.full(len(cells.written), factor_to_training(rule, unit, settings))
        for cell_unit, mine in stated.items():
            factors[mine] = factor_to_training(rule, cell_unit, settings, next(iter(stated)))
        unreadable = (results.reading[span] == Reading.ODD) | np.isnan(factors)
        if settings.missing:
            absent = _listed_as_missing(cells.texts.to_pylist(), settings)
            factors[absent], unreadable[absent] = np.nan, False

        def finished(numbers: np.ndarray) -> np.ndarray:
            numbers = np.where(factors == 1, numbers, scale(numbers, factors))
            for cell in np.flatnonzero(comparators := results.comparator[span]):
                numbers[cell] = settings.uncensor(COMPARATORS[comparators[cell]], numbers[cell])
            return numbers[cells.codes]

        numbers, remarks = finished(results.number[span]), unreadable[cells.codes]
        marks = self._marks(results.doubtful, span)
        if marks.any():
            thousands = finished(np.round(results.number[span] * 1000))
            settled = self._settle(marks[cells.codes], numbers, thousands, rule, settings)
            numbers, remarks = settled, remarks | (np.isnan(settled) & ~np.isnan(numbers))
        return numbers, np.where(remarks, Remark.UNREADABLE, Remark.NONE)

    @staticmethod
    def _marks(by_mark: dict[str, np.ndarray], span: slice) -> np.ndarray:
        return by_mark["."][span].astype(np.int16) - by_mark[","][span]

    @cached_property
    def _row_marks(self) -> np.ndarray:
        """The decimal mark that each row's own cells plainly use."""
        votes = [
            self._marks(self.results.surely, self.spans[position])[cells.codes]
            for position, cells in self.columns.items()
        ]
        return np.sign(np.sum(votes, axis=0))

    def _settle(
        self,
        marks: np.ndarray,
        small: np.ndarray,
        large: np.ndarray,
        rule: ColumnRule,
        settings: Settings,
    ) -> np.ndarray:
        """Choose between 1.234 and 1234: by the row, else by training's mark and range."""
        known = _SIGNS[settings.decimal] or self._row_marks
        usual = _SIGNS[settings.usual_decimal]

        def is_plainly(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            is_usual = (one >= rule.at(1)) & (one <= rule.at(99))
            return is_usual & ((other < rule.at(0) / 2) | (other > 2 * rule.at(100)))

        assumed = np.where(marks == (usual or _POINT), small, large if usual else np.nan)
        plain = [is_plainly(small, large), is_plainly(large, small)]
        guessed = np.select(plain, [small, large], assumed)
        settled = np.where(known == 0, guessed, np.where(marks == known, small, large))
        return np.where(marks == 0, small, settled)
