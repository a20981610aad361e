"""Telling apart the specimens and quantities that an export holds under one test name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._core.labels import fold
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import tidy_name
from labimbalance.tables.cells.units import same_unit, unit_key
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.cells.written import Written
from labimbalance.tables.reshape._columns import gathered
from labimbalance.tables.reshape.parts.specimens import is_another_fluid, is_from_blood
from labimbalance.tables.rules.settings import Settings

# No change of unit or of patients moves a median so far beyond another unit's usual results.
TIMES_APART = 5
_TIMES_ALIKE = 1.25


@dataclass(frozen=True)
class Labels:
    """Rows by meaning: row `i` has `keys[codes[i]]`, mostly written `names[codes[i]]`."""

    codes: np.ndarray
    keys: list[str]
    names: list[str]

    @classmethod
    def of(cls, cells: Cells, key: Callable[[str], str] = fold) -> "Labels":
        texts = [tidy_name(text) for text in cells.texts.to_pylist()]
        of_cell, keys = pd.factorize(np.array([key(text) for text in texts], object))
        by_count = sorted(zip(cells.counts, texts, of_cell, strict=True))
        names = {code: text for _, text, code in by_count}
        return cls(
            gathered(of_cell.astype(np.min_scalar_type(len(keys))), cells.codes),
            list(keys),
            [names[code] for code in range(len(keys))],
        )

    def groups(self, rows: np.ndarray) -> dict[int, np.ndarray]:
        """These rows by their label, the commonest first."""
        codes = self.codes.take(rows)
        if len(codes) and codes.min() == codes.max():
            return {int(codes[0]): rows}
        counts = np.bincount(codes)
        present = sorted(
            np.flatnonzero(counts).tolist(), key=lambda code: (-counts[code], self.keys[code])
        )
        return {code: rows[codes == code] for code in present}


class Part(NamedTuple):
    """The rows of one new column, and what sets them apart from the rest of their test."""

    rows: np.ndarray
    marks: tuple[str, ...] = ()

    def name(self, test: str) -> str:
        return " ".join([test, *(f"({mark})" for mark in self.marks)])

    def divided(self, groups: list[tuple[str, np.ndarray]]) -> list["Part"]:
        return [Part(rows, (*self.marks, mark) if mark else self.marks) for mark, rows in groups]


def by_specimen(part: Part, specimens: Labels, numbers: np.ndarray, is_analyte: bool) -> list[Part]:
    """The test's own name is kept for blood, so that no schema takes urine for it."""
    groups = {specimens.keys[code]: rows for code, rows in specimens.groups(part.rows).items()}
    names = dict(zip(specimens.keys, specimens.names, strict=True)) | {"": "no specimen"}
    blood = [key for key in groups if is_from_blood(key)]
    if (
        blood
        and set(groups) == {"", blood[0]}
        and _within(numbers[groups[""]], numbers[groups[blood[0]]], _TIMES_ALIKE)
    ):
        return [part]
    if len(groups) == 1 and not (is_analyte and is_another_fluid(*groups)):
        return [part]
    plain = "serum" if "serum" in blood else blood[0] if len(blood) == 1 else None if blood else ""
    return part.divided([("" if key == plain else names[key], x) for key, x in groups.items()])


def by_label(part: Part, labels: Labels) -> list[Part]:
    """By a column of test codes. Rows that have none go with the only code, if there is one."""
    groups = labels.groups(part.rows)
    if sum(bool(labels.keys[code]) for code in groups) < 2:
        return [part]
    return part.divided([(labels.names[code] or "no code", x) for code, x in groups.items()])


class Units:
    """Each result's unit, whether it stands in the result's cell or in a column of its own."""

    def __init__(self, column: Cells | None, values: Written) -> None:
        texts = [values.unit or ""] if column is None else column.texts.to_pylist()
        codes = np.zeros(len(values), np.int32) if column is None else column.codes.copy()
        for unit, cells in values.results.units.items() if values.stored is None else ():
            codes[values.cells.rows(cells)] = len(texts)
            texts.append(unit)
        written = pa.array(["" if is_comment(text) else text for text in texts], pa.string())
        #: As they are to be read: `divide` gives each unit of a test one spelling.
        self.cells = Cells(codes, written, np.zeros(len(texts), bool))
        self.labels = Labels.of(self.cells, str)

    def spellings(self, rows: np.ndarray) -> dict[str, str]:
        """Each unit of these rows as it was written, and as it is to be read."""
        groups = self.labels.groups(rows)
        return {self.labels.names[code]: self.cells.text_at(x[0]) for code, x in groups.items()}

    def divide(self, part: Part, name: str, numbers: np.ndarray, settings: Settings) -> list[Part]:
        """One part for each quantity: the units that convert to one scale, with like results."""
        if len(groups := self.labels.groups(part.rows)) < 2:
            return [part]
        units = {self.labels.names[code]: rows for code, rows in groups.items()}
        unstated = units.pop("", None)
        kinds: list[list[str]] = []
        for unit in sorted(units, key=lambda unit: unit_key(unit) is None):
            rows, seen = units[unit], [each for kind in kinds for each in kind]
            same = [each for each in seen if _is_respelling(unit, each)]
            if unit_key(unit) is None:  # Only its results can say what an unknown spelling means.
                same += [x for x in seen if _within(numbers[rows], numbers[units[x]], _TIMES_ALIKE)]
            if same:
                self.cells.codes[rows] = self.cells.codes[units[same[0]][0]]
                units[same[0]] = np.concatenate([units[same[0]], rows])
                continue
            for kind in kinds:
                factor = settings.factor(name, unit, kind[0])
                if factor and _within(numbers[rows] * factor, numbers[units[kind[0]]], TIMES_APART):
                    kind.append(unit)
                    break
            else:
                kinds.append([unit])
        found = [(kind[0], np.concatenate([units[unit] for unit in kind])) for kind in kinds]
        if unstated is not None:
            (unit, rows), own = found[0], numbers[unstated]
            if len(found) == 1 and _within(own, numbers[rows], TIMES_APART):
                return [part]
            found.append(("no unit", unstated))
        return part.divided([(x, np.sort(rows)) for x, rows in found]) if found[1:] else [part]


def _is_respelling(unit: str, other: str) -> bool:
    if unit_key(unit) or unit_key(other):
        return same_unit(unit, other)
    return fold(unit).replace(" ", "") == fold(other).replace(" ", "")


def usual_range(numbers: np.ndarray) -> tuple[float, float]:
    """About the 5th and 95th percentiles."""
    ordered = np.sort(numbers)
    return ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 20]


def _within(numbers: np.ndarray, others: np.ndarray, times: float) -> bool:
    """Whether the median of these is within a factor of the usual range of the others."""
    numbers, others = (np.abs(x[np.isfinite(x) & (x != 0)]) for x in (numbers, others))
    if not (len(numbers) and len(others)):
        return True
    if len(numbers) > len(others):
        numbers, others = others, numbers
    low, high = usual_range(others)
    return bool(low / times <= np.median(numbers) <= high * times)
