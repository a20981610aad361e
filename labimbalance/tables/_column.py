"""One column as read, with the record of what was done to it."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.tables._cells import Cells

#: "unclear" is a column of results that could not safely be read as numbers.
Kind = Literal["number", "category", "identifier", "date", "text", "unclear"]

#: R's randomForest stops at this many levels, and a column with more is rarely a true category.
MOST_LEVELS = 53


LISTED_AS_MISSING = "listed as missing"
COMMENT_AS_MISSING = "lab comment read as missing"


class Change(NamedTuple):
    """One kind of change. Without `rows`, it is a notation that runs through the column."""

    what: str
    cells: int
    rows: np.ndarray | None = None
    originals: pa.Array | None = None


class Problem(NamedTuple):
    """Why a column cannot be used as it stands. It may quote a cell, so it is not for reports."""

    row: int
    found: str
    remedy: str


class Censoring(NamedTuple):
    """Row `i` was written as `COMPARATORS[comparators[codes[i]]]` before `limits[codes[i]]`."""

    codes: np.ndarray
    comparators: np.ndarray
    limits: np.ndarray


@dataclass
class Column:
    name: str
    kind: Kind
    values: pd.Series
    #: The text that the values came from, unless they arrived as numbers or dates.
    cells: Cells | None = None
    unit: str | None = None
    analyte: str | None = None
    loinc: str | None = None
    censoring: Censoring | None = None
    changes: list[Change] = field(default_factory=list)
    #: Sentences that quote no cell, fit for a report.
    cautions: list[str] = field(default_factory=list)
    problem: Problem | None = None
    #: The unit that a schema converted from, and other units that cells stated.
    written_unit: str | None = None
    cell_units: tuple[str, ...] = ()
    #: The possible values, where a schema's limits were applied.
    limits: tuple[float, float] = (-math.inf, math.inf)

    def written(self) -> Cells:
        """The cells before any cleaning. Outcomes and patient ids are read from these."""
        return self.cells if self.cells is not None else Cells.from_values(self.values)

    def log(self, what: str, chosen: np.ndarray) -> None:
        """Record a change to every row that holds one of the chosen distinct cells."""
        self.log_each({what: chosen})

    def log_each(self, changes: dict[str, np.ndarray]) -> None:
        """As `log`, for several changes in one pass over the rows."""
        cells = self.written()
        changed = cells.rows(np.any(list(changes.values()), axis=0))
        codes = cells.codes[changed]
        for what, chosen in changes.items():
            if (mine := chosen[codes]).any():
                originals = cells.written.take(codes[mine])
                self.changes.append(Change(what, len(originals), changed[mine], originals))

    def log_throughout(self, what: str, chosen: np.ndarray) -> None:
        if chosen.any():
            self.changes.append(Change(what, int(self.written().counts[chosen].sum())))

    def refuse(self, chosen: np.ndarray, why: str, remedy: str) -> None:
        """Keep the column as text, because the chosen cells leave it in doubt."""
        cells = self.written()
        row = int(cells.rows(chosen)[0])
        self.kind = "date" if self.kind == "date" else "unclear"
        self.values = cells.series(cells.blank)
        self.changes = [change for change in self.changes if change.what == LISTED_AS_MISSING]
        self.problem = Problem(row, f"{why}, such as {cells.text_at(row)[:40]!r}", remedy)

    def take(self, rows: np.ndarray) -> "Column":
        """These rows alone. The log stays with the table that they came from."""
        problem = self.problem
        if problem:
            still_at = np.flatnonzero(rows == problem.row)
            problem = problem._replace(row=int(still_at[0]) if len(still_at) else -1)
        return replace(
            self,
            values=self.values.iloc[rows].reset_index(drop=True),
            cells=None if self.cells is None else self.cells.take(rows),
            censoring=self.censoring and self.censoring._replace(codes=self.censoring.codes[rows]),
            changes=[],
            problem=problem,
        )


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
