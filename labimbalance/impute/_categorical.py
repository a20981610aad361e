"""Logistic, multinomial, ordered and discriminant models for a column of classes.

In every function `x` starts with an intercept, and `y` counts the classes from 0.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from labimbalance._columns import Matrix

Labels = NDArray[np.int64]
# A deviance, and a function that gives the log likelihood's gradient and information.
Likelihood = Callable[[Matrix], tuple[float, Callable[[], tuple[Matrix, Matrix]]]]

_MOST_STEPS = 25
_MOST_HALVINGS = 30
_TOLERANCE = 1e-8
_JITTER = 1e-13


def pseudo_rows(x: Matrix, n_classes: int) -> tuple[Matrix, Labels, Matrix]:
    """Light rows of every class around the means, which keep a perfect fit finite.

    The method is that of White, Daniel and Royston (2010).
    """
    n_predictors = x.shape[1] - 1
    steps = np.diag(x.std(axis=0, ddof=1) / 2)[1:]
    points = np.clip(x.mean(axis=0) + np.vstack([steps, -steps]), x.min(axis=0), x.max(axis=0))
    labels = np.repeat(np.arange(n_classes), len(points))
    weights = np.full(len(labels), (n_predictors + 1) / len(labels))
    return np.tile(points, (n_classes, 1)), labels, weights


def fit_multinomial(x: Matrix, y: Labels, weights: Matrix, n_classes: int) -> tuple[Matrix, Matrix]:
    """The coefficients of each class after the first, end to end, and their information."""
    n_others, n_terms = n_classes - 1, x.shape[1]
    members = y == np.arange(1, n_classes)[:, None]

    def likelihood(parameters: Matrix) -> tuple[float, Callable[[], tuple[Matrix, Matrix]]]:
        scores = parameters.reshape(n_others, n_terms) @ x.T
        largest = np.maximum(scores.max(axis=0), 0)
        odds = np.exp(scores - largest)
        totals = odds.sum(axis=0) + np.exp(-largest)

        def derivatives() -> tuple[Matrix, Matrix]:
            shares = odds / totals
            information = np.empty((n_others, n_terms, n_others, n_terms))
            for i in range(n_others):
                for j in range(i + 1):
                    sizes = weights * shares[i] * (1 - shares[i] if i == j else shares[j])
                    block = _weighted_gram(x, sizes)
                    information[i, :, j] = information[j, :, i] = block if i == j else -block
            gradient = (weights * (members - shares)) @ x
            return gradient.ravel(), information.reshape(gradient.size, gradient.size)

        return 2 * weights @ (np.log(totals) + largest - (scores * members).sum(0)), derivatives

    start = _logistic_start(x, y, weights) if n_classes == 2 else np.zeros(n_others * n_terms)
    return _maximise(likelihood, start)


def _logistic_start(x: Matrix, y: Labels, weights: Matrix) -> Matrix:
    """One reweighted least-squares step from outcomes that are pulled towards a half."""
    means = (weights * y + 0.5) / (weights + 1)
    variances = means * (1 - means)
    working = weights * (variances * logit(means) + y - means)
    return np.linalg.solve(_steadied(_weighted_gram(x, weights * variances)), working @ x)


def fit_ordered(x: Matrix, y: Labels, weights: Matrix, n_classes: int) -> tuple[Matrix, Matrix]:
    """Proportional odds: the thresholds and then the slopes, and their information."""
    cuts = np.arange(n_classes - 1)
    upper = np.hstack([y[:, None] == cuts, -x[:, 1:]])
    lower = np.hstack([y[:, None] == cuts + 1, -x[:, 1:]])

    def likelihood(parameters: Matrix) -> tuple[float, Callable[[], tuple[Matrix, Matrix]]]:
        top = np.where(y == n_classes - 1, np.inf, upper @ parameters)
        bottom = np.where(y == 0, -np.inf, lower @ parameters)
        below_top, below_bottom = expit(top), expit(bottom)
        # As a product, the difference of the two keeps its digits far out in either tail.
        chances = np.maximum(below_top * expit(-bottom) * -np.expm1(bottom - top), 1e-300)

        def derivatives() -> tuple[Matrix, Matrix]:
            rise = below_top * expit(-top) / chances
            fall = below_bottom * expit(-bottom) / chances
            slopes = rise[:, None] * upper - fall[:, None] * lower
            information = (
                _weighted_gram(slopes, weights)
                - (upper.T * (weights * rise * (1 - 2 * below_top))) @ upper
                + (lower.T * (weights * fall * (1 - 2 * below_bottom))) @ lower
            )
            return weights @ slopes, information

        return -2 * weights @ np.log(chances), derivatives

    thresholds = logit(np.bincount(y, weights).cumsum()[:-1] / weights.sum())
    return _maximise(likelihood, np.concatenate([thresholds, np.zeros(x.shape[1] - 1)]))


def draw_discriminant(x: Matrix, y: Labels, normals: Matrix) -> Matrix:
    """Each class's coefficients by linear discriminant analysis, with its means drawn."""
    counts = np.bincount(y)
    means = np.zeros((len(counts), x.shape[1] - 1))
    np.add.at(means, y, x[:, 1:] / counts[y, None])
    residuals = x[:, 1:] - means[y]
    # One more row's worth of spread covers a predictor that is constant within every class.
    covariance = (residuals.T @ residuals + np.diag(x[:, 1:].var(axis=0))) / (
        len(x) - len(counts) + 1
    )
    means += normals @ np.linalg.cholesky(covariance).T / np.sqrt(counts)[:, None]
    slopes = np.linalg.solve(covariance, means.T).T
    return np.column_stack([np.log(counts) - (slopes * means).sum(axis=1) / 2, slopes])


def posterior_noise(information: Matrix, normals: Matrix) -> Matrix:
    """The lower Cholesky factor of the information's inverse, times the normal numbers."""
    factor = np.linalg.cholesky(information[::-1, ::-1])
    return np.linalg.solve(factor.T, normals[::-1])[::-1]


def _weighted_gram(x: Matrix, weights: Matrix) -> Matrix:
    rooted = x * np.sqrt(weights)[:, None]
    return rooted.T @ rooted


def _steadied(information: Matrix) -> Matrix:
    information.flat[:: len(information) + 1] += _JITTER * (information.diagonal() + _JITTER)
    return information


def _maximise(likelihood: Likelihood, parameters: Matrix) -> tuple[Matrix, Matrix]:
    """Newton's method. The information is that which entered the last step."""
    deviance, derivatives = likelihood(parameters)
    for _ in range(_MOST_STEPS):
        gradient, information = derivatives()
        information, before = _steadied(information), deviance
        step, slack = np.linalg.solve(information, gradient), _TOLERANCE * (abs(before) + 0.1)
        for _ in range(_MOST_HALVINGS):
            with np.errstate(over="ignore", invalid="ignore"):
                deviance, derivatives = likelihood(parameters + step)
            if deviance <= before + slack:
                break
            step /= 2
        else:
            break
        parameters = parameters + step
        if abs(deviance - before) < _TOLERANCE * (abs(deviance) + 0.1):
            break
    return parameters, information
