"""How an export reads a row: the model's reading rules, for cells that hold numbers or labels."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._core.labels import NEGATIVE, POSITIVE, SPELLINGS, fold
from labimbalance.export.description.expressions import (
    GAP,
    Expr,
    Step,
    all_of,
    apply,
    named,
    one_if,
    when,
)
from labimbalance.scoring import ModelRecord
from labimbalance.tables.cells.grades import GRADES
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.cells.written import Written
from labimbalance.tables.cohort.screening import ABSURD
from labimbalance.tables.reshape.derivations import derivations
from labimbalance.tables.rules.apply import Applied, Remark, apply_rules
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings

NO_RESULT, UNKNOWN = -1, -2  # What a label may stand for, besides a level's position.
SPACES = "\t\n\r\xa0_"  # In a label, any run of these and of spaces counts as one space.
GRADE_MARKS = "0123456789+"
_USUAL_LABELS = (
    *SPELLINGS, *SPELLINGS.values(), *POSITIVE, *NEGATIVE, *GRADES,
    *(text for n in range(1, 6) for text in ("+" * n, f"{n}+")),
    *(f"1:{first * 2**n}" for first in (1, 10, 100) for n in range(13)),
)  # fmt: skip


@dataclass(eq=False)
class Input:
    """One column of the table that an export is given."""

    rule: ColumnRule
    unit: str | None = None
    factor: float = 1.0  # From that unit to the model's.
    codes: tuple[float, ...] = ()  # Numbers that mean no result.
    labels: dict[str, int] = field(default_factory=dict)  # Tidily spaced, and in lower case.
    #: Scoring gives any grade or titre its nearest level, but an export knows only those listed.
    #: So another label that has one of the `GRADE_MARKS` is UNKNOWN, rather than a gap.
    is_graded: bool = False
    derivation: str = ""  # How it is made from a long export.

    @property
    def name(self) -> str:
        return self.rule.name

    @cached_property
    def cell(self) -> Step:
        """The number as entered, or what the label stands for."""
        value = Expr("label" if self.rule.levels else "cell", data=self)
        value.optional = not self.rule.levels
        return named(self.name, value, stage="as entered")

    @cached_property
    def unreadable(self) -> Expr | None:
        """1 for text that scoring might read, such as <5. As a gap it would give another risk."""
        if not self.rule.levels:
            return Expr("unreadable", (self.cell,), self)
        return one_if(apply("==", self.cell, UNKNOWN)) if self.is_graded else None

    @cached_property
    def value(self) -> Step:
        cell, rule = self.cell, self.rule
        if rule.levels:
            return named(self.name, when([(apply("<", cell, 0), GAP)], cell), levels=rule.levels)
        if rule.flag:
            return named(self.name, when([(apply("==", cell, x), x) for x in rule.flag], GAP))
        result = cell
        if self.factor != 1:  # To 12 places, as scoring rounds it.
            result = cell.then("converted", apply("round", cell * self.factor))
        low, high = np.clip(rule.limits, -ABSURD, ABSURD)
        usable = [apply(">=", result, low), apply("<=", result, high)]
        usable += [apply("none_of", cell, *self.codes)] * bool(self.codes)
        return named(self.name, when([(all_of(usable), result)], GAP))

    def at(self, percentile: int) -> float:
        """A result from training, in this column's unit."""
        return self.rule.at(percentile) / self.factor

    def spellings(self, meaning: int) -> list[str]:
        return [text for text, each in self.labels.items() if each == meaning]


def inputs_of(model: ModelRecord) -> list[Input]:
    settings = model.rules.settings()
    inputs = [(_labels if rule.levels else _numbers)(rule, settings) for rule in model.reader.rules]
    derived = derivations(model.rules.pivot)
    return [replace(each, derivation=derived.get(each.name, "")) for each in inputs]


def _read(rule: ColumnRule, settings: Settings, cells: pd.Series) -> Applied:
    return next(apply_rules([rule], [Written(cells, split_unit(rule.name)[1])], settings))


def _numbers(rule: ColumnRule, settings: Settings) -> Input:
    codes = set(map(float, rule.missing_codes))
    for text in settings.for_column(rule.heading).missing:
        with suppress(ValueError):
            codes.add(float(text))
    unit, factor = rule.unit, 1.0
    if rule.written_unit and not split_unit(rule.name)[1]:
        unlimited = replace(rule, limits=(-math.inf, math.inf))
        unit = rule.written_unit
        factor = _read(unlimited, settings, pd.Series([2.0**40])).values[0] / 2.0**40
    return Input(rule, unit, float(factor), tuple(sorted(filter(math.isfinite, codes))))


def _labels(rule: ColumnRule, settings: Settings) -> Input:
    """The model's own reader says what each likely spelling means."""
    own = settings.for_column(rule.heading)
    texts = [*rule.levels, *rule.stated_order, *own.undetected, *sorted(_USUAL_LABELS)]
    texts += [*rule.gaps, *own.missing, *rule.aliases]
    texts += [fold(level).replace(" ", mark) for level in rule.levels for mark in " -"]
    texts += [f"{text}." for text in texts if text.isalpha() and len(text) <= 3]
    texts += [f"{code}.0" for code in (*rule.levels, *rule.aliases) if code.isdigit()]
    keys = list(dict.fromkeys(key for text in texts for key in _keys(text)))
    found = _read(rule, settings, pd.Series(keys, dtype=TEXT))
    is_graded = bool((found.remarks == Remark.NEAREST).any())
    labels = {
        key: NO_RESULT if np.isnan(code) else int(code)
        for key, code in zip(keys, found.values, strict=True)
        if key and (not np.isnan(code) or (is_graded and {*key} & {*GRADE_MARKS}))
    }
    return Input(rule, labels=labels, is_graded=is_graded)


def _keys(text: str) -> list[str]:
    """What an engine may make of a label. Some change the case of English letters only."""
    text = re.sub(f"[ {SPACES}]+", " ", text).strip(" ")
    cases = text.lower(), text, text.upper(), text.capitalize()
    return [re.sub("[A-Z]+", lambda letters: letters[0].lower(), each) for each in cases]
