"""The choices that apply to every column of a table."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from labimbalance.errors import check_choice

CensorRule = str | Callable[[str, float], float]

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
    #: The decimal mark that the table's other columns plainly use.
    usual_decimal: str | None = None
    #: Semicolons between cells are a sign of decimal commas.
    commas_likely: bool = False
    #: In a text file every number is text, which is not worth logging.
    all_text: bool = False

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

    def converter(self, name: str) -> Callable[[str, str], float | None]:
        return lambda unit, target: None

    def is_analyte(self, name: str) -> bool:
        return False
