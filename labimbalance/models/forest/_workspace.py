"""The arrays that every tree of a block reuses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Floats, Ints
from labimbalance._numeric.lanes import LANES
from labimbalance.models.forest._cuts import Histogram
from labimbalance.models.forest.types import NODE, Rules, Training

_NODES_DRAWN_AHEAD = 32


class Workspace(NamedTuple):
    tree: NDArray[np.void]
    spans: Ints  # each node's part of `rows`
    totals: Floats  # node x class
    pool: Ints  # the rows to draw from
    counts: Ints  # the times that each row was drawn
    weights: Floats
    rows: Ints
    spare: Ints
    untried: Ints
    tried: Ints
    uniforms: Floats
    picks: Ints  # positions in `untried`, drawn ahead
    by_subsets: Flags  # Two levels need only a cut, but R breaks their ties as subsets.
    histogram: Histogram
    sums_round: bool  # whether the order of a node's rows changes its totals

    @classmethod
    def of(cls, data: Training, rules: Rules) -> "Workspace":
        (n_variables, n_rows), n_classes = data.cells.shape, len(data.class_weights)
        n_drawn = int(data.sample_sizes.sum())
        n_nodes, n_ahead = 2 * min(n_drawn, n_rows), _NODES_DRAWN_AHEAD * rules.n_tried
        return cls(
            tree=np.empty(n_nodes, NODE),
            spans=np.empty((n_nodes, 2), np.int64),
            totals=np.empty((n_nodes, n_classes)),
            pool=data.stratum_rows if rules.replace else data.stratum_rows.copy(),
            counts=np.zeros(n_rows, np.uint32),
            weights=np.zeros(n_rows),
            rows=np.zeros(n_rows + 2, np.uint32),  # Loops read two rows ahead.
            spare=np.empty(max(n_rows, n_drawn), np.uint32),
            untried=np.arange(n_variables, dtype=np.uint32),
            tried=np.zeros(rules.n_tried + LANES, np.uint32),
            uniforms=np.empty(max(n_drawn, n_ahead)),
            picks=np.empty(n_ahead, np.uint32),
            by_subsets=data.is_factor & ((data.n_ranks > 2) | rules.like_r),
            histogram=Histogram.of(data),
            sums_round=bool((data.class_weights % 1).any()),
        )
