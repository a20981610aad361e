"""R's `cmdscale`, which draws a map from a forest's proximities."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labimbalance._core.checks import checks_tables
from labimbalance.errors import InputError, arg, check_count
from labimbalance.r._arguments import check_flags, refuse_unsupported


@checks_tables
def cmdscale(
    d: pd.DataFrame | ArrayLike, k: int = 2, eig: bool = False, **unsupported: Any
) -> pd.DataFrame | dict[str, Any]:
    """Classical multidimensional scaling. As in R, the sign of each axis is arbitrary.

    Parameters
    ----------
    d : DataFrame or array
        The distance between each pair of rows, such as ``1 - fit.proximity``.
    k : int, default 2
        The most axes to give.
    eig : bool, default False
        Give a dict of the `points`, the eigenvalues (`eig`) and the goodness of fit (`GOF`).
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    DataFrame or dict
        Each row's place on each axis; or with `eig`, the dict.

    Examples
    --------
    >>> distances = [[0, 1, 5], [1, 0, 4], [5, 4, 0]]
    >>> li.r.cmdscale(distances, k=1).abs().round(2)
         1
    0  2.0
    1  1.0
    2  3.0
    """
    refuse_unsupported(cmdscale, unsupported)
    k = check_count("k", k)
    check_flags(eig=eig)
    table = pd.DataFrame(d)
    squares = table.apply(pd.to_numeric, errors="coerce").to_numpy(np.float64) ** 2
    if squares.shape[0] != squares.shape[1] or len(squares) <= k or not np.isfinite(squares).all():
        raise InputError(f"{arg('d')} must be a square table of distances, with over {k} rows.")
    squares -= squares.mean(axis=0)
    values, vectors = np.linalg.eigh((squares.mean(axis=1, keepdims=True) - squares) / 2)
    values, vectors = values[::-1], vectors[:, ::-1]
    kept = np.flatnonzero(values[:k] > 0)
    points = pd.DataFrame(vectors[:, kept] * np.sqrt(values[kept]), table.index, kept + 1)
    fit = values[:k].sum() / np.array([np.abs(values).sum(), values.clip(0).sum()])
    return {"points": points, "eig": values, "GOF": fit} if eig else points
