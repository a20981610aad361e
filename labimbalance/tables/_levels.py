"""Turning a column of labels into a category with one level per meaning."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from labimbalance.tables._cells import Cells
from labimbalance.tables._column import COMMENT_AS_MISSING, Column
from labimbalance.tables._names import name_words, names_a_test
from labimbalance.tables._numbers import is_rare, note_unreadable
from labimbalance.tables._results import Reading, Results
from labimbalance.tables._settings import Settings
from labimbalance.tables._words import NEGATIVE, POSITIVE, fold, grade, is_comment, level_key

_ABOUT_THE_SPECIMEN = {"quality", "appearance", "condition", "haemolysis", "hemolysis"}
_MOST_STEPS = 12
_ORDERED_WORDS = (("low", "normal", "high"), ("low", "medium", "high"), ("low", "moderate", "high"))


def are_graded(texts: list[str], counts: np.ndarray) -> bool:
    """Whether the labels are grades such as "trace", "+" and "++", bar the odd slip."""
    keys = [level_key(text) for text in texts]
    graded = np.array([grade(key) is not None for key in keys], bool)
    filled = graded | np.array([not is_comment(text) for text in texts], bool)
    # "No", "0" and "-" are found in many columns that are not graded.
    telling = np.array([bool(grade(key)) and not key.isdigit() for key in keys], bool)
    if counts[telling].sum() <= (1 if any(key.isdigit() for key in keys) else 0):
        return False
    return is_rare(counts[filled & ~graded].sum(), counts[filled].sum())


def dipstick_order(cells: Cells, results: Results) -> list[str]:
    """The labels in order if they are a few steps such as "neg", "trace", 30 and ">300"."""
    steps = np.flatnonzero(results.reading == Reading.NUMBER)
    worded = np.flatnonzero(np.isin(results.reading, (Reading.ODD, Reading.UNDETECTED)))
    if len(steps) > _MOST_STEPS or len(worded) > _MOST_STEPS or (cells.counts[steps] == 1).all():
        return []
    words = {text: grade(level_key(text)) for text in cells.texts.take(worded).to_pylist()}
    if not all(rank is not None and rank < 1 for rank in words.values()):
        return []
    side = np.array([0, -1, -1, 1, 1])[results.comparator[steps]]
    numbers = cells.texts.take(steps[np.lexsort((side, results.number[steps]))]).to_pylist()
    return [*sorted(words, key=lambda text: words[text] or 0), *numbers]


def fill_levels(column: Column, settings: Settings, order: Sequence[str] = ()) -> None:
    """Give `column` its levels, each under its commonest spelling. `order` is a stated order."""
    cells = column.written()
    texts = cells.texts.to_pylist()
    graded = not order and are_graded(texts, cells.counts)
    keys: list[str | float | None] = [
        grade(level_key(text)) if graded else level_key(text) for text in texts
    ]
    comment = _comments(column.name, texts, settings) & ~cells.blank
    if graded:
        comment &= np.array([key is None for key in keys], bool)
    odd = np.array([key is None for key in keys], bool) & ~comment & ~cells.blank
    present = ~(cells.blank | comment | odd)

    spelling: dict[str | float | None, str] = {}
    for cell in sorted(np.flatnonzero(present), key=lambda i: (-cells.counts[i], texts[i])):
        spelling.setdefault(keys[cell], " ".join(texts[cell].split()))
    ranked = [level_key(label) for label in order] or next(
        (list(words) for words in _ORDERED_WORDS if set(words) == set(spelling)), []
    )
    place = {key: rank for rank, key in enumerate(ranked)}
    levels = sorted(spelling, key=lambda key: (place.get(str(key), len(place)), key))
    code = {key: position for position, key in enumerate(levels)}
    codes = np.array([code[key] if ok else -1 for key, ok in zip(keys, present, strict=True)], int)
    labels = pd.Index([spelling[key] for key in levels], dtype="str")

    column.kind = "category"
    column.values = pd.Series(
        pd.Categorical.from_codes(codes[cells.codes], labels, ordered=graded or bool(ranked))
    )
    written = cells.written.to_pylist()
    respelt = [
        ok and spelling[key] != text for key, text, ok in zip(keys, written, present, strict=True)
    ]
    column.log("spelling of a level unified", np.array(respelt, bool))
    column.log(COMMENT_AS_MISSING, comment)
    note_unreadable(column, odd, "grade")


def _comments(name: str, texts: list[str], settings: Settings) -> np.ndarray:
    if _ABOUT_THE_SPECIMEN & set(name_words(name)):  # "Haemolysed" is this column's result.
        return np.array([is_comment(text) and len(text) < 5 for text in texts], bool)
    comment = np.array([is_comment(text) for text in texts], bool)
    sodium = np.array([fold(text) == "na" for text in texts], bool)
    if sodium.any():
        others = sum(settings.is_analyte(text) for text in texts if fold(text) != "na")
        if names_a_test(name) or others >= 2:
            comment &= ~sodium
    return comment


def match_levels(values: pd.Series, levels: Sequence[object]) -> pd.Series:
    """Recode labels to known levels, whatever their spelling.

    Parameters
    ----------
    values : pandas.Series
        A column of new rows.
    levels : sequence
        The levels that a model was trained on.

    Returns
    -------
    pandas.Series
        A categorical with exactly those levels. A label that matches none is missing.
    """
    codes, labels = pd.factorize(values)
    recoded = np.array([*level_codes(labels, levels), -1])
    matched = pd.Categorical.from_codes(recoded[codes], list(levels))
    return pd.Series(matched, index=values.index, name=values.name)


def level_codes(labels: Iterable[object], levels: Sequence[object]) -> list[int]:
    """Each label's position among the levels, or -1."""
    known = {level_key(level): code for code, level in enumerate(levels)}
    by_grade = {grade(key): code for key, code in known.items()}
    if None in by_grade or len(by_grade) < len(known):
        by_grade = {}
    yes, no = POSITIVE & known.keys(), NEGATIVE & known.keys()
    if len(yes) == len(no) == 1:
        # Beside a third level, a 1 may be a code or a grade.
        spare = {"0", "1", "+", "-"} if len(known) > 2 else set()
        for words, (level,) in ((POSITIVE, yes), (NEGATIVE, no)):
            known = dict.fromkeys(words - spare, known[level]) | known
    return [known.get(key, by_grade.get(grade(key), -1)) for key in map(level_key, labels)]
