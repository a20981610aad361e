"""Recognising units, in UCUM or as laboratories write them, and telling when two are the same."""

import itertools
import re
from functools import lru_cache

_SYMBOLS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻µμΜ×·（）", "0123456789-uuUx.()")
_CYRILLIC = str.maketrans("мкнпдгфлоьеэвчх", "mknpdgflo'eevhx")
_LONGEST = 32
_PREFIXES = {"": 0, "k": 3, "d": -1, "c": -2, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_PREFIXES |= {"mc": -6, "mk": -6, "micro": -6, "milli": -3}
_BASES = {
    "g": "gm?s?|grams?",
    "mol": "mol'?|moles?",
    "eq": "eq|ekv|val",
    "u": "u|iu|ui|ie|ed|units?",
    "kat": "kat",
    "osm": "osm|osmol",
    "l": "l|lit(?:er|re)",
}
_PREFIXED = re.compile(
    f"(?P<prefix>{'|'.join(_PREFIXES)})"
    f"(?:{'|'.join(f'(?P<{base}>{spelt})' for base, spelt in _BASES.items())})"
)
# Before "cells", or before nothing, these multiply a count. There is no thousandth of a cell.
_TIMES = {
    0: "1|",
    3: "k|th|thou|thous|thousands?|tsd|1000",
    5: "lakhs?",
    6: "m|mil|mill|mio|millions?|milh[oõ]es|millones",
    9: "g|giga",
    12: "t|tera",
}
_COUNTED = re.compile(
    r"(?:x(?=1))?(?P<times>10\^\d\d?|[a-z]*?|1|1000)(?:cells?|pt|#|(copies|cop|cfu))?"
)
_OTHER_AMOUNTS = re.compile(r"mm|cm|s|au|arb'?u")
_PER = {
    "hr": "h",
    "hour": "h",
    "1sthr": "h",
    "1sthour": "h",
    "24h": "d",
    "24hr": "d",
    "day": "d",
    "sec": "s",
}
_OTHER_DIVISORS = re.compile(r"h|d|min|m2|hpf|lpf")
_ALONE = {
    "%": "%|pct|percent|vol%",
    "s": "s|secs?|seconds",
    "years": "y|yo|yrs?|years?",
    "months": "mo|months?",
    "weeks": "wk|weeks?",
    "days": "days?",
    "hours": "hours|hrs",
    "fl": "fl|um3",
    "°c": "°c|cel|degc",
    "°f": "°f|degf",
    "0 /min": "bpm|beats/min",
}
_ALONE_AS_WRITTEN = re.compile(r"pg|fmol|mmhg|kpa|kg|cm|mm|ml|g|mg|ratio|s/co|coi")
# Case alone tells these apart, and a laboratory or a program may have changed it.
_TWINS = dict.fromkeys(("G/L", "G/l"), ("9 /l", "0 g/l"))
_TWINS |= {"g/l": ("0 g/l", "9 /l"), "MM": ("mm", "-3 mol/l")}
_BRACKETED = re.compile(r"[(（](.*)[)）]|\[((?:[^][]|\[[^][]*\])*)\]")
# "Protein C g/L" is not in centigrams, nor "CD4 T cells/uL" in teracells.
_LETTER_OF_A_NAME = re.compile(r"(?!x)[a-z] (?!/|per |l-1)", re.I)
#: In order, what brings the many ways of writing a unit to one.
_RESPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in {
        r"[\s()\[\]]|\.$": "",
        r"(?<=.)(?:\{?(feu|ddu)\}?)(.*)": r"\2~\1",
        r"[/.]?\{?1[.,/]?73[_./]?(?:m\^?2|s?qm)\}?": "/1.73m2",
        r"\{(log(?:10)?)_?(\w*)\}": r"\1\2",
        r"\{(copies|cfu|ratio|s/co|coi)\}": r"\1",
        r"^x?e(?=\d)": "10e",
        r"(?<=pg)/cell$": "",
        r"\{[^{}]*\}|(?<=[gl])(?:creat(?:inine)?|h2o)$": "",  # Other annotations change nothing.
        r"^(cells)?[x*]?10(?:(?:\^|\*\*?|e)\+?(\d\d?)|/?(3|6|9|12))(?=[/a-z{])": r"10^\2\3",
        r"m\^([23])": r"m\1",
        r"/(?:mm3|cu\.?mm|c\.?mm)": "/ul",
        r"/100\.?ml|(?<=g)%|(?<=gm)%|(?<=gms)%": "/dl",
        r"/24\.h": "/24h",
    }.items()
]


@lru_cache(maxsize=16_384)
def unit_keys(text: str) -> tuple[str, ...]:
    """As `unit_key`, with any other meaning: G/L is 10^9/L for cells, and g/L for albumin."""
    if len(text := text.translate(_SYMBOLS).strip()) > _LONGEST:
        return ()
    if re.fullmatch(r"\{[\w #%-]+\}", text) and text.lower() != "{ratio}":
        return (text.lower(),)
    letters = re.sub(r"[\s()\[\]]", "", text)
    if molar := re.fullmatch(r"([munp])M", letters):
        return unit_keys(f"{molar[1]}mol/L")
    if twins := _TWINS.get(letters):
        return twins
    plain = re.sub(r"(?:^|\s)per\s", "/", text.lower().translate(_CYRILLIC))
    plain = re.sub(r"[ .]([a-z]+)\^?-1\b", r"/\1", plain)
    for pattern, replacement in _RESPELLINGS:
        plain = pattern.sub(replacement, plain)
    # In Spanish and Portuguese, "mil" is a thousand.
    spellings = [plain, f"k{plain[3:]}"] if plain.startswith("mil/") else [plain]
    return tuple(key for key in map(_parsed, spellings) if key)


def _parsed(plain: str) -> str | None:
    """A power of ten and the bases, as "-2 g/l" for mg/dL."""
    if _ALONE_AS_WRITTEN.fullmatch(plain):
        return plain
    if alone := next((key for key, spelt in _ALONE.items() if re.fullmatch(spelt, plain)), None):
        return alone
    plain, _, kind = plain.partition("~")
    log = re.match(r"log(?:10)?|", plain)[0]  # type: ignore[index]
    above, *below = plain.removeprefix(log).split("/")
    if not 0 < len(below) <= 2 or not (amount := _amount(above)):
        return None
    (power, bases), by_area = amount, below[1:] == ["1.73m2"]
    is_count = not bases and amount != (0, "")
    if is_count and len(below) > 1:
        return None
    for part in (_PER.get(part, part) for part in below):
        if (per := _prefixed(part)) and per[1] in ("l", "g", "mol") and part not in ("fl", "pg"):
            power, bases = power - per[0], f"{bases}/{per[1]}"
        elif is_count or bases == "s":  # "m/d" and "s/d" are not rates.
            return None
        elif _OTHER_DIVISORS.fullmatch(part) or (by_area and part in ("s", "1.73m2")):
            bases += f"/{part}"
        else:
            return None
    return f"{power} {bases} {kind}{log[:3]}".strip()


def _prefixed(part: str) -> tuple[int, str] | None:
    found = _PREFIXED.fullmatch(part)
    return (_PREFIXES[found["prefix"]], str(found.lastgroup)) if found else None


def _amount(part: str) -> tuple[int, str] | None:
    if _OTHER_AMOUNTS.fullmatch(part):
        return 0, "au" if part.startswith("a") else part
    if (prefixed := _prefixed(part)) or not (count := _COUNTED.fullmatch(part)):
        return prefixed
    times, base = count["times"], (count[2] or "")[:3]
    if times.startswith("10^"):
        return int(times[3:]), base
    return next(((n, base) for n, spelt in _TIMES.items() if re.fullmatch(spelt, times)), None)


def unit_key(text: str) -> str | None:
    """One key for all spellings of a unit ("x10⁹/L", "K/uL"), or None if it is not a unit."""
    return next(iter(unit_keys(text)), None)


def same_unit(first: str, second: str) -> bool:
    return first == second or not set(unit_keys(first)).isdisjoint(unit_keys(second))


def decimal_factor(unit: str, target: str) -> float | None:
    """From `unit` to `target`, if they differ only in their prefixes, as mg/dL and g/L do."""
    for first, second in itertools.product(unit_keys(unit), unit_keys(target)):
        (power, _, bases), (other_power, _, other_bases) = (
            x.partition(" ") for x in (first, second)
        )
        if bases and bases == other_bases and "log" not in bases:
            return 10.0 ** (int(power) - int(other_power))
    return None


def is_molar(unit: str) -> bool:
    return bool(re.search(r"mol|eq", unit_key(unit) or ""))


def _unwrapped(unit: str) -> str:
    """Without the brackets around it, but with its own, as in "[IU]/L"."""
    unit = unit.strip()
    found = _BRACKETED.fullmatch(unit)
    return (found[1] or found[2] or "").strip() if found else unit


@lru_cache(maxsize=16_384)
def split_unit(name: str) -> tuple[str, str | None]:
    """A header's analyte and unit, from forms such as "ALT (U/L)", "ALT, U/L" and "alt_U_L"."""
    gaps = re.finditer(r"[\s_,]+|(?<![\s_,])(?=[(\[（])", name)
    # Brackets come first, as they show where the name ends; but not in "WBC x10^3 (/uL)".
    has_power = re.search(r"10(?:[\^*eE]\d+|[³⁶⁹]|¹²) ?[(\[]", name)
    for gap in sorted(
        gaps, key=lambda x: bool(has_power) or not _BRACKETED.fullmatch(name, x.end())
    ):
        stem, unit = name[: gap.start()], _unwrapped(name[gap.end() :])
        if _LETTER_OF_A_NAME.match(name, gap.end()):
            continue
        unit = re.sub(r"_(?![^{]*\})", "/", unit)
        if stem and unit_key(unit) and (len(unit) > 2 or _is_short_unit(unit)):
            return stem, unit
    return name, None


def _is_short_unit(unit: str) -> bool:
    # "Protein S" and "Serum Mg" do not end in seconds and milligrams.
    is_concentration = unit == "g%" or (unit.endswith("M") and is_molar(unit))
    return is_concentration or unit.lower() in ("%", "fl", "pg", "kg", "cm")
