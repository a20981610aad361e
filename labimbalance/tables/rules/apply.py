"""Applying a rule to cells. Training and scoring both get their values here, row by row."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.labels import level_key
from labimbalance._numeric.arrays import Flags, Floats, Ints
from labimbalance.errors import InputError, arg
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.grades import nearest_level
from labimbalance.tables.cells.levels import level_codes
from labimbalance.tables.cells.results import COMPARATORS, Reading, Results
from labimbalance.tables.cells.units import same_unit
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.cells.written import Written, parse_together
from labimbalance.tables.rules._notation import in_plain_notation
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings

_SIGNS = {".": 1, ",": -1}


class Remark(IntEnum):
    """What became of a cell."""

    CODE = -1  # A missing-value code.
    NONE = 0
    EMPTY = 1
    UNREADABLE = 2
    UNSEEN = 3
    IMPOSSIBLE = 4
    FAR = 5
    NEAREST = 6  # An ordered result that was read as the closest level.


class Applied(NamedTuple):
    values: Floats  # A number, or a level's position; NaN for a missing value.
    remarks: Ints
    reported: Floats  # The numbers before the censoring rule and the schema's limits.


def apply_rules(
    rules: Sequence[ColumnRule], columns: Sequence[Written], settings: Settings
) -> Iterator[Applied]:
    """Each predictor's rows. A row's decimal mark counts if it is new, or bears out training's."""
    own = [settings.for_column(rule.heading) for rule in rules]
    columns = [
        as_listed(_without_aliases(x, rule), each)[0]
        for x, rule, each in zip(columns, rules, own, strict=True)
    ]
    numeric = [
        (r, x) for r, x in zip(rules, columns, strict=True) if not r.levels and x.stored is None
    ]
    parse_together(column for _, column in numeric)

    @cache
    def lead_of_points(only_new: bool) -> Ints:
        votes = np.zeros(len(columns[0]), np.intp)
        for (rule, column), (mark, sign) in itertools.product(numeric, _SIGNS.items()):
            if not (only_new and mark in rule.marks) and column.results.surely[mark].any():
                votes += sign * column.by_row(column.results.surely[mark])
        return np.sign(votes)

    for rule, column, each in zip(rules, columns, own, strict=True):
        if rule.levels:
            values, remarks, _ = read_levels(rule, column.cells)
            values = values.take(column.cells.codes)
            yield Applied(values, remarks.take(column.cells.codes), values)
            continue
        found = Applied(*map(column.by_row, read_numbers(rule, column, each)))
        if column.stored is None and not each.decimal and _in_doubt(column.results).any():
            for mark, sign in _SIGNS.items():
                rows = lead_of_points(True) == sign
                if mark == (rule.decimal or each.usual_decimal):
                    rows |= (lead_of_points(True) == 0) & (lead_of_points(False) == sign)
                other = read_numbers(rule, column, replace(each, decimal=mark))
                for mine, theirs in zip(found, other, strict=True):
                    mine[rows] = column.by_row(theirs)[rows]
        yield found


def _without_aliases(column: Written, rule: ColumnRule) -> Written:
    if not rule.aliases or (column.stored is not None and not rule.levels):
        return column
    cells = column.cells
    meant = [
        None if text.lower() in ("true", "false") else rule.aliases.get(level_key(text))
        for text in cells.texts.to_pylist()
    ]  # True shares the key of 1, but is not that code.
    written = pc.coalesce(pa.array(meant, cells.written.type), cells.written)
    return Written(replace(cells, written=written), column.unit)


def as_listed(column: Written, settings: Settings) -> tuple[Written, dict[str, Flags]]:
    """The column, with the cells whose meaning was stated rewritten; and which those were."""
    field = settings.notation
    if field is None or (isinstance(column.source, pd.Series) and column.source.dtype.kind in "mM"):
        return _without_listed_words(column, settings)
    listed, changes = _without_listed_words(Written(column.cells), settings)
    cells, respelt = in_plain_notation(listed.cells, field)
    return Written(cells, column.unit), changes | respelt


def _without_listed_words(column: Written, settings: Settings) -> tuple[Written, dict[str, Flags]]:
    if not (settings.missing or (settings.undetected and column.stored is None)):
        return column, {}
    cells = column.cells
    keys = [level_key(text) for text in cells.texts.to_pylist()]
    missing, undetected = (
        pd.Index(keys, dtype=object).isin([*map(level_key, words)]) & ~cells.blank
        for words in (settings.missing, settings.undetected)
    )
    if isinstance(column.source, pd.Series) and (column.stored is not None or not undetected.any()):
        masked = Written(column.source.mask(missing[cells.codes]), column.unit)
        return masked, {"listed as missing": missing}
    written = pc.if_else(missing, "", pc.if_else(undetected, "Not detected", cells.written))
    changes = {"listed as missing": missing, "listed as not detected": undetected & ~missing}
    return Written(replace(cells, written=written), column.unit), changes


def read_levels(rule: ColumnRule, cells: Cells) -> Applied:
    """For each distinct cell."""
    texts = cells.texts.to_pylist()
    codes = np.array(_codes(rule, texts, rule.levels), np.intp)
    remarks = np.zeros(len(texts), np.int8)
    for cell in np.flatnonzero(codes < 0):
        if not is_comment(text := texts[cell]):
            codes[cell] = nearest_level(text, rule.levels, rule.stated_order)
            remarks[cell] = Remark.UNSEEN if codes[cell] < 0 else Remark.NEAREST
    values = np.where(codes < 0, np.nan, codes)
    return Applied(values, remarks, values)


def _codes(rule: ColumnRule, texts: list[str], levels: Sequence[object]) -> list[int]:
    found = zip(texts, level_codes(texts, levels), strict=True)
    return [-1 if rule.gaps and level_key(text) in rule.gaps else code for text, code in found]


def read_numbers(rule: ColumnRule, column: Written, settings: Settings) -> Applied:
    """For each distinct cell, or each stored number. The values are in the rule's unit."""
    factors: Any = _factor(rule, column.unit, settings)
    if column.stored is not None:
        reported = values = column.stored
        remarks = np.zeros(len(values), np.int8)
    else:
        results = column.results
        factors = np.full(len(results.number), factors) if results.units else factors
        for unit, cells in results.units.items():
            factors[cells] = _factor(rule, unit, settings, next(iter(results.units)))
        reported = _settled(rule, results, factors, settings)
        unread = np.isnan(reported * factors) & (results.reading == Reading.NUMBER)
        remarks = (unread | (results.reading == Reading.ODD)) * np.int8(Remark.UNREADABLE)
        if rule.flag:
            _read_words_as_flags(rule, column, reported, remarks)
        values = reported.copy()
        for cell in np.flatnonzero(results.comparator):
            values[cell] = settings.uncensor(COMPARATORS[results.comparator[cell]], values[cell])
    if (is_code := _are_codes(reported, rule.missing_codes)) is not None:
        remarks[is_code] = Remark.CODE
        values, reported = (np.where(is_code, np.nan, x) for x in (values, reported))
    if isinstance(factors, np.ndarray) or factors != 1:
        values, reported = (
            np.where(factors == 1, x, scale(x, factors)) for x in (values, reported)
        )
    low, high = rule.limits
    if rule.flag:
        refused, why = (np.abs(values - rule.flag[0]) > 0) & (values != rule.flag[1]), Remark.UNSEEN
    elif low > -math.inf or high < math.inf:
        refused, why = ((values < low) | (values > high)) & np.isfinite(values), Remark.IMPOSSIBLE
    else:
        return Applied(values, remarks, reported)
    remarks[refused] = why
    return Applied(np.where(refused, np.nan, values), remarks, reported)


def _are_codes(numbers: Floats, codes: tuple[float, ...]) -> Flags | None:
    if not codes or not (max(codes) > 0 or np.fmin.reduce(numbers, initial=1) <= max(codes)):
        return None
    return np.isin(numbers, codes)


def _read_words_as_flags(rule: ColumnRule, column: Written, numbers: Floats, remarks: Ints) -> None:
    words = np.flatnonzero(np.isnan(column.results.number) & ~column.cells.blank)
    codes = np.array(_codes(rule, column.cells.texts.take(words).to_pylist(), rule.flag), np.intp)
    numbers[words] = np.array([*rule.flag, np.nan])[codes]
    remarks[words] = np.where((codes < 0) & (remarks[words] > 0), Remark.UNSEEN, Remark.NONE)


def _in_doubt(results: Results) -> Flags:
    return results.doubtful["."] | results.doubtful[","]


def _settled(rule: ColumnRule, results: Results, factors: Any, settings: Settings) -> Floats:
    """Choose between 1.234 and 1234: by a stated mark, else by training's range and mark."""
    small, doubtful = results.number, _in_doubt(results)
    if not doubtful.any():
        return small.copy()
    large, mark = np.round(small * 1000), settings.decimal or rule.decimal or settings.usual_decimal
    chosen = np.where(results.doubtful[mark or "."], small, large if mark else np.nan)
    if rule.percentiles and not settings.decimal:
        for one, other in ((small, large), (large, small)):
            is_usual = (one * factors >= rule.at(1)) & (one * factors <= rule.at(99))
            is_far = (other * factors < rule.at(0) / 2) | (other * factors > 2 * rule.at(100))
            chosen = np.where(is_usual & is_far, one, chosen)
    return np.where(doubtful, chosen, small)


def _factor(
    rule: ColumnRule, unit: str | None, settings: Settings, first_in_cells: str | None = None
) -> float:
    """What brings results in `unit` to the rule's; NaN if training left such cells out.

    Only what the user asks for, or training would have converted, is converted.
    """
    if rule.name in settings.conversions:
        return settings.conversions[rule.name]
    unit, target = unit or rule.written_unit, rule.unit or first_in_cells
    if unit is None or target is None or same_unit(unit, target):
        return 1.0
    factor = settings.factor(rule.heading, unit, target)
    if factor is None and rule.written_unit:
        first = settings.factor(rule.heading, unit, rule.written_unit)
        factor = first and first * (settings.factor(rule.heading, rule.written_unit, target) or 0)
    if factor and math.isclose(factor, 1):
        return 1.0
    if any(same_unit(unit, seen) for seen in rule.cell_units):
        return factor or math.nan
    if factor and rule.unit and (rule.written_unit or settings.declared(rule.heading)):
        return factor
    cause = f"Column '{rule.name}' has results in {unit}"
    if rule.unit is None:
        remedy = "Use only the unit that the model learned."
        raise InputError(f"{cause} as well as {target}.", remedy, column=rule.name)
    raise InputError(
        f"{cause}, but the model learned it in {target}.",
        f"To convert them, give {arg('units', {rule.name: unit})}.",
        column=rule.name,
    )


def scale(values: Floats, factor: float | Floats) -> Floats:
    """Multiply without the last-digit noise that would put 1.6 on the wrong side of a cut-off."""
    return np.round(values * factor, 12)
