"""The choices that apply to every column of a table."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from labimbalance.errors import check_choice
from labimbalance.tables.rules.field import Field
from labimbalance.tables.rules.schema import Schema, built_in

CensorRule = Literal["limit", "half", "sqrt2"] | Callable[[str, float], float]

_BELOW_LIMIT = {
    "limit": (1.0, "its limit"),
    "half": (0.5, "half its lower limit, or its upper limit"),
    "sqrt2": (1 / math.sqrt(2), "its lower limit over the root of two, or its upper limit"),
}


@dataclass(frozen=True)
class Settings:
    censored: CensorRule = "limit"
    decimal: str | None = None
    dayfirst: bool | None = None
    #: Columns to keep as text, whatever they hold.
    text: tuple[str, ...] = ()
    #: Cells that mean no result, besides the usual lab comments.
    missing: tuple[str, ...] = ()
    #: Cells that mean "not detected", such as an ND that could otherwise be "not done".
    undetected: tuple[str, ...] = ()
    schema: Schema | None = None
    #: For one column, the field whose notation its cells must first be brought out of.
    notation: Field | None = None
    #: The decimal mark that the table's other columns plainly use.
    usual_decimal: str | None = None
    #: Semicolons between cells are a sign of decimal commas.
    commas_likely: bool = False
    #: In a text file every number is text, which is not worth logging.
    all_text: bool = False
    #: For another site's table, what brings each of a model's columns to the unit that it learned.
    conversions: Mapping[str, float] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if not callable(self.censored):
            check_choice("censored", self.censored, list(_BELOW_LIMIT))
        check_choice("decimal", self.decimal, (None, ".", ","))
        check_choice("dayfirst", self.dayfirst, (None, True, False))

    @property
    def censored_as(self) -> str:
        return "the given rule says" if callable(self.censored) else _BELOW_LIMIT[self.censored][1]

    def uncensor(self, comparator: str, limit: float) -> float:
        if callable(self.censored):
            return float(self.censored(comparator, limit))
        below = comparator.startswith("<") and limit > 0
        return limit * _BELOW_LIMIT[self.censored][0] if below else limit

    def declared(self, name: str, unit: str | None = None) -> list[Field]:
        """What the user's schema says that this column may be."""
        return self.schema.match(name, unit) if self.schema else []

    def recognised(self, name: str, unit: str | None = None) -> list[Field]:
        """As `declared`, or else from the built-in panels, whose limits are never applied."""
        return self.declared(name, unit) or built_in().match(name, unit)

    def is_analyte(self, name: str) -> bool:
        return any(field.is_numeric for field in self.recognised(name))

    def factor(self, name: str, unit: str, target: str) -> float | None:
        """What converts this column's results from `unit` to `target`, if that is known."""
        for field in (*self.declared(name), *built_in().match(name)):
            if (given := field.factor(unit)) and (wanted := field.factor(target)):
                return given / wanted
        return None

    def convertible(self, name: str, unit: str | None = None) -> list[Field]:
        """The fields, declared or built in, that give this column a unit; `unit`, if stated."""
        declared = self.declared(name)
        names = (name, *(field.name for field in declared))
        known = next(filter(None, map(built_in().match, names)), [])
        fields = known + [field for field in declared if field not in known]
        return [field for field in fields if (field.factor(unit) if unit else field.unit)]

    def over(self, found: "Settings") -> "Settings":
        """These choices, with what an earlier reading found out about the table's notation."""
        return replace(
            self,
            usual_decimal=found.decimal or found.usual_decimal,
            dayfirst=found.dayfirst if self.dayfirst is None else self.dayfirst,
            commas_likely=found.commas_likely,
            all_text=found.all_text,
        )

    def for_column(self, name: str) -> "Settings":
        """These settings, with whatever the schema says of one column's notation."""
        field = next(iter(self.declared(name)), None)
        if field is None:
            return (
                replace(self, missing=self.missing + self.schema.missing) if self.schema else self
            )
        return replace(
            self,
            decimal=field.decimal or self.decimal,
            dayfirst=self.dayfirst if field.dayfirst is None else field.dayfirst,
            missing=self.missing + field.missing,
            notation=field if field.has_own_notation and name not in self.text else None,
        )
