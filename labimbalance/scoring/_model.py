"""The model that a laboratory uses."""

import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from labimbalance._columns import Columns, Matrix
from labimbalance.errors import InputError
from labimbalance.scoring._scorer import Scorer
from labimbalance.stats import METRICS, ColumnSummary, drift_table
from labimbalance.study._calibrator import Calibrator
from labimbalance.study._cutoffs import CutoffRule
from labimbalance.tables._new_rows import NewRows, RowReader, columns_of
from labimbalance.tables._new_table import NewTable
from labimbalance.tables._reader import TableLike
from labimbalance.tables._rules import ReadingRules

if TYPE_CHECKING:
    from labimbalance.scoring._evaluation import Evaluation

EQUIVOCAL = "Equivocal"
_ROWS_PER_BLOCK = 20_000


@dataclass(frozen=True)
class Provenance:
    """What a model was made from."""

    rows: int
    class_counts: tuple[int, ...]
    simulated: bool
    splits: str
    seed: int
    day: date
    versions: dict[str, str]
    cautions: tuple[str, ...]


@dataclass(frozen=True, repr=False, eq=False)
class FinalModel:
    """A recipe fitted on all of a study's rows. Get one from `Study.final_model` or `load_model`.

    Attributes
    ----------
    recipe : str
    classes : tuple of str
        The negative label and then the positive; or three or more classes.
    columns : tuple of str
        The columns that a new table must have.
    settings : dict
        What tuning chose.
    provenance : Provenance
        The training rows' counts, the date, the software versions, and any `cautions`.
    rules : ReadingRules
    """

    recipe: str
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    settings: dict[str, Any]
    cutoff_rule: CutoffRule
    equivocal_rule: CutoffRule | None
    held_out: dict[str, float]
    provenance: Provenance
    rules: ReadingRules
    reference: dict[str, ColumnSummary]
    scorer: Scorer
    calibrator: Calibrator
    takes_gaps: bool  # Otherwise a gap takes its column's typical value.

    @property
    def outcome(self) -> str:
        return self.rules.outcome.name

    @property
    def positive_label(self) -> str | None:
        """The label whose risk is given; None with three or more classes."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def cutoff(self) -> float | None:
        """A risk at or above this is called positive."""
        return self.calibrator.cutoff

    @property
    def equivocal_from(self) -> float | None:
        """A risk from here up to the cut-off is called Equivocal."""
        return self.calibrator.equivocal_from

    @property
    def performance(self) -> pd.DataFrame:
        """The recipe's held-out metrics in its study: `estimate`, `low` and `high` (95%)."""
        return metric_table(self.held_out)

    def score_table(
        self, data: TableLike, *, check_units: bool = True, **reading: Any
    ) -> pd.DataFrame:
        """A `risk`, a `call` and a `note` for each row of a raw export, in order.

        Parameters
        ----------
        data : path, DataFrame or LabTable
            With the model's `columns`, in any order or letter case. Others are ignored.
        check_units : bool, default True
            Stop if a column's values, taken together, are plainly in another unit. A unit that is
            stated is always checked.
        **reading
            `sheet`, `header`, `separator`, `encoding` or `decimal`, as in `read_table`.

        Returns
        -------
        DataFrame
            Any patient id and sample ids come first. A nearly empty row has no risk or call,
            and its note says why. With three or more classes, `risk` is that of the class that is
            called, and each class has a `risk_` column.
        """
        table = NewTable.open(data, self.rules, **reading)
        rows = self._reader.read(table, check_units)
        risk = self._risks(rows)
        codes = self.calibrator.calls(risk).astype(np.intp)
        by_class = {}
        if risk.ndim > 1:
            by_class = {f"risk_{name}": x for name, x in zip(self.classes, risk.T, strict=True)}
            risk = risk[np.arange(len(risk)), codes]
        elif self.equivocal_from is not None:
            codes[(codes == 0) & (risk >= self.equivocal_from)] = len(self.classes)
        labels = np.array([*self.classes, EQUIVOCAL, None], object)
        scores = {
            "risk": risk,
            "call": pd.array(labels[np.where(rows.has_enough, codes, -1)], dtype="str"),
            "note": pd.array(self._reader.notes(rows), dtype="str"),
            **by_class,
        }
        ids = {name: table.as_written(name) for name in table.id_columns() if name not in scores}
        return pd.DataFrame(ids | scores, table.index)

    def predict_risk(self, X: Any, *, check_units: bool = True) -> Matrix:
        """The risks alone, as an array: NaN for a nearly empty row.

        `X` is anything that `score_table` takes, or rows of values in the order of `columns`.
        With three or more classes there is a column for each.
        """
        if isinstance(X, np.ndarray | list | tuple):
            rows = X if isinstance(X, np.ndarray) else np.array(X, object)
            if rows.ndim != 2 or rows.shape[1] != len(self.columns):
                raise InputError(
                    f"X has the shape {rows.shape}. Give rows of {len(self.columns)} values, in "
                    "the order of the model's columns."
                )
            X = pd.DataFrame(rows, columns=self.columns).infer_objects()
        return self._risks(self._reader.read(NewTable.open(X, self.rules), check_units))

    def drift(self, data: TableLike, **reading: Any) -> pd.DataFrame:
        """How each column differs from training, as in `stats.drift_table`. No outcome is needed.

        Nearly empty rows are left out, as they were in training.
        """
        table = NewTable.open(data, self.rules, **reading)
        rows = self._reader.read(table, check_units=False)
        return self._drift(rows, rows.has_enough, table.patients())

    def evaluate(
        self,
        data: TableLike,
        *,
        outcome: str | None = None,
        patient_id: str | Literal[False] | None = None,
        check_units: bool = True,
        **reading: Any,
    ) -> "Evaluation":
        """Test the model on later or outside patients whose outcomes are known.

        Parameters
        ----------
        data : path, DataFrame or LabTable
        outcome, patient_id : str, optional
            These columns, if their names have changed. Outcomes are read by the training rule.
        check_units, **reading
            As in `score_table`.
        """
        from labimbalance.scoring._evaluation import evaluate

        return evaluate(
            self, NewTable.open(data, self.rules, **reading), outcome, patient_id, check_units
        )

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the model to one file, which `load_model` opens."""
        from labimbalance.storage import save_model  # That package lies above this one.

        return save_model(self, path)

    def __repr__(self) -> str:
        from labimbalance.scoring._display import model_as_text

        return model_as_text(self)

    def _repr_html_(self) -> str:
        from labimbalance.scoring._display import model_as_html

        return model_as_html(self)

    @cached_property
    def _reader(self) -> RowReader:
        return RowReader(self.rules, self.columns)

    @cached_property
    def _inputs(self) -> tuple[Columns, Matrix, np.ndarray]:
        """Every training column, its typical value, and whether it is used."""
        rules = self.rules.columns
        is_used = np.array([rule.name in self.columns for rule in rules])
        return columns_of(rules), np.array([rule.typical for rule in rules]), is_used

    def _scores(self, values: Matrix) -> Matrix:
        columns, typical, is_used = self._inputs
        scores = []
        for start in range(0, len(values), _ROWS_PER_BLOCK):
            given = values[start : start + _ROWS_PER_BLOCK]
            block = np.full((len(given), len(typical)), typical, order="F")
            block[:, is_used] = given
            if not self.takes_gaps:
                block = np.where(np.isnan(block), typical, block)
            scores.append(self.scorer(columns.decode(block)))
        return np.concatenate(scores)

    def _risks(self, rows: NewRows) -> Matrix:
        per_row = () if len(self.classes) == 2 else (len(self.classes),)
        risk = np.full((len(rows.values), *per_row), np.nan)
        if rows.has_enough.any():
            scores = self._scores(rows.values[rows.has_enough])
            risk[rows.has_enough] = self.calibrator.risks(scores)
        return risk

    def _drift(self, rows: NewRows, kept: np.ndarray, patients: np.ndarray | None) -> pd.DataFrame:
        if not kept.any():
            raise InputError("Every row is nearly empty, so there is nothing to compare.")
        new = self._reader.columns.decode(rows.values[kept])
        return drift_table(self.reference, new, None if patients is None else patients[kept])


def metric_table(figures: dict[str, float]) -> pd.DataFrame:
    names = pd.Index([name for name in METRICS if name in figures], name="metric")
    rows = [[figures[name + end] for end in ("", "_low", "_high")] for name in names]
    return pd.DataFrame(rows, names, ["estimate", "low", "high"], float)
