"""Units that stand in a column of their own, beside the results."""

import itertools

import numpy as np
import pyarrow as pa

from labimbalance._core.labels import fold
from labimbalance.tables.cells.distinct import Cells
from labimbalance.tables.cells.headings import (
    name_words,
    names_a_result,
    names_a_test,
    names_a_unit,
)
from labimbalance.tables.cells.results import split_result
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.cells.units import unit_key
from labimbalance.tables.cells.words import is_comment

_MOST_UNITS = 10


def absorb_unit_columns(sources: dict[str, Source], stated: dict[str, str]) -> list[str]:
    """Give each analyte the units in the column after it. Returns the columns so removed."""
    absorbed: list[str] = []
    # In a long export they are each test's own, whatever the results' column is called.
    is_long = sum(map(names_a_unit, sources)) == 1 and any(
        names_a_test(name) and len(as_cells(source).texts) > 2 for name, source in sources.items()
    )
    for analyte, name in itertools.pairwise(list(sources)):
        units = sources[name]
        named = {"unit", "units", "uom"} & set(name_words(name))
        if (
            not named
            or not isinstance(units, Cells)
            or analyte in absorbed
            or names_a_result(analyte)
            or (is_long and names_a_unit(name))
        ):
            continue
        texts = [
            text for text in units.texts[: _MOST_UNITS + 1].to_pylist() if not is_comment(text)
        ]
        if not texts or len(units.texts) > _MOST_UNITS or not all(map(unit_key, texts)):
            continue
        cells = as_cells(sources[analyte])
        if any(map(split_result, cells.sample())):
            sources[analyte], unit = with_units(cells, units, np.arange(len(cells.codes)))
            stated[analyte] = unit or stated[analyte]
            absorbed.append(name)
            del sources[name]
    return absorbed


def with_units(values: Cells, units: Cells | None, rows: np.ndarray) -> tuple[Cells, str]:
    """These rows' cells (-1 gives a blank), and their unit. Differing units go into the cells."""
    present = rows >= 0
    cell = values.codes[rows[present]].astype(np.int64)
    n_units = 1 if units is None else len(units.texts)
    unit = 0 if units is None else units.codes[rows[present]]
    pairs, codes = np.unique(cell * n_units + unit, return_inverse=True)
    texts = values.texts.take(pairs // n_units).to_pylist()
    stated = [] if units is None else units.texts.take(pairs % n_units).to_pylist()
    distinct = {unit_key(text) or fold(text): text for text in stated if not is_comment(text)}
    if len(distinct) > 1:
        texts = [
            f"{text} {unit}" if (result := split_result(text)) and not result.unit else text
            for text, unit in zip(texts, stated, strict=True)
        ]
    all_codes = np.full(len(rows), len(pairs), np.int32)
    all_codes[present] = codes
    stored = np.append(values.stored_number[pairs // n_units], False)
    cells = Cells(all_codes, pa.array([*texts, ""], pa.string()), stored).take(slice(None))
    return cells, next(iter(distinct.values())) if len(distinct) == 1 else ""
