"""An SVM that holds no patient's row: its decision function, refitted on random centres.

This is a reduced-set expansion (Burges, 1996). The centres depend on the training rows only through
the support vectors' mean and covariance.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.linalg import solve

from labimbalance._numeric.arrays import Floats, Labels, Matrix, Rows
from labimbalance.models.svm.estimator import SVM

_SIZES = (128, 512, 2048)
# A probe mixes two support vectors, so a few of those leave little for many probes to find.
_PAIRS_PER_PROBE, _FEWEST_PROBES, _MOST_PROBES, _PROBES_PER_CENTRE = 100, 1024, 4096, 8
_TRIALS = 500
#: Shares of the decision values' variance that are matched: enough to stop at, and the least.
_CLOSE, _LEAST = 0.99, 0.9
# Away from the probes, the functions' distance in the kernel's own norm keeps them together. This
# is its weight beside the probes' sum of squared errors.
_SMOOTHING = 0.4


@dataclass(repr=False, eq=False)
class ReducedSVM(SVM):
    """An SVM whose `support_vectors_` are random points, unless it `holds_rows`."""

    most_centres: int = field(default=_SIZES[-1], kw_only=True)

    _takes_encoded = True

    def fit(self, X: Rows, y: Labels) -> Self:
        """Solve the SVM, and then match it."""
        super().fit(X, y)
        # With no seed of its own, it leaves a recipe's other draws as they were in the study.
        rows, generator = self.support_vectors_, np.random.default_rng(self.support_)
        trials = _mixtures(rows, np.full(_TRIALS, np.pi / 4), generator)
        wanted = self._sums(trials, rows, self.pair_weights_)
        for size in (size for size in _SIZES if size <= self.most_centres):
            centres = _centres(rows, size, generator)
            weights = self._matching_weights(centres, generator)
            errors = self._sums(trials, centres, weights) - wanted
            unmatched = errors.var(axis=0).sum() / max(wanted.var(axis=0).sum(), 1e-300)
            if unmatched <= 1 - _CLOSE:
                break
        # At the defaults, what is left unmatched is noise. A narrower kernel needs its own rows.
        is_default = self.gamma is None and self.cost <= 1
        self.is_reduced_ = bool(is_default or unmatched <= 1 - _LEAST)
        if self.is_reduced_:
            self.support_vectors_, self.pair_weights_ = centres, weights
            del self.support_
        return self

    @property
    def holds_rows(self) -> bool:
        return not self.is_reduced_

    def _sums(self, points: Matrix, centres: Matrix, weights: Matrix) -> Matrix:
        unscaled = np.zeros(points.shape[1]), np.ones(points.shape[1])
        return self.kernel_.weighted_sums(points, unscaled, centres, weights)

    def _matching_weights(self, centres: Matrix, generator: np.random.Generator) -> Matrix:
        rows = self.support_vectors_
        most = min(_PROBES_PER_CENTRE * len(centres), _MOST_PROBES)
        n_probes = min(max(len(rows) ** 2 // _PAIRS_PER_PROBE, _FEWEST_PROBES), most)
        probes = _mixtures(rows, generator.uniform(-np.pi / 2, np.pi / 2, n_probes), generator)
        at_probes, at_centres = (self._sums(x, rows, self.pair_weights_) for x in (probes, centres))
        terms = self.kernel_.matrix(probes, centres)
        products = terms.T @ terms
        products += _SMOOTHING * self.kernel_.matrix(centres, centres).T
        products[np.diag_indices_from(products)] += 1e-8 * np.abs(products.diagonal()).mean()
        form = "pos" if self.kernel == "radial" else "sym"  # Others may not be positive definite.
        return solve(products.T, terms.T @ at_probes + _SMOOTHING * at_centres, assume_a=form)


def _centres(rows: Matrix, size: int, generator: np.random.Generator) -> Matrix:
    covariance = np.atleast_2d(np.cov(rows, rowvar=False, bias=True))
    # Unshrunk, the centres of a few rows would lie in those rows' own plane, and so betray them.
    covariance = 0.8 * covariance + np.diag(0.2 * covariance.diagonal() + 1e-9)
    offsets = generator.standard_normal((size, rows.shape[1])) @ np.linalg.cholesky(covariance).T
    return rows.mean(axis=0) + offsets * generator.lognormal(-0.3, 0.4, (size, 1))


def _mixtures(rows: Matrix, angles: Floats, generator: np.random.Generator) -> Matrix:
    """Points like new patients: mixtures of two rows that keep the rows' spread."""
    middle = rows.mean(axis=0)
    first, second = generator.choice(rows - middle, (2, len(angles)))
    return middle + first * np.cos(angles)[:, None] + second * np.sin(angles)[:, None]
