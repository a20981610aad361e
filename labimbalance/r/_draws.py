"""R's `runif`, `rnorm`, `rchisq` and `sample`."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from labimbalance._core.arguments import check_number
from labimbalance._numeric import streams as _streams
from labimbalance._numeric.arrays import Floats, Positions
from labimbalance._numeric.variates import chisquares, normals, uniforms
from labimbalance.errors import InputError, arg, check_positive
from labimbalance.r._arguments import check_flags, refuse_unsupported, truncated
from labimbalance.r._stream import current_stream

# Past these sizes R changes to other algorithms.
_LARGEST_POPULATION = 10**7
_MOST_WEIGHTS_WITH_REPLACEMENT = 200


def runif(
    n: int, min: float = 0, max: float = 1, *, seed: int | None = None, **unsupported: Any
) -> Floats:
    """R's `runif`: random numbers, spread evenly over a range.

    Parameters
    ----------
    n : int
        How many to draw.
    min, max : float, default 0 and 1
        The ends of the range.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    ndarray
        The numbers that R gives for the same seed.

    Examples
    --------
    >>> li.r.runif(3, seed=1).round(4)
    array([0.2655, 0.3721, 0.5729])
    """
    refuse_unsupported(runif, unsupported)
    check_number("min", min)
    check_number("max", max)
    if min >= max:
        raise InputError(f"{arg('min')} must be below {arg('max')}, and they are {min} and {max}.")
    return min + (max - min) * uniforms(current_stream(seed), truncated("n", n, 0))


def rnorm(
    n: int, mean: float = 0, sd: float = 1, *, seed: int | None = None, **unsupported: Any
) -> Floats:
    """R's `rnorm`: random numbers from a normal distribution.

    Parameters
    ----------
    n : int
        How many to draw.
    mean, sd : float, default 0 and 1
        The distribution's mean and standard deviation.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    ndarray
        The numbers that R gives for the same seed.

    Examples
    --------
    >>> li.r.rnorm(3, mean=140, sd=2, seed=1).round(1)
    array([138.7, 140.4, 138.3])
    """
    refuse_unsupported(rnorm, unsupported)
    check_number("mean", mean)
    check_positive("sd", sd)
    return mean + sd * normals(current_stream(seed), truncated("n", n, 0))


def rchisq(n: int, df: float, *, seed: int | None = None, **unsupported: Any) -> Floats:
    """R's `rchisq`: random numbers from a chi-square distribution.

    Parameters
    ----------
    n : int
        How many to draw.
    df : float
        The degrees of freedom.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    ndarray
        The numbers that R gives for the same seed.

    Examples
    --------
    >>> li.r.rchisq(3, df=2, seed=1).round(3)
    array([0.31 , 3.765, 3.609])
    """
    refuse_unsupported(rchisq, unsupported)
    check_positive("df", df)
    return chisquares(current_stream(seed), truncated("n", n, 0), float(df))


def sample(
    x: int | ArrayLike,
    size: float | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
    *,
    seed: int | None = None,
    **unsupported: Any,
) -> NDArray[Any]:
    """Draw from the values of `x`, or from 1 to `x`.

    Parameters
    ----------
    x : int or sequence
        A number gives R's row numbers, which start at 1. To choose rows of a table, pass its
        index: ``data.loc[sample(data.index, 0.7 * len(data))]``.
    size : int, optional
        How many to draw. By default, as many as there are.
    replace : bool, default False
        Whether a value may be drawn more than once.
    prob : sequence of float, optional
        A weight for each value.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    ndarray
        The values that R draws for the same seed.

    Examples
    --------
    >>> li.r.sample(10, 4, seed=1).tolist()
    [9, 4, 7, 1]
    """
    refuse_unsupported(sample, unsupported)
    check_flags(replace=replace)
    if not isinstance(x, Real) and np.ndim(x) != 1:
        raise InputError(
            f"{arg('x')} must be a number or a sequence.", "For a table's rows, pass its index."
        )
    pool = None if isinstance(x, Real) else pd.Index(x, tupleize_cols=False).to_numpy()
    n = truncated("x", x) if pool is None else len(pool)
    if n > _LARGEST_POPULATION:
        raise InputError(f"{arg('x')} has {n:,} values, and the limit is {_LARGEST_POPULATION:,}.")
    count = n if size is None else truncated("size", size, 0)
    if count > n and (not replace or n == 0):
        raise InputError(
            f"{arg('size')} asks for {count} values out of {n}.",
            f"Lower it, or use {arg('replace', True)}.",
        )
    stream = current_stream(seed)
    if prob is None:
        positions = _streams.sample(stream, n, count, bool(replace))
    else:
        shares = _shares(prob, n, count, replace)
        positions = _weighted_positions(shares, uniforms(stream, count), replace)
    return positions + 1 if pool is None else pool[positions]


def _shares(prob: ArrayLike, n: int, count: int, replace: bool) -> Floats:
    weights = pd.to_numeric(np.ravel(prob), errors="coerce").astype(np.float64)
    if len(weights) != n or not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError(
            f"{arg('prob')} must hold {n} weights of zero or more, one for each value of x."
        )
    if np.count_nonzero(weights) < (1 if replace else max(count, 1)):
        raise InputError(f"{arg('prob')} has too few weights above zero to draw {count} values.")
    if replace and n > _MOST_WEIGHTS_WITH_REPLACEMENT:
        raise InputError(
            f"{arg('prob')} with {arg('replace', True)} is supported for up to "
            f"{_MOST_WEIGHTS_WITH_REPLACEMENT} values, and x has {n}.",
            "numpy's Generator.choice can draw them, though not as R does.",
        )
    return weights / weights.cumsum()[-1]


def _weighted_positions(shares: Floats, draws: Floats, replace: bool) -> Positions:
    order = _heap_order(shares.tolist())
    if replace:
        return order[np.searchsorted(shares[order].cumsum()[:-1], draws)]
    positions, remaining = np.empty(len(draws), np.intp), 1.0
    for i, draw in enumerate(draws):
        place = np.searchsorted(shares[order].cumsum()[:-1], remaining * draw)
        positions[i] = order[place]
        remaining -= shares[order[place]]
        order = np.delete(order, place)
    return positions


def _heap_order(shares: list[float]) -> Positions:
    """Positions from the largest share down. Equal shares fall as a heapsort leaves them in R."""
    order = list(range(len(shares)))

    def sink(place: int, end: int) -> None:
        while (child := 2 * place + 1) < end:
            child += child + 1 < end and shares[order[child + 1]] < shares[order[child]]
            if shares[order[child]] >= shares[order[place]]:
                return
            order[place], order[child] = order[child], order[place]
            place = child

    for place in reversed(range(len(order) // 2)):
        sink(place, len(order))
    for end in reversed(range(1, len(order))):
        order[0], order[end] = order[end], order[0]
        sink(0, end)
    return np.array(order)
