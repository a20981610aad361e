"""The flags for an export with one row per result."""

import argparse
from argparse import Namespace
from pathlib import Path
from typing import Any

import labimbalance as li
from labimbalance.cli._flags import SEVERAL, SWITCH_OFF, given

_FLAGS = (
    *("test", "value", "unit", "specimen", "time", "reported", "episode", "tests", "outcomes"),
    *("outcome_time", "discharge_time", "predictors", "each_specimen", "near", "window"),
    *("look_back", "keep", "timezone", "file_order", "horizon"),
)
_TIMES = ("time", "reported", "outcome_time", "discharge_time", "near")


def add_pivot_options(command: argparse.ArgumentParser) -> None:
    option = command.add_argument_group(
        "an export with one row per result",
        "--outcome is a column of --outcomes or of the export, or else one of its tests. A time "
        "may be a date column and a time column.",
    ).add_argument
    time: dict[str, Any] = {"nargs": "+", "metavar": "COLUMN"}
    option("--outcomes", type=Path, metavar="FILE", help="a table with a row for each outcome")
    option("--outcome-time", **time, help="no later result is used")
    option("--no-outcome-time", dest="outcome_time", **SWITCH_OFF, help="the outcomes have none")
    option("--discharge-time", **time, help="whichever came first counts")
    option("--near", **time, help="the time that the window counts from, such as admission")
    option(
        "--window",
        type=_window,
        metavar="START,END",
        help="such as 0h,24h or --window=-30D,0D; its end is the moment of prediction",
    )
    option("--look-back", metavar="LENGTH", help="how far back a previous result may be, as 365D")
    option(
        "--keep",
        **SEVERAL,
        metavar="SUMMARY",
        help="last (default), first, nearest, previous, delta, relative-change, rate, slope, min, "
        "max, mean, count, time-since-last",
    )
    option("--each-specimen", action="store_const", const=True, help="a row for each specimen")
    option("--horizon", metavar="LENGTH", help="how long after a specimen its outcome may be")
    option("--no-horizon", dest="horizon", **SWITCH_OFF, help="however long after")
    option(
        "--predictors", **SEVERAL, metavar="COLUMN", help="other columns to use, beside age and sex"
    )
    option(
        "--tests", **SEVERAL, metavar="TEST", help="the tests to keep, or a file of codes and names"
    )
    for flag, holds in {
        "--test": "the test's name or code",
        "--value": "the result",
        "--unit": "its unit",
        "--specimen": "its specimen type",
        "--episode": "an admission's or episode's id",
    }.items():
        option(flag, metavar="COLUMN", help=holds)
    option("--no-specimen", dest="specimen", **SWITCH_OFF, help="only units part a test")
    option("--time", **time, help="when it was collected")
    option("--reported", **time, help="when it was known")
    option("--no-reported", dest="reported", **SWITCH_OFF, help="count results from collection")
    option("--timezone", metavar="ZONE", help="of times that state none, as Europe/London")
    option("--file-order", action="store_const", const=True, help="later rows are later results")


def _window(text: str) -> str | tuple[str | None, ...]:
    return tuple(part.strip() or None for part in text.split(",")) if "," in text else text


def study_table(arguments: Namespace, reading: dict[str, Any]) -> "li.LabTable":
    """The file as it is, or pivoted if it has one row per result."""
    from labimbalance.tables.cohort.screening import long_columns

    options = given(arguments, *_FLAGS)
    if not options:
        # A long export's headings would not match a schema.
        plain = {name: value for name, value in reading.items() if name != "schema"}
        table = li.read_table(arguments.file, warn=False, **plain)
        excluded = {name.casefold() for name in (*arguments.exclude, arguments.outcome)}
        columns = [c for name, c in table.as_read.items() if name.casefold() not in excluded]
        if not long_columns(columns):
            return (
                li.read_table(arguments.file, warn=False, **reading)
                if "schema" in reading
                else table
            )
    for name in (*_TIMES, "keep"):
        if options.get(name) and len(options[name]) == 1:
            (options[name],) = options[name]
    if len(tests := options.get("tests", ())) == 1 and Path(tests[0]).is_file():
        options["tests"] = Path(tests[0])
    options |= {"outcome": arguments.outcome, "patient_id": arguments.patient_id or None}
    return li.tables.pivot_results(arguments.file, **options, **reading)
