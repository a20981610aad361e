"""Rows that copy each other, whole or with some of their values missing."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Flags, Floats, Positions

_MOST_ROUNDS, _IDLE_ROUNDS = 40, 5
_SAMPLE = 1000
#: Different specimens do not agree on this many results.
_RESULTS_IN_A_COPY = 10


def copied_rows(measured: list[np.ndarray], status: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows that repeat an earlier row's results and outcome exactly."""
    copies = np.zeros(len(rows), bool)
    if len(measured) >= _RESULTS_IN_A_COPY:
        results = np.sum([~np.isnan(values) for values in measured], axis=0)
        totals = sum(
            np.where(np.isfinite(v), v, 0) * np.sqrt(i + 2) for i, v in enumerate(measured)
        )
        suspects = np.flatnonzero(rows & (results >= _RESULTS_IN_A_COPY))
        suspects = suspects[pd.Series(np.asarray(totals)[suspects]).duplicated(keep=False)]
        if len(suspects):
            compared = np.column_stack([values[suspects] for values in (*measured, status)])
            copies[suspects] = pd.DataFrame(compared).duplicated()
    return copies


def copying_pairs(columns: Sequence[Floats], rows: Positions) -> Positions:
    """Pairs of rows (2 x pair) that agree wherever both have a value, more than chance allows."""
    pairs = (
        _agreeing_pairs(columns, rows) if columns and len(rows) > 1 else np.empty((2, 0), np.intp)
    )
    if not pairs.size:
        return pairs
    # For each row, and for what each pair shares: the log of the rows expected to match by chance.
    whole, shared = (np.full(n, math.log(len(rows))) for n in (len(rows), pairs.shape[1]))
    places = rows.searchsorted(pairs)
    for column in columns:
        codes = pd.factorize(column[rows])[0] + 1
        counts = np.bincount(codes)
        # A pair's own two rows are no evidence that their value is common.
        chances = np.log(np.maximum(counts - 1, 1) / max(counts[1:].sum() - 1, 1))
        chances[0] = 0
        whole += chances[codes]
        shared += np.maximum(*chances[codes[places]])
    unlikely = shared < math.log(0.1)
    expected = np.exp(whole[whole < math.log(0.1)]).sum() / 2
    is_rife = unlikely.sum() > max(10 * expected, 0.02 * len(rows))
    return pairs[:, unlikely if is_rife else shared < math.log(1e-4 / len(rows))]


def _agreeing_pairs(columns: Sequence[Floats], rows: Positions) -> Positions:
    """Rows are matched on all columns, and then on a few at a time, which gaps may have spared."""
    found = _matching(columns, rows)
    sample = rows[:: len(rows) // _SAMPLE + 1]
    if not any(np.isnan(column[sample]).any() for column in columns):
        return found[:, _agree(columns, found)]
    shares = [
        np.unique(x[~np.isnan(x)], return_counts=True)[1] for x in (c[sample] for c in columns)
    ]
    # How unlikely two rows are to match in each column, as a log; and how often both have it.
    telling = np.array([-math.log((x @ x) / x.sum() ** 2) if len(x) else 0 for x in shares])
    filled = np.array([x.sum() / len(sample) for x in shares]) ** 2
    generator, idle, found = np.random.default_rng(0), 0, found[:, _agree(columns, found)]
    for _ in range(_MOST_ROUNDS):
        order = np.argsort(-filled * telling * generator.random(len(columns)))
        band = [
            columns[i]
            for i in order[: 1 + telling[order].cumsum().searchsorted(math.log(len(rows)) + 2)]
        ]
        more = _matching(band, rows[~np.any([np.isnan(column[rows]) for column in band], axis=0)])
        more = more[:, _agree(columns, more)]
        joined = np.unique(np.hstack([found, more]), axis=1) if found.size or more.size else found
        found, idle = joined, idle + 1 if joined.size == found.size else 0
        if idle == _IDLE_ROUNDS:
            break
    return found


def _matching(columns: Sequence[Floats], rows: Positions) -> Positions:
    """Each row with the last earlier one that is equal in these columns, or very likely to be."""
    totals = np.zeros(len(rows))
    for weight, column in enumerate(columns, 2):
        values = column[rows]
        totals += np.where(np.isfinite(values), values, -math.e) * math.cos(weight)
    recurs = pd.Index(totals).duplicated(keep=False)  # Only these need sorting.
    rows, totals = rows[recurs], totals[recurs]
    order = totals.argsort(kind="stable")
    repeats = np.flatnonzero(np.diff(totals[order]) == 0)
    return rows[order[np.array([repeats, repeats + 1])]]


def _agree(columns: Sequence[Floats], pairs: Positions) -> Flags:
    """Which pairs differ nowhere, and share at least a third of their values."""
    values = np.array([column[pairs] for column in columns])
    has = ~np.isnan(values)
    n_shared = has.all(axis=1).sum(axis=0)
    is_equal = (values[:, 0] == values[:, 1]).sum(axis=0) == n_shared
    return is_equal & (3 * n_shared >= has.any(axis=1).sum(axis=0))
