"""An opened export: which column holds what, and whose each result is, and from when."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, check_choice, counted, listed
from labimbalance.tables.cells.headings import find_name, name_words
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.io.layout import Edit
from labimbalance.tables.io.opening import open_table
from labimbalance.tables.io.raw import RawTable
from labimbalance.tables.reader import CellOptions, TableLike, read_raw, read_table, settings_of
from labimbalance.tables.reshape._columns import shared_owners, taken
from labimbalance.tables.reshape._times import DAY, NO_TIME, TimeColumns, Times, dated, read_times
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.settings import Settings
from labimbalance.tables.table import LabTable

_SAMPLED = 20_000
_REPORTING = ("report", "result", "verif", "author", "releas", "valid", "store", "final", "issue")
_NOT_REPORTING = ("disch", "death", "died", "dod", "extract", "export", "print", "outcome", "diag")
_LONGEST_WAIT = 30 * DAY


@dataclass
class Opened:
    """A table's cells. Columns are read only when needed, and a value column never as a whole."""

    raw: RawTable
    settings: Settings
    earlier: tuple[LabTable, ...] = ()
    #: For columns of dates that do not show whether the day comes first.
    dayfirst: Mapping[str, bool] = field(default_factory=dict)

    @classmethod
    def of(
        cls, source: TableLike, options: CellOptions | None = None, verbatim: Iterable[str] = ()
    ) -> "Opened":
        options = options or CellOptions()
        for name in options:
            check_choice("option", name, CellOptions.__annotations__)
        if isinstance(source, LabTable):
            source = read_table(source, warn=False, **options).with_withheld()
            opened = cls(source.reopened(), source.settings, source.earlier)
            opened.table = source
            return opened
        settings = settings_of(options)
        raw = open_table(source, options, False, verbatim=[*verbatim, *settings.text])
        text = tuple(find_name(name, raw.sources, "text") for name in settings.text)
        return cls.of_cells(raw, replace(settings, text=text))

    @classmethod
    def of_cells(cls, raw: RawTable, settings: Settings) -> "Opened":
        mark = raw.origin.separator
        return cls(raw, replace(settings, all_text=mark is not None, commas_likely=mark == ";"))

    @cached_property
    def table(self) -> LabTable:
        return self.read(self.raw.sources)

    def read(self, headings: Iterable[str]) -> LabTable:
        raw, sources = self.raw, {heading: self.raw.sources[heading] for heading in headings}
        if not sources:
            empty = pd.DataFrame(index=raw.origin.index)
            return LabTable(
                empty, raw.name, raw.simulated, {}, raw.origin, self.settings, self.earlier
            )
        columns, settings = read_raw(replace(raw, sources=dict(sources)), self.settings)
        for i, column in enumerate(columns):
            if column.problem and (name := column.name) in self.dayfirst:
                told = replace(settings, dayfirst=self.dayfirst[name])
                columns[i] = read_raw(replace(raw, sources={name: sources[name]}), told)[0][0]
        return LabTable.of(columns, raw.name, raw.simulated, raw.origin, settings, self.earlier)

    def take(self, rows: Mapping[str, np.ndarray], numbers: np.ndarray) -> "Opened":
        """Each of these columns from its own rows. The new rows are traced to `numbers`."""
        origin = self.raw.origin
        index, numbers = pd.RangeIndex(len(numbers)), origin.numbers[numbers]
        raw = replace(
            self.raw,
            origin=replace(origin, index=index, rows=numbers, edits=(), notes=()),
            sources={heading: taken(self.raw.sources[heading], x) for heading, x in rows.items()},
            altered={},
        )
        return Opened(raw, self.settings, (), self.dayfirst)

    def drop(self, why: str, rows: np.ndarray) -> list[Edit]:
        numbers = self.raw.origin.numbers[rows]
        return [Edit(why, source_rows=numbers)] if len(numbers) else []


@dataclass(frozen=True)
class Stamps:
    """The ids and times of a table of results."""

    keys: dict[str, Source]
    times: Times
    reported: Times | None
    notes: list[str]

    @classmethod
    def read(
        cls,
        table: LabTable,
        keys: dict[str, Source],
        time: TimeColumns | None,
        reported: TimeColumns | Literal[False] | None,
        reserved: Collection[str] = (),
    ) -> "Stamps":
        """`reserved` are the columns with the times of other events."""
        columns = {x: c for x, c in table.current_columns().items() if x not in reserved}
        times, notes = read_times(table, columns, time, "time")
        found = None
        if reported:
            found, assumed = read_times(table, columns, reported, "reported")
            notes += assumed
        elif reported is None and times.scale == "dates":
            found = _reporting_times(table, columns, times, next(iter(keys.values())))
        if found is not None:
            times = replace(times, other=found.at)
        return cls(keys, times, found, notes)

    def about_reports(self, rows: np.ndarray) -> list[str]:
        """What to tell a reader, given the rows that were used."""
        if self.reported is None or not (n_blank := int((self.reported.at[rows] == NO_TIME).sum())):
            return []
        blank = f"'{self.reported.name}' was blank for {counted(n_blank, 'result')}"
        return [f"{blank}, which counted as known from collection."]


def day_orders(*tables: LabTable) -> dict[str, bool]:
    rules = (column.rule for table in tables for column in table.as_read.values())
    return {rule.name: rule.dayfirst for rule in rules if rule and rule.dayfirst is not None}


def _reporting_times(
    table: LabTable, columns: dict[str, Column], times: Times, patients: Source
) -> Times | None:
    """Of the times that follow each result's collection, as its receipt and report do, the last."""
    found = []
    for name, column in dated(columns).items():
        words = name_words(name)
        if name in listed(times.headings) or any(x.startswith(_NOT_REPORTING) for x in words):
            continue
        is_named = any(word.startswith(_REPORTING) for word in words)
        if not is_named and _stays_the_same(column, times, patients):
            continue
        later = read_times(table, columns, name, "reported")[0]
        both = np.flatnonzero((later.at != NO_TIME) & (times.at != NO_TIME))
        if later.scale != "dates" or not len(both):
            continue
        both = both[:: 1 + len(both) // _SAMPLED]
        collected = times.at[both]
        wait = later.at[both] - np.where(later.no_clock[both], collected // DAY * DAY, collected)
        usual = np.median(wait)
        if (wait < 0).mean() > (0.5 if is_named else 0.1) or not (is_named or wait.any()):
            continue
        if is_named or usual <= DAY:
            found.append((usual, later))
        elif usual <= _LONGEST_WAIT:
            raise InputError(
                f"The times in '{name}' follow those in '{times.name}' by days, as a report may.",
                f"If they say when each result was known, give {arg('reported', name)}. If not, "
                f"give {arg('reported', False)}.",
                column=name,
            )
    return max(found, key=lambda pair: pair[0])[1] if found else None


def _stays_the_same(column: Column, times: Times, patients: Source) -> bool:
    """Whether it is mostly unchanged from a patient's one day to the next, as a discharge is."""
    (owner,) = shared_owners([patients])
    rows = np.flatnonzero((owner >= 0) & (owner % (1 + len(owner) // _SAMPLED) == 0))
    rows = rows[(times.at[rows] != NO_TIME) & column.values.notna().to_numpy()[rows]]
    rows = rows[np.lexsort((times.at[rows], owner[rows]))]
    codes = as_cells(taken(column.cells or column.values, rows)).codes
    moves_on = (np.diff(owner[rows]) == 0) & (np.diff(times.at[rows] // DAY) > 0)
    return bool(2 * (np.diff(codes) == 0)[moves_on].sum() > moves_on.sum())
