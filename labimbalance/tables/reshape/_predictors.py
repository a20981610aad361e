"""Which of an outcome table's columns may be predictors, and which stay in the new table."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key, word_set
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.schema import find_analytes

# Any other word may date the age after the moment of prediction, as "Age at death" does.
_QUALIFIERS = word_set(
    """patient, pt, anchor, at, on, in, admission, admit, baseline, entry, collection, test, years,
    year, yrs, y, months, group, band, birth, code"""
)
_AGE = word_set("age, alter, edad, idade, eta, leeftijd, alder, wiek, ika, возраст, 年齢, 年龄")
_SEX = _QUALIFIERS | word_set(
    "sex, gender, male, female, geschlecht, sexe, sexo, sesso, geslacht, plec, пол, 性別, 性别"
)


def about_the_person(columns: Iterable[Column]) -> list[str]:
    """The columns of age and sex."""
    found = []
    for column in columns:
        words, known = set(name_words(column.name)), find_analytes([column.name])
        levels = column.values.cat.categories if column.kind == "category" else ()
        is_sex = bool(words) and words <= _SEX and not words <= _QUALIFIERS
        is_age = bool(words & _AGE) and words <= _AGE | _QUALIFIERS and column.kind != "date"
        has_sexes = {"male", "female"} <= {*map(level_key, levels)}
        if is_sex or is_age or has_sexes or known.keys() & {"age", "sex"}:
            found.append(column.name)
    return found


class Withheld(NamedTuple):
    names: list[str]
    #: The outcome, and the ids and dates, which no study takes for predictors.
    shown: list[str]
    notes: list[str]


def withheld(
    columns: dict[str, Column], predictors: Collection[str], outcome: str | None, times: list[str]
) -> Withheld:
    """`columns` are the outcome table's, by their names in the new table."""
    allowed = {*predictors, *about_the_person(columns.values())}
    barred = {name: column for name, column in columns.items() if column.name not in allowed}
    safe = [x for x, c in barred.items() if c.kind == "identifier" or c.values.dtype.kind == "M"]
    rest = {x: c for x, c in barred.items() if x not in safe and c.name not in times}
    found = [x for x, c in columns.items() if c.name == outcome] or _likely_outcomes(rest)
    shown, notes = safe + found * (len(found) == 1), []
    if hidden := [repr(name) for name in rest if name not in shown]:
        roles = "predictors" if len(found) == 1 else "predictors or as the outcome"
        names = ", ".join(hidden[:8]) + " and others" * (len(hidden) > 8)
        notes.append(f"Left out of the table, as they were not named as {roles}: {names}.")
    return Withheld(list(barred), shown, notes)


def _likely_outcomes(columns: dict[str, Column]) -> list[str]:
    """Those of yes and no; or else those with two values; or else all."""
    distinct = {name: column.values.dropna().unique() for name, column in columns.items()}
    pairs = {x: {*map(level_key, values)} for x, values in distinct.items() if 0 < len(values) <= 2}
    flags = [name for name, keys in pairs.items() if keys <= POSITIVE | NEGATIVE]
    return flags or [name for name, keys in pairs.items() if len(keys) == 2] or list(columns)
