"""How a study's table was read, so that later rows can be read in the same way."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._quantiles import takes_many_values
from labimbalance.tables._column import Column
from labimbalance.tables._outcome import Outcome
from labimbalance.tables._schema import Schema
from labimbalance.tables._settings import CensorRule, Settings
from labimbalance.tables._table import LabTable
from labimbalance.tables._words import NEGATIVE, level_key

_PERCENTILES = (0, 1, 25, 50, 75, 99, 100)


@dataclass(frozen=True)
class ColumnRule:
    """One predictor as it was in training. A category has `levels`; a number has `percentiles`."""

    name: str
    typical: float  # The median, or the position of the commonest level.
    levels: tuple[str, ...] = ()
    ordered: bool = False
    percentiles: dict[int, float] | None = None
    is_flag: bool = False  # Only two whole numbers, such as 0 and 1.
    unit: str | None = None
    written_unit: str | None = None
    cell_units: tuple[str, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)

    @classmethod
    def learn(cls, column: Column, values: pd.Series) -> "ColumnRule":
        if isinstance(values.dtype, pd.CategoricalDtype):
            codes = values.array.codes
            commonest = float(np.bincount(codes[codes >= 0]).argmax())
            levels = tuple(values.dtype.categories.tolist())
            return cls(column.name, commonest, levels, bool(values.dtype.ordered))
        numbers = values.to_numpy()
        numbers = np.sort(numbers[~np.isnan(numbers)])
        marks = {p: float(numbers[round(p / 100 * (len(numbers) - 1))]) for p in _PERCENTILES}
        has_middle = takes_many_values(numbers)
        return cls(
            column.name,
            marks[50],
            percentiles=marks,
            is_flag=not has_middle and marks[0].is_integer() and marks[100].is_integer(),
            unit=column.unit,
            written_unit=column.written_unit,
            cell_units=column.cell_units,
            limits=column.limits,
        )

    @property
    def is_measured(self) -> bool:
        return not self.levels and not self.is_flag

    def at(self, percentile: int) -> float:
        return self.percentiles[percentile] if self.percentiles else math.nan


@dataclass(frozen=True)
class OutcomeRule:
    """Either a cut-off, or the class of each label that training saw."""

    name: str
    cut_off: str | None
    unit: str | None
    labels: dict[str, int]

    @classmethod
    def learn(
        cls, column: Column, outcome: Outcome, kept: np.ndarray, labels: np.ndarray
    ) -> "OutcomeRule":
        if outcome.by_cut_off:
            return cls(column.name, outcome.positive_label, column.unit, {})
        cells = column.written()
        used, first, counts = np.unique(cells.codes[kept], return_index=True, return_counts=True)
        keys = map(level_key, cells.texts.take(used).to_pylist())
        found = zip(keys, labels[first].tolist(), counts, strict=True)
        # A stray cell that counted as "not positive" may be a name, and must not be saved.
        known = {key: code for key, code, n in found if n > 1 or code or key in NEGATIVE}
        return cls(column.name, None, None, known)


@dataclass(frozen=True)
class ReadingRules:
    """What a model needs to read a raw export as its study read the training table."""

    columns: tuple[ColumnRule, ...]
    outcome: OutcomeRule
    patient_id: str | Literal[False] | None
    headings: tuple[str, ...]  # Of the whole training table.
    censored: CensorRule
    decimal: str | None
    missing: tuple[str, ...]
    schema: Schema | None
    encoding: str | None

    @classmethod
    def learn(
        cls,
        table: LabTable,
        columns: tuple[ColumnRule, ...],
        outcome: OutcomeRule,
        patient_id: str | Literal[False] | None,
    ) -> "ReadingRules":
        found = table._settings
        return cls(
            columns,
            outcome,
            patient_id,
            headings=tuple(map(str, table.data.columns)),
            censored=found.censored,
            decimal=found.decimal or found.usual_decimal,
            missing=found.missing,
            schema=found.schema,
            encoding=table._encoding,
        )

    def settings(self, decimal: str | None = None) -> Settings:
        return Settings(
            self.censored,
            decimal,
            missing=self.missing,
            schema=self.schema,
            usual_decimal=self.decimal,
        )
