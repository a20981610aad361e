"""Bayesian linear regression and predictive mean matching, from a matrix of cross-products.

Term 0 is the intercept, so `gram[0, 0]` counts the rows and `gram[0]` holds the terms' sums.
"""

import math

import numpy as np
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Matrix, Positions
from labimbalance._numeric.jit import allocating, inlined, kernel
from labimbalance._numeric.streams import Stream, uniform
from labimbalance._numeric.variates import chisquare, normal
from labimbalance.impute.mice.conditional import keyed_uniform, score

_SIGN = np.uint64(1 << 63)
# Writing this many copies of every donor, and overwriting the surplus, avoids a costly branch.
_SPARE = 3


@inlined
def _eliminate(matrix: Matrix, pivot: int) -> None:
    """One step of Cholesky's method, which leaves the factor in the upper triangle."""
    size, root = np.uint64(len(matrix)), math.sqrt(matrix[pivot, pivot])
    for j in range(np.uint64(pivot), size):
        matrix[pivot, j] /= root
    for i in range(np.uint64(pivot + 1), size):
        share = matrix[pivot, i]
        for j in range(i, size):
            matrix[i, j] -= share * matrix[pivot, j]


@kernel
def independent_terms(
    gram: Matrix, candidates: Flags, least_variance: float, least_share: float
) -> Positions:
    """The intercept, and the candidates that vary and that earlier ones do not explain."""
    terms, size, n_rows = np.zeros(len(gram), np.int64), 0, gram[0, 0]
    for term in range(1, len(gram)):
        if candidates[term]:
            terms[size + 1], size = term, size + 1
    left, bars = np.empty((size, size)), np.empty(size)
    for i in range(size):
        term = terms[i + 1]
        for j in range(i, size):
            left[i, j] = gram[term, terms[j + 1]] - gram[0, term] / n_rows * gram[0, terms[j + 1]]
        bars[i] = max(least_share * left[i, i], least_variance * n_rows)
    n_kept = 1
    for i in range(size):
        if left[i, i] > bars[i]:
            _eliminate(left, i)
            terms[n_kept], n_kept = terms[i + 1], n_kept + 1
    return terms[:n_kept]


@kernel
def draw_regression(
    gram: Matrix, terms: Positions, target: int, least_variance: float, stream: Stream
) -> tuple[Matrix, Matrix, float]:
    """Least-squares coefficients, then coefficients and a residual spread from their posterior.

    Factoring from the last term to the first makes the posterior's noise equal to the lower
    Cholesky factor of the inverse times the normal numbers, with no inverse formed.
    """
    size, n_rows = len(terms), gram[0, 0]
    factor = np.empty((size + 1, size + 1))
    for i in range(size):
        for j in range(i, size):
            factor[i, j] = gram[terms[size - 1 - i], terms[size - 1 - j]]
        factor[i, size] = gram[terms[size - 1 - i], target]
    factor[size, size] = gram[target, target]
    for i in range(size):
        _eliminate(factor, i)
    squares = max(factor[size, size], least_variance * n_rows)
    spread = math.sqrt(squares / chisquare(stream, max(n_rows - size, 1.0)))
    fitted, drawn = np.zeros((1, len(gram))), np.zeros((1, len(gram)))
    for position in range(size):
        i = size - 1 - position
        fit = factor[i, size]
        draw = fit + spread * normal(stream)
        for earlier in range(position):
            fit -= factor[i, size - 1 - earlier] * fitted[0, terms[earlier]]
            draw -= factor[i, size - 1 - earlier] * drawn[0, terms[earlier]]
        fitted[0, terms[position]] = fit / factor[i, i]
        drawn[0, terms[position]] = draw / factor[i, i]
    return fitted, drawn, spread


@allocating
def _stable_order(numbers: Matrix) -> NDArray[np.uint32]:
    """A radix sort, several times quicker here than a sort by comparisons."""
    n, bits = len(numbers), numbers.view(np.uint64)
    keys, order, spare = np.empty(n, np.uint64), np.empty(n, np.uint32), np.empty(n, np.uint32)
    digits, places = keys.view(np.uint8), np.zeros((8, 256), np.uint32)
    for i in range(np.uint64(n)):
        key = ~bits[i] if bits[i] & _SIGN else bits[i] | _SIGN
        keys[i], order[i] = key, i
        for byte in range(8):
            places[byte, (key >> np.uint64(8 * byte)) & np.uint64(255)] += 1
    for byte in range(8):
        total = 0
        for digit in range(256):
            places[byte, digit], total = total, total + places[byte, digit]
        for i in range(np.uint64(n)):
            digit = digits[np.uint64(8 * order[i] + byte)]
            spare[places[byte, digit]] = order[i]
            places[byte, digit] += 1
        order, spare = spare, order
    return order


@kernel
def rank_donors(
    design: Matrix,
    rows: Positions,
    observed: Matrix,
    fitted: Matrix,
    resample: bool,
    stream: Stream,
) -> tuple[Matrix, Matrix]:
    """The donors' values and predicted scores, by ascending score and then in the given order.

    With `resample` they are a bootstrap sample. Matching that takes the donors as certain gives
    intervals that are too narrow, most of all where donors are scarce or tied.
    """
    n, n_distinct = len(rows), 0
    copies, distinct = np.empty(n, np.uint32), np.empty(n, np.uint32)
    copies[:] = not resample
    if resample:
        key = np.uint64(uniform(stream) * 2.0**32)
        for i in range(n):
            copies[np.uint64(keyed_uniform(key, i) * n)] += 1
    for i in range(np.uint64(n)):
        distinct[np.uint64(n_distinct)] = i
        n_distinct += copies[i] > 0
    scores = np.empty(n_distinct)
    for i in range(np.uint64(n_distinct)):
        scores[i] = score(design, rows[distinct[i]], fitted, 0)
    values, ascending, end = np.empty(n + _SPARE), np.empty(n + _SPARE), np.uint64(0)
    for i in _stable_order(scores):
        donor = distinct[i]
        for copy in range(np.uint64(max(copies[donor], _SPARE))):
            values[end + copy], ascending[end + copy] = observed[donor], scores[i]
        end += copies[donor]
    return values[:n], ascending[:n]


@kernel
def refresh_gram(
    gram: Matrix, without_rows: Matrix, design: Matrix, rows: Positions, start: int, stop: int
) -> None:
    """Bring the cross-products of some terms up to date, after they changed in these rows."""
    size = np.uint64(len(gram))
    for term in range(start, stop):
        products = without_rows[term].copy()
        for row in rows:
            value = design[row, term]
            for j in range(size):
                products[j] += value * design[np.uint64(row), j]
        for j in range(size):
            gram[term, j] = gram[j, term] = products[j]
