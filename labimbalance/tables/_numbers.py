"""Turning a column of results into numbers."""

import numpy as np
import pandas as pd

from labimbalance.tables._column import COMMENT_AS_MISSING, Censoring, Column, Problem, counted
from labimbalance.tables._conform import scale
from labimbalance.tables._results import COMPARATORS, Reading, Results, decimal_mark
from labimbalance.tables._settings import Settings
from labimbalance.tables._units import unit_key


def fill_numbers(column: Column, results: Results, settings: Settings) -> None:
    """Give `column` its numbers, or refuse it if they could be read in two ways."""
    cells = column.written()
    numbers = results.number.copy()
    column.kind = "number"

    mark = settings.decimal or decimal_mark([results]) or settings.usual_decimal
    if mark is None and not results.doubtful[","].any() and not settings.commas_likely:
        mark = "."
    if mark is None:
        doubtful = results.doubtful["."] | results.doubtful[","]
        if doubtful.any():
            why = "has numbers whose mark could be a decimal or a thousands mark"
            column.refuse(doubtful, why, "Give the decimal mark with decimal='.' or decimal=','")
            return
    thousands = results.doubtful["." if mark == "," else ","]
    numbers[thousands] = np.round(numbers[thousands] * 1000)
    column.log_throughout("thousands mark removed", thousands | results.grouped)
    commas = results.surely[","] | results.doubtful[","]
    column.log_throughout("decimal comma read", commas & ~thousands)
    if not settings.all_text:
        as_text = (results.reading == Reading.NUMBER) & ~cells.stored_number
        column.log_throughout("number stored as text read", as_text)

    if results.units and not _to_one_unit(column, results, numbers, settings):
        return
    if results.comparator.any():
        column.censoring = Censoring(cells.codes, results.comparator, numbers.copy())
        for cell in np.flatnonzero(results.comparator):
            numbers[cell] = settings.uncensor(COMPARATORS[results.comparator[cell]], numbers[cell])
    column.values = pd.Series(numbers.take(cells.codes), copy=False)

    column.log_each(
        {
            f"censored result read as {settings.censored_as}": results.comparator > 0,
            "flag removed": results.flagged,
            "undetected result read as zero": results.reading == Reading.UNDETECTED,
            COMMENT_AS_MISSING: results.reading == Reading.COMMENT,
        }
    )
    note_unreadable(column, results.reading == Reading.ODD, "number")
    check_finite(column)


def note_unreadable(column: Column, odd: np.ndarray, expected: str) -> None:
    if odd.any():
        column.log("unreadable cell read as missing", odd)
        count = counted(int(column.written().counts[odd].sum()), "cell")
        column.cautions.append(
            f"In '{column.name}', {count} could not be read as a {expected} and counted as missing."
        )


def check_finite(column: Column) -> None:
    infinite = np.isinf(column.values.to_numpy())
    if infinite.any():
        remedy = "Correct or empty that cell"
        column.problem = Problem(int(infinite.argmax()), "holds infinity", remedy)


def _to_one_unit(column: Column, results: Results, numbers: np.ndarray, settings: Settings) -> bool:
    """Bring results that state their unit to the header's unit, or else to the commonest."""
    counts = column.written().counts
    stated = np.zeros(len(numbers), bool)
    for cells in results.units.values():
        stated[cells] = True
    bare = (results.reading == Reading.NUMBER) & ~stated
    several = len({unit_key(unit) for unit in results.units}) > 1
    if several and column.unit is None and bare.any():
        why = "mixes units, and has results that state none"
        column.refuse(bare, why, "Put their unit in the header, as in 'Creatinine (umol/L)'")
        return False
    target = column.unit or max(results.units, key=lambda unit: counts[results.units[unit]].sum())
    converted = np.zeros(len(numbers), bool)
    for unit, cells in results.units.items():
        if unit_key(unit) == unit_key(target):
            continue
        factor = settings.factor(column.name, unit, target)
        other = np.isin(np.arange(len(numbers)), cells)
        if factor is not None:
            numbers[cells] = scale(numbers[cells], factor)
            converted |= other
        elif is_rare(counts[other].sum(), counts[stated | bare].sum()):
            numbers[cells], results.reading[cells], stated[cells] = np.nan, Reading.ODD, False
        else:
            why = f"has results in {unit} as well as {target}"
            column.refuse(other, why, "Use one unit, or give a schema with the conversion")
            return False
    column.unit, column.cell_units = target, tuple(results.units)
    column.log("unit removed", stated & ~converted)
    column.log(f"converted to {target}", converted)
    return True


def is_rare(odd: int, filled: int) -> bool:
    """Whether so few cells are odd that they are slips, rather than a second kind of result."""
    return bool(odd <= max(1, 0.05 * filled) and 2 * odd <= filled)
