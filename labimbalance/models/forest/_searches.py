"""The three ways to find a node's split: as R does, by histograms, and by sorting."""

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.jit import inlined, pasted
from labimbalance._numeric.lanes import LANES
from labimbalance._numeric.streams import Stream, uniform
from labimbalance.models.forest._cuts import choose_as_r, search_subsets, survey_cuts
from labimbalance.models.forest._draws import take_untried
from labimbalance.models.forest._small_nodes import Sorter, find_cuts, leading_cut
from labimbalance.models.forest._workspace import Workspace
from labimbalance.models.forest.types import Node, Split

NO_SPLIT = Split(-1.0, -1, 0, 0, 0.0, 0.0)


@inlined
def _gini_score(node: Node, rating: float) -> float:
    return node.squares / node.total + rating * ((2 if len(node.totals) == 2 else 1) / node.total)


@pasted
def search_as_r(work: Workspace, node: Node, n_tried: int, stream: Stream) -> Split:
    """R draws among tied cuts, and those draws come between its draws of variables."""
    best, histogram, ranks, untried = NO_SPLIT, work.histogram, work.histogram.listed, work.untried
    for variable in range(len(untried)):
        untried[variable] = variable
    for turn in range(n_tried):
        if best.score + node.margin > node.total:
            break
        variable = take_untried(untried, int(uniform(stream) * (len(untried) - turn)), turn)
        if work.by_subsets[variable]:
            best = search_subsets(histogram, node, variable, best, stream)
            continue
        n_cuts, top = survey_cuts(histogram, node, variable)
        if n_cuts == 0 or _gini_score(node, top) < best.score + node.margin:
            continue
        cut, score = choose_as_r(histogram, node, n_cuts, best.score, stream)
        if cut >= 0:
            best = Split(score, variable, ranks[cut], ranks[cut + 1], 0.0, 0.0)
    return best


@pasted
def search_histograms(work: Workspace, node: Node, n_tried: int, stream: Stream) -> Split:
    """The variables come in random order, so keeping the first of a tie is as fair as R's draw."""
    best, histogram, ranks = NO_SPLIT, work.histogram, work.histogram.listed
    for turn in range(n_tried):
        if best.score + node.margin > node.total:  # Nothing can beat a split into pure children.
            break
        variable = np.int64(work.tried[turn])
        if work.by_subsets[variable]:
            best = search_subsets(histogram, node, variable, best, stream)
            continue
        n_cuts, top = survey_cuts(histogram, node, variable)
        score, cut = _gini_score(node, top), 0
        if n_cuts == 0 or score < best.score + node.margin:
            continue
        while histogram.scores[unsigned(cut)] < top:
            cut += 1
        best = Split(score, variable, ranks[cut], ranks[cut + 1], 0.0, 0.0)
    return best


@pasted
def search_sorted(
    work: Workspace, sorter: Sorter, node: Node, n_tried: int, stream: Stream
) -> Split:
    """The split of `search_histograms`, found sooner in a small node of two unweighted classes."""
    for turn in range(0, n_tried, LANES):
        find_cuts(sorter, node, work.counts, work.tried, turn)
    leader, below, above, left, excess, any_by_subsets = leading_cut(
        sorter.cuts, work.tried, n_tried, work.by_subsets
    )
    score = _gini_score(node, excess * excess / (left * (node.total - left)))
    best, by_cut = NO_SPLIT, Split(score, np.int64(work.tried[leader]), below, above, left, excess)
    if not any_by_subsets:
        return by_cut if leader >= 0 else best
    for turn in range(n_tried):
        if best.score + node.margin > node.total:
            break
        if work.by_subsets[work.tried[turn]]:
            best = search_subsets(work.histogram, node, np.int64(work.tried[turn]), best, stream)
        elif turn == leader and score >= best.score + node.margin:
            best = by_cut
    return best
