"""From points beyond their limits to alarms: what moved, and how many calls that changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._scores import calls_of, risks_of
from labimbalance.scoring._unit_changes import UnitCheck
from labimbalance.scoring.monitor._charts import Chart, Measure
from labimbalance.scoring.monitor._limits import Points
from labimbalance.scoring.monitor._rows import Watched
from labimbalance.stats import ColumnSummary, summarise_columns
from labimbalance.tables.cells.written import Written

_TYPES: dict[str, Any] = {
    **{"period": TEXT, "chart": TEXT, "measure": TEXT, "column": TEXT, "rule": TEXT},
    **{"direction": TEXT, "value": float, "reference": float, "bias": float},
    **{"calls_changed": "Int64", "extra_flags": "Int64", "unit": TEXT, "current": bool},
}
_ENOUGH_TO_CLEAR = 0.75  # Of a usual period's rows.


@dataclass(frozen=True)
class Alarming:
    data: Watched
    summaries: dict[str, ColumnSummary]
    charts: list[Chart]

    def table(self, points: list[Points]) -> pd.DataFrame:
        """In time order. In a period the model's output leads, then what changes most calls."""
        found = [x for pair in zip(self.charts, points, strict=True) for x in self._of_chart(*pair)]
        found.sort(key=lambda x: (x["place"], bool(x["column"]), -x.get("calls_changed", 0)))
        return pd.DataFrame(found, columns=list(_TYPES)).astype(_TYPES)

    def in_other_unit(self, chart: Chart) -> Flags:
        """The periods in which some results state a unit that the model refuses.

        That is an alarm on one of the column's charts: its mean's, if it has one.
        """
        found = np.zeros(len(self.data.periods.labels) + 1, bool)  # The last is for no period.
        if chart is self._leading.get(chart.column):
            for rows in self.data.other_units.get(chart.column or "", {}).values():
                found[self.data.periods.codes[rows & self.data.rows.has_enough]] = True
        return found[:-1]

    @cached_property
    def _leading(self) -> dict[str | None, Chart]:
        return {chart.column: chart for chart in reversed(self.charts)}

    @cached_property
    def _scored_in(self) -> dict[Any, Positions]:
        codes = np.where(self.data.rows.has_enough, self.data.periods.codes, -1)
        return pd.Series(codes).groupby(codes).indices

    def _of_chart(self, chart: Chart, points: Points) -> Iterator[dict[str, Any]]:
        places = np.flatnonzero(points["alarm"])
        if not len(places):
            return
        # A period that has only begun, or whose outcomes have yet to arrive, clears nothing.
        sizes = np.maximum(chart.tally.rows, points["alarm"])
        since = sizes.sum() - sizes.cumsum()
        is_current = since < _ENOUGH_TO_CLEAR * np.median(sizes[sizes > 0])
        other_unit = self.in_other_unit(chart)
        for place in places:
            point = {name: figures[place] for name, figures in points.items()}
            rule = "Levey-Jennings" if point["beyond"] else "EWMA"
            alarm = {
                "place": place,
                "period": self.data.periods.labels[place],
                "chart": chart.title,
                "measure": chart.measure.value,
                "column": chart.column,
                "rule": "stated unit" if other_unit[place] else rule,
                "direction": "higher" if point["value"] > point["centre"] else "lower",
                "value": point["value"],
                "reference": point["centre"],
                "current": is_current[place],
            }
            if chart.column:
                rows, position = self._scored_in[place], self._positions[chart.column]
                if chart.measure == Measure.MEAN or other_unit[place]:
                    alarm |= self._of_shift(chart.column, position, rows)
                else:
                    excess = (point["value"] - point["centre"]) * point["rows"]
                    alarm |= self._of_share(chart, position, rows, excess)
            yield alarm

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {rule.name: place for place, rule in enumerate(self.data.model.reader.rules)}

    def _of_shift(self, name: str, position: int, rows: Positions) -> dict[str, Any]:
        """The period is scored again, with its results brought back to the reference's level."""
        stated = {unit: x[rows] for unit, x in self.data.other_units.get(name, {}).items()}
        if stated := {unit: x for unit, x in stated.items() if x.any()}:
            rows = rows[np.any(list(stated.values()), axis=0)]
        rows = rows[~np.isnan(self.data.rows.values[rows, position])]
        values = self.data.rows.values[rows, position]
        old = (self.data.model.reference if stated else self.summaries)[name]
        unit = self._unit_words(position, values, list(stated))
        if not (len(values) and old.percentiles):
            return {"unit": unit}
        centre = summarise_columns(pd.DataFrame({name: values}))[name].centre
        centre = values.mean() if math.isnan(centre) else centre
        is_proportional = old.percentiles[10] >= 0 and min(centre, old.centre) > 0
        restored = values * old.centre / centre if is_proportional else values + old.centre - centre
        found = {
            "value": np.median(values),
            "reference": old.percentiles[50],
            "bias": centre / old.centre - 1 if is_proportional else math.nan,
            "unit": unit,
        }
        if len(values) > 1 and not np.ptp(values):  # One value for everyone cannot be undone.
            return found
        changed, gained = self._effect(rows, position, restored)
        return found | {"calls_changed": changed, "extra_flags": -gained}

    def _unit_words(self, position: int, values: Floats, stated: list[str]) -> str | None:
        rule = self.data.model.reader.rules[position]
        if stated:
            learned = (
                f", but the model learned {rule.unit}" if rule.unit else ", as well as another"
            )
            return f"Results state the unit {' and '.join(stated)}{learned}."
        check = UnitCheck(rule, self.data.table.settings, (-math.inf, math.inf))
        if check.change_in(Written(pd.Series(values)), values, lambda: None):
            return "A change of unit would explain this."
        return None

    def _of_share(
        self, chart: Chart, position: int, rows: Positions, excess: float
    ) -> dict[str, Any]:
        """Which rows are the `excess` ones is unknown, so each gets the change's mean effect."""
        values = self.data.rows.values[rows, position]
        rule = self.data.model.reader.rules[position]
        has_it = np.isnan(values) if chart.measure == Measure.MISSING else values == chart.value
        if chart.measure == Measure.SHARE and math.isnan(chart.value):
            has_it = (values != rule.typical) & ~np.isnan(values)
        others = ~has_it & ~np.isnan(values)
        if others.any() and (chart.measure == Measure.MISSING or not math.isnan(chart.value)):
            rows, swapped, sign = rows[others], np.full(others.sum(), chart.value), 1
        elif has_it.any() and chart.value != rule.typical:
            rows, swapped, sign = rows[has_it], self._usual(position, has_it.sum()), -1
        else:
            return {}
        changed, gained = np.divide(self._effect(rows, position, swapped), len(rows))
        if chart.measure == Measure.MISSING and sign < 0:
            gained = math.nan  # Results that were never measured cannot say.
        return {
            "calls_changed": round(changed * abs(excess)),
            "extra_flags": np.round(sign * gained * excess),
        }

    def _usual(self, position: int, count: int) -> Floats:
        return np.full(count, self.data.model.reader.rules[position].typical)

    def _effect(self, rows: Positions, position: int, values: Floats) -> tuple[int, float]:
        """With other values in one column: the calls that change, and the net flags gained."""
        data, model = self.data, self.data.model
        part = NewRows(**{x.name: getattr(data.rows, x.name)[rows] for x in fields(NewRows)})
        part.values[:, position] = values
        calls, before = calls_of(model, part, risks_of(model, part)), data.calls.codes[rows]
        gained = calls.is_positive.sum() - (before == 1).sum() if model.positive_label else math.nan
        return int((calls.codes != before).sum()), gained
