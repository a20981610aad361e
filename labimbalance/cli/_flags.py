"""The flags that several commands share."""

import argparse
from argparse import Namespace
from pathlib import Path
from typing import Any

FORMATS = "CSV, TSV, xlsx, xls, ods or Parquet"
SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend"}
SWITCH_OFF: dict[str, Any] = {"action": "store_const", "const": False}
_FORMULAS = {
    "--practice": "a present rule or score to compare with, such as 'Raised ALT: ALT > 40'",
    "--derived": "an extra predictor, such as FIB-4 or 'Gap: Sodium - Chloride'",
    "--subgroups": "beside sex and age: a column, or such as '65 and over: Age >= 65'",
}
FILE_OPTIONS = ("sheet", "decimal", "separator", "encoding", "header", "hidden_rows")


def add_patient_id(command: argparse.ArgumentParser) -> None:
    option = command.add_mutually_exclusive_group().add_argument
    option("--patient-id", metavar="COLUMN", help="keeps each patient's rows together")
    option("--no-patient-id", dest="patient_id", **SWITCH_OFF, help="every row is a new patient")


def add_outcome_and_patient(command: argparse.ArgumentParser) -> None:
    command.add_argument("--outcome", metavar="COLUMN", help="if its name has changed")
    add_patient_id(command)


def add_formulas(command: argparse.ArgumentParser, *flags: str) -> None:
    option = command.add_argument_group("formulas, each written 'NAME: FORMULA'").add_argument
    for flag in flags:
        option(flag, **SEVERAL, metavar="FORMULA", help=_FORMULAS[flag])


def add_report(command: argparse.ArgumentParser, default: str) -> None:
    flags = "-o", "--report", "--output"
    command.add_argument(*flags, type=Path, metavar="PATH", help=f"default: {default}")


def add_output(command: argparse.ArgumentParser, purpose: str) -> None:
    command.add_argument("-o", "--output", type=Path, metavar="PATH", help=purpose)


def add_model_and_file(command: argparse.ArgumentParser, needs_file: bool = True) -> None:
    command.add_argument("model", type=Path, help="from 'labimbalance study --save-model'")
    command.add_argument("file", type=Path, nargs=None if needs_file else "?", help=FORMATS)
    add_file_options(command).add_argument(
        "--dayfirst", action=argparse.BooleanOptionalAction, help="01/02 is 1 February"
    )
    option = command.add_argument_group("another site's table").add_argument
    pairs: dict[str, Any] = {**SEVERAL, "type": _pair, "default": []}
    option("--columns", **pairs, metavar="THEIRS=OURS", help="the model's name for a heading")
    option("--units", **pairs, metavar="HEADING=UNIT", help="a column's unit, or a factor")
    option("--without", **SEVERAL, metavar="COLUMN", help="a test that is not done at this site")
    option = command.add_argument_group("an export with one row per result").add_argument
    option("--outcomes", type=Path, metavar="FILE", help="a table with a row for each prediction")
    option("--each-specimen", action="store_const", const=True, help="a row for each specimen")


def add_unit_check(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--no-unit-check",
        dest="check_units",
        action="store_false",
        help="accept a column whose values look as if their unit had changed",
    )


def add_required(option: Any) -> None:
    purpose = "a row that lacks any of these results is called Incomplete"
    option("--required", **SEVERAL, default=[], metavar="COLUMN", help=purpose)


def add_file_options(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("reading the file; seldom needed")
    option = group.add_argument
    option("--sheet", help="the name of the workbook's sheet")
    option("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    option("--separator", type=_separator, help="the character between cells, or 'tab'")
    option("--encoding", help="such as cp1252")
    option("--hidden-rows", choices=["keep", "drop"], help="rows that a sheet's filter hides")
    option("--header", type=int, metavar="ROW", help="the header's row, from 1")
    option("--no-header", dest="header", **SWITCH_OFF, help="the file has no header")
    return group


def _separator(text: str) -> str:
    return "\t" if text.lower() in ("tab", r"\t") else text


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _pair(text: str) -> tuple[str, str]:
    first, _, second = (part.strip() for part in text.rpartition("="))
    if not (first and second):
        raise argparse.ArgumentTypeError(f"write {text!r} like 'TGP=ALT' or 'Hb=mmol/L'")
    return first, second


def scoring_options(arguments: Namespace, *others: str) -> dict[str, Any]:
    """What `add_model_and_file` asks about the table, and any `others` that were given."""
    units = {name: _number_or_text(unit) for name, unit in arguments.units}
    site = {"columns": dict(arguments.columns), "units": units}
    reading = (*FILE_OPTIONS, "dayfirst", "without", "outcomes", "each_specimen")
    return given(arguments, *reading, *others) | site


def _number_or_text(text: str) -> str | float:
    try:
        return float(text)
    except ValueError:
        return text
