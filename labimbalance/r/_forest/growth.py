"""Growing R's forest: all at once, or tree by tree where R does something between trees."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Codes, Floats, Ints, Matrix
from labimbalance._numeric.jit import kernel
from labimbalance._numeric.streams import Stream
from labimbalance._numeric.variates import uniforms
from labimbalance.errors import InputError, arg
from labimbalance.models.forest.growth import (
    Forest,
    empty_tallies,
    grow_block,
    grow_tree,
    prepare_training,
)
from labimbalance.models.forest.types import Grown, Rules, Training
from labimbalance.models.forest.votes import pick_largest, vote_out_of_bag
from labimbalance.r._frames import ModelFrame

_REDRAWS = 31


class TestRows(NamedTuple):
    values: Matrix
    labels: pd.Index
    codes: Codes | None


class Plan(NamedTuple):
    frame: ModelFrame
    training: Training
    rules: Rules
    n_trees: int
    edges: Floats | None  # With weights, where each row's share of the draws ends.
    test: TestRows | None
    is_unsupervised: bool


class History(NamedTuple):
    inbag: Ints  # row x tree
    oob_errors: Matrix  # tree x (all rows, then each class)
    test_errors: Matrix
    test_votes: Matrix
    test_calls: Codes


class Growth:
    """Few calls read the history, so it is made on demand by growing the same trees again."""

    def __init__(self, plan: Plan, stream: Stream) -> None:
        self.plan, self._start = plan, stream.copy()
        self._history: History | None = None
        if plan.edges is None and plan.test is None and not plan.is_unsupervised:
            self.forest = grow_block(plan.training, plan.rules, plan.n_trees, stream, stream)
        else:
            self.forest, self._history = _tree_by_tree(plan, stream)

    @property
    def history(self) -> History:
        if self._history is None:
            self._history = _tree_by_tree(self.plan, self._start.copy())[1]
        return self._history


def _tree_by_tree(plan: Plan, stream: Stream) -> tuple[Forest, History]:
    data, test, n_classes = plan.training, plan.test, len(plan.frame.levels)
    tallies, trees = empty_tallies(data, plan.rules, plan.n_trees), []
    inbag = np.empty((plan.n_trees, len(data.labels)), np.uint32)
    oob_errors, test_errors = np.empty((2, plan.n_trees, 1 + n_classes))
    votes, calls = np.zeros((len(test.values) if test else 0, n_classes)), np.empty(0, np.intp)
    rules = plan.rules._replace(out_of_bag=test is None)  # R settles the test rows' ties first.
    for number in range(plan.n_trees):
        if plan.is_unsupervised:
            data = _scrambled(plan, stream)
        elif plan.edges is not None:
            data = _weighted(plan.training, plan.edges, stream)
        tree, inbag[number] = grow_tree(data, rules, stream, tallies, number)
        trees.append(tree.nodes)
        if test:
            votes += tree.votes(test.values)
            calls = winners(votes / (number + 1) / data.cutoff, stream)
            if test.codes is not None:
                test_errors[number] = _error_rates(test.codes, calls, n_classes)
            _vote_out_of_bag(tree.nodes, data, plan.rules, inbag[number], stream, tallies)
        oob_errors[number] = _error_rates(plan.frame.codes, tallies.oob_labels, n_classes)
    forest = Forest(np.concatenate(trees), data.is_factor, tallies)
    return forest, History(inbag.T.view(np.int32), oob_errors, test_errors, votes, calls)


def _scrambled(plan: Plan, stream: Stream) -> Training:
    """Each tree gets new rows for the second class. Each cell comes from a real row at random."""
    frame, data = plan.frame, plan.training
    real = frame.values[: len(frame.values) // 2]
    donors = (uniforms(stream, real.size) * len(real)).astype(np.intp).reshape(real.shape)
    values = np.vstack([real, np.take_along_axis(real, donors, axis=0)])
    return prepare_training(
        values, frame.columns, frame.codes, data.class_weights, data.sample_sizes, None, data.cutoff
    )


def _weighted(data: Training, edges: Floats, stream: Stream) -> Training:
    """Each drawn row becomes a stratum of its own, for which the kernel spends the same number."""
    size = int(data.sample_sizes[0])
    for _ in range(_REDRAWS):
        rows = np.searchsorted(edges, uniforms(stream.copy(), size)).astype(np.uint32)
        if np.ptp(data.labels[rows]):
            starts, ones = np.arange(size + 1), np.ones(size, np.int64)
            return data._replace(stratum_rows=rows, stratum_starts=starts, sample_sizes=ones)
        uniforms(stream, size)
    raise InputError(
        f"With these {arg('weights')}, {_REDRAWS} samples in a row held only one class.",
        "Make them more even.",
    )


def _error_rates(truth: Codes, called: Codes, n_classes: int) -> Floats:
    """For all rows that have a call, and then by class."""
    judged = np.bincount(truth, called >= 0, n_classes)
    wrong = np.bincount(truth, (called >= 0) & (called != truth), n_classes)
    with np.errstate(invalid="ignore"):
        return np.append(wrong.sum(), wrong) / np.append(judged.sum(), judged)


@kernel
def _vote_out_of_bag(
    tree: NDArray[np.void], data: Training, rules: Rules, counts: Ints, stream: Stream, grown: Grown
) -> None:
    vote_out_of_bag(tree, data, rules, counts, stream, stream, grown)


@kernel
def winners(merits: Matrix, stream: Stream) -> Codes:
    found = np.empty(len(merits), np.intp)
    for row in range(len(merits)):
        found[row] = pick_largest(merits[row], stream, True)
    return found
