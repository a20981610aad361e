"""The files of SPSS, Stata and SAS."""

import io
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError
from labimbalance.tables.io import limits
from labimbalance.tables.io.statistical.variables import Dataset, Variable

_LINE = 80


def read_with_readstat(
    pyreadstat: ModuleType, function: str, raw: bytes, path: Path, encoding: str | None
) -> Dataset:
    read = getattr(pyreadstat, function)
    _, about = read(io.BytesIO(raw), metadataonly=True, encoding=encoding)
    limits.check_shape(about.number_rows or 0, about.number_columns, path.name)
    # SPSS's missing values are ordinary numbers, kept for the log. Tagged ones come as NaN.
    options = {"user_missing": True} if function == "read_sav" else {}
    frame, about = read(io.BytesIO(raw), encoding=encoding, **options)
    if function == "read_xport":
        _check_whole_transport(raw, len(frame) * sum(about.variable_storage_width.values()), path)
    labels = about.variable_value_labels
    if function == "read_sas7bdat":
        formats = _sas_formats(pyreadstat, path, encoding)
        labels = {name: formats.get(own, {}) for name, own in about.variable_to_label.items()}

    def variable(name: str) -> Variable:
        is_text = about.readstat_variable_types[name] == "string"
        return Variable(
            frame[name] if is_text else _typed(frame[name]),
            {
                c: label
                for c, label in labels.get(name, {}).items()
                if isinstance(c, str) == is_text
            },
            [(ends["lo"], ends["hi"]) for ends in about.missing_ranges.get(name, ())],
            about.variable_measure.get(name) == "ordinal",
        )

    return Dataset(list(frame), list(map(variable, frame)))


def _check_whole_transport(raw: bytes, size_of_rows: int, path: Path) -> None:
    """The format states no number of rows, but pads the last with blanks to a line of 80 bytes."""
    if raw.count(b"HEADER RECORD*******MEMB") > 1:
        raise InputError(f"'{path.name}' holds several data sets.", "Export one to each file.")
    end = raw.index(b"HEADER RECORD*******OBS") + _LINE + size_of_rows
    if len(raw) % _LINE or raw[end:].strip(b" \0"):
        raise InputError(
            f"'{path.name}' is cut short, so it cannot be read.", "Export or copy it again."
        )


def _typed(values: pd.Series) -> pd.Series:
    """Dates, times of day, and whole numbers with missing values, all arrive as objects."""
    if values.dtype != object:
        return values
    kind = pd.api.types.infer_dtype(values.dropna())
    if kind == "time":
        return values.map(str, na_action="ignore").astype(TEXT)
    return values.astype("datetime64[us]" if kind in ("date", "datetime") else float)


def _sas_formats(pyreadstat: ModuleType, path: Path, encoding: str | None) -> dict[str, Any]:
    """SAS keeps value labels in a catalogue beside the data."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalogue.is_file():
            return pyreadstat.read_sas7bcat(catalogue, encoding=encoding)[1].value_labels
    return {}
