"""Finding the columns that say whose result a row holds, and matching them across tables."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from labimbalance.errors import InputError, arg
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import find_name, names_a_patient
from labimbalance.tables.cells.identifiers import identifier_keys
from labimbalance.tables.cells.sources import Source, as_cells, in_parallel
from labimbalance.tables.rules.column import Column

_BLOCK = 2**17


def find_column(
    headings: Collection[str], given: str | None, argument: str, suits: Callable[[str], bool]
) -> str | None:
    """The named column, or else the only one that suits. It is never a guess between several."""
    if given is not None:
        return find_name(given, headings, argument)
    suited = list(filter(suits, headings))
    if len(suited) > 1:
        raise InputError(
            f"Say which column is meant by {arg(argument, ...)}: it could be any of {suited}."
        )
    return suited[0] if suited else None


def required(heading: str | None, argument: str, headings: Collection[str]) -> str:
    if not heading:
        raise InputError(
            f"Say which column is meant by {arg(argument, ...)}, from {list(headings)[:20]}."
        )
    return heading


def key_headings(
    headings: Collection[str], patient_id: str | None, episode: str | None
) -> list[str]:
    patient = find_column(headings, patient_id, "patient_id", names_a_patient)
    keys = [required(patient, "patient_id", headings)]
    return keys if episode is None else [*keys, find_name(episode, headings, "episode")]


def few_cells(column: Column, most: int) -> Cells | None:
    """The column as written, if it has at most so many distinct cells."""
    if (
        column.cells is None
        and column.values[:: 1 + len(column.values) // (8 * most)].nunique() > most
    ):
        return None  # Spares turning a long column of numbers into text.
    cells = column.written()
    return cells if len(cells.written) <= most else None


def shared_owners(*tables: list[Source]) -> list[np.ndarray]:
    """One code per patient (and episode) across the tables, or -1 where an id is blank."""
    codes, sizes = None, []
    for sources in zip(*tables, strict=True):
        own = _id_codes(sources)
        sizes = [len(x) if isinstance(x, pd.Series) else len(as_cells(x).codes) for x in sources]
        codes = own if codes is None else combined(codes, own)
    assert codes is not None
    return np.split(codes, np.cumsum(sizes)[:-1])


def combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A code for each pair of codes, or -1 where either is."""
    known, codes = (first >= 0) & (second >= 0), np.full(len(first), -1)
    codes[known] = pd.factorize(first[known] * (second.max() + 1) + second[known])[0]
    return codes


def _id_codes(sources: Sequence[Source]) -> np.ndarray:
    if all(isinstance(x, pd.Series) and x.dtype.kind == "i" for x in sources):  # One spelling each.
        return pd.factorize(pd.concat(sources, ignore_index=True))[0]
    keys = [identifier_keys(as_cells(source)) for source in sources]
    return pd.api.types.union_categoricals(keys).codes.astype(np.int64)


def marked(positions: np.ndarray, size: int) -> np.ndarray:
    marks = np.zeros(size, bool)
    marks[positions[(positions >= 0) & (positions < size)]] = True
    return marks


def taken(source: Source, rows: np.ndarray) -> Cells | pd.Series:
    """These rows, where -1 gives a blank."""
    has_blanks = bool(rows.min(initial=0) < 0)
    if isinstance(source, pd.Series):
        if source.dtype == np.float64 and not has_blanks:
            return pd.Series(gathered(source.to_numpy(), rows), copy=False)
        return pd.Series(source.array.take(rows, allow_fill=has_blanks), copy=False)
    cells = as_cells(source)
    if not has_blanks:
        return cells.take(rows)
    written = pa.concat_arrays([cells.written, pa.array([""], cells.written.type)])
    codes = np.append(cells.codes, len(cells.written))
    return Cells(codes, written, np.append(cells.stored_number, False)).take(rows)


def in_blocks(work: Callable[[slice], np.ndarray], size: int) -> np.ndarray:
    """`work(slice(size))`, done on threads in pieces that stay in the processor's cache."""
    first = work(slice(_BLOCK))
    if size <= _BLOCK:
        return first
    whole = np.empty(size, first.dtype)
    whole[:_BLOCK] = first

    def fill(start: int) -> None:
        whole[start : start + _BLOCK] = work(slice(start, start + _BLOCK))

    list(in_parallel(size, fill, range(_BLOCK, size, _BLOCK)))
    return whole


def gathered(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return in_blocks(lambda block: array.take(rows[block]), len(rows))
