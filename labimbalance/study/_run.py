"""Running a study: every recipe, on the same splits."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from numbers import Integral
from typing import Any, Literal, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from labimbalance._streams import Seed, child_seed, fixed_seed
from labimbalance.errors import InputError
from labimbalance.stats import Ranking, fit_risk_curve
from labimbalance.study._checks import as_recipes, check_enough_for_folds, check_enough_in_splits
from labimbalance.study._fitting import Failure, Fit, Flags, fit_recipes
from labimbalance.study._overview import Overview, describe_table
from labimbalance.study._progress import progress_bar
from labimbalance.study._recipe import Recipe
from labimbalance.study._results import Protocol, Study
from labimbalance.study._splits import (
    Split,
    as_splitter,
    describe_splitter,
    inner_splits,
    outer_splits,
    patient_codes,
)
from labimbalance.tables import Cohort, prepare_cohort

_SPLITS, _INNER_SPLITS, _FITS, _OVERVIEW = range(4)  # Separate branches of the study's seed.


class _Fold(NamedTuple):
    split: Split
    number: int
    inner_number: int  # 0 for the split itself


def run_study(
    data: Any,
    outcome: str,
    *,
    positive: Any = None,
    patient_id: str | Literal[False] | None = None,
    exclude: str | Sequence[str] = (),
    recipes: Recipe | Iterable[Recipe] | None = None,
    cv: Any = None,
    calibrate: bool = True,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
) -> Study:
    """Find out how well a table's results predict an outcome, by each of several recipes.

    Parameters
    ----------
    data : path, DataFrame or LabTable
        Cleaned as by `read_table`.
    outcome : str
        The column to predict. Untested and equivocal rows are left out and counted.
    positive : label, list of labels, or cut-off such as ">=1.6", optional
        Needed unless the labels are an unmistakable pair, such as Positive and Negative.
    patient_id : str, optional
        The column that identifies patients. A patient's rows stay on one side of every split.
        False says that every row is a different patient, whatever the columns suggest.
    exclude : str or list of str
        Columns that must not be predictors.
    recipes : list of Recipe, optional
        By default `default_recipes()`.
    cv : splitter, int, or list of (train, test) row positions, optional
        By default five stratified folds, repeated three times.
    calibrate : bool, default True
        Turn each score into a risk, and choose the cut-off, on three inner folds of each training
        part. False is the papers' protocol: one fit for each split, and the model's own call.
    random_state : int, default 0
    n_jobs : int, default -1
        Cores to use; -1 for all. The results are the same for any number.
    progress : bool, default True

    Returns
    -------
    Study
    """
    recipes = as_recipes(recipes)
    seed = fixed_seed(random_state)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
    splitter = as_splitter(cv, child_seed(seed, _SPLITS))
    cohort = prepare_cohort(
        data, outcome, positive=positive, patient_id=patient_id, exclude=exclude
    )
    truth, patients = cohort.is_positive, patient_codes(cohort)
    check_enough_for_folds(splitter, cohort, patients)
    splits = outer_splits(splitter, cohort, patients)
    check_enough_in_splits(splits, recipes, cohort, patients, calibrate)

    folds = [_Fold(split, number, 0) for number, split in enumerate(splits)]
    if calibrate:
        for number, split in enumerate(splits):
            inner = inner_splits(
                split.train, truth, patients, child_seed(seed, _INNER_SPLITS, number)
            )
            folds += [_Fold(part, number, i) for i, part in enumerate(inner, 1)]
    results, overview = _fit_all(cohort, recipes, folds, seed, not calibrate, n_jobs, progress)

    fits: dict[str, list[Fit | Failure]] = {}
    for position, recipe in enumerate(recipes):
        by_split: list[list[tuple[Split, Fit | Failure]]] = [[] for _ in splits]
        for fold, result in zip(folds, results, strict=True):
            by_split[fold.number].append((fold.split, result[position]))
        fits[str(recipe.name)] = [_calibrated(own, inner, truth) for (_, own), *inner in by_split]
    protocol = Protocol.now(describe_splitter(splitter, len(splits)), bool(calibrate), seed)
    study = Study(cohort, recipes, splits, fits, overview, protocol)
    for name, reason in study.failures.items():
        warnings.warn(f"The recipe {name!r} failed. {reason}", stacklevel=2)
    return study


def _fit_all(
    cohort: Cohort,
    recipes: list[Recipe],
    folds: list[_Fold],
    seed: int,
    with_calls: bool,
    n_jobs: int | None,
    progress: bool,
) -> tuple[list[list[Fit | Failure]], Overview]:
    """For each fold, a result for each recipe; and the overview of the whole table."""
    table, truth = cohort.predictors, cohort.is_positive
    steps = [recipe.steps() for recipe in recipes]
    # Recipes in one task share their leading steps, but few folds would leave cores idle.
    batches = [steps] if len(folds) >= 2 * effective_n_jobs(n_jobs) else [[each] for each in steps]
    tasks = [
        delayed(_on_one_core)(
            fit_recipes,
            *(table, truth, fold.split, batch),
            child_seed(seed, _FITS, fold.number, fold.inner_number),
            with_calls,
        )
        for fold in folds
        for batch in batches
    ]
    tasks.append(delayed(_on_one_core)(describe_table, table, truth, child_seed(seed, _OVERVIEW)))
    finished: list[Any] = []
    with (
        progress_bar(len(folds) * len(recipes) + 1, progress) as bar,
        _thread_pools().limit(limits=1, user_api="blas"),
        warnings.catch_warnings(),  # Libraries change the filters, and threads can leave them so.
    ):
        for result in Parallel(n_jobs, prefer="threads", return_as="generator")(tasks):
            finished += result if isinstance(result, list) else [result]
            bar.update(len(finished) - bar.n)
    overview = finished.pop()
    return [finished[i : i + len(recipes)] for i in range(0, len(finished), len(recipes))], overview


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _on_one_core(task: Callable[..., Any], *arguments: Any) -> Any:
    # The study is the one level of parallelism. OpenMP keeps its limit for each thread.
    with _thread_pools().select(user_api="openmp").limit(limits=1):
        return task(*arguments)


def _calibrated(
    own: Fit | Failure, inner: list[tuple[Split, Fit | Failure]], truth: Flags
) -> Fit | Failure:
    """`own` with risks and calls, learned from the held-out scores of the inner folds."""
    if isinstance(own, Failure) or not inner:
        return own
    scores = []
    for _, fit in inner:
        if isinstance(fit, Failure):
            return Failure(f"{fit.reason} (in an inner fold)")
        scores.append(fit.score)
    score, labels = (
        np.concatenate(scores),
        np.concatenate([truth[split.test] for split, _ in inner]),
    )
    curve = fit_risk_curve(labels, score)
    cutoff = Ranking.of(labels, curve(score)).youden_threshold
    risk = curve(own.score)
    return replace(own, risk=risk, call=risk >= cutoff, cutoff=cutoff)
