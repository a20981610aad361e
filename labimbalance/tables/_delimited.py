"""Splitting a text file into cells."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from labimbalance.errors import InputError
from labimbalance.tables._cells import Cells, flags
from labimbalance.tables._layout import HEAD_ROWS, Grid
from labimbalance.tables._limits import check_shape

# In order of preference: even splits at both semicolons and commas mean decimal commas.
_SEPARATORS = "\t;|,"
_HEAD_BYTES = 1 << 20
# What Excel writes in Western Europe, the Americas and Australasia.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


def to_utf8(raw: bytes, encoding: str | None, name: str) -> bytes:
    if encoding is not None:
        try:
            return raw.decode(encoding).encode().removeprefix(codecs.BOM_UTF8)
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"'{name}' cannot be read with encoding={encoding!r}: {error}."
            ) from None
    found = from_bytes(
        raw, cp_isolation=_ENCODINGS, threshold=1.1, preemptive_behaviour=False
    ).best()
    if found is None:
        raise InputError(
            f"'{name}' is not text in a usual encoding. Save it as 'CSV UTF-8', or give encoding=."
        )
    return str(found).encode().removeprefix(codecs.BOM_UTF8)


def split_text(text: bytes, separator: str | None, name: str) -> Grid:
    """Every row of a UTF-8 file, including any above the header."""
    head = text[:_HEAD_BYTES].decode(errors="ignore")
    if "\0" in head:
        raise InputError(
            f"'{name}' is not a table that can be read. Save it as CSV, xlsx or Parquet, or give "
            "encoding= if it is text."
        )
    if head.lstrip()[:1] in ("<", "{", "[") and re.match(r'\s*(<[?!a-z]|[\[{]\s*["{\[])', head):
        raise InputError(f"'{name}' holds HTML, XML or JSON. Save it as CSV or xlsx.")
    if declared := re.match(r'"?sep=(.)"?\s*?[\r\n]', head):
        separator = separator or declared[1]
    if re.search(r"^@data\s*$", head, re.IGNORECASE | re.MULTILINE):
        text, separator = _without_attributes(text), ","
        head = text[:_HEAD_BYTES].decode(errors="ignore")
    separator = separator or _find_separator(head)
    if separator == " ":
        text = re.sub(rb'("[^"]*")|(?m:^ +| +(?=\r?$))|( ) +', rb"\1\2", text)
        head = text[:_HEAD_BYTES].decode(errors="ignore")
    widths = Counter(len(row) for row in _head_rows(head, separator) if len(row) > 1)
    # Lines may stop at their last value, so the commonest width is not always the full one.
    width = max(widths, default=1)
    check_shape(text.count(b"\n") or text.count(b"\r"), width, name)
    usual = max(widths, key=lambda size: (widths[size], size), default=1)
    columns, lengths = _split(text, separator, usual, width, name)
    _check_quotes(columns, separator, name)
    return Grid(columns, lengths, separator)


def _head_rows(head: str, separator: str) -> list[list[str]]:
    try:
        return list(
            islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), HEAD_ROWS)
        )
    except csv.Error:  # A quote that is never closed, which is reported with its row later.
        return [line.split(separator) for line in head.splitlines()[:HEAD_ROWS]]


def _find_separator(head: str) -> str:
    def evenness(separator: str) -> int:
        widths = Counter(len(row) for row in _head_rows(head, separator) if len(row) > 1)
        return 2 * widths.total() + max(widths.values(), default=0)

    best = max(_SEPARATORS, key=evenness)
    spaced = [[cell for cell in row if cell] for row in _head_rows(head, " ") if any(row)]
    if evenness(best) < 3 * len(spaced) - 2 and len({len(row) for row in spaced}) == 1:
        return " " if len(spaced[0]) > 2 else best
    return best if evenness(best) else ","


def _without_attributes(text: bytes) -> bytes:
    """An ARFF or KEEL file as CSV."""
    preamble, rows = re.split(rb"(?im)^@data\s*$", text, maxsplit=1)
    names = re.findall(rb"""(?im)^@attribute\s+(?:['"](.+?)['"]|([^\s{]+))""", preamble)
    header = b",".join(b'"' + (quoted or bare) + b'"' for quoted, bare in names)
    return b"\n" * preamble.count(b"\n") + header + b"\n" + rows.lstrip(b"\r\n")


def _split(
    text: bytes, separator: str, usual: int, width: int, name: str
) -> tuple[list[Cells], np.ndarray]:
    """The columns, and how many cells each row was written with."""
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(usual)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text if text.endswith((b"\n", b"\r")) else text + b"\n"),
            # Row numbers are known only on one thread.
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(
            f"'{name}' cannot be split into rows. Look for a quotation mark that is never closed."
        ) from error

    lengths = np.full(table.num_rows + len(uneven), usual)
    extra = [_split_line(line, row, separator, name) for row, line in uneven.items()]
    lengths[list(uneven)] = [len(row) for row in extra]
    width = max(width, int(lengths.max()))
    check_shape(len(lengths), width, name)
    is_uneven = np.zeros(len(lengths), bool)
    is_uneven[list(uneven)] = True
    order = np.empty(len(lengths), np.intp)
    order[np.argsort(is_uneven, kind="stable")] = np.arange(len(lengths))

    columns = []
    for position in range(width):
        chunks = table.column(position).chunks if position < usual else [pa.repeat("", len(table))]
        added = pa.array(
            [row[position] if position < len(row) else "" for row in extra], pa.string()
        )
        cells = Cells.from_text(pa.chunked_array([*chunks, added], pa.string()))
        columns.append(
            Cells(cells.codes[order], cells.written, cells.stored_number) if extra else cells
        )
    return columns, lengths


def _split_line(line: str, row: int, separator: str, name: str) -> list[str]:
    spans_lines = "\n" in line or "\r" in line
    try:
        return next(
            csv.reader([line], delimiter=separator, skipinitialspace=True, strict=spans_lines)
        )
    except csv.Error:
        raise _open_quote(row, name) from None


def _check_quotes(columns: list[Cells], separator: str, name: str) -> None:
    """Refuse a file in which a stray quotation mark has swallowed whole rows."""
    for cells in columns:
        long = flags(pc.binary_length(cells.written)) > 2 * len(columns)
        if len(columns) < 2 or not long.any():
            continue
        texts = cells.written.filter(long)
        row = rf"[\r\n](?:[^\r\n{separator}]*[{separator}]){{{min(len(columns) - 1, 500)}}}"
        long[long] = flags(pc.match_substring_regex(texts, row + r"[^\r\n]*[\r\n]"))
        if long.any():
            raise _open_quote(int(cells.rows(long)[0]), name)


def _open_quote(row: int, name: str) -> InputError:
    return InputError(
        f"Row {row + 1} of '{name}' opens a quotation mark that is not closed, so the rows after "
        "it would be lost. Remove or close it."
    )
