"""Dropping rows down trees: votes, out-of-bag votes, and the accuracy that shuffling loses."""

import numpy as np
from numpy import uint64 as unsigned  # Unsigned positions spare numba's test for negative ones.
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Floats, Ints
from labimbalance._numeric.jit import allocating, helper, kernel
from labimbalance._numeric.streams import Stream, uniform
from labimbalance.models.forest.types import Grown, Rules, Training

_ROWS_PER_BATCH = 1024
_ONE = unsigned(1)


@helper
def pick_largest(shares: Floats, stream: Stream, like_r: bool) -> int:
    """The position of the largest share, with ties drawn at random."""
    choice, best, n_tied = 0, 0.0, 1
    for position in range(len(shares)):
        improved = shares[position] > best
        if improved:
            choice, best, n_tied = position, shares[position], 1
        if shares[position] == best and (like_r or (best > 0 and not improved)):
            n_tied += 1
            if uniform(stream) < 1.0 / n_tied:
                choice = position
    return choice


@allocating
def _classify(
    tree: NDArray[np.void],
    values: Floats,
    is_factor: Flags,
    rows: Ints,
    swapped_variable: int,
    swapped_values: Floats,
) -> Ints:
    """The tree's class for each of `rows`, with one variable's values replaced (-1 for none)."""
    # A node sorts all its rows at once, so that no step waits on the one before it. Positions pass
    # back and forth between two lists; `pending` holds a node, its span, and the list it is in.
    called, positions = np.empty(len(rows), np.uint32), np.empty((2, len(rows)), np.uint32)
    for i in range(len(rows)):
        positions[0, i] = i
    pending = np.empty((len(tree) + 1, 4), np.uint64)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, len(rows), 0
    top = 1
    while top:
        top -= 1
        node = tree[pending[top, 0]]
        start, stop, side = pending[top, 1], pending[top, 2], pending[top, 3]
        if node.variable < 0:
            for place in range(start, stop):
                called[positions[side, place]] = node.child
            continue
        variable, cut, other = unsigned(node.variable), node.cut, _ONE - side
        is_swapped, by_levels = node.variable == swapped_variable, is_factor[variable]
        middle, last = start, stop - _ONE
        for place in range(start, stop):
            position = positions[side, place]
            value = swapped_values[position] if is_swapped else values[rows[position], variable]
            goes_right = unsigned(~int(cut) >> int(value) & 1 if by_levels else value > cut)
            positions[other, middle] = positions[other, last] = position
            middle, last = middle + _ONE - goes_right, last - goes_right
        for step, low, high in ((0, start, middle), (1, middle, stop)):
            pending[top, 0], pending[top, 1], pending[top, 2] = node.child + step, low, high
            pending[top, 3] = other
            top += high > low
    return called


@kernel
def count_votes(
    nodes: NDArray[np.void],
    tree_sizes: Ints,
    values: Floats,
    is_factor: Flags,
    n_classes: int,
) -> Ints:
    """The number of trees that vote for each class, for each row."""
    votes = np.zeros((len(values), n_classes), np.int32)
    nothing = np.empty(0)
    for first in range(0, len(values), _ROWS_PER_BATCH):
        rows = np.arange(first, min(first + _ROWS_PER_BATCH, len(values)), 1, dtype=np.uint32)
        root = 0
        for size in tree_sizes:
            called = _classify(
                nodes[root : root + size], values, is_factor, rows, np.int64(-1), nothing
            )
            for i in range(len(rows)):
                votes[rows[i], called[i]] += 1
            root += size
    return votes


@kernel
def calls_by_tree(
    nodes: NDArray[np.void], tree_sizes: Ints, values: Floats, is_factor: Flags
) -> Ints:
    """What each tree's leaf holds, for each row."""
    calls = np.empty((len(tree_sizes), len(values)), np.int32)
    rows, root = np.arange(0, len(values), 1, dtype=np.uint32), 0
    for number in range(len(tree_sizes) if len(rows) else 0):
        tree = nodes[root : root + tree_sizes[number]]
        called = _classify(tree, values, is_factor, rows, np.int64(-1), np.empty(0))
        for row in range(len(rows)):
            calls[number, row] = called[row]
        root += len(tree)
    return calls


@helper
def _shuffle(values: Floats, stream: Stream) -> None:
    for last in range(len(values) - 1, -1, -1):
        other = int(uniform(stream) * (last + 1))
        values[last], values[other] = values[other], values[last]


@allocating
def _add_accuracy_drops(
    tree: NDArray[np.void], data: Training, rows: Ints, called: Ints, stream: Stream, grown: Grown
) -> None:
    """Shuffle each variable that the tree uses among its out-of-bag rows, and note the loss."""
    n_variables, overall = len(data.cells), len(data.class_weights)
    used = np.zeros(n_variables, np.bool_)
    for node in tree:
        if node.variable >= 0:
            used[node.variable] = True
    class_sizes = np.zeros(overall + 1)
    for row in rows:
        class_sizes[data.labels[row]] += 1
    class_sizes[overall] = len(rows)
    shuffled, lost = np.empty(len(rows)), np.empty(overall + 1)
    for variable in range(n_variables):
        if not used[variable]:
            continue
        for i in range(len(rows)):
            shuffled[i] = data.values[rows[i], variable]
        _shuffle(shuffled, stream)
        recalled = _classify(tree, data.values, data.is_factor, rows, variable, shuffled)
        lost[:] = 0.0
        for i in range(len(rows)):
            if called[i] != recalled[i]:
                label = data.labels[rows[i]]
                change = int(called[i] == label) - int(recalled[i] == label)
                lost[label] += change
                lost[overall] += change
        for group in range(overall + 1):
            drop = lost[group] / max(class_sizes[group], 1)
            grown.accuracy_drop[variable, group] += drop
            grown.accuracy_drop_squared[variable, group] += drop * drop


@allocating
def vote_out_of_bag(
    tree: NDArray[np.void],
    data: Training,
    rules: Rules,
    counts: Ints,
    stream: Stream,
    shuffle_stream: Stream,
    grown: Grown,
) -> None:
    rows, n_rows = np.empty(len(counts), np.uint32), 0
    for row in range(len(counts)):
        rows[unsigned(n_rows)] = row
        n_rows += counts[row] == 0
    rows, votes = rows[:n_rows], grown.oob_votes
    called = _classify(tree, data.values, data.is_factor, rows, np.int64(-1), np.empty(0))
    for i in range(n_rows):
        votes[rows[i], called[i]] += 1
    if rules.like_r:
        shares = np.empty(votes.shape[1])
        for row in range(len(votes)):
            n_votes = 0
            for label in range(len(shares)):
                n_votes += votes[row, label]
            if n_votes:
                for label in range(len(shares)):
                    shares[label] = votes[row, label] / n_votes / data.cutoff[label]
                grown.oob_labels[row] = pick_largest(shares, stream, rules.like_r)
    if rules.permute:
        _add_accuracy_drops(tree, data, rows, called, shuffle_stream, grown)
