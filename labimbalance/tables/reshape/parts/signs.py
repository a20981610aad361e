"""What an export's other columns show about its tests, whatever their headings."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from labimbalance._core.labels import NEGATIVE, POSITIVE, level_key, word_set
from labimbalance.errors import InputError, arg
from labimbalance.tables.cells.headings import names_a_remark, names_a_result, names_a_test
from labimbalance.tables.cells.units import unit_key
from labimbalance.tables.reshape._columns import few_cells, find_column
from labimbalance.tables.reshape.parts.quantities import Labels, usual_range
from labimbalance.tables.rules.column import Column
from labimbalance.tables.table import LabTable

_MOST_UNITS = 500
_MOST_COMPARED = 4
_FEWEST_COMPARED = 3
_BY_CHANCE = 10  # Fewer than one test in so many.
_CODE = re.compile(r"[\w-]*\d[\w-]*|[A-Z_-]+|")
_RANGE = re.compile(r"(\d+)-(\d+)")
_FLAGS = POSITIVE | NEGATIVE | word_set("h, hh, l, ll, high, low, abnormal, normal, critical")


def unit_column(table: LabTable) -> str | None:
    return find_column(table.as_read, None, "unit", lambda name: _holds_units(table.as_read[name]))


def _holds_units(column: Column) -> bool:
    if column.kind in ("number", "date") or not (cells := few_cells(column, _MOST_UNITS)):
        return False
    # Y, S and G are units too, but a laboratory's are mostly one thing per another.
    texts = cells.texts.to_pylist()
    is_unit = [bool(re.match(r"(?![\d.,]+ ).*[/%]", x) and unit_key(x)) for x in texts]
    return 2 * cells.counts[is_unit].sum() > cells.counts[~cells.blank].sum()


def code_labels(
    column: Column, tests: dict[str, np.ndarray], numbers: np.ndarray, owner: np.ndarray
) -> Labels | None:
    """The column, if it holds test codes: each belongs to one test, and recurs among patients."""
    if column.kind == "date" or not (cells := few_cells(column, _most_labels(tests))):
        return None
    labels = Labels.of(cells)
    if not all(_CODE.fullmatch(name) and not _is_range(name) for name in labels.names):
        return None
    is_code = np.array(labels.keys) != ""
    counts = (np.bincount(labels.codes[rows], minlength=len(is_code)) for rows in tests.values())
    found = [np.flatnonzero(count * is_code) for count in counts]
    if max(map(len, found), default=0) < 2 or (np.bincount(np.concatenate(found)) > 1).any():
        return None
    if names_a_test(column.name):
        return labels
    # A reagent's lots also belong to one test each, but then most tests have several.
    if 2 * sum(len(codes) == 1 for codes in found) < len(found):
        return None
    patients = pd.Series(owner).groupby(labels.codes)
    if (patients.min() == patients.max()).to_numpy()[labels.codes].mean() > 0.5:
        return None
    if column.kind == "number":  # So do reference limits, which lie near their results.
        limits = column.values.to_numpy()
        is_near = (limits <= 10 * numbers) & (numbers <= 10 * limits) | (limits == 0)
        if is_near.sum() > 0.7 * np.isfinite(limits + numbers).sum():
            return None
    return labels


def _most_labels(tests: dict[str, np.ndarray]) -> int:
    return 5 * len(tests) + 50


def _is_range(text: str) -> bool:
    return bool((ends := _RANGE.fullmatch(text)) and int(ends[1]) < int(ends[2]))


def check_not_mixed(
    column: Column, tests: dict[str, np.ndarray], numbers: np.ndarray, owner: np.ndarray
) -> None:
    """Stop if the column parts a test's results as a specimen would, in unknown words.

    `tests` has the rows that hold numbers.
    """
    if column.kind == "date" or names_a_remark(column.name) or names_a_result(column.name):
        return
    if not (cells := few_cells(column, _most_labels(tests))):
        return
    labels = Labels.of(cells)
    words = [key for key in labels.keys if any(map(str.isalnum, key))]
    if not words or any(level_key(word) in _FLAGS for word in words if word.isalpha()):
        return
    mixed, n_flagged, totals = [], 0, np.bincount(labels.codes)
    n_compared = np.zeros(len(totals), int)
    for name, rows in tests.items():
        if len(rows) < 2 * _FEWEST_COMPARED:
            continue
        groups = list(labels.groups(rows).values())
        for at, own in enumerate(groups[1:_MOST_COMPARED], 1):
            is_few = len(own) < _FEWEST_COMPARED
            # A row or two count only under a label of their own, among few, and if very far out.
            if is_few and (len(words) > _MOST_COMPARED or totals[labels.codes[own[0]]] > len(own)):
                break
            rest = np.concatenate(groups[:at] + groups[at + 1 :])
            beyond = _widths_beyond(numbers[own], numbers[rest])
            n_compared[label := labels.codes[own[0]]] += 1
            is_apart = (beyond > 1).mean() >= 0.6 and np.ptp(numbers[own]) > 0
            if beyond.min() > 10 if is_few else is_apart:
                # A limit or a label that goes with the patient, as sex does, is no specimen.
                mixed += [(name, label)] * bool(np.isin(owner[own], owner[rest]).any())
            else:
                n_flagged += bool(beyond.min() > 0)  # A flag cuts one run of results in two.
    # Under a label such as "urgent" most tests are as usual, and one may stray by chance.
    n_apart = Counter(label for _, label in mixed)
    strays = [name for name, label in mixed if _BY_CHANCE * n_apart[label] >= n_compared[label]]
    if len(strays) > n_flagged:
        raise InputError(
            f"The results of '{strays[0]}' fall far apart according to '{column.name}', as those "
            "of different specimens do.",
            f"Give {arg('specimen', column.name)} for a column each, or {arg('specimen', False)} "
            "if they are one measurement.",
            column=column.name,
        )


def _widths_beyond(numbers: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How far each lies outside the others' usual range, in widths of that range."""
    low, high = usual_range(others)
    beyond = np.maximum(low - numbers, numbers - high) / max(high - low, 0.05 * abs(high), 1e-9)
    return np.where((numbers > 0) & (numbers < low / 5), np.inf, beyond)
