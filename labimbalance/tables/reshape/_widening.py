"""Making a training export's new columns, and the record by which they can be made again."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg
from labimbalance.tables.cells.headings import find_name, tidy_name
from labimbalance.tables.cells.sources import as_cells, in_parallel
from labimbalance.tables.io.limits import check_shape
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.reader import read_raw
from labimbalance.tables.reshape._columns import marked, shared_owners, taken
from labimbalance.tables.reshape._export import Opened
from labimbalance.tables.reshape._history import History
from labimbalance.tables.reshape._matching import Matching, none_in_time, with_own_names
from labimbalance.tables.reshape._measurements import (
    read_measurements,
    summarise_all,
    summary_columns,
)
from labimbalance.tables.reshape._moments import Moments, OutcomeTest
from labimbalance.tables.reshape._periods import DAWN
from labimbalance.tables.reshape._tests import (
    Measured,
    Test,
    Values,
    divide_tests,
    may_mean,
    name_tests,
    ranks_of,
    read_dictionary,
    rows_by_test,
)
from labimbalance.tables.reshape._times import NO_TIME
from labimbalance.tables.reshape.derivations import unit_of_time
from labimbalance.tables.reshape.parts.quantities import Labels
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Measurement, Pivot, name_key
from labimbalance.tables.rules.settings import Settings
from labimbalance.tables.table import LabTable


class Widening:
    """`spare` are the export's columns that may say more about a test, such as its specimen."""

    def __init__(
        self, export: Opened, plan: Pivot, spare: list[str], tests: Any, settings: Settings
    ) -> None:
        self._export, self._plan, self._spare = export, plan, spare
        self._tests, self._cells = read_dictionary(tests), as_cells(export.raw.sources[plan.test])
        names = map(tidy_name, self._cells.texts.to_pylist())
        self._every = list({name_key(name): name for name in names if name}.values())
        self._outcome: Measurement | None = None
        self._other_forms = np.empty(0, np.intp)
        self.settings = settings
        self.notes: list[str] = []
        self.logs: list[LabTable] = []

    def _divided(
        self, rows: np.ndarray, named: dict[str, Test], owner: np.ndarray
    ) -> tuple[Values, list[Measured], str | None]:
        """All that is learned here is learned from these rows alone."""
        values, others = Values(self._export, self._plan, rows), []
        if self._spare:
            table = self._export.take(dict.fromkeys(self._spare, rows), rows).table
            others = list(table.as_read.values())
            mark = self.settings.usual_decimal or table.settings.usual_decimal
            self.settings = replace(self.settings, usual_decimal=mark)
        measured, specimen, notes = divide_tests(
            named, values, others, self._plan.specimen, owner, self.settings
        )
        self.notes += notes
        return values, measured, specimen

    def _by_test(self, rows: np.ndarray, matching: Matching) -> dict[str, np.ndarray]:
        """Each test is spelt as it mostly was, in these rows and in those before any window."""
        labels = Labels.of(self._cells.take(rows), name_key)
        if len(self._every) < (~self._cells.blank).sum():
            results, periods = matching.results, matching.periods
            opens = np.full(max(results.owner.max(), periods.owner.max()) + 2, DAWN)
            np.maximum.at(
                opens, periods.owner[periods.owner >= 0], periods.since[periods.owner >= 0]
            )
            is_past = (results.known < opens[results.owner]) & (results.times.at != NO_TIME)
            past = Labels.of(
                self._cells.take(np.flatnonzero(is_past | marked(rows, len(is_past)))), name_key
            )
            names = dict(zip(past.keys, past.names, strict=True))
            labels = replace(labels, names=[names[key] for key in labels.keys])
        return rows_by_test(labels)

    def outcome(self, given: str) -> OutcomeTest:
        """The outcome's results. Its test's other specimens would give it away, so they go."""
        found = rows_by_test(Labels.of(self._cells, name_key))
        named = name_tests(found, self._every, self._tests, given)
        likely = [name for name in named if may_mean(given, name)]
        label = max(likely, key=len) if likely else find_name(given, named, "outcome_test", "test")
        written, rows = named[label]
        (owner,) = shared_owners(
            [taken(self._export.raw.sources[x], rows) for x in self._plan.keys]
        )
        own = {label: Test(written, np.arange(len(rows)))}
        settings = self.settings
        values, measured, specimen = self._divided(rows, own, owner)
        self.settings, self._plan = (
            settings,
            replace(self._plan, specimen=specimen or self._plan.specimen),
        )
        parts = {part.measurement.name: part for part in measured}
        name = find_name(given, {**parts, label: None}, "outcome_test", "test")
        if name not in parts and len(parts) > 1:
            raise InputError(
                f"{arg('outcome_test', given)} could mean any of {list(parts)}.",
                f"Name one, or give {arg('specimen', False)} to take specimens and codes together.",
            )
        measurement, places = parts.get(name) or measured[0]
        self._outcome = replace(measurement, name=name)
        self._other_forms = np.setdiff1d(rows[values.present], rows[places])
        return OutcomeTest(name, rows[places], ranks_of(values.cells(places)))

    def _outcome_column(self, rows: np.ndarray) -> Column:
        assert self._outcome is not None
        name, values = self._outcome.name, Values(self._export, self._plan, rows)
        source, unit = values.take(np.arange(len(rows)), self._outcome.units.values())
        raw = RawTable(None, False, Origin(pd.RangeIndex(len(rows))), {name: source}, {name: unit})
        return read_raw(raw.as_typed(), self.settings)[0][0]

    def columns(
        self,
        moments: Moments,
        usable: np.ndarray,
        keep: list[str],
        are_named: bool,
        first: list[Column],
    ) -> tuple[list[Column], Pivot]:
        """The columns that follow `first`. Only the `usable` rows have any say in them."""
        rows, matching = np.flatnonzero(usable), moments.matching
        if not len(rows):
            raise none_in_time()
        results, found = matching.results.take(rows), self._by_test(rows, matching)
        named = name_tests(found, self._every, self._tests)
        outcome = name_key(self._outcome.test) if self._outcome else None
        named = {name: test for name, test in named.items() if name_key(test.written) != outcome}
        values, measured, specimen = self._divided(rows, named, results.owner)
        if not any(len(part.rows) for part in measured):
            plan = self._plan
            raise InputError(
                f"No row in time has both a test in '{plan.test}' and a result in '{plan.value}'.",
                "Check those columns, the times and the window.",
            )
        if self._tests is None or hasattr(self._tests, "items"):  # A list names its columns.
            measured = [part for part in measured if len(part.rows)]
        check_shape(len(matching.rows), len(measured) * len(keep), "The wide table")
        numbers = self._export.raw.origin.numbers[rows]
        reads, self.settings = read_measurements(measured, values, numbers, self.settings, keep)
        self.logs += [read.log for read in reads if read.log is not None]
        history = History(results, matching.periods, moments.plan.file_order)
        summarised, notes = summarise_all(history, [read.series for read in reads])
        self.notes += notes
        size = len(rows)
        asked = _marked((test.rows for test in named.values()), size)
        is_read = _marked((read.series.rows for read in reads), size)
        pairs = list(zip(reads, summarised, strict=True))
        unused = ~_marked((read.series.rows[each.is_used] for read, each in pairs), size)
        is_outcome = _marked(
            (own for test, own in found.items() if name_key(test) == outcome), size
        )
        for why, dropped in {
            "test not named or not asked for dropped": ~asked & ~is_outcome,
            "other form of the outcome dropped": marked(self._other_forms, len(usable))[rows],
            "row with no result dropped": ~is_read & ~(is_outcome & values.present),
            "repeat result not used": unused,
        }.items():
            matching.edits += self._export.drop(why, rows[dropped & unused])
            unused = unused & ~dropped
        del history, results, values

        day = unit_of_time(moments.plan)
        made = in_parallel(
            size, partial(summary_columns, day=day, are_named=are_named), reads, summarised
        )
        sources, columns = [], list[Column]()
        for read, own in zip(reads, made, strict=True):
            sources += [(read.measurement.name, summary) for summary in own]
            columns += own.values()
        if moments.tested is not None:
            columns.append(self._outcome_column(moments.tested))
        columns = with_own_names(first, columns, self.notes)
        plan = replace(
            moments.plan,
            specimen=specimen or self._plan.specimen,
            outcome_test=self._outcome,
            measurements=tuple(read.measurement for read in reads),
            columns={column.name: source for column, source in zip(columns, sources, strict=False)},
        )
        return columns, plan


def _marked(groups: Iterable[np.ndarray], size: int) -> np.ndarray:
    marks = np.zeros(size, bool)
    for rows in groups:
        marks[rows] = True
    return marks
