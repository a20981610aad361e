"""Matching labels to known levels, whatever their spelling."""

from collections.abc import Iterable, Sequence

from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key
from labimbalance.tables.cells.grades import grade


def level_codes(labels: Iterable[object], levels: Sequence[object]) -> list[int]:
    """Each label's position among the levels, or -1."""
    known = {level_key(level): code for code, level in enumerate(levels)}
    keys = list(map(level_key, labels))
    if all(key in known or not key for key in keys):
        return [known.get(key, -1) for key in keys]
    by_grade = {grade(key): code for key, code in known.items()}
    if None in by_grade or len(by_grade) < len(known):
        by_grade = {}
    yes, no = POSITIVE & known.keys(), NEGATIVE & known.keys()
    if len(yes) == len(no) == 1:
        # Beside a third level, a 1 may be a code or a grade.
        spare = {"0", "1", "+", "-"} if len(known) > 2 else set()
        for words, (level,) in ((POSITIVE, yes), (NEGATIVE, no)):
            known = dict.fromkeys(words - spare, known[level]) | known
    return [known.get(key, by_grade.get(grade(key), -1)) for key in keys]
