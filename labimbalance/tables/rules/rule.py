"""How one column is read. It is inferred from a training table, and applies to any rows."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from labimbalance._numeric.arrays import Flags

#: "time" is a date or time that stays as written, and "day count" one that is written as a number.
RuleKind = Literal["number", "category", "identifier", "date", "day count", "time", "text"]

MISSING_CODES = (-99, -999, -9999)


@dataclass(frozen=True)
class ColumnRule:
    name: str
    heading: str  # As written. A change of unit changes the name.
    kind: RuleKind = "text"
    gaps: tuple[str, ...] = ()  # Labels, such as "-", that could be a level but meant no result.
    #: From value labels: the level that each code stands for, or the number that each label does.
    aliases: dict[str, str] = field(default_factory=dict)

    levels: tuple[str, ...] = ()
    ordered: bool = False
    stated_order: tuple[str, ...] = ()  # It may have levels that no row had.

    flag: tuple[int, ...] = ()  # The only two values, such as 0 and 1.
    decimal: str | None = None  # The mark that settles 1,234.
    marks: tuple[str, ...] = ()  # The decimal marks that some cell plainly used.
    unit: str | None = None
    written_unit: str | None = None  # If a schema converts from it.
    cell_units: tuple[str, ...] = ()
    missing_codes: tuple[float, ...] = ()
    limits: tuple[float, float] = (-math.inf, math.inf)

    dayfirst: bool | None = None

    # Of a study's rows.
    typical: float = math.nan  # The median, or the position of the commonest level.
    percentiles: dict[int, float] | None = None

    @property
    def is_measured(self) -> bool:
        return self.kind == "number" and not self.flag

    def at(self, percentile: int) -> float:
        return self.percentiles[percentile] if self.percentiles else math.nan


class Refusal(NamedTuple):
    """Why no rule is safe: the cells that leave a column in doubt."""

    cells: Flags
    why: str
    remedy: str
    kind: Literal["unclear", "date"] = "unclear"


def codes_below(lowest: float) -> tuple[int, ...]:
    """The usual missing-value codes that lie far below a column's lowest result."""
    return tuple(code for code in MISSING_CODES if lowest > code / 10)


def is_rare(odd: int, filled: int) -> bool:
    """Whether so few cells are odd that they are slips, rather than a second kind of result."""
    return bool(odd <= max(1, 0.05 * filled) and 2 * odd <= filled)
