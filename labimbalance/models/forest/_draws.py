"""What is random in a tree: its sample of the rows, and each node's variables."""

from typing import Any

import numpy as np
from numpy import uint64 as unsigned  # Unsigned positions spare numba's test for negative ones.

from labimbalance._numeric.arrays import Ints
from labimbalance._numeric.jit import helper, inlined
from labimbalance._numeric.streams import Stream, fill_uniform
from labimbalance.models.forest._workspace import Workspace
from labimbalance.models.forest.types import Rules, Training

ATTEMPTS = 31


@inlined
def _added_up(weight: float, times: int) -> float:
    """`weight * times`, with the rounding of R's running sums."""
    if weight == int(weight):
        return weight * times
    total = 0.0
    for _ in range(times):
        total += weight
    return total


@helper
def draw_sample(data: Training, rules: Rules, stream: Stream, work: Workspace) -> int:
    """Fill in a new sample's counts, weights, rows and class totals. Give its distinct rows."""
    labels, class_weights, pool = data.labels, data.class_weights, work.pool
    counts, weights, rows, drawn = work.counts, work.weights, work.rows, work.spare
    n_rows = 0
    for _ in range(ATTEMPTS if rules.redraw_one_class else 1):
        counts[:] = 0
        for i in range(0 if rules.replace else len(pool)):
            pool[i] = data.stratum_rows[i]
        for stratum in range(len(data.sample_sizes)):
            first = data.stratum_starts[stratum]
            available = data.stratum_starts[stratum + 1] - first
            # Drawing, picking and counting in separate passes keeps each from waiting on the last.
            uniforms = work.uniforms[: data.sample_sizes[stratum]]
            fill_uniform(stream, uniforms)
            for i in range(len(uniforms)):
                position = unsigned(first + int(uniforms[i] * available))
                drawn[i] = pool[position]
                if not rules.replace:
                    available -= 1
                    pool[position] = pool[first + available]
            for i in range(len(uniforms)):
                counts[drawn[i]] += 1
        n_present: Any = 0
        for label in range(len(class_weights)):
            n_drawn = np.uint32(0)
            for row in range(len(counts)):
                n_drawn = np.uint32(n_drawn + (counts[row] if labels[row] == label else 0))
            work.totals[0, label] = _added_up(class_weights[label], int(n_drawn))
            n_present += n_drawn > 0
        if n_present > 1:
            break
    for row in range(len(counts)):
        rows[unsigned(n_rows)] = row
        n_rows += counts[row] > 0
    for i in range(n_rows):
        weights[rows[i]] = _added_up(class_weights[labels[rows[i]]], counts[rows[i]])
    return n_rows


@helper
def draw_variables(stream: Stream, work: Workspace, n_tried: int, next_pick: int) -> int:
    """Fill in `work.tried` by the picks from `next_pick` on. Give where the next node's begin."""
    picks, untried = work.picks, work.untried
    if next_pick == len(picks):
        fill_uniform(stream, work.uniforms[: len(picks)])
        for turn in range(n_tried):
            for i in range(unsigned(turn), unsigned(len(picks)), unsigned(n_tried)):
                picks[i] = int(work.uniforms[i] * (len(untried) - turn))
        next_pick = 0
    for turn in range(n_tried):
        work.tried[turn] = take_untried(untried, picks[unsigned(next_pick + turn)], turn)
    return next_pick + n_tried


@inlined
def take_untried(untried: Ints, pick: int, turn: int) -> Any:
    last, variable = unsigned(len(untried) - 1 - turn), untried[unsigned(pick)]
    untried[unsigned(pick)], untried[last] = untried[last], variable
    return np.int64(variable)
