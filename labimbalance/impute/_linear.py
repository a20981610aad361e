"""Bayesian linear regression and predictive mean matching, from a matrix of cross-products.

Term 0 is the intercept, so `gram[0, 0]` counts the rows and `gram[0]` holds the terms' sums.
"""

import math

import numpy as np
from numpy.typing import NDArray

from labimbalance._columns import Matrix
from labimbalance._jit import inlined, kernel
from labimbalance._streams import Stream, uniform
from labimbalance._variates import chisquare, normal
from labimbalance.impute._conditional import Positions, keyed_uniform, score

_SIGN = np.uint64(1 << 63)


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
    gram: Matrix, candidates: NDArray[np.bool_], least_variance: float, least_share: float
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


@inlined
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
    design: Matrix, rows: Positions, observed: Matrix, fitted: Matrix
) -> tuple[Matrix, Matrix]:
    """The donors' values and predicted scores, by ascending score and then in the given order."""
    scores = np.empty(len(rows))
    for i in range(len(rows)):
        scores[i] = score(design, rows[i], fitted, 0)
    order = _stable_order(scores)
    values, ascending = np.empty(len(rows)), np.empty(len(rows))
    for i in range(len(rows)):
        values[i], ascending[i] = observed[order[i]], scores[order[i]]
    return values, ascending


@kernel
def resample_ties(values: Matrix, scores: Matrix, stream: Stream) -> None:
    """Bootstrap the donors within each score.

    Drawn coefficients cannot move a recipient about inside a large tied group, so without this the
    imputations would take that group's values as certain (Rubin and Schenker, 1986).
    """
    key, original, first = np.uint64(uniform(stream) * 2.0**32), values.copy(), 0
    for end in range(1, len(scores) + 1):
        if end == len(scores) or scores[end] != scores[first]:
            if end - first > 1:
                for i in range(first, end):
                    values[i] = original[first + int(keyed_uniform(key, i) * (end - first))]
            first = end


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
