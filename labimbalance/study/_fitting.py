"""Fitting recipes on one training part, and scoring its test part."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from labimbalance._estimators import binary_score
from labimbalance.models import SVM, MultipleDownsizing
from labimbalance.study._recipe import Step
from labimbalance.study._splits import Split

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Fit:
    """What one recipe made of one split. Arrays run over the split's test rows."""

    score: Floats
    call: Flags | None
    risk: Floats | None
    cutoff: float | None
    selections: tuple[tuple[str, ...], ...]  # The predictors that each selector kept.
    trained_on: tuple[int, int]  # Positive and negative rows that a model saw, after balancing.


@dataclass(frozen=True)
class Failure:
    reason: str


class _Stage(NamedTuple):
    """The two parts of a split after some steps, and those steps fitted."""

    train: Any
    labels: Any
    test: Any
    fitted: tuple[tuple[str, Any], ...]


def fit_recipes(
    table: pd.DataFrame,
    truth: Flags,
    split: Split,
    recipes: list[list[Step]],
    seed: int,
    with_calls: bool,
) -> list[Fit | Failure]:
    """Fit each recipe's steps. Leading steps that recipes have in common are fitted once."""
    start = _Stage(
        table.take(split.train), truth[split.train].astype(int), table.take(split.test), ()
    )
    stages: dict[tuple[Hashable, ...], _Stage] = {}
    results: list[Fit | Failure] = []
    for *steps, model in recipes:
        stage = start
        path: tuple[Hashable, ...] = ()
        step = model
        try:
            for step in steps:
                path += (step.name, step.origin)
                if path not in stages:
                    stages[path] = _advance(stage, step.name, step.seeded(seed))
                stage = stages[path]
            step = model
            results.append(_finish(stage, model.seeded(seed), table.columns, with_calls))
        except Exception as error:  # One recipe's failure must not cost the others their results.
            results.append(Failure(f"In the {step.name} step, {type(error).__name__}: {error}"))
    return results


def _advance(stage: _Stage, name: str, estimator: Any) -> _Stage:
    if name == "balance":
        train, labels = estimator.fit_resample(stage.train, stage.labels)
        return stage._replace(train=train, labels=labels)
    # An imputer that saw the outcome would write it into the training rows' gaps.
    train = estimator.fit_transform(stage.train, None if name == "impute" else stage.labels)
    fitted = (*stage.fitted, (name, estimator))
    return _Stage(train, stage.labels, estimator.transform(stage.test), fitted)


def _finish(stage: _Stage, model: Any, names: pd.Index, with_calls: bool) -> Fit:
    model.fit(stage.train, stage.labels)
    score = binary_score(model, stage.test)
    if not np.isfinite(score).all():
        raise ValueError("some scores are NaN or infinite")
    call = risk = None
    if with_calls:
        follows_score = type(model) in (SVM, MultipleDownsizing)
        call = score > 0 if follows_score else model.predict(stage.test) == 1
        risk = model.predict_proba(stage.test)[:, 1] if hasattr(model, "predict_proba") else None
    members, labels = [model], np.asarray(stage.labels)
    if isinstance(model, MultipleDownsizing):
        members, labels = model.estimators_, labels[model.estimators_samples_[0]]
    selections = []
    for member in members:
        steps = [*stage.fitted, *(member.steps if isinstance(member, Pipeline) else [])]
        if selected := _selected_names(steps, names):
            selections.append(selected)
    return Fit(
        score, call, risk, None, tuple(selections), (int(labels.sum()), int((1 - labels).sum()))
    )


def _selected_names(steps: list[tuple[str, Any]], columns: pd.Index) -> tuple[str, ...]:
    if "select" not in dict(steps):
        return ()
    names = columns.to_numpy(object)
    for name, step in steps:
        if hasattr(step, "get_feature_names_out"):
            names = step.get_feature_names_out(names)
        if name == "select":
            break
    return tuple(names) if hasattr(step, "get_support") else ()
