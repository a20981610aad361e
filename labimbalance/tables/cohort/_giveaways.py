"""Spotting a predictor that is the outcome in disguise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Floats, Ints

#: Routine analytes do not reach this area under the ROC curve alone.
GIVEAWAY_AUC = 0.95
_LEAST_PER_CLASS = 5
_ADVICE = "Exclude it if it is only known after, or because of, the outcome."


class Giveaway(NamedTuple):
    words: str
    is_certain: bool = False  # Then the column is left out.


def find_giveaways(
    columns: dict[str, pd.Series], labels: Codes, rows: Flags | slice = slice(None)
) -> dict[str, Giveaway]:
    """`labels` run over these `rows` of the columns."""
    found, is_binary = {}, labels.max() <= 1
    for code in [1] if is_binary else range(labels.max() + 1):
        is_positive = labels == code
        for name, column in columns.items():
            if giveaway := _by_values(name, column, rows, is_positive):
                found[name] = giveaway
            if giveaway := _by_gaps(name, ~column.array.isna()[rows], is_positive, is_binary):
                found[name] = giveaway if giveaway.is_certain else found.get(name, giveaway)
    return found


def _by_values(
    name: str, column: pd.Series, rows: Flags | slice, is_positive: Flags
) -> Giveaway | None:
    if categorical := isinstance(column.dtype, pd.CategoricalDtype):
        values = _level_risks(column.array.codes[rows], is_positive)
    elif column.dtype.kind == "f":
        values = column.to_numpy()[rows]
    else:
        return None
    is_filled = ~np.isnan(values)
    positives, negatives = values[is_positive & is_filled], values[~is_positive & is_filled]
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
    sizes = [int(np.count_nonzero(rows)) for rows in (is_positive, ~is_positive)]
    recorded = [int(np.count_nonzero(filled & rows)) for rows in (is_positive, ~is_positive)]
    missing = sizes[0] - recorded[0], sizes[1] - recorded[1]
    inside, outside = recorded[0] / sizes[0], recorded[1] / sizes[1]
    one, other = ("positive rows", "negative rows") if is_binary else ("one class", "the rest")
    shares = f"it is recorded in {inside:.0%} of {one} and {outside:.0%} of {other}"
    sides = (0, 1) if is_binary else (0,)
    if any(_is_confined(recorded, sizes, side) for side in sides):
        words = f"'{name}' was left out, because its being recorded is target leakage: {shares}."
        return Giveaway(words, is_certain=True)
    if abs(inside - outside) >= 0.8 or any(_is_confined(missing, sizes, side) for side in sides):
        return Giveaway(f"Whether '{name}' was recorded may be target leakage: {shares}. {_ADVICE}")
    return None


def _is_confined(marked: Sequence[int], sizes: Sequence[int], side: int) -> bool:
    """Whether many rows of one side are marked, and next to none of the other's, beyond chance."""
    inside, outside = marked[side] / sizes[side], marked[1 - side] / sizes[1 - side]
    by_chance = marked[side] * math.log(sizes[side] / sum(sizes))
    return inside >= 0.2 and outside <= inside / 25 and by_chance < math.log(1e-7)


def _level_risks(levels: Ints, is_positive: Flags) -> Floats:
    """Each row's share of positives among the other rows of its level. A gap's level is -1."""
    codes = levels.astype(np.intp) + 1
    positives, rows = np.bincount(codes, is_positive), np.maximum(np.bincount(codes), 1)
    risks = (positives - [[0], [1]] + is_positive.mean()) / rows  # For a negative, and a positive.
    # Leaving a row out ranks it below its own level's negatives, so round such ties together.
    risks = np.where((positives > 1) & (rows - positives > 1), positives / rows, risks)
    risks[:, 0] = np.nan
    return risks.take(codes + len(rows) * is_positive)


def _auc(positives: np.ndarray, negatives: np.ndarray) -> float:
    ordered = np.sort(negatives)
    beaten = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(beaten.mean() / 2 / len(negatives))
