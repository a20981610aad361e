"""The columns that a formula can name, and which of them a name or an analyte means."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.labels import fold
from labimbalance._numeric.arrays import Flags
from labimbalance.formulas._indices import INDICES
from labimbalance.formulas._syntax import Fault
from labimbalance.formulas._tree import Formula
from labimbalance.tables import LabTable
from labimbalance.tables.cells.headings import heading_key, stem_key
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.field import Field
from labimbalance.tables.rules.schema import built_in

INDEX_BY_KEY = {heading_key(index.name): index for index in INDICES}
EPOCH = date(1970, 1, 1)
_MOST_LISTED = 8


class Inputs(dict[str, pd.Series]):
    """A table's `kept` rows. Each column is taken when a formula first names it."""

    def __init__(self, table: pd.DataFrame, kept: Flags) -> None:
        self._table, self._kept = table, kept

    def __missing__(self, name: str) -> pd.Series:
        return self.setdefault(name, pd.Series(_as_input(self._table[name])[self._kept], name=name))

    def frame(self, names: Iterable[str]) -> pd.DataFrame:
        arrays = {name: self[name].array for name in names}
        return pd.DataFrame(arrays, range(np.count_nonzero(self._kept)))


@dataclass(frozen=True)
class Scope:
    table: LabTable
    rows: pd.DataFrame | Inputs  # The study's rows.
    barred: dict[str, tuple[str, str]]  # Why a column cannot be used, and what to do.
    derived: dict[str, Formula] = field(default_factory=dict)
    inferred_units: dict[str, str] = field(default_factory=dict)  # Of columns that state none.

    @cached_property
    def columns(self) -> dict[str, Column]:
        return self.table.current_columns()

    def find(self, typed: str, start: int) -> str | None:
        """The column or derived predictor: as spelt, else without its unit, else by analyte."""
        names = [*self.derived, *self.columns]
        analytes = {_identity(each) for each in self.table.settings.recognised(typed)}
        has_unit = split_unit(typed)[1] is not None  # Then a column in another unit will not do.
        tests: tuple[Callable[[str], bool], ...] = (
            lambda name: name == typed,
            lambda name: fold(name) == fold(typed),
            lambda name: heading_key(name) == heading_key(typed),
            lambda name: stem_key(name) == heading_key(typed),
            lambda name: (
                not has_unit and set() < set(map(_identity, self.fields(name))) <= analytes
            ),
        )
        for test in tests:
            if len(found := list(filter(test, names))) > 1:
                raise Fault(start, f"{typed!r} could be any of {found}", "Type one in `backticks`.")
            if found:
                return found[0]
        return None

    def is_one_name(self, hyphenated: str) -> bool:
        names = [*self.derived, *self.columns, *(index.name for index in INDICES)]
        if re.fullmatch(r"\w+-\d+", hyphenated):  # CA-125 is CA125, and not calcium less 125.
            return heading_key(hyphenated) in map(stem_key, names)
        return hyphenated.casefold() in (split_unit(name)[0].casefold() for name in names)

    def fields(self, name: str) -> list[Field]:
        column = self.columns.get(name)
        return [] if column is None else self.table.settings.recognised(name, column.unit)

    def holding(self, analyte: str) -> list[str]:
        """The columns whose headings allow them to be this built-in analyte."""
        wanted = _identity(built_in().match(analyte)[0])
        return [
            name
            for name, column in self.columns.items()
            if wanted in map(_identity, [*self.fields(name), *built_in().match(name, column.unit)])
        ]

    def values(self, name: str, start: int) -> pd.Series:
        if name in self.barred:
            why, remedy = self.barred[name]
            raise Fault(start, f"'{name}' is {why}", remedy, name)
        if (column := self.columns[name]).problem:
            raise self.table.refusal(column)
        return self.rows[name]

    def unknown(self, typed: str, start: int) -> Fault:
        names = [*self.derived, *self.columns]
        meant = {each.name: each.name for each in INDICES} | {name: name for name in names}
        meant |= {split_unit(name)[0]: name for name in names}
        by_folded = {fold(spelling): name for spelling, name in meant.items()}
        close = [key for key in by_folded if re.match(rf"{re.escape(fold(typed))}\b", key)]
        if close := close or get_close_matches(fold(typed), by_folded, n=1):
            remedy = f"Did you mean `{by_folded[close[0]]}`?"
        else:
            remedy = f"A label goes in quotes. The columns are {some_of(names)}."
        return Fault(start, f"there is no column {typed!r}", remedy)


def _as_input(column: pd.Series) -> Any:
    """Numbers or a categorical. A date is a count of days, whatever its time."""
    if column.dtype.kind == "M":
        return (column.dt.tz_localize(None) - pd.Timestamp(EPOCH)).dt.days.to_numpy(np.float64)
    return column.to_numpy() if column.dtype.kind == "f" else column.astype("category").array


def some_of(names: Sequence[object]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(map(repr, names[:_MOST_LISTED])) + f" and {more:,} more" * (more > 0)


def _identity(analyte: Field) -> str:
    """A lab's own schema may give an analyte another name, but not another code."""
    return analyte.loinc or analyte.name
