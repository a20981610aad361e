"""Which spellings of a label mean the same, and which labels are positive or negative."""

import re
import unicodedata
from functools import lru_cache

_SEPARATORS = re.compile(r"[\s_]+|(?<=[a-z])-(?=[a-z])")


@lru_cache(maxsize=4096)
def fold(text: str) -> str:
    """Text without its case, accents, padding or choice of word separator."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.replace("−", "-").replace("–", "-"))
        text = "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf"))
    return _SEPARATORS.sub(" ", text.casefold()).strip()


def word_set(listed: str) -> frozenset[str]:
    return frozenset(word.strip() for word in listed.split(","))


SPELLINGS = {
    spelling: meaning
    for meaning, spellings in {
        "male": "m, man, masculine, masculino, mannlich, homme, maschio",
        "female": "f, woman, feminine, feminino, femenino, weiblich, femme, femmina",
        "positive": "pos, +ve, positivo, positiv, positif",
        "negative": "neg, -ve, negativo, negativ, negatif",
        "non reactive": "nonreactive, not reactive, unreactive",
        "not detected": "undetected, notdetected, non detected",
        "yes": "y",
        "no": "n",
        "1": "true",
        "0": "false",
    }.items()
    for spelling in word_set(spellings)
}


def level_key(label: object) -> str:
    """One key for all spellings of a label: "M", "m" and "Male ", or 1, 1.0, "1" and True."""
    return _key_of(str(label))


@lru_cache(maxsize=4096)
def _key_of(text: str) -> str:
    folded = fold(text)
    if re.fullmatch(r"[+-]?\d+[.,]0{1,2}|[+-]?\d+\.0+|\+\d+", folded):
        return re.split("[.,]", folded)[0].lstrip("+")
    folded = folded.rstrip(".") or folded
    return SPELLINGS.get(folded, folded)


# Below the assay's range, with no limit given.
UNDETECTED = word_set(
    """not detected, undetected, undetectable, none detected, target not detected, tnd, bdl, bld,
    blq, <lod, < lod, <loq, < loq, <lloq, <dl, below detection, below detection limit,
    below limit of detection"""
)
POSITIVE = word_set("positive, reactive, detected, present, yes, 1, +")
NEGATIVE = word_set("negative, non reactive, not detected, absent, no, 0, -") | UNDETECTED
