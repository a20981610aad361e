"""Recognising a column of specimen types from its cells."""

import re
from typing import Literal

import numpy as np

from labimbalance._core.labels import fold, word_set
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import find_name
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.reshape._columns import few_cells
from labimbalance.tables.rules.column import Column

# Serum and plasma are one, as they are in LOINC's "Ser/Plas".
_SPELLINGS = {
    fold(spelling): specimen
    for specimen, spellings in {
        "serum": """serum, plasma, ser, plas, serpl, ser/plas, serum/plasma, serum or plasma, suero,
            soro, siero, surowica, osocze, seerumi, plazma, сыворотка, плазма,
            血清, 血浆, 血漿, 혈청""",
        "blood": """blood, whole blood, bld, wb, blut, vollblut, sang, sangre, sangue, bloed, blod,
            krew, veri, kan, кровь, 血液, 全血, 혈액""",
        "urine": """urine, ur, urin, urines, harn, orina, urina, mocz, virtsa, idrar, моча,
            尿, 尿液, 소변""",
        "csf": "csf, cerebrospinal fluid, liquor, lcr, ликвор, 脑脊液, 髄液",
        "stool": "stool, faeces, feces, stuhl, selles, heces, fezes, feci",
    }.items()
    for spelling in word_set(spellings)
}
_OF_BLOOD = word_set("arterial, venous, capillary")
_OTHERS = word_set(
    "fluid, ascites, pleural, peritoneal, synovial, dialysate, marrow, saliva, sputum, sweat, swab"
)
_LETTERS = {"s": "serum", "p": "serum", "b": "blood", "u": "urine", "c": "csf"}
_MOST_SPECIMENS = 200


def specimen_key(text: str) -> str:
    """One key for all spellings of a specimen, and "" where none is stated."""
    folded = fold(text)
    return "" if is_comment(text) else _LETTERS.get(folded) or _SPELLINGS.get(folded, folded)


def _words(key: str) -> set[str]:
    return {_SPELLINGS.get(word, word) for word in re.findall(r"\w+", key)}


def is_from_blood(key: str) -> bool:
    return bool(_words(key) & {"serum", "blood", *_OF_BLOOD})


def is_another_fluid(key: str) -> bool:
    return bool(_words(key) & {"urine", "csf", "stool", *_OTHERS}) and not is_from_blood(key)


def specimen_column(columns: list[Column], given: str | Literal[False] | None) -> Column | None:
    """The named column, or else the one with the largest share of specimens, if most cells are."""
    if given is not None:
        named = {column.name: column for column in columns}
        return None if given is False else named[find_name(given, named, "specimen")]
    worded = (column for column in columns if column.kind in ("category", "text", "identifier"))
    shares = [
        (_share_of_specimens(cells), column)
        for column in worded
        if (cells := few_cells(column, _MOST_SPECIMENS))
    ]
    share, best = max(shares, key=lambda pair: pair[0], default=(0, None))
    return best if share > 0.5 else None


def _share_of_specimens(cells: Cells) -> float:
    texts = cells.texts.to_pylist()
    keys = [specimen_key(text) for text in texts]
    named = np.array([is_from_blood(key) or is_another_fluid(key) for key in keys])
    letters = {fold(text) for text, key in zip(texts, keys, strict=True) if key and len(text) == 1}
    # Alone, S may be "stat" and B a ward. Beside U, and with no other letters, they are specimens.
    if not ("u" in letters and letters & {"s", "p", "b"} and letters <= _LETTERS.keys()):
        named &= np.array([len(text) > 1 or not text.isascii() for text in texts])
    return cells.counts[named].sum() / max(1, cells.counts[np.array(keys) != ""].sum())
