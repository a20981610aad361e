"""Spotting a predictor that is the outcome in disguise."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags

#: Routine analytes do not reach this area under the ROC curve alone.
GIVEAWAY_AUC = 0.95
_LEAST_PER_CLASS = 5
_ADVICE = "Exclude it if it is only known after, or because of, the outcome."


class Giveaway(NamedTuple):
    words: str
    is_certain: bool = False  # Then the column is left out.


def find_giveaways(columns: dict[str, pd.Series], labels: Codes) -> dict[str, Giveaway]:
    found = {}
    for code in range(labels.max() + 1) if labels.max() > 1 else [1]:
        for name, column in columns.items():
            if giveaway := _by_values(name, column, labels == code):
                found[name] = giveaway
            if giveaway := _by_gaps(
                name, column.notna().to_numpy(), labels == code, labels.max() == 1
            ):
                found[name] = giveaway if giveaway.is_certain else found.get(name, giveaway)
    return found


def _by_values(name: str, column: pd.Series, is_positive: Flags) -> Giveaway | None:
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    if not categorical and column.dtype.kind != "f":
        return None
    values = _level_risks(column, is_positive) if categorical else column.to_numpy()
    positives, negatives = (
        values[rows & ~np.isnan(values)] for rows in (is_positive, ~is_positive)
    )
    if min(len(positives), len(negatives)) < _LEAST_PER_CLASS:
        return None
    auc = _auc(positives, negatives)
    if (auc := auc if categorical else max(auc, 1 - auc)) < GIVEAWAY_AUC:
        return None
    return Giveaway(
        f"'{name}' alone separates the outcome almost perfectly (AUC {auc:.2f}). {_ADVICE}"
    )


def _by_gaps(name: str, filled: Flags, is_positive: Flags, is_binary: bool) -> Giveaway | None:
    """A test that is ordered, or left out, because of the outcome tells the outcome."""
    inside, outside = filled[is_positive].mean(), filled[~is_positive].mean()
    one, other = ("positive rows", "negative rows") if is_binary else ("one class", "the rest")
    shares = f"it is recorded in {inside:.0%} of {one} and {outside:.0%} of {other}"
    sides = (is_positive, ~is_positive) if is_binary else (is_positive,)
    if any(_is_confined(filled, side) for side in sides):
        words = f"'{name}' was left out, because its being recorded is target leakage: {shares}."
        return Giveaway(words, is_certain=True)
    if abs(inside - outside) >= 0.8 or any(_is_confined(~filled, side) for side in sides):
        return Giveaway(f"Whether '{name}' was recorded may be target leakage: {shares}. {_ADVICE}")
    return None


def _is_confined(marked: Flags, side: Flags) -> bool:
    """Whether many rows of one side are marked, and next to none of the other's, beyond chance."""
    inside, outside = marked[side].mean(), marked[~side].mean()
    n_marked = int(marked[side].sum())
    by_chance = n_marked * math.log(side.mean())
    return inside >= 0.2 and outside <= inside / 25 and by_chance < math.log(1e-7)


def _level_risks(column: pd.Series, is_positive: np.ndarray) -> np.ndarray:
    """Each row's share of positives among the other rows of its level."""
    codes = column.cat.codes.to_numpy(np.intp) + 1
    positives, rows = np.bincount(codes, is_positive), np.bincount(codes)
    risks = (positives[codes] - is_positive + is_positive.mean()) / rows[codes]
    # Leaving a row out ranks it below its own level's negatives, so round such ties together.
    shared = (positives[codes] > 1) & (rows[codes] - positives[codes] > 1)
    risks = np.where(shared, positives[codes] / rows[codes], risks)
    return np.where(codes > 0, risks, np.nan)


def _auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    ordered = np.sort(negatives)
    beaten = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(beaten.mean() / 2 / len(negatives))
