"""Telling which statistics package wrote a file, and reading it with that format's library."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from labimbalance.errors import InputError, arg, how_to_install
from labimbalance.tables.io.statistical._r_files import read_r
from labimbalance.tables.io.statistical._readstat_files import read_with_readstat
from labimbalance.tables.io.statistical.variables import Dataset


class Format(NamedTuple):
    name: str
    start: bytes
    readstat_function: str = ""


R_DATA = Format("R data", rb"RD[XA][23]\r?\n|X\n\0\0\0|A\r?\n[23]\r?\n\d{6}\r?\n")
_FORMATS = (
    R_DATA,
    Format("Stata", rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01", "read_dta"),
    Format("SPSS", rb"\$FL[23]", "read_sav"),
    Format("SAS transport", rb"HEADER RECORD\*{7}", "read_xport"),
    Format("SAS", rb"\0{12}\xc2\xea\x81\x60", "read_sas7bdat"),
)


def format_of(raw: bytes) -> Format | None:
    return next((each for each in _FORMATS if re.match(each.start, raw)), None)


def read_dataset(
    kind: Format,
    raw: bytes,
    path: Path,
    sheet: str | int | None,
    encoding: str | None,
    is_wanted: Callable[[list[str]], bool] | None,
) -> Dataset:
    library = _library("rdata" if kind is R_DATA else "pyreadstat", kind, path)
    try:
        if kind is R_DATA:
            return read_r(library, raw, path.name, sheet, encoding, is_wanted)
        return read_with_readstat(library, kind.readstat_function, raw, path, encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # On a damaged file, the libraries raise errors of every type.
        raise InputError(
            f"'{path.name}' is in {kind.name} format, but cannot be read: "
            f"{str(error) or type(error).__name__}.",
            f"If its text is at fault, give {arg('encoding')}. "
            "Otherwise save the table again, alone in its file.",
        ) from error


def _library(name: str, kind: Format, path: Path) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"'{path.name}' is in {kind.name} format, which needs the {name} package.",
            how_to_install("statistics-files"),
        ) from None
