"""Fitting recipes on one training part, and scoring its test part."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline

from labimbalance._estimators import class_scores, favoured_codes
from labimbalance.impute import KNNImputer
from labimbalance.models import SVM, MultipleDownsizing
from labimbalance.study._calibrator import Calibrator
from labimbalance.study._steps import Chain
from labimbalance.study._stopping import stop_if_abandoned
from labimbalance.study._tuning import Settings

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]
Path = tuple[tuple[str, Hashable], ...]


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
    settings: Settings = field(default_factory=dict)  # What tuning chose.
    tuning: tuple[float, ...] = ()  # Each candidate's metric on the inner folds.
    pipelines: tuple[Pipeline, ...] = ()  # The fitted steps without samplers, if they were kept.
    sampled_donors: bool = False  # Whether KNN filling searched only some training rows.


@dataclass(frozen=True)
class Failure:
    reason: str


class Wanted(NamedTuple):
    """What to take from each fit, beyond its scores."""

    own_calls: bool = False
    pipelines: bool = False


class _Stage(NamedTuple):
    """The two parts of a split after some steps, and those steps fitted."""

    path: Path
    train: Any
    labels: Any
    test: Any
    fitted: tuple[tuple[str, Any], ...] = ()
    sampler: Any = None


def fit_recipes(
    train: pd.DataFrame,
    labels: Labels,
    test: pd.DataFrame,
    recipes: list[list[Chain]],
    seed: int,
    wanted: Wanted,
    share: float,
) -> list[Fit | Failure]:
    """Fit each recipe's chains on `train`, which is this `share` of the study's rows.

    Steps that chains have in common are fitted once.
    """
    chains = {_path(chain): chain for recipe in recipes for chain in recipe}
    results: dict[Path, Fit | Failure] = {}
    # In this order a stage is finished with once its branch is, so only one branch is in memory.
    stages = [_Stage((), train, labels, test)]
    for path in sorted(chains, key=repr):
        stop_if_abandoned()
        while stages[-1].path != path[:-1][: len(stages) - 1]:
            stages.pop()
        try:
            for step in chains[path][len(stages) - 1 : -1]:
                so_far = path[: len(stages)]
                stages.append(
                    _advance(stages[-1], step.name, step.seeded(seed))._replace(path=so_far)
                )
            step = chains[path][-1]
            results[path] = _finish(
                stages[-1], _for_share(step.seeded(seed), share), train.columns, wanted
            )
        except Exception as error:  # One recipe's failure must not cost the others their results.
            results[path] = Failure(f"In the {step.name} step, {type(error).__name__}: {error}")
    return [_blended([results[_path(chain)] for chain in recipe], wanted) for recipe in recipes]


def _path(chain: Chain) -> Path:
    return tuple((step.name, step.origin) for step in chain)


def _for_share(model: Any, share: float) -> Any:
    """Scale an SVM's size limit to the part, so that it is exact in every fold or in none.

    Otherwise a curve learned from exact inner fits could be applied to approximate scores.
    """
    limits = {
        name: max(round(limit * share), 1)
        for name, limit in model.get_params().items()
        if name.endswith("exact_up_to") and limit
    }
    return model.set_params(**limits)


def _advance(stage: _Stage, name: str, estimator: Any) -> _Stage:
    if name == "balance":
        train, labels = estimator.fit_resample(stage.train, stage.labels)
        return stage._replace(train=train, labels=labels, sampler=estimator)
    # An imputer that saw the outcome would write it into the training rows' gaps.
    train = estimator.fit_transform(stage.train, None if name == "impute" else stage.labels)
    fitted = (*stage.fitted, (name, estimator))
    return stage._replace(train=train, test=estimator.transform(stage.test), fitted=fitted)


def _finish(stage: _Stage, model: Any, names: pd.Index, wanted: Wanted) -> Fit:
    model.fit(stage.train, stage.labels)
    score = class_scores(model, stage.test)
    if not np.isfinite(score).all():
        raise ValueError("some scores are NaN or infinite")
    call = risk = None
    if wanted.own_calls:
        follows_score = type(model) in (SVM, MultipleDownsizing)
        call = _as_calls(
            favoured_codes(score) if follows_score else model.predict(stage.test), score
        )
        if hasattr(model, "predict_proba"):
            risk = model.predict_proba(stage.test)[:, 1 if score.ndim == 1 else slice(None)]
    members, labels = [model], np.asarray(stage.labels)
    if isinstance(model, MultipleDownsizing):
        members, labels = model.estimators_, labels[model.estimators_samples_[0]]
    selections = [
        _selected_names([*stage.fitted, *getattr(member, "steps", ())], names) for member in members
    ]
    last = members[0][-1] if isinstance(members[0], Pipeline) else members[0]
    return Fit(
        score,
        call,
        risk,
        selections=tuple(filter(None, selections)),
        trained_on=tuple(np.bincount(labels).tolist()),
        requested=tuple((getattr(stage.sampler, "requested_", None) or {}).values()),
        approximate=isinstance(last, SVM) and last.approximates(len(labels)),
        sampled_donors=any(
            isinstance(step, KNNImputer) and step.approximate_ for _, step in stage.fitted
        ),
        note=getattr(stage.sampler, "note_", None),
        pipelines=(Pipeline([*stage.fitted, ("model", model)]),) if wanted.pipelines else (),
    )


def _as_calls(codes: NDArray[Any], score: Floats) -> NDArray[Any]:
    return codes == 1 if score.ndim == 1 else np.asarray(codes, np.intp)


def _blended(members: list[Fit | Failure], wanted: Wanted) -> Fit | Failure:
    fits = [member for member in members if isinstance(member, Fit)]
    if len(members) == 1 or len(fits) < len(members):
        return next((member for member in members if isinstance(member, Failure)), members[0])
    score = np.mean([fit.score for fit in fits], axis=0)
    blend = Fit(
        score,
        approximate=any(fit.approximate for fit in fits),
        pipelines=tuple(pipeline for fit in fits for pipeline in fit.pipelines),
        sampled_donors=any(fit.sampled_donors for fit in fits),
    )
    return (
        replace(blend, call=_as_calls(favoured_codes(score), score)) if wanted.own_calls else blend
    )


def _selected_names(steps: list[tuple[str, Any]], columns: pd.Index) -> tuple[str, ...]:
    if not hasattr(dict(steps).get("select"), "get_support"):
        return ()
    names = columns.to_numpy(object)
    for name, step in steps:
        if hasattr(step, "get_feature_names_out"):
            names = step.get_feature_names_out(names)
        if name == "select":
            break
    return tuple(names)
