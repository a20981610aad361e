"""A column of text held as its distinct cells, so that each is read only once."""

from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from itertools import compress
from numbers import Real

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.frames import TEXT, levels_of

# Spreadsheets and exports wrap text as ="007", '007 or '007' to protect it.
_WRAPPED = r"""^(?:="(.*)"|"(.*)"|'(.*)'|'([^']*|[=+@-].*))$"""
_GLANCE = 1000


def flags(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True))


def as_text(value: object) -> str:
    """A stored value as it would be typed: 123 and 123.0 both give "123"."""
    if isinstance(value, float | np.floating):
        return str(int(value)) if value.is_integer() and -1e18 < float(value) < 1e18 else str(value)
    if isinstance(value, date | time):
        return value.isoformat()
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _in_use(codes: np.ndarray, n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes, renumbered among the cells that some row holds; and which cells those are."""
    used = np.zeros(n_cells, bool)
    for part in (codes[:_GLANCE], codes):
        used[part] = True
        if np.count_nonzero(used) == n_cells:
            return codes.astype(np.int32, copy=False), used
    return (used.cumsum(dtype=np.int32) - 1)[codes], used


@dataclass(frozen=True)
class Cells:
    """Row `i` holds `written[codes[i]]`. Every other array has one entry per distinct cell."""

    codes: np.ndarray
    written: pa.Array
    #: Stored as a number by a spreadsheet or DataFrame, so its point is surely a decimal point.
    stored_number: np.ndarray

    @classmethod
    def from_text(cls, texts: pa.Array | pa.ChunkedArray) -> "Cells":
        encoded = pc.dictionary_encode(texts, null_encoding="encode")
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        written = encoded.dictionary.cast(pa.string()).fill_null("")
        return cls(flags(encoded.indices), written, np.zeros(len(written), bool))

    @classmethod
    def from_values(cls, values: pd.Series | np.ndarray) -> "Cells":
        if isinstance(values.dtype, pd.StringDtype):
            return cls.from_text(pa.array(values, pa.large_string()))
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iu":
            codes, distinct = pd.factorize(values)
            written = pa.array(np.asarray(distinct)).cast(pa.string())
            return cls(codes.astype(np.int32), written, np.ones(len(written), bool))
        if isinstance(values.dtype, pd.CategoricalDtype):
            labels: pd.Categorical = values.array if isinstance(values, pd.Series) else values
            codes, found = labels.codes.astype(np.intp), [*levels_of(values.dtype), ""]
        else:
            try:
                codes, distinct = pd.factorize(values)
            except TypeError:  # Lists and the like.
                codes, distinct = pd.factorize(pd.Series(values).map(str, na_action="ignore"))
            found = [*distinct.tolist(), ""]
        codes += (codes < 0) * len(found)  # A missing value takes the last place.
        codes, used = _in_use(codes, len(found))
        found = list(compress(found, used.tolist()))
        stored = [isinstance(value, Real) and not isinstance(value, bool) for value in found]
        written = pa.array([as_text(value) for value in found], pa.string())
        return cls(codes, written, np.array(stored, bool))

    def take(self, rows: np.ndarray | slice) -> "Cells":
        codes, used = _in_use(self.codes[rows], len(self.written))
        if used.all():
            return Cells(codes, self.written, self.stored_number)
        return Cells(codes, self.written.filter(used), self.stored_number[used])

    @cached_property
    def texts(self) -> pa.Array:
        """The cells without padding or protective quotes."""
        texts = pc.utf8_trim(self.written, " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff\x1a")
        if not pc.ascii_ltrim(texts, "'\"=").equals(texts):
            texts = pc.utf8_trim_whitespace(
                pc.replace_substring_regex(texts, _WRAPPED, r"\1\2\3\4")
            )
        return texts

    @cached_property
    def counts(self) -> np.ndarray:
        counts = np.zeros(len(self.written), np.intp)
        np.add.at(counts, self.codes, 1)  # Unlike bincount, it makes no wider copy of the codes.
        return counts

    @cached_property
    def blank(self) -> np.ndarray:
        return flags(pc.binary_length(self.texts)) == 0

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        """The positions of the rows that hold one of the chosen cells."""
        return np.flatnonzero(chosen.take(self.codes)) if chosen.any() else np.empty(0, np.intp)

    def text_at(self, row: int) -> str:
        return self.texts[int(self.codes[row])].as_py()

    def sample(self, size: int = 200) -> list[str]:
        """Distinct cells from all through the column, without blanks."""
        step = max(1, len(self.written) // size)
        return [text for text in self.texts[::step].to_pylist() if text]

    def series(self, missing: np.ndarray) -> pd.Series:
        """The column as text, with gaps for the `missing` cells."""
        texts = pc.if_else(missing, None, self.texts).take(self.codes)
        return pd.Series(pd.array(texts, dtype=TEXT))
