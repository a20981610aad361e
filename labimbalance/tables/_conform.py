"""Applying a schema to columns that have been read: units, limits and categories."""

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.tables._cells import as_text
from labimbalance.tables._column import Change, Column, counted
from labimbalance.tables._schema import Field
from labimbalance.tables._units import split_unit
from labimbalance.tables._words import level_key

# More impossible values than this means another unit or scale, not slips.
_MOST_IMPOSSIBLE = 0.1


def conform(column: Column, fields: list[Field], taken: set[str]) -> None:
    """Apply the field that `column` matches. With several, apply only what they agree on."""
    field = fields[0]
    if len(fields) == 1:
        column.analyte, column.loinc = field.name, field.loinc
    if column.kind == "category" and field.categories:
        listed = {level_key(label) for label in field.categories}
        unlisted = sum(level_key(level) not in listed for level in column.values.cat.categories)
        if unlisted:
            column.cautions.append(
                f"'{column.name}' has {counted(unlisted, 'level')} that the schema does not list."
            )
    if column.kind != "number":
        return
    if column.unit and field.unit:
        factor = field.factor(column.unit)
        if factor is None:
            column.cautions.append(
                f"'{column.name}' is in {column.unit}, which the schema cannot convert to "
                f"{field.unit}. It was left as it is."
            )
            return
        # With no unit stated, a value is impossible only if it is so in every known unit.
        in_range = _blank_impossible(column, field.minimum / factor, field.maximum / factor)
        if in_range and factor != 1:
            _convert(column, factor, field.unit, taken)
        return
    scaled = [
        (candidate.minimum / factor, candidate.maximum / factor)
        for candidate in fields
        for factor in candidate.factors.values() or [1.0]
    ]
    _blank_impossible(column, min(low for low, _ in scaled), max(high for _, high in scaled))


def _blank_impossible(column: Column, low: float, high: float) -> bool:
    """Returns whether the column is on the scale that the schema describes."""
    values = column.values.to_numpy()
    impossible = ((values < low) | (values > high)) & np.isfinite(values)
    count = int(impossible.sum())
    if count > max(2, _MOST_IMPOSSIBLE * column.values.count()):
        column.cautions.append(
            f"'{column.name}' has {count:,} values outside the schema's limits, so it seems to be "
            "in another unit or standardised. It was left as it is."
        )
        return False
    column.limits = (low, high)
    if count:
        blank_numbers(column, impossible, "impossible value read as missing")
        column.cautions.append(
            f"'{column.name}' had {counted(count, 'impossible value')}, counted as missing."
        )
    return True


def blank_numbers(column: Column, chosen: np.ndarray, why: str) -> None:
    rows = np.flatnonzero(chosen)
    originals = pa.array([as_text(value) for value in column.values.to_numpy()[rows]], pa.string())
    column.changes.append(Change(why, len(rows), rows, originals))
    column.values = column.values.mask(chosen)


def _convert(column: Column, factor: float, unit: str, taken: set[str]) -> None:
    what = f"converted from {column.unit} to {unit}"
    column.changes.append(Change(what, int(column.values.count())))
    column.values = pd.Series(scale(column.values.to_numpy(), factor))
    if column.censoring:
        column.censoring = column.censoring._replace(limits=scale(column.censoring.limits, factor))
    low, high = scale(np.array(column.limits), factor).tolist()
    column.written_unit, column.limits = column.unit, (low, high)
    column.unit, column.cells = unit, None
    stem, stated = split_unit(column.name)
    if stated:  # The old name would now be false.
        name = f"{stem} ({unit})"
        column.name = f"{stem} (from {stated}) ({unit})" if name in taken else name
        taken.add(column.name)


def scale(values: np.ndarray, factor: float | np.ndarray) -> np.ndarray:
    """Multiply without the last-digit noise that would put 1.6 on the wrong side of a cut-off."""
    return np.round(values * factor, 12)
