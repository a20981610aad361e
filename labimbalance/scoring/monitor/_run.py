"""Monitoring a model over the periods of a new table."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date as Day
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError, arg, counted, must_be
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable, PatientId
from labimbalance.scoring._scores import scores_of
from labimbalance.scoring.monitor._alarms import Alarming
from labimbalance.scoring.monitor._charts import Chart, Charting, Measure
from labimbalance.scoring.monitor._limits import (
    FALSE_ALARMS,
    FEWEST_PATIENTS,
    USUAL_VARIATION,
    Points,
)
from labimbalance.scoring.monitor._periods import Baseline, Every, read_periods
from labimbalance.scoring.monitor._rows import Watched
from labimbalance.tables.cohort.outcome import REASONS, Status

_FEWEST_IN_BASELINE = 50
_FOR_OUTPUTS = 1 / 3  # Of the false alarms, so that many analytes do not blunt those few charts.
_STEPS = 5  # Across an analyte's usual range, since its effect may be U-shaped.


@dataclass(frozen=True, repr=False, eq=False)
class MonitoringRecord:
    model: ModelRecord
    table: pd.DataFrame
    alarms: pd.DataFrame
    charts: pd.DataFrame
    every: str
    baseline: tuple[str, ...]
    variation: float
    rows_left_out: int
    cautions: list[str]
    source: str | None
    simulated: bool
    day: Day

    @property
    def in_alarm(self) -> bool:
        """Whether any alarm is current, which is to say that no later period has cleared it."""
        return bool(self.alarms["current"].any())


def monitor(
    model: ModelRecord,
    table: NewTable,
    date: str,
    every: Every | None = None,
    baseline: Baseline | None = None,
    variation: float = USUAL_VARIATION,
    outcome: str | None = None,
    patient_id: PatientId = None,
    dayfirst: bool | None = None,
) -> MonitoringRecord:
    """See `FinalModel.monitor`."""
    if isinstance(variation, bool) or not isinstance(variation, Real) or not 0 <= variation <= 1:
        raise must_be("variation", "a number from 0 to 1", variation)
    periods = read_periods(table, date, every, dayfirst)
    chosen = None if baseline is None else periods.chosen(baseline)
    data = Watched.read(model, table, periods, outcome, patient_id)
    watched = np.ones(len(periods.labels), bool)
    if chosen is not None:
        _check_baseline(data, chosen)
        watched[: chosen.argmax()] = False
    charting = Charting(data, chosen, variation)
    summaries = charting.reference_columns()
    outputs = [*charting.of_calls(), *charting.of_outcomes()]
    inputs = list(charting.of_columns(summaries))
    charts = outputs + inputs
    alarming = Alarming(data, summaries, charts)
    allowed = FALSE_ALARMS * _false_alarm_shares(model, outputs, inputs)
    points = [chart.points(watched, x) for chart, x in zip(charts, allowed, strict=True)]
    for chart, each in zip(charts, points, strict=True):
        other_unit = alarming.in_other_unit(chart) & watched
        each["alarm"] = each["beyond"] | each["ewma_beyond"] | other_unit
    alarms = alarming.table(points)
    by_period = _by_period(data, charts, alarms)
    charted = {chart.column for chart in charts if chart.measure != Measure.MISSING}
    return MonitoringRecord(
        model,
        by_period,
        alarms,
        _long_table(charts, points, periods.labels),
        periods.every,
        () if chosen is None else tuple(periods.labels[chosen]),
        variation,
        int((periods.codes < 0).sum()),
        [
            *table.raw.origin.notes,
            *periods.cautions,
            *_cautions(data, by_period, charted, patient_id),
        ],
        table.raw.name,
        table.raw.simulated,
        Day.today(),
    )


def _false_alarm_shares(model: ModelRecord, outputs: list[Chart], inputs: list[Chart]) -> Floats:
    """Half of the columns' part goes to analytes by how far each moves a typical patient's score.

    The rows being judged have no say in that, so Bonferroni's bound still holds.
    """
    trials = np.tile([rule.typical for rule in model.reader.rules], (len(inputs), _STEPS, 1))
    for trial, chart in zip(trials, inputs, strict=True):
        if chart.measure == Measure.MEAN:
            trial[:, model.columns.index(str(chart.column))] = np.linspace(*chart.ends, _STEPS)
    scores = scores_of(model, np.concatenate(trials)).reshape(len(inputs), _STEPS, -1)
    swings = np.ptp(scores, axis=1).sum(axis=1).round(9)
    weights = 1 + swings / (swings.mean() or 1)
    of_outputs = np.full(len(outputs), _FOR_OUTPUTS / len(outputs))
    return np.append(of_outputs, (1 - _FOR_OUTPUTS) * weights / weights.sum())


def _check_baseline(data: Watched, chosen: Flags) -> None:
    rows = np.flatnonzero(np.append(chosen, False)[data.periods.codes] & data.rows.has_enough)
    count = len(rows if data.patients is None else np.unique(data.patients[rows]))
    if count < _FEWEST_IN_BASELINE:
        raise InputError(
            f"The {arg('baseline')} has scores for {counted(count, 'patient')}, and needs "
            f"{_FEWEST_IN_BASELINE}.",
            "Give more periods.",
        )


def _long_table(charts: list[Chart], points: list[Points], labels: pd.Index) -> pd.DataFrame:
    about = [(chart.title, chart.measure.value, chart.column) for chart in charts]
    names = pd.DataFrame(about, columns=["chart", "measure", "column"], dtype=TEXT)
    names = names.merge(labels.to_frame(index=False), how="cross")
    return names.assign(**{name: np.concatenate([x[name] for x in points]) for name in points[0]})


def _by_period(data: Watched, charts: list[Chart], alarms: pd.DataFrame) -> pd.DataFrame:
    periods, by_measure = data.periods, {chart.measure: chart.tally for chart in charts}
    everyone = by_measure[Measure.NOT_SCORED]
    found: dict[str, Any] = {"rows": everyone.rows.astype(int)}
    found["patients"] = everyone.patients.astype(int)
    found["alarm"] = periods.labels.isin(alarms["period"])
    found["reason"] = alarms.groupby("period")["chart"].agg("; ".join).reindex(periods.labels)
    found["reason"] = pd.array(found["reason"].fillna(""), dtype=TEXT)
    if periods.spans is not None:
        found["start"] = periods.spans.start_time
    for chart in charts:
        if chart.column is None:
            end = f" {chart.level}" if chart.level else ""
            found |= {name + end: figures for name, figures in _figures(chart).items()}
    if Measure.OBSERVED not in by_measure:
        found["outcomes"] = 0
        blank = ("ppv", "observed", "expected", "observed_over_expected")
        found |= dict.fromkeys(blank if data.model.positive_label else (), np.nan)
    else:
        found["outcomes"] = by_measure[Measure.OBSERVED].rows.astype(int)
    missing = {
        chart.column: chart.tally.mean for chart in charts if chart.measure == Measure.MISSING
    }
    for position, rule in enumerate(data.model.reader.rules):
        if rule.is_measured:
            medians = pd.Series(data.results(position)).groupby(periods.codes).median()
            found[f"{rule.name} median"] = medians.reindex(range(len(periods.labels))).to_numpy()
        found[f"{rule.name} missing"] = missing[rule.name]
    return pd.DataFrame(found, periods.labels)


def _figures(chart: Chart) -> dict[str, Any]:
    tally = chart.tally
    if chart.measure == Measure.OBSERVED:
        return {
            "observed": tally.total.astype(int),
            "expected": np.nan_to_num(chart.reference.centre * tally.rows),
            "observed_over_expected": tally.mean / chart.reference.centre,
        }
    counts = {"flagged": tally.total.astype(int)} if chart.measure == Measure.FLAG_RATE else {}
    return counts | {chart.measure.lower().replace(" ", "_"): tally.mean}


def _cautions(
    data: Watched, table: pd.DataFrame, charted: set[str | None], patient_id: PatientId
) -> Iterator[str]:
    model = data.model
    if few := int(table["patients"].between(1, FEWEST_PATIENTS - 1).sum()):
        yield (
            f"With under {FEWEST_PATIENTS} patients, {counted(few, data.periods.every)} could not "
            "be judged."
        )
    if not table["rows"].iloc[:-1].all():
        empty = table.index[table["rows"] == 0]
        yield f"There are no rows for {', '.join(empty[:6])}{', ...' if len(empty) > 6 else '.'}"
    if unwatched := [name for name in model.columns if name not in charted]:
        yield f"The reference has too few results to give limits for {', '.join(unwatched)}."
    if data.left_out.get(REASONS[Status.UNRECOGNISED]):
        yield f"Some labels of {model.outcome!r} were not recognised, and count as no outcome yet."
    if data.patients is None and model.rules.patient_id and patient_id is None:
        yield (
            f"The table has no '{model.rules.patient_id}', so each row counted as a different "
            "patient. If patients repeat, the limits are too narrow."
        )
