"""One row's explanation, ready to draw."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, arg
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable
from labimbalance.scoring._scores import calls_of, risks_of
from labimbalance.scoring._tracing import tracing_columns
from labimbalance.scoring.explain._contributions import TOLERANCE, contributions
from labimbalance.scoring.explain._words import WrittenResults, largest_first
from labimbalance.tables.cells.distinct import as_text

_ROWS_LISTED = 5


@dataclass(frozen=True)
class PatientExplanation:
    """The contributions, largest first. It holds no identifier."""

    results: list[str]
    values: Floats
    baseline: float
    standard_error: float
    label: str  # The class whose risk is explained.
    call: str


def explain_patient(
    model: ModelRecord,
    table: NewTable,
    patient: object = None,
    row: Hashable = None,
    check_units: bool = True,
    label: str | None = None,
    tolerance: float = TOLERANCE,
) -> PatientExplanation:
    """See `FinalModel.plot_explanation`."""
    position, rows = _position(table, patient, row), model.reader.read(table, check_units)
    if not rows.has_enough[position]:
        raise InputError(
            "This row has no risk, so there is nothing to explain.",
            "The note among its scores says why.",
        )
    alone = replace(rows, has_enough=np.arange(len(rows.values)) == position)
    found, results = (
        contributions(model, alone, label, tolerance),
        WrittenResults(model, table, rows),
    )
    order = largest_first(found.values[position])
    return PatientExplanation(
        results=[results.phrase(position, i) for i in order],
        values=found.values[position, order],
        baseline=float(found.baseline[position]),
        standard_error=float(found.errors[position].max()),
        label=model.classes[found.classes[position]],
        call=calls_of(model, alone, risks_of(model, alone)).text[position],
    )


def _position(table: NewTable, patient: object, row: Hashable) -> int:
    """Of the one row that has this id and this number, where they are given."""
    ids, index = tracing_columns(table), table.raw.origin.index
    in_file = bool(table.raw.name) and "source_row" in ids
    numbers = pd.Index(ids.pop("source_row")) if in_file else index
    is_meant, asked = np.ones(len(index), bool), []
    if patient is not None:
        named = [index.get_level_values(name) for name in index.names if name is not None]
        is_meant &= np.any([_holds(x, patient) for x in (*ids.values(), *named)], axis=0)
        asked.append(arg("patient", patient))
    if row is not None:
        is_meant &= _holds(numbers, row)
        asked.append(arg("row", row))
    if is_meant.sum() == 1:
        return int(is_meant.argmax())
    meaning = "its source_row among the scores" if in_file else "its label in the index"
    if not is_meant.any():
        among = f"an id from {list(ids)} as {arg('patient', ...)}, or " if ids else ""
        raise InputError(
            f"No row matches {' and '.join(asked)}." if asked else "The table has no rows.",
            f"Give {among}{meaning} as {arg('row', ...)}.",
        )
    listed = ", ".join(map(str, numbers[is_meant][:_ROWS_LISTED]))
    raise InputError(
        f"The picture is of one row, and {is_meant.sum():,} "
        f"{'match ' + ' and '.join(asked) if asked else 'are in the table'}.",
        f"Give {'' if asked else 'an id as ' + arg('patient', ...) + ', or '}{meaning} as "
        f"{arg('row', ...)}, such as {listed}.",
    )


def _holds(cells: Iterable[object], wanted: object) -> np.ndarray:
    texts = (as_text(cell).strip().casefold() for cell in cells)
    wanted = as_text(wanted).strip().casefold()
    return np.array([text == wanted for text in texts], bool)
