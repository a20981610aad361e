"""What a final model holds. Scoring and evaluation are functions of this."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import pandas as pd

from labimbalance.formulas import Formula
from labimbalance.models.readable.base import ReadableModel
from labimbalance.pipeline import (
    Calibrator,
    CutoffRule,
    RecipePipeline,
    columns_used,
    readable_model,
)
from labimbalance.pipeline.completeness import Completeness
from labimbalance.scoring._derived import DerivingReader
from labimbalance.scoring._rows import RowReader
from labimbalance.scoring._stated import cutoff_cautions
from labimbalance.stats import ColumnSummary
from labimbalance.study.analysis import FIGURES
from labimbalance.tables.cohort.reading_rules import ReadingRules


@dataclass(frozen=True)
class Update:
    """One step from a model to the next: a recalibration, or a new cut-off."""

    change: str
    parent: str  # The fingerprint of the model that was changed.
    day: date
    tested_in: str  # Where the new model's figures come from.
    data_fingerprint: str | None = None  # None if the change needed no data.
    class_counts: tuple[int, ...] = ()
    cautions: tuple[str, ...] = ()
    is_recalibration: bool = False  # Then the model's risks and reference come from its rows.


@dataclass(frozen=True)
class Provenance:
    """What a model was made from."""

    rows: int
    class_counts: tuple[int, ...]
    simulated: bool
    splits: str
    seed: int
    day: date
    versions: dict[str, str]
    cautions: tuple[str, ...]
    data_fingerprint: str | None  # None in a model from 0.2.0.
    practice: dict[str, str]  # The formulas of the rules that its study compared it with.
    updates: tuple[Update, ...] = ()

    @property
    def recalibration(self) -> Update | None:
        """The latest one."""
        return next((x for x in reversed(self.updates) if x.is_recalibration), None)

    @property
    def reference_counts(self) -> tuple[int, ...]:
        """The class counts behind the risks and the reference: training's or a recalibration's."""
        return (self.recalibration or self).class_counts


@dataclass(frozen=True, repr=False, eq=False)
class ModelRecord:
    recipe: str
    classes: tuple[str, ...]
    columns: tuple[str, ...]
    settings: dict[str, Any]
    cutoff_rule: CutoffRule
    equivocal_rule: CutoffRule | None
    held_out: dict[str, float]
    provenance: Provenance
    rules: ReadingRules
    reference: dict[str, ColumnSummary]
    pipeline: RecipePipeline
    calibrator: Calibrator
    takes_gaps: bool  # Otherwise a gap takes its column's typical value.
    #: The predictors that are worked out from `columns`, before the pipeline sees them.
    derived: dict[str, Formula] = field(default_factory=dict)
    completeness: Completeness = field(default_factory=Completeness)

    @property
    def outcome(self) -> str:
        """The name of the column that the model predicts."""
        return self.rules.outcome.name

    @property
    def positive_label(self) -> str | None:
        """The label whose risk is given; None with three or more classes."""
        return self.classes[1] if len(self.classes) == 2 else None

    @property
    def cutoff(self) -> float | None:
        """A risk at or above this is called positive."""
        return self.calibrator.cutoff

    @property
    def equivocal_from(self) -> float | None:
        """A risk from here up to the cut-off is called Equivocal."""
        return self.calibrator.equivocal_from

    @property
    def required(self) -> tuple[str, ...]:
        """A row that lacks any of these results is called Incomplete."""
        return self.completeness.required

    @property
    def parent(self) -> str | None:
        """The fingerprint of the model that `recalibrate` or `with_cutoff` made this one from."""
        return self.provenance.updates[-1].parent if self.provenance.updates else None

    @property
    def cautions(self) -> list[str]:
        """What a user of this model should know."""
        with_data = [update for update in self.provenance.updates if update.data_fingerprint]
        return [
            *self.provenance.cautions,
            *(with_data[-1].cautions if with_data else ()),
            *cutoff_cautions(self.calibrator, self.cutoff_rule),
        ]

    @property
    def performance(self) -> pd.DataFrame:
        """Cross-validated figures, from its study or its last update, with their 95% CIs.

        Figures of calls apply this model's own cut-off to the held-out risks, so they can differ
        from `Study.summary`. The AUC of the best of several recipes is optimism-corrected.
        """
        return metric_table(self.held_out)

    @property
    def readable(self) -> ReadableModel | None:
        """The equation or points score, with this model's risks; None for any other recipe."""
        return readable_model(self.pipeline, self.calibrator, self.classes)

    @cached_property
    def reader(self) -> RowReader:
        """Internal: reads new rows by the model's rules."""
        spare = set(self.required).difference(*(x.columns for x in self.derived.values()))
        if spare:
            spare -= {*columns_used(self.pipeline, [rule.name for rule in self.rules.columns])}
        if self.derived:
            return DerivingReader(self.rules, self.columns, self.derived, spare)
        return RowReader(self.rules, self.columns, spare)


def metric_table(figures: dict[str, float]) -> pd.DataFrame:
    names = pd.Index([name for name in FIGURES if name in figures], name="metric")
    rows = [[figures[name + end] for end in ("", "_low", "_high")] for name in names]
    return pd.DataFrame(rows, names, ["estimate", "low", "high"], float)
