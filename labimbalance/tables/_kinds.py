"""Deciding what each column is: numbers, a category, identifiers, dates or free text."""

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api import types

from labimbalance.tables._cells import Cells, flags, matches
from labimbalance.tables._column import COMMENT_AS_MISSING, MOST_LEVELS, Column, Kind
from labimbalance.tables._dates import (
    fill_dates,
    look_like_dates,
    look_like_times,
)
from labimbalance.tables._levels import are_graded, dipstick_order, fill_levels
from labimbalance.tables._names import (
    names_a_date,
    names_a_remark,
    names_a_test,
    names_an_identifier,
)
from labimbalance.tables._numbers import check_finite, fill_numbers, is_rare
from labimbalance.tables._patients import no_identifier
from labimbalance.tables._results import Reading, Results, split_result
from labimbalance.tables._settings import Settings
from labimbalance.tables._words import is_comment, level_key

# Above this many distinct cells, a sample decides whether a column can hold results at all.
_MANY = 1000
_KINDS_OF_PERSON = ("patient", "donor", "subject", "client", "participant", "person")
_CODE = r"[a-z0-9_/#-]*[0-9][a-z0-9_/#-]*"


def is_declared_text(column: Column, settings: Settings) -> bool:
    declared = settings.declared(column.name)
    return bool(declared) and (declared[0].type == "string" or bool(declared[0].categories))


def _is_identifier(column: Column, settings: Settings, n_rows: int, n_distinct: int) -> bool:
    if column.name in settings.text:
        return True
    if any(field.is_numeric for field in settings.declared(column.name)):
        return False
    # A column headed "Patient" or "Donor" may only say what kind.
    a_kind = (
        column.name.lower() in _KINDS_OF_PERSON and n_distinct <= 4 and n_rows > 10 * n_distinct
    )
    return names_an_identifier(column.name) and not a_kind


def read_typed(column: Column, values: pd.Series, settings: Settings) -> None:
    named = names_an_identifier(column.name)
    if _is_identifier(column, settings, len(values), values.nunique() if named else 0):
        column.cells = Cells.from_values(values)
        _keep_text(column, "identifier")
    elif isinstance(values.dtype, pd.CategoricalDtype):
        column.cells = Cells.from_values(values)
        order = [str(level) for level in values.cat.categories] if values.cat.ordered else []
        fill_levels(column, settings, order)
    elif types.is_numeric_dtype(values.dtype):
        column.kind = "number"
        column.values = pd.Series(values.to_numpy(np.float64, na_value=np.nan), copy=False)
        check_finite(column)
    else:
        column.kind, column.values = "date", values


def read_without_numbers(column: Column, settings: Settings) -> bool:
    """Read the column if it plainly holds something other than results."""
    cells = column.written()
    few = len(cells.texts) <= _MANY
    declared = settings.declared(column.name)
    if declared and declared[0].categories and len(cells.texts) <= _MANY:
        fill_levels(column, settings, declared[0].categories if declared[0].ordered else ())
    elif _is_identifier(column, settings, len(cells.codes), len(cells.texts)):
        _keep_text(column, "identifier")
    elif is_declared_text(column, settings):
        read_words(column, settings)
    elif look_like_dates(cells):
        fill_dates(column, settings.dayfirst)
    elif look_like_times(cells):
        _keep_text(column, "date")
    elif names_a_remark(column.name):
        _keep_text(column, "text")
    elif _are_truth_values(cells):
        _fill_truth_values(column)
    elif len(cells.texts) <= MOST_LEVELS and are_graded(cells.texts.to_pylist(), cells.counts):
        fill_levels(column, settings)
    elif not few and not any(split_result(text) for text in cells.sample()):
        read_words(column, settings)
    else:
        return False
    return True


def mostly_numbers(column: Column, results: Results) -> bool:
    counts = column.written().counts
    return (
        counts[results.reading == Reading.NUMBER].sum()
        > counts[results.reading == Reading.ODD].sum()
    )


def read_with_numbers(column: Column, results: Results, settings: Settings) -> None:
    cells = column.written()
    number, odd = results.reading == Reading.NUMBER, results.reading == Reading.ODD
    undetected = results.reading == Reading.UNDETECTED
    n_numbers, n_odd = cells.counts[number].sum(), cells.counts[odd].sum()
    filled = n_numbers + n_odd + cells.counts[undetected].sum()
    measured = column.unit is not None or settings.is_analyte(column.name)

    if not n_numbers:
        texts = cells.texts.to_pylist()
        empty = not filled and all(map(is_comment, texts)) and not names_a_test(column.name)
        if empty or (settings.is_analyte(column.name) and not n_odd):
            fill_numbers(column, results, settings)
        else:
            read_words(column, settings)
    elif not measured and _are_padded_codes(cells, number):
        read_words(column, settings)
    elif n_odd > 1 and (order := dipstick_order(cells, results)):
        fill_levels(column, settings, order)
    elif not n_odd or is_rare(n_odd, filled):
        fill_numbers(column, results, settings)
    elif is_rare(n_numbers, filled) and number.sum() <= 10 and not measured:
        read_words(column, settings)
    elif measured or _text_among_results(cells, results):
        why = f"has text among its numbers ({n_odd:,} of {filled:,} cells)"
        remedy = "Correct or empty those cells, or list their text in missing=[...]"
        column.refuse(odd, why, remedy)
    else:
        read_words(column, settings)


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


def _text_among_results(cells: Cells, results: Results) -> bool:
    """Whether the numbers are measurements, rather than codes such as wards 1, 2 and "ICU"."""
    numbers = results.number[results.reading == Reading.NUMBER]
    odd = results.reading == Reading.ODD
    if odd.sum() > MOST_LEVELS and matches(cells.texts.filter(odd), _CODE).mean() > 0.9:
        return False
    if odd.sum() > 4 * len(numbers):
        return False
    return len(numbers) > 10 or bool((numbers != np.round(numbers)).any())


def read_words(column: Column, settings: Settings) -> None:
    cells = column.written()
    if names_a_date(column.name) and any(c.isdigit() for c in "".join(cells.sample())):
        _keep_text(column, "date")
        return
    if len(cells.texts) <= _MANY:
        keys = {level_key(text) for text in cells.texts.to_pylist() if not is_comment(text)}
        long_digits = bool(keys) and all(key.isdigit() and len(key) > 3 for key in keys)
        if len(keys) <= MOST_LEVELS and not long_digits:
            fill_levels(column, settings)
            return
    coded = matches(cells.texts.filter(~cells.blank)[:_MANY], _CODE).mean() > 0.9
    _keep_text(column, "identifier" if coded else "text")


def _keep_text(column: Column, kind: Kind) -> None:
    cells = column.written()
    absent = no_identifier(cells) & ~cells.blank & (kind != "text")
    column.kind, column.values = kind, cells.series(cells.blank | absent)
    column.log("placeholder read as missing", absent)
    trimmed = flags(pc.not_equal(cells.texts, cells.written)) & ~cells.blank & ~absent
    column.log("padding removed", trimmed)


def _are_truth_values(cells: Cells) -> bool:
    if len(cells.texts) > 12:
        return False
    texts = [text.lower() for text in cells.texts.to_pylist() if not is_comment(text)]
    return bool({"true", "false"} & set(texts)) and {level_key(text) for text in texts} <= {
        "0",
        "1",
    }


def _fill_truth_values(column: Column) -> None:
    cells = column.written()
    truth = {"0": 0.0, "1": 1.0}
    numbers = np.array([truth.get(level_key(text), np.nan) for text in cells.texts.to_pylist()])
    column.kind, column.values = "number", pd.Series(numbers[cells.codes])
    column.log_throughout("true and false read as 1 and 0", ~np.isnan(numbers))
    column.log(COMMENT_AS_MISSING, np.isnan(numbers) & ~cells.blank)
