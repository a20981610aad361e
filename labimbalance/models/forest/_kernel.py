"""Growing classification trees.

The order of the draws and of the floating-point sums is that of R's randomForest. Change either and
the forests stop matching R's.
"""

import numpy as np
from numpy import uint64 as unsigned  # Unsigned positions spare numba's test for negative ones.
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Floats, Ints
from labimbalance._numeric.jit import helper, kernel, pasted
from labimbalance._numeric.streams import Stream
from labimbalance.models._ranks import part_rows
from labimbalance.models.forest._draws import ATTEMPTS, draw_sample, draw_variables
from labimbalance.models.forest._searches import (
    NO_SPLIT,
    search_as_r,
    search_histograms,
    search_sorted,
)
from labimbalance.models.forest._small_nodes import Sorter
from labimbalance.models.forest._workspace import Workspace
from labimbalance.models.forest.types import NODE, Grown, Node, Rules, Split, Training
from labimbalance.models.forest.votes import pick_largest, vote_out_of_bag

_ROUNDING = 1e-10


@helper
def _sort_by_rank(rows: Ints, ranks: Ints) -> None:
    """Shell sort. Numba's own sorts take longer to compile than the rest of this file."""
    gap = len(rows)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for i in range(gap, len(rows)):
            row, place = rows[i], i
            while place >= gap and ranks[rows[place - gap]] > ranks[row]:
                rows[place] = rows[place - gap]
                place -= gap
            rows[place] = row


@pasted
def _total_classes(node: Node, start: int, stop: int, labels: Ints, totals: Floats) -> None:
    # Two classes at a time, so that their sums stay in registers.
    for label in range(0, len(totals), 2):
        first = second = 0.0
        for i in range(unsigned(start), unsigned(stop)):
            row = node.rows[i]
            bits = np.float64(node.weights[row]).view(np.int64)
            first += np.int64(bits & -(labels[row] == label)).view(np.float64)
            second += np.int64(bits & -(labels[row] == label + 1)).view(np.float64)
        totals[min(label + 1, len(totals) - 1)] = second
        totals[label] = first


@pasted
def _make_children(work: Workspace, node: Node, split: Split, labels: Ints, child: int) -> None:
    """Part the node's rows between `child` and the node after it, and total their classes."""
    cells, is_subset = node.cells[split.variable], work.by_subsets[split.variable]
    for i in range(unsigned(node.stop - node.start)):
        rank = np.int64(cells[node.rows[unsigned(node.start) + i]]) >> work.histogram.class_bits
        work.spare[i] = ~split.rank >> rank & 1 if is_subset else rank > split.rank
    middle = part_rows(node.rows, node.start, node.stop, work.spare)
    for side, low, high in ((child, node.start, middle), (child + 1, middle, node.stop)):
        work.spans[side, 0], work.spans[side, 1] = low, high
        if not split.left:
            _total_classes(node, low, high, labels, work.totals[side])
    if split.left:  # A sorted search's sums spare a pass over the rows.
        first = (split.excess + split.left * node.totals[0]) / node.total
        for label, weight in ((0, first), (1, split.left - first)):
            work.totals[child, label] = weight
            work.totals[child + 1, label] = node.totals[label] - weight


@pasted
def _midpoint(distinct: Floats, split: Split, like_r: bool) -> float:
    low, high = distinct[split.variable, split.rank], distinct[split.variable, split.next_rank]
    # A result exactly on the midpoint would change sides with the rounding of its units.
    middle = (low + high) / 2 + (0.0 if like_r else (high - low) * 1e-6)
    return middle if middle < high else low


@helper
def _grow_tree(
    data: Training,
    rules: Rules,
    stream: Stream,
    work: Workspace,
    sorter: Sorter | None,
    r_stream: Stream | None,
    n_rows: int,
    gains: Floats,
) -> int:
    """Split nodes breadth-first, from the sample in `work`. Count the nodes."""
    tree, spans, rows, n_tried = work.tree, work.spans, work.rows, rules.n_tried
    spans[0, 0], spans[0, 1] = 0, n_rows
    number, n_nodes, next_pick = -1, 1, len(work.picks)
    while number + 1 < n_nodes:
        number += 1
        tree[number].variable, tree[number].cut = -1, 0.0
        start, stop, totals = spans[number, 0], spans[number, 1], work.totals[number]
        total, squares, n_present = 0.0, 0.0, 0
        for label in range(len(totals)):
            total += totals[label]
            squares += totals[label] * totals[label]
            n_present += totals[label] > 0
        finished = (n_present < 2) | (stop - start <= rules.node_size)
        if (finished and number > 0) or n_nodes >= rules.max_nodes:
            continue
        margin = total * (-_ROUNDING if rules.like_r else _ROUNDING)
        node = Node(data.cells, work.weights, rows, start, stop, totals, total, squares, margin)
        split = NO_SPLIT
        if r_stream is not None:
            split = search_as_r(work, node, n_tried, r_stream)
        if sorter is not None:
            next_pick = draw_variables(stream, work, n_tried, next_pick)
            if stop - start <= rules.most_rows_sorted:
                split = search_sorted(work, sorter, node, n_tried, stream)
            else:
                split = search_histograms(work, node, n_tried, stream)
        variable = split.variable
        if variable < 0:
            continue
        if r_stream is not None and work.sums_round:
            _sort_by_rank(rows[start:stop], data.cells[variable])
        _make_children(work, node, split, data.labels, n_nodes)
        tree[number].variable, tree[number].child = variable, n_nodes
        if data.is_factor[variable]:  # 1 is the mask of the first of two levels.
            tree[number].cut = split.rank if work.by_subsets[variable] else 1
        else:
            tree[number].cut = _midpoint(data.distinct, split, rules.like_r)
        gains[variable] += split.score - squares / total
        n_nodes += 2
    return n_nodes


@pasted
def _label_leaves(tree: NDArray[np.void], totals: Floats, stream: Stream, like_r: bool) -> None:
    for node in range(len(tree)):
        if tree[node].variable < 0:
            tree[node].child = pick_largest(totals[node], stream, like_r)


@kernel
def grow_trees(
    data: Training,
    rules: Rules,
    stream: Stream,
    work: Workspace,
    grown: Grown,
    sorter: Sorter | None,
    r_stream: Stream | None,
    shuffle_stream: Stream | None,
) -> NDArray[np.void]:
    """Grow one tree for each of `grown.tree_sizes`, add to `grown`, and give the trees' nodes.

    numba compiles no branch that a None rules out. So our search needs a `sorter`, R's needs
    `stream` again as `r_stream`, and votes out of bag need a `shuffle_stream`.
    """
    tree, kept, n_kept = work.tree, np.empty(0, NODE), 0
    for number in range(len(grown.tree_sizes)):
        size = 1
        # A tree that found no split is grown again, but not for ever: all columns may be constant.
        for _ in range(ATTEMPTS):
            n_rows = draw_sample(data, rules, stream, work)
            size = _grow_tree(
                data, rules, stream, work, sorter, r_stream, n_rows, grown.gini_decrease
            )
            if rules.keep_trees or rules.out_of_bag or rules.like_r:
                _label_leaves(tree[:size], work.totals, stream, rules.like_r)
            if size > 1:
                break
        grown.tree_sizes[number] = size
        if shuffle_stream is not None and rules.out_of_bag:
            vote_out_of_bag(tree[:size], data, rules, work.counts, stream, shuffle_stream, grown)
        if rules.keep_trees:
            if n_kept + size > len(kept):
                earlier, kept = kept, np.empty(2 * (n_kept + size), NODE)
                for i in range(n_kept):
                    kept[i] = earlier[i]
            for i in range(size):
                kept[n_kept + i] = tree[i]
            n_kept += size
    return kept[:n_kept]
