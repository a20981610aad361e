"""The one model that a report is about."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from labimbalance.errors import InputError
from labimbalance.report._names import ColumnNames
from labimbalance.scoring import ModelRecord, at_final_cutoff
from labimbalance.study import analysis
from labimbalance.study.privacy import is_small
from labimbalance.study.record import StudyRecord, remembered

_OF_RANKS = ("auc", "average_precision")


@remembered
def simpler_models(study: StudyRecord) -> pd.DataFrame | None:
    try:
        return analysis.simplicity(study)
    except InputError:
        return None


def recommended_recipe(study: StudyRecord) -> str | None:
    """The simplest recipe that is nearly as good as the best; None if none beats chance."""
    if not analysis.beats_chance(study):
        return None
    table = simpler_models(study)
    return analysis.best_recipe(study) if table is None else str(table["recommended"].idxmax())


@dataclass(frozen=True)
class Subject:
    study: StudyRecord
    model: ModelRecord | None = None  # Fitted on all rows. By default, the recommended recipe's.
    fingerprint: str | None = None
    labels: dict[str, str] = field(default_factory=dict)  # The lab's names for its columns.

    @cached_property
    def name(self) -> str | None:
        """Its recipe. With no signal it is the best, and None if every recipe failed."""
        if self.model is not None:
            return self.model.recipe
        return recommended_recipe(self.study) or analysis.best_recipe(self.study)

    @cached_property
    def as_used(self) -> StudyRecord:
        """The study at the final model's cut-off, for everything that is said of its calls."""
        if self.model is None:
            return self.study
        return at_final_cutoff(self.study, self.model.recipe, self.model.calibrator)

    @property
    def has_signal(self) -> bool:
        return analysis.beats_chance(self.study)

    @property
    def is_recommended(self) -> bool:
        return self.has_signal and self.name == recommended_recipe(self.study)

    @property
    def is_corrected(self) -> bool:
        """Whether its AUC has had the optimism of picking the best taken off."""
        return len(self.study.completed) > 1 and self.name == analysis.best_recipe(self.study)

    @cached_property
    def names(self) -> ColumnNames:
        return ColumnNames(self.study.cohort, self.labels)

    @cached_property
    def leaks(self) -> list[str]:
        cohort = self.study.cohort
        return [name for name in cohort.giveaways if name in cohort.predictors]

    @cached_property
    def figures(self) -> dict[str, float]:
        """Those held-out figures that describe the final model, with `_low` and `_high`."""
        found = self.pooled | (self.model.held_out if self.model else {})
        if not self.study.protocol.calibrated:  # The study's calls and risks were not this model's.
            return {key: value for key, value in found.items() if key.startswith(_OF_RANKS)}
        return found

    @property
    def has_own_calls(self) -> bool:
        """With tied scores, a final model states the figures at its own cut-off."""
        metrics = [name for name in ("sensitivity", "specificity") if name in self.figures]
        return any(self.figures[name] != self.pooled[name] for name in metrics)

    @cached_property
    def pooled(self) -> dict[str, float]:
        """The study's figures for its recipe."""
        if self.name is None:
            return {}
        found = analysis.figures_of(self.as_used, self.name)
        if self.is_corrected:
            corrected = analysis.winner(self.study).iloc[0]
            found |= {key: corrected[key] for key in ("auc", "auc_low", "auc_high")}
        return found

    @property
    def has_few_incomplete(self) -> bool:
        held = analysis.held_out(self.study, self.name)
        return bool(is_small(held.count_patients(held.incomplete)))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Against the lab's rules, and then the baselines."""
        baselines = analysis.against_baselines(self.as_used, self.name).assign(is_rule=False)
        if not self.study.practice:
            return baselines
        rules = analysis.against_practice(self.as_used, self.name).assign(is_rule=True)
        return pd.concat([rules, baselines]) if len(baselines) else rules

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        return analysis.subgroups(self.as_used, self.name)

    @property
    def weakest_subgroup(self) -> dict[Any, Any] | None:
        """By sensitivity; or by AUC, if no cut-off was tested."""
        metric = "sensitivity" if "sensitivity" in self.figures else "auc"
        judged = self.subgroups.dropna(subset=metric).sort_values([metric, "positives"])
        judged["is_clearly_lower"] = judged[f"{metric}_high"] < self.pooled[metric]
        return judged.iloc[0].to_dict() if len(judged) else None
