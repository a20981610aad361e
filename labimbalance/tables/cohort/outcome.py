"""Deciding which rows are positive, which are negative, and which are neither."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import get_close_matches
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from labimbalance._core.labels import NEGATIVE, POSITIVE, UNDETECTED, level_key, word_set
from labimbalance._numeric.arrays import Codes, Flags, Floats, Ints
from labimbalance.errors import InputError, arg, counted, did_you_mean, listed
from labimbalance.tables.cells.distinct import Cells, as_text
from labimbalance.tables.cells.results import COMPARATORS, split_result
from labimbalance.tables.cells.units import same_unit
from labimbalance.tables.cells.words import EQUIVOCAL, is_comment
from labimbalance.tables.io.statistical.variables import Codebook
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.reading import read_as_numbers
from labimbalance.tables.rules.rule import MISSING_CODES
from labimbalance.tables.table import LabTable

Label: TypeAlias = str | float | bool

_FEWEST_ROWS_TO_NAME = 5
_MOST_LABELS = 20
_UNKNOWN_CODES = {"9", "99", "999", "-1", "-9", "-99", "-999"}
_CODES = (*MISSING_CODES, -9, -8, -7, -1, 0, 99, 888, 999, 8888, 9999, 99999)
_OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
# Values cannot tell "unbekannt" from a third diagnosis, but a pair of answers has no third.
_YES = POSITIVE | word_set("ja, oui, si, sim, tak, ano, да, 是, 阳性, positiv, positif, positivo")
_NO = NEGATIVE | word_set(
    "nein, nee, nej, non, nao, nie, ne, нет, 否, 阴性, negativ, negatif, negativo"
)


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


@dataclass(frozen=True)
class OutcomeRule:
    """Either a cut-off, or the class of each label that training saw."""

    name: str
    cut_off: str | None
    unit: str | None
    labels: dict[str, int]

    def for_rows(self, cells: Cells, kept: Flags, classes: Codes) -> "OutcomeRule":
        """The rule that a study keeps. A stray "not positive" cell may be a name, so it goes."""
        counts: Counter[str] = Counter()
        used, times = np.unique(cells.codes[kept], return_counts=True)
        for text, n_rows in zip(cells.texts.take(used).to_pylist(), times, strict=True):
            counts[level_key(text)] += n_rows
        codes = {
            key: int(classes.searchsorted(self.labels[key])) for key in counts if key in self.labels
        }
        labels = {k: code for k, code in codes.items() if counts[k] > 1 or code or k in NEGATIVE}
        return replace(self, labels=labels)

    def with_codes(self, codebook: Codebook | None) -> "OutcomeRule":
        """So that it also knows the codes behind a file's value labels."""
        keys = {level_key(x): level_key(y) for x, y in codebook.labels.items()} if codebook else {}
        codes = {code: self.labels[key] for code, key in keys.items() if key in self.labels}
        return replace(self, labels=codes | self.labels)


class Outcome(NamedTuple):
    rule: OutcomeRule
    classes: tuple[str, ...]  # The negative label and then the positive; or three or more.
    status: Ints  # A `Status` for each row.
    labels: Codes  # Each row's position in `classes`, or -1.
    cautions: list[str]


def read_outcome(column: Column, positive: object, table: LabTable) -> Outcome:
    """Infer the outcome's rule, and apply it."""
    wanted = [as_text(label).strip() for label in listed(positive)]
    cautions: list[str] = []
    if len(wanted) == 1 and (cut_off := split_result(wanted[0])) and cut_off.comparator:
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cut_off.digits):
            cause = f"{arg('positive', positive)} could be read two ways."
            raise InputError(cause, "Write it with no comma.")
        shown, side = as_text(float(cut_off.digits.replace(",", "."))), cut_off.comparator
        classes: tuple[str, ...] = _OPPOSITE[side] + shown, side + shown
        rule = OutcomeRule(column.name, classes[1], column.unit, {})
    else:
        known, classes, cautions = _classes_of_labels(column, wanted)
        rule = OutcomeRule(column.name, None, None, known)
    status, labels = apply_outcome_rule(rule, column, table)
    if rule.cut_off:
        _check_not_lost(column, status)
    if unrecognised := int((status == Status.UNRECOGNISED).sum()):
        first = table.name_row(int((status == Status.UNRECOGNISED).argmax()))
        cautions.append(
            f"In {counted(unrecognised, 'row')}, '{column.name}' is neither clearly "
            f"{classes[1]} nor clearly {classes[0]}, so they were left out."
            + (f" The first is {first}." if first.endswith("file") else "")
        )
    return Outcome(rule, classes, status, labels, cautions)


def apply_outcome_rule(rule: OutcomeRule, column: Column, table: LabTable) -> tuple[Ints, Codes]:
    """Each row's `Status`, and its class or -1."""
    if rule.cut_off:
        by_row = _by_cut_off(rule, column, table)
        return by_row, np.where(by_row <= Status.POSITIVE, by_row, -1).astype(np.intp)
    cells, known = column.written(), rule.labels
    keys = [level_key(text) for text in cells.texts.to_pylist()]
    status = {key: _set_aside(key, "+" in keys) for key in keys if key not in known}
    several = max(known.values(), default=0) > 1
    if not several:
        others = [key for key, found in status.items() if found is None]
        negatives, positives = ([k for k in known if known[k] == code] for code in (0, 1))
        status |= _class_others(positives, [*negatives, *others])
        if len(negatives) == 1:  # Then a new word could as well be another name for a case.
            new = (k for k in others if status[k] == Status.NEGATIVE and k not in _YES | _NO)
            status |= dict.fromkeys(new, Status.UNRECOGNISED)
    status |= {key: Status.NEGATIVE if several else Status(code) for key, code in known.items()}
    states = [Status.UNRECOGNISED if (found := status[key]) is None else found for key in keys]
    labels = [
        known.get(key, state if state <= Status.POSITIVE else -1)
        for key, state in zip(keys, states, strict=True)
    ]
    return np.array(states, np.int8)[cells.codes], np.array(labels, np.intp)[cells.codes]


def _set_aside(key: str, has_plus: bool = False) -> Status | None:
    if EQUIVOCAL.fullmatch(key):
        return Status.EQUIVOCAL
    return Status.UNTESTED if is_comment(key) and not (key == "-" and has_plus) else None


def _classes_of_labels(
    column: Column, wanted: list[str]
) -> tuple[dict[str, int], tuple[str, ...], list[str]]:
    """Each label's class, the names of the classes, and any cautions."""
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
            f"The outcome '{column.name}' holds measurements.",
            f"Give the assay's cut-off, as in {arg('positive', '>=1.6')}.",
            column=column.name,
        )
    for label in wanted:
        if not label or level_key(label) not in spelling:
            raise InputError(
                f"{arg('positive', label)} is not found in '{column.name}', which holds {shown}.",
                did_you_mean(label, spelling.values()),
            )
    rows = pd.Series(cells.counts).groupby(np.array(keys, object)).sum()
    if not chosen and _are_several_classes(others, rows):
        numbered = all(key.lstrip("-").isdigit() for key in others)
        ordered = sorted(others, key=int) if numbered else sorted(others)
        return (
            {key: code for code, key in enumerate(ordered)},
            (*map(spelling.__getitem__, ordered),),
            [],
        )
    if not chosen:
        chosen = [key for key in others if key in POSITIVE]
        if not set(others) <= POSITIVE | NEGATIVE:
            raise InputError(
                f"It is not certain which value of '{column.name}' is the positive one: it holds "
                f"{shown}.",
                f"Give {arg('positive', ...)} as a label, several labels or a cut-off like "
                "'>=1.6'. "
                "For three or more classes, rename those that read as a test's result.",
                column=column.name,
            )
        others = [key for key in others if key not in chosen]
    status |= dict.fromkeys(chosen, Status.POSITIVE) | _class_others(chosen, others)

    positives = [spelling[key] for key in spelling if status[key] == Status.POSITIVE]
    negatives = [spelling[key] for key in spelling if status[key] == Status.NEGATIVE]
    positive_label = " or ".join(positives) or "positive"
    # The labels are printed in reports, and a value typed once or twice may be a patient's name.
    is_stray = [
        rows[k] < _FEWEST_ROWS_TO_NAME
        for k in spelling
        if status[k] == Status.NEGATIVE and k not in NEGATIVE
    ]
    few = len(negatives) == 1 or (0 < len(negatives) <= 3 and not any(is_stray))
    classes = " or ".join(negatives) if few else f"not {positive_label}", positive_label
    known = {key: int(x) for key, x in status.items() if x is not None and x <= Status.POSITIVE}
    is_joined = len(negatives) > 1 and not {level_key(label) for label in negatives} <= NEGATIVE
    joined = (
        f"The negative class joins {len(negatives)} different values of '{column.name}'. If one "
        f"of them means that the outcome is unknown, list it in {arg('missing')} when reading."
    )
    return known, classes, [joined] * is_joined


def _are_several_classes(keys: list[str], rows: pd.Series) -> bool:
    """Whether these are diagnoses or stages, and not one test's result with some odd spellings."""
    words = {key for key in keys if not key.isdigit()}
    # Y, N and P may be diabetes, none and prediabetes. A stray third label is only a slip.
    third = [key for key in keys if key not in POSITIVE | NEGATIVE]
    is_graded_answer = (
        words & POSITIVE == {"yes"} and min(rows[third], default=0) >= _FEWEST_ROWS_TO_NAME
    )
    is_a_test = (words & POSITIVE and not is_graded_answer) or set(
        keys
    ) <= POSITIVE | NEGATIVE | _UNKNOWN_CODES
    is_measured = any(split_result(key) for key in words if not key.lstrip("-").isdigit())
    return 3 <= len(keys) <= _MOST_LABELS and not is_a_test and not is_measured


def _class_others(chosen: list[str], others: list[str]) -> dict[str, Status]:
    """Class the labels that were not named. Only a clearly different label is negative."""
    same: frozenset[str] = frozenset()
    opposite: frozenset[str] = frozenset()
    for one, other in ((_YES, _NO), (_NO, _YES)):
        if one & set(chosen) and not other & set(chosen):
            same, opposite = one, other
    paired = bool(opposite & set(others))

    def classed(key: str) -> Status:
        if key in same:
            return Status.POSITIVE
        if key in opposite or (len(others) == 1 and not same):
            return Status.NEGATIVE
        if re.fullmatch(r"-?\d+", key) and all(label.lstrip("-").isdigit() for label in chosen):
            is_pair = (paired and len(others) <= 3) or {*chosen, *others} - _UNKNOWN_CODES == {
                "1",
                "2",
            }
            unknown = is_pair and key in _UNKNOWN_CODES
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


def _by_cut_off(rule: OutcomeRule, column: Column, table: LabTable) -> Ints:
    if rule.unit and column.unit and not same_unit(rule.unit, column.unit):
        cause = (
            f"The outcome '{column.name}' is in {column.unit}, but its cut-off is in {rule.unit}."
        )
        raise InputError(cause, "Convert it.", column=column.name)
    digits = str(rule.cut_off).lstrip("<>=")
    comparator, cut_off = str(rule.cut_off).removesuffix(digits), float(digits)
    if column.kind != "number":
        column = read_as_numbers(column.name, column.written(), table.settings)
    if column.problem:
        raise table.refusal(column)
    values = column.values.to_numpy()
    if np.isnan(values).all():
        raise InputError(
            f"{arg('positive')} is a cut-off, but '{column.name}' holds no numbers.",
            "Give a label.",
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

    status[np.isnan(values)] = Status.UNTESTED
    # A 0 among Ct values, or a 999 among indices, is how some analysers write "no result".
    codes = np.isin(values, _apart(values))
    status[codes & (status == Status.POSITIVE)] = Status.UNRECOGNISED
    if (cells := column.written() if table.settings.undetected else column.cells) is not None:
        listed_as = set(map(level_key, table.settings.undetected))
        meanings = [
            Status.NEGATIVE
            if level_key(text) in listed_as and comparator[0] == "<"
            else _meaning(text, comparator)
            for text in cells.texts.to_pylist()
        ]
        by_word = np.array([-1 if found is None else found for found in meanings])[cells.codes]
        status = np.where(by_word < 0, status, by_word).astype(np.int8)
    return status


def _check_not_lost(column: Column, status: Ints) -> None:
    """One entry on a large share of the rows may be this laboratory's way to write a negative."""
    if (status >= Status.EQUIVOCAL).sum() < _FEWEST_ROWS_TO_NAME:
        return
    cells = column.written()
    lost = np.bincount(cells.codes[status >= Status.EQUIVOCAL])
    text = cells.texts[int(lost.argmax())].as_py()
    is_censored = (result := split_result(text)) and result.comparator
    if (
        lost.max() >= max(_FEWEST_ROWS_TO_NAME, (status <= Status.POSITIVE).sum() / 2)
        and not is_censored
    ):
        raise InputError(
            f"In {lost.max():,} rows '{column.name}' is {text!r}, which could mean "
            '"not detected" or no result.',
            f"Read the table with {arg('undetected', [text])} or {arg('missing', [text])}. "
            "If it is a case, give the outcome as labels.",
            column=column.name,
        )


def _apart(values: Floats) -> list[float]:
    """The usual codes for no result that are among these values, with no value near them."""
    others = values[~np.isin(values, _CODES) & np.isfinite(values)]
    if len(others) < 5:
        return []
    low, high = others.min(), others.max()
    # A few low results must not turn a great heap of zeros into cases.
    is_heap = 2 * (values == 0).sum() >= len(others) and low > high / 10
    is_far_from_zero = (np.quantile(others, 0.1) if is_heap else low) > (high - low) / 4
    is_far_from_zero &= not (is_heap and low <= 2 and (others == others.round()).all())
    return [
        code
        for code in _CODES
        if (code > 2 * high > 0) or (code < 0 <= low) or (code == 0 and is_far_from_zero)
    ]


def _meaning(text: str, comparator: str) -> Status | None:
    """What a word says, on whichever side of a cut-off the positives are. None for a number."""
    key = level_key(text)
    if split_result(text):
        return None
    if (aside := _set_aside(key)) is not None:
        return aside
    # Under the limit is negative in a Ct, but positive in a test for a deficiency.
    if (
        comparator.startswith("<")
        and key in UNDETECTED
        and not re.search("detect(ed|able)|tnd", key)
    ):
        return Status.UNRECOGNISED
    if key in NEGATIVE or key in POSITIVE:
        return Status(key in POSITIVE)
    return Status.UNRECOGNISED
