"""The best cuts of a small node with two classes, for eight variables at once.

A histogram suits a node with many rows for each value. In a small node the time goes on branches
that cannot be predicted, so its rows are sorted instead: each variable takes a lane of a vector, a
sorting network puts every lane in order, and one pass rates all their cuts.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Ints
from labimbalance._numeric.jit import helper, inlined, never_inline, pasted
from labimbalance._numeric.lanes import LANES, as_single, gather, load, spread, store, where
from labimbalance.models.forest.types import Node

MOST_ROWS = 1024  # Beyond this a histogram is quicker, and single precision no longer exact.

# A key is a row's rank, then its class, then the number of times that it was drawn.
_COUNT_BITS = 8
_RANK_SHIFT = _COUNT_BITS + 1
MOST_RANKS = 1 << (31 - _RANK_SHIFT)
_LAST_KEY = (1 << 31) - 1
_GROUP = 8  # The keys that are sorted in registers.

# What is recorded of each variable's best cut.
_RATING, _LEFT, _EXCESS, _BELOW, _ABOVE = range(5)


class Sorter(NamedTuple):
    groups: NDArray[np.uint16]  # Places of keys to put in order, one group after another.
    starts: NDArray[np.int64]  # Where the network for 8, 16, 24, ... rows begins.
    keys: NDArray[np.int32]  # Places without a row hold the last key, so they never move.
    cuts: NDArray[np.float32]

    @classmethod
    def of(cls, n_tried: int) -> "Sorter":
        room = np.full((MOST_ROWS + 1) * LANES, _LAST_KEY, np.int32)
        aligned = room[-room.ctypes.data // room.itemsize % LANES :]
        return cls(*_sorting_networks(), aligned, np.empty((5, n_tried + LANES), np.float32))


@cache
def _sorting_networks() -> tuple[NDArray[np.uint16], NDArray[np.int64]]:
    """Batcher's bitonic sort, with up to three of its stages in each group."""
    places = np.arange(MOST_ROWS)
    passes, merged = [places.reshape(-1, _GROUP)], [_GROUP]
    for size in 1 << np.arange(4, MOST_ROWS.bit_length()):
        # A merge starts by pairing each place in one sorted half with its mirror in the other.
        halves = places.reshape(-1, 2, _GROUP // 2, size // _GROUP).copy()
        halves[:, 1] = halves[:, 1, :, ::-1]
        stages, span = [halves.reshape(-1, _GROUP, size // _GROUP)], size // _GROUP
        while span > 1:
            span = max(span // _GROUP, 1)
            stages.append(places.reshape(-1, _GROUP, span))
        passes += [stage.transpose(0, 2, 1).reshape(-1, _GROUP) for stage in stages]
        merged += [size] * len(stages)
    groups, sizes = np.concatenate(passes), np.repeat(merged, MOST_ROWS // _GROUP)
    offsets = (groups * LANES).astype(np.uint16)
    # A merge has nothing to do unless its second half holds a row.
    needed_from = np.maximum(groups[:, 1], groups[:, 0] // sizes * sizes + sizes // 2)
    networks = [offsets[needed_from < n] for n in range(_GROUP, MOST_ROWS + 1, _GROUP)]
    return np.concatenate(networks), np.cumsum([0, *map(len, networks)])


@inlined
def _in_order(first: Any, second: Any) -> tuple[Any, Any]:
    swap = first > second
    return where(swap, second, first), where(swap, first, second)


@pasted
def _sort(keys: NDArray[np.int32], groups: NDArray[np.uint16], start: int, stop: int) -> None:
    for i in range(unsigned(start), unsigned(stop)):
        at = (
            groups[i, 0], groups[i, 1], groups[i, 2], groups[i, 3],
            groups[i, 4], groups[i, 5], groups[i, 6], groups[i, 7],
        )  # fmt: skip
        a, b = _in_order(load(keys, at[0]), load(keys, at[1]))
        c, d = _in_order(load(keys, at[2]), load(keys, at[3]))
        e, f = _in_order(load(keys, at[4]), load(keys, at[5]))
        g, h = _in_order(load(keys, at[6]), load(keys, at[7]))
        (a, c), (b, d) = _in_order(a, c), _in_order(b, d)
        (e, g), (f, h) = _in_order(e, g), _in_order(f, h)
        (b, c), (f, g) = _in_order(b, c), _in_order(f, g)
        (a, e), (b, f) = _in_order(a, e), _in_order(b, f)
        (c, g), (d, h) = _in_order(c, g), _in_order(d, h)
        (c, e), (d, f) = _in_order(c, e), _in_order(d, f)
        (b, c), (d, e), (f, g) = _in_order(b, c), _in_order(d, e), _in_order(f, g)
        store(keys, at[0], a)
        store(keys, at[1], b)
        store(keys, at[2], c)
        store(keys, at[3], d)
        store(keys, at[4], e)
        store(keys, at[5], f)
        store(keys, at[6], g)
        store(keys, at[7], h)


@helper
def find_cuts(sorter: Sorter, node: Node, counts: Ints, variables: Ints, first: int) -> None:
    """Record the best cut of eight `variables`, from `first` on, rated as in `survey_cuts`."""
    never_inline()
    starts, keys, cuts = sorter.starts, sorter.keys, sorter.cuts
    width, n_rows, at = node.cells.shape[1], node.stop - node.start, unsigned(first)
    offsets = (
        variables[at] * width, variables[at + unsigned(1)] * width,
        variables[at + unsigned(2)] * width, variables[at + unsigned(3)] * width,
        variables[at + unsigned(4)] * width, variables[at + unsigned(5)] * width,
        variables[at + unsigned(6)] * width, variables[at + unsigned(7)] * width,
    )  # fmt: skip
    for i in range(n_rows):
        row = node.rows[unsigned(node.start + i)]
        cell = gather(node.cells, row, offsets)
        store(keys, i * LANES, cell << spread(_COUNT_BITS) | spread(counts[row]))
    network = unsigned((n_rows - 1) >> 3)
    _sort(keys, sorter.groups, starts[network], starts[network + unsigned(1)])

    for_first, for_second = spread(np.float32(node.totals[1])), spread(np.float32(-node.totals[0]))
    total, no_cut = for_first - for_second, spread(np.float32(-1))
    left = excess = top_left = top_excess = spread(np.float32(0))
    top = no_cut
    key = below = above = load(keys, 0)
    store(keys, 0, spread(_LAST_KEY))
    for i in range(1, n_rows):
        weight = as_single(key & spread((1 << _COUNT_BITS) - 1))
        in_second = key << spread(31 - _COUNT_BITS)
        left = left + weight
        excess = excess + weight * where(in_second, for_second, for_first)
        last_of_rank, key = key | spread((1 << _RANK_SHIFT) - 1), load(keys, i * LANES)
        store(keys, i * LANES, spread(_LAST_KEY))
        gain = where(key > last_of_rank, excess * excess / (left * (total - left)), no_cut)
        better, top = gain > top, where(top > gain, top, gain)
        top_left, top_excess = where(better, left, top_left), where(better, excess, top_excess)
        below, above = where(better, last_of_rank, below), where(better, key, above)
    step = cuts.shape[1]
    store(cuts, _RATING * step + first, top)
    store(cuts, _LEFT * step + first, top_left)
    store(cuts, _EXCESS * step + first, top_excess)
    store(cuts, _BELOW * step + first, as_single(below >> spread(_RANK_SHIFT)))
    store(cuts, _ABOVE * step + first, as_single(above >> spread(_RANK_SHIFT)))


@pasted
def leading_cut(
    cuts: NDArray[np.float32], tried: Ints, n_tried: int, by_subsets: Flags
) -> tuple[int, int, int, float, float, bool]:
    """The first of the top-rated cuts, and whether any variable still needs a search by subsets.

    A cut is its variable's turn (-1 for none), the ranks on either side, and the weight and the
    first class's excess on its left.
    """
    leader, lead, any_by_subsets = -1, np.float32(-1), False
    for turn in range(n_tried):
        skipped = by_subsets[tried[turn]]
        rating = np.float32(-1) if skipped else cuts[_RATING, turn]
        leader, lead = turn if rating > lead else leader, max(lead, rating)
        any_by_subsets |= skipped
    at = unsigned(max(leader, 0))
    below, above = int(cuts[_BELOW, at]), int(cuts[_ABOVE, at])
    left, excess = np.float64(cuts[_LEFT, at]), np.float64(cuts[_EXCESS, at])
    return leader, below, above, left, excess, any_by_subsets
