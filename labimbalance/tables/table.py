"""The clean table, and the account of how it differs from its source."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance._core.files import check_not_read
from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError, counted
from labimbalance.tables.cells.sources import as_source
from labimbalance.tables.io.export import write_table
from labimbalance.tables.io.raw import Origin, RawTable, name_columns
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Pivot
from labimbalance.tables.rules.reading import read_columns
from labimbalance.tables.rules.settings import Settings


@dataclass(eq=False, repr=False)
class LabTable:
    """A cleaned table with a record of its cleaning, as `read_table` gives it.

    `run_study` takes it as it is, even after you have edited its `data`.

    Attributes
    ----------
    data : pandas.DataFrame
        Results as float64, labels as categoricals, dates as datetimes, identifiers as text.
    source : str or None
        The file's name, without its folder.
    simulated : bool
        Whether the rows came from `simulate_hepatitis`.

    Examples
    --------
    >>> import pandas as pd
    >>> table = li.read_table(pd.DataFrame({"Age": [54, 61, 47], "CRP": ["<5", "12.5", "8"]}))
    >>> table.data
        Age   CRP
    0  54.0   5.0
    1  61.0  12.5
    2  47.0   8.0
    >>> table.changes
      column                             change  cells
    0    CRP         number stored as text read      3
    1    CRP  censored result read as its limit      1
    """

    data: pd.DataFrame
    source: str | None = None
    simulated: bool = False
    as_read: dict[str, Column] = field(default_factory=dict)
    origin: Origin = field(default_factory=lambda: Origin(pd.RangeIndex(0)))
    settings: Settings = field(default_factory=Settings)
    #: The tables that this one was made from, whose logs it carries on.
    earlier: tuple["LabTable", ...] = ()
    #: How it was made from a long export.
    pivot: Pivot | None = None
    #: An outcome table's columns that were not named as predictors. Most are not in `data`.
    withheld: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        columns: list[Column],
        source: str | None,
        simulated: bool,
        origin: Origin,
        settings: Settings,
        earlier: tuple["LabTable", ...],
    ) -> "LabTable":
        # Copy-on-write keeps each column's record intact if the frame is edited later.
        """Internal: the table that these columns make."""
        data = pd.concat([column.values for column in columns], axis=1, ignore_index=True)
        data = data.set_axis([column.name for column in columns], axis=1).set_axis(origin.index)
        data.attrs = {"simulated": True} if simulated else {}
        as_read = {column.name: column for column in columns}
        return cls(data, source, simulated, as_read, origin, settings, earlier)

    @cached_property
    def log(self) -> pd.DataFrame:
        """Every changed cell and dropped row. It quotes cells, so it may identify patients.

        `row` is the label in `data`, and `source_row` the row of the file, counted from 1. A
        notation that runs through a column, such as a decimal comma, is one entry with its count
        in `cells`.
        """
        parts = [table.log.assign(row=None) for table in self.earlier]
        for edit in self.origin.edits:
            count = 1 if edit.source_rows is None else len(edit.source_rows)
            originals = pa.repeat(pa.scalar(edit.original, pa.string()), count)
            parts.append(_entries(edit.column, edit.what, originals, source_rows=edit.source_rows))
        for column in self.as_read.values():
            for what, cells, rows, originals in column.changes:
                if rows is None:
                    parts.append(_entries(column.name, what, pa.nulls(1, pa.string()), cells=cells))
                    continue
                labels = self.origin.index[rows].to_flat_index().to_numpy(object)
                places = self.origin.numbers[rows] if self.origin.in_grid else None
                values = np.asarray(column.values.array[rows], object)
                parts.append(_entries(column.name, what, originals, labels, places, values))
        return pd.concat(parts or [_entries(None, "", pa.nulls(0, pa.string()))], ignore_index=True)

    @property
    def changes(self) -> pd.DataFrame:
        """The log as a count per column and change, with no cell values and no identifiers."""
        totals = [(*key, cells) for key, cells in self._totals().items()]
        summary = pd.DataFrame(totals, columns=["column", "change", "cells"])
        return summary.astype({"column": TEXT, "change": TEXT, "cells": "int64"})

    @property
    def columns(self) -> pd.DataFrame:
        """Each column's kind, stated unit and count of values, and what a schema made of it."""
        described = {
            name: (
                c.kind,
                c.unit,
                c.analyte and c.analyte.name,
                c.loinc,
                c.values.count(),
            )
            for name, c in self.current_columns().items()
        }
        headings = ["kind", "unit", "analyte", "loinc", "filled"]
        return pd.DataFrame.from_dict(described, orient="index", columns=headings)

    @property
    def problems(self) -> dict[str, str]:
        """The columns that cannot be used as they stand, each with its cause and remedy."""
        found = self.current_columns().values()
        return {column.name: str(self.refusal(column)) for column in found if column.problem}

    @property
    def cautions(self) -> list[str]:
        """What a reader of the results should know. These quote no cells."""
        found = self.current_columns().values()
        return [*self.origin.notes, *(caution for column in found for caution in column.cautions)]

    def current_columns(self) -> dict[str, Column]:
        """Internal: what is known about each column, allowing for edits made to `data` since."""
        known, settings = self._unedited(), replace(self.settings, schema=None)
        return {
            str(name): known.get(name)
            or read_columns({str(name): as_source(self.data[name])}, {}, settings)[0][0]
            for name in self.data
        }

    def withhold(self, names: Collection[str], shown: Collection[str]) -> None:
        """Internal: keep these columns from being predictors.

        They leave `data`, since nothing could mark them in a saved file or a rebuilt frame.

        Parameters
        ----------
        names : list of str
        shown : list of str
            Those that stay in `data` all the same.
        """
        self.withheld = {name: c for name, c in self.as_read.items() if name in names}
        if hidden := [name for name in self.withheld if name not in shown]:
            self.data = self.data.drop(columns=hidden)

    def with_withheld(self) -> "LabTable":
        """Internal: with the withheld columns back in `data`, if its rows can be traced."""
        if not (hidden := [name for name in self.withheld if name not in self.data]):
            return self
        known, rows = self._unedited(), self._positions_as_read()
        if next(iter(self.as_read)) not in known or not self._is_mostly(known):
            return self
        added = pd.DataFrame({name: self.withheld[name].values for name in hidden})
        added = (added if rows is None else added.iloc[rows]).set_axis(self.data.index)
        return replace(self, data=pd.concat([self.data, added], axis=1))

    def pivot_for(self, predictors: Iterable[str]) -> Pivot | None:
        """Internal: how to derive these columns again, unless they were edited since.

        Parameters
        ----------
        predictors : list of str
        """
        return self.pivot and self.pivot.for_predictors(self._unedited().keys() & set(predictors))

    def refusal(self, column: Column, ending: str = ".") -> InputError:
        """Internal: a column's problem, as the error that using it would be."""
        assert column.problem is not None
        row, found, remedy = column.problem
        where = f" in {self.name_row(row)}" if row >= 0 else ""
        cause = f"Column '{column.name}' {found}{where}."
        return InputError(cause, remedy + ending, column=column.name)

    def reopened(self) -> RawTable:
        """Internal: the cells of `data` as they were written, to be read by other rules."""
        columns = self.with_withheld().current_columns().values()
        written = ((c.name, c.unit or "", c.cells or as_source(c.values)) for c in columns)
        return name_columns(self.source, self.simulated, self.current_origin(), written, True)

    def current_origin(self) -> Origin:
        """Internal: where the rows of `data` came from, allowing for edits made since."""
        rows, origin = self._positions_as_read(), replace(self.origin, index=self.data.index)
        if origin.rows is None or not self._is_mostly(self._unedited()):
            return replace(origin, rows=None, in_grid=False)
        return origin if rows is None else replace(origin, rows=origin.rows[rows])

    def name_row(self, position: int) -> str:
        """Internal: a row of `data` as its owner would look it up."""
        if not (origin := self.current_origin()).in_grid:
            return f"row {self.data.index[position]}"
        return f"row {origin.numbers[position]} of the file"

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the cleaned `data` to a file, as `write_table` does.

        Parameters
        ----------
        path : path
            Ends in `.csv`, `.tsv` or `.xlsx`. It must not be the file that was read.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> print(table.save("clean.csv").read_text("utf-8-sig"))
        Age,CRP
        54.0,5.0
        61.0,12.5
        47.0,8.0
        """
        if Path(path).name == self.source:  # Even one that we wrote: cleaning changes cells.
            check_not_read(Path(path).expanduser())
        return write_table(self.data, path)

    def _unedited(self) -> dict[str, Column]:
        if not self.data.columns.is_unique:
            raise InputError("The table's columns must have different names.")
        rows = self._positions_as_read()
        if rows is not None and (rows < 0).any():
            return {}
        known = (self.as_read[name] for name in self.data if name in self.as_read)
        columns = (column if rows is None else column.take(rows) for column in known)
        return {c.name: c for c in columns if _same(c.values, self.data[c.name])}

    def _is_mostly(self, unedited: Collection[str]) -> bool:
        """Labels alone do not trace rows, since those may have been sorted and numbered afresh."""
        return 2 * len(unedited) > len(self.as_read.keys() & set(self.data))

    def _positions_as_read(self) -> np.ndarray | None:
        if self.data.index.equals(self.origin.index):
            return None
        if self.origin.index.is_unique:
            return self.origin.index.get_indexer(self.data.index)
        return np.full(len(self.data), -1)

    def _totals(self) -> Counter[tuple[str, str]]:
        totals: Counter[tuple[str, str]] = Counter()
        for table in self.earlier:
            totals.update(table._totals())
        for edit in self.origin.edits:
            count = 1 if edit.source_rows is None else len(edit.source_rows)
            totals[edit.column or "(whole rows)", edit.what] += count
        for column in self.as_read.values():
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
        return pd.array(pa.repeat(pa.scalar(text, pa.large_string()), size), dtype=TEXT)

    def objects(given: np.ndarray | None) -> pd.Series:
        return pd.Series(np.full(size, None) if given is None else given, dtype=object, copy=False)

    places = np.zeros(size, np.int64) if source_rows is None else source_rows.astype(np.int64)
    entries = {
        "row": objects(rows),
        "source_row": pd.arrays.IntegerArray(places, np.full(size, source_rows is None)),
        "column": repeated(column),
        "change": repeated(what),
        "original": pd.array(originals, dtype=TEXT),
        "value": objects(values),
        "cells": np.full(size, cells),
    }
    return pd.DataFrame(entries, copy=False)


def _same(first: pd.Series, second: pd.Series) -> bool:
    return first.dtype == second.dtype and first.array.equals(second.array)
