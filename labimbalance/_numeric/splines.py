"""Curves through knots: straight lines, and the terms of restricted cubic splines."""

import numpy as np

from labimbalance._numeric.arrays import Codes, Matrix, Positions
from labimbalance._numeric.jit import inlined, kernel


@kernel
def interpolate_columns(columns: Matrix, knots: Matrix, scores: Matrix, starts: Positions) -> None:
    """Overwrite each column's values with their scores, on straight lines between its knots."""
    places = np.empty(256, np.uint64)
    for position in range(len(columns)):
        first, last = starts[position], starts[position + 1] - 1
        if last < first:
            continue
        for start in range(0, columns.shape[1], len(places)):
            block = columns[position, start : start + len(places)]
            # A block's binary searches advance together, so that none waits on a branch.
            places[:] = first
            span = last - first
            while span > 1:
                half = np.uint64(span >> 1)
                for i in range(len(block)):
                    places[i] += half * np.uint64(knots[places[i] + half] <= block[i])
                span -= span >> 1
            for i in range(len(block)):
                value, low = block[i], places[i]
                if value >= knots[last]:
                    block[i] = scores[last]
                elif value <= knots[first]:
                    block[i] = scores[first]
                elif not np.isnan(value):
                    high = low + np.uint64(1)
                    along = (value - knots[low]) / (knots[high] - knots[low])
                    block[i] = scores[low] + along * (scores[high] - scores[low])


@inlined
def _cube_beyond(x: float, knot: float) -> float:
    excess = max(x - knot, 0.0)
    return excess * excess * excess


@kernel
def spline_terms(columns: Matrix, limits: Matrix, curved: Codes, knots: Matrix) -> Matrix:
    """Term x row: ones, the columns, then each bend in turn for all the curved columns."""
    (n_columns, n_rows), n_bends = columns.shape, len(knots) - 2
    terms = np.ones((1 + n_columns + n_bends * len(curved), n_rows))
    for column in range(n_columns):
        low, high = limits[0, column], limits[1, column]
        for row in range(n_rows):
            terms[1 + column, row] = min(max(columns[column, row], low), high)
    for place in range(len(curved)):
        # On a scale from the first knot (0) to the last (1).
        first, scale = knots[0, place], 1 / (knots[-1, place] - knots[0, place])
        outer, straight = (knots[-2, place] - first) * scale, terms[1 + curved[place]]
        for bend in range(n_bends):
            knot = (knots[bend, place] - first) * scale
            bent = terms[1 + n_columns + bend * len(curved) + place]
            rise, outer_rise = 1 / (1 - knot), 1 / (1 - outer)
            for row in range(n_rows):
                x = (straight[row] - first) * scale
                last = _cube_beyond(x, 1.0)
                inner = (_cube_beyond(x, knot) - last) * rise
                bent[row] = inner - (_cube_beyond(x, outer) - last) * outer_rise
    return terms
