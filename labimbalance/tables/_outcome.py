"""Deciding which rows are positive, which are negative, and which are neither."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import IntEnum

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, did_you_mean, listed
from labimbalance.tables._cells import Cells, as_text
from labimbalance.tables._column import Column, counted
from labimbalance.tables._numbers import fill_numbers
from labimbalance.tables._results import COMPARATORS, read_results, split_result
from labimbalance.tables._table import LabTable
from labimbalance.tables._words import EQUIVOCAL, NEGATIVE, POSITIVE, is_comment, level_key

_FEWEST_ROWS_TO_NAME = 5
_MOST_LABELS = 20
_UNKNOWN_CODES = {"9", "99", "999", "-9", "-99", "-999"}
_OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">="}


class Status(IntEnum):
    NEGATIVE = 0
    POSITIVE = 1
    UNTESTED = 2
    EQUIVOCAL = 3
    UNRECOGNISED = 4


REASONS = {
    Status.UNTESTED: "untested",
    Status.EQUIVOCAL: "equivocal",
    Status.UNRECOGNISED: "outcome not recognised",
}


@dataclass
class Outcome:
    #: A `Status` for each row.
    status: np.ndarray
    positive_label: str
    negative_label: str
    cautions: list[str] = field(default_factory=list)
    #: With three or more classes: their names, and each row's position among them.
    several: tuple[tuple[str, ...], np.ndarray] | None = None
    by_cut_off: bool = False

    @property
    def classes(self) -> tuple[str, ...]:
        return self.several[0] if self.several else (self.negative_label, self.positive_label)

    @property
    def labels(self) -> np.ndarray:
        """Each row's position in `classes`, or -1."""
        if self.several:
            return self.several[1]
        return np.where(self.status <= Status.POSITIVE, self.status, -1)


def read_outcome(table: LabTable, column: Column, positive: object) -> Outcome:
    wanted = [as_text(label).strip() for label in listed(positive)]
    if len(wanted) == 1 and (cut_off := split_result(wanted[0])) and cut_off.comparator:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cut_off.digits):
            raise InputError(
                f"positive={positive!r} could be read two ways. Write it with no comma."
            )
        outcome = _by_cut_off(table, column, cut_off.comparator, cut_off.digits.replace(",", "."))
    else:
        outcome = _by_label(column, wanted)
    if unrecognised := int((outcome.status == Status.UNRECOGNISED).sum()):
        first = table.name_row(int((outcome.status == Status.UNRECOGNISED).argmax()))
        outcome.cautions.append(
            f"In {counted(unrecognised, 'row')}, '{column.name}' is neither clearly "
            f"{outcome.positive_label} nor clearly {outcome.negative_label}, so they were left out."
            + (f" The first is {first}." if first.endswith("file") else "")
        )
    return outcome


def read_known_labels(cells: Cells, known: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's `Status` and class (or -1), given the class of each label seen in training."""
    keys = [level_key(text) for text in cells.texts.to_pylist()]
    status = {key: _set_aside(key, "+" in keys) for key in keys if key not in known}
    several = max(known.values()) > 1
    if not several:
        others = [key for key, found in status.items() if found is None]
        negatives, positives = ([k for k in known if known[k] == code] for code in (0, 1))
        status |= _class_others(positives, [*negatives, *others])
    status |= {key: Status.NEGATIVE if several else Status(code) for key, code in known.items()}
    states = [Status.UNRECOGNISED if (found := status[key]) is None else found for key in keys]
    labels = [
        known.get(key, state if state <= Status.POSITIVE else -1)
        for key, state in zip(keys, states, strict=True)
    ]
    return np.array(states)[cells.codes], np.array(labels)[cells.codes]


def _set_aside(key: str, has_plus: bool = False) -> Status | None:
    if EQUIVOCAL.fullmatch(key):
        return Status.EQUIVOCAL
    return Status.UNTESTED if is_comment(key) and not (key == "-" and has_plus) else None


def _by_label(column: Column, wanted: list[str]) -> Outcome:
    cells = column.written()
    texts = cells.texts.to_pylist()
    keys = [level_key(text) for text in texts]
    spelling: dict[str, str] = {}
    for cell in np.argsort(-cells.counts, kind="stable"):
        numeric = keys[cell].lstrip("-").isdigit() and not texts[cell].isalpha()
        spelling.setdefault(keys[cell], keys[cell] if numeric else " ".join(texts[cell].split()))
    chosen = list(dict.fromkeys(level_key(label) for label in wanted))
    status = {key: _set_aside(key, "+" in spelling) for key in spelling if key not in chosen}
    others = [key for key, found in status.items() if found is None]
    shown = ", ".join(repr(spelling[key]) for key in [*spelling][:8] if key) or "nothing"

    if sum(bool(split_result(key)) for key in others) > _MOST_LABELS:
        raise InputError(
            f"The outcome '{column.name}' holds measurements. Give the assay's cut-off, as in "
            "positive='>=1.6'."
        )
    for label in wanted:
        if not label or level_key(label) not in spelling:
            raise InputError(
                f"positive={label!r} is not found in '{column.name}', which holds {shown}."
                f"{did_you_mean(label, spelling.values())}"
            )
    if not chosen and _are_several_classes(others):
        numbered = all(key.lstrip("-").isdigit() for key in others)
        ordered = sorted(others, key=int) if numbered else sorted(others)
        labels = np.array([ordered.index(key) if key in ordered else -1 for key in keys])
        states = np.array([status[key] or Status.NEGATIVE for key in keys], np.int8)
        classes = tuple(spelling[key] for key in ordered)
        return Outcome(states[cells.codes], "", "", several=(classes, labels[cells.codes]))
    if not chosen:
        chosen = [key for key in others if key in POSITIVE]
        if not set(others) <= POSITIVE | NEGATIVE:
            raise InputError(
                f"It is not certain which value of '{column.name}' is the positive one: it holds "
                f"{shown}. Give positive= as a label, several labels or a cut-off like '>=1.6'."
            )
        others = [key for key in others if key not in chosen]
    status |= dict.fromkeys(chosen, Status.POSITIVE) | _class_others(chosen, others)

    positives = [spelling[key] for key in spelling if status[key] == Status.POSITIVE]
    negatives = [spelling[key] for key in spelling if status[key] == Status.NEGATIVE]
    positive_label = " or ".join(positives) or "positive"
    # The labels are printed in reports, and a value typed once or twice may be a patient's name.
    rows = pd.Series(cells.counts).groupby(np.array(keys, object)).sum()
    is_stray = [
        rows[k] < _FEWEST_ROWS_TO_NAME
        for k in spelling
        if status[k] == Status.NEGATIVE and k not in NEGATIVE
    ]
    few = len(negatives) == 1 or (0 < len(negatives) <= 3 and not any(is_stray))
    outcome = Outcome(
        np.array([status[key] for key in keys], np.int8)[cells.codes],
        positive_label,
        " or ".join(negatives) if few else f"not {positive_label}",
    )
    if len(negatives) > 1 and not {level_key(label) for label in negatives} <= NEGATIVE:
        outcome.cautions.append(
            f"The negative class joins {len(negatives)} different values of '{column.name}'."
        )
    return outcome


def _are_several_classes(keys: list[str]) -> bool:
    """Whether these are diagnoses or stages, and not one test's result with some odd spellings."""
    words = {key for key in keys if not key.isdigit()}
    is_a_test = words & POSITIVE or set(keys) <= POSITIVE | NEGATIVE | _UNKNOWN_CODES
    is_measured = any(split_result(key) for key in words if not key.lstrip("-").isdigit())
    return 3 <= len(keys) <= _MOST_LABELS and not is_a_test and not is_measured


def _class_others(chosen: list[str], others: list[str]) -> dict[str, Status]:
    """Class the labels that were not named. Only a clearly different label is negative."""
    same: frozenset[str] = frozenset()
    opposite: frozenset[str] = frozenset()
    for one, other in ((POSITIVE, NEGATIVE), (NEGATIVE, POSITIVE)):
        if one & set(chosen) and not other & set(chosen):
            same, opposite = one, other
    paired = bool(opposite & set(others))

    def classed(key: str) -> Status:
        if key in same:
            return Status.POSITIVE
        if key in opposite or (len(others) == 1 and not same):
            return Status.NEGATIVE
        if re.fullmatch(r"-?\d+", key) and all(label.lstrip("-").isdigit() for label in chosen):
            unknown = paired and key in _UNKNOWN_CODES and len(others) <= 3
            return Status.UNRECOGNISED if unknown else Status.NEGATIVE
        if paired or any(_resembles(key, label) for label in chosen):
            return Status.UNRECOGNISED
        return Status.NEGATIVE

    return {key: classed(key) for key in others}


def _resembles(key: str, label: str) -> bool:
    """Whether `key` may be `label` mistyped or annotated, as "positve" and "positive (x2)" are."""
    if re.search(r"\b(no|not|non|never|free|negative|without|absent|excluded)\b", key):
        return False
    if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", key):
        return True
    # "Hepatitis B" and "Hepatitis C", or "symptomatic" and "asymptomatic", differ on purpose.
    marks = [re.findall(r"\d+|\b\w{1,3}\b", text) for text in (key, label)]
    slips = max((Counter(key) - Counter(label)).total(), (Counter(label) - Counter(key)).total())
    close = key[0] == label[0] and slips <= 1 and get_close_matches(key, [label], cutoff=0.8)
    return marks[0] == marks[1] and bool(close)


def _by_cut_off(table: LabTable, column: Column, comparator: str, digits: str) -> Outcome:
    cut_off = float(digits)
    cells = column.cells
    if column.kind != "number":
        cells = column.written()
        column = replace(column, changes=[], cautions=[], problem=None)
        fill_numbers(column, read_results(cells), table._settings)
    if column.problem:
        raise InputError(f"{table.explain(column)}.")
    values = column.values.to_numpy()
    if np.isnan(values).all():
        raise InputError(
            f"positive is a cut-off, but '{column.name}' holds no numbers. Give a label."
        )

    # A censored result is a range, which is classed only if both of its ends agree.
    low, high = values.copy(), values.copy()
    if column.censoring:
        codes, comparators, limits = column.censoring
        written, low, high = np.array(COMPARATORS)[comparators[codes]], limits[codes], limits[codes]
        low[np.isin(written, ("<", "<="))], high[np.isin(written, (">", ">="))] = -np.inf, np.inf
        high = np.where(written == "<", np.nextafter(high, -np.inf), high)
        low = np.where(written == ">", np.nextafter(low, np.inf), low)
    meets = {">=": np.greater_equal, ">": np.greater, "<=": np.less_equal, "<": np.less}[comparator]
    agreed = meets(low, cut_off) == meets(high, cut_off)
    status = np.where(agreed, meets(low, cut_off), Status.EQUIVOCAL).astype(np.int8)

    unread = np.isnan(values)
    status[unread] = Status.UNTESTED
    if cells is not None and unread.any():
        worded = cells.take(np.flatnonzero(unread))
        keys = [level_key(text) for text in worded.texts.to_pylist()]
        # "Negative" is below any cut-off for a positive. "Positive" may be on either side of it.
        below = NEGATIVE if comparator.startswith(">") else ()
        found = [
            _set_aside(key) or (Status.NEGATIVE if key in below else Status.UNRECOGNISED)
            for key in keys
        ]
        status[unread] = np.array(found)[worded.codes]
    shown = as_text(cut_off)
    return Outcome(
        status, f"{comparator}{shown}", f"{_OPPOSITE[comparator]}{shown}", by_cut_off=True
    )
