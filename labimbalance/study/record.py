"""What a study recorded. Every analysis is a function of this."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import pandas as pd
from numpy.typing import NDArray

from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance.formulas import PracticeRule
from labimbalance.pipeline import Calibrator, Candidate, Recipe, RecipePipeline, Stages
from labimbalance.pipeline.completeness import Completeness
from labimbalance.study.overview import Overview
from labimbalance.study.probes import Probes, SavedProbes
from labimbalance.study.protocol import Protocol
from labimbalance.study.splits import Split
from labimbalance.tables import Cohort

Found = TypeVar("Found")


@dataclass(frozen=True)
class Fit:
    """What one recipe made of one split.

    Arrays run over the split's test rows. With more than two classes, scores and risks have a
    column for each class, and a call is a class's code.
    """

    score: Floats
    call: NDArray[Any] | None = None
    risk: Floats | None = None
    calibrator: Calibrator | None = None
    noisy_score: Floats | None = None  # The score once assay imprecision is added.
    selections: tuple[tuple[str, ...], ...] = ()  # The predictors that each selector kept.
    trained_on: tuple[int, ...] = ()  # Rows of each class that a model saw, after balancing.
    requested: tuple[int, ...] = ()  # Rows of each class that the sampler aimed at.
    note: str | None = None  # Why the sampler fell short.
    approximate: bool = False  # Whether an SVM was fitted on landmarks.
    settings: Candidate = field(default_factory=dict)  # What the inner folds chose.
    tuning: tuple[float, ...] = ()  # Each candidate's metric on the inner folds.
    sampled_donors: bool = False  # Whether KNN filling searched only some training rows.
    pipeline: RecipePipeline | None = None  # Kept only for a final model.
    #: Rows called Incomplete; None if there are none. With two classes, their `call` is False.
    incomplete: Flags | None = None
    completeness: Completeness | None = None  # Kept only for a final model.
    training_score: Floats | None = None  # If it is heavily tied, until the cut-off is chosen.
    stages: Stages = ()  # In an inner fold, for early stopping and a blend's weights.
    training_stages: Stages = ()  # The same for `training_score`.


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True, repr=False, eq=False)
class StudyRecord:
    cohort: Cohort
    recipes: list[Recipe]
    splits: list[Split]
    fits: dict[str, list[Fit | Failure]]
    protocol: Protocol
    probes: Probes | SavedProbes
    groups: pd.DataFrame  # Each cohort row's subgroups.
    rows: Positions  # Each cohort row's place in the analyst's table.
    row_labels: pd.Index | None = None  # They may be ids, so they are never saved.
    practice: dict[str, PracticeRule] = field(default_factory=dict)

    @property
    def overview(self) -> Overview:
        """The leading predictors of the whole table, and an SVM's regions on them."""
        return self.probes.overview

    @property
    def panels(self) -> pd.DataFrame | None:
        """The `auc` of each `size` of panel in each `split`, with its `predictors`."""
        return self.probes.panels

    @cached_property
    def failures(self) -> dict[str, str]:
        """Why each failed recipe failed. One failed split is enough: it is not averaged away."""
        reasons = {}
        for name, fits in self.fits.items():
            if failed := [fit for fit in fits if isinstance(fit, Failure)]:
                reasons[name] = f"Failed in {len(failed)} of {len(fits)} splits. {failed[0].reason}"
        return reasons

    @cached_property
    def completed(self) -> dict[str, list[Fit]]:
        """Internal: the fits of the recipes that ran in every split."""
        return {
            name: [fit for fit in fits if isinstance(fit, Fit)]
            for name, fits in self.fits.items()
            if name not in self.failures
        }


def remembered(analysis: Callable[[StudyRecord], Found]) -> Callable[[StudyRecord], Found]:
    """Work an analysis out once for each study."""
    results: WeakKeyDictionary[StudyRecord, Found] = WeakKeyDictionary()

    @wraps(analysis)
    def recall(study: StudyRecord) -> Found:
        if study not in results:
            results[study] = analysis(study)
        return results[study]

    return recall
