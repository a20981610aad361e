"""e1071's `tune.svm`, and `tune` for `svm`."""

import statistics
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Frame
from labimbalance.errors import InputError, arg, check_choice, must_be
from labimbalance.models import SVM
from labimbalance.models.svm.kernels import KernelName
from labimbalance.r._arguments import refuse_unsupported, with_abbreviations
from labimbalance.r._frames import ModelFrame
from labimbalance.r._model_call import First, ModelCall, Second
from labimbalance.r._stream import current_stream
from labimbalance.r._svm.call import check_switches, classification_frame, svm
from labimbalance.r._svm.control import training_rows, tune_control
from labimbalance.r._svm.fit import ClassWeights, SVMFit

Candidates = float | Sequence[float] | np.ndarray | None


@dataclass(frozen=True, eq=False)
class Tuning:
    """The result of `tune_svm`.

    Attributes
    ----------
    best_parameters : dict
        The winner's settings.
    best_performance : float
        The winner's error rate, averaged over the folds.
    performances : DataFrame
        Each candidate, with the mean (`error`) and standard deviation (`dispersion`) of its rates.
    best_model : SVMFit
        The winner, fitted on all rows.
    train_ind : list of Index
        The index labels of each split's training rows.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> tuned = li.r.tune_svm("HBsAg ~ .", data, cost=[0.01, 10], seed=1)
    >>> tuned.best_parameters
    {'cost': 10.0}
    """

    best_parameters: dict[str, float]
    best_performance: float
    performances: pd.DataFrame
    best_model: SVMFit
    train_ind: list[pd.Index]

    def summary(self) -> str:
        """The best parameters, and every candidate's error rate.

        Returns
        -------
        str
            A few lines of text, to print.

        Examples
        --------
        >>> print(tuned.summary())
        Best of 2: {'cost': 10.0}, with error rate 0.145
            cost  error  dispersion
        0   0.01  0.200    0.074536
        1  10.00  0.145    0.072457
        """
        return repr(self)

    def __repr__(self) -> str:
        return (
            f"Best of {len(self.performances)}: {self.best_parameters}, with error rate "
            f"{self.best_performance:.4g}\n{self.performances}"
        )


@with_abbreviations
def tune_svm(
    x: First = None,
    y: Second = None,
    *,
    formula: str | None = None,
    data: Frame | None = None,
    outcome: Hashable | None = None,
    degree: Candidates = None,
    gamma: Candidates = None,
    coef0: Candidates = None,
    cost: Candidates = None,
    kernel: KernelName = "radial",
    class_weights: ClassWeights = None,
    scale: bool | Sequence[bool] = True,
    tolerance: float = 0.001,
    shrinking: bool = True,
    probability: bool = False,
    type: Literal["C-classification", "C"] | None = None,
    tunecontrol: Mapping[str, float | str] | None = None,
    seed: int | None = None,
    **unsupported: Any,
) -> Tuning:
    """``e1071::tune.svm``: a grid search, by default by cross-validation.

    As in R, the folds are not stratified and the score is the error rate. With a rare outcome that
    favours calling everybody negative, so balance the rows or weight the classes.

    Parameters
    ----------
    x, y, formula, data, outcome
        As in `svm`.
    degree, gamma, coef0, cost : float or list of float, optional
        The values to try. The first candidate with the lowest error wins.
    kernel, class_weights, scale, tolerance, shrinking, probability, type
        As in `svm`, and the same for every candidate.
    tunecontrol : dict, optional
        From `tune_control`, or its arguments: ``{"cross": 5}`` gives five folds in place of ten.
    seed : int, optional
        As R's `set.seed` just before the call.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    Tuning
        The best settings, every candidate's error rate, and the best model.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> tuned = li.r.tune_svm("HBsAg ~ .", data, cost=[0.01, 10], seed=1)
    >>> tuned.performances.round(2)
        cost  error  dispersion
    0   0.01   0.20        0.07
    1  10.00   0.14        0.07
    """
    refuse_unsupported(tune_svm, unsupported)
    check_switches(scale, shrinking, probability)
    shared = SVM(kernel=kernel, scale=scale, tolerance=tolerance, shrinking=shrinking)
    grid = _grid(degree=degree, gamma=gamma, coef0=coef0, cost=cost)
    call = ModelCall.of(x, y, data, formula, outcome)
    return _search(call, type, shared, grid, class_weights, probability, tunecontrol, seed)


@with_abbreviations
def tune(
    METHOD: Callable[..., SVMFit] | str,
    train_x: First = None,
    train_y: Second = None,
    *,
    data: Frame | None = None,
    ranges: Mapping[str, Candidates | Sequence[str]] | None = None,
    kernel: KernelName = "radial",
    degree: int = 3,
    gamma: float | None = None,
    coef0: float = 0,
    cost: float = 1,
    class_weights: ClassWeights = None,
    scale: bool | Sequence[bool] = True,
    tolerance: float = 0.001,
    shrinking: bool = True,
    probability: bool = False,
    type: Literal["C-classification", "C"] | None = None,
    tunecontrol: Mapping[str, float | str] | None = None,
    seed: int | None = None,
    **unsupported: Any,
) -> Tuning:
    """``e1071::tune(svm, ...)``: as `tune_svm`, with the values to try in `ranges`.

    Parameters
    ----------
    METHOD : function or str
        `svm`, which is the only method that can be tuned.
    train_x, train_y, data
        As `x`, `y` and `data` in `svm`.
    ranges : dict, optional
        Values for any of "kernel", "degree", "gamma", "coef0", "cost" and "tolerance".
    kernel, degree, gamma, coef0, cost, tolerance
        As in `svm`, unless they are in `ranges`.
    class_weights, scale, shrinking, probability, type
        As in `svm`.
    tunecontrol, seed
        As in `tune_svm`.
    **unsupported
        Any other argument of R's is refused, by name.

    Returns
    -------
    Tuning
        The best settings, every candidate's error rate, and the best model.

    Examples
    --------
    >>> data = li.simulate_hepatitis(200, 40, missing=0)[["ALT (U/L)", "AST (U/L)", "HBsAg"]]
    >>> tuned = li.r.tune(li.r.svm, "HBsAg ~ .", data=data, ranges={"cost": [0.01, 10]}, seed=1)
    >>> tuned.best_parameters
    {'cost': 10.0}
    """
    refuse_unsupported(tune, unsupported)
    if METHOD is not svm and METHOD != "svm":
        raise InputError(
            f"{arg('METHOD')} must be svm: no other model is tuned as in R.",
            "labimbalance.Recipe tunes the others within a study.",
        )
    if not isinstance(ranges, Mapping | None):
        raise must_be("ranges", "a dict such as {'cost': [1, 10]}", ranges)
    for name in ranges or ():
        check_choice("ranges", name, ("kernel", "degree", "gamma", "coef0", "cost", "tolerance"))
    check_switches(scale, shrinking, probability)
    shared = SVM(cost, gamma, kernel=kernel, degree=degree, coef0=coef0)
    shared = replace(shared, scale=scale, tolerance=tolerance, shrinking=shrinking)
    call, grid = ModelCall.of(train_x, train_y, data, None, None), _grid(**(ranges or {}))
    return _search(call, type, shared, grid, class_weights, probability, tunecontrol, seed)


def _search(
    call: ModelCall,
    type: str | None,
    shared: SVM,
    candidates: list[dict[str, Any]],
    class_weights: ClassWeights,
    probability: bool,
    tunecontrol: Mapping[str, Any] | None,
    seed: int | None,
) -> Tuning:
    if not isinstance(tunecontrol, Mapping | None):
        raise must_be("tunecontrol", "a dict such as {'cross': 5}", tunecontrol)
    control = tune_control(**(tunecontrol or {}))
    frame = classification_frame(call, type)
    frame.refuse_gaps(
        "Impute the missing values first, or leave out those rows with data.dropna()."
    )
    stream = current_stream(seed)
    splits = training_rows(control, frame, stream)

    def fit(rows: ModelFrame, candidate: dict[str, Any]) -> SVMFit:
        unfitted = replace(shared, **candidate)
        return SVMFit(rows, call.coding, unfitted, class_weights, probability, stream)

    errors = np.empty((len(candidates), len(splits)))
    for (number, candidate), (split, rows) in product(enumerate(candidates), enumerate(splits)):
        held_out = np.delete(np.arange(len(frame.codes)), rows)
        errors[number, split] = fit(frame.take(rows), candidate).error_rate(frame, held_out)
    spreads = errors.std(axis=1, ddof=1) if len(splits) > 1 else np.nan
    # R sums in extended precision, and the last bit decides between tied candidates.
    # This mean is exact; numpy's long double is no longer than a float on Windows.
    means = np.array([statistics.mean(row) for row in errors.tolist()])
    best = int(means.argmin())
    return Tuning(
        candidates[best],
        float(means[best]),
        pd.DataFrame(candidates).assign(error=means, dispersion=spreads),
        fit(frame, candidates[best]),
        [frame.index[rows] for rows in splits],
    )


def _grid(**ranges: Any) -> list[dict[str, Any]]:
    """Every combination, with the first parameter changing fastest."""
    given = {name: np.ravel(tried).tolist() for name, tried in ranges.items() if tried is not None}
    if empty := [name for name, tried in given.items() if not tried]:
        raise InputError(f"{arg(empty[0])} is an empty list.", "Give the values to try.")
    combinations = product(*reversed(given.values()))
    return [dict(zip(given, reversed(values), strict=True)) for values in combinations]
