"""Cutting by entropy, for as long as a cut shortens the description of the data."""

import math
from dataclasses import dataclass

import numpy as np

from labimbalance._numeric.arrays import Codes, Ints, Matrix
from labimbalance._numeric.jit import inlined, kernel
from labimbalance.discretize._base import Discretizer
from labimbalance.discretize._tally import Tally
from labimbalance.errors import check_choice

# Cuts whose entropies differ by fewer bits a row than this are tied, and the lowest is taken.
_TIE = 1e-12


@dataclass(repr=False, eq=False)
class MDLPDiscretizer(Discretizer):
    """Cut each measurement where the classes separate best, then each half, while the cut pays.

    A cut pays if it passes the minimum description length test. Cuts lie half-way between training
    values, and a value on a cut belongs to the lower interval. Missing values, categorical columns
    and numeric columns with just two values pass through.

    A DataFrame's measurements come back as ordered categories, and an array's as interval numbers
    from 0. A value beyond the training range goes in the first or last interval.

    Parameters
    ----------
    force : bool, default True
        Make the best cut in a column where none pays, so that the column is not lost.

    Attributes
    ----------
    cut_points_ : dict
        For each column that is discretized, its cut points in its own units.

    References
    ----------
    Fayyad and Irani (1993). The forced cut is that of Orange's `EntropyMDL`.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> discretizer = li.discretize.MDLPDiscretizer().fit(X, y)
    >>> discretizer.transform(X)["ALT (U/L)"].cat.categories.tolist()
    ['≤ 32.5', '> 32.5']
    """

    force: bool = True

    def _check_arguments(self) -> None:
        check_choice("force", self.force, (True, False, np.True_, np.False_))

    def _cuts(self, tally: Tally) -> Matrix:
        return tally.midpoints(_cut_positions(tally.below, bool(self.force)))


@inlined
def _information(below: Ints, start: int, stop: int) -> tuple[float, int, int]:
    """The entropy of these values times their rows, in bits; the rows; and the classes present."""
    bits, rows, present = 0.0, 0, 0
    for code in range(below.shape[1]):
        count = below[stop, code] - below[start, code]
        if count:
            bits -= count * math.log2(count)
            rows += count
            present += 1
    return bits + rows * math.log2(rows), rows, present


@inlined
def _is_boundary(below: Ints, position: int) -> bool:
    """The best cut is never between two values that hold one and the same class."""
    present = 0
    for code in range(below.shape[1]):
        present += below[position + 1, code] > below[position - 1, code]
    return present > 1


@kernel
def _cut_positions(below: Ints, force: bool) -> Codes:
    is_cut = np.zeros(len(below), np.bool_)
    spans = [(0, len(below) - 1)]
    while spans:
        start, stop = spans.pop()
        whole, n, k = _information(below, start, stop)
        least, best = np.inf, 0
        for position in range(start + 1, stop):
            if _is_boundary(below, position):
                bits = _information(below, start, position)[0]
                bits += _information(below, position, stop)[0]
                if bits < least - _TIE * n:
                    least, best = bits, position
        if not best:
            continue
        low, n_low, k_low = _information(below, start, best)
        high, n_high, k_high = _information(below, best, stop)
        cost = math.log2(n - 1) + k * math.log2(3) + math.log2(1 - 2 * 3.0**-k)
        cost -= k * whole / n - k_low * low / n_low - k_high * high / n_high
        pays = whole - least > cost
        is_cut[best] = pays or force
        force = False
        if pays:
            spans.append((start, best))
            spans.append((best, stop))
    return np.flatnonzero(is_cut)
