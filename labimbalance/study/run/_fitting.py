"""Fitting recipes on one training part, and scoring its test part."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from labimbalance._numeric.arrays import Codes
from labimbalance.formulas import Formula
from labimbalance.impute import KNNImputer
from labimbalance.models import SVM, MultipleDownsizing
from labimbalance.pipeline import (
    Adaptation,
    Chain,
    RecipePipeline,
    Scored,
    StepFailure,
    build_pipelines,
    fit_together,
    score_together,
    stage_together,
)
from labimbalance.pipeline.completeness import Completeness
from labimbalance.study.record import Failure, Fit
from labimbalance.study.run._allowances import learn_allowances
from labimbalance.study.run._imprecision import remeasured
from labimbalance.study.run._stopping import stop_if_abandoned
from labimbalance.study.splits import Split

# Of each class. A study needs allowances for every split and recipe, and averages their noise.
_ROWS_BLANKED, _ROWS_BLANKED_FOR_SAVING = 30, 300


class Wanted(NamedTuple):
    """What to take from each fit, beyond its scores."""

    own_calls: bool
    pipeline: bool
    imprecision: dict[str, float]
    derived: dict[str, Formula]  # They follow their disturbed inputs.
    analytes: tuple[str, ...]  # Those that need allowances.
    training_score: bool
    stages: bool


def fit_fold(
    table: pd.DataFrame,
    labels: Codes,
    split: Split,
    recipes: list[list[Chain]],
    adaptations: list[Adaptation],
    wanted: Wanted,
    seed: int,
    noise_seed: int,
) -> list[Fit | Failure]:
    pipelines = build_pipelines(recipes, seed, len(split.train) / len(table))
    for pipeline, adaptation in zip(pipelines, adaptations, strict=True):
        adaptation.apply(pipeline)
    train, known = table.take(split.train), labels[split.train]
    seen = fit_together(pipelines, train, known, stop_if_abandoned)
    test = table.take(split.test)
    failed = {i: _failure(*rows) for i, rows in enumerate(seen) if isinstance(rows, StepFailure)}

    def ask(
        question: Callable[..., list[Any]], among: Iterable[int], *about: Any
    ) -> dict[int, Any]:
        """The answers of those of these pipelines that have not failed, and do not now."""
        asked = [i for i in among if i not in failed]
        answers = question([pipelines[i] for i in asked], *about) if asked else []
        for i, answer in zip(asked, answers, strict=True):
            if isinstance(answer, Scored) and not np.isfinite(answer.score).all():
                answer = StepFailure("model", ValueError("some scores are NaN or infinite"))
            if isinstance(answer, StepFailure):
                failed[i] = _failure(*answer)
        return {i: answer for i, answer in zip(asked, answers, strict=True) if i not in failed}

    everyone = range(len(pipelines))
    if wanted.stages:
        scores = ask(stage_together, everyone, test, stop_if_abandoned)
    else:
        scores = ask(score_together, everyone, test, wanted.own_calls, stop_if_abandoned)
    noisy = {}
    if wanted.imprecision:
        again = remeasured(test, wanted.imprecision, wanted.derived, noise_seed)
        noisy = ask(score_together, scores, again, False, stop_if_abandoned)
    asked = scores if wanted.training_score else ()
    own_scores = ask(score_together, asked, train, False, stop_if_abandoned)
    n_blanked = _ROWS_BLANKED_FOR_SAVING if wanted.pipeline else _ROWS_BLANKED
    blanking = train, known, wanted.analytes, wanted.derived, n_blanked
    allowances = ask(learn_allowances, scores if wanted.analytes else (), *blanking)

    def as_fit(i: int) -> Fit:
        rows = seen[i]
        assert not isinstance(rows, StepFailure)
        facts = _facts(pipelines[i], rows, table.columns) | {
            "pipeline": pipelines[i] if wanted.pipeline else None,
            "noisy_score": noisy[i].score if i in noisy else None,
            "training_score": own_scores[i].score if i in own_scores else None,
            "completeness": Completeness(allowances[i]) if i in allowances else None,
        }
        return _as_fit(scores[i], facts)

    return [failed.get(i) or as_fit(i) for i in range(len(pipelines))]


def _failure(step: str, error: Exception) -> Failure:
    return Failure(f"In the {step} step, {type(error).__name__}: {error}")


def _as_fit(scored: Scored, facts: dict[str, Any]) -> Fit:
    score, call, risk, stages = scored
    if score.ndim == 1:
        call, risk = None if call is None else call == 1, None if risk is None else risk[:, 1]
    return Fit(score, call, risk, stages=stages, **facts)


def _facts(pipeline: RecipePipeline, seen: list[Codes], names: pd.Index) -> dict[str, Any]:
    """What the fitted steps did, as fields of a `Fit`."""
    if len(members := pipeline.members) > 1:
        each = [_member_facts(x, rows, names) for x, rows in zip(members, seen, strict=True)]
        return {key: any(facts[key] for facts in each) for key in ("approximate", "sampled_donors")}
    return _member_facts(members[0], seen[0], names)


def _member_facts(pipeline: RecipePipeline, seen: Codes, names: pd.Index) -> dict[str, Any]:
    *steps, (_, model) = pipeline.steps
    voters, labels, sampler = [model], np.asarray(seen), dict(steps).get("balance")
    if isinstance(model, MultipleDownsizing):
        voters, labels = model.estimators_, labels[model.estimators_samples_[0]]
    selections = [_selected([*steps, *getattr(voter, "steps", ())], names) for voter in voters]
    last = voters[0][-1] if isinstance(voters[0], Pipeline) else voters[0]
    return {
        "selections": tuple(filter(None, selections)),
        "trained_on": tuple(np.bincount(labels).tolist()),
        "requested": tuple((getattr(sampler, "requested_", None) or {}).values()),
        "note": getattr(sampler, "note_", None),
        "approximate": isinstance(last, SVM) and last.approximates(len(labels)),
        "sampled_donors": any(isinstance(s, KNNImputer) and s.approximate_ for _, s in steps),
    }


def _selected(steps: list[tuple[str, Any]], columns: pd.Index) -> tuple[str, ...]:
    if not hasattr(dict(steps).get("select"), "get_support"):
        return ()
    names = columns.to_numpy(object)
    for name, step in steps:
        if hasattr(step, "get_feature_names_out") and name != "balance":
            names = step.get_feature_names_out(names)
        if name == "select":
            break
    return tuple(names)
