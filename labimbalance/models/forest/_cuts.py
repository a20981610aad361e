"""The search of one variable for a node's best cut, or for its best subset of levels.

It sorts nothing. Each column is ranked once per forest. A node adds its rows' class weights into a
histogram over those ranks and marks the ranks in a bitmap; walking the set bits then visits the
node's distinct values in order. Lab results are full of ties, so they are few.

The order of the draws and of the floating-point sums is that of R's randomForest. Change either and
the forests stop matching R's.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as unsigned  # Unsigned positions spare numba's test for negative ones.

from labimbalance._numeric.arrays import Floats, Ints
from labimbalance._numeric.jit import helper, inlined, never_inline, pasted
from labimbalance._numeric.streams import Stream, uniform
from labimbalance.models._ranks import lowest_bit
from labimbalance.models.forest.types import Node, Split, Training

_RANDOM_SUBSETS = 512
_ALL_SUBSETS_UP_TO = 10
_ONE = unsigned(1)


class Histogram(NamedTuple):
    n_ranks: Ints
    class_bits: int
    sums: Floats  # by cell; all zero between searches, as are the two bitmaps
    rank_bits: Ints
    word_bits: Ints
    listed: Ints  # the ranks in a node, or the subsets of a factor's levels
    moved: Floats
    scores: Floats
    running: Floats  # two sums for each class

    @classmethod
    def of(cls, data: Training) -> "Histogram":
        most = int(data.n_ranks.max())
        return cls(
            n_ranks=data.n_ranks,
            class_bits=data.class_bits,
            sums=np.zeros(most << data.class_bits),
            rank_bits=np.zeros(most // 64 + 1, np.uint64),
            word_bits=np.zeros(most // 4096 + 2, np.uint64),
            listed=np.empty(max(most, _RANDOM_SUBSETS), np.int64),
            moved=np.empty(most << data.class_bits),
            scores=np.empty(most),
            running=np.empty((2, len(data.class_weights))),
        )


@pasted
def _subset_score(subset: int, sums: Floats, class_bits: int, totals: Floats) -> float:
    """The Gini score of sending these levels left. Both sides must hold rows."""
    left = right = left_squares = right_squares = 0.0
    for label in range(len(totals)):
        weight: Any = 0.0
        levels = subset
        while levels:
            weight += sums[(lowest_bit(levels) << class_bits) + label]
            levels &= levels - 1
        rest = totals[label] - weight
        left += weight
        right += rest
        left_squares += weight * weight
        right_squares += rest * rest
    return left_squares / left + right_squares / right


@pasted
def _list_subsets(
    histogram: Histogram, present: int, n_levels: int, n_classes: int, stream: Stream
) -> int:
    """List the level subsets worth trying, and count them."""
    sums, shares, subsets, count = histogram.sums, histogram.scores, histogram.listed, 0
    if n_levels <= _ALL_SUBSETS_UP_TO:
        movable = present & ((1 << (n_levels - 1)) - 1)
        subset = 0
        while subset != movable:
            subset = (subset - movable) & movable
            subsets[count] = subset
            count += 1
    elif n_classes == 2:
        # With two classes the best subset is a run of the levels in order of class share.
        for level in range(n_levels):
            shares[level] = 0.0
            if present >> level & 1:
                first = sums[2 * level]
                shares[level] = first / (first + sums[2 * level + 1])
        subset = 0
        while subset != (1 << n_levels) - 1:
            lowest = np.inf  # Numba's `min` of an array needs references counted.
            for level in range(n_levels):
                lowest = min(lowest, shares[level])
            for level in range(n_levels):
                if shares[level] == lowest:
                    subset |= 1 << level
                    shares[level] = np.inf
            subsets[count] = subset
            count += 1
    else:
        for count in range(_RANDOM_SUBSETS):
            subsets[count] = 0
            for level in range(n_levels):
                subsets[count] |= (uniform(stream) > 0.5) << level
        count = _RANDOM_SUBSETS
    return count


@helper
def search_subsets(
    histogram: Histogram, node: Node, variable: int, best: Split, stream: Stream
) -> Split:
    """The best split of a factor's levels, if it beats `best`, or else `best`."""
    never_inline()
    sums, class_bits, n_levels = histogram.sums, histogram.class_bits, histogram.n_ranks[variable]
    _fill(histogram, node, node.cells[variable])
    levels: Any = np.int64(histogram.rank_bits[0])
    if levels & (levels - 1):
        for i in range(_list_subsets(histogram, levels, n_levels, len(node.totals), stream)):
            subset = histogram.listed[i]
            if subset & levels not in (0, levels):
                score = _subset_score(subset & levels, sums, class_bits, node.totals)
                if score > best.score + max(node.margin, 0.0):
                    best = Split(score, variable, subset, 0, 0.0, 0.0)
    for cell in range(n_levels << class_bits):
        sums[cell] = 0.0
    histogram.rank_bits[0] = 0
    return best


@inlined
def _fill(histogram: Histogram, node: Node, cells: Ints) -> None:
    """Add the node's rows to the sums, and mark their ranks."""
    # Reading ahead lets the next loads start before this row's cell is known.
    row, next_row = node.rows[unsigned(node.start)], node.rows[unsigned(node.start + 1)]
    next_cell = cells[row]
    for i in range(unsigned(node.start + 2), unsigned(node.stop + 2)):
        cell, weight = next_cell, node.weights[row]
        row, next_row = next_row, node.rows[i]
        next_cell = cells[row]
        histogram.sums[cell] += weight
        rank = cell >> unsigned(histogram.class_bits)
        histogram.rank_bits[rank >> unsigned(6)] |= _ONE << (rank & unsigned(63))


@pasted
def _mark_words(word_bits: Ints, n_words: int, node: Node, cells: Ints, class_bits: int) -> None:
    """Mark the bitmap's words that are worth a visit: all, unless the rows are far fewer."""
    if n_words <= max(node.stop - node.start, 4):
        for block in range(n_words >> 6):
            word_bits[block] = ~unsigned(0)
        word_bits[n_words >> 6] = (_ONE << unsigned(n_words & 63)) - _ONE
    else:
        for i in range(unsigned(node.start), unsigned(node.stop)):
            word = cells[node.rows[i]] >> unsigned(class_bits + 6)
            word_bits[word >> unsigned(6)] |= _ONE << (word & unsigned(63))


@helper
def survey_cuts(histogram: Histogram, node: Node, variable: int) -> tuple[Any, float]:
    """List the node's ranks, put their sums into `moved`, and rate a cut above each.

    A cut's Gini gain is proportional to the sum, over classes, of the squared excess of the class
    on the left, divided by the two sides' weights. Gives the number of cuts and the top rating.
    """
    never_inline()
    sums, rank_bits, word_bits = histogram.sums, histogram.rank_bits, histogram.word_bits
    moved, excesses, class_bits = histogram.moved, histogram.running[0], histogram.class_bits
    cells, n_classes = node.cells[unsigned(variable)], unsigned(len(node.totals))
    n_words = (histogram.n_ranks[unsigned(variable)] + 63) >> 6
    totals, total, first_total = node.totals, node.total, node.totals[0]
    _fill(histogram, node, cells)
    _mark_words(word_bits, n_words, node, cells, class_bits)
    for label in range(n_classes if n_classes > 2 else 0):
        excesses[label] = 0.0
    count, left, excess, top, gain = unsigned(0), 0.0, 0.0, -1.0, -1.0
    for block in range((n_words >> 6) + 1):
        words, word_bits[block] = word_bits[block], 0
        while words:
            word = unsigned(block * 64) + lowest_bit(words)
            words &= words - _ONE
            bits, rank_bits[word] = rank_bits[word], 0
            while bits:
                rank = word * unsigned(64) + lowest_bit(bits)
                bits &= bits - _ONE
                cell, place = rank << unsigned(class_bits), count << unsigned(class_bits)
                first, second = sums[cell], sums[cell + _ONE]
                sums[cell] = sums[cell + _ONE] = 0.0
                moved[place], moved[place + _ONE], histogram.listed[count] = first, second, rank
                weight, squares = first + second, 0.0
                # With two classes the second's excess mirrors the first's, so one will do.
                if n_classes > 2:
                    for other in range(unsigned(2), n_classes):
                        moved[place + other], sums[cell + other] = sums[cell + other], 0.0
                        weight += moved[place + other]
                    for other in range(_ONE, n_classes):
                        excesses[other] += moved[place + other] * total - weight * totals[other]
                        squares += excesses[other] * excesses[other]
                left += weight
                excess += first * total - weight * first_total
                top = gain if gain > top else top  # One step late: the last rank is no cut.
                gain = (squares + excess * excess) / (left * (total - left))
                histogram.scores[count] = gain
                count += _ONE
    return np.int64(count) - 1, top


@inlined
def choose_as_r(
    histogram: Histogram, node: Node, n_cuts: int, best: float, stream: Stream
) -> tuple[int, float]:
    """The surveyed cut that beats `best` or wins a tie (-1 for none), and the new best."""
    # The cuts are scored anew with R's rounding, which decides its ties and so its draws.
    left, left_squares, right, right_squares = 0.0, 0.0, node.total, node.squares
    sides = histogram.running
    for label in range(len(node.totals)):
        sides[0, label], sides[1, label] = 0.0, node.totals[label]
    for cut in range(unsigned(n_cuts)):
        for label in range(unsigned(len(node.totals))):
            weight = histogram.moved[(cut << unsigned(histogram.class_bits)) + label]
            left_squares += weight * (2 * sides[0, label] + weight)
            right_squares += weight * (weight - 2 * sides[1, label])
            sides[0, label] += weight
            sides[1, label] -= weight
            left, right = left + weight, right - weight
        histogram.scores[cut] = left_squares / left + right_squares / right
    chosen, n_tied = -1, 1
    for cut in range(n_cuts):
        score = histogram.scores[unsigned(cut)]
        if score < best:
            continue
        if score > best:
            chosen, best, n_tied = cut, score, 1
        n_tied += 1
        if uniform(stream) < 1.0 / n_tied:
            chosen = cut
    return chosen, best
