"""Saving and loading a study."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.records import recast
from labimbalance.formulas import PracticeRule
from labimbalance.pipeline import Recipe
from labimbalance.storage import _unfitted as unfitted
from labimbalance.storage._archive import Reader, Writer, opened, require
from labimbalance.storage._codec import Codec, record
from labimbalance.storage._migrations import migrated
from labimbalance.storage._models import SHARED_FORMS, check_rules
from labimbalance.storage._unfitted import unchecked_recipe
from labimbalance.study.overview import DecisionRegions, Overview
from labimbalance.study.probes import SavedProbes
from labimbalance.study.protocol import Protocol
from labimbalance.study.record import Failure, Fit, StudyRecord
from labimbalance.study.splits import Split
from labimbalance.tables import Cohort


class _StudyCodec(Codec):
    def encode_other(self, value: Any, parts: Writer) -> Any:
        if isinstance(value, range):
            return list(value)
        stored = unfitted.describe(value)
        if path := unfitted.known_path(value):
            stored |= {
                "path": path,
                "settings": self.encode(unfitted.changed_settings(value), parts),
            }
        return {"estimator": stored}

    def decode_other(self, tag: str, content: Any, parts: Reader) -> Any:
        if tag != "estimator":
            return super().decode_other(tag, content, parts)
        content, estimator = migrated(tag, content, parts.version), None
        if "path" in content:
            estimator = unfitted.rebuild(content["path"], self.decode(content["settings"], parts))
        if estimator is None:
            return unfitted.stand_in(content["name"], content["text"], content["balancing"])
        return estimator


def _study(overview: Overview, panels: pd.DataFrame | None, **others: Any) -> StudyRecord:
    return StudyRecord(probes=SavedProbes(overview, panels), **others)


_SLOTS = (
    "name prepare impute scale discretize discretize_first balance select model tune tune_metric "
    "weighted quick"
)
CODEC = _StudyCodec(
    (
        *SHARED_FORMS,
        record(
            "study",
            StudyRecord,
            "cohort recipes splits fits protocol overview panels groups rows practice",
            rebuild=_study,
        ),
        record("practice_rule", PracticeRule, "text is_score values columns"),
        record(
            "cohort",
            Cohort,
            "predictors labels classes patients kept outcome rows_read rows_left_out "
            "columns_left_out giveaways cautions changes source simulated rules",
        ),
        record("recipe", Recipe, _SLOTS, rebuild=unchecked_recipe),
        record("split", Split, "train test"),
        record(
            "fit",
            Fit,
            "score call risk calibrator noisy_score selections trained_on requested note "
            "approximate settings tuning sampled_donors incomplete completeness training_score "
            "stages training_stages",
        ),
        record("failure", Failure, "reason"),
        record(
            "protocol",
            Protocol,
            "splits calibrated seed cutoff equivocal imprecision split_by derived required "
            "inner_folds day versions",
        ),
        record("overview", Overview, "importance regions"),
        record(
            "decision_regions",
            DecisionRegions,
            "x_name y_name held_name x y held_values scores points",
        ),
    )
)


def save_study(study: StudyRecord, path: str | os.PathLike[str]) -> Path:
    """See `Study.save`."""
    cohort, parts = study.cohort, Writer()
    check_rules(cohort.rules)
    numbered = replace(cohort, predictors=cohort.predictors.set_axis(study.rows))
    nameless = recast(study, StudyRecord, cohort=numbered)
    return parts.write(path, "study", CODEC.encode(nameless, parts))


def open_study(path: str | os.PathLike[str]) -> StudyRecord:
    with opened(path, "study") as parts:
        study = CODEC.decode(parts.document, parts)
        require(type(study) is StudyRecord, "it holds no study")
        _check_rows(study)
    return study


def _check_rows(study: StudyRecord) -> None:
    cohort, n_rows = study.cohort, len(study.cohort.predictors)
    lengths = {len(cohort.labels), len(study.groups), len(study.rows), int(cohort.kept.sum())}
    lengths |= set() if cohort.patients is None else {len(cohort.patients)}
    lengths |= {len(rule.values) for rule in study.practice.values()}
    require(lengths == {n_rows}, "its rows do not add up")
    require(np.array_equal(np.unique(cohort.labels), range(len(cohort.classes))), "unknown classes")
    for rows in (rows for split in study.splits for rows in split):
        require(((rows >= 0) & (rows < n_rows)).all(), "an index is out of range")
    require(list(study.fits) == [recipe.name for recipe in study.recipes], "unknown recipes")
    for fits in study.fits.values():
        for fit, split in zip(fits, study.splits, strict=True):
            is_whole = isinstance(fit, Failure) or len(fit.score) == len(split.test)
            require(is_whole, "its scores do not add up")
