"""Reading a new export's results by training's rules, and summarising them."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, counted
from labimbalance.tables.cells.sources import Source
from labimbalance.tables.cells.units import same_unit
from labimbalance.tables.cells.written import Written
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._history import History
from labimbalance.tables.reshape._measurements import numbers_series, summarise_all, words_series
from labimbalance.tables.reshape._moments import Moments
from labimbalance.tables.reshape._summaries import SUMMARIES
from labimbalance.tables.reshape._tests import Values
from labimbalance.tables.reshape.again._finding import Finder, Found
from labimbalance.tables.reshape.derivations import unit_of_time
from labimbalance.tables.reshape.parts.quantities import TIMES_APART
from labimbalance.tables.rules.apply import Remark, apply_rules
from labimbalance.tables.rules.pivot import Measurement
from labimbalance.tables.rules.rule import ColumnRule


class Numbers(NamedTuple):
    """A measurement's results in training's unit, and their rows of the export."""

    rule: ColumnRule
    rows: np.ndarray
    values: np.ndarray


def new_columns(
    finder: Finder, moments: Moments, rows: np.ndarray
) -> tuple[dict[str, tuple[Source, str]], dict[str, Numbers]]:
    """Each column and its unit. A test that these rows lack gives missing values."""
    results = {}
    plan, values = finder.plan, Values(finder.export, finder.plan, rows)
    found, series, held = finder.find(plan.measurements, rows, values), [], {}
    for measurement in plan.measurements:
        if (rule := measurement.rule) is None:
            continue
        name, groups = measurement.name, found[measurement.name]
        keep = [summary for made_from, summary in plan.columns.values() if made_from == name]
        places = np.concatenate([rows[:0], *(group.places for group in groups)])
        order = np.argsort(places, kind="stable")  # The file's order may matter.
        if rule.kind == "number":
            numbers = _numbers(finder, measurement, rule, groups, values)[order]
            source, (own, kept) = (
                pd.Series(numbers),
                numbers_series(name, places[order], numbers, keep),
            )
            if len(kept):
                results[name] = Numbers(rule, rows[own.rows], own.ranking.ranks)
        else:
            source, settings = values.typed(name, places[order]), finder.export.settings
            own, kept = words_series(rule, places[order], Written(source), settings, keep)
        series.append(own)
        held[name] = source, np.append(kept, -1), rule.unit
    if absent := [name for name in held if not found[name]]:
        shown = ", ".join(map(repr, absent[:5])) + " and others" * (len(absent) > 5)
        finder.notes.append(
            f"No row had a result in time for {counted(len(absent), 'test')}: {shown}."
        )
    matching = moments.matching
    history = History(matching.results.take(rows), matching.periods, plan.file_order)
    summarised, notes = summarise_all(history, series)
    finder.notes += notes
    by_name, columns = dict(zip(held, summarised, strict=True)), {}
    for name, (made_from, made_by) in plan.columns.items():
        (source, kept, unit), summary = held[made_from], SUMMARIES[made_by]
        made = by_name[made_from].columns[made_by]
        column: Source = taken(source, kept[made]) if summary.kind == "result" else pd.Series(made)
        columns[name] = column, summary.in_unit(unit, unit_of_time(plan))
    return columns, results


def _numbers(
    finder: Finder, measurement: Measurement, rule: ColumnRule, groups: list[Found], values: Values
) -> np.ndarray:
    """In the order of the groups, and in training's unit."""
    numbers, learned = [np.empty(0)], [*filter(None, measurement.units)]
    is_usual = [any(same_unit(str(group.unit), unit) for unit in learned) for group in groups]
    for group, is_as_trained in zip(groups, is_usual, strict=True):
        # Beside training's unit, one that does not fit is another quantity, as it would have been.
        may_be_other = any(is_usual) and not is_as_trained and group.unit != ""
        try:
            factor = _factor(finder, measurement, rule, group, is_alone=len(groups) == 1)
        except InputError:
            if not may_be_other:
                raise
            factor = np.nan
        conversions = {} if factor is None else {rule.name: factor}
        settings = replace(finder.export.settings, conversions=conversions)
        read = next(apply_rules([rule], [Written(values.cells(group.places))], settings))
        if may_be_other and not _are_like_training(read.reported, rule):
            finder.notes.append(
                f"Results of '{group.test}' in {group.unit} were taken for another quantity, and "
                "not used."
            )
            numbers.append(np.full(len(group.places), np.nan))
            continue
        if n_odd := int((read.remarks > Remark.EMPTY).sum()):
            finder.notes.append(
                f"Not used, as unreadable or impossible: {counted(n_odd, 'result')} of "
                f"'{group.test}'."
            )
        numbers.append(read.values)
    return np.concatenate(numbers)


def _are_like_training(numbers: np.ndarray, rule: ColumnRule) -> bool:
    if not len(numbers := numbers[~np.isnan(numbers)]):
        return False
    low, high = rule.at(1) / TIMES_APART, rule.at(99) * TIMES_APART
    return not low > 0 or bool(low <= np.median(numbers) <= high)


def _factor(
    finder: Finder, measurement: Measurement, rule: ColumnRule, group: Found, is_alone: bool
) -> float | None:
    """None where no unit is stated, so that the results are read as training's were."""
    if not isinstance(group.unit, str):
        return group.unit
    if not (unit := measurement.units.get(group.unit, group.unit)) or not rule.is_measured:
        return None
    if not rule.unit and is_alone and not finder.site.units:
        with suppress(InputError):
            return finder.site.factor(group.test, unit, rule)
        return 1.0  # Nothing says that it differs from training's.
    return finder.site.factor(group.test, unit, rule)
