"""What lets each score be traced to its row: the row's number in the file, and its ids."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.scoring._new_table import NewTable
from labimbalance.tables.cells.dates import look_like_dates
from labimbalance.tables.cells.headings import (
    heading_key,
    names_a_date,
    names_a_remark,
    names_an_identifier,
    stem_key,
)
from labimbalance.tables.cells.identifiers import FULL_NAME
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.cells.words import is_comment
from labimbalance.tables.reshape.again import MOMENT

_SAMPLE = 200
_CONTACT = re.compile(r"phone|^tel(e[fp]|$)|mobile|email|address|street|post(al)?code|^zip")


def tracing_columns(table: NewTable) -> dict[str, Any]:
    raw, rules = table.raw, table.rules
    taken = {stem_key(rule.name) for rule in rules.columns} | {stem_key(rules.outcome.name)}
    spare = [heading for heading in raw.sources if stem_key(heading) not in taken]
    ids = [table.patient_column(), *(h for h in spare if _is_an_id(h, table))]
    ids += [x for x in (*rules.pivot.keys, MOMENT) if x in raw.sources] if rules.pivot else []
    columns = {heading: _as_written(raw.sources[heading]) for heading in ids if heading}
    if raw.name and raw.origin.rows is not None:
        if "source_row" in columns:  # As when a file of scores is scored again.
            columns["source_row (2)"] = columns.pop("source_row")
        columns["source_row"] = raw.origin.rows
    return columns


def _is_an_id(heading: str, table: NewTable) -> bool:
    """As it was in training; or by its name; or by holding long codes, a count, or full names."""
    if _CONTACT.search(heading_key(heading)) or names_a_remark(heading) or names_a_date(heading):
        return False
    if names_an_identifier(heading) or heading_key(heading) in map(
        heading_key, table.rules.identifiers
    ):
        return True
    if table.raw.unit_of(heading) or table.settings.recognised(heading):
        return False
    rows = np.arange(min(len(table.raw.origin.index), _SAMPLE))
    cells = as_cells(table.raw.sources[heading].take(rows))
    texts = [text for text in cells.texts.to_pylist() if not is_comment(text)]
    if 20 * len(texts) < len(rows) or look_like_dates(cells):
        return False
    lengths = Counter(len(text) for text in texts if _is_a_code(text))
    if sum(count for _, count in lengths.most_common(2)) > 0.8 * len(texts):
        return True
    if len(texts) < max(3, len(rows) / 2):
        return False
    if all(map(str.isdecimal, texts)):
        return max(map(int, texts)) - min(map(int, texts)) < 1.2 * len(texts) >= len(rows)
    return sum(bool(FULL_NAME.fullmatch(text)) for text in texts) > 0.8 * len(texts)


def _is_a_code(text: str) -> bool:
    """Four digits or more; but a decimal or a pair such as 120/80 needs more to be one."""
    n_digits = sum(map(str.isdigit, text))
    if re.fullmatch(r"[<>-]?\d+[.,/]\d+", text):
        return 7 <= n_digits <= 12
    return n_digits >= (4 if text.isdigit() else 3) and len(text) <= 40 and text.count(" ") < 3


def _as_written(source: Source) -> Any:
    if isinstance(source, pd.Series):
        return source.array
    cells = as_cells(source)
    return cells.series(cells.blank).array
