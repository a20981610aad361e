"""The clean table, and the account of how it differs from its source."""

import os
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.errors import InputError
from labimbalance.tables._column import Column, counted
from labimbalance.tables._export import write_table
from labimbalance.tables._settings import Settings
from labimbalance.tables._sources import as_source, read_columns


class Edit(NamedTuple):
    """A change to the table's layout: rows dropped, or a column dropped or renamed."""

    what: str
    column: str | None = None
    source_rows: np.ndarray | None = None
    original: str | None = None


@dataclass(eq=False, repr=False)
class LabTable:
    """A table as `read_table` returns it.

    Attributes
    ----------
    data : pandas.DataFrame
        Results as float64, labels as categoricals, dates as datetimes, identifiers as text.
    source : str or None
        The file's name, without its folder.
    simulated : bool
        Whether the rows came from `simulate_hepatitis`.
    """

    data: pd.DataFrame
    source: str | None = None
    simulated: bool = False
    _columns: dict[str, Column] = field(default_factory=dict)
    _index: pd.Index = field(default_factory=lambda: pd.RangeIndex(0))
    _source_rows: np.ndarray | None = None
    _edits: list[Edit] = field(default_factory=list)
    _notes: list[str] = field(default_factory=list)
    _settings: Settings = field(default_factory=Settings)
    _encoding: str | None = None
    #: The tables that this one was made from, whose logs it carries on.
    _earlier: tuple["LabTable", ...] = ()

    @cached_property
    def log(self) -> pd.DataFrame:
        """Every changed cell and dropped row. It quotes cells, so it may identify patients.

        `row` is the label in `data`, and `source_row` the row of the file, counted from 1. A
        notation that runs through a column, such as a decimal comma, is one entry with its count
        in `cells`.
        """
        parts = [table.log.assign(row=None) for table in self._earlier]
        for edit in self._edits:
            count = 1 if edit.source_rows is None else len(edit.source_rows)
            originals = pa.repeat(pa.scalar(edit.original, pa.string()), count)
            parts.append(_entries(edit.column, edit.what, originals, source_rows=edit.source_rows))
        for column in self._columns.values():
            for what, cells, rows, originals in column.changes:
                if rows is None:
                    parts.append(_entries(column.name, what, pa.nulls(1, pa.string()), cells=cells))
                    continue
                labels = self._index[rows].to_flat_index().to_numpy(object)
                places = None if self._source_rows is None else self._source_rows[rows]
                values = np.asarray(column.values.array[rows], object)
                parts.append(_entries(column.name, what, originals, labels, places, values))
        return pd.concat(parts or [_entries(None, "", pa.nulls(0, pa.string()))], ignore_index=True)

    @property
    def changes(self) -> pd.DataFrame:
        """The log as a count per column and change, with no cell values and no identifiers."""
        totals = [(*key, cells) for key, cells in self._totals().items()]
        summary = pd.DataFrame(totals, columns=["column", "change", "cells"])
        return summary.astype({"column": "str", "change": "str", "cells": "int64"})

    @property
    def columns(self) -> pd.DataFrame:
        """Each column's kind, stated unit and count of values, and what a schema made of it."""
        described = {
            name: (found.kind, found.unit, found.analyte, found.loinc, found.values.count())
            for name, found in self.current_columns().items()
        }
        headings = ["kind", "unit", "analyte", "loinc", "filled"]
        return pd.DataFrame.from_dict(described, orient="index", columns=headings)

    @property
    def problems(self) -> dict[str, str]:
        """The columns that cannot be used as they stand, each with its cause and remedy."""
        found = self.current_columns().values()
        return {column.name: f"{self.explain(column)}." for column in found if column.problem}

    @property
    def cautions(self) -> list[str]:
        """What a reader of the results should know. These quote no cells."""
        found = self.current_columns().values()
        return [*self._notes, *(caution for column in found for caution in column.cautions)]

    def current_columns(self) -> dict[str, Column]:
        """What is known about each column, allowing for any edits made to `data` since."""
        if not self.data.columns.is_unique:
            raise InputError("The table's columns must have different names.")
        rows = self._positions_as_read()
        current = {}
        for name, values in self.data.items():
            known = self._columns.get(name)
            if known is not None and rows is not None:
                known = known.take(rows) if (rows >= 0).all() else None
            if known is None or not _same(known.values, values):
                settings = replace(self._settings, schema=None)
                known = read_columns({str(name): as_source(values)}, {}, settings)[0][0]
            current[str(name)] = known
        return current

    def explain(self, column: Column) -> str:
        """A column's problem, as a sentence without its full stop."""
        assert column.problem is not None
        row, found, remedy = column.problem
        where = f" in {self.name_row(row)}" if row >= 0 else ""
        return f"Column '{column.name}' {found}{where}. {remedy}"

    def name_row(self, position: int) -> str:
        """A row of `data` as its owner would look it up."""
        if self._source_rows is None or self._positions_as_read() is not None:
            return f"row {self.data.index[position]}"
        return f"row {self._source_rows[position]} of the file"

    def source_rows(self) -> np.ndarray:
        """Each row's place in the file, or else in the DataFrame, counted from 1."""
        rows = self._positions_as_read()
        if self._source_rows is None or (rows is not None and (rows < 0).any()):
            return np.arange(1, len(self.data) + 1)
        return self._source_rows if rows is None else self._source_rows[rows]

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write `data` as .csv, .tsv or .xlsx. See `write_table`."""
        return write_table(self.data, path)

    def _positions_as_read(self) -> np.ndarray | None:
        if self.data.index.equals(self._index):
            return None
        if self._index.is_unique:
            return self._index.get_indexer(self.data.index)
        return np.full(len(self.data), -1)

    def _totals(self) -> Counter[tuple[str, str]]:
        totals: Counter[tuple[str, str]] = Counter()
        for table in self._earlier:
            totals.update(table._totals())
        for edit in self._edits:
            count = 1 if edit.source_rows is None else len(edit.source_rows)
            totals[edit.column or "(whole rows)", edit.what] += count
        for column in self._columns.values():
            for change in column.changes:
                totals[column.name, change.what] += change.cells
        return totals

    def _headline(self) -> str:
        origin = " (simulated)" * self.simulated + (f" from {self.source}" if self.source else "")
        rows, columns = self.data.shape
        changes = counted(sum(self._totals().values()), "change")
        return f"LabTable{origin}: {counted(rows, 'row')}, {counted(columns, 'column')}, {changes}"

    def __len__(self) -> int:
        return len(self.data)

    def __repr__(self) -> str:
        remarks = [*self.problems.values(), *self.cautions]
        return "\n".join([self._headline(), *remarks, repr(self.data.head())])

    def _repr_html_(self) -> str:
        remarks = [*self.problems.values(), *self.cautions]
        listed = "".join(f"<li>{escape(remark)}</li>" for remark in remarks)
        sections = {"Columns": self.columns.fillna(""), "Changes": self.changes}
        details = "".join(
            f"<details><summary>{title}</summary>{frame.to_html(max_rows=200)}</details>"
            for title, frame in sections.items()
            if len(frame)
        )
        preview = self.data.head().to_html(max_cols=40, na_rep="")
        return f"<div><b>{escape(self._headline())}</b><ul>{listed}</ul>{preview}{details}</div>"


def _entries(
    column: str | None,
    what: str,
    originals: pa.Array,
    rows: np.ndarray | None = None,
    source_rows: np.ndarray | None = None,
    values: np.ndarray | None = None,
    cells: int = 1,
) -> pd.DataFrame:
    """A piece of the log, with one entry for each of `originals`."""
    size = len(originals)

    def repeated(text: str | None) -> pd.api.extensions.ExtensionArray:
        return pd.array(pa.repeat(pa.scalar(text, pa.large_string()), size), dtype="str")

    def objects(given: np.ndarray | None) -> pd.Series:
        return pd.Series(np.full(size, None) if given is None else given, dtype=object, copy=False)

    places = np.zeros(size, np.int64) if source_rows is None else source_rows.astype(np.int64)
    entries = {
        "row": objects(rows),
        "source_row": pd.arrays.IntegerArray(places, np.full(size, source_rows is None)),
        "column": repeated(column),
        "change": repeated(what),
        "original": pd.array(originals, dtype="str"),
        "value": objects(values),
        "cells": np.full(size, cells),
    }
    return pd.DataFrame(entries, copy=False)


def _same(first: pd.Series, second: pd.Series) -> bool:
    return first.dtype == second.dtype and first.array.equals(second.array)


def assemble(columns: list[Column], index: pd.Index) -> pd.DataFrame:
    # Copy-on-write keeps each column's record intact if the frame is edited later.
    frame = pd.concat([column.values for column in columns], axis=1, ignore_index=True)
    return frame.set_axis([column.name for column in columns], axis=1).set_axis(index)
