"""What is charted, and what each chart should show while nothing changes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from labimbalance._core.labels import level_key
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring.monitor._limits import (
    FEWEST_PATIENTS,
    USUAL_VARIATION,
    Points,
    Reference,
    Tally,
    control_chart,
)
from labimbalance.scoring.monitor._rows import Watched
from labimbalance.stats import ColumnSummary, summarise_columns
from labimbalance.tables.cells.distinct import as_text
from labimbalance.tables.rules.rule import ColumnRule

_FEWEST_RESULTS = 20  # In a reference that gives an analyte its limits.
_MOST_HELD_OUT, _SELDOM = 200, 0.05
# As SDs of log odds: how far a good model's calibration is off, and how far it moves between
# periods for each SD that the analytes' means do.
_MISCALIBRATION, _OUTCOME_VARIATION = 0.05, 2.0
_ASSAY_WANDER = 0.01  # As a share of an analyte's level.
_LINES, _EWMA_LINES = ["value", "centre", "low", "high"], ["ewma", "ewma_low", "ewma_high"]


class Measure(StrEnum):
    FLAG_RATE = "flag rate"
    INCOMPLETE = "incomplete"
    NOT_SCORED = "not scored"
    PPV = "PPV"
    OBSERVED = "observed over expected"
    MEAN = "mean"
    SHARE = "share"
    MISSING = "missing"


@dataclass(frozen=True)
class Chart:
    measure: Measure
    tally: Tally
    reference: Reference
    column: str | None = None
    level: str | None = None  # A category's level, or one of three or more classes.
    value: float = math.nan  # That level, as the model's matrix has it.
    ends: tuple[float, float] = (0.0, 1.0)  # What 0 and 1 stand for.

    @property
    def title(self) -> str:
        if self.column is None:
            name = self.measure[0].upper() + self.measure[1:]
            return f"{name}: {self.level}" if self.level else name
        if self.measure == Measure.SHARE:
            return f"{self.column}: {self.level}"
        return f"{self.column}, missing" if self.measure == Measure.MISSING else self.column

    def points(self, watched: Flags, allowed: float) -> Points:
        """In the units that users see."""
        with np.errstate(divide="ignore", invalid="ignore"):
            points = control_chart(self.tally, self.reference, watched, allowed)
        ewma_centre, (low, high) = points.pop("ewma_centre"), self.ends
        if self.measure == Measure.OBSERVED:
            points |= {name: points[name] / points["centre"] for name in _LINES}
            points |= {name: points[name] / ewma_centre for name in _EWMA_LINES}
        elif self.measure == Measure.MEAN:
            points |= {name: low + (high - low) * points[name] for name in _LINES + _EWMA_LINES}
            points["count"] = np.full(len(watched), np.nan)
        return points


@dataclass(frozen=True)
class Charting:
    data: Watched
    baseline: Flags | None
    variation: float

    def reference_columns(self) -> dict[str, ColumnSummary]:
        data = self.data
        if self.baseline is None:
            return data.model.reference
        kept = np.append(self.baseline, False)[data.periods.codes] & data.rows.has_enough
        patients = None if data.patients is None else data.patients[kept]
        return summarise_columns(data.model.reader.columns.decode(data.rows.values[kept]), patients)

    def of_calls(self) -> Iterator[Chart]:
        calls, model = self.data.calls, self.data.model
        unknown = Reference(math.nan, 0, self.variation, learns=True)
        for code in self.data.flagged_classes:
            flagged, stated = _among(calls.is_scored, calls.codes == code), _stated_flag_rate(model)
            start = unknown._replace(centre=stated[0], size=stated[1])
            yield replace(self._chart(Measure.FLAG_RATE, flagged, start), level=self._class(code))
        # Training gives no figure for these, but most rows should get a call from the start.
        seldom = unknown._replace(centre=_SELDOM, size=FEWEST_PATIENTS)
        lacking = max([_SELDOM, *(model.reference[name].missing for name in model.required)])
        incomplete = _among(calls.is_scored, calls.is_incomplete)
        yield self._chart(Measure.INCOMPLETE, incomplete, seldom._replace(centre=lacking))
        yield self._chart(Measure.NOT_SCORED, (~calls.is_scored).astype(float), seldom)

    def of_outcomes(self) -> Iterator[Chart]:
        """Rows with an outcome are set against their own risks, whichever rows those are."""
        data = self.data
        known = data.calls.is_scored & (data.labels >= 0)
        for code in data.flagged_classes if known.any() else ():
            flagged = known & (data.calls.codes == code)
            cases = data.model.provenance.reference_counts[code]
            for measure, rows in {Measure.PPV: flagged, Measure.OBSERVED: known}.items():
                expected = self._tally(_among(rows, data.risk_of(code))).mean.clip(1e-9, 1 - 1e-9)
                spread = expected * (1 - expected)
                # Some of training's cases, taken as half, tell of the risks of rows like these.
                size = 1 / spread / (2 / max(cases, 1) + _MISCALIBRATION**2)
                variation = _OUTCOME_VARIATION * self.variation * np.sqrt(spread)
                tally = self._tally(_among(rows, data.labels == code))
                yield Chart(
                    measure, tally, Reference(expected, size, variation), None, self._class(code)
                )

    def of_columns(self, summaries: dict[str, ColumnSummary]) -> Iterator[Chart]:
        for position, rule in enumerate(self.data.model.reader.rules):
            values, summary = self.data.results(position), summaries[rule.name]
            size = _effective_rows(self.data.model, summary)
            of_results = Reference(math.nan, size * (1 - summary.missing), self.variation)
            if summary.filled >= _FEWEST_RESULTS:
                charts = self._of_levels if summary.shares else self._of_mean
                for chart in charts(rule, values, summary, of_results):
                    yield replace(chart, column=rule.name)
            missing = _among(self.data.rows.has_enough, np.isnan(values))
            start = Reference(summary.missing, size, self.variation)
            yield replace(self._chart(Measure.MISSING, missing, start), column=rule.name)

    def _of_mean(
        self, rule: ColumnRule, values: Floats, summary: ColumnSummary, start: Reference
    ) -> Iterator[Chart]:
        """A median of rounded results moves in jumps, so the chart is of a winsorised mean."""
        low, high = summary.percentiles[10], summary.percentiles[90]
        if low == high:  # The summary only shows that under a fifth of the results differ.
            others = _among(~np.isnan(values), values != low)
            start = Reference(0.1, 2 * FEWEST_PATIENTS, self.variation, learns=True)
            yield replace(self._chart(Measure.SHARE, others, start), level=f"not {low:g}")
            return
        mean, sd = summary.winsorised
        centre, spread = (mean - low) / (high - low), (sd / (high - low)) ** 2
        start = start._replace(centre=centre, dispersion=min(spread / (centre - centre**2), 1))
        # Assays wander by a share of their level, which is little beside a wide spread of patients.
        wander = _ASSAY_WANDER * abs(summary.centre) / summary.spread / USUAL_VARIATION
        start = start._replace(variation=self.variation * min(max(wander, 0.5), 1))
        held = (values.clip(low, high) - low) / (high - low)
        yield replace(self._chart(Measure.MEAN, held, start), ends=(low, high))

    def _of_levels(
        self, rule: ColumnRule, values: Floats, summary: ColumnSummary, start: Reference
    ) -> Iterator[Chart]:
        """A rare level has no chart, since its label could name a patient."""
        shares = summary.shares
        common = [level for level in shares if shares[level] * summary.filled >= FEWEST_PATIENTS]
        places = {level_key(level): place for place, level in enumerate(rule.levels)}
        is_pair = len(shares) == 2 and (len(rule.levels) == 2 or rule.flag)
        for level in common[-1:] if is_pair else common:
            value = places[level_key(level)] if places else float(level)
            has_it = _among(~np.isnan(values), values == value)
            chart = self._chart(Measure.SHARE, has_it, start._replace(centre=shares[level]))
            yield replace(chart, level=as_text(level), value=value)

    def _chart(self, measure: Measure, values: Floats, from_training: Reference) -> Chart:
        tally = self._tally(values)
        if self.baseline is None:
            return Chart(measure, tally, from_training)
        return Chart(measure, tally, tally.pooled(self.baseline, float(from_training.variation)))

    def _tally(self, values: Floats) -> Tally:
        periods = self.data.periods
        return Tally.of(values, periods.codes, self.data.patients, len(periods.labels))

    def _class(self, code: int) -> str | None:
        return None if self.data.model.positive_label else self.data.model.classes[code]


def _among(rows: Flags, values: Flags | Floats) -> Floats:
    return np.where(rows, values, np.nan)


def _effective_rows(model: ModelRecord, summary: ColumnSummary) -> float:
    """Kish's number, were each patient's count of rows geometric: only its mean is known."""
    rows = max(sum(model.provenance.reference_counts), summary.patients)
    return rows / (2 * rows / max(summary.patients, 1) - 1)


def _stated_flag_rate(model: ModelRecord) -> tuple[float, float]:
    """In held-out rows, and how many rows that is worth: few, as other fits scored those rows."""
    if (counts := model.calibrator.counts_at_cutoff) is None:
        return math.nan, 0
    fewest = min(model.provenance.reference_counts)
    return sum(counts[:2]) / sum(counts), 1 / (1 / _MOST_HELD_OUT + 1 / fewest)
