"""Choosing the test at one node of a C4.5 tree (Quinlan 1993, with the 1996 changes of release 8).

No node is sorted: its rows' weights go into a histogram over each column's ranks. Few cuts cost a
logarithm either. Pearson's chi-square is an upper bound on a cut's information gain, in nats, so it
rules out nearly all of them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.arrays import Floats, Ints
from labimbalance._numeric.jit import allocating, helper, inlined
from labimbalance.models._ranks import lowest_bit

# Weights, and gains in bits per case, that are this close count as equal.
TIE = 1e-6
_BIT = math.log(2)
_NEAR_AVERAGE = 1e-3
_LARGEST_SIDE_NEEDED = 25.0
_ONE = unsigned(1)


class Cases(NamedTuple):
    values: Floats  # variable x row; categories as level codes, gaps as NaN
    ranks: Ints  # variable x row; a category's rank is its level code
    distinct: Floats  # variable x rank
    n_ranks: Ints  # A gap has the rank after the last.
    is_nominal: Ints
    sets_average: Ints  # Categories with very many levels would inflate the average gain.
    labels: Ints
    class_weights: Floats
    min_leaf: float


class Scratch(NamedTuple):
    histogram: Floats  # rank x class, flat; all zero between uses
    rank_bits: Ints  # the ranks in use
    word_bits: Ints  # the words of rank_bits in use
    ranks: Ints  # the node's ranks, in order
    below: Floats  # (0, then each of those ranks) x (classes, then all): running totals of weight
    bounds: Floats


def new_scratch(cases: Cases) -> Scratch:
    size, n_classes = int(cases.n_ranks.max()) + 1, len(cases.class_weights)
    return Scratch(
        histogram=np.zeros(size * n_classes),
        rank_bits=np.zeros(size // 64 + 1, np.uint64),
        word_bits=np.zeros(size // 4096 + 1, np.uint64),
        ranks=np.zeros(size, np.int64),
        below=np.zeros((size + 1, n_classes + 1)),
        bounds=np.zeros(size + 1),
    )


@inlined
def _x_log_x(weight: float) -> float:
    return weight * math.log(weight) if weight > TIE else 0.0


@inlined
def _information(below: Floats, start: int, stop: int) -> float:
    """Class entropy times weight, in nats, of the cases between two running totals."""
    n_classes = below.shape[1] - 1
    nats = _x_log_x(below[stop, n_classes] - below[start, n_classes])
    for label in range(n_classes):
        nats -= _x_log_x(below[stop, label] - below[start, label])
    return nats


@helper
def _tabulate(
    cases: Cases, variable: int, rows: Ints, weights: Floats, scratch: Scratch
) -> np.int64:
    """Fill `scratch.ranks` and `scratch.below`, and give the number of distinct known values."""
    histogram, rank_bits, word_bits, ranks, below, _ = scratch
    by_row, labels = cases.ranks[variable], cases.labels
    n_classes, gap = unsigned(len(cases.class_weights)), unsigned(cases.n_ranks[variable])
    count = unsigned(0)
    if 2 * len(rows) >= gap:
        for i in range(len(rows)):
            histogram[by_row[rows[i]] * n_classes + labels[rows[i]]] += weights[i]
        for value in range(gap):
            weight = 0.0
            for label in range(n_classes):
                weight += histogram[value * n_classes + label]
            ranks[count] = value
            count += unsigned(weight > 0)
    else:
        for i in range(len(rows)):
            rank = unsigned(by_row[rows[i]])
            histogram[rank * n_classes + labels[rows[i]]] += weights[i]
            rank_bits[rank >> unsigned(6)] |= _ONE << (rank & unsigned(63))
            word_bits[rank >> unsigned(12)] |= _ONE << (rank >> unsigned(6) & unsigned(63))
        for block in range((gap >> unsigned(12)) + _ONE):
            words, word_bits[block] = word_bits[block], 0
            while words:
                word = block << unsigned(6) | lowest_bit(words)
                bits, rank_bits[word] = rank_bits[word], 0
                while bits:
                    rank = word << unsigned(6) | lowest_bit(bits)
                    ranks[count] = rank
                    count += unsigned(rank != gap)
                    bits &= bits - _ONE
                words &= words - _ONE
    for label in range(n_classes):
        running = 0.0
        for place in range(count):
            cell = unsigned(ranks[place]) * n_classes + label
            running += histogram[cell]
            histogram[cell] = 0
            below[place + _ONE, label] = running
            so_far = below[place + _ONE, n_classes] if label else 0.0
            below[place + _ONE, n_classes] = so_far + running
        histogram[gap * n_classes + label] = 0
    return np.int64(count)


@helper
def _split_by_level(below: Floats, count: int, min_leaf: float) -> tuple[float, float]:
    """The gain of a branch for each level (-1 if not allowed), and the sum of w log w over them."""
    gain, sizes, n_large = _information(below, 0, count), 0.0, 0
    for place in range(count):
        weight = below[place + 1, -1] - below[place, -1]
        gain -= _information(below, place, place + 1)
        sizes += _x_log_x(weight)
        n_large += weight > min_leaf - TIE
    return max(gain, 0.0) if n_large >= 2 else -1.0, sizes


@helper
def _split_in_two(
    below: Floats, bounds: Floats, count: int, side: float, tie: float
) -> tuple[float, int]:
    """The best cut's gain less the cost of naming it (-1 if none pays), and the ranks below it."""
    n_classes = below.shape[1] - 1
    known = below[count, n_classes]
    first, last = 1, count - 1
    while first <= last and below[first, n_classes] <= side - TIE:
        first += 1
    while first <= last and known - below[last, n_classes] <= side - TIE:
        last -= 1
    if first > last:
        return -1.0, 0
    start, stop = unsigned(first), unsigned(last + 1)
    for place in range(start, stop):
        bounds[place] = 0
    for label in range(unsigned(n_classes)):
        share = below[count, label] / known
        if share > 0:
            inverse = 1 / share
            for place in range(start, stop):
                excess = below[place, label] - share * below[place, unsigned(n_classes)]
                bounds[place] += excess * excess * inverse
    likeliest, highest = np.int64(first), 0.0
    for place in range(start, stop):
        left = below[place, unsigned(n_classes)]
        bounds[place] *= known / (left * (known - left))
        if bounds[place] > highest:
            likeliest, highest = np.int64(place), bounds[place]
    cost = math.log(last - first + 1)
    if highest <= cost:
        return -1.0, 0
    before = _information(below, 0, count)
    reached = before - _information(below, 0, likeliest) - _information(below, likeliest, count)
    floor = max(reached, cost) - 2 * tie
    best, best_cut = 0.0, 0
    for cut in range(first, last + 1):
        if bounds[cut] >= floor:
            gain = before - _information(below, 0, cut) - _information(below, cut, count)
            if gain > best + tie:
                best, best_cut = gain, cut
    return best - cost if best - cost > tie else -1.0, best_cut


@inlined
def _has_results(column: Floats, rows: Ints, needed: float) -> bool:
    """A few heavy rows must not pass for enough cases."""
    for row in rows:
        needed -= not np.isnan(column[row])
        if needed < TIE:
            return True
    return False


@inlined
def _threshold(distinct: Floats, low: int, high: int) -> float:
    """The largest training value up to halfway, so that every threshold is a real result."""
    # A little past halfway, so that rounding, and thus the units, cannot decide.
    middle = distinct[low] + (distinct[high] - distinct[low]) * (0.5 + 1e-9)
    while high - low > 1:
        probe = (low + high) // 2
        low, high = (probe, high) if distinct[probe] <= middle else (low, probe)
    return distinct[low]


@allocating
def choose_test(
    cases: Cases, rows: Ints, weights: Floats, total: float, scratch: Scratch
) -> tuple[int, float]:
    """The variable (-1 for none) and cut with the best gain ratio, among gains of average or more.

    The cut is NaN for a category.
    """
    n_variables, below = len(cases.values), scratch.below
    gains, ratios, cuts = np.empty(n_variables), np.empty(n_variables), np.empty(n_variables)
    summed, n_summed, bits = 0.0, 0, total * _BIT
    for variable in range(n_variables):
        count = _tabulate(cases, variable, rows, weights, scratch)
        known = below[count, -1]
        gains[variable], ratios[variable], cuts[variable] = -1, 0, np.nan
        if cases.is_nominal[variable]:
            gain, sizes = _split_by_level(below, count, cases.min_leaf)
            if gain < 0:
                continue
        else:
            side = min(0.1 * known / len(cases.class_weights), _LARGEST_SIDE_NEEDED)
            side = max(side, cases.min_leaf)
            gain, cut = _split_in_two(below, scratch.bounds, count, side, TIE * bits)
            if gain < 0 or not _has_results(cases.values[variable], rows, 2 * side):
                continue
            sizes = _x_log_x(below[cut, -1]) + _x_log_x(known - below[cut, -1])
            low, high = scratch.ranks[cut - 1], scratch.ranks[cut]
            cuts[variable] = _threshold(cases.distinct[variable], low, high)
        # Gaps add nothing to the gain, and count as one more branch in the split information.
        gains[variable] = gain / bits
        ratios[variable] = gain / (_x_log_x(total) - sizes - _x_log_x(total - known))
        if cases.sets_average[variable]:
            summed, n_summed = summed + gains[variable], n_summed + 1
    best, best_ratio = -1, 0.0
    for variable in range(n_variables if n_summed else 0):
        is_average = gains[variable] >= summed / n_summed - _NEAR_AVERAGE
        if is_average and ratios[variable] > best_ratio + TIE:
            best, best_ratio = variable, ratios[variable]
    return best, cuts[best]
