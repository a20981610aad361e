"""Reading new rows for a model that has derived predictors."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Matrix
from labimbalance.formulas import Formula, with_derived
from labimbalance.scoring._rows import NewRows, RowReader
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.cohort.screening import ABSURD


@dataclass(frozen=True)
class _Inputs(Columns):
    derived: dict[str, Formula] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"derived": self.derived}

    def decode(self, values: Matrix, index: pd.Index | None = None) -> pd.DataFrame:
        """The inputs, and then the derived predictors."""
        table = with_derived(super().decode(values, index), self.derived)
        for name in self.derived:
            table[name] = table[name].mask(table[name].abs() > ABSURD)
        return table


class DerivingReader(RowReader):
    """Only the inputs are read. A column that is named like a derived predictor is ignored."""

    def __init__(
        self,
        rules: ReadingRules,
        used: Collection[str],
        derived: dict[str, Formula],
        only_required: Collection[str] = (),
    ) -> None:
        super().__init__(rules, used, only_required)
        self.columns = _Inputs(
            self.columns.names, self.columns.levels, self.columns.ordered, derived
        )
        self._usual = {rule.name: rule.typical for rule in rules.columns if rule.name in derived}

    def as_predictors(self, values: Matrix, fill: bool) -> pd.DataFrame:
        """Formulas see the gaps, as they did in training."""
        table, worked_out = super().as_predictors(values, fill), self.columns.decode(values)
        for name, usual in self._usual.items():
            table[name] = worked_out[name].fillna(usual) if fill else worked_out[name]
        return table

    def for_pipeline(self, values: Matrix, fill: bool) -> pd.DataFrame:
        return self.as_predictors(values, fill)

    def notes(self, rows: NewRows, filled: str, to_add: Flags) -> pa.Array:
        is_filled = self.columns.decode(rows.values)[list(self._usual)].isna().to_numpy()
        kinds, kind_of_row = np.unique(
            is_filled & rows.has_enough[:, None], axis=0, return_inverse=True
        )
        names = (", ".join(compress(self._usual, kind)) for kind in kinds)
        added = [x and f"Could not be worked out, so {filled}: {x}." for x in names]
        by_row = pa.array(added, pa.string()).take(kind_of_row.ravel())
        notes = pc.binary_join_element_wise(super().notes(rows, filled, to_add), by_row, " ")
        return pc.utf8_trim(notes, " ")
