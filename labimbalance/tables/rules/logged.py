"""Applying a rule to a training column, and keeping the log of what that changed."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from labimbalance._core.checks import are_too_large, too_large
from labimbalance._core.frames import as_category
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import counted
from labimbalance.tables.cells.dates import dates_from_numbers
from labimbalance.tables.cells.decimals import Decimals
from labimbalance.tables.cells.distinct import Cells, flags
from labimbalance.tables.cells.identifiers import no_identifier
from labimbalance.tables.cells.results import Reading
from labimbalance.tables.cells.units import same_unit
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.cells.written import Written
from labimbalance.tables.rules.apply import Applied, Remark, read_levels, read_numbers
from labimbalance.tables.rules.column import Censoring, Change, Column, Kind, Problem
from labimbalance.tables.rules.rule import ColumnRule, Refusal
from labimbalance.tables.rules.settings import Settings

_COMMENT = "lab comment read as missing"
_UNREADABLE = "unreadable cell read as missing"


def logged(cells: Cells, changes: dict[str, Flags]) -> list[Change]:
    """Each change, for every row that holds one of its distinct cells."""
    rows = cells.rows(np.any(list(changes.values()), axis=0))
    codes = cells.codes[rows]
    each = ((what, chosen[codes]) for what, chosen in changes.items())
    return [
        Change(what, int(mine.sum()), rows[mine], cells.written.take(codes[mine]))
        for what, mine in each
        if mine.any()
    ]


def gaps_logged(decimals: Decimals) -> list[Change]:
    rows, words = decimals.words()
    return [Change(_COMMENT, len(rows), rows, words)] if len(rows) else []


def read_column(rule: ColumnRule, column: Written, settings: Settings) -> Column:
    if rule.kind in ("number", "day count"):
        return _numbers(rule, column, settings)
    if rule.kind == "category":
        return _levels(rule, column.cells)
    if rule.kind == "date" and isinstance(column.source, pd.Series):
        return Column(rule.name, "date", column.source, None, rule)
    return _dates(rule, column) if rule.kind == "date" else _text(rule, column.cells)


def refused(name: str, cells: Cells, refusal: Refusal) -> Column:
    """The column as text, with the reason that it could not be read."""
    row = int(cells.rows(refusal.cells)[0])
    problem = Problem(row, f"{refusal.why}, such as {cells.text_at(row)[:40]!r}", refusal.remedy)
    return Column(name, refusal.kind, cells.series(cells.blank), cells, problem=problem)


def _unread(name: str, changes: list[Change], expected: str) -> list[str]:
    counts = (counted(change.cells, "cell") for change in changes if change.what == _UNREADABLE)
    return [
        f"In '{name}', {count} could not be read as a {expected} and counted as missing."
        for count in counts
    ]


def _text(rule: ColumnRule, cells: Cells) -> Column:
    absent = no_identifier(cells) & ~cells.blank & (rule.kind != "text")
    trimmed = flags(pc.not_equal(cells.texts, cells.written)) & ~cells.blank & ~absent
    changes = logged(cells, {"placeholder read as missing": absent, "padding removed": trimmed})
    kind: Any = "date" if rule.kind == "time" else rule.kind
    return Column(rule.name, kind, cells.series(cells.blank | absent), cells, rule, changes=changes)


def _dates(rule: ColumnRule, column: Written) -> Column:
    cells, moments = column.cells, column.dates.moments(rule.dayfirst)
    unread = np.isnat(moments) & ~cells.blank
    comment = unread.copy()
    comment[unread] = [is_comment(text) for text in cells.texts.filter(unread).to_pylist()]
    changes = logged(cells, {_COMMENT: comment, _UNREADABLE: unread & ~comment})
    values, cautions = pd.Series(moments[cells.codes]), _unread(rule.name, changes, "date")
    return Column(rule.name, "date", values, cells, rule, changes=changes, cautions=cautions)


def as_levels(rule: ColumnRule, positions: Floats) -> pd.Categorical:
    return as_category(positions, _category_type(tuple(rule.levels), rule.ordered))


@lru_cache(maxsize=1024)
def _category_type(levels: tuple[str, ...], ordered: bool) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(levels), ordered)


def _levels(rule: ColumnRule, cells: Cells) -> Column:
    positions, remarks, _ = read_levels(rule, cells)
    labels, absent = as_levels(rule, positions), np.isnan(positions)
    respelt = np.array([*rule.levels, None], object)[labels.codes] != flags(cells.written)
    changes = logged(
        cells,
        {
            "spelling of a level unified": respelt & ~absent & (remarks == Remark.NONE),
            "read as the nearest grade": remarks == Remark.NEAREST,
            _COMMENT: absent & ~cells.blank & (remarks == Remark.NONE),
            _UNREADABLE: remarks == Remark.UNSEEN,
        },
    )
    values, cautions = pd.Series(labels.take(cells.codes)), _unread(rule.name, changes, "grade")
    return Column(rule.name, "category", values, cells, rule, changes=changes, cautions=cautions)


def _numbers(rule: ColumnRule, column: Written, settings: Settings) -> Column:
    applied = read_numbers(rule, column, settings)
    values = pd.Series(column.by_row(applied.values), copy=False)
    changes, cells, censoring, problem = [], None, None, None
    if column.stored is None:
        changes, cells = _notation_changes(rule, column, applied, settings), column.cells
        if column.results.comparator.any():
            censoring = Censoring(cells.codes, column.results.comparator, applied.reported)
    cautions = _unread(rule.name, changes, "number")
    for remark, what in {
        Remark.CODE: "missing-value code read as missing",
        Remark.IMPOSSIBLE: "impossible value read as missing",
    }.items():
        if (chosen := applied.remarks == remark.value).any():
            rows = np.flatnonzero(column.by_row(chosen))
            part = Cells.from_values(column.stored[rows]) if cells is None else cells.take(rows)  # type: ignore[index]
            changes.append(Change(what, len(rows), rows, part.written.take(part.codes)))
            if remark == Remark.IMPOSSIBLE:
                count = counted(len(rows), "impossible value")
                cautions.append(f"'{rule.heading}' had {count}, counted as missing.")
    if (huge := are_too_large(applied.values)).any():
        row = int(column.by_row(huge).argmax())
        what = too_large(column.by_row(applied.values)[row])
        problem = Problem(row, f"holds {what}", "Correct or empty that cell")
    if rule.written_unit:  # Its cells would now be false.
        what, cells = f"converted from {rule.written_unit} to {rule.unit}", None
        changes.append(Change(what, int(values.count())))
    if rule.kind == "day count" and (dates := dates_from_numbers(values.to_numpy())) is not None:
        values, changes = dates, [*changes, Change("number read as a date", int(dates.count()))]
    kind: Kind = "number" if rule.kind == "number" else "date"
    return Column(
        rule.name, kind, values, cells, rule, None, None, censoring, changes, cautions, problem
    )


def _notation_changes(
    rule: ColumnRule, column: Written, applied: Applied, settings: Settings
) -> list[Change]:
    results, unread = column.results, applied.remarks > Remark.EMPTY
    unread &= applied.remarks != Remark.IMPOSSIBLE
    is_number, is_read = results.reading == Reading.NUMBER, ~np.isnan(applied.values)
    thousands = results.doubtful["." if rule.decimal == "," else ","]
    throughout = {
        "thousands mark removed": thousands | results.grouped,
        "decimal comma read": (results.surely[","] | results.doubtful[","]) & ~thousands,
        "number stored as text read": is_number
        & ~column.cells.stored_number
        & ~np.bool_(settings.all_text),
        "true and false read as 1 and 0": is_read & np.isnan(results.number),
    }
    target, none = str(rule.written_unit or rule.unit), np.zeros(len(unread), bool)
    same, other = (
        np.any(
            [none, *(x for unit, x in results.units.items() if same_unit(unit, target) == alike)],
            axis=0,
        )
        for alike in (True, False)
    )
    each = {
        "unit removed": same,
        f"converted to {target}": other & ~unread,
        f"censored result read as {settings.censored_as}": results.comparator > 0,
        "flag removed": results.flagged,
        "undetected result read as zero": (results.reading == Reading.UNDETECTED) & ~unread,
        _COMMENT: (results.reading == Reading.COMMENT) & ~is_read,
        _UNREADABLE: unread,
    }
    counts = [
        Change(what, column.count(cells)) for what, cells in throughout.items() if cells.any()
    ]
    return counts + logged(column.cells, each)
