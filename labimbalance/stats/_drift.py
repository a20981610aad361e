"""Whether new rows still look like the rows that a model learned from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from labimbalance._core.checks import checks_tables
from labimbalance._core.frames import TEXT
from labimbalance._numeric.quantiles import quantiles_of_sorted, takes_many_values
from labimbalance.errors import InputError

#: The smallest changes that matter: in training SDs, as a ratio of spreads, and as a share of rows.
LEAST_SHIFT, LEAST_SPREAD_RATIO, LEAST_MISSING_CHANGE = 0.25, 1.5, 0.1
_FALSE_ALARMS = 0.01  # For a whole table.
_FEWEST_PATIENTS = 20
_TRIMMED = 0.1
_PERCENTILES = (0, 10, 25, 50, 75, 90, 100)
_TYPES: dict[str, Any] = {
    **{"level": TEXT, "training": float, "new": float, "shift": float, "shift_low": float},
    **{"shift_high": float, "spread_ratio": float, "missing_training": float},
    **{"missing_new": float, "missing_change": float, "drifted": bool, "reason": TEXT},
}


@dataclass(frozen=True)
class ColumnSummary:
    """One column of some rows. A category, or a 0/1 column, has `shares` in place of the rest."""

    patients: int
    missing: float  # As a share of the rows.
    shares: dict[Any, float]
    percentiles: dict[int, float]
    centre: float = math.nan  # The trimmed mean.
    centre_sd: float = math.nan  # Its standard error, times the root of the number of results.
    spread: float = math.nan  # The SD of a normal curve that has this 10th and 90th percentile.

    @property
    def filled(self) -> float:
        return self.patients * (1 - self.missing)

    @property
    def winsorised(self) -> tuple[float, float]:
        """The mean and SD of the results, once held between the 10th and 90th percentiles."""
        middle = 1 - 2 * _TRIMMED
        ends = _TRIMMED * (self.percentiles[10] + self.percentiles[90])
        return middle * self.centre + ends, middle * self.centre_sd


@checks_tables
def summarise_columns(
    rows: pd.DataFrame, patients: ArrayLike | None = None
) -> dict[str, ColumnSummary]:
    """The reference that `drift_table` needs.

    Parameters
    ----------
    rows : DataFrame
        Numeric and categorical columns.
    patients : array, optional
        Each row's patient. A patient's rows then count as one in judging chance.

    Returns
    -------
    dict
        For each column, its percentiles or shares of levels, and its share of missing values.

    Examples
    --------
    >>> reference = li.stats.summarise_columns(li.simulate_hepatitis(500, 50)[["ALT (U/L)"]])
    >>> reference["ALT (U/L)"].percentiles[50]
    28.0
    """
    n_patients = _count(rows, patients)
    return {
        str(name): _summary(column, n_patients, _is_by_level(column))
        for name, column in rows.items()
    }


@checks_tables
def drift_table(
    reference: Mapping[str, ColumnSummary], rows: pd.DataFrame, patients: ArrayLike | None = None
) -> pd.DataFrame:
    """How each column of `rows` differs from the reference: flagged first, then by shift.

    Parameters
    ----------
    reference : dict
        From `summarise_columns`.
    rows : DataFrame
        The new rows, with every column of the reference.
    patients : array, optional
        Each row's patient. A patient's rows then count as one in judging chance.

    Returns
    -------
    DataFrame
        Indexed by column. `training` and `new` are medians, or the shares of the `level` that moved
        most. `shift`, with its 95% CI, is the change in the 10% trimmed mean in robust
        training SDs; for a level it is Cohen's h. `drifted` marks a shift of 0.25, a spread changed
        1.5-fold or missingness changed by 10 points, where that is also beyond chance at 1% for the
        whole table. `reason` says which.

    Examples
    --------
    >>> before = li.simulate_hepatitis(500, 50)[["ALT (U/L)", "Albumin (g/L)"]]
    >>> after = before - [0, 3]  # The albumin assay has changed.
    >>> reference = li.stats.summarise_columns(before)
    >>> li.stats.drift_table(reference, after)[["training", "new", "drifted"]]
                   training   new  drifted
    column
    Albumin (g/L)      41.0  38.0     True
    ALT (U/L)          28.0  28.0    False
    """
    rows = rows if all(type(x) is str for x in rows) else rows.rename(columns=str)
    if absent := [name for name in reference if name not in rows]:
        raise InputError(f"The new rows lack the column {absent[0]!r}.", column=absent[0])
    n_patients = _count(rows, patients)
    n_tests = sum(2 + max(len(old.shares), 1) for old in reference.values())
    critical = float(-ndtri(_FALSE_ALARMS / 2 / max(n_tests, 1)))
    found = [
        _compare(old, _summary(rows[name], n_patients, bool(old.shares)), critical)
        for name, old in reference.items()
    ]
    columns = {
        name: (pd.array if kind is TEXT else np.array)([row.get(name) for row in found], kind)
        for name, kind in _TYPES.items()
    }
    table = pd.DataFrame(columns, pd.Index(list(reference), name="column"))
    return table.take(np.lexsort([-np.abs(columns["shift"]), ~columns["drifted"]]))


def _count(rows: pd.DataFrame, patients: ArrayLike | None) -> int:
    return len(rows) if patients is None else len(pd.unique(np.asarray(patients)))


def _is_by_level(column: pd.Series) -> bool:
    is_number = column.dtype.kind in "fiu"
    return not (is_number and takes_many_values(column.to_numpy(np.float64, na_value=np.nan)))


def _summary(column: pd.Series, n_patients: int, by_level: bool) -> ColumnSummary:
    if by_level:
        codes, levels = pd.factorize(column, sort=True)
        values = codes[codes >= 0]
    else:
        values = column.to_numpy(np.float64, na_value=np.nan)
        values = np.sort(values[~np.isnan(values)])
    missing = 1 - len(values) / max(len(column), 1)
    if not len(values):
        return ColumnSummary(n_patients, missing, {}, {})
    if by_level:
        shares = (np.bincount(values) / len(values)).tolist()
        return ColumnSummary(
            n_patients, missing, dict(zip(levels.tolist(), shares, strict=True)), {}
        )
    marks = quantiles_of_sorted(values, np.divide(_PERCENTILES, 100))
    at = dict(zip(_PERCENTILES, marks.tolist(), strict=True))
    cut = int(_TRIMMED * len(values))
    middle = values[cut : len(values) - cut]
    # Tukey and McLaughlin: a trimmed mean's error follows from the winsorised SD.
    centre_sd = values.clip(middle[0], middle[-1]).std() / (1 - 2 * _TRIMMED)
    spread = (at[90] - at[10]) / (2 * ndtri(0.9)) or values.std()
    figures = float(middle.mean()), float(centre_sd), float(spread)
    return ColumnSummary(n_patients, missing, {}, at, *figures)


def _compare(old: ColumnSummary, new: ColumnSummary, critical: float) -> dict[str, Any]:
    row: dict[str, Any] = {"missing_training": old.missing, "missing_new": new.missing}
    row["missing_change"] = change = new.missing - old.missing
    reasons = []
    if old.filled and new.filled:
        moved, error = (_moved_level if old.shares else _moved_centre)(old, new)
        shift, margin = moved["shift"], ndtri(0.975) * error
        row |= moved | {"shift_low": shift - margin, "shift_high": shift + margin}
        if min(old.filled, new.filled) >= _FEWEST_PATIENTS:
            if abs(shift) >= max(LEAST_SHIFT, critical * error):
                words = ("less common", "more common") if old.shares else ("lower", "higher")
                reasons.append(f"{row.get('level', '')} {words[shift > 0]}".strip())
            ratio = row.get("spread_ratio", 1.0)
            # Twice the error under a normal curve, since results are skewed and rounded.
            least = max(LEAST_SPREAD_RATIO, math.exp(critical * 2 * _root(old.filled, new.filled)))
            if not 1 / least < ratio < least:
                reasons.append("more spread" if ratio > 1 else "less spread")
    if min(old.patients, new.patients) >= _FEWEST_PATIENTS and abs(change) >= LEAST_MISSING_CHANGE:
        beyond_chance = critical * _root(old.patients, new.patients)
        if abs(_cohens_h(old.missing, new.missing)) >= beyond_chance:
            reasons.append("missing more often" if change > 0 else "missing less often")
    return row | {"drifted": bool(reasons), "reason": ", ".join(reasons)}


def _moved_centre(old: ColumnSummary, new: ColumnSummary) -> tuple[dict[str, Any], float]:
    # A few rows can understate their own spread.
    new_variance = max(old.centre_sd, new.centre_sd) ** 2 / new.filled
    error = math.sqrt(old.centre_sd**2 / old.filled + new_variance) / old.spread
    moved = {"training": old.percentiles[50], "new": new.percentiles[50]}
    moved["shift"] = (new.centre - old.centre) / old.spread
    widths = [each.percentiles[90] - each.percentiles[10] for each in (old, new)]
    # Where results take a few rounded values, one step would pass for a change of spread.
    if all(len({each.percentiles[p] for p in _PERCENTILES[1:-1]}) == 5 for each in (old, new)):
        moved["spread_ratio"] = widths[1] / widths[0]
    return moved, error


def _moved_level(old: ColumnSummary, new: ColumnSummary) -> tuple[dict[str, Any], float]:
    shares = {k: (old.shares.get(k, 0.0), new.shares.get(k, 0.0)) for k in old.shares | new.shares}
    level = max(reversed(shares), key=lambda each: round(abs(_cohens_h(*shares[each])), 9))
    before, after = shares[level]
    moved = {"level": f"{level:g}" if isinstance(level, float) else str(level)}
    figures = {"training": before, "new": after, "shift": _cohens_h(before, after)}
    return moved | figures, _root(old.filled, new.filled)


def _cohens_h(before: float, after: float) -> float:
    return 2 * (math.asin(math.sqrt(after)) - math.asin(math.sqrt(before)))


def _root(n_old: float, n_new: float) -> float:
    return math.sqrt(1 / n_old + 1 / n_new)
