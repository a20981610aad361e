"""How a wide table was made from a long export, so that a new export can be made into one too."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from labimbalance._core.labels import fold
from labimbalance.errors import listed
from labimbalance.tables.rules.rule import ColumnRule

#: One column, or a date column and a time column. None where there is no such time.
TimeHeadings: TypeAlias = str | tuple[str, ...] | None


def name_key(name: str) -> str:
    """One key for a test's name in any case or spacing, and with or without a final full stop."""
    return fold(name).removesuffix(".")


@dataclass(frozen=True)
class Window:
    """Offsets from a row's own time, in microseconds or in millionths of a plain number."""

    start: int | None = None
    end: int | None = None
    #: Where the search for a previous result starts, if that is before `start`.
    look_back: int | None = None
    #: The end is then the moment of prediction. Otherwise an earlier outcome cuts the window short.
    is_pair: bool = False
    in_numbers: bool = False
    #: How long after a specimen its outcome may be.
    horizon: int | None = None


@dataclass(frozen=True)
class Measurement:
    """One test, or one specimen or quantity of it, and what marks its rows in an export."""

    name: str
    test: str  # As the export writes it.
    label: str  # The test's name in a dictionary.
    specimens: tuple[str, ...] = ()
    #: For each column of codes that parted the test, this part's codes.
    codes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    #: Each unit as it was written, and as it was read.
    units: dict[str, str] = field(default_factory=dict)
    #: For results that are words, only which of them mean no result.
    rule: ColumnRule | None = None


@dataclass(frozen=True)
class Pivot:
    """It holds headings, test names, units and settings, but no patient's id or row."""

    keys: tuple[str, ...] = ()  # The patient's column, and the episode's.
    test: str = ""
    value: str = ""
    unit: str | None = None
    specimen: str | Literal[False] | None = None
    time: TimeHeadings = None
    reported: TimeHeadings | Literal[False] = None
    near: TimeHeadings = None
    outcome_time: TimeHeadings = None
    discharge_time: TimeHeadings = None
    outcome_test: Measurement | None = None
    each_specimen: bool = False
    window: Window = Window()
    timezone: str | None = None
    file_order: bool = False
    dayfirst: dict[str, bool] = field(default_factory=dict)
    measurements: tuple[Measurement, ...] = ()
    #: For each new column, the name of its measurement and of its summary.
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)

    def headings(self) -> list[str]:
        """Those of the export and its table of outcomes that have a part to play."""
        times = (self.time, self.reported, self.near, self.outcome_time, self.discharge_time)
        codes = (heading for each in self.measurements for heading in each.codes)
        named = (self.keys, self.test, self.value, self.unit, self.specimen, *times, *codes)
        return list(dict.fromkeys(heading for each in named if each for heading in listed(each)))

    def for_predictors(self, names: Collection[str]) -> "Pivot":
        """Only what makes these columns. A test keeps its other parts, to tell them apart."""
        columns = {name: made for name, made in self.columns.items() if name in names}
        used = {name for name, _ in columns.values()}
        tests = {each.test for each in self.measurements if each.name in used}
        measurements = tuple(
            each if each.name in used else replace(each, rule=None)
            for each in self.measurements
            if each.test in tests
        )
        return replace(self, measurements=measurements, columns=columns)
