"""What to call a column on a page: "basophils_10e9_L" is "Basophils, 10⁹/L"."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from labimbalance._display.pages import sentence_case
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.rules.schema import Schema, built_in

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
# The abbreviations that are not written in capitals.
_MIXED_CASE = "HBsAg HBeAg Anti-HBs Anti-HBc Anti-HBe Anti-HCV Anti-HAV eGFR HbA1c pH SARS-CoV-2"
_SPELLINGS = {re.sub(r"\W", "", name).lower(): name for name in _MIXED_CASE.split()}


class DisplayName(NamedTuple):
    name: str
    unit: str | None = None

    def __str__(self) -> str:
        return f"{self.name}, {self.unit}" if self.unit else self.name


def display_names(
    units: Mapping[str, str | None], schema: Schema | None = None
) -> dict[str, DisplayName]:
    """For headings, each with the unit that it was read in, if that is known.

    A schema that the table was read with gives its titles. Otherwise the lab's own words stay,
    since a code such as "CA" may mean something else in the next lab.
    """
    found = {heading: _display_name(heading, unit, schema) for heading, unit in units.items()}
    uses = Counter(map(str, found.values()))
    return {key: name if uses[str(name)] == 1 else DisplayName(key) for key, name in found.items()}


def _display_name(heading: str, unit: str | None, schema: Schema | None) -> DisplayName:
    stem, written = split_unit(heading)
    unit = unit or written
    name = _in_words(stem)
    if schema and len(fields := schema.match(heading, unit)) == 1:
        entry = schema.descriptor["fields"][schema.fields.index(fields[0])]
        name = entry.get("title") or name
    return DisplayName(name, unit and _typeset(unit))


def _in_words(stem: str) -> str:
    key = "".join(name_words(stem))
    if key in _SPELLINGS and stem[-1].isalnum():
        return _SPELLINGS[key]
    if re.fullmatch(r"(?:[A-Z][a-z]{2,})+", stem):
        return " ".join(name_words(stem)).capitalize()
    text = " ".join(stem.replace("_", " ").split()) or stem
    for field in built_in().match(stem)[:1] if text.islower() or text.isupper() else ():
        if set(name_words(text)) <= set(name_words(field.aliases[0])):  # Words of its title.
            return text.capitalize()
        if key == "".join(name_words(field.name)) and max(map(len, text.split())) <= 4:
            return text.upper()
    return sentence_case(text) if re.match(r"[a-z]{2}[^A-Z]*?( |$)", text) else text


def _typeset(unit: str) -> str:
    unit = re.sub(
        r"^[x×*]? ?10(?:\^|\*\*?|[eE]\+?)(\d+)", lambda x: "10" + x[1].translate(_RAISED), unit
    )
    unit = re.sub(r"(?<![A-Za-z])u(?=mol|g\b|[Ll]\b|kat|IU)", "µ", unit)
    return re.sub(r"(?<=m)\^?([23])\b", lambda x: x[1].translate(_RAISED), unit.replace("pct", "%"))
