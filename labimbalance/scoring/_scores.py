"""From a new table to risks and calls."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix
from labimbalance.errors import InputError, listed
from labimbalance.pipeline.completeness import INCOMPLETE
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._tracing import tracing_columns
from labimbalance.stats import drift_table
from labimbalance.tables import find_name

EQUIVOCAL = "Equivocal"
NOT_SCORED = -1
_ROWS_PER_BLOCK = 20_000


class Calls(NamedTuple):
    """Each row's call."""

    codes: Codes  # A position in `labels`, or NOT_SCORED.
    labels: tuple[str, ...]  # The model's classes, then Equivocal and Incomplete.

    @property
    def is_scored(self) -> Flags:
        return self.codes != NOT_SCORED

    @property
    def is_positive(self) -> Flags:
        """With two classes."""
        return self.codes == 1

    @property
    def is_equivocal(self) -> Flags:
        return self.codes == len(self.labels) - 2

    @property
    def is_incomplete(self) -> Flags:
        return self.codes == len(self.labels) - 1

    @property
    def text(self) -> pd.api.extensions.ExtensionArray:
        """The labels; missing for a row that is not scored."""
        return pd.array(
            pa.array([None, *self.labels], pa.large_string()).take(self.codes + 1), TEXT
        )


def scores_of(model: ModelRecord, values: Matrix) -> Floats:
    blocks = np.split(values, range(_ROWS_PER_BLOCK, len(values), _ROWS_PER_BLOCK))
    tables = (model.reader.for_pipeline(block, not model.takes_gaps) for block in blocks)
    return np.concatenate([model.pipeline.scores(table) for table in tables])


def risks_of(model: ModelRecord, rows: NewRows) -> Floats:
    per_row = () if len(model.classes) == 2 else (len(model.classes),)
    risk = np.full((len(rows.values), *per_row), np.nan)
    if rows.has_enough.all():  # It spares a copy.
        return model.calibrator.risks(scores_of(model, rows.values)) if len(risk) else risk
    if rows.has_enough.any():
        risk[rows.has_enough] = model.calibrator.risks(
            scores_of(model, rows.values[rows.has_enough])
        )
    return risk


def calls_of(model: ModelRecord, rows: NewRows, risk: Floats) -> Calls:
    """`risk` is from `risks_of`, for all of `rows`."""
    codes, completeness, names = model.calibrator.codes(risk), model.completeness, model.columns
    missing = np.isnan(rows.values)
    if missing.any():
        reach = completeness.reach(names, missing, len(model.classes))
        could_change = model.calibrator.could_change(risk, reach)
        codes[could_change | completeness.lacks_required(names, missing)] = len(model.classes) + 1
    codes[~rows.has_enough] = NOT_SCORED
    return Calls(codes, (*model.classes, EQUIVOCAL, INCOMPLETE))


def _with_required(model: ModelRecord, given: str | Iterable[str]) -> ModelRecord:
    """A result can be required even if the risk does not depend on it."""
    known = [rule.name for rule in model.rules.columns if rule.name not in model.derived]
    names = [find_name(name, known, "required", "predictor") for name in listed(given)]
    if not names:
        return model
    required = tuple(dict.fromkeys([*model.completeness.required, *names]))
    return replace(
        model,
        columns=tuple(name for name in known if name in (*model.columns, *names)),
        completeness=replace(model.completeness, required=required),
    )


def _tests_to_add(model: ModelRecord, rows: NewRows, risk: Floats, calls: Calls) -> Flags:
    """Row x column. Beyond the required results, only those that could change the call."""
    completeness, names = model.completeness, model.columns
    wanted, marked = np.zeros(rows.values.shape, bool), np.flatnonzero(calls.is_incomplete)
    if len(marked):
        missing = np.isnan(rows.values[marked])
        reach = completeness.reach(names, missing, len(model.classes))
        could_change = model.calibrator.could_change(risk[marked], reach)[:, None]
        may_matter = could_change & [name in completeness.allowances for name in names]
        wanted[marked] = missing & (may_matter | [name in model.required for name in names])
    return wanted


def risks_by_class(model: ModelRecord, risk: Floats) -> dict[str, Floats]:
    named = zip(model.classes, risk.T, strict=True) if risk.ndim > 1 else ()
    return {f"risk_{name}": column for name, column in named}


def score_table(
    model: ModelRecord, table: NewTable, check_units: bool, required: str | Iterable[str] = ()
) -> pd.DataFrame:
    model = _with_required(model, required)
    rows = model.reader.read(table, check_units)
    risk = risks_of(model, rows)
    called, calls = model.calibrator.calls(risk), calls_of(model, rows, risk)
    to_add = _tests_to_add(model, rows, risk, calls)
    filled = (
        "imputed" if model.readable is None else "the model's own line for a missing value was used"
    )
    scores = {
        "risk": risk if risk.ndim == 1 else risk[np.arange(len(risk)), called],
        "call": calls.text,
        "note": pd.array(model.reader.notes(rows, filled, to_add), dtype=TEXT),
        **risks_by_class(model, risk),
    }
    ids = {name: cells for name, cells in tracing_columns(table).items() if name not in scores}
    scored = pd.DataFrame(ids | scores, table.raw.origin.index)
    scored.attrs["cautions"] = list(table.raw.origin.notes)
    return scored


def drift_of(
    model: ModelRecord, rows: NewRows, kept: Flags, patients: Codes | None
) -> pd.DataFrame:
    if not kept.any():
        raise InputError("Every row is nearly empty, so there is nothing to compare.")
    new = model.reader.columns.decode(rows.values[kept])
    return drift_table(model.reference, new, None if patients is None else patients[kept])
