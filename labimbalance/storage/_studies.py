"""Saving and loading a study."""

import os
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from labimbalance.storage import _unfitted as unfitted
from labimbalance.storage._archive import Reader, Writer, opened, require
from labimbalance.storage._codec import Codec, record
from labimbalance.storage._models import SHARED_FORMS, check_rules
from labimbalance.study import Recipe, Study
from labimbalance.study._catalogue import EXACT_KNN_ROWS
from labimbalance.study._fitting import Failure, Fit
from labimbalance.study._overview import DecisionRegions, Overview
from labimbalance.study._protocol import Protocol
from labimbalance.study._splits import Split
from labimbalance.tables import Cohort


def _recipe(**slots: Any) -> Recipe:
    """Without the checks that it passed when it was made, which a stand-in would fail."""
    recipe = Recipe()
    require(slots.keys() <= {field.name for field in fields(Recipe)}, "a recipe has unknown slots")
    vars(recipe).update(slots)
    return recipe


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
        estimator = None
        if "path" in content:
            estimator = unfitted.rebuild(content["path"], self.decode(content["settings"], parts))
        if estimator is None:
            return unfitted.stand_in(content["name"], content["text"], content["balancing"])
        return estimator


_CODEC = _StudyCodec(
    (
        *SHARED_FORMS,
        record("study", Study),
        record("cohort", Cohort),
        record("recipe", Recipe)._replace(rebuild=_recipe),
        record("split", Split),
        record("fit", Fit),
        record("failure", Failure),
        record("protocol", Protocol),
        record("overview", Overview),
        record("decision_regions", DecisionRegions),
    )
)


def save_study(study: Study, path: str | os.PathLike[str]) -> Path:
    """See `Study.save`."""
    cohort, parts = study.cohort, Writer()
    check_rules(cohort.rules)
    numbered = cohort.predictors.set_axis(np.flatnonzero(cohort.kept))
    nameless = replace(study, cohort=replace(cohort, predictors=numbered))
    return parts.write(path, "study", _CODEC.encode(nameless, parts))


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open a study that `Study.save` wrote. No code from the file is run.

    Its rows are labelled by their positions in the table that was read.

    Raises
    ------
    InputError
        If the file is damaged, is not a study, or comes from a newer release.
    """
    with opened(path, "study") as parts:
        study = _CODEC.decode(parts.document, parts)
        require(type(study) is Study, "it holds no study")
        _check_rows(study)
    if (
        study.protocol.versions.get("labimbalance") == "0.1.0"
        and len(study.cohort.labels) > EXACT_KNN_ROWS
    ):
        for recipe in (each for listed in study.recipes for each in (listed, *listed.members)):
            if recipe.impute == "knn":  # In that release it searched every row.
                vars(recipe)["impute"] = "exact_knn"
    return study


def _check_rows(study: Study) -> None:
    cohort, n_rows = study.cohort, len(study.cohort.predictors)
    lengths = {len(cohort.labels), len(study.groups), int(cohort.kept.sum())}
    lengths |= set() if cohort.patients is None else {len(cohort.patients)}
    require(lengths == {n_rows}, "its rows do not add up")
    require(np.array_equal(np.unique(cohort.labels), range(len(cohort.classes))), "unknown classes")
    for rows in (rows for split in study.splits for rows in split):
        require(((rows >= 0) & (rows < n_rows)).all(), "an index is out of range")
    require(list(study.fits) == [recipe.name for recipe in study.recipes], "unknown recipes")
    for fits in study.fits.values():
        for fit, split in zip(fits, study.splits, strict=True):
            is_whole = isinstance(fit, Failure) or len(fit.score) == len(split.test)
            require(is_whole, "its scores do not add up")
