"""Ranks in place of values, and bitmaps of ranks: what lets trees find cuts without sorting."""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from labimbalance._jit import kernel

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[Any]


def _count_trailing_zeros(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return word(word), generate


lowest_bit: Any = intrinsic(_count_trailing_zeros)


@kernel
def rank_columns(columns: Floats, order: Ints) -> tuple[Ints, Floats]:
    """Each value's rank among its column's distinct values, and the value at each rank."""
    ranks = np.empty(columns.shape, np.uint32)
    distinct = np.empty(columns.shape)
    for variable in range(len(columns)):
        rank, previous = 0, columns[variable, order[variable, 0]]
        for row in order[variable]:
            rank += columns[variable, row] != previous
            previous = distinct[variable, rank] = columns[variable, row]
            ranks[variable, row] = rank
    return ranks, distinct
