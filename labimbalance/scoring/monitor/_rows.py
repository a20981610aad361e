"""A table's rows as monitoring sees them: scored, and with their periods, patients and outcomes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Floats
from labimbalance.errors import InputError
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable, PatientId
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._scores import Calls, calls_of, risks_of
from labimbalance.scoring.monitor._periods import Periods
from labimbalance.tables.cells.units import same_unit
from labimbalance.tables.rules.apply import read_numbers
from labimbalance.tables.rules.rule import ColumnRule


@dataclass(frozen=True)
class Watched:
    model: ModelRecord
    table: NewTable
    periods: Periods
    rows: NewRows
    risk: Floats
    calls: Calls
    patients: Codes | None
    labels: Codes  # -1 until the outcome arrives.
    left_out: dict[str, int]  # Of the outcomes.
    #: For a column and each unit that the model refuses, the rows that state it.
    other_units: dict[str, dict[str, Flags]]

    @classmethod
    def read(
        cls,
        model: ModelRecord,
        table: NewTable,
        periods: Periods,
        outcome: str | None,
        patient_id: PatientId,
    ) -> "Watched":
        table, other_units = _whatever_the_unit(model, table)
        rows = model.reader.read(table, check_units=False)
        risk, ids = risks_of(model, rows), table.patients(patient_id)
        labels, left_out = np.full(len(risk), -1), dict[str, int]()
        if outcome or table.find(model.outcome):
            labels, left_out = table.outcomes(outcome)
        patients = None if ids is None else pd.factorize(ids)[0]
        calls = calls_of(model, rows, risk)
        return cls(
            model, table, periods, rows, risk, calls, patients, labels, left_out, other_units
        )

    @property
    def flagged_classes(self) -> list[int]:
        """The positive class; or each of three or more."""
        return [1] if self.model.positive_label else list(range(len(self.model.classes)))

    def risk_of(self, code: int) -> Floats:
        return self.risk if self.risk.ndim == 1 else self.risk[:, code]

    def results(self, position: int) -> Floats:
        """A column's values. Nearly empty rows have none, since training left such rows out."""
        return np.where(self.rows.has_enough, self.rows.values[:, position], np.nan)


def _whatever_the_unit(
    model: ModelRecord, table: NewTable
) -> tuple[NewTable, dict[str, dict[str, Flags]]]:
    """Scoring stops at a unit that it was not taught. Here such results are read as they stand."""
    rules, settings = model.reader.rules, table.settings
    conversions, found = dict(settings.conversions), {}
    for rule, heading in zip(rules, table.find_all(rules), strict=True):
        if not rule.is_measured or not (column := table.written(heading)).states_a_unit:
            continue
        try:
            read_numbers(rule, column, settings.for_column(rule.heading))
        except InputError:
            in_cells = column.results.units if column.stored is None else {}
            stated = {unit: column.by_row(cells) for unit, cells in in_cells.items()}
            if column.unit:
                bare = ~np.any([np.zeros(len(column), bool), *stated.values()], axis=0)
                stated[column.unit] = stated.get(column.unit, False) | bare
            learned = (rule.written_unit or rule.unit or next(iter(stated)), *rule.cell_units)
            found[rule.name] = {
                unit: rows
                for unit, rows in stated.items()
                if not any(same_unit(unit, each) for each in learned)
            }
            conversions[rule.name] = _usual_factor(rule, table)
    return replace(table, settings=replace(settings, conversions=conversions)), found


def _usual_factor(rule: ColumnRule, table: NewTable) -> float:
    if rule.written_unit and rule.unit:
        return table.settings.factor(rule.heading, rule.written_unit, rule.unit) or 1.0
    return 1.0
