"""A radial SVM's scores along orders.

Its kernel is a product over the inputs, so a step costs one multiplication for each centre.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from labimbalance._numeric.arrays import Floats, Matrix, Positions
from labimbalance._numeric.jit import for_reading, inlined, kernel
from labimbalance.models.shapley.mixes import Layout
from labimbalance.models.svm.kernels import RADIAL, finish

_FARTHEST = 80.0  # One input's part of an exponent. Beyond it, the kernel is as good as zero.
_SAFE_EXPONENT = 400.0  # A product that starts above exp(-this) can rise again without underflow.
_CENTRES_AT_A_TIME = 256


class RadialSum(NamedTuple):
    """The sum over centres of `weight * exp(-|scales * inputs - centre|²)`."""

    scales: Floats
    centres: Matrix  # input x centre
    weights: Floats

    def can_start_at(self, inputs: Floats) -> bool:
        distances = ((self.scales * inputs)[:, None] - self.centres) ** 2
        return bool(np.minimum(distances, _FARTHEST).sum(axis=0).max() < _SAFE_EXPONENT)


class Moves(NamedTuple):
    """Every way in which one predictor's joining changes one input, and those of each order."""

    inputs: Positions
    before: Positions  # An entry.
    after: Positions
    made: Positions  # order x move, in sequence
    made_by: Positions  # order x step: how many moves are made by its end

    @classmethod
    def along(cls, layout: Layout, orders: Positions) -> "Moves":
        inputs, bits = np.nonzero(layout.predictors >= 0)
        joins_at = orders[:, layout.predictors]
        steps, others = joins_at[:, inputs, bits], layout.predictors[inputs] >= 0
        is_earlier = (joins_at[:, inputs] < steps[:, :, None]) & others
        before = layout.starts[inputs] + (is_earlier << np.arange(others.shape[1])).sum(axis=2)
        kinds, made = np.unique(before * others.shape[1] + bits, return_inverse=True)
        entries, bit = np.divmod(kinds, others.shape[1])
        made = np.take_along_axis(made.reshape(steps.shape), steps.argsort(axis=1), axis=1)
        counts = np.zeros((len(orders), orders.shape[1] + 1), np.intp)
        np.add.at(counts, (np.arange(len(orders))[:, None], steps), 1)
        return cls(layout.inputs[entries], entries, entries + (1 << bit), made, counts.cumsum(1))


def radial_sums_along(
    model: RadialSum, layout: Layout, entries: Matrix, orders: Positions
) -> Floats:
    """Row x order x step, from row x entry."""
    moves, scaled = Moves.along(layout, orders), entries * model.scales[layout.inputs]
    distances = (scaled[0, layout.starts, None] - model.centres) ** 2
    at_reference = model.weights * np.exp(-np.minimum(distances, _FARTHEST).sum(axis=0))
    sums = _sums_by_move(*map(for_reading, (scaled, model.centres, at_reference, *moves[:4])))
    return sums[:, np.arange(len(orders))[:, None], moves.made_by]


@inlined
def _distance(value: float, centre: float) -> float:
    return min((value - centre) * (value - centre), _FARTHEST)


@partial(kernel, fastmath={"reassoc", "contract"})  # So that the sums are vectorised.
def _sums_by_move(
    entries: Matrix,
    centres: Matrix,
    at_reference: Floats,
    inputs: Positions,
    before: Positions,
    after: Positions,
    made: Positions,
) -> Floats:
    sums = np.zeros((len(entries), len(made), made.shape[1] + 1))
    sums[:, :, 0] = at_reference.sum()
    factors, terms = np.empty(len(inputs) * _CENTRES_AT_A_TIME), np.empty(_CENTRES_AT_A_TIME)
    for row in range(len(entries)):
        for start in range(0, len(at_reference), _CENTRES_AT_A_TIME):
            first = unsigned(start)
            size = unsigned(min(_CENTRES_AT_A_TIME, len(at_reference) - start))
            for move in range(len(inputs)):
                old, new = entries[row, before[move]], entries[row, after[move]]
                own, at = unsigned(inputs[move]), unsigned(move) * size
                for i in range(size):  # Shifted, since `finish` takes no exponent above zero.
                    centre = centres[own, first + i]
                    factors[at + i] = _distance(old, centre) - _distance(new, centre) - _FARTHEST
            n_factors = unsigned(len(inputs)) * size
            finish(factors[:n_factors], RADIAL, 0)
            for i in range(n_factors):
                factors[i] *= math.exp(_FARTHEST)
            for order in range(len(made)):
                for i in range(size):
                    terms[i] = at_reference[first + i]
                for move in range(made.shape[1]):
                    at, total = unsigned(made[order, move]) * size, 0.0
                    for i in range(size):
                        terms[i] *= factors[at + i]
                        total += terms[i]
                    sums[row, order, move + 1] += total
    return sums
