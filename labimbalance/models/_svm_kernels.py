"""SVM kernel values from matrix products."""

import math
from dataclasses import dataclass

import numpy as np

from labimbalance._columns import Matrix
from labimbalance._jit import fused
from labimbalance._neighbours import squared_distance_factors

KERNELS = ("radial", "linear", "polynomial", "sigmoid")

_CELLS_PER_BLOCK = 1 << 16
_FEWEST_ROWS_PER_BLOCK = 64
_SERIES = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ROUNDER = 1.5 * 2.0**52  # Adding this leaves the nearest whole number in a float's low bits.
_LOG_2_HIGH, _LOG_2_LOW = 0.693145751953125, 1.4286068203094173e-06


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float
    degree: int
    coef0: float

    def matrix(self, rows: Matrix) -> Matrix:
        """The kernel's value for every pair of rows."""
        left, right = self._factors(rows, rows)
        values = self._finish(left @ right)
        if self.name == "radial":
            # libsvm rounds the rest to single precision, but the diagonal's last bit steers it.
            np.fill_diagonal(values, 1.0)
        return values

    def weighted_sums(self, rows: Matrix, centres: Matrix, weights: Matrix) -> Matrix:
        """Each row's weighted sum of kernel values, in blocks that stay in the cache."""
        if self.name == "linear":
            return rows @ (centres.T @ weights)
        left, right = self._factors(rows, centres)
        sums = np.empty((len(rows), weights.shape[1]))
        step = max(_CELLS_PER_BLOCK // len(centres), _FEWEST_ROWS_PER_BLOCK)
        for start in range(0, len(rows), step):
            sums[start : start + step] = self._finish(left[start : start + step] @ right) @ weights
        return sums

    def _factors(self, rows: Matrix, centres: Matrix) -> tuple[Matrix, Matrix]:
        if self.name == "radial":
            # Centring keeps the expanded square accurate for unscaled columns.
            middle = centres.mean(axis=0)
            left, right = squared_distance_factors(rows - middle, centres - middle)
            return left, -self.gamma * right.T
        return rows, centres.T if self.name == "linear" else self.gamma * centres.T

    def _finish(self, products: Matrix) -> Matrix:
        if self.name == "radial":
            _exponentiate(products.reshape(-1))
        elif self.name == "polynomial":
            return (products + self.coef0) ** self.degree
        elif self.name == "sigmoid":
            return np.tanh(products + self.coef0)
        return products


@fused
def _exponentiate(values: Matrix) -> None:
    """exp in place, for values up to 0. Unlike the C library's, this loop is vectorised."""
    for i in range(len(values)):
        value = min(max(values[i], -600.0), 0.0)
        shifted = value * (1 / math.log(2)) + _ROUNDER
        doublings = shifted - _ROUNDER
        rest = value - doublings * _LOG_2_HIGH - doublings * _LOG_2_LOW
        series = 0.0
        for coefficient in _SERIES:
            series = series * rest + coefficient
        power_of_two = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
        values[i] = series * power_of_two
