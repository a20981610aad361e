"""Trees whose leaves hold numbers, scored by adding them up."""

from dataclasses import dataclass
from functools import cached_property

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
        return self.after(values)[0]

    def after(self, values: Matrix, stops: Ints | None = None) -> Floats:
        """Stop x row x output: the sums of this many trees, in rising order. By default, of all."""
        stops = np.array([len(self.roots)] if stops is None else stops, np.int64)
        sums = np.zeros((len(stops), len(values), self.outputs.shape[1]))
        parts = self.variables, self.cuts, self.children, self.outputs, self.roots, self.depths
        given = map(for_reading, (values.T, *parts, self._shared_levels, stops))
        _add_leaves(*given, sums, np.empty(_ROWS_PER_BATCH, np.uint32))
        return sums

    @cached_property
    def _shared_levels(self) -> Ints:
        """For each tree, how many levels from the top are a heap whose nodes have one split."""
        shared = np.zeros(len(self.roots), np.uint32)
        trees, level = np.flatnonzero(self.depths), 0
        while len(trees):
            places = np.arange(2**level - 1, 2 ** (level + 1) - 1)
            nodes = self.roots[trees, None] + places  # The children of the level above.
            holds = (self.children[nodes] == (nodes + places)[..., None] + [1, 2]).all(axis=(1, 2))
            for part in (self.variables[nodes], self.cuts[nodes]):
                holds &= (part == part[:, :1]).all(axis=1)
            shared[trees[holds]] = level = level + 1
            trees = trees[holds & (self.depths[trees] > level)]
        return shared


@kernel
def _add_leaves(
    columns: Matrix,
    variables: Ints,
    cuts: Matrix,
    children: Ints,
    outputs: Matrix,
    roots: Ints,
    depths: Ints,
    shared_levels: Ints,
    stops: Ints,
    sums: Floats,
    nodes: Ints,
) -> None:
    for batch in range(0, columns.shape[1], _ROWS_PER_BATCH):
        first, size = unsigned(batch), unsigned(min(_ROWS_PER_BATCH, columns.shape[1] - batch))
        for stage in range(len(stops)):
            for output in range(outputs.shape[1] if stage else 0):
                for i in range(size):
                    sums[stage, first + i, output] = sums[stage - 1, first + i, output]
            for tree in range(stops[stage - 1] if stage else 0, stops[stage]):
                root = roots[tree]
                for i in range(size):
                    nodes[i] = root
                # Where every row meets the same cut, the step runs in vector instructions.
                for level in range(shared_levels[tree]):
                    node = unsigned(root + (1 << level) - 1)
                    variable, cut = variables[node], cuts[node]
                    for i in range(size):
                        goes_right = columns[variable, first + i] > cut
                        nodes[i] += nodes[i] - root + np.uint32(1) + np.uint32(goes_right)
                # All rows descend one level at a time, so that no step waits on a branch.
                for _ in range(shared_levels[tree], depths[tree]):
                    for i in range(size):
                        at = nodes[i]
                        value = columns[variables[at], first + i]
                        nodes[i] = children[at, unsigned(value > cuts[at])]
                for output in range(outputs.shape[1]):
                    for i in range(size):
                        sums[stage, first + i, output] += outputs[nodes[i], output]
