"""Which rows of a long export make each new column."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.labels import level_key
from labimbalance.errors import InputError, counted, listed
from labimbalance.tables.cells.distinct import Cells, as_text
from labimbalance.tables.cells.headings import find_name, tidy_name
from labimbalance.tables.cells.results import Reading, read_results
from labimbalance.tables.cells.sources import as_cells
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.cells.written import Written
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.io.unit_columns import with_units
from labimbalance.tables.reader import read_table
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._export import Opened
from labimbalance.tables.reshape.parts.quantities import Labels, Part, Units, by_label, by_specimen
from labimbalance.tables.reshape.parts.signs import check_not_mixed, code_labels
from labimbalance.tables.reshape.parts.specimens import specimen_column, specimen_key
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Measurement, Pivot, name_key
from labimbalance.tables.rules.settings import Settings
from labimbalance.tables.table import LabTable


class Test(NamedTuple):
    written: str
    rows: np.ndarray


class Measured(NamedTuple):
    measurement: Measurement
    rows: np.ndarray  # Those that hold a result.


class Values:
    """Some of an export's results. Each array has an entry for each row."""

    def __init__(self, export: Opened, plan: Pivot, rows: np.ndarray) -> None:
        raw = export.raw
        source = taken(raw.sources[plan.value], rows)
        self._held = held = Written(source, raw.unit_of(plan.value))
        if held.stored is None:
            self._held = held = Written(held.cells, held.unit)
            is_number = held.results.reading == Reading.NUMBER
            present, words = is_number.copy(), held.cells.texts.filter(~is_number).to_pylist()
            present[~is_number] = [text == "-" or not is_comment(text) for text in words]
            self.present = held.by_row(present)
            self.numbers = held.by_row(np.where(is_number, held.results.number, np.nan))
        else:
            self.present, self.numbers = ~np.isnan(held.stored), held.stored
        units = as_cells(taken(raw.sources[plan.unit], rows)) if plan.unit else None
        self.units = Units(units, held)

    def cells(self, rows: np.ndarray) -> Cells | pd.Series:
        """As they were written. A row of -1 gives a blank."""
        return taken(self._held.source, rows)

    def typed(self, name: str, rows: np.ndarray) -> Cells:
        """With what a spreadsheet made of titres and grades undone."""
        origin = Origin(pd.RangeIndex(len(rows)))
        raw = RawTable(None, False, origin, {name: self.cells(rows)}, {name: ""})
        return as_cells((raw.as_typed() if len(rows) else raw).sources[name])

    def take(self, rows: np.ndarray, units: Iterable[str]) -> tuple[Cells | pd.Series, str]:
        """These rows' cells and their unit. If they have several `units`, the cells state them."""
        if len(stated := set(units) - {""}) < 2:
            return self.cells(rows), min(stated, default="")
        own = taken(self.units.cells, rows)
        return with_units(as_cells(self.cells(rows)), as_cells(own), np.arange(len(rows)))


def ranks_of(source: Cells | pd.Series) -> np.ndarray:
    """Equal for equal results, be they numbers or words."""
    if isinstance(source, pd.Series):
        return pd.factorize(source, sort=True)[0]
    results = read_results(source)
    is_number = results.reading == Reading.NUMBER
    words, ranks = source.texts.filter(~is_number).to_pylist(), np.zeros(len(is_number), np.intp)
    ranks[is_number] = np.unique(results.number[is_number], return_inverse=True)[1]
    ranks[~is_number] = -1 - pd.factorize(np.array([*map(level_key, words)], object), sort=True)[0]
    return ranks[source.codes]


def divide_tests(
    named: dict[str, Test],
    values: Values,
    others: list[Column],
    specimen: str | Literal[False] | None,
    owner: np.ndarray,
    settings: Settings,
) -> tuple[list[Measured], str | None, list[str]]:
    """Each test's specimens and quantities; the column of specimens; and what was done."""
    tests = {name: rows[values.present[rows]] for name, (_, rows) in named.items()}
    parts = {name: [Part(rows)] for name, rows in tests.items()}
    notes: list[str] = []

    def divide(by: str, how: Callable[[str, Part], list[Part]]) -> None:
        found = {
            name: [new for part in old for new in (how(name, part) if len(part.rows) else [part])]
            for name, old in parts.items()
        }
        if changed := [name for name in parts if len(found[name]) > len(parts[name])]:
            shown = ", ".join(map(repr, changed[:5])) + " and others" * (len(changed) > 5)
            notes.append(f"{counted(len(changed), 'test')} got a column for each {by}: {shown}.")
        parts.update(found)

    found, coded = specimen_column(others, specimen), {}
    specimens = found and Labels.of(found.written(), specimen_key)
    if found and specimens:
        divide(
            f"specimen in '{found.name}'",
            lambda name, part: by_specimen(
                part, specimens, values.numbers, settings.is_analyte(name)
            ),
        )
    others = [] if specimen is False else [column for column in others if column is not found]
    for column in others:
        if codes := code_labels(column, tests, values.numbers, owner):
            divide(f"code in '{column.name}'", partial(_by_code, codes))
            coded[column.name] = codes
    divide(
        "quantity, told by its unit",
        lambda name, part: values.units.divide(part, part.name(name), values.numbers, settings),
    )
    if others and not found:
        compared = {part.name(x): part.rows for x in parts for part in parts[x]}
        compared = {
            name: rows[np.isfinite(values.numbers[rows])] for name, rows in compared.items()
        }
        for column in others:
            check_not_mixed(column, compared, values.numbers, owner)
    measured = []
    for label, own in _with_own_names(parts).items():
        parting = {x: codes for x, codes in coded.items() if _keys(codes, tests[label])[1:]}
        for name, rows in own.items():
            measurement = Measurement(
                name,
                named[label].written,
                label,
                _keys(specimens, rows) if specimens else (),
                {heading: _keys(codes, rows) for heading, codes in parting.items()},
                values.units.spellings(rows),
            )
            measured.append(Measured(measurement, rows))
    return measured, found.name if found else None, notes


def _keys(labels: Labels, rows: np.ndarray) -> tuple[str, ...]:
    return tuple(labels.keys[code] for code in labels.groups(rows))


def _by_code(codes: Labels, _: str, part: Part) -> list[Part]:
    return by_label(part, codes)


def _with_own_names(parts: dict[str, list[Part]]) -> dict[str, dict[str, np.ndarray]]:
    """The export may already have a test called "Creatinine (Urine)"."""
    taken, columns = set(parts), {test: dict[str, np.ndarray]() for test in parts}
    for test, own in parts.items():
        for part in sorted(own, key=lambda part: bool(part.marks)):
            name = part.name(test)
            while part.marks and name in taken:
                name = f"{name} (2)"
            taken.add(name)
            columns[test][name] = part.rows
    return columns


@takes_arrow
def read_dictionary(tests: Any) -> Iterable[Any] | Mapping[Any, str] | None:
    if not isinstance(tests, str | os.PathLike | pd.DataFrame | LabTable):
        return tests
    columns = list(read_table(tests, warn=False).current_columns().values())
    if len(columns) < 2:
        raise InputError(
            "As a table, tests needs each test's code and name in its first two columns."
        )
    codes, names = (
        cells.texts.take(cells.codes).to_pylist() for cells in (c.written() for c in columns[:2])
    )
    return {code: name or code for code, name in zip(codes, names, strict=True)}


def rows_by_test(labels: Labels) -> dict[str, np.ndarray]:
    """Each test's rows, in the order in which the tests first appear."""
    order = np.argsort(labels.codes, kind="stable")
    ends = labels.codes.searchsorted(
        np.arange(len(labels.keys), dtype=labels.codes.dtype), "right", order
    )
    groups = [(rows, code) for code, rows in enumerate(np.split(order, ends)) if len(rows)]
    groups.sort(key=lambda group: group[0][0])
    return {labels.names[code]: rows for rows, code in groups if labels.keys[code]}


def name_tests(
    found: dict[str, np.ndarray],
    every: Collection[str],
    tests: Any,
    outcome_test: str | None = None,
) -> dict[str, Test]:
    """Of the tests `found`, those asked for. `every` has those of the whole export."""
    if tests is None:
        return {name: Test(name, rows) for name, rows in found.items()}
    by_key = {name_key(code): Test(code, rows) for code, rows in found.items()}
    if isinstance(tests, Mapping | pd.Series):  # A dictionary may list tests that were never run.
        given = {name_key(as_text(code)): tidy_name(name) for code, name in tests.items()}
        if not any(name_key(code) in given for code in every):
            raise InputError(
                f"No key of tests is in the export, whose tests include {[*every][:5]}."
            )
        names = {key: given[key] for key in by_key if key in given}
    else:
        for code in listed(tests):
            key = name_key(find_name(as_text(code), every, "tests", "test"))
            by_key.setdefault(key, Test(tidy_name(as_text(code)), np.empty(0, np.intp)))
        names = {
            key: by_key[key].written
            for key in (name_key(tidy_name(as_text(x))) for x in listed(tests))
        }
    is_outcome = (key for key in by_key if may_mean(outcome_test or "", key))
    names |= {key: by_key[key].written for key in is_outcome if key not in names}
    # Glucose in blood and in urine may share a name, but are never one column.
    uses = Counter(name_key(name) for name in names.values())
    return {
        name if uses[name_key(name)] == 1 else f"{name} ({by_key[key].written})": by_key[key]
        for key, name in names.items()
    }


def may_mean(given: str, test: str) -> bool:
    """Whether `given` is this test's name, or that of one of its specimens or quantities."""
    return f"{name_key(given)} (".startswith(f"{name_key(test)} (")
