"""Telling ids from measurements and labels, by the shape of their values."""

import re

import numpy as np
from scipy.special import ndtri

from labimbalance._core.frames import levels_of
from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.cells.identifiers import FULL_NAME
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.settings import Settings

IDENTIFIER, ROW_NUMBER = "an identifier", "a row number"

# British, Irish, Canadian, Dutch, and all-digit ones with a space or hyphen; and e-mail addresses.
_POSTCODE = re.compile(
    r"[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[\dw] [a-z\d]{4}|[a-z]\d[a-z] ?\d[a-z]\d"
    r"|\d{4} ?[a-z]{2}|\d{2,5}[ -]\d{2,4}|\S+@\S+",
    re.IGNORECASE,
)
_FEWEST_PERSONAL = 10
_FEWEST_SURNAMES = 20
_FEWEST_FOR_SHAPE = 50
#: With fewer values, a bell's correlation less an even spread's is in doubt between these.
_CLEARLY_EVEN, _CLEARLY_BELL = -0.02, 0.01


def are_personal(column: Column) -> bool:
    """Whether a category's many levels are people's names, or postcodes."""
    levels = levels_of(column.values.dtype)
    if column.values.dtype.ordered or len(levels) <= _FEWEST_PERSONAL:
        return False
    if {"name", "surname", "postal", "postcode", "zip"} & set(name_words(column.name)):
        return True
    if np.mean([bool(_POSTCODE.fullmatch(level)) for level in levels]) > 0.8:
        return True
    # Wards and diagnoses are also several words, but a few of them are much the commonest.
    are_names = np.mean([bool(FULL_NAME.fullmatch(x)) and x[0].isupper() for x in levels]) > 0.9
    if len(levels) >= _FEWEST_SURNAMES:  # One word will do, in any case and script.
        are_names |= np.mean([not any(map(str.isdigit, x)) for x in levels]) > 0.9
    counts = column.values.value_counts()
    return bool(are_names and counts.iloc[0] <= 3 * counts.median() + 2)


def may_be_numbering(column: Column, settings: Settings) -> bool:
    return column.kind == "number" and column.unit is None and not settings.is_analyte(column.name)


def are_whole(values: Floats) -> bool:
    return not any((part > np.floor(part)).any() for part in (values[:100], values))


def are_spread_evenly(ordered: Floats) -> bool:
    """Measurements thin out towards their ends, and ids do not."""
    steps = np.linspace(ordered[0], ordered[-1], len(ordered))
    return np.abs(ordered - steps).max() <= (0.04 + len(ordered) ** -0.5) * np.ptp(ordered)


def are_bell_shaped(ordered: Floats, margin: float = _CLEARLY_EVEN) -> bool:
    """Whether these fit a normal or log-normal spread, as results do, better than an even one."""
    ordered = ordered[:: len(ordered) // 1000 + 1]
    if ordered[0] <= 0 or ordered.std() < ordered.mean() / 20:
        return False
    ranks = (np.arange(len(ordered)) + 0.5) / len(ordered)
    fits = np.corrcoef([ordered, np.log(ordered), ndtri(ranks), ranks])
    bell, even = fits[:2, 2].max(), fits[0, 3]
    if len(ordered) < _FEWEST_FOR_SHAPE:  # Their shape says little, but ids fill their digits.
        is_narrow = np.ptp(ordered) < 0.55 * 10 ** np.ceil(np.log10(ordered[-1]))
        return bool(is_narrow and ordered[-1] < 6 * ordered[0] and bell > max(even + margin, 0.9))
    return bool(bell > max(even, 1 - 0.3 / np.sqrt(len(ordered))))


def numbering(values: Floats) -> str | None:
    """Why these numbers label rows or patients, and measure nothing; or None."""
    values = values[np.isfinite(values)]
    if len(values) < 20 or not are_whole(values):
        return None
    distinct, steps = np.unique(values), np.diff(values)
    gaps, are_unique = np.diff(distinct), len(distinct) == len(values)
    if len(distinct) < _FEWEST_PERSONAL:
        return None
    in_order = (steps >= 0).all() or (steps <= 0).all()
    is_result = are_bell_shaped(distinct)
    is_sorted_result = is_result and len(distinct) >= _FEWEST_FOR_SHAPE
    if are_unique and ((in_order and not is_sorted_result) or np.mean(gaps == 1) > 0.8):
        return ROW_NUMBER
    # So many values next to each other, and none repeated, cannot be chance.
    if are_unique and (gaps == 1).sum() >= 14:
        return IDENTIFIER
    if distinct[0] < 1000 or np.mean(distinct % 5 == 0) > 0.6:  # Large counts are rounded.
        return None
    # Results that repeat lie on a grid. Codes repeat though nothing lies near them.
    middle = gaps[len(gaps) // 4 : -len(gaps) // 4]
    are_codes = (
        len(values) >= 2 * len(distinct)
        and np.median(middle) > 3
        and middle.std() > middle.mean() / 2
    )
    is_drawn = are_unique and len(values) >= _FEWEST_FOR_SHAPE and are_spread_evenly(distinct)
    return (
        IDENTIFIER if (are_codes or is_drawn or _are_serial(distinct)) and not is_result else None
    )


def _are_serial(distinct: Floats) -> bool:
    """Large counts are rounded, or span several orders of magnitude."""
    is_long = len(distinct) >= 20 and distinct[0] >= 100_000 and distinct[-1] < 10 * distinct[0]
    return bool(is_long and are_whole(distinct) and np.mean(distinct % 5 == 0) <= 0.6)


def check_not_serial(column: Column, settings: Settings) -> None:
    """Stop where long numbers are too few for their shape to tell ids from results."""
    if not may_be_numbering(column, settings):
        return
    values = column.values.to_numpy()
    if np.count_nonzero(~np.isnan(values)) < 2 * _FEWEST_FOR_SHAPE:
        distinct = np.unique(values[np.isfinite(values)])
        if _are_serial(distinct) and not are_bell_shaped(distinct, _CLEARLY_BELL):
            raise InputError(
                f"'{column.name}' has too few values to tell whether they are ids or results.",
                "Exclude it, or put its unit in its heading, as in 'Platelets (/uL)'.",
                column=column.name,
            )
