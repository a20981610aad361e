"""From a matrix to a grown forest: the kernel's inputs, and its blocks of trees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import NDArray

from labimbalance._core.columns import Columns
from labimbalance._core.threads import on_threads
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance._numeric.jit import for_reading
from labimbalance._numeric.streams import Stream, new_stream
from labimbalance.errors import InputError
from labimbalance.models._ranks import rank_columns
from labimbalance.models.forest._kernel import grow_trees
from labimbalance.models.forest._small_nodes import MOST_RANKS, MOST_ROWS, Sorter
from labimbalance.models.forest._workspace import Workspace
from labimbalance.models.forest.types import MAX_LEVELS, Grown, Rules, Training
from labimbalance.models.forest.votes import calls_by_tree, count_votes

# Blocks depend on the table alone, never on n_jobs, so that a seed always gives the same forest.
_DRAWS_PER_BLOCK = 65_000
_MOST_BLOCKS = 64
_VOTES_PER_THREAD = 200_000


@dataclass(frozen=True)
class Forest:
    """Trees laid end to end in one array, with the tallies made while growing them."""

    nodes: NDArray[np.void]
    is_factor: Flags
    tallies: Grown

    @property
    def n_trees(self) -> int:
        return len(self.tallies.tree_sizes)

    @property
    def mean_decrease_gini(self) -> Floats:
        return self.tallies.gini_decrease / self.n_trees

    def mean_decrease_accuracy(self) -> tuple[Floats, Floats]:
        """Means and standard errors. Columns are the classes, then all rows together."""
        mean = self.tallies.accuracy_drop / self.n_trees
        variance = self.tallies.accuracy_drop_squared / self.n_trees - mean**2
        return mean, np.sqrt(np.maximum(variance, 0) / self.n_trees)

    def votes(self, values: Floats, n_jobs: int | None = None) -> NDArray[np.int32]:
        sizes, n_classes = self.tallies.tree_sizes, self.tallies.oob_votes.shape[1]
        n_parts = min(effective_n_jobs(n_jobs), 1 + len(values) * len(sizes) // _VOTES_PER_THREAD)

        def count(part: Floats) -> NDArray[np.int32]:
            rows = for_reading(part)
            return count_votes(self.nodes, sizes, rows, self.is_factor, n_classes)

        return np.concatenate(on_threads(count, np.array_split(values, n_parts), n_parts))

    def leaves(self, values: Floats) -> NDArray[np.int32]:
        """For each row and tree, the position in that tree of the row's leaf."""
        sizes, numbered = self.tallies.tree_sizes, self.nodes.copy()
        positions = np.arange(len(numbered)) - np.repeat(sizes.cumsum() - sizes, sizes)
        numbered["child"] = np.where(numbered["variable"] < 0, positions, numbered["child"])
        return calls_by_tree(numbered, sizes, for_reading(values), self.is_factor).T


def prepare_training(
    values: Floats,
    columns: Columns,
    labels: NDArray[np.integer],
    class_weights: Floats,
    sample_sizes: Sequence[int] | NDArray[np.integer],
    strata: NDArray[np.integer] | None = None,
    cutoff: Floats | None = None,
) -> Training:
    """Rank the columns. `sample_sizes` has one entry for each stratum, or one in all."""
    by_variable = for_reading(values.T)
    ranks, distinct = rank_columns(by_variable, by_variable.argsort(axis=1))
    n_ranks = ranks.max(axis=1).astype(np.int64) + 1
    for position in np.flatnonzero(columns.is_nominal):
        ranks[position] = by_variable[position]
        n_ranks[position] = len(columns.levels[position])
        if n_ranks[position] > MAX_LEVELS:
            raise InputError(
                f"Column {columns.names[position]!r} has {n_ranks[position]} categories, and a "
                f"forest can split at most {MAX_LEVELS}.",
                "Merge the rare ones or leave it out.",
                column=columns.names[position],
            )
    strata = np.zeros(len(labels), np.uint8) if strata is None else strata
    n_classes = len(class_weights)
    class_bits = (n_classes - 1).bit_length()
    return Training(
        values=for_reading(values),
        cells=ranks << class_bits | labels.astype(np.uint32),
        class_bits=class_bits,
        distinct=distinct,
        n_ranks=n_ranks,
        is_factor=columns.is_nominal,
        labels=labels.astype(np.uint32),
        class_weights=class_weights,
        cutoff=np.full(n_classes, 1 / n_classes) if cutoff is None else cutoff,
        stratum_rows=strata.argsort(kind="stable").astype(np.uint32),
        stratum_starts=np.append(0, np.bincount(strata, minlength=len(sample_sizes)).cumsum()),
        sample_sizes=np.array(sample_sizes, np.int64),
    )


def usual_rules(
    data: Training, n_tried: int | None, node_size: int, max_leaves: int | None, replace: bool
) -> Rules:
    """Rules for a forest that keeps its trees and its out-of-bag votes."""
    n_variables, n_rows = data.cells.shape
    n_tried = math.isqrt(n_variables) if n_tried is None else min(int(n_tried), n_variables)
    sortable = data.class_weights.tolist() == [1, 1] and data.n_ranks.max() <= MOST_RANKS
    return Rules(
        n_tried=n_tried,
        node_size=int(node_size),
        max_nodes=2 * int(max_leaves or n_rows) - 1,
        replace=bool(replace),
        redraw_one_class=len(data.sample_sizes) == 1,
        keep_trees=True,
        out_of_bag=True,
        permute=False,
        like_r=False,
        most_rows_sorted=MOST_ROWS if sortable else 0,
    )


def empty_tallies(data: Training, rules: Rules, n_trees: int) -> Grown:
    n_variables, n_classes = len(data.cells), len(data.class_weights)
    n_voters = len(data.labels) if rules.out_of_bag else 0
    return Grown(
        tree_sizes=np.zeros(n_trees, np.int64),
        gini_decrease=np.zeros(n_variables),
        oob_votes=np.zeros((n_voters, n_classes), np.int32),
        oob_labels=np.full(n_voters if rules.like_r else 0, -1),
        accuracy_drop=np.zeros((n_variables, n_classes + 1)),
        accuracy_drop_squared=np.zeros((n_variables, n_classes + 1)),
    )


def grow_block(
    data: Training, rules: Rules, n_trees: int, stream: Stream, shuffle_stream: Stream
) -> Forest:
    """Grow trees one after another from these streams, which may be one and the same."""
    return _grow(data, rules, stream, shuffle_stream, empty_tallies(data, rules, n_trees))[0]


def grow_tree(
    data: Training, rules: Rules, stream: Stream, tallies: Grown, number: int
) -> tuple[Forest, NDArray[np.uint32]]:
    """Add one tree to the tallies. Give it, and the times that it drew each row."""
    own = tallies._replace(tree_sizes=tallies.tree_sizes[number : number + 1])
    return _grow(data, rules, stream, stream, own)


def _grow(
    data: Training, rules: Rules, stream: Stream, shuffle_stream: Stream, tallies: Grown
) -> tuple[Forest, NDArray[np.uint32]]:
    work = Workspace.of(data, rules)
    search = (None, stream) if rules.like_r else (Sorter.of(rules.n_tried), None)
    shuffles = shuffle_stream if rules.out_of_bag or rules.like_r else None
    nodes = grow_trees(data, rules, stream, work, tallies, *search, shuffles)
    return Forest(nodes, data.is_factor, tallies), work.counts


def grow_forest(
    data: Training, rules: Rules, n_trees: int, seed: int, n_jobs: int | None
) -> Forest:
    """Grow blocks of trees on threads, each block from its own stream."""
    wanted = 1 + n_trees * int(data.sample_sizes.sum()) // _DRAWS_PER_BLOCK
    n_blocks = min(wanted, _MOST_BLOCKS, n_trees)

    def grow(block: int) -> Forest:
        stream = new_stream(seed, block)
        # Shuffles have their own stream, so that asking for importance does not change the trees.
        shuffle_stream = new_stream(seed, block, 1) if rules.permute else stream
        return grow_block(data, rules, len(range(block, n_trees, n_blocks)), stream, shuffle_stream)

    blocks = on_threads(grow, range(n_blocks), n_jobs)
    sizes, *sums = zip(*(block.tallies for block in blocks), strict=True)
    tallies = Grown(np.concatenate(sizes), *(sum(parts[1:], parts[0]) for parts in sums))
    return Forest(np.concatenate([block.nodes for block in blocks]), data.is_factor, tallies)
