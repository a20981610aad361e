"""e1071's `svm`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from labimbalance._numeric.arrays import Frame
from labimbalance.errors import arg, check_choice, must_be
from labimbalance.models import SVM
from labimbalance.models.svm.kernels import KernelName
from labimbalance.r._arguments import check_flags, refuse_unsupported, truncated, with_abbreviations
from labimbalance.r._frames import ModelFrame
from labimbalance.r._model_call import First, ModelCall, Second
from labimbalance.r._stream import current_stream
from labimbalance.r._svm.fit import ClassWeights, SVMFit


def check_switches(scale: bool | Sequence[bool], shrinking: bool, probability: bool) -> None:
    check_flags(shrinking=shrinking, probability=probability)
    for flag in np.ravel(scale).tolist():
        check_flags(scale=flag)


def classification_frame(call: ModelCall, type: str | None) -> ModelFrame:
    check_choice("type", type, (None, "C-classification", "C"))
    return call.frame(logical_as_factor=not call.is_matrix, numbers_as_classes=type is not None)


@with_abbreviations
def svm(
    x: First = None,
    y: Second = None,
    cost: float = 1,
    gamma: float | None = None,
    *,
    formula: str | None = None,
    data: Frame | None = None,
    outcome: Hashable | None = None,
    subset: ArrayLike | None = None,
    kernel: KernelName = "radial",
    degree: int = 3,
    coef0: float = 0,
    class_weights: ClassWeights = None,
    scale: bool | Sequence[bool] = True,
    tolerance: float = 0.001,
    shrinking: bool = True,
    probability: bool = False,
    cross: int = 0,
    fitted: bool = True,
    cachesize: float = 40,
    epsilon: float = 0.1,
    type: Literal["C-classification", "C"] | None = None,
    na_action: Literal["na.omit", "na.fail"] = "na.omit",
    seed: int | None = None,
    **unsupported: Any,
) -> SVMFit:
    """``e1071::svm``, for classification.

    Parameters
    ----------
    x, y
        A formula and its table, as in ``("y ~ . - id", data)``; the predictors and their classes;
        or a table and the name of its outcome.
        Text, categorical and True/False columns are factors, coded as R's formulas code them.
    cost : float, default 1
        The penalty for a training row on the wrong side.
    gamma : float, optional
        By default 1 over the number of columns after factors are coded.
    formula, data, outcome
        The same, by name.
    subset : array of bool, optional
        The rows to use.
    kernel : "radial", "linear", "polynomial" or "sigmoid", default "radial"
        The shape of the boundary between the classes.
    degree : int, default 3
        The degree of a polynomial kernel.
    coef0 : float, default 0
        The constant in a polynomial or sigmoid kernel.
    class_weights : dict or "inverse", optional
        Multiplies `cost` by class. "inverse" is 1 over the class's count.
    scale : bool or list of bool, default True
        Standardise the numeric columns.
    tolerance : float, default 0.001
        How near to the exact solution the fit must come.
    shrinking : bool, default True
        Whether to save time by setting aside rows that no longer affect the solution.
    probability : bool, default False
        Also fit the curves that `SVMFit.probabilities` needs.
    cross : int, default 0
        Folds in which to cross-validate, for `SVMFit.accuracies`.
    fitted, cachesize, epsilon
        Accepted, with no effect.
    type : "C-classification", optional
        Needed only to treat a numeric outcome as classes.
    na_action : "na.omit" or "na.fail", default "na.omit"
        Leave out incomplete training rows, and warn; or refuse them.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    SVMFit
        The model, with the parts of R's result.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> fit = li.r.svm("HBsAg ~ .", data, cost=10)
    >>> fit.fitted.value_counts().to_dict()
    {'Negative': 176, 'Positive': 24}
    """
    refuse_unsupported(svm, unsupported)
    check_choice("na_action", na_action, ("na.omit", "na.fail"))
    check_switches(scale, shrinking, probability)
    shared = SVM(kernel=kernel, scale=scale, tolerance=tolerance, shrinking=shrinking)
    unfitted = replace(shared, cost=cost, gamma=gamma, degree=degree, coef0=coef0)
    call = ModelCall.of(x, y, data, formula, outcome).subset(subset)
    frame = classification_frame(call, type)
    if na_action == "na.fail":
        frame.refuse_gaps(f"Impute the missing values first, or use {arg('na_action', 'na.omit')}.")
    frame, n_folds = frame.without_gaps(), truncated("cross", cross, 0)
    if n_folds == 1 or n_folds > len(frame.codes):
        raise must_be("cross", f"0, or from 2 to the {len(frame.codes):,} rows", cross)
    stream = current_stream(seed)
    return SVMFit(frame, call.coding, unfitted, class_weights, probability, stream, n_folds)
