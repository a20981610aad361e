"""From a new table to risks and calls."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Floats, Matrix
from labimbalance.errors import InputError
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._tracing import tracing_columns
from labimbalance.stats import drift_table

EQUIVOCAL, INCOMPLETE = "Equivocal", "Incomplete"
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
        return pd.array(self.labels, dtype="str").take(self.codes, allow_fill=True)


def scores_of(model: ModelRecord, values: Matrix) -> Floats:
    blocks = np.split(values, range(_ROWS_PER_BLOCK, len(values), _ROWS_PER_BLOCK))
    tables = (model.reader.as_predictors(block, not model.takes_gaps) for block in blocks)
    return np.concatenate([model.pipeline.scores(table) for table in tables])


def risks_of(model: ModelRecord, rows: NewRows) -> Floats:
    per_row = () if len(model.classes) == 2 else (len(model.classes),)
    risk = np.full((len(rows.values), *per_row), np.nan)
    if rows.has_enough.any():
        risk[rows.has_enough] = model.calibrator.risks(
            scores_of(model, rows.values[rows.has_enough])
        )
    return risk


def calls_of(model: ModelRecord, rows: NewRows, risk: Floats) -> Calls:
    """`risk` is from `risks_of`, for all of `rows`."""
    codes = model.calibrator.calls(risk).astype(np.intp)
    if model.equivocal_from is not None:
        codes[(codes == 0) & (risk >= model.equivocal_from)] = len(model.classes)
    codes[~rows.has_enough] = NOT_SCORED
    return Calls(codes, (*model.classes, EQUIVOCAL, INCOMPLETE))


def risks_by_class(model: ModelRecord, risk: Floats) -> dict[str, Floats]:
    named = zip(model.classes, risk.T, strict=True) if risk.ndim > 1 else ()
    return {f"risk_{name}": column for name, column in named}


def score_table(model: ModelRecord, table: NewTable, check_units: bool) -> pd.DataFrame:
    rows = model.reader.read(table, check_units)
    risk = risks_of(model, rows)
    called = model.calibrator.calls(risk)
    filled = "filled in" if model.readable is None else "the model's own line for a gap was used"
    scores = {
        "risk": risk if risk.ndim == 1 else risk[np.arange(len(risk)), called],
        "call": calls_of(model, rows, risk).text,
        "note": pd.array(model.reader.notes(rows, filled), dtype="str"),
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
