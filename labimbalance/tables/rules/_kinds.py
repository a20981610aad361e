"""Inferring what each column is: numbers, a category, identifiers, dates or free text."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from labimbalance._core.frames import levels_of
from labimbalance._core.labels import fold, level_key
from labimbalance.errors import arg
from labimbalance.tables.cells.dates import WrittenDates, look_like_dates, look_like_times
from labimbalance.tables.cells.distinct import Cells, flags, matches
from labimbalance.tables.cells.headings import (
    names_a_date,
    names_a_remark,
    names_a_test,
    names_an_identifier,
)
from labimbalance.tables.cells.identifiers import CODE
from labimbalance.tables.cells.results import Reading, Results, split_result
from labimbalance.tables.cells.sources import MOST_LEVELS
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.cells.written import Written
from labimbalance.tables.rules._levels import are_graded, band_order, dipstick_order, with_levels
from labimbalance.tables.rules._numbers import with_flag, with_notation
from labimbalance.tables.rules.rule import ColumnRule, Refusal, is_rare
from labimbalance.tables.rules.settings import Settings

# Above this many distinct cells, a sample decides whether a column can hold results at all.
_MANY = 1000
_KINDS_OF_PERSON = ("patient", "donor", "subject", "client", "participant", "person")


def rule_at_sight(
    rule: ColumnRule, column: Written, settings: Settings
) -> ColumnRule | Refusal | None:
    """The rule, unless the column's cells have to be parsed as results first."""
    declared, source = next(iter(settings.declared(rule.name)), None), column.source
    is_text = declared is not None and (declared.type == "string" or bool(declared.categories))
    if declared and declared.categories and len(column.cells.texts) <= _MANY:
        order = declared.categories if declared.ordered else ()
        return with_levels(rule, column.cells, settings, order)
    if _is_identifier(rule.name, column, settings):
        return replace(rule, kind="identifier")
    if is_text:
        return rule_for_words(rule, column.cells, settings)
    if column.stored is not None:
        return replace(rule, kind="number")
    if isinstance(source, pd.Series):
        if not isinstance(source.dtype, pd.CategoricalDtype):
            return replace(rule, kind="date")
        own = [str(level) for level in levels_of(source.dtype)]
        stated = own if source.dtype.ordered else band_order(column.cells.texts.to_pylist())
        rule = with_levels(rule, column.cells, settings, stated)
        if rule.ordered or source.dtype.categories.is_monotonic_increasing:
            return rule
        # Somebody chose this order, as for a factor's reference level.
        place = {level_key(level): position for position, level in enumerate(own)}
        levels = sorted(rule.levels, key=lambda level: place.get(level_key(level), len(own)))
        return replace(rule, levels=tuple(levels))
    if look_like_dates(source):
        return _with_day_order(rule, column.dates, settings)
    if look_like_times(source):
        return replace(rule, kind="time")
    if names_a_remark(rule.name):
        return rule
    if _are_truth_values(source):
        return with_flag(rule, column, (0, 1))
    if len(source.texts) <= MOST_LEVELS and are_graded(source.texts.to_pylist(), source.counts):
        return with_levels(rule, source, settings)
    if len(source.texts) <= MOST_LEVELS and (bands := band_order(source.texts.to_pylist())):
        return with_levels(rule, source, settings, bands)
    if len(source.texts) > _MANY and not any(map(split_result, source.sample())):
        return rule_for_words(rule, source, settings)
    return None


def _is_identifier(name: str, column: Written, settings: Settings) -> bool:
    if name in settings.text:
        return True
    if not names_an_identifier(name) or any(field.is_numeric for field in settings.declared(name)):
        return False
    if name.lower() not in _KINDS_OF_PERSON:
        return True
    # A column headed "Patient" or "Donor" may only say what kind.
    n_distinct = int((~column.cells.blank).sum())
    return n_distinct > 4 or len(column) <= 10 * n_distinct


def _with_day_order(
    rule: ColumnRule, dates: WrittenDates, settings: Settings
) -> ColumnRule | Refusal:
    dayfirst = dates.dayfirst if settings.dayfirst is None else settings.dayfirst
    if dayfirst is None and dates.doubtful.any():
        other = "month" if "month" in dates.orders else "year"
        remedy = (
            f"Give {arg('dayfirst', True)}, or {arg('dayfirst', False)} if the {other} is first"
        )
        if other == "month" and "year" in dates.orders:
            remedy += ". If the year is first, write it with four digits"
        why = f"has dates that could be {' or '.join(f'{x}-first' for x in dates.orders)}"
        return Refusal(dates.doubtful, why, remedy, "date")
    return replace(rule, kind="date", dayfirst=dayfirst)


def mostly_numbers(column: Written) -> bool:
    reading = column.results.reading
    return column.count(reading == Reading.NUMBER) > column.count(reading == Reading.ODD)


def rule_for_results(rule: ColumnRule, column: Written, settings: Settings) -> ColumnRule | Refusal:
    cells, results = column.cells, column.results
    number, odd = results.reading == Reading.NUMBER, results.reading == Reading.ODD
    n_numbers, n_odd = column.count(number), column.count(odd)
    filled = n_numbers + n_odd + column.count(results.reading == Reading.UNDETECTED)
    measured = rule.unit is not None or settings.is_analyte(rule.name)
    if not n_numbers:
        texts = cells.texts.to_pylist()
        empty = not filled and all(map(is_comment, texts)) and not names_a_test(rule.name)
        if empty or (settings.is_analyte(rule.name) and not n_odd):
            return with_notation(rule, column, settings)
    elif measured or not (_are_padded_codes(cells, number) or _are_short_codes(column)):
        if n_odd > 1 and (order := dipstick_order(cells, results)):
            return with_levels(rule, cells, settings, order)
        if not n_odd or is_rare(n_odd, filled):
            return with_notation(rule, column, settings)
        are_slips = is_rare(n_numbers, filled) and number.sum() <= 10
        if measured or (not are_slips and _text_among_results(cells, results)):
            why = f"has text among its numbers ({n_odd:,} of {filled:,} cells)"
            listing = arg("missing", python="missing=[...]")
            return Refusal(
                odd, why, f"Correct or empty those cells, or list their text in {listing}"
            )
    return rule_for_words(rule, cells, settings)


def rule_for_words(rule: ColumnRule, cells: Cells, settings: Settings) -> ColumnRule:
    if names_a_date(rule.name) and any(c.isdigit() for c in "".join(cells.sample())):
        return replace(rule, kind="time")
    if len(cells.texts) <= _MANY:
        keys = {level_key(text) for text in cells.texts.to_pylist() if not is_comment(text)}
        long_digits = bool(keys) and all(key.isdigit() and len(key) > 3 for key in keys)
        if len(keys) <= MOST_LEVELS and not long_digits:
            return with_levels(rule, cells, settings)
    coded = matches(cells.texts.filter(~cells.blank)[:_MANY], CODE).mean() > 0.9
    return replace(rule, kind="identifier" if coded else "text")


def _are_padded_codes(cells: Cells, number: np.ndarray) -> bool:
    """Whether reading these as numbers would lose leading zeros or final digits."""
    texts = cells.texts.filter(number)
    digits = flags(pc.ascii_is_decimal(texts))
    if digits.mean() < 0.9:
        return False
    length = flags(pc.binary_length(texts))
    padded = digits & flags(pc.starts_with(texts, "0")) & (length > 1)
    # One stray "07" among results of many lengths is a slip, not a code.
    coded = padded.sum() > 1 or (
        padded.any() and (length.min() == length.max() or length.max() > 4)
    )
    return bool(coded or (digits & (length > 15)).any())


def _are_short_codes(column: Written) -> bool:
    """Whether cells such as 4H and 7L are wards or stages, and not small results with flags."""
    if len(column.cells.texts) > MOST_LEVELS:
        return False
    is_number = column.results.reading == Reading.NUMBER
    lettered = matches(column.cells.texts, r"\d{1,2} ?[a-z]{1,2}|[a-z]{1,2} ?\d{1,2}") & is_number
    # A flag follows from its result, so no number is both high and low, or flagged and not.
    numbers = pd.Series(column.results.number[is_number])
    spellings = pd.Series(map(fold, column.cells.texts.filter(is_number).to_pylist()))
    repeats = spellings.str.replace(" ", "").groupby(numbers).nunique().gt(1).mean()
    return lettered.any() and (
        column.count(lettered) > 0.8 * column.count(is_number) or repeats > 0.5
    )


def _text_among_results(cells: Cells, results: Results) -> bool:
    """Whether the numbers are measurements, rather than codes such as wards 1, 2 and "ICU"."""
    numbers = results.number[results.reading == Reading.NUMBER]
    odd = results.reading == Reading.ODD
    if odd.sum() > MOST_LEVELS and matches(cells.texts.filter(odd), CODE).mean() > 0.9:
        return False
    if odd.sum() > 4 * len(numbers):
        return False
    return len(numbers) > 10 or bool((numbers != np.round(numbers)).any())


def _are_truth_values(cells: Cells) -> bool:
    if len(cells.texts) > 12:
        return False
    texts = [text.lower() for text in cells.texts.to_pylist() if not is_comment(text)]
    return bool({"true", "false"} & set(texts)) and {level_key(text) for text in texts} <= {
        "0",
        "1",
    }
