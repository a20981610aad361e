"""Growing and pruning a C4.5 tree, and dropping rows down it.

A node's cases are rows with weights, because a row with a gap goes down every branch in part.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Floats, Ints
from labimbalance._numeric.jit import allocating, helper, inlined, kernel
from labimbalance.models.c45._splits import TIE, Cases, Scratch, choose_test

Nodes: TypeAlias = NDArray[np.void]

# A node's branches are the `n_branches` nodes from `child` on; a leaf has none. Values up to `cut`
# take the first of two. With a NaN `cut`, each level of a category has its own branch.
BRANCHING = np.dtype(
    [("variable", np.int64), ("child", np.int64), ("n_branches", np.int64), ("cut", np.float64)]
)
_NO_FEWER_ERRORS = 1e-3
# The simpler tree wins unless it is expected to make this many more errors.
_WORTH_SIMPLIFYING = 0.1


@inlined
def _branch(value: float, cut: float) -> int:
    return int(value) if np.isnan(cut) else int(value > cut)


@allocating
def _divide(cases: Cases, test: Any, rows: Ints, weights: Floats) -> tuple[Ints, Floats, Ints]:
    """The branches' rows and weights end to end, and where each branch starts."""
    column, cut, n_branches = cases.values[test.variable], test.cut, test.n_branches
    branches = np.empty(len(rows), np.uint32)
    sizes, shares = np.zeros(n_branches + 1, np.int64), np.zeros(n_branches + 1)
    for i in range(len(rows)):
        value = column[rows[i]]
        branches[i] = n_branches if np.isnan(value) else _branch(value, cut)
        sizes[branches[i]] += 1
        shares[branches[i]] += weights[i]
    known = 0.0
    for branch in range(n_branches):
        known += shares[branch]
    starts = np.zeros(n_branches + 1, np.int64)
    for branch in range(n_branches):
        shares[branch] = shares[branch] / known if known > TIE else 1 / n_branches
        n_gaps = sizes[n_branches] if shares[branch] > TIE else 0
        starts[branch + 1] = starts[branch] + sizes[branch] + n_gaps
        sizes[branch] = starts[branch]
    new_rows, new_weights, ends = np.empty(starts[-1], np.uint32), np.empty(starts[-1]), sizes
    for i in range(len(rows)):
        if branches[i] < n_branches:
            place = ends[branches[i]]
            new_rows[place], new_weights[place] = rows[i], weights[i]
            ends[branches[i]] += 1
            continue
        for branch in range(n_branches):
            if shares[branch] > TIE:
                place = ends[branch]
                new_rows[place], new_weights[place] = rows[i], weights[i] * shares[branch]
                ends[branch] += 1
    return new_rows, new_weights, starts


@helper
def _weigh(labels: Ints, rows: Ints, weights: Floats, counts: Floats) -> tuple[float, float]:
    """Fill in the weight of each class. Give the total, and how much is outside the largest."""
    counts[:] = 0
    for i in range(len(rows)):
        counts[labels[rows[i]]] += weights[i]
    total = largest = 0.0
    for count in counts:
        total, largest = total + count, max(largest, count)
    return total, total - largest


@kernel
def grow(
    cases: Cases, rows: Ints, weights: Floats, scratch: Scratch, nodes: Nodes, counts: Floats
) -> int:
    """Grow the tree, and collapse subtrees that make no fewer training errors than a leaf.

    Gives the number of nodes, or -1 if there is no room for them.
    """
    as_leaf, as_grown = np.empty(len(nodes)), np.empty(len(nodes))
    waiting, n_nodes = [(0, rows, weights)], 1
    while waiting:
        at, rows, weights = waiting.pop()
        total, as_leaf[at] = _weigh(cases.labels, rows, weights, counts[at])
        if as_leaf[at] < TIE or total <= 2 * cases.min_leaf - TIE:
            continue
        variable, cut = choose_test(cases, rows, weights, total, scratch)
        if variable < 0:
            continue
        node = nodes[at]
        node.variable, node.cut, node.child = variable, cut, n_nodes
        node.n_branches = cases.n_ranks[variable] if cases.is_nominal[variable] else 2
        n_nodes += node.n_branches
        if n_nodes > len(nodes):
            return -1
        rows, weights, starts = _divide(cases, node, rows, weights)
        for branch in range(node.n_branches):
            part = slice(starts[branch], starts[branch + 1])
            waiting.append((node.child + branch, rows[part], weights[part]))
    for at in range(n_nodes - 1, -1, -1):
        node = nodes[at]
        as_grown[at] = 0.0 if node.n_branches else as_leaf[at]
        for child in range(node.child, node.child + node.n_branches):
            as_grown[at] += as_grown[child]
        if as_grown[at] >= as_leaf[at] - _NO_FEWER_ERRORS:
            node.n_branches = 0
    return n_nodes


@helper
def _pessimistic(total: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit on a leaf's errors.

    It is exact for no errors, Wilson's with a continuity correction from one, and linear between.
    """
    if total < TIE:
        return 0.0
    corrected = max(errors, 1.0) + 0.5
    if corrected >= total:
        upper = max(total, 1.0)
    else:
        spread = z * math.sqrt(corrected * (1 - corrected / total) + z * z / 4)
        upper = total * (corrected + z * z / 2 + spread) / (total + z * z)
    if errors >= 1:
        return upper
    with_none = total * (1 - confidence ** (1 / total))
    return with_none + errors * (upper - with_none)


@allocating
def _errors_if_raised(
    cases: Cases, nodes: Nodes, root: int, rows: Ints, weights: Floats, confidence: float, z: float
) -> float:
    """The errors expected of the subtree at `root`, were it given these cases."""
    waiting, expected, counts = [(root, rows, weights)], 0.0, np.empty(len(cases.class_weights))
    while waiting:
        at, rows, weights = waiting.pop()
        node = nodes[at]
        if not node.n_branches:
            total, errors = _weigh(cases.labels, rows, weights, counts)
            expected += _pessimistic(total, errors, confidence, z)
            continue
        rows, weights, starts = _divide(cases, node, rows, weights)
        for branch in range(node.n_branches):
            part = slice(starts[branch], starts[branch + 1])
            waiting.append((node.child + branch, rows[part], weights[part]))
    return expected


@kernel
def prune(
    cases: Cases,
    rows: Ints,
    weights: Floats,
    nodes: Nodes,
    counts: Floats,
    confidence: float,
    z: float,
    may_raise: bool,
) -> None:
    """From the leaves up, put a leaf or its largest branch in the place of a subtree no better."""
    expected, totals = np.empty(len(nodes)), np.empty(len(nodes))
    # A node is met twice: to send its cases down, and (as ~node) when its branches are pruned.
    waiting = [(0, rows, weights)]
    while waiting:
        at, rows, weights = waiting.pop()
        if at >= 0:
            node = nodes[at]
            totals[at], errors = _weigh(cases.labels, rows, weights, counts[at])
            expected[at] = _pessimistic(totals[at], errors, confidence, z)
            if node.n_branches:
                waiting.append((~at, rows, weights))
                rows, weights, starts = _divide(cases, node, rows, weights)
                for branch in range(node.n_branches):
                    part = slice(starts[branch], starts[branch + 1])
                    waiting.append((node.child + branch, rows[part], weights[part]))
            continue
        at = ~at
        node = nodes[at]
        as_leaf, as_tree, as_branch, largest = expected[at], 0.0, np.inf, node.child
        for child in range(node.child, node.child + node.n_branches):
            as_tree += expected[child]
            if totals[child] > totals[largest] - TIE:
                largest = child
        if may_raise and nodes[largest].n_branches:
            as_branch = _errors_if_raised(cases, nodes, largest, rows, weights, confidence, z)
        if as_leaf < min(as_tree, as_branch) + _WORTH_SIMPLIFYING + TIE:
            node.n_branches = 0
        elif as_branch < as_tree + _WORTH_SIMPLIFYING + TIE:
            nodes[at] = nodes[largest]
            waiting.append((at, rows, weights))
        else:
            expected[at] = as_tree


@kernel
def class_shares(nodes: Nodes, totals: Floats, shares: Floats, columns: Floats) -> Floats:
    """Each row's leaf's `shares`. At a gap, the branches count by their training `totals`."""
    result = np.zeros((columns.shape[1], shares.shape[1]))
    waiting, fractions = np.empty(len(nodes), np.int64), np.empty(len(nodes))
    for row in range(columns.shape[1]):
        waiting[0], fractions[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            at, fraction = waiting[n_waiting], fractions[n_waiting]
            while nodes[at].n_branches and not np.isnan(columns[nodes[at].variable, row]):
                at = nodes[at].child + _branch(columns[nodes[at].variable, row], nodes[at].cut)
            for child in range(nodes[at].child, nodes[at].child + nodes[at].n_branches):
                if totals[child] > 0:
                    waiting[n_waiting] = child
                    fractions[n_waiting] = fraction * totals[child] / totals[at]
                    n_waiting += 1
            if not nodes[at].n_branches:
                for label in range(shares.shape[1]):
                    result[row, label] += fraction * shares[at, label]
    return result
