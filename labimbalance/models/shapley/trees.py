"""Exact Shapley values of a sum of trees, and its scores along orders.

Between a row and a reference, a leaf is reached when some predictors are in the coalition and
some others are out. Such a term has Shapley values in closed form (Lundberg and others, 2020).
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.arrays import Flags, Floats, Ints, Matrix, Positions
from labimbalance._numeric.jit import for_reading, inlined, kernel
from labimbalance.models.c45.growth import Tree
from labimbalance.models.forest.growth import Forest
from labimbalance.models.shapley.mixes import Layout
from labimbalance.models.tree_sum import TreeSum

_UNDECIDED, _OUT, _IN = -1, 0, 1


class Branches(NamedTuple):
    """As a `TreeSum`, with splits by a subset of levels, and missing values that go both ways."""

    variables: Positions
    cuts: Floats
    children: Positions
    outputs: Matrix
    roots: Positions
    by_levels: Flags  # The cut is then the bit mask of the levels that go to the first child.
    missing_first: Floats  # The share of a missing value that goes to the first child.


def branches_of(trees: TreeSum | Forest | Tree) -> Branches:
    """The same function. A forest's or a C4.5 tree's outputs add up to each class's share."""
    if isinstance(trees, Forest):
        return _of_forest(trees)
    if isinstance(trees, Tree):
        return _of_c45(trees)
    variables, children, roots = (
        part.astype(np.intp) for part in (trees.variables, trees.children, trees.roots)
    )
    plain = np.zeros(len(variables), bool), np.ones(len(variables))
    return Branches(variables, trees.cuts, children, trees.outputs, roots, *plain)


def _of_forest(forest: Forest) -> Branches:
    nodes, sizes = forest.nodes, forest.tallies.tree_sizes.astype(np.intp)
    roots, is_leaf = sizes.cumsum() - sizes, nodes["variable"][:, None] < 0
    below = (nodes["child"] + roots.repeat(sizes))[:, None] + [0, 1]
    children = np.where(is_leaf, np.arange(len(nodes))[:, None], below)
    votes = is_leaf & (nodes["child"][:, None] == np.arange(forest.tallies.oob_votes.shape[1]))
    variables = np.maximum(nodes["variable"], 0).astype(np.intp)
    splits = forest.is_factor[variables], np.ones(len(nodes))
    return Branches(variables, nodes["cut"], children, votes / len(roots), roots, *splits)


def _of_c45(tree: Tree) -> Branches:
    """A branch for each level becomes a chain of splits, which each set one level aside."""
    totals, n_nodes = tree.counts.sum(axis=1), len(tree.nodes)
    nodes = [(0, 0.0, node, node, 1.0) for node in range(n_nodes)]
    for node, (variable, child, n_branches, cut) in enumerate(tree.nodes.tolist()):
        place, end = node, child + n_branches
        for level, first in enumerate(range(child, end - 1)):
            rest = end - 1 if first == end - 2 else len(nodes)
            share = totals[first] / (totals[first:end].sum() or 1)
            nodes[place] = variable, level if np.isnan(cut) else cut, first, rest, share
            if rest >= n_nodes:
                nodes.append(nodes[place])
            place = rest
    variables, cuts, firsts, seconds, shares = map(np.array, zip(*nodes, strict=True))
    outputs = np.pad(tree.shares, ((0, len(nodes) - n_nodes), (0, 0)))
    children, roots = np.column_stack([firsts, seconds]), np.zeros(1, np.intp)
    return Branches(variables, cuts, children, outputs, roots, np.zeros(len(cuts), bool), shares)


def tree_values(trees: Branches, layout: Layout, entries: Matrix, n_predictors: int) -> Floats:
    """Exact Shapley values, as row x predictor x output, from row x entry."""
    return values_and_sums(trees, layout, entries, np.empty((0, n_predictors), np.intp))[0]


def values_and_sums(
    trees: Branches, layout: Layout, entries: Matrix, orders: Positions
) -> tuple[Floats, Floats]:
    """`tree_values`; and the sums of the leaves, as output x row x order x step."""
    parts = *trees, *layout, entries, orders.T.astype(np.int32)
    values, changes = _visit_leaves(*map(for_reading, parts))
    return values, changes.cumsum(axis=3)[..., :-1]


@inlined
def _share_going_first(value: float, split: tuple[float, bool, float]) -> float:
    cut, by_levels, if_missing = split
    if np.isnan(value):
        return if_missing
    return float(int(cut) >> int(value) & 1 if by_levels else value <= cut)


@inlined
def _turn(
    split: tuple[float, bool, float],
    own: int,
    predictors: Positions,
    sizes: Positions,
    starts: Positions,
    sides: Ints,
    entries: Matrix,
    row: int,
) -> tuple[float, int]:
    """The share that goes to the first child; and a predictor to decide before that, or -1."""
    entry, undecided, deciding = starts[own], 0, -1
    for bit in range(sizes[own]):
        side = sides[unsigned(predictors[own, bit])]
        if side == _UNDECIDED:
            undecided += 1 << bit
            deciding = predictors[own, bit]
        elif side == _IN:
            entry += 1 << bit
    share, subset = _share_going_first(entries[row, unsigned(entry)], split), undecided
    while subset:
        if _share_going_first(entries[row, unsigned(entry + subset)], split) != share:
            return share, deciding
        subset = (subset - 1) & undecided
    return share, -1


@kernel
def _visit_leaves(
    variables: Positions,
    cuts: Floats,
    children: Positions,
    outputs: Matrix,
    roots: Positions,
    by_levels: Flags,
    missing_first: Floats,
    predictors: Positions,
    sizes: Positions,
    starts: Positions,
    entries: Matrix,
    joins_at: Ints,
) -> tuple[Floats, Floats]:
    """The Shapley values, and each step's change in the sums."""
    (n_predictors, n_orders), n_outputs = joins_at.shape, outputs.shape[1]
    values = np.zeros((len(entries), n_predictors, n_outputs))
    changes = np.zeros((n_outputs, len(entries), n_orders, n_predictors + 2))
    # The predictors that the way to this node has decided; and, after each, the steps of every
    # order that agree: from `since`, and before `until`.
    sides, decided = np.full(n_predictors, _UNDECIDED), np.empty(n_predictors, np.intp)
    since = np.zeros((n_predictors + 1, n_orders), np.int32)
    until = np.full((n_predictors + 1, n_orders), n_predictors + 1, np.int32)
    # A node, the decisions that it keeps, and one more: a predictor (or -1) and its side.
    waiting = np.empty((len(cuts) + n_predictors + 1, 4), np.intp)
    weights, depth = np.empty(len(waiting)), 0
    for row in range(len(entries)):
        for root in roots:
            waiting[0, 0], waiting[0, 1], waiting[0, 2], weights[0], top = root, 0, -1, 1.0, 1
            while top:
                top -= 1
                node, weight = unsigned(waiting[top, 0]), weights[top]
                while depth > waiting[top, 1]:
                    depth -= 1
                    sides[decided[depth]] = _UNDECIDED
                predictor = waiting[top, 2]
                if predictor >= 0:
                    sides[predictor], decided[depth] = waiting[top, 3], predictor
                    _narrow(since, until, depth, joins_at, predictor, sides[predictor])
                    depth += 1
                while unsigned(children[node, 0]) != node:
                    own = unsigned(variables[node])
                    split = cuts[node], by_levels[node], missing_first[node]
                    share, deciding = _turn(
                        split, own, predictors, sizes, starts, sides, entries, row
                    )
                    if deciding >= 0:
                        for side in (_OUT, _IN):
                            waiting[top, 0], waiting[top, 1], weights[top] = node, depth, weight
                            waiting[top, 2], waiting[top, 3] = deciding, side
                            top += 1
                        weight = 0.0
                        break
                    if 0 < share < 1:
                        waiting[top, 0], waiting[top, 1] = children[node, 1], depth
                        waiting[top, 2], weights[top] = -1, weight * (1 - share)
                        weight, top = weight * share, top + 1
                    node = unsigned(children[node, unsigned(share == 0)])
                for output in range(n_outputs):
                    leaf = weight * outputs[node, output]
                    if leaf == 0:
                        continue
                    _share_out(leaf, sides, decided, depth, values, row, output)
                    for order in range(n_orders):
                        first = since[depth, order]
                        changes[output, row, order, unsigned(first)] += leaf
                        changes[output, row, order, unsigned(max(first, until[depth, order]))] -= (
                            leaf
                        )
    return values, changes


@inlined
def _narrow(since: Ints, until: Ints, depth: int, joins_at: Ints, which: int, side: int) -> None:
    old, new, predictor = unsigned(depth), unsigned(depth + 1), unsigned(which)
    for order in range(unsigned(joins_at.shape[1])):
        step, first, end = joins_at[predictor, order], since[old, order], until[old, order]
        since[new, order] = max(first, step) if side == _IN else first
        until[new, order] = end if side == _IN else min(end, step)


@inlined
def _share_out(
    leaf: float, sides: Ints, decided: Ints, depth: int, values: Floats, row: int, output: int
) -> None:
    n_in = 0
    for i in range(depth):  # It ends as leaf * in! * out! / (in + out)!.
        is_in = sides[decided[i]] == _IN
        n_in += is_in
        leaf *= (n_in if is_in else i + 1 - n_in) / (i + 1)
    gain, loss = leaf / max(n_in, 1), leaf / max(depth - n_in, 1)
    for i in range(depth):
        values[row, decided[i], output] += gain if sides[decided[i]] == _IN else -loss
