"""Noticing that new results are not in the unit that a model learned.

A change of unit moves every result by one known factor. So the batch's median is compared with
training's twice, as it stands and once converted, in errors that allow for both the batch's size
and an ordinary change in the mix of patients.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.checks import are_too_large
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance._numeric.quantiles import quantiles_of_sorted
from labimbalance.errors import InputError, arg, counted
from labimbalance.tables.cells.written import Written
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.schema import Field
from labimbalance.tables.rules.settings import Settings

#: Fewer results than these may be a few very ill patients.
FEWEST_FAR, _FEWEST_FOR_SHAPE = 3, 10
_GLANCE = 2000  # More results than these add nothing to the evidence for a change.
_MOST_FAR = 0.8
_CASE_MIX = 0.25  # How far a median moves between ordinary batches, in training SDs.
_LEAST_SD, _SD_AMONG_ZEROS = 0.02, 0.7  # Of logarithms.
_LEAST_FOLD = 1.5  # For a factor that nothing is known of.
_COINCIDENCE = 1e-4
_BEYOND_ANY_PATIENT = 20  # Times below the lowest result in training.
_WIDEST_BIAS = 3  # Between two assays of one analyte.
_POWERS_OF_TEN = (10, 100, 1000, 0.1, 0.01, 0.001)
# How many times better converted results must fit, from the likeliest change to the least.
_STATED_AND_NEEDED, _STATED, _STATED_AND_SMALL = 1 / 7, 1, 2
_STATED_AND_UNKNOWN, _KNOWN, _UNKNOWN, _UNLIKELY = 4, 7, 16, 40


class _Change(NamedTuple):
    factor: float | None  # New results over training's. None is whatever the batch shows.
    needs: float
    words: str = ""


@dataclass(frozen=True)
class _Training:
    """A column's results above zero, on a log scale."""

    median: float
    quartiles: Floats | None  # Of logarithms; None where many results are zero.
    sd: float  # From the quartiles.
    sd_below: float  # From each tail, which is what a few rows may come from.
    sd_above: float

    @classmethod
    def of(cls, rule: ColumnRule) -> "_Training | None":
        marks = [rule.at(percentile) for percentile in (1, 25, 50, 75, 99)]
        if not (marks[0] >= 0 and marks[-1] > 0):
            return None
        if marks[1] == 0:
            return cls(next(x for x in marks[3:] if x), None, *[_SD_AMONG_ZEROS] * 3)
        lowest, low, middle, high, highest = (math.log(x or marks[1] / 4) for x in marks)
        below, above = (middle - lowest) / 2.33, (highest - middle) / 2.33
        sd = max((high - low) / 1.35, _LEAST_SD)
        if middle in (low, high):  # Rounding, or an assay's limit, hides the spread.
            sd = max(sd, below, above)
        return cls(marks[2], np.array([low, middle, high]), sd, max(sd, below), max(sd, above))

    def misfit(self, quartiles: Floats, n: int) -> float:
        """It goes as one over the root of a likelihood with the heavy tails of t(3)."""
        shift = math.log(quartiles[1] / self.median)
        tail = self.sd_above if shift > 0 else self.sd_below
        squared, variance = shift**2, math.pi / 2 * tail**2
        # A new assay seldom moves all three quartiles alike, and a new unit always does.
        if n >= _FEWEST_FOR_SHAPE and self.quartiles is not None:
            shifts = np.log(quartiles) - self.quartiles
            squared, variance = float(shifts @ shifts) / 3, self.sd * tail
        return 3 + squared / ((_CASE_MIX * self.sd) ** 2 + variance / n)


@dataclass(frozen=True)
class UnitCheck:
    rule: ColumnRule
    settings: Settings
    usual: tuple[float, float]  # Results beyond these are far outside the training range.

    def change_in(
        self, column: Written, values: Floats, patients: Callable[[], np.ndarray | None]
    ) -> str | None:
        """A sentence, if the column's results seem to be in another unit."""
        if (huge := are_too_large(values)).any():  # In no unit is that a result.
            values = np.where(huge, np.nan, values)
        for unit, rows in self._groups(column, np.isfinite(values)):
            results = values[rows]
            found = self._judge(results[:: len(results) // _GLANCE + 1], unit)
            if found and len(results) >= _GLANCE:
                found = self._judge(results, unit)
            # One ill patient's many results are one piece of evidence.
            if found and (ids := patients()) is not None:
                each = pd.Series(values[rows]).groupby(ids[rows]).median()
                found = self._judge(each.to_numpy(), unit)
            if found:
                return f"Column '{self.rule.name}' seems to have changed its unit: {found}."
        return self._among_others(values)

    def _among_others(self, values: Floats) -> str | None:
        """A few results in another unit leave the median alone, but no patient could have them."""
        rule = self.rule
        far = np.flatnonzero((values > 0) & ((values < self.usual[0]) | (values > self.usual[1])))
        if not len(far) or np.isfinite(rule.limits).any():  # A schema's limits blank them.
            return None
        fields = self.settings.convertible(rule.heading, rule.unit)
        units = [unit for unit in _units_of(fields, rule.typical, rule.unit) if unit[3]]
        for field, _, own, _ in units:
            lowest = max(field.minimum / own, rule.at(0) / _BEYOND_ANY_PATIENT)
            far = far[(values[far] < lowest) | (values[far] > field.maximum / own)]
        for field, _, own, _ in units:
            for new, factor in field.units.items():
                converted = values[far] * factor / own
                if len(rows := far[(converted >= rule.at(1)) & (converted <= rule.at(99))]):
                    return (
                        f"Column '{rule.name}' seems to mix units: it has "
                        f"{counted(len(rows), 'result')} that would be ordinary in {new} but "
                        f"impossible in training's unit, first in data row {rows[0] + 1}."
                    )
        return None

    def _groups(self, column: Written, filled: Flags) -> Iterator[tuple[str | None, Flags]]:
        """Rows that state a unit are also judged alone, unless reading has converted them."""
        if self.rule.name in self.settings.conversions:
            yield self.rule.unit, filled
            return
        if column.stored is None and not self.rule.unit:
            for unit, cells in column.results.units.items():
                yield unit, filled & column.by_row(cells)
        yield column.unit or self.rule.written_unit or self.rule.unit, filled

    def _judge(self, values: Floats, unit: str | None) -> str | None:
        if not len(values):
            return None
        values, rule = np.sort(values), self.rule
        why = self._conversion(values, unit)
        if why is None and len(values) >= FEWEST_FAR:
            far = (values < self.usual[0]) | (values > self.usual[1])
            why = "" if far.mean() >= _MOST_FAR else None
        if why is None:
            return None
        new = f" {unit}" if unit and not rule.unit else ""
        old = f" {rule.unit}" if rule.unit else ", with no unit stated" * bool(new)
        median = np.median(values)
        return (
            f"its median is {median:.4g}{new}, and in training it was {rule.typical:.4g}{old}{why}"
        )

    def _conversion(self, values: Floats, unit: str | None) -> str | None:
        """Words for the change that explains these results best, if any does well enough."""
        ordered = values[values > 0]
        if not len(ordered) or not (training := _Training.of(self.rule)):
            return None
        quartiles = quantiles_of_sorted(ordered, [0.25, 0.5, 0.75])
        if training.quartiles is None:  # Its `median` is an upper percentile, so take ours too.
            upper = quantiles_of_sorted(values, [0.75 if self.rule.at(75) else 0.99])[0]
            quartiles = np.full(3, upper or quartiles[1])
        # Copies of one row say no more than it does.
        n = min(len(ordered), (1 + int(np.count_nonzero(np.diff(values)))) ** 2)
        as_it_stands, ratio = training.misfit(quartiles, n), quartiles[1] / training.median
        is_newly_stated = bool(unit) and not self.rule.unit
        if not is_newly_stated and as_it_stands < 3 * _KNOWN:
            return None
        if 1 / _WIDEST_BIAS < ratio < _WIDEST_BIAS and _keeps_its_steps(self.rule, ordered):
            return None
        fields = self.settings.convertible(self.rule.heading, None if is_newly_stated else unit)
        changes = list(_unannounced(unit, fields, training.median, n))
        if unit and is_newly_stated:
            changes += _announced(unit, fields, training.median)
        fits = [
            (as_it_stands / training.misfit(quartiles / (factor or ratio), n) / needs, words)
            for factor, needs, words in changes
            if factor or not 1 / _LEAST_FOLD < ratio < _LEAST_FOLD
        ]
        fit, words = max(fits, default=(0, ""))
        return words if fit >= 1 else None


def _keeps_its_steps(rule: ColumnRule, ordered: Floats) -> bool:
    """Whether results move in steps such as 1.71, and land on training's as chance would not."""
    distinct = np.unique(ordered)
    shared = {mark for mark in map(rule.at, (1, 25, 50, 75)) if mark in distinct}
    if len(shared) < 2:
        return False
    digits = max(len(np.format_float_positional(mark).partition(".")[2]) for mark in shared)
    return bool((10.0**-digits / np.diff(distinct).min()) ** len(shared) < _COINCIDENCE)


def _units_of(
    fields: list[Field], median: float, stated: str | None = None
) -> list[tuple[Field, str, float, bool]]:
    """Each unit that training may have been in, its factor, and whether the median suits it."""
    if known := [
        (field, stated, x, True) for field in fields if stated and (x := field.factor(stated))
    ]:
        return known
    units = [(field, unit, factor) for field in fields for unit, factor in field.units.items()]
    suits = [field.is_usual(median * factor) for field, _, factor in units]
    return [(*unit, own or not any(suits)) for unit, own in zip(units, suits, strict=True)]


def _named(old: str, new: str, factor: float, needs: float) -> _Change:
    return _Change(factor, needs, f", which fits a change from {old} to {new} (times {factor:.4g})")


def _unannounced(unit: str | None, fields: list[Field], median: float, n: int) -> Iterator[_Change]:
    """What may have happened to the results, whatever the column says of its unit."""
    for field, old, own, suits in _units_of(fields, median, unit):
        needs = _KNOWN if suits and n >= FEWEST_FAR else _UNLIKELY
        yield from (_named(old, new, own / x, needs) for new, x in field.units.items() if x != own)
    if not fields and n >= _FEWEST_FOR_SHAPE:
        yield from (_Change(factor, _KNOWN) for factor in _POWERS_OF_TEN)
        yield _Change(None, _UNKNOWN, ", and all its quartiles have moved alike")


def _announced(unit: str, fields: list[Field], median: float) -> Iterator[_Change]:
    """What may have happened to a column that states a unit, where training stated none."""
    if not any(field.factor(unit) for field in fields):
        yield _Change(None, _STATED_AND_UNKNOWN)
        return
    units = _units_of(fields, median)
    is_needed = not any(suits and field.factor(unit) == x for field, _, x, suits in units)
    for field, old, own, suits in units:
        if (new := field.factor(unit)) and new != own:
            needs: float = _STATED_AND_SMALL if 1 / 2 < own / new < 2 else _STATED
            needs = _STATED_AND_NEEDED if is_needed else needs
            yield _named(old, unit, own / new, needs if suits else _KNOWN)
        elif suits and is_needed:  # As from a count to a percentage.
            yield _Change(None, _STATED_AND_NEEDED, f", which suits {old}")


def refusal(changes: dict[str, str]) -> InputError:
    """Every doubtful column is named, since the way past the check is the same for all."""
    return InputError(
        " ".join(changes.values()),
        f"State {'their units' if len(changes) > 1 else 'its unit'} in {arg('units', ...)} to have "
        f"results converted. If they are right as they stand, give {arg('check_units', False)}.",
        column=next(iter(changes)),
    )
