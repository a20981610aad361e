"""The inner folds of a study's splits, drawn so that they need few fits."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labimbalance._numeric.arrays import Codes, Positions
from labimbalance._numeric.streams import child_seed
from labimbalance.study.protocol import Purpose
from labimbalance.study.splits._splitters import (
    DEFAULT_FOLDS,
    Split,
    inner_splits,
    patient_labels,
)

# Held-out patients of each class: twice the 200 that are advised for a calibration curve.
_ENOUGH_HELD_OUT = 400


class Place(NamedTuple):
    split: int
    fold: int  # 0 for the split's own test rows.


class Training(NamedTuple):
    """Rows to fit on once, and the held-out rows that each place takes from that fit."""

    rows: Positions
    tests: dict[Place, Positions]


def inner_trainings(
    splits: Sequence[Split],
    labels: Codes,
    patients: Positions,
    seed: int,
    enough: float = _ENOUGH_HELD_OUT,
) -> list[Training]:
    """Each split gets inner folds until they have held out `enough` patients of every class.

    Among five stratified folds, each split's inner folds are the other four. The fit that leaves
    out two folds then serves both: each is calibrated on the other, by a model that saw neither.
    """
    classes = patient_labels(patients, labels)

    def patients_in(rows: Positions) -> Positions:
        present = np.flatnonzero(np.bincount(patients[rows]))
        return np.bincount(classes[present], minlength=labels.max() + 1)

    def are_stratified_folds(parts: Sequence[Split]) -> bool:
        return (
            len(parts) == DEFAULT_FOLDS
            and all(len(train) + len(test) == len(labels) for train, test in parts)
            and np.array_equal(np.sort(np.concatenate([t for _, t in parts])), range(len(labels)))
            and np.ptp([patients_in(test) for _, test in parts], axis=0).max() <= 1
        )

    trainings: dict[object, Training] = {}
    for start in range(0, len(splits), DEFAULT_FOLDS):
        numbers = range(len(splits))[start : start + DEFAULT_FOLDS]
        are_shared = are_stratified_folds([splits[number] for number in numbers])
        for number in numbers:
            train = splits[number].train
            folds: dict[object, Split]
            if are_shared:
                # In the order of a tournament's rounds, so that both splits reach a fit together.
                others = sorted({*numbers} - {number}, key=lambda n: (n + number) % len(numbers))
                folds = {frozenset((number, n)): _without(train, splits[n].test) for n in others}
            else:
                drawn = inner_splits(
                    train, labels, patients, child_seed(seed, Purpose.INNER_SPLITS, number)
                )
                folds = {(number, i): fold for i, fold in enumerate(drawn)}
            held_out = np.zeros(labels.max() + 1, int)
            for i, (name, fold) in enumerate(folds.items(), 1):
                training = trainings.setdefault(name, Training(fold.train, {}))
                training.tests[Place(number, i)] = fold.test
                if (held_out := held_out + patients_in(fold.test)).min() >= enough:
                    break
    return list(trainings.values())


def describe_inner(trainings: Sequence[Training]) -> str:
    """What was held out of each training part, in words."""
    if not trainings:
        return ""
    counts = Counter(place.split for _, tests in trainings for place in tests).values()
    number = " or ".join(map(str, sorted(set(counts))))
    shares = [len(x) / (len(x) + len(rows)) for rows, tests in trainings for x in tests.values()]
    folds = "inner fold, about" if number == "1" else "inner folds, each about"
    return f"{number} {folds} {np.mean(shares):.0%} of it,"


def _without(train: Positions, test: Positions) -> Split:
    return Split(train[~np.isin(train, test)], test)
