"""Fitting recipes on one training part, and scoring the rows held out from it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from labimbalance._numeric.arrays import Codes, Positions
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
from labimbalance.pipeline.operating import is_tied
from labimbalance.study.record import Failure, Fit
from labimbalance.study.run._allowances import learn_allowances
from labimbalance.study.run._imprecision import remeasured
from labimbalance.study.run._stopping import stop_if_abandoned

# Of each class. A study needs allowances for every split and recipe, and averages their noise.
_ROWS_BLANKED, _ROWS_BLANKED_FOR_SAVING = 30, 300


class Job(NamedTuple):
    """One recipe to fit."""

    chains: list[Chain]
    adaptation: Adaptation = Adaptation()
    training_score: bool = False  # Whether to score the training rows too.


@dataclass(frozen=True)
class Wanted:
    """What to take from each fit, beyond its scores."""

    own_calls: bool = False
    pipeline: bool = False
    imprecision: dict[str, float] = field(default_factory=dict)
    derived: dict[str, Formula] = field(default_factory=dict)  # They follow their disturbed inputs.
    analytes: tuple[str, ...] = ()  # Those that need allowances.
    stages: bool = False
    training_score_if_tied: bool = False


def fit_fold(
    table: pd.DataFrame,
    labels: Codes,
    rows: Positions,
    tests: list[Positions],
    jobs: list[Job],
    wanted: Wanted,
    seed: int,
    noise_seed: int,
) -> list[Fit | Failure]:
    """Each job's result for the first test part, then for the next."""
    pipelines = build_pipelines([job.chains for job in jobs], seed, len(rows) / len(table))
    for pipeline, job in zip(pipelines, jobs, strict=True):
        job.adaptation.apply(pipeline)
    train, known = table.take(rows), labels[rows]
    seen = fit_together(pipelines, train, known, stop_if_abandoned)
    failed = {i: _failure(*each) for i, each in enumerate(seen) if isinstance(each, StepFailure)}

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

    def score(among: Iterable[int], part: pd.DataFrame) -> dict[int, Scored]:
        if wanted.stages:
            return ask(stage_together, among, part, stop_if_abandoned)
        return ask(score_together, among, part, wanted.own_calls, stop_if_abandoned)

    everyone = range(len(jobs))
    n_blanked = _ROWS_BLANKED_FOR_SAVING if wanted.pipeline else _ROWS_BLANKED
    blanking = train, known, wanted.analytes, wanted.derived, n_blanked
    allowances = ask(learn_allowances, everyone if wanted.analytes else (), *blanking)
    facts = {
        i: _facts(pipelines[i], each, table.columns)
        | {"pipeline": pipelines[i] if wanted.pipeline else None}
        | {"completeness": Completeness(allowances[i]) if i in allowances else None}
        for i, each in enumerate(seen)
        if not isinstance(each, StepFailure)
    }
    own_scores: dict[int, Scored] = {}
    results: list[Fit | Failure] = []
    for test in map(table.take, tests):
        scores, noisy = score(everyone, test), {}
        if wanted.imprecision:
            noisy = score(scores, remeasured(test, wanted.imprecision, wanted.derived, noise_seed))
        tied = {
            i
            for i, scored in scores.items()
            if jobs[i].training_score or (wanted.training_score_if_tied and is_tied(scored.score))
        }
        own_scores |= score(sorted(tied - own_scores.keys()), train)
        results += [
            failed.get(i)
            or _as_fit(scores[i], noisy.get(i), own_scores[i] if i in tied else None, facts[i])
            for i in everyone
        ]
    return results


def _failure(step: str, error: Exception) -> Failure:
    return Failure(f"In the {step} step, {type(error).__name__}: {error}")


def _as_fit(scored: Scored, noisy: Scored | None, own: Scored | None, facts: dict[str, Any]) -> Fit:
    score, call, risk, stages = scored
    if score.ndim == 1:
        call, risk = None if call is None else call == 1, None if risk is None else risk[:, 1]
    if own:
        facts = facts | {"training_score": own.score, "training_stages": own.stages}
    return Fit(
        score, call, risk, noisy_score=noisy.score if noisy else None, stages=stages, **facts
    )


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
