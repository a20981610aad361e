"""Gradient boosting of symmetric trees on binned columns, under the logistic loss.

A level's nodes all have one split, so a row's leaf is the binary number that its answers spell.
Each tree sees a column through a grid of four evenly spaced cuts, shifted at random. That smooths
the sum of the trees, and leaves few cuts to compare.
"""

import math
from typing import Any

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.arrays import Floats, Ints
from labimbalance._numeric.jit import inlined, kernel
from labimbalance._numeric.lanes import add_complex

N_BINS = 128
_GRID_BITS = 5
GRID_STEP = 1 << _GRID_BITS
N_CELLS = N_BINS // GRID_STEP + 1
#: A row whose error is under 1 over this is sampled, with a chance in proportion to its error.
_SAMPLING = 5
_LEAST_HESSIAN = 1e-6
_TIE = 1e-9  # Splits this close are tied, and the first stays, so rounding cannot choose.


@kernel
def bin_columns(columns: Floats, edges: Floats, bins: Ints) -> None:
    """Count each column's `edges` below each value, into `bins` that start at zero."""
    for variable in range(len(columns)):
        step = N_BINS // 2
        while step:
            for row in range(columns.shape[1]):
                edge = edges[variable, unsigned(bins[variable, row] + step - 1)]
                bins[variable, row] += step * (columns[variable, row] > edge)
            step //= 2


def workspace(n_rows: int, n_tried: int, depth: int) -> tuple[Any, ...]:
    """The last arguments of `boost`, which compiles sooner for making no arrays."""
    totals = np.zeros((2**depth, n_tried, N_CELLS), np.complex128)
    return (
        *np.zeros((3, n_rows + 1), np.uint32),
        np.zeros(n_rows, np.uint16),
        np.zeros(n_rows, np.complex128),
        np.zeros((n_tried, n_rows), np.uint8),
        totals,
        totals.reshape(-1),
        totals.flatten(),
        np.zeros((n_tried, N_CELLS - 1)),
        np.zeros(2**depth, np.float32),
    )


@kernel
def boost(
    bins: Ints,  # column x row
    targets: Floats,
    weights: Floats,
    odds: Floats,  # Kept as odds, so that no row needs an exponential.
    rate: float,
    l2: float,
    tried: Ints,  # tree x slot: the columns that it may use
    shifts: Ints,  # tree x slot: how far the grid is moved
    uniforms: Floats,
    starts: Ints,  # Where each tree begins to read `uniforms`.
    variables: Ints,  # tree x level; stays -1 below the last split
    last_bins: Ints,  # tree x level: the highest bin on the left
    steps: Floats,  # tree x leaf
    gains: Floats,  # tree x level
    rows: Ints,  # The tree's sample. `nodes`, `slopes` and `cells` run over it.
    nodes: Ints,
    pending: Ints,
    leaves: Ints,
    slopes: Any,  # Gradients are the real parts, and Hessians the imaginary ones.
    cells: Ints,
    totals: Any,  # node x slot x cell
    flat: Any,  # The same numbers, in one line.
    sums: Any,
    merits: Floats,
    factors: Floats,
) -> None:
    """Fill `variables`, `last_bins`, `steps` and `gains`."""
    n_rows, n_tried, one = len(targets), tried.shape[1], np.float32(1)
    for tree in range(len(tried)):
        start, size = unsigned(starts[tree]), 0
        for row in range(n_rows):
            error = abs(targets[row] - one + one / (one + odds[row]))
            leaves[row] = uniforms[start + unsigned(row)] < np.float32(_SAMPLING) * error
        for row in range(n_rows):
            rows[unsigned(size)] = row
            size += leaves[row]
            leaves[row] = 0
        for i in range(size):
            risk = one - one / (one + odds[rows[i]])
            error = targets[rows[i]] - risk
            weight = weights[rows[i]] / min(1.0, max(_SAMPLING * abs(error), 1e-9))
            slopes[i] = complex(weight * error, weight * risk * (1 - risk))
            nodes[i], pending[i] = 0, i
        for slot in range(n_tried):
            variable, shift = unsigned(tried[tree, slot]), shifts[tree, slot]
            for i in range(size):
                cells[slot, i] = (bins[variable, rows[i]] + shift) >> _GRID_BITS

        # Only the rows on a split's smaller side are counted. The rest are what remains.
        n_pending, side, width = size, 0, n_tried * N_CELLS
        for level in range(variables.shape[1] + 1):
            n_nodes, is_last = 1 << level, level == variables.shape[1]
            n_parents, n_slots = max(n_nodes // 2, 1), 1 if is_last else n_tried
            for place in range(n_parents * width):
                sums[place] = 0
            for j in range(n_pending):
                i = pending[j]
                slope, at = slopes[i], (nodes[i] >> 1) * width
                for slot in range(n_slots):
                    add_complex(sums, at + slot * N_CELLS + cells[slot, i], slope)
            for parent in range(n_parents - 1, -1, -1):
                at, near = unsigned(parent * width), unsigned((2 * parent + side) * width)
                far = unsigned((2 * parent + 1 - side) * width)
                for place in range(unsigned(n_slots * N_CELLS)):
                    part = sums[at + place]
                    flat[far + place] = flat[at + place] - part
                    flat[near + place] = part

            slot, cell, gain = _best_split(totals, n_nodes, 0 if is_last else n_tried, l2, merits)
            if slot < 0:
                break
            variable = unsigned(tried[tree, slot])
            last_bin = np.uint8((cell + 1) * GRID_STEP - 1 - shifts[tree, slot])
            variables[tree, level], last_bins[tree, level] = variable, last_bin
            gains[tree, level] = gain
            for row in range(n_rows):
                leaves[row] = 2 * leaves[row] + (bins[variable, row] > last_bin)
            n_right = 0
            for i in range(size):
                goes_right = cells[unsigned(slot), i] > cell
                nodes[i] = 2 * nodes[i] + goes_right
                n_right += goes_right
            n_pending, side = 0, int(2 * n_right < size)
            for i in range(size):
                pending[unsigned(n_pending)] = i
                n_pending += (nodes[i] & 1) == side

        for leaf in range(n_nodes):
            whole = _total(totals, leaf)
            steps[tree, leaf] = rate * whole.real / (max(whole.imag, 0.0) + l2)
            factors[leaf] = math.exp(steps[tree, leaf])
        for row in range(n_rows):
            odds[row] *= factors[leaves[row]]


@inlined
def _total(totals: Any, node: int) -> complex:
    whole = 0j
    for cell in range(N_CELLS):
        whole += totals[node, 0, cell]
    return whole


@inlined
def _best_split(
    totals: Any, n_nodes: int, n_slots: int, l2: float, merits: Floats
) -> tuple[int, int, float]:
    """The slot (-1 if no split helps), the highest cell on the left, and the level's gain."""
    for slot in range(n_slots):
        for cell in range(N_CELLS - 1):
            merits[slot, cell] = 0
    for node in range(n_nodes):
        whole = _total(totals, node)
        if whole.imag < _LEAST_HESSIAN:
            continue
        unsplit = whole.real * whole.real / (whole.imag + l2)
        for slot in range(n_slots):
            left = 0j
            for cell in range(N_CELLS - 1):
                left += totals[node, slot, cell]
                right = whole - left
                above = left.real * left.real * (right.imag + l2)
                above += right.real * right.real * (left.imag + l2)
                merits[slot, cell] += above / ((left.imag + l2) * (right.imag + l2)) - unsplit
    best, best_slot, best_cell = 0.0, -1, 0
    for slot in range(n_slots):
        for cell in range(N_CELLS - 1):
            if merits[slot, cell] > best + _TIE * (1 + best):
                best, best_slot, best_cell = merits[slot, cell], slot, cell
    return best_slot, best_cell, best
