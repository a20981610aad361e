"""Trees: as a flat list of rules, since engines limit nesting; or as a table, if they are many."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from labimbalance._numeric.arrays import Floats
from labimbalance.export.description._transformers import Row, indicators
from labimbalance.export.description.expressions import (
    Edge,
    Expr,
    Step,
    all_of,
    apply,
    as_expr,
    filled,
    holds,
    missing,
    named,
    total,
    when,
)
from labimbalance.export.description.tables import TreeTable
from labimbalance.models import Boosting, C45Tree, RandomForest
from labimbalance.models.tree_sum import TreeSum
from labimbalance.pipeline.plain import Trees

_BEYOND_ANY_RESULT = 1e100


class _Split(NamedTuple):
    step: Step
    cut: float  # NaN gives each level a branch.
    children: list[int]
    gaps_go_left: bool = False


class _Test(NamedTuple):
    split: _Split
    branch: int

    def condition(self) -> Expr:
        step, cut, _, gaps_go_left = self.split
        if np.isnan(cut):
            return apply("==", step, self.branch)
        return holds(step, ("<=", ">")[self.branch], cut, gaps_go_left != self.branch)

    def settles(self, later: _Split) -> bool:
        """Whether all rows take the same branch there too, as they may in a symmetric tree."""
        step, cut, _, gaps_go_left = self.split
        is_implied = later.cut <= cut if self.branch else later.cut >= cut
        return is_implied and later.step is step and later.gaps_go_left == gaps_go_left


def _leaves(splits: dict[int, _Split], root: int) -> Iterator[tuple[int, list[_Test]]]:
    waiting: list[tuple[int, list[_Test]]] = [(root, [])]
    while waiting:
        node, path = waiting.pop()
        if (split := splits.get(node)) is None:
            yield node, path
        elif known := next((test for test in path if test.settles(split)), None):
            waiting.append((split.children[known.branch], path))
        else:
            branches = reversed(list(enumerate(split.children)))
            waiting += [(child, [*path, _Test(split, branch)]) for branch, child in branches]


def _rules(splits: dict[int, _Split], root: int, outputs: Floats, in_full: bool) -> Expr:
    """Unless `in_full`, a rule leaves out what the failure of those before it implies."""
    branches = []
    for leaf, path in _leaves(splits, root):
        # Of two tests on one side of a column, the later is the tighter.
        tests = {(t.split.step, t.branch, t.split.gaps_go_left): t for t in path}.values()
        branches.append(([t.condition() for t in tests if in_full or not t.branch], outputs[leaf]))
    return when([(all_of(tests), value) for tests, value in branches[:-1]], branches[-1][1])


def _edges(splits: dict[int, _Split]) -> list[Edge]:
    edges: list[Edge] = []
    leads: dict[int, tuple[Edge, int] | None] = {0: None}
    for node, (step, cut, children, _) in splits.items():
        own = [Edge(step, at, leads[node]) for at in _cuts(cut, len(children))]
        sides = [(edge, 0) for edge in own] + [(edge, 1) for edge in own[-1:]]
        leads |= dict(zip(children, sides, strict=True))
        edges += own
    return edges


def _cuts(cut: float, n_branches: int) -> list[float]:
    return list(map(float, range(n_branches - 1))) if np.isnan(cut) else [cut]


def _one_tree(splits: dict[int, _Split], shares: Floats) -> Step:
    possible = sorted({shares[leaf] for leaf, _ in _leaves(splits, 0)})
    rules = _rules(splits, 0, shares, in_full=True)
    return named("Leaf share", rules, edges=_edges(splits), possible=possible)


def _in_lab_units(step: Step, cut: float) -> tuple[Step, float]:
    while step.rescales and step.rescales[2] > 0:
        step, centre, multiplier = step.rescales
        cut = cut / multiplier + centre
        cut += 1e-13 * (abs(cut) + abs(centre))  # A result that is on the cut stays below it.
    return step, cut


def _nodes(trees: TreeSum) -> Iterator[tuple[int, int, float, list[int]]]:
    for node in np.flatnonzero(trees.children[:, 0] != np.arange(len(trees.cuts))).tolist():
        yield node, int(trees.variables[node]), trees.cuts[node], trees.children[node].tolist()


def boosting(model: Boosting, row: Row) -> Step:
    design, trees = indicators(model.columns_, row), model.trees_
    splits = {node: _Split(design[i], cut, children) for node, i, cut, children in _nodes(trees)}
    each = [_rules(splits, root, trees.outputs[:, 0], False) for root in trees.roots.tolist()]
    return total("Score", [model.intercept_[0], *each])


def borrowed_tree(model: Trees, row: Row) -> Step:
    splits = {}
    for node, variable, cut, children in _nodes(model.trees):
        if cut < _BEYOND_ANY_RESULT:
            # scikit-learn rounds to single precision first, which comes to moving the cut.
            low = np.float32(cut)
            low = np.nextafter(low, np.float32(-np.inf)) if float(low) > cut else low
            cut = (float(low) + float(np.nextafter(low, np.float32(np.inf)))) / 2
        step, cut = _in_lab_units(row[variable % len(row)], min(cut, _BEYOND_ANY_RESULT))
        splits[node] = _Split(step, cut, children, gaps_go_left=variable < len(row))
    return _one_tree(splits, model.trees.outputs[:, 1])


def c45(model: C45Tree, row: Row) -> Step:
    tree = model.tree_
    splits = {
        node: _Split(*_in_lab_units(row[variable], cut), list(range(child, child + n_branches)))
        for node, (variable, child, n_branches, cut) in enumerate(tree.nodes.tolist())
        if n_branches
    }
    if not any(split.step.optional for split in splits.values()):
        return _one_tree(splits, tree.shares[:, 1])
    # A row with a gap goes down every branch in part, so each node needs a value of its own.
    sizes, shares = tree.counts.sum(axis=1), list(map(as_expr, tree.shares[:, 1]))
    for node, (step, cut, children, _) in reversed(splits.items()):
        parts = [as_expr(sizes[child] / sizes[node]) * shares[child] for child in children]
        mean = total(f"Node {node + 1}", parts, stage="mean")
        tests = [apply("<=", step, at) for at in _cuts(cut, len(children))]
        branches = [(missing(step), mean), *zip(tests, (shares[i] for i in children), strict=False)]
        shares[node] = named(f"Node {node + 1}", when(branches, shares[children[-1]]))
    return named("Leaf share", shares[0], edges=_edges(splits))


def borrowed_trees(model: Trees, row: Row, weights: tuple[float, float]) -> Step:
    """The leaves' sum, with these `weights` for the two classes."""
    trees, rounded = model.trees, [x.then("rounded", apply("single", x)) for x in row]
    low = [filled(x, -_BEYOND_ANY_RESULT, "missing lowest") for x in rounded]
    high = [filled(x, _BEYOND_ANY_RESULT, "missing highest") for x in rounded]
    cuts = np.minimum(trees.cuts, _BEYOND_ANY_RESULT / 2)
    limited, (left, right) = replace(trees, cuts=cuts), trees.children.T
    nodes = trees.variables, cuts, left, right, trees.outputs @ weights, trees.roots
    table = TreeTable(*nodes, np.zeros(2 * len(row), bool), lambda X: limited(X) @ weights)
    return named("Sum of trees", apply("trees", *low, *high, data=table))


def forest(model: RandomForest, row: Row) -> Step:
    grown: Any = model.forest_
    nodes, sizes = grown.nodes, grown.tallies.tree_sizes.astype(np.int64)
    roots, is_leaf = sizes.cumsum() - sizes, nodes["variable"] < 0
    left = np.where(is_leaf, np.arange(len(nodes)), nodes["child"] + roots.repeat(sizes))
    table = TreeTable(
        variables=np.maximum(nodes["variable"], 0),
        cuts=np.where(is_leaf, 0, nodes["cut"]),
        left=left,
        right=left + ~is_leaf,
        outputs=np.where(is_leaf, nodes["child"], 0),
        roots=roots,
        by_levels=grown.is_factor,
        run=lambda X: grown.votes(X)[:, 1],
    )
    return named("Share of votes", apply("trees", *row, data=table) / len(roots))
