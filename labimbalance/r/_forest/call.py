"""randomForest's `randomForest`."""

import math
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace as with_fields
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from labimbalance._core.arguments import check_number, position_of
from labimbalance._numeric.arrays import Codes, Floats, Frame
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.impute.simple import typical_values
from labimbalance.models.forest.growth import prepare_training, usual_rules
from labimbalance.models.forest.types import Rules
from labimbalance.r._arguments import (
    by_level,
    check_flags,
    refuse_unsupported,
    truncated,
    with_abbreviations,
)
from labimbalance.r._forest.fit import ForestFit, PerClass, Shown, cutoff_shares
from labimbalance.r._forest.growth import Growth, Plan, TestRows
from labimbalance.r._forest.results import check_proximity_size
from labimbalance.r._frames import (
    ModelFrame,
    as_factor,
    refuse_cells,
    refuse_empty_columns,
)
from labimbalance.r._model_call import First, ModelCall, Predictors, Second
from labimbalance.r._stream import current_stream


@with_abbreviations
def random_forest(
    x: First = None,
    y: Second = None,
    ntree: int = 500,
    seed: int | None = None,
    *,
    formula: str | None = None,
    data: Frame | None = None,
    outcome: Hashable | None = None,
    subset: ArrayLike | None = None,
    xtest: Predictors | None = None,
    ytest: ArrayLike | None = None,
    mtry: float | None = None,
    weights: ArrayLike | None = None,
    replace: bool = True,
    classwt: PerClass = None,
    cutoff: PerClass = None,
    strata: str | ArrayLike | None = None,
    sampsize: float | PerClass = None,
    nodesize: int = 1,
    maxnodes: int | None = None,
    importance: bool = False,
    proximity: bool | None = None,
    oob_prox: bool = True,
    norm_votes: bool = True,
    do_trace: bool | int = False,
    keep_forest: bool = True,
    keep_inbag: bool = False,
    nPerm: int = 1,
    corr_bias: bool = False,
    na_action: Literal["na.fail", "na.omit", "na.roughfix"] = "na.fail",
    **unsupported: Any,
) -> ForestFit:
    """``randomForest::randomForest``, for classification. With no outcome, it is unsupervised.

    Parameters
    ----------
    x, y
        A formula and its table, as in ``("y ~ . - id", data)``; the predictors and their classes;
        or a table and the name of its outcome.
        Text and categorical columns are factors. Ordered and True/False ones count as numbers.
    ntree : int, default 500
        The number of trees.
    seed : int, optional
        As R's `set.seed` just before the call.
    formula, data, outcome
        The same, by name.
    subset : array of bool, optional
        The rows to use.
    xtest, ytest : optional
        Rows to predict as the trees grow, and their classes: see `ForestFit.test`. As in R, they
        change the trees that a seed gives.
    mtry : int, optional
        Predictors tried at each split. By default the square root of their number.
    weights : array of float, optional
        How likely each row is to be drawn.
    replace : bool, default True
        Whether a tree may draw the same row more than once.
    classwt : list or dict, optional
        The classes' priors. A list, here and below, is in the order of the levels.
    cutoff : list or dict, optional
        The winning class has the largest share of the votes divided by its cutoff.
    strata : str or sequence, optional
        A column's name, or a label for each row. By default the outcome.
    sampsize : int, list or dict, optional
        Rows drawn for each tree, in all or by stratum.
    nodesize : int, default 1
        A node with this many rows or fewer is not split.
    maxnodes : int, optional
        The most leaves that a tree may have.
    importance : bool, default False
        Also measure permutation importance. As in R, this changes the trees that a seed gives.
    proximity, oob_prox : bool, optional
        Give `ForestFit.proximity`, by default from the trees that drew neither row.
    norm_votes : bool, default True
        False makes `ForestFit.votes` counts.
    do_trace, keep_forest, keep_inbag, nPerm, corr_bias
        Accepted, with no effect. Nothing is printed, and the trees and `inbag` are always there.
    na_action : "na.fail", "na.omit" or "na.roughfix", default "na.fail"
        Refuse missing values, leave out their rows, or impute the median or the commonest level.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    ForestFit
        The forest, with the parts of R's result.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> fit = li.r.random_forest("HBsAg ~ .", data, ntree=101, seed=1)
    >>> fit.confusion.round(2)
              Negative  Positive  class_error
    Negative       149        11         0.07
    Positive        21        19         0.52
    """
    refuse_unsupported(random_forest, unsupported)
    check_flags(replace=replace, importance=importance, oob_prox=oob_prox, norm_votes=norm_votes)
    check_choice("na_action", na_action, ("na.fail", "na.omit", "na.roughfix"))
    n_trees, node_size = truncated("ntree", ntree), truncated("nodesize", nodesize)
    max_leaves = None if maxnodes is None else truncated("maxnodes", maxnodes, 2)
    given = ModelCall.of(x, y, data, formula, outcome)
    call = given.subset(subset)
    is_unsupervised = call.outcome is None
    if is_unsupervised:
        _refuse_without_outcome(
            xtest=xtest, weights=weights, classwt=classwt, strata=strata, sampsize=sampsize
        )
    whole = frame = (_beside_a_copy(call) if is_unsupervised else call).frame(
        logical_as_factor=False
    )
    proximity = is_unsupervised if proximity is None else proximity
    check_flags(proximity=proximity)
    if proximity:
        check_proximity_size(len(call.table))
    if is_unsupervised:
        na_action = "na.fail"
    if na_action == "na.omit":
        frame = whole.without_gaps()
    elif na_action == "na.roughfix":
        frame = _roughly_filled(whole)
    frame.refuse_gaps(
        f"Impute the missing values first, or use {arg('na_action', 'na.omit')} or 'na.roughfix'."
    )

    def of_rows_used(values: pd.Series) -> pd.Series:
        values = values.iloc[given.rows_in(subset)]
        return values[whole.is_complete] if na_action == "na.omit" else values

    groups = None if strata is None else as_factor(of_rows_used(_strata(strata, given.source)))
    sizes, stratum_codes = _sample_sizes(sampsize, groups, frame, replace)
    priors, cutoffs = _class_weights(classwt, frame), cutoff_shares(cutoff, frame.levels)
    training = prepare_training(
        frame.values, frame.columns, frame.codes, priors, sizes, stratum_codes, cutoffs
    )
    rules = usual_rules(training, _tried(mtry, frame), node_size, max_leaves, replace)
    edges = None
    if weights is not None:
        edges = _edges(of_rows_used(_weights(weights, len(given.table), rules)).to_numpy())
    plan = Plan(
        frame,
        training,
        rules._replace(like_r=True, permute=bool(importance)),
        n_trees,
        edges,
        _test_rows(xtest, ytest, call, frame),
        is_unsupervised,
    )
    # With such weights rounding settles ties, and it depends on how R's sort leaves equal values.
    has_ties = (training.n_ranks < len(frame.codes)).any() or frame.columns.is_nominal.any()
    same_as_r = not (has_ties and (priors % 1).any())
    growth = Growth(plan, current_stream(seed))
    shown = Shown(bool(proximity), bool(oob_prox), bool(norm_votes))
    return ForestFit(n_trees, rules.n_tried, same_as_r, growth, call.coding, shown)


def _refuse_without_outcome(**given: object) -> None:
    for name, value in given.items():
        if value is not None:
            raise InputError(f"{arg(name)} needs an outcome.", f"Give {arg('y')}, or leave it out.")


def _beside_a_copy(call: ModelCall) -> ModelCall:
    """An unsupervised forest tells the rows, class 1, from as many scrambled ones, class 2."""
    classes = pd.Categorical(np.repeat(["1", "2"], len(call.table)))
    return ModelCall.of(pd.concat([call.table] * 2), classes, None, None, None)


def _weights(given: ArrayLike, n_rows: int, rules: Rules) -> pd.Series:
    if not (rules.replace and rules.redraw_one_class):
        raise InputError(
            f"{arg('weights')} is not supported with {arg('replace', False)} or with strata.",
            f"To draw more of a class, use {arg('sampsize')} alone.",
        )
    weights = pd.to_numeric(pd.Series(np.ravel(given)), errors="coerce").astype(float)
    if len(weights) != n_rows or not weights.between(0, np.inf, "neither").all():
        raise InputError(f"{arg('weights')} must be {n_rows:,} numbers above zero, one a row.")
    return weights


def _edges(weights: Floats) -> Floats:
    return (weights / weights.cumsum()[-1]).cumsum()[:-1]


def _test_rows(xtest: Any, ytest: Any, call: ModelCall, frame: ModelFrame) -> TestRows | None:
    if xtest is None:
        if ytest is not None:
            raise InputError(f"{arg('ytest')} needs {arg('xtest')}.")
        return None
    values, index = call.coding.encode(xtest, frame)
    refuse_cells(np.isnan(values), index, frame.columns, "is empty in xtest", "Impute it first.")
    if ytest is None:
        return TestRows(values, index, None)
    codes = frame.levels.get_indexer(pd.Index(np.ravel(ytest)))
    if len(codes) != len(values) or (codes < 0).any():
        raise InputError(
            f"{arg('ytest')} must hold one of {frame.levels.tolist()} for each of the "
            f"{len(values):,} rows of {arg('xtest')}."
        )
    return TestRows(values, index, codes)


def _tried(mtry: float | None, frame: ModelFrame) -> int | None:
    if mtry is None:
        return None
    check_number("mtry", mtry)
    n_predictors = len(frame.columns.names)
    if not 1 <= mtry <= n_predictors:
        warnings.warn(f"mtry={mtry} was moved into 1 to {n_predictors}, as in R.", stacklevel=4)
    return max(round(mtry), 1)


def _class_weights(classwt: PerClass, frame: ModelFrame) -> Floats:
    """R's arithmetic, step for step: a default weight may miss 1 by a rounding error."""
    counts = np.bincount(frame.codes)
    priors = counts if classwt is None else by_level("classwt", classwt, frame.levels.tolist())
    return priors / priors.cumsum()[-1] * counts.sum() / counts


def _strata(strata: Any, table: pd.DataFrame) -> pd.Series:
    if isinstance(strata, str):
        return table.iloc[:, position_of("strata", strata, table.columns.tolist())]
    if np.shape(strata) != (len(table),):
        raise InputError(
            f"{arg('strata')} must be a column's name, or {len(table):,} labels, one a row."
        )
    return pd.Series(strata)


def _sample_sizes(
    sampsize: Any, strata: pd.Categorical | None, frame: ModelFrame, replace: bool
) -> tuple[list[int], Codes | None]:
    """The rows to draw from each stratum, and each row's stratum."""
    n_rows = len(frame.codes)
    if not isinstance(sampsize, Mapping) and np.size(sampsize) == 1:
        if strata is not None:
            raise InputError(
                f"{arg('strata')} needs a {arg('sampsize')} for each stratum.",
                "With a single number R ignores strata, so leave it out to get R's forest.",
            )
        if sampsize is None:
            return [n_rows if replace else math.ceil(0.632 * n_rows)], None
        size = truncated("sampsize", np.ravel(sampsize).tolist()[0], 2)
        if size > n_rows:
            raise InputError(
                f"{arg('sampsize')} asks for {size:,} rows out of {n_rows:,}.", "Lower it."
            )
        return [size], None
    levels, codes = frame.levels, frame.codes
    if strata is not None:
        levels, codes = strata.categories, strata.codes.astype(np.intp)
    if (codes < 0).any():
        raise InputError(
            f"{arg('strata')} is empty in row {frame.index[codes.argmin()]}.", "Fill it in."
        )
    wanted = by_level("sampsize", sampsize, levels.tolist()).tolist()
    sizes = [truncated("sampsize", size) for size in wanted]
    for level, size, count in zip(levels, sizes, np.bincount(codes), strict=True):
        if size > count:
            raise InputError(
                f"{arg('sampsize')} asks for {size:,} rows of {level}, which has {count:,}."
            )
    return sizes, codes


def _roughly_filled(frame: ModelFrame) -> ModelFrame:
    gaps = np.isnan(frame.values)
    refuse_empty_columns(gaps, frame.columns)
    usual = typical_values(frame.values, frame.columns.is_category, "median")
    return with_fields(frame, values=np.where(gaps, usual, frame.values))
