"""Writing tables that are safe to open in a spreadsheet."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.files import check_writable, write_atomically
from labimbalance._core.frames import TEXT
from labimbalance._display.frames import frame_as_html
from labimbalance._display.pages import NOT_IN_XML
from labimbalance._display.word import word_file
from labimbalance.errors import InputError

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
_WORD_COLUMNS, _WORD_CELLS = 63, 20_000


@takes_arrow
def write_table(
    frame: pd.DataFrame, path: str | os.PathLike[str], *, index: bool | None = None
) -> Path:
    """Write a table for a spreadsheet or for Word. No text becomes a formula.

    Parameters
    ----------
    frame : pandas.DataFrame
        Any table, such as one from `table_one` or from a study's methods.
    path : path
        Ends in ``.csv``, ``.tsv``, ``.xlsx`` or ``.docx``. In the first two, text that a
        spreadsheet would run gets a leading apostrophe, which `read_table` takes off again.
        Only Word's table is rounded: long decimals to three significant figures, and small
        p-values to "<0.001". Beneath it goes any ``frame.attrs["note"]``.
    index : bool, optional
        Whether the index comes first. By default it does, unless it repeats a column or is just
        whole numbers with no name, as a filtered table's is.

    Returns
    -------
    pathlib.Path
        The file that was written.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> li.write_table(li.table_one(data, by="HBsAg"), "table-1.docx").name
    'table-1.docx'
    """
    if not isinstance(frame, pd.DataFrame | pd.Series):
        raise InputError(
            f"Give a pandas, Polars or Arrow table to write, not a {type(frame).__name__}.",
            "Use its own save method." if hasattr(frame, "save") else "",
        )
    target = check_writable(path)
    suffix, note = target.suffix.lower(), str(frame.attrs.get("note", ""))
    frame, n_labels = _flattened(pd.DataFrame(frame), index)
    headings = tuple(frame.columns)
    if suffix == ".xlsx":
        return write_atomically(target, _workbook(frame), headings)
    if suffix == ".docx":
        return write_atomically(target, _word_table(frame, n_labels, note), headings)
    if suffix not in (".csv", ".tsv"):
        raise InputError(f"'{target.name}' must end in .csv, .tsv, .xlsx or .docx.")
    guarded = pd.DataFrame({i: _guarded(frame.iloc[:, i]) for i in range(frame.shape[1])})
    names = _guarded(pd.Series(headings, dtype=TEXT)).tolist()
    text = guarded.to_csv(index=False, header=names, sep="\t" if suffix == ".tsv" else ",")
    # Excel needs the byte-order mark to read the file as UTF-8.
    return write_atomically(target, text.encode("utf-8-sig"), headings)


def _flattened(frame: pd.DataFrame, index: bool | None) -> tuple[pd.DataFrame, int]:
    """With one row of headings, and the index's levels as the first columns; and their number."""
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    levels = [level for level in levels if (_says_more(level, frame) if index is None else index)]
    headings = ["" if level.name is None else str(level.name) for level in levels] + [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame
    ]
    parts = [*(pd.Series(level) for level in levels), frame.reset_index(drop=True)]
    return pd.concat(parts, axis=1, ignore_index=True).set_axis(headings, axis=1), len(levels)


def _says_more(level: pd.Index, frame: pd.DataFrame) -> bool:
    if level.name is None:
        return frame.index.nlevels > 1 or level.inferred_type not in ("integer", "empty")
    alike = (column for name, column in frame.items() if name == level.name)
    return not any(level.astype(str).equals(pd.Index(column).astype(str)) for column in alike)


def _word_table(frame: pd.DataFrame, n_labels: int, note: str) -> bytes:
    if not 0 < frame.shape[1] <= _WORD_COLUMNS or frame.size > _WORD_CELLS:
        raise InputError(
            f"A table in Word takes 1 to {_WORD_COLUMNS} columns and up to {_WORD_CELLS:,} cells, "
            f"not {frame.shape[1]:,} columns of {len(frame):,} rows.",
            "Write an .xlsx or a .csv.",
        )
    return word_file(frame_as_html(frame, n_labels, note))


def _guarded(values: pd.Series) -> pd.Series:
    values = values.reset_index(drop=True)
    if values.dtype.kind in "iufbmM":
        return values
    values = values.astype(object)
    is_text = np.array([isinstance(value, str) for value in values], bool)
    values[is_text] = values[is_text].astype(TEXT).str.replace(_FORMULA_START, r"'\1", regex=True)
    return values


def _workbook(frame: pd.DataFrame) -> bytes:
    from openpyxl import Workbook  # Slow to import, and only needed here.
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows, not {len(frame):,}.", "Write a .csv."
        )
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Data")

    def cell(value: object) -> object:
        if pd.isna(value) is True:
            return None
        if isinstance(value, pd.Timestamp) and value.tz is None:
            return value
        if isinstance(value, int | float | np.number | np.bool_) and np.isfinite(float(value)):
            return value.item() if isinstance(value, np.generic) else value
        text = WriteOnlyCell(sheet, NOT_IN_XML.sub(" ", str(value))[:_CELL_CHARACTERS])
        text.data_type = "s"
        return text

    sheet.append([cell(str(name)) for name in frame.columns])
    for row in frame.itertuples(index=False, name=None):
        sheet.append([cell(value) for value in row])
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()
