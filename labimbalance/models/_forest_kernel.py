"""Growing classification trees, and dropping rows down them.

This is one call graph, so it is one file: numba's cache does not notice edits in another.

The search for a split sorts nothing. Each column is ranked once per forest. A node adds its rows'
class weights into a histogram over those ranks and marks the ranks in a bitmap; walking the set
bits then visits the node's distinct values in order. Lab results are full of ties, so they are few.

The order of the draws and of the floating-point sums is that of R's randomForest. Change either and
the forests stop matching R's.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy import uint64 as unsigned  # Unsigned positions spare numba's test for negative ones.
from numpy.typing import NDArray

from labimbalance._jit import inlined, kernel
from labimbalance._streams import Stream, fill_uniform, uniform

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[Any]

# A split's left child is `child` and its right child is `child + 1`. For a factor, `cut` holds the
# bit mask of the levels that go left. A leaf has variable -1, and its class in `child`.
NODE = np.dtype([("variable", np.int32), ("child", np.int32), ("cut", np.float64)])
MAX_LEVELS = 53  # The bits that a float64 holds exactly.

_ALL_SUBSETS_UP_TO = 10
_RANDOM_SUBSETS = 512
_ATTEMPTS = 31
_ROUNDING = 1e-10
_ROWS_PER_BATCH = 1024
_ONE = unsigned(1)


class Training(NamedTuple):
    values: Floats  # row x variable; factors as level codes
    cells: Ints  # variable x row; the value's rank or level code, then the class in the low bits
    class_bits: int
    distinct: Floats  # variable x rank
    n_ranks: Ints
    is_factor: NDArray[np.bool_]
    labels: Ints
    class_weights: Floats
    cutoff: Floats
    stratum_rows: Ints  # all rows, stratum after stratum
    stratum_starts: Ints
    sample_sizes: Ints


class Rules(NamedTuple):
    n_tried: int
    node_size: int
    max_nodes: int
    replace: bool
    redraw_one_class: bool
    keep_trees: bool
    out_of_bag: bool
    permute: bool
    like_r: bool  # R's uneven tie-breaks, its idle draws and its exact midpoints


class Grown(NamedTuple):
    tree_sizes: Ints
    gini_decrease: Floats
    oob_votes: Ints
    oob_labels: Ints  # R's running labels, with ties drawn; only under like_r
    accuracy_drop: Floats  # variable x (classes, then all rows), summed over trees
    accuracy_drop_squared: Floats


def _count_trailing_zeros(_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(types.boolean, True))

    return word(word), generate


_lowest_bit: Any = intrinsic(_count_trailing_zeros)


@kernel
def rank_columns(columns: Floats, order: Ints) -> tuple[Ints, Floats]:
    """Each value's rank among its column's distinct values, and the value at each rank."""
    ranks = np.empty(columns.shape, np.uint32)
    distinct = np.empty(columns.shape)
    for variable in range(len(columns)):
        rank, previous = 0, columns[variable, order[variable, 0]]
        for row in order[variable]:
            rank += columns[variable, row] != previous
            previous = distinct[variable, rank] = columns[variable, row]
            ranks[variable, row] = rank
    return ranks, distinct


@kernel
def pick_largest(shares: Floats, stream: Stream, like_r: bool) -> int:
    """The position of the largest share, with ties drawn at random."""
    choice, best, n_tied = 0, 0.0, 1
    for position in range(len(shares)):
        improved = shares[position] > best
        if improved:
            choice, best, n_tied = position, shares[position], 1
        if shares[position] == best and (like_r or (best > 0 and not improved)):
            n_tied += 1
            if uniform(stream) < 1.0 / n_tied:
                choice = position
    return choice


@kernel
def _draw_sample(
    data: Training, rules: Rules, stream: Stream, weights: Floats, class_totals: Floats
) -> None:
    """Fill `weights` with each row's weight in a new sample."""
    labels, class_weights = data.labels, data.class_weights
    for _ in range(_ATTEMPTS if rules.redraw_one_class else 1):
        weights[:] = 0.0
        class_totals[:] = 0.0
        pool = data.stratum_rows if rules.replace else data.stratum_rows.copy()
        for stratum in range(len(data.sample_sizes)):
            first = data.stratum_starts[stratum]
            available = data.stratum_starts[stratum + 1] - first
            # Drawing, picking and weighing in separate passes keeps each from waiting on the last.
            drawn = np.empty(data.sample_sizes[stratum])
            rows = np.empty(len(drawn), np.uint32)
            fill_uniform(stream, drawn)
            for i in range(len(drawn)):
                position = unsigned(first + int(drawn[i] * available))
                rows[i] = pool[position]
                drawn[i] = class_weights[labels[rows[i]]]
                if not rules.replace:
                    available -= 1
                    pool[position] = pool[first + available]
            for label in range(len(class_totals)):
                total = class_totals[label]
                for i in range(len(drawn)):
                    total += drawn[i] * (labels[rows[i]] == label)
                class_totals[label] = total
            for i in range(len(drawn)):
                weights[rows[i]] += drawn[i]
        if np.count_nonzero(class_totals) > 1:
            return


@inlined
def _subset_score(
    subset: int, histogram: Floats, class_bits: int, totals: Floats, node: int
) -> float:
    """The Gini score of sending these levels left. Both sides must hold rows."""
    left = right = left_squares = right_squares = 0.0
    for label in range(totals.shape[1]):
        weight: Any = 0.0
        levels = subset
        while levels:
            weight += histogram[(_lowest_bit(levels) << class_bits) + label]
            levels &= levels - 1
        rest = totals[node, label] - weight
        left += weight
        right += rest
        left_squares += weight * weight
        right_squares += rest * rest
    return left_squares / left + right_squares / right


@kernel
def _list_subsets(
    present: int, n_levels: int, n_classes: int, histogram: Floats, stream: Stream, subsets: Ints
) -> int:
    """Put the level subsets worth trying into `subsets`, and count them."""
    count = 0
    if n_levels <= _ALL_SUBSETS_UP_TO:
        movable = present & ((1 << (n_levels - 1)) - 1)
        subset = 0
        while subset != movable:
            subset = (subset - movable) & movable
            subsets[count] = subset
            count += 1
    elif n_classes == 2:
        # With two classes the best subset is a run of the levels in order of class share.
        shares = np.zeros(n_levels)
        for level in range(n_levels):
            if present >> level & 1:
                first = histogram[2 * level]
                shares[level] = first / (first + histogram[2 * level + 1])
        subset = 0
        while subset != (1 << n_levels) - 1:
            lowest = shares.min()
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


@inlined
def _fill_histogram(
    cells: Ints,
    variable: int,
    rows: Ints,
    start: int,
    stop: int,
    weights: Floats,
    class_bits: int,
    histogram: Floats,
    rank_bits: Ints,
) -> None:
    """Add the node's rows to `histogram`, and mark their ranks."""
    column, shift = unsigned(variable), unsigned(class_bits)
    # Reading ahead lets the next loads start before this row's cell is known.
    row, next_row = rows[unsigned(start)], rows[unsigned(start + 1)]
    next_cell = cells[column, row]
    for i in range(unsigned(start + 2), unsigned(stop + 2)):
        cell, weight = next_cell, weights[row]
        row, next_row = next_row, rows[i]
        next_cell = cells[column, row]
        histogram[cell] += weight
        rank = cell >> shift
        rank_bits[rank >> unsigned(6)] |= _ONE << (rank & unsigned(63))


@inlined
def _mark_words(
    cells: Ints,
    variable: int,
    rows: Ints,
    start: int,
    stop: int,
    class_bits: int,
    n_words: int,
    word_bits: Ints,
) -> None:
    """Mark the bitmap's words that are worth a visit: all, unless the rows are far fewer."""
    if n_words <= max(stop - start, 4):
        for block in range(n_words >> 6):
            word_bits[block] = ~unsigned(0)
        word_bits[n_words >> 6] = (_ONE << unsigned(n_words & 63)) - _ONE
    else:
        for i in range(unsigned(start), unsigned(stop)):
            word = cells[unsigned(variable), rows[i]] >> unsigned(class_bits + 6)
            word_bits[word >> unsigned(6)] |= _ONE << (word & unsigned(63))


@inlined
def _survey_cuts(
    histogram: Floats,
    rank_bits: Ints,
    word_bits: Ints,
    n_words: int,
    class_bits: int,
    totals: Floats,
    node: int,
    total: float,
    excesses: Floats,
    gains: Floats,
    present: Ints,
    moved: Floats,
) -> tuple[Any, float]:
    """Empty the histogram into `present` and `moved`, rank by rank, and rate a cut above each.

    A cut's Gini gain is proportional to the sum, over classes, of the squared excess of the class
    on the left, divided by the two sides' weights. Gives the number of cuts and the top rating.
    """
    n_classes, first_total = unsigned(totals.shape[1]), totals[node, 0]
    for label in range(n_classes if n_classes > 2 else 0):
        excesses[label] = 0.0
    count, left, excess, top, gain = unsigned(0), 0.0, 0.0, -1.0, -1.0
    for block in range((n_words >> 6) + 1):
        words, word_bits[block] = word_bits[block], 0
        while words:
            word = unsigned(block * 64) + _lowest_bit(words)
            words &= words - _ONE
            bits, rank_bits[word] = rank_bits[word], 0
            while bits:
                rank = word * unsigned(64) + _lowest_bit(bits)
                bits &= bits - _ONE
                cell, place = rank << unsigned(class_bits), count << unsigned(class_bits)
                first, second = histogram[cell], histogram[cell + _ONE]
                histogram[cell] = histogram[cell + _ONE] = 0.0
                moved[place], moved[place + _ONE], present[count] = first, second, rank
                weight, squares = first + second, 0.0
                # With two classes the second's excess mirrors the first's, so one will do.
                if n_classes > 2:
                    for other in range(unsigned(2), n_classes):
                        moved[place + other], histogram[cell + other] = histogram[cell + other], 0.0
                        weight += moved[place + other]
                    for other in range(_ONE, n_classes):
                        excesses[other] += (
                            moved[place + other] * total - weight * totals[node, other]
                        )
                        squares += excesses[other] * excesses[other]
                left += weight
                excess += first * total - weight * first_total
                top = gain if gain > top else top  # One step late: the last rank is no cut.
                gain = gains[count] = (squares + excess * excess) / (left * (total - left))
                count += _ONE
    return np.int64(count) - 1, top


@inlined
def _score_as_r(
    moved: Floats,
    class_bits: int,
    totals: Floats,
    node: int,
    right: float,
    right_squares: float,
    sides: Floats,
    scores: Floats,
    n_cuts: int,
) -> None:
    """The same cuts' scores with R's rounding, which decides its ties and so its draws."""
    left = left_squares = 0.0
    for label in range(totals.shape[1]):
        sides[0, label], sides[1, label] = 0.0, totals[node, label]
    for cut in range(unsigned(n_cuts)):
        for label in range(unsigned(totals.shape[1])):
            weight = moved[(cut << unsigned(class_bits)) + label]
            left_squares += weight * (2 * sides[0, label] + weight)
            right_squares += weight * (weight - 2 * sides[1, label])
            sides[0, label] += weight
            sides[1, label] -= weight
            left, right = left + weight, right - weight
        scores[cut] = left_squares / left + right_squares / right


@inlined
def _choose_cut(
    scores: Floats, n_cuts: int, best: float, bar: float, stream: Stream, like_r: bool
) -> tuple[int, float]:
    """The cut that beats `best` or wins a tie, among those that reach `bar`; -1 for none."""
    chosen, n_tied = -1, 1
    for cut in range(n_cuts):
        score = scores[unsigned(cut)]
        if score < bar:
            continue
        taken = improved = score > best
        if improved:
            best, bar, n_tied = score, score, 1
        if like_r or not improved:
            n_tied += 1
            taken |= uniform(stream) < 1.0 / n_tied
        if taken:
            chosen = cut
    return chosen, best


@kernel
def _sort_by_rank(rows: Ints, ranks: Ints) -> None:
    """Shell sort. Numba's own sorts take longer to compile than the rest of this file."""
    gap = len(rows)
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for i in range(gap, len(rows)):
            row, place = rows[i], i
            while place >= gap and ranks[rows[place - gap]] > ranks[row]:
                rows[place] = rows[place - gap]
                place -= gap
            rows[place] = row


@inlined
def _partition(
    cells: Ints,
    variable: int,
    is_factor: bool,
    split: int,
    rows: Ints,
    start: int,
    stop: int,
    class_bits: int,
    weights: Floats,
    spare: Ints,
    sums: Floats,
    totals: Floats,
    child: int,
) -> Any:
    """Put the left child's rows first, keeping their order. Total both children's classes."""
    for place in range(len(sums)):
        sums[place] = 0.0
    shift = unsigned(class_bits)
    label_mask = (_ONE << shift) - _ONE
    middle, n_right, column = unsigned(start), unsigned(0), unsigned(variable)
    coming, after_that = rows[unsigned(start)], rows[unsigned(start + 1)]
    next_cell = cells[column, coming]
    for i in range(unsigned(start + 2), unsigned(stop + 2)):
        row, cell = coming, np.int64(next_cell)
        coming, after_that = after_that, rows[i]
        next_cell = cells[column, coming]
        rank = cell >> class_bits
        goes_right = unsigned(~split >> rank & 1 if is_factor else rank > split)
        sums[(goes_right << shift) + (unsigned(cell) & label_mask)] += weights[row]
        rows[middle] = spare[n_right] = row
        middle += _ONE - goes_right
        n_right += goes_right
    for label in range(totals.shape[1]):
        totals[child, label], totals[child + 1, label] = (
            sums[label],
            sums[(1 << class_bits) + label],
        )
    for moved in range(n_right):
        rows[middle + moved] = spare[moved]
    return np.int64(middle)


@kernel
def _midpoint(low: float, high: float, like_r: bool) -> float:
    # A result exactly on the midpoint would change sides with the rounding of its units.
    middle = (low + high) / 2 + (0.0 if like_r else (high - low) * 1e-6)
    return middle if middle < high else low


@kernel
def _grow_tree(
    data: Training,
    rules: Rules,
    stream: Stream,
    weights: Floats,
    totals: Floats,
    histogram: Floats,
    tree: NDArray[np.void],
    gini_decrease: Floats,
) -> int:
    """Split nodes breadth-first, from the sample in `weights` and `totals[0]`. Count the nodes."""
    cells, class_bits = data.cells, data.class_bits
    n_ranks, is_factor = data.n_ranks, data.is_factor
    n_variables, n_classes, most_ranks = len(cells), totals.shape[1], n_ranks.max()
    rank_bits = np.zeros(most_ranks // 64 + 1, np.uint64)
    word_bits = np.zeros(most_ranks // 4096 + 2, np.uint64)
    scores, present = np.empty(most_ranks), np.empty(most_ranks, np.int64)
    moved, sides = np.empty(len(histogram)), np.empty((2, n_classes))
    excesses, subsets = np.empty(n_classes), np.empty(_RANDOM_SUBSETS, np.int64)
    untried, spans = np.empty(n_variables, np.int32), np.empty((len(tree), 2), np.int64)
    rows, spare = np.zeros(len(weights) + 2, np.uint32), np.empty(len(weights), np.uint32)
    sums, n_rows = np.empty(2 << class_bits), 0
    for row in range(len(weights)):
        rows[unsigned(n_rows)] = row
        n_rows += weights[row] > 0
    sums_round = False
    for weight in data.class_weights:
        sums_round |= weight != int(weight)

    spans[0, 0], spans[0, 1] = 0, n_rows
    node, n_nodes = -1, 1
    while node + 1 < n_nodes:
        node += 1
        tree[node].variable, tree[node].cut = -1, 0.0
        start, stop = spans[node, 0], spans[node, 1]
        total, squares, n_present = 0.0, 0.0, 0
        for label in range(n_classes):
            total += totals[node, label]
            squares += totals[node, label] * totals[node, label]
            n_present += totals[node, label] > 0
        finished = (n_present < 2) | (stop - start <= rules.node_size)
        if (finished and node > 0) or n_nodes >= rules.max_nodes:
            continue

        # `split` is the highest rank that goes left, or the mask of a factor's left levels.
        best, best_variable, split, next_rank = -1.0, -1, 0, 0
        unsplit, gain_scale = squares / total, (2 if n_classes == 2 else 1) / total
        # R draws among tied variables. They come in random order, so keeping the first is as fair,
        # and then nothing can beat a split into pure children.
        margin = total * (-_ROUNDING if rules.like_r else _ROUNDING)
        for variable in range(n_variables):
            untried[variable] = variable
        for n_untried in range(n_variables, n_variables - rules.n_tried, -1):
            if best + margin > total:
                break
            position = int(uniform(stream) * n_untried)
            variable, untried[position] = untried[position], untried[n_untried - 1]
            _fill_histogram(
                cells, variable, rows, start, stop, weights, class_bits, histogram, rank_bits
            )
            if is_factor[variable]:
                levels = np.int64(rank_bits[0])
                if levels & (levels - 1):
                    n_levels = n_ranks[variable]
                    for i in range(
                        _list_subsets(levels, n_levels, n_classes, histogram, stream, subsets)
                    ):
                        if subsets[i] & levels not in (0, levels):
                            score = _subset_score(
                                subsets[i] & levels, histogram, class_bits, totals, node
                            )
                            if score > best + max(margin, 0):
                                best, best_variable, split = score, variable, subsets[i]
                for cell in range(n_ranks[variable] << class_bits):
                    histogram[cell] = 0.0
                rank_bits[0] = 0
                continue
            n_words = (n_ranks[variable] + 63) >> 6
            _mark_words(cells, variable, rows, start, stop, class_bits, n_words, word_bits)
            n_cuts, top = _survey_cuts(
                histogram, rank_bits, word_bits, n_words, class_bits, totals, node, total,
                excesses, scores, present, moved,
            )  # fmt: skip
            reach = unsplit + top * gain_scale
            if n_cuts == 0 or reach < best + margin:
                continue
            if rules.like_r:
                _score_as_r(moved, class_bits, totals, node, total, squares, sides, scores, n_cuts)
                cut, best = _choose_cut(scores, n_cuts, best, best, stream, rules.like_r)
            else:
                cut, best = _choose_cut(scores, n_cuts, -1.0, top, stream, rules.like_r)[0], reach
            if cut >= 0:
                best_variable, split, next_rank = variable, present[cut], present[cut + 1]
        if best_variable < 0:
            continue

        if sums_round and rules.like_r:
            _sort_by_rank(rows[start:stop], cells[best_variable])
        middle = _partition(
            cells, best_variable, is_factor[best_variable], split, rows, start, stop,
            class_bits, weights, spare, sums, totals, n_nodes,
        )  # fmt: skip
        spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
        spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, stop
        tree[node].variable, tree[node].child = best_variable, n_nodes
        if is_factor[best_variable]:
            tree[node].cut = split
        else:
            low, high = data.distinct[best_variable, split], data.distinct[best_variable, next_rank]
            tree[node].cut = _midpoint(low, high, rules.like_r)
        gini_decrease[best_variable] += best - unsplit
        n_nodes += 2

    for node in range(n_nodes):
        if tree[node].variable < 0:
            tree[node].child = pick_largest(totals[node], stream, rules.like_r)
    return n_nodes


@kernel
def _classify(
    tree: NDArray[np.void],
    values: Floats,
    is_factor: NDArray[np.bool_],
    rows: Ints,
    swapped_variable: int,
    swapped_values: Floats,
) -> Ints:
    """The tree's class for each of `rows`, with one variable's values replaced (-1 for none)."""
    # A node sorts all its rows at once, so that no step waits on the one before it. Positions pass
    # back and forth between two lists; `pending` holds a node, its span, and the list it is in.
    called, positions = np.empty(len(rows), np.uint32), np.empty((2, len(rows)), np.uint32)
    for i in range(len(rows)):
        positions[0, i] = i
    pending = np.empty((len(tree) + 1, 4), np.uint64)
    pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, 0, len(rows), 0
    top = 1
    while top:
        top -= 1
        node = tree[pending[top, 0]]
        start, stop, side = pending[top, 1], pending[top, 2], pending[top, 3]
        if node.variable < 0:
            for place in range(start, stop):
                called[positions[side, place]] = node.child
            continue
        variable, cut, other = unsigned(node.variable), node.cut, _ONE - side
        is_swapped, by_levels = node.variable == swapped_variable, is_factor[variable]
        middle, last = start, stop - _ONE
        for place in range(start, stop):
            position = positions[side, place]
            value = swapped_values[position] if is_swapped else values[rows[position], variable]
            goes_right = unsigned(~int(cut) >> int(value) & 1 if by_levels else value > cut)
            positions[other, middle] = positions[other, last] = position
            middle, last = middle + _ONE - goes_right, last - goes_right
        for step, low, high in ((0, start, middle), (1, middle, stop)):
            pending[top, 0], pending[top, 1], pending[top, 2] = node.child + step, low, high
            pending[top, 3] = other
            top += high > low
    return called


@kernel
def count_votes(
    nodes: NDArray[np.void],
    tree_sizes: Ints,
    values: Floats,
    is_factor: NDArray[np.bool_],
    n_classes: int,
) -> Ints:
    """The number of trees that vote for each class, for each row."""
    votes = np.zeros((len(values), n_classes), np.int32)
    nothing = np.empty(0)
    for first in range(0, len(values), _ROWS_PER_BATCH):
        rows = np.arange(first, min(first + _ROWS_PER_BATCH, len(values)), 1, dtype=np.uint32)
        root = 0
        for size in tree_sizes:
            called = _classify(
                nodes[root : root + size], values, is_factor, rows, np.int64(-1), nothing
            )
            for i in range(len(rows)):
                votes[rows[i], called[i]] += 1
            root += size
    return votes


@kernel
def _add_accuracy_drops(
    tree: NDArray[np.void], data: Training, rows: Ints, called: Ints, stream: Stream, grown: Grown
) -> None:
    """Shuffle each variable that the tree uses among its out-of-bag rows, and note the loss."""
    n_variables, overall = len(data.cells), len(data.class_weights)
    used = np.zeros(n_variables, np.bool_)
    for node in tree:
        if node.variable >= 0:
            used[node.variable] = True
    class_sizes = np.zeros(overall + 1)
    for row in rows:
        class_sizes[data.labels[row]] += 1
    class_sizes[overall] = len(rows)
    shuffled, lost = np.empty(len(rows)), np.empty(overall + 1)
    for variable in range(n_variables):
        if not used[variable]:
            continue
        for i in range(len(rows)):
            shuffled[i] = data.values[rows[i], variable]
        for last in range(len(rows) - 1, -1, -1):
            other = int(uniform(stream) * (last + 1))
            shuffled[last], shuffled[other] = shuffled[other], shuffled[last]
        recalled = _classify(tree, data.values, data.is_factor, rows, variable, shuffled)
        lost[:] = 0.0
        for i in range(len(rows)):
            if called[i] != recalled[i]:
                label = data.labels[rows[i]]
                change = int(called[i] == label) - int(recalled[i] == label)
                lost[label] += change
                lost[overall] += change
        for group in range(overall + 1):
            drop = lost[group] / max(class_sizes[group], 1)
            grown.accuracy_drop[variable, group] += drop
            grown.accuracy_drop_squared[variable, group] += drop * drop


@kernel
def _vote_out_of_bag(
    tree: NDArray[np.void],
    data: Training,
    rules: Rules,
    weights: Floats,
    stream: Stream,
    shuffle_stream: Stream,
    grown: Grown,
) -> None:
    rows, n_rows = np.empty(len(weights), np.uint32), 0
    for row in range(len(weights)):
        rows[unsigned(n_rows)] = row
        n_rows += weights[row] == 0
    rows, votes = rows[:n_rows], grown.oob_votes
    called = _classify(tree, data.values, data.is_factor, rows, np.int64(-1), np.empty(0))
    for i in range(n_rows):
        votes[rows[i], called[i]] += 1
    if rules.like_r:
        shares = np.empty(votes.shape[1])
        for row in range(len(votes)):
            n_votes = 0
            for label in range(len(shares)):
                n_votes += votes[row, label]
            if n_votes:
                for label in range(len(shares)):
                    shares[label] = votes[row, label] / n_votes / data.cutoff[label]
                grown.oob_labels[row] = pick_largest(shares, stream, rules.like_r)
    if rules.permute:
        _add_accuracy_drops(tree, data, rows, called, shuffle_stream, grown)


@kernel
def grow_trees(
    data: Training, rules: Rules, stream: Stream, shuffle_stream: Stream, grown: Grown
) -> NDArray[np.void]:
    """Grow one tree for each of `grown.tree_sizes`, add to `grown`, and give the trees' nodes."""
    n_classes = len(data.class_weights)
    tree = np.empty(2 * min(data.sample_sizes.sum(), len(data.labels)), NODE)
    weights, totals = np.empty(len(data.labels)), np.empty((len(tree), n_classes))
    histogram = np.zeros(data.n_ranks.max() << data.class_bits)
    kept, n_kept = np.empty(0, NODE), 0
    for number in range(len(grown.tree_sizes)):
        size = 1
        # A tree that found no split is grown again, but not for ever: all columns may be constant.
        for _ in range(_ATTEMPTS):
            _draw_sample(data, rules, stream, weights, totals[0])
            size = _grow_tree(
                data, rules, stream, weights, totals, histogram, tree, grown.gini_decrease
            )
            if size > 1:
                break
        grown.tree_sizes[number] = size
        if rules.out_of_bag:
            _vote_out_of_bag(tree[:size], data, rules, weights, stream, shuffle_stream, grown)
        if rules.keep_trees:
            if n_kept + size > len(kept):
                earlier, kept = kept, np.empty(2 * (n_kept + size), NODE)
                for i in range(n_kept):
                    kept[i] = earlier[i]
            for i in range(size):
                kept[n_kept + i] = tree[i]
            n_kept += size
    return kept[:n_kept]
