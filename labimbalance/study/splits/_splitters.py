"""Splits that keep each patient on one side."""

import copy
import inspect
from collections.abc import Iterable, Sized
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.model_selection import (
    PredefinedSplit,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from labimbalance._numeric.arrays import Flags, Positions
from labimbalance.errors import InputError, arg, check_count, int_if_whole
from labimbalance.pipeline import INNER_FOLDS
from labimbalance.study.splits._by_column import ByDate, BySite
from labimbalance.tables import Cohort

MOST_SPLITS = 1000
DEFAULT_FOLDS, _DEFAULT_REPEATS = 5, 2
# With this many patients, and this many of each class, a repeat costs much and adds little.
_MANY_PATIENTS, _MANY_OF_A_CLASS = 1000, 100


class Splitter(Protocol):
    def split(self, X: Any, y: Any, /) -> Iterable[Any]: ...


Splitting: TypeAlias = int | Splitter | ByDate | BySite | Iterable[tuple[ArrayLike, ArrayLike]]


class Split(NamedTuple):
    train: Positions
    test: Positions


def patient_codes(cohort: Cohort) -> Positions:
    """A code for each row's patient, in order of first appearance. Without ids, each row is one."""
    if cohort.patients is None:
        return np.arange(len(cohort.labels))
    _, first_rows, codes = np.unique(cohort.patients, return_index=True, return_inverse=True)
    return first_rows.argsort().argsort()[codes]


def stratified_splitter(
    folds: int | None = None, repeats: int | None = None, test_size: float | None = None
) -> Any:
    """Repeated stratified folds or, given `test_size`, repeated random splits."""
    repeats = _DEFAULT_REPEATS if repeats is None else repeats
    repeats = check_count("repeats", repeats)
    if test_size is None:
        folds = DEFAULT_FOLDS if folds is None else folds
        folds = check_count("folds", folds, minimum=2)
        return RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats)
    if folds is not None:
        raise InputError(f"Give either {arg('folds')} or {arg('test_size')}, but not both.")
    if not 0 < test_size < 1:
        raise InputError(f"{arg('test_size')} is a share, such as 0.3, not {test_size}.")
    return StratifiedShuffleSplit(repeats, test_size=test_size)


def _usual_splitter(cohort: Cohort, patients: Positions) -> Any:
    counts = np.bincount(patient_labels(patients, cohort.labels))
    is_large = counts.sum() >= _MANY_PATIENTS and counts.min() >= _MANY_OF_A_CLASS
    return stratified_splitter(repeats=1 if is_large else None)


def _as_splitter(cv: Any, seed: int) -> Any:
    """`cv` as a seeded splitter, or as a list of splits."""
    if isinstance(int_if_whole(cv), Integral):
        return StratifiedKFold(check_count("cv", cv, minimum=2), shuffle=True, random_state=seed)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise InputError(
            f"{arg('cv', cv)} is not a splitter.",
            "Give a number of folds, a scikit-learn splitter such as StratifiedShuffleSplit(10, "
            "test_size=0.3), or a list of (train, test) row positions.",
        )
    if not hasattr(cv, "split"):
        given = list(islice(cv, MOST_SPLITS + 1))
        if len(given) > MOST_SPLITS or any(not isinstance(s, Sized) or len(s) != 2 for s in given):
            raise InputError(
                f"As a list, cv must hold up to {MOST_SPLITS:,} pairs of row positions, as in "
                "[(train, test)]."
            )
        return given
    if getattr(cv, "random_state", 0) is None and getattr(cv, "shuffle", True):
        cv = copy.copy(cv)
        cv.random_state = seed
    return cv


def _describe(splitter: Any, n_splits: int) -> str:
    if isinstance(splitter, RepeatedStratifiedKFold) and splitter.n_repeats > 1:
        folds = n_splits // splitter.n_repeats
        times = "twice" if splitter.n_repeats == 2 else f"{splitter.n_repeats} times"
        return f"{folds} stratified folds, repeated {times}"
    if isinstance(splitter, StratifiedKFold | RepeatedStratifiedKFold):
        return f"{n_splits} stratified folds"
    if isinstance(splitter, StratifiedShuffleSplit) and isinstance(splitter.test_size, float):
        splits = f"{n_splits} stratified random split{'s' * (n_splits > 1)}"
        return f"{splits}, testing on {splitter.test_size:.0%} of patients"
    source = (
        "given by the analyst" if isinstance(splitter, list) else f"by {type(splitter).__name__}"
    )
    return f"{n_splits} split{'s' * (n_splits > 1)} {source}"


def splits_by_splitter(
    cv: Splitting | None, cohort: Cohort, kept: Flags, seed: int
) -> tuple[list[Split], str]:
    """Positions among the cohort's rows, which are `kept` of the table's; and the design."""
    patients = patient_codes(cohort)
    splitter = _as_splitter(_usual_splitter(cohort, patients) if cv is None else cv, seed)
    _check_enough_for_folds(splitter, cohort, patients)
    if isinstance(splitter, list | PredefinedSplit):
        given = splitter if isinstance(splitter, list) else splitter.split()
        splits = [Split(*(_among_kept(part, kept) for part in parts)) for parts in given]
    else:
        splits = _ask_splitter(splitter, cohort, patients)
    if not splits:
        raise InputError(f"{arg('cv')} gave no splits.", "Give at least one.")
    for number, (train, test) in enumerate(splits, 1):
        if np.isin(patients[test], patients[train]).any():
            raise InputError(
                f"Split {number} has the same {'row' if cohort.patients is None else 'patient'} "
                "in its training and test parts.",
                "Give cv a splitter such as StratifiedKFold, which is applied to patients, or "
                "correct the splits.",
            )
    return splits, _describe(splitter, len(splits))


def splits_by_column(
    cv: ByDate | BySite, values: pd.Series, patients: Positions
) -> tuple[list[Split], str]:
    """Splits by date or site, and their design in words."""
    if n_blank := int(values.isna().sum()):
        raise InputError(
            f"{arg('cv')} splits by {values.name!r}, which is empty in {n_blank:,} of the "
            "study's rows.",
            "Fill them in, or drop those rows.",
        )
    parts, design = cv.test_parts(values)
    splits = [
        Split(np.flatnonzero(~np.isin(patients, patients[tested])), np.flatnonzero(tested))
        for tested in parts
    ]
    return splits, design


def _ask_splitter(splitter: Any, cohort: Cohort, patients: Positions) -> list[Split]:
    table, truth = cohort.predictors, cohort.labels
    routing = getattr(splitter, "get_metadata_routing", None)
    takes_groups = routing is not None and routing().consumes("split", ["groups"])
    arguments: tuple[Any, ...] = (table, truth, patients)
    if not takes_groups:
        # Any other splitter is shown one row for each patient.
        first_rows = np.unique(patients, return_index=True)[1]
        arguments = (table.take(first_rows), patient_labels(patients, truth))
        if routing is None and "groups" in inspect.signature(splitter.split).parameters:
            arguments += (patients[first_rows],)
    splits = []
    try:
        for parts in splitter.split(*arguments):
            splits.append(Split(*(p if takes_groups else _rows_of(p, patients) for p in parts)))
            if len(splits) > MOST_SPLITS:
                raise ValueError(f"it makes over {MOST_SPLITS:,} splits, which is the limit")
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{arg('cv')} cannot split these patients: {error}.", f"Change {arg('cv')}."
        ) from error
    return splits


def inner_splits(
    train: Positions, truth: Positions, patients: Positions, seed: int, n_folds: int = INNER_FOLDS
) -> list[Split]:
    """Folds within a training part, whose held-out rows calibrate the score."""
    codes = np.unique(patients[train], return_inverse=True)[1]
    labels = patient_labels(codes, truth[train])
    folds = StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(labels, labels)
    return [Split(*(train[_rows_of(part, codes)] for part in parts)) for parts in folds]


def patient_labels(patients: Positions, labels: Positions) -> Positions:
    """For each patient, the rarest class among their rows."""
    commonest_first = np.argsort(-np.bincount(labels), kind="stable")
    rarity = np.zeros(patients.max() + 1, np.intp)
    np.maximum.at(rarity, patients, commonest_first.argsort()[labels])
    return commonest_first[rarity]


def _rows_of(chosen: Positions, patients: Positions) -> Positions:
    is_chosen = np.zeros(patients.max() + 1, bool)
    is_chosen[chosen] = True
    return np.flatnonzero(is_chosen[patients])


def _among_kept(positions: Any, kept: Flags) -> Positions:
    """Positions in the whole table, as positions among the rows that the study kept."""
    is_chosen = np.zeros(len(kept), bool)
    try:
        is_chosen[np.asarray(positions)] = True
    except IndexError as error:
        raise InputError(
            f"cv's splits must be row positions from 0 to {len(kept) - 1}, counted in the whole "
            f"table: {error}."
        ) from error
    return np.flatnonzero(is_chosen[kept])


def _check_enough_for_folds(splitter: Any, cohort: Cohort, patients: Positions) -> None:
    """Each fold needs a patient of each class to test on."""
    if not isinstance(splitter, StratifiedKFold | RepeatedStratifiedKFold):
        return
    n_folds = splitter.get_n_splits() // getattr(splitter, "n_repeats", 1)
    for label, counted in zip(cohort.classes, patients_by_class(cohort, patients), strict=True):
        if (found := int(counted.sum())) < n_folds:
            raise InputError(
                f"{cohort.outcome!r} is {label} for {found} patient{'s' * (found != 1)}, and "
                f"{n_folds} folds need at least {n_folds}.",
                f"Add cases, or give fewer {arg('cv', python='folds in cv')}.",
            )


def patients_by_class(cohort: Cohort, patients: Positions) -> list[Flags]:
    """Who counts towards each class. A case's other rows still supply the commonest class."""
    labels, commonest = patient_labels(patients, cohort.labels), np.bincount(cohort.labels).argmax()
    counted = [labels == value for value in range(len(cohort.classes))]
    counted[commonest][patients[cohort.labels == commonest]] = True
    return counted
