"""Whether rows that share a value are as alike as one patient's visits. No heading is read.

Pairs of rows with the same value are set against pairs with neighbouring values. A measurement
makes both kinds of pair alike; a patient's id makes only the first kind so.
"""

import math
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from labimbalance._numeric.arrays import Codes, Flags, Floats, Positions

_MOST_COMPARED = 40
_PAIRS = 600
_FARTHEST = 2  # In typical differences, so that one wild result does not count for much.
#: Standard errors. A table has many columns of numbers to try, and few of labels.
_CLEAR, _CLEAR_FOR_LABELS = 4, 2.5

Pairs: TypeAlias = Positions  # 2 x pair


class Likeness(NamedTuple):
    #: The share of the usual difference between rows that goes, or 0 if that could be chance.
    closeness: float
    shares_outcome: bool


class Comparer:
    """Compares pairs of a table's rows, over the results that both have."""

    def __init__(
        self, results: dict[str, Floats], nominal: set[str], labels: Codes, rows: Positions
    ) -> None:
        self._labels, self._rows, self._nominal = labels, rows, nominal
        self._results, self._generator = results, np.random.default_rng(0)

    @cached_property
    def _scales(self) -> tuple[list[str], Floats, Floats]:
        """The fullest columns; their typical differences; and mean distances in those units."""
        pairs = self._generator.choice(self._rows, (2, 2 * _PAIRS))
        gaps = {name: np.abs(np.subtract(*x[pairs])) for name, x in self._results.items()}
        names = sorted(gaps, key=lambda name: np.isnan(gaps[name]).sum())
        names = [name for name in names if (gaps[name] > 0).any()][:_MOST_COMPARED]
        steps = [0.1 if x in self._nominal else np.median(gaps[x][gaps[x] > 0]) for x in names]
        usual = [
            np.nanmean(np.minimum(gaps[x] / s, _FARTHEST))
            for x, s in zip(names, steps, strict=True)
        ]
        return names, np.array(steps), np.maximum(usual, 0.5)  # A rare level is no long way.

    def _distances(self, pairs: Pairs, skipped: Collection[str]) -> tuple[Floats, Floats]:
        """For each pair and column, the distance where 1 is usual; and whether there is one."""
        names, steps, usual = self._scales
        pairs = pairs[:, :: pairs.shape[1] // _PAIRS + 1]
        gaps = np.array([np.subtract(*self._results[name][pairs]) for name in names], ndmin=2).T
        distances = np.minimum(np.abs(gaps) / steps, _FARTHEST) / usual
        has = ~np.isnan(distances) & np.array([name not in skipped for name in names], bool)
        return np.where(has, distances, 0), has

    def likeness(
        self, same: Pairs, others: Pairs, skipped: Collection[str], is_label: bool
    ) -> Likeness:
        clear = _CLEAR_FOR_LABELS if is_label else _CLEAR
        if min(same.shape[1], others.shape[1]) < 2:
            return Likeness(0, False)
        apart, usual = (np.mean(np.not_equal(*self._labels[pairs])) for pairs in (same, others))
        error = math.sqrt(usual / same.shape[1] + apart / others.shape[1])
        shares_outcome = bool(apart <= usual / 4 and usual - apart > clear * error)
        if not self._scales[0]:
            return Likeness(0, shares_outcome)
        (near, has_near), (far, has_far) = (self._distances(x, skipped) for x in (same, others))
        # Each result is set against its own column, since sparse rows have different columns.
        expected = far.sum(axis=0) / np.maximum(has_far.sum(axis=0), 1)
        gains, is_known = [], has_far.sum(axis=0) >= min(10, len(far))
        for distances, has in ((near, has_near & is_known), (far, has_far & is_known)):
            counts = has.sum(axis=1)
            gains.append(
                ((expected - distances) * has).sum(axis=1)[counts > 0] / counts[counts > 0]
            )
        if min(map(len, gains)) < 2:
            return Likeness(0, shares_outcome)
        closeness = float(gains[0].mean())
        error = max(map(np.std, gains)) * math.sqrt(1 / len(gains[0]) + 1 / len(gains[1]))
        if not is_label:  # Among many columns, a few pairs will be alike by luck.
            clear = stdtrit(len(gains[0]) - 1, ndtr(clear))
        return Likeness(closeness if closeness > clear * error else 0, shares_outcome)

    def of_values(
        self, codes: Codes, groups: Codes, skipped: Collection[str], is_label: bool
    ) -> Likeness:
        """`codes` rise with the values, and are -1 for none. Rows of one group count once."""
        rows = self._generator.permutation(self._rows[codes[self._rows] >= 0])
        rows = rows[~pd.Index(groups[rows] * (codes.max() + 1) + codes[rows]).duplicated()]
        narrow = codes[rows].astype(np.min_scalar_type(codes.max()))  # They sort much faster.
        rows = rows[np.argsort(narrow, kind="stable")]
        starts = np.flatnonzero(np.diff(codes[rows], prepend=-1))
        sizes = np.diff(starts, append=len(rows))
        run = np.repeat(np.arange(len(starts)), sizes)
        place = np.arange(len(rows)) - starts[run]
        # A heap of rows at one value, such as an assay's limit, must not speak for the column.
        chosen = np.flatnonzero((place > 0) & (place <= max(4, _PAIRS // max(len(starts), 1))))
        following = np.where(run[chosen] + 1 < len(starts), run[chosen] + 1, run[chosen] - 1)
        neighbours = starts[following] + place[chosen] % sizes[following]
        same, others = (rows[np.array([chosen, x], np.intp)] for x in (chosen - 1, neighbours))
        return self.likeness(same, others[:, np.not_equal(*groups[others])], skipped, is_label)

    def of_blocks(self, starts_block: Flags, skipped: Collection[str]) -> Likeness:
        """Each row with the one above it: within a block of rows, against across its start."""
        pairs, blocks = np.array([self._rows[:-1], self._rows[1:]]), starts_block.cumsum()
        within = np.equal(*blocks[pairs])
        return self.likeness(pairs[:, within], pairs[:, ~within], skipped, True)
