"""A fault for each compiled function of the methods that `validate` covers.

A line is a function, an expression in it, and what that expression becomes.
"""

FAULTS = {
    "_numeric/streams.py": """
        _mixed | joined >> 1 | joined >> 2
        _twist | stream[i + _LAG] | stream[i + _LAG - 1]
        _as_uniform | word >> 18 | word >> 17
        uniform | stream[_WORDS] - 1 | max(stream[_WORDS] - 2, 0)
        fill_uniform | _as_uniform(words[i]) | 0.9 * _as_uniform(words[i])
        _bits_below | (1 << bits) < n | (1 << bits) <= n
        _random_bits | 65536 | 32768
        index | drawn < n | drawn < max(n - 1, 1)
        sample | position < limit | position < max(limit - 1, 1)
        indices_with_uniforms | uniform(stream) | uniform(stream) / 2
    """,
    "_numeric/variates.py": """
        _polynomial | coefficients[-1] | 0.0
        _central_quantile | 0.180625 | 0.18
        _normal_quantile | x <= 5 | x <= 1.7
        _refined | np.floor(coarse * 2**27) + fine | np.floor(coarse * 2**27)
        normal | _refined(uniform(stream), uniform(stream)) | uniform(stream)
        exponential | smallest * _LOG_2 | smallest
        _gamma_below_one | 1 / shape | shape
        _log_quotient | t * t / 4 | t * t / 2
        _gamma_from_one | shape - 0.5 | shape
        chisquare | df / 2 | 0.45 * df
        uniforms | fill_uniform(stream, drawn) | drawn.fill(0.5)
        normals | pairs[2 * i + 1] | pairs[2 * i]
        chisquares | chisquare(stream, df) | chisquare(stream, df + 1)
    """,
    "_numeric/scaling.py": "_means_and_spreads | count - 1 | count",
    "_numeric/neighbours.py": "_keep_smallest | distance < bar | distance < bar / 2",
    "sampling/interpolation.py": "_fill_between | uniforms[i, 1 + number] > 0.5 | True",
    "impute/knn/donors.py": """
        _list_below | n_near == 0 | n_near <= 1
        _keep_nearest | observed[donor, column] | donor % 7 > 0 and observed[donor, column]
        _combine | count // 2 | (count - 1) // 2
    """,
    "impute/mice/conditional.py": """
        score | design.shape[1] | design.shape[1] - 1
        _count_below | middle < value | middle < value - 0.3
        _match | int(draw * n_donors) | int(draw * (n - 1))
        _choose | draw * total | draw
        _impute | noise * draws[i] | draws[i]
        _mix | key ^ (key >> np.uint64(31)) | key >> np.uint64(1)
        keyed_uniform | 2.0**-44 | 2.0**-45
        keyed_uniforms | keys[rows[i]] | keys[0]
        row_keys | design.shape[1] | 1
    """,
    "impute/mice/linear.py": """
        _eliminate | share * matrix[pivot, j] | 0.9 * share * matrix[pivot, j]
        independent_terms | left[i, i] > bars[i] | i > 0 and left[i, i] > bars[i]
        draw_regression | max(n_rows - size, 1.0) | 2 * n_rows
        _stable_order | ~bits[i] | bits[i] ^ _SIGN
        rank_donors | keyed_uniform(key, i) * n | keyed_uniform(key, i) * min(n, 5)
        refresh_gram | value * design[np.uint64(row), j] | 0.9 * value * design[row, j]
    """,
    "impute/mice/_categorical.py": """
        _solve_lower | given[i] - known | known - given[i]
        _solve_upper | lower[i, j] * solved | 0.0
    """,
    "models/_ranks.py": """
        rank_columns | columns[variable, row] != previous | columns[variable, row] > previous + 1
        part_rows | spare[moved] | spare[0]
    """,
    "models/forest/_draws.py": """
        _added_up | weight * times | weight * min(times, 3)
        draw_sample | uniforms[i] * available | uniforms[i] * (available - 1)
        draw_variables | len(untried) - turn | 1
        take_untried | unsigned(len(untried) - 1 - turn) | unsigned(pick)
    """,
    "models/forest/_searches.py": """
        _gini_score | len(node.totals) == 2 | False
        search_as_r | cut >= 0 | cut > 0
        search_histograms | _gini_score(node, top) | _gini_score(node, 0.99 * top)
        search_sorted | range(0, n_tried, LANES) | range(0, n_tried, 2 * LANES)
    """,
    "models/forest/_small_nodes.py": """
        _in_order | where(swap, first, second) | second
        _sort | unsigned(stop) | unsigned(max(stop - 1, start))
        find_cuts | counts[row] | min(counts[row], np.uint32(3))
        leading_cut | rating > lead | rating > 0
    """,
    "models/forest/_cuts.py": """
        _subset_score | right_squares / right | right_squares / (right + 1)
        _list_subsets | first / (first + sums[2 * level + 1]) | first
        search_subsets | score > best.score + max(node.margin, 0.0) | best.variable < 0
        _fill | node.weights[row] | min(node.weights[row], 3.0)
        _mark_words | n_words & 63 | max((n_words & 63) - 1, 1)
        survey_cuts | squares + excess * excess | excess * excess
        choose_as_r | 1.0 / n_tied | 0.0
    """,
    "models/forest/_kernel.py": """
        _sort_by_rank | gap > 1 | False
        _total_classes | unsigned(start) | unsigned(start + 1)
        _make_children | split.left - first | split.left - first + 1
        _midpoint | (low + high) / 2 | low - 0.5
        _grow_tree | stop - start <= rules.node_size | stop - start <= rules.node_size + 2
        _label_leaves | totals[node] | totals[0]
        grow_trees | size > 1 | False
    """,
    "models/forest/votes.py": """
        pick_largest | shares[position] > best | shares[position] > 2 * best
        _classify | value > cut | value < cut
        count_votes | called[i] | called[0]
        calls_by_tree | called[row] | called[0]
        _shuffle | uniform(stream) * (last + 1) | 0 * uniform(stream) + last
        _add_accuracy_drops | max(class_sizes[group], 1) | float(len(data.labels))
        vote_out_of_bag | counts[row] == 0 | counts[row] <= 1
    """,
    "models/svm/kernels.py": """
        _lay_out | value * value | value
        _in_blocks | number * BLOCK | 0
        multiply | place + 3 * LANES | place + 2 * LANES
        _exponentiate | len(_EVEN) | len(_EVEN) - 1
        finish | products[i] ** degree | products[i] ** 2
        _matrix | points.kind | 1
        _weighted_sums | len(factors) - first | len(factors) - first - 1
    """,
    "models/svm/_solver.py": """
        _slot_of | slots[row] < 0 | slots[row] < 0 and row != 1
        _compute_row | products[i] | 0.999 * products[i]
        _by_position | order[position] | order[max(position - 1, 0)]
        _mark | value < state[_HIGH, position] | value < state[_HIGH, position] / 2
        _last_largest | max(largest, spare[lane]) | max(largest, spare[0])
        _largest_residual | range(0, n_active, LANES) | range(0, n_active - LANES, LANES)
        _best_partner | spread(2.0) | spread(1.0)
        _move_pair | up > high | False
        _at_cost | abs(coefficient) >= abs(cost) | False
        _restore | coefficient * values[order[position]] | 0.0
        _is_settled | residual > top | True
        _set_aside | len(state) | len(state) - 4
        _optimise | gap >= tolerance | gap >= 10 * tolerance
    """,
    "models/svm/_landmarks.py": "_descend | float(product) | 1.1 * float(product)",
}
