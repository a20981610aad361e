"""The exact SVM, by sequential minimal optimisation.

Pairs are chosen by second-order information (Fan, Chen and Lin, 2005), and settled rows are set
aside (Chang and Lin, 2011). The search stops near the optimum, at a point that depends on its path.
So that it stops where libsvm and R do, kernel values are rounded to single precision, the last of
tied rows is chosen, and sums keep their order.
"""

import warnings
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Codes, Floats, Matrix
from labimbalance._numeric.jit import helper, inlined, kernel, pasted
from labimbalance._numeric.lanes import LANES, load, spread, store, where
from labimbalance.errors import InputError, arg
from labimbalance.models.svm.kernels import BLOCK, Kernel, Points, finish, in_blocks, multiply

_CACHED_VALUES = 50_000_000
_MOST_STEPS = 10_000_000
_STEPS_BETWEEN_SHRINKING = 1000
_FLATTEST = 1e-12

# What is known of the row at each position. A coefficient is the dual variable times the class's
# sign, and lies between _LOW and _HIGH. A residual is that sign less the score, without intercept.
# _NO_RISE and _NO_FALL are infinite where the coefficient may not move that way, and otherwise 0.
_COEFFICIENT, _LOW, _HIGH, _RESIDUAL, _DIAGONAL, _NO_RISE, _NO_FALL = range(7)


class _Rows(NamedTuple):
    """Rows of the kernel matrix, made when needed. The least recently used makes way."""

    points: Points
    blocks: Matrix
    values: NDArray[np.float32]  # slot x row
    slots: NDArray[np.int64]  # by row; -1 for none
    owners: NDArray[np.int64]  # by slot
    last_used: NDArray[np.int64]  # by slot; the last entry is the clock
    products: Matrix


def solve_exactly(
    design: Matrix,
    labels: Codes,
    costs: Floats,
    function: Kernel,
    tolerance: float,
    shrinking: bool,
) -> tuple[Codes, Matrix, Floats]:
    """The support vectors' positions; and for each pair of classes, weights and an intercept."""
    members = [np.flatnonzero(labels == code) for code in range(len(costs))]
    pairs = list(combinations(range(len(costs)), 2))
    weights, intercepts = np.zeros((len(design), len(pairs))), np.empty(len(pairs))
    for pair, (first, second) in enumerate(pairs):
        rows, n_first = np.append(members[first], members[second]), len(members[first])
        own = design[rows]
        points = function.points(own)
        blocks = in_blocks(own, points.origin)
        size, width = len(rows), len(blocks) * BLOCK
        state, order = np.zeros((7, width)), np.arange(width, dtype=np.uint32)
        state[_HIGH, :n_first], state[_LOW, n_first:size] = costs[first], -costs[second]
        state[_RESIDUAL, :n_first], state[_RESIDUAL, n_first:size] = 1, -1
        state[_DIAGONAL, :size] = function.diagonal(own)
        n_slots = min(max(_CACHED_VALUES // width, 2), size)
        cache = _Rows(
            points,
            blocks,
            values=np.empty((n_slots, width), np.float32),
            slots=np.full(size + 1, -1),
            owners=np.full(n_slots, size),
            last_used=np.zeros(n_slots + 1, np.int64),
            products=np.empty(width),
        )
        has_settled = _optimise(state, order, size, cache, tolerance, shrinking)
        if not np.isfinite(state[[_COEFFICIENT, _RESIDUAL]]).all():
            raise InputError(
                "The SVM's sums overflowed.", f"Scale the columns, or lower {arg('cost')}."
            )
        if not has_settled:
            from sklearn.exceptions import ConvergenceWarning  # Slow for a compiling process.

            message = "The SVM had not settled when it stopped. Scale the columns, or lower cost."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        weights[rows[order[:size]], pair] = state[_COEFFICIENT, :size]
        intercepts[pair] = _intercept(state[:, :size])
    by_class = np.concatenate(members)
    support = by_class[weights[by_class].any(axis=1)]
    return support, weights[support], intercepts


def _intercept(state: Matrix) -> float:
    residuals = state[_RESIDUAL]
    can_rise, can_fall = state[_COEFFICIENT] < state[_HIGH], state[_COEFFICIENT] > state[_LOW]
    is_free = can_rise & can_fall
    if is_free.any():
        return float(residuals[is_free].mean())
    return float(residuals[can_rise].max() + residuals[can_fall].min()) / 2


@pasted
def _slot_of(row: int, cache: _Rows) -> int:
    slots, last_used = cache.slots, cache.last_used
    if slots[row] < 0:
        _compute_row(row, cache)
    last_used[-1] += 1
    last_used[slots[row]] = last_used[-1]
    return slots[row]


@helper
def _compute_row(row: int, cache: _Rows) -> None:
    points, blocks, values, slots, owners, last_used, products = cache
    slot = slots[-1] = slots[-1] + 1  # The spare entry counts the rows made.
    if slot >= len(values):
        slot = 0
        for other in range(len(values)):
            slot = other if last_used[other] < last_used[slot] else slot
        slots[owners[slot]] = -1
    slots[row], owners[slot] = slot, row
    for number in range(len(blocks)):
        multiply(points.factors, row, blocks, number, products, number * BLOCK)
    finish(products, points.kind, points.degree)
    for i in range(len(products)):
        values[unsigned(slot), i] = products[i]


@inlined
def _by_position(
    values: NDArray[np.float32],
    slot: int,
    order: NDArray[np.uint32],
    size: int,
    moved: bool,
    out: Matrix,
) -> None:
    if moved:
        for position in range(size):
            out[position] = values[unsigned(slot), order[position]]
    else:
        for position in range(size):
            out[position] = values[unsigned(slot), position]


@inlined
def _mark(state: Matrix, position: int, is_active: bool) -> None:
    value = state[_COEFFICIENT, position]
    state[_NO_RISE, position] = 0.0 if is_active & (value < state[_HIGH, position]) else np.inf
    state[_NO_FALL, position] = 0.0 if is_active & (value > state[_LOW, position]) else np.inf


@inlined
def _last_largest(values: Any, positions: Any, spare: Matrix) -> tuple[int, float]:
    store(spare, 0, values)
    store(spare, LANES, positions)
    largest, last = -np.inf, -1.0
    for lane in range(LANES):
        largest = max(largest, spare[lane])
    for lane in range(LANES):
        last = max(last, spare[LANES + lane] if spare[lane] == largest else -1.0)
    return int(last), largest


@inlined
def _largest_residual(
    state: Matrix, n_active: int, barred: int, sign: float, steps: Matrix, spare: Matrix
) -> tuple[int, float]:
    """The largest of `sign` times the residuals that are not `barred`, and its position."""
    width, best, found = state.shape[1], spread(-np.inf), spread(-1.0)
    for at in range(0, n_active, LANES):
        signed = spread(sign) * load(state, _RESIDUAL * width + at)
        value = signed - load(state, barred * width + at)
        keep = best > value
        best, found = where(keep, best, value), where(keep, found, load(steps, at))
    return _last_largest(best, found, spare)


@inlined
def _best_partner(
    state: Matrix, n_active: int, first: int, first_values: Matrix, steps: Matrix, spare: Matrix
) -> tuple[int, float]:
    """The position whose fall gains most as the first rises; and the widest gap in residuals."""
    width, zero, nothing = state.shape[1], spread(0.0), spread(-np.inf)
    top, own = spread(state[_RESIDUAL, first]), spread(state[_DIAGONAL, first])
    best, found, widest = nothing, spread(-1.0), nothing
    for at in range(0, n_active, LANES):
        gap = top - load(state, _RESIDUAL * width + at) - load(state, _NO_FALL * width + at)
        widest = where(widest > gap, widest, gap)
        curvature = own + load(state, _DIAGONAL * width + at) - spread(2.0) * load(first_values, at)
        curvature = where(curvature > zero, curvature, spread(_FLATTEST))
        gain = where(gap > zero, gap * gap / curvature, nothing)
        keep = best > gain
        best, found = where(keep, best, gain), where(keep, found, load(steps, at))
    return _last_largest(best, found, spare)[0], _last_largest(widest, found, spare)[1]


@inlined
def _move_pair(state: Matrix, rising: int, falling: int, between: float) -> None:
    curvature = state[_DIAGONAL, rising] + state[_DIAGONAL, falling] - 2 * between
    gap = state[_RESIDUAL, rising] - state[_RESIDUAL, falling]
    step = gap / (curvature if curvature > 0 else _FLATTEST)
    up, down = state[_COEFFICIENT, rising], state[_COEFFICIENT, falling]
    high, low, total = state[_HIGH, rising], state[_LOW, falling], up + down
    up, down = up + step, down - step
    if total > high + low:
        if up > high:
            up, down = high, total - high
    elif down < low:
        up, down = total - low, low
    state[_COEFFICIENT, rising], state[_COEFFICIENT, falling] = up, down


@inlined
def _at_cost(state: Matrix, position: int, coefficient: float) -> float:
    """The coefficient if it has reached its class's cost, and otherwise 0."""
    cost = state[_HIGH, position] + state[_LOW, position]
    return cost if abs(coefficient) >= abs(cost) else 0.0


@helper
def _restore(
    state: Matrix,
    n_active: int,
    size: int,
    order: NDArray[np.uint32],
    at_cost: Matrix,
    cache: _Rows,
) -> None:
    """Bring back the rows that were set aside, with their residuals made afresh."""
    if n_active == size:
        return
    for position in range(n_active, size):
        sign = 1.0 if state[_HIGH, position] > 0 else -1.0
        state[_RESIDUAL, position] = sign - at_cost[order[position]]
        _mark(state, position, np.bool_(True))
    for free in range(n_active):
        coefficient = state[_COEFFICIENT, free]
        if state[_LOW, free] < coefficient < state[_HIGH, free]:
            values = cache.values[_slot_of(np.int64(order[free]), cache)]
            for position in range(unsigned(n_active), unsigned(size)):
                state[_RESIDUAL, position] -= coefficient * values[order[position]]


@inlined
def _is_settled(state: Matrix, position: int, top: float, bottom: float) -> bool:
    residual = state[_RESIDUAL, position]
    if state[_NO_RISE, position]:
        return residual > top
    return state[_NO_FALL, position] > 0 and residual < bottom


@helper
def _set_aside(
    state: Matrix, n_active: int, order: NDArray[np.uint32], top: float, bottom: float
) -> int:
    """Move the rows that press against a bound to the end. Count those that are left."""
    position = np.int64(0)
    while position < n_active:
        if _is_settled(state, position, top, bottom):
            n_active -= 1
            while n_active > position and _is_settled(state, n_active, top, bottom):
                _mark(state, n_active, np.bool_(False))
                n_active -= 1
            for field in range(len(state)):
                held = state[field, position]
                state[field, position], state[field, n_active] = state[field, n_active], held
            order[position], order[n_active] = order[n_active], order[position]
            _mark(state, n_active, np.bool_(False))
        position += 1
    return n_active


@kernel
def _optimise(
    state: Matrix,
    order: NDArray[np.uint32],
    size: int,
    cache: _Rows,
    tolerance: float,
    shrinking: bool,
) -> bool:
    """Change `state` to the solution, and `order` to its rows. False if the steps ran out."""
    width, values = state.shape[1], cache.values
    steps, spare = np.empty(width), np.empty(2 * LANES)
    rising_values, falling_values = np.zeros(width), np.zeros(width)
    at_cost = np.zeros(width)  # By row: the part of its score from coefficients at their cost.
    for position in range(width):
        steps[position] = position
        _mark(state, position, position < size)
    interval = min(size, _STEPS_BETWEEN_SHRINKING)
    n_active, countdown, was_restored, moved, is_retry = size, interval + 1, False, False, False
    for _ in range(max(_MOST_STEPS, 100 * size)):
        countdown -= not is_retry
        rising, top = _largest_residual(state, n_active, _NO_RISE, 1.0, steps, spare)
        if countdown == 0 and shrinking:
            bottom = -_largest_residual(state, n_active, _NO_FALL, -1.0, steps, spare)[1]
            if not was_restored and top - bottom <= 10 * tolerance:
                _restore(state, n_active, size, order, at_cost, cache)
                n_active, was_restored = size, True
            n_active = _set_aside(state, n_active, order, top, bottom)
            moved |= n_active < size
            rising, top = _largest_residual(state, n_active, _NO_RISE, 1.0, steps, spare)
        countdown = countdown or interval
        falling, gap, rising_slot = -1, -np.inf, 0
        if top > -np.inf and 0 <= rising < n_active:
            rising_slot = _slot_of(np.int64(order[rising]), cache)
            _by_position(values, rising_slot, order, n_active, moved, rising_values)
            falling, gap = _best_partner(state, n_active, rising, rising_values, steps, spare)
        is_retry = not gap >= tolerance
        if is_retry:
            if n_active == size:
                return True
            _restore(state, n_active, size, order, at_cost, cache)
            n_active, countdown = size, 1
            continue

        if not 0 <= falling < n_active:  # Only after an overflow.
            return False
        falling_slot = _slot_of(np.int64(order[falling]), cache)
        _by_position(values, falling_slot, order, n_active, moved, falling_values)
        before = state[_COEFFICIENT, rising], state[_COEFFICIENT, falling]
        _move_pair(state, rising, falling, rising_values[falling])
        rise = state[_COEFFICIENT, rising] - before[0]
        fall = state[_COEFFICIENT, falling] - before[1]
        for position in range(n_active):
            shift = rising_values[position] * rise + falling_values[position] * fall
            state[_RESIDUAL, position] -= shift
        for position, slot, earlier in (
            (rising, rising_slot, before[0]),
            (falling, falling_slot, before[1]),
        ):
            _mark(state, position, np.bool_(True))
            change = _at_cost(state, position, state[_COEFFICIENT, position])
            change -= _at_cost(state, position, earlier)
            for row in range(size if change and shrinking else 0):
                at_cost[row] += change * values[unsigned(slot), row]
    _restore(state, n_active, size, order, at_cost, cache)
    return False
