"""Telling which rows belong to one patient."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from labimbalance._core.frames import TEXT
from labimbalance.tables.cells.distinct import Cells, flags

_WORD = r"[^\W\d_](?:[^\W\d_]|['’.-])*"
FULL_NAME = re.compile(rf"{_WORD}(?:(?:, ?|[ ^]){_WORD}){{1,3}}")
CODE = r"[a-z0-9_/#-]*[0-9][a-z0-9_/#-]*"
_PLACEHOLDERS = [
    *("", "na", "n/a", "nan", "null", "none", "unknown", "missing", "<na>", "#n/a", "#ref!"),
    *(mark * count for mark in "-?." for count in (1, 2, 3)),
]


def no_identifier(cells: Cells) -> np.ndarray:
    """Which distinct cells are blank or a placeholder."""
    return flags(pc.is_in(pc.ascii_lower(cells.texts), pa.array(_PLACEHOLDERS)))


def identifier_keys(cells: Cells) -> pd.Series:
    """Each row's identifier without case, spaces, leading zeros or a final ".0"; blank if none."""
    keys = pc.replace_substring_regex(pc.utf8_lower(cells.texts), r"[\s\pZ]+|[.,]0$", "")
    keys = pc.replace_substring_regex(keys, r"^0+([0-9]+)$", r"\1")
    absent = no_identifier(cells)
    encoded = pc.dictionary_encode(pc.if_else(absent, None, keys))
    codes = flags(encoded.indices.fill_null(-1))[cells.codes]
    levels = pd.Index(pd.array(encoded.dictionary, dtype=TEXT))
    return pd.Series(pd.Categorical.from_codes(codes, levels))


def identifier_codes(cells: Cells) -> np.ndarray:
    """A number for each row's identifier, or -1 if it has none."""
    return identifier_keys(cells).cat.codes.to_numpy(np.intp)
