"""Opening a file, and telling its format from its content."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from labimbalance._core.progress import log
from labimbalance.errors import InputError, arg, did_you_mean, must_be
from labimbalance.tables.io import limits as _limits
from labimbalance.tables.io._delimited import split_text
from labimbalance.tables.io._text import to_utf8
from labimbalance.tables.io._workbook import split_workbook
from labimbalance.tables.io.grid import Grid
from labimbalance.tables.io.statistical.files import R_DATA, format_of, read_dataset
from labimbalance.tables.io.statistical.variables import Dataset

_WORTH_SAYING = 10**7  # Bytes.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PACKED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
    rb"\(\xb5/\xfd": partial(pa.input_stream, compression="zstd"),
}


def load(
    path: Path,
    sheet: str | int | None,
    separator: str | None,
    encoding: str | None,
    is_wanted: Callable[[Grid], bool] | None = None,
    usual_code_page: str | None = None,
    are_wanted: Callable[[list[str]], bool] | None = None,
) -> Grid | pd.DataFrame | Dataset:
    """A file's cells, or its typed columns.

    Of several tables, `is_wanted` picks a sheet, and `are_wanted` a data frame by its headings.
    """
    if separator is not None and (
        len(separator) != 1 or not separator.isascii() or separator in '"\r\n'
    ):
        raise must_be("separator", "one character, such as ';'", separator)
    raw = _bytes(path)
    if raw.startswith(_WORKBOOK_STARTS):
        return split_workbook(raw, sheet, path.name, is_wanted)
    kind = format_of(raw)
    if sheet is not None and kind is not R_DATA:
        raise InputError(
            f"'{path.name}' is not a spreadsheet, so it has no sheets.",
            f"Leave {arg('sheet')} out.",
        )
    if raw.startswith(b"PAR1\x15"):
        return _parquet_frame(raw, path.name)
    if kind:
        return read_dataset(kind, raw, path, sheet, encoding, are_wanted)
    if encoding is None and usual_code_page and "\ufffd" in raw.decode(errors="replace"):
        encoding = usual_code_page
    raw, assumed = to_utf8(raw, encoding, path.name)
    return replace(split_text(raw, separator, path.name), code_page_assumed=assumed)


def _bytes(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"'{path}' is a folder.", "Give the name of a file in it.")
        _limits.check_bytes(size := path.stat().st_size, path.name)
        if size > _WORTH_SAYING:
            log.info("Reading '%s' (%d MB)", path.name, size // 10**6)
        with path.open("rb") as file:
            if packed := [start for start in _PACKED if re.match(start, file.peek(10))]:
                raw = _unpack(_PACKED[packed[0]](file), path.name)
            else:
                raw = path.read_bytes() if path.is_file() else _unpack(file, path.name)
    except FileNotFoundError:
        beside = [other.name for other in path.parent.glob("*.*")]
        raise InputError(f"There is no file '{path}'.", did_you_mean(path.name, beside)) from None
    except PermissionError as error:
        cause = f"'{path}' cannot be read: it is open in another program, or protected."
        raise InputError(cause, "Close it there, or read a copy.") from error
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(
            f"'{path}' cannot be read: {error}.", "Export or copy it again."
        ) from error
    if not raw:
        raise InputError(f"'{path.name}' is empty.")
    return raw


def _unpack(stream: io.BufferedIOBase, name: str) -> bytes:
    """Read a stream of unknown length, stopping at the limit."""
    whole = io.BytesIO()
    while block := stream.read(1 << 24):
        whole.write(block)
        _limits.check_bytes(whole.tell(), name)
    return whole.getvalue()


def _parquet_frame(raw: bytes, name: str) -> pd.DataFrame:
    try:
        file = parquet.ParquetFile(pa.BufferReader(raw))
        _limits.check_shape(file.metadata.num_rows, file.metadata.num_columns, name)
        frame = pd.read_parquet(pa.BufferReader(raw))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"'{name}' is damaged: {error}.", "Export or copy it again.") from error
    named = any(frame.index.names) and not set(frame.index.names) & set(frame.columns)
    return frame.reset_index(drop=not named)
