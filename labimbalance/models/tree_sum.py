"""Trees whose leaves hold numbers, scored by adding them up."""

from dataclasses import dataclass

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.arrays import Floats, Ints, Matrix
from labimbalance._numeric.jit import for_reading, kernel

_ROWS_PER_BATCH = 256


@dataclass(frozen=True)
class TreeSum:
    """The nodes of all trees, end to end. A leaf is its own child on both sides."""

    variables: Ints
    cuts: Floats  # A value at or below the cut goes to the first child.
    children: Ints  # node x side
    outputs: Matrix  # node x output
    roots: Ints
    depths: Ints

    def __call__(self, values: Matrix) -> Matrix:
        parts = self.variables, self.cuts, self.children, self.outputs, self.roots, self.depths
        return _add_leaves(for_reading(values.T), *(for_reading(part) for part in parts))


@kernel
def _add_leaves(
    columns: Matrix,
    variables: Ints,
    cuts: Matrix,
    children: Ints,
    outputs: Matrix,
    roots: Ints,
    depths: Ints,
) -> Matrix:
    sums = np.zeros((columns.shape[1], outputs.shape[1]))
    nodes = np.empty(_ROWS_PER_BATCH, np.uint32)
    for first in range(0, columns.shape[1], _ROWS_PER_BATCH):
        size = unsigned(min(_ROWS_PER_BATCH, columns.shape[1] - first))
        for tree in range(len(roots)):
            # Every row meets the same first cut, so that step runs in vector instructions.
            root = roots[tree]
            column, cut = columns[variables[root], first:], cuts[root]
            left, right = children[root, 0], children[root, 1]
            for i in range(size):
                nodes[i] = right if column[i] > cut else left
            # All rows descend one level at a time, so that no step waits on a branch.
            for _ in range(1, depths[tree]):
                for i in range(size):
                    node = nodes[i]
                    value = columns[variables[node], unsigned(first) + i]
                    nodes[i] = children[node, unsigned(value > cuts[node])]
            for output in range(outputs.shape[1]):
                for i in range(size):
                    sums[unsigned(first) + i, output] += outputs[nodes[i], output]
    return sums
