"""Opening a table for a model: finding its columns, patients and outcomes."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, did_you_mean
from labimbalance.tables._formats import load
from labimbalance.tables._grid import Grid
from labimbalance.tables._layout import HEAD_ROWS, SHORT_ROW, find_layout
from labimbalance.tables._names import (
    find_name,
    name_words,
    names_a_patient,
    names_an_episode,
    tidy_name,
)
from labimbalance.tables._outcome import REASONS, read_known_labels, read_outcome
from labimbalance.tables._patients import identifier_codes
from labimbalance.tables._reader import TableLike, open_frame, read_table
from labimbalance.tables._rules import ReadingRules
from labimbalance.tables._settings import Settings
from labimbalance.tables._sources import Source, as_cells, as_source, read_columns
from labimbalance.tables._table import LabTable
from labimbalance.tables._tidy import name_columns
from labimbalance.tables._units import split_unit, unit_key

PatientId = str | Literal[False] | None


@dataclass(frozen=True)
class NewTable:
    """A table's cells as written. Their kinds come from training, and not from these rows."""

    rules: ReadingRules
    settings: Settings
    table: LabTable
    sources: dict[str, Source]
    units: dict[str, str]

    @classmethod
    def open(
        cls,
        source: TableLike,
        rules: ReadingRules,
        *,
        sheet: str | int | None = None,
        header: int | bool | None = None,
        separator: str | None = None,
        encoding: str | None = None,
        decimal: str | None = None,
    ) -> "NewTable":
        content: Any = source
        name = None
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            is_wanted = partial(_has_the_predictors, rules=rules)
            content = load(path, sheet, separator, encoding or rules.encoding, is_wanted)
            name = path.name
        if isinstance(content, Grid):
            table, names, units, sources = _open_grid(content, str(name), header, rules)
        elif isinstance(content, pd.DataFrame):
            table, names, units, sources = open_frame(content, name)
        else:
            table, names, units, sources = _reopen(read_table(content))
            decimal = decimal or table._settings.decimal
        named = name_columns(table, names, units, sources, keep_empty_rows=True)
        return cls(rules, rules.settings(decimal), table, *named)

    @property
    def index(self) -> pd.Index:
        return self.table._index

    @property
    def source(self) -> str | None:
        return self.table.source

    @property
    def simulated(self) -> bool:
        return self.table.simulated

    @property
    def is_short(self) -> np.ndarray:
        """Which rows were written with fewer cells than the header."""
        short = np.zeros(len(self.index), bool)
        for edit in self.table._edits:
            if edit.what == SHORT_ROW and edit.source_rows is not None:
                short |= np.isin(np.asarray(self.table._source_rows), edit.source_rows)
        return short

    def unit_of(self, heading: str) -> str | None:
        return self.units[heading] or split_unit(heading)[1]

    def find(self, name: str) -> str | None:
        """The heading of a training column, in any case, spacing or stated unit."""
        if name in self.sources and f"{name} (2)" not in self.sources:
            return name
        # A heading that had a column of its own in training stands for no other.
        others = set(self.rules.headings) - {name}
        taken = {_words(each) for each in others} - {_words(name)}
        free = [h for h in self.sources if h not in others and _words(h) not in taken]
        for key in (_words, _stem, self._declared_as):
            found = [heading for heading in free if key(heading) == key(name)]
            found += [f"{heading} (2)" for heading in found if f"{heading} (2)" in free]
            if len(found) > 1 and (unit := split_unit(name)[1]) and key is not _words:
                found = [h for h in found if same_unit(self.unit_of(h) or "", unit)] or found
            if len(found) > 1:
                raise InputError(
                    f"The model's column '{name}' could be any of {found}. Keep only one of them."
                )
            if found:
                return found[0]
        return None

    def find_all(self, names: Iterable[str]) -> list[str]:
        found = {name: self.find(name) for name in names}
        if absent := [name for name, heading in found.items() if heading is None]:
            spare = [heading for heading in self.sources if heading not in self.rules.headings]
            raise InputError(
                f"The model needs the column{'s' * (len(absent) > 1)} "
                f"{', '.join(map(repr, absent))}, which {self._title()} lacks."
                f"{did_you_mean(absent[0], spare)} Add or rename each one; a test that was not "
                "done may be left empty."
            )
        headings = [str(heading) for heading in found.values()]
        for heading in headings if len(set(headings)) < len(headings) else ():
            if len(rivals := [name for name in found if found[name] == heading]) > 1:
                raise InputError(
                    f"The model needs each of {rivals}, but {self._title()} has only '{heading}'. "
                    "Give each its own column, named as in training."
                )
        return headings

    def patient_column(self, given: PatientId = None) -> str | None:
        """The heading that `given` names; else training's id, or one that is named like an id."""
        if isinstance(given, str):
            return find_name(given, self.sources, "patient_id")
        if given is False:
            return None
        if self.rules.patient_id and (found := self.find(self.rules.patient_id)):
            return found
        predictors = {_words(column.name) for column in self.rules.columns}
        named = [h for h in self.sources if _is_an_id(h) and _words(h) not in predictors]
        return next(iter(named), None)

    def id_columns(self) -> list[str]:
        """What lets a score be traced: the patient's id, and any sample's or visit's."""
        predictors = {column.name for column in self.rules.columns}
        samples = [
            name for name in self.sources if _is_a_sample_id(name) and name not in predictors
        ]
        return list(dict.fromkeys(filter(None, [self.patient_column(), *samples])))

    def as_written(self, heading: str) -> Any:
        source = self.sources[heading]
        if isinstance(source, pd.Series):
            return source.array
        cells = as_cells(source)
        return cells.series(cells.blank).array

    def patients(self, given: PatientId = None) -> np.ndarray | None:
        """A code for each row's patient, or None without ids. A blank id is a patient alone."""
        wanted = self.rules.patient_id if given is None else given
        if wanted is False:
            return None
        levels = [name for name in self.index.names if _words(str(name)) == _words(wanted or "")]
        if levels:
            source = as_source(pd.Series(self.index.get_level_values(levels[0])))
        elif heading := self.patient_column(given):
            source = self.sources[heading]
        else:
            return None
        codes = identifier_codes(as_cells(source))
        return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)

    def outcomes(self, given: str | None = None) -> tuple[np.ndarray, dict[str, int]]:
        """Each row's class by the training rule, or -1; and the count left out for each reason."""
        rule = self.rules.outcome
        heading = find_name(given or self.find(rule.name) or rule.name, self.sources, "outcome")
        source = self.sources[heading]
        if rule.cut_off is None:
            status, labels = read_known_labels(as_cells(source), rule.labels)
        else:
            column = read_columns({heading: source}, self.units, self.settings)[0][0]
            if rule.unit and column.unit and not same_unit(rule.unit, column.unit):
                raise InputError(
                    f"The outcome '{heading}' is in {column.unit}, but its cut-off is in "
                    f"{rule.unit}. Convert it."
                )
            table = replace(self.table, data=pd.DataFrame(index=self.index))
            table._settings = self.settings
            outcome = read_outcome(table, column, rule.cut_off)
            status, labels = outcome.status, outcome.labels
        counts = {reason: int((status == each).sum()) for each, reason in REASONS.items()}
        return labels.astype(np.intp), {reason: n for reason, n in counts.items() if n}

    def _declared_as(self, heading: str) -> str:
        fields = self.settings.declared(heading)
        return f"field {fields[0].name}" if len(fields) == 1 else heading

    def _title(self) -> str:
        return f"'{self.source}'" if self.source else "the table"


def same_unit(first: str, second: str) -> bool:
    return (unit_key(first) or first) == (unit_key(second) or second)


@lru_cache(maxsize=8192)
def _words(name: str) -> str:
    # A sign can be all that tells two tests apart, as in CD4+ and CD4-.
    return "".join(name_words(name)) + name[len(name.rstrip("+-")) :] or name


def _stem(name: str) -> str:
    return _words(split_unit(name)[0])


_is_an_id = lru_cache(maxsize=8192)(names_a_patient)
_is_a_sample_id = lru_cache(maxsize=8192)(names_an_episode)


def _reopen(table: LabTable) -> tuple[LabTable, list[str], list[str], list[Source]]:
    columns = list(table.current_columns().values())
    sources = [column.cells or as_source(column.values) for column in columns]
    copy = replace(table, _edits=[], _notes=[], _index=table.data.index, _source_rows=None)
    return copy, [c.name for c in columns], [c.unit or "" for c in columns], sources


def _open_grid(
    grid: Grid, name: str, header: int | bool | None, rules: ReadingRules
) -> tuple[LabTable, list[str], list[str], list[Source]]:
    layout = find_layout(grid, _header_row(grid, rules) if header is None else header, name)
    rows = layout.rows
    if grid.lengths is not None:  # A blank line is no row, but a line of empty cells is.
        is_row = np.any([grid.filled(position) for position in range(len(grid.columns))], axis=0)
        are_known = len(grid.empty_lines) == (~is_row).sum()
        is_row[~is_row] = grid.empty_lines if are_known else any(grid.empty_lines)
        rows = rows[is_row[rows]]
    table = LabTable(
        pd.DataFrame(),
        name,
        _index=pd.RangeIndex(len(rows)),
        _source_rows=rows + 1,
        _edits=layout.edits,
    )
    sources: list[Source] = [grid.cells(position, rows) for position in range(len(grid.columns))]
    return table, layout.names, layout.units, sources


def _known_names(grid: Grid, names: Iterable[str]) -> dict[int, int]:
    """How many of these names each row near the top holds."""
    known = set(map(_stem, names))
    head = grid.rows(np.arange(min(len(grid.columns[0]), HEAD_ROWS)))
    return {
        at: len({_stem(tidy_name(text)) for text in row if not text[:1].isdigit()} & known)
        for at, row in head.items()
    }


def _has_the_predictors(grid: Grid, rules: ReadingRules) -> bool:
    counts = _known_names(grid, (column.name for column in rules.columns))
    return 2 * max(counts.values(), default=0) > len(rules.columns)


def _header_row(grid: Grid, rules: ReadingRules) -> int | bool | None:
    """A row or two of results say too little to find the header by, but its names are known."""
    counts = _known_names(grid, rules.headings)
    if any(counts.values()):
        return max(counts, key=counts.__getitem__) + 1
    return False if rules.headings[:2] == ("column_1", "column_2") else None
