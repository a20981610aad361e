"""mice's `mice`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from labimbalance._core.columns import Columns
from labimbalance._numeric.arrays import Flags, Frame
from labimbalance.errors import InputError, arg, check_count
from labimbalance.impute.mice.settings import (
    Predictors,
    choose_methods,
    ignored_rows,
    predictor_flags,
)
from labimbalance.impute.scales import MOST_LEVELS
from labimbalance.r._arguments import refuse_unsupported, with_abbreviations
from labimbalance.r._frames import as_table, encode, r_columns, refuse_empty_columns
from labimbalance.r._mice.chain import starting_values
from labimbalance.r._mice.mids import Mids
from labimbalance.r._mice.runs import Setup, check_predictors_are_whole, constant_or_collinear
from labimbalance.r._stream import current_stream

_MOST_LEVELS_TO_FILL = 50


@with_abbreviations
def mice(
    data: Frame | NDArray[np.floating],
    m: int = 5,
    maxit: int = 5,
    seed: int | None = None,
    *,
    method: str | Sequence[str] | Mapping[Any, str] | pd.Series | None = None,
    predictorMatrix: Predictors = None,
    ignore: ArrayLike | None = None,
    donors: int = 5,
    printFlag: bool = False,
    **unsupported: Any,
) -> Mids:
    """``mice::mice(data)``, cell for cell with the methods "pmm", "norm", "logreg" and "sample".

    Constant and collinear columns, which R leaves incomplete, are imputed afterwards by
    `labimbalance.impute.MICEImputer`. Use that for new work. Where donors have identical
    predictors, exact agreement needs ``options(matprod = "internal")`` in R.

    Parameters
    ----------
    data : DataFrame
        Text, categorical and True/False columns are factors. A 0/1 column is a number.
    m : int, default 5
        Completed tables to make.
    maxit : int, default 5
        The number of sweeps over the columns.
    seed : int, optional
        As R's `set.seed` just before the call.
    method : str, list or dict, optional
        One method for all columns, one for each, or a dict for some. By default numbers get "pmm",
        two-level factors "logreg", ordered ones "polr", and others "polyreg". "pmm" and "sample"
        suit any column, and "" leaves one as it is.
    predictorMatrix : DataFrame or array, optional
        1 where the column predicts the row.
    ignore : array of bool, optional
        Rows that are imputed but not fitted on. As in R, they still use up random numbers, and
        enter the screen of columns and the pseudo-observations.
    donors : int, default 5
        How many of the closest rows a matched value is drawn from.
    printFlag : bool, default False
        Accepted so that R's calls carry over. Nothing is printed.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    Mids
        `.complete(i)` gives table `i`, counted from 1.

    Examples
    --------
    >>> data = li.simulate_hepatitis(300, 30)[["Age (years)", "ALT (U/L)", "Albumin (g/L)"]]
    >>> imp = li.r.mice(data, m=2, seed=1)
    >>> print(data["ALT (U/L)"].count(), imp.complete(1)["ALT (U/L)"].count())
    285 300
    """
    refuse_unsupported(mice, unsupported)
    m = check_count("m", m)
    maxit = check_count("maxit", maxit, 0)
    donors = check_count("donors", donors)
    if isinstance(data, np.ndarray) and data.ndim == 2:
        data = pd.DataFrame(data).rename(columns=lambda position: f"V{position + 1}")
    table = as_table(data).copy()
    if table.shape[1] < 2 or not len(table):
        raise InputError(
            f"{arg('data')} needs some rows and at least two columns, not shape {table.shape}."
        )
    columns, ignored = r_columns(table), ignored_rows(ignore, table)
    columns.check_levels(MOST_LEVELS, "mice takes")
    values = encode(table, columns)
    gaps = np.isnan(values)
    refuse_empty_columns(gaps[~ignored], columns)
    has_gaps = gaps.sum(axis=0) > 0
    methods = _methods(method, columns, has_gaps)
    allowed = predictor_flags("predictorMatrix", predictorMatrix, columns.names)
    is_removed = constant_or_collinear(values, allowed.sum(axis=0) > 0)
    setup = Setup(table, values, columns, ignored, methods, allowed, is_removed, donors)
    check_predictors_are_whole(setup)
    stream = current_stream(seed)
    runs, inexact = setup.run(
        m,
        maxit,
        stream,
        lambda target, _: starting_values(target.observed, len(target.gaps), stream),
    )
    return Mids(setup, runs, maxit, stream.copy(), inexact)


@with_abbreviations
def mice_mids(
    obj: Mids,
    newdata: Frame | None = None,
    maxit: int = 1,
    printFlag: bool = False,
    **unsupported: Any,
) -> Mids:
    """``mice::mice.mids``: more iterations, from the random stream where `obj` left it.

    Parameters
    ----------
    obj : Mids
        The result of `mice`.
    newdata : DataFrame, optional
        Rows to impute from the models of `obj`'s rows. The result holds only these.
    maxit : int, default 1
        The number of further sweeps over the columns.
    printFlag : bool, default False
        Accepted, with no effect.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    Mids
        The imputations after those sweeps. `obj` is unchanged.

    Examples
    --------
    >>> data = li.simulate_hepatitis(300, 30)[["Age (years)", "ALT (U/L)", "Albumin (g/L)"]]
    >>> imp = li.r.mice(data, m=2, maxit=5, seed=1)
    >>> li.r.mice_mids(imp, maxit=3).iteration
    8
    """
    refuse_unsupported(mice_mids, unsupported)
    if not isinstance(obj, Mids):
        raise InputError(f"{arg('obj')} must be the result of mice, not {type(obj).__name__}.")
    maxit = check_count("maxit", maxit, 0)
    return obj._continued(None if newdata is None else as_table(newdata, "newdata").copy(), maxit)


def _methods(given: Any, columns: Columns, has_gaps: Flags) -> list[str]:
    names = columns.names
    if given is None or isinstance(given, str):
        given = {} if given is None else dict.fromkeys(names, given)
    elif not isinstance(given, Mapping | pd.Series):
        if np.shape(given) != (len(names),):
            raise InputError(
                f"{arg('method')} needs one name, or one for each of the {len(names)} columns."
            )
        given = dict(zip(names, given, strict=True))
    columns.check_levels(_MOST_LEVELS_TO_FILL, "mice, unlike MICEImputer, imputes", has_gaps)
    suitable = list(map(_suitable_methods, columns.levels, columns.ordered))
    # As in R, a complete column's method is not checked. It keeps its default, for new rows.
    complete = {names[j]: suitable[j] for j in np.flatnonzero(~has_gaps)}
    given = {
        n: each for n, each in given.items() if n not in complete or (each and each in complete[n])
    }
    return choose_methods(given, names, suitable)


def _suitable_methods(levels: tuple[Any, ...], ordered: bool) -> list[str]:
    if len(levels) <= 2:
        own = ["logreg", "polyreg", "pmm"] if levels else ["pmm", "norm"]
    else:
        own = ["polr", "polyreg", "pmm"] if ordered else ["polyreg", "pmm"]
    return [*own, "sample", ""]
