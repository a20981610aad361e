"""The fitted steps of a final model, and which columns they need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from labimbalance._columns import Matrix
from labimbalance._estimators import class_scores
from labimbalance.discretize import ChiMergeDiscretizer, MDLPDiscretizer
from labimbalance.impute import SimpleImputer
from labimbalance.models import Blend, MultipleDownsizing
from labimbalance.prepare import ColumnScaler, NormalScores, OneHot
from labimbalance.scoring._convert import Steps
from labimbalance.study import LabIndices

#: For each column at some stage, the predictors that its values depend on.
Origins = list[frozenset[str]]

_COLUMN_BY_COLUMN = (ColumnScaler, NormalScores, MDLPDiscretizer, ChiMergeDiscretizer)


@dataclass(frozen=True)
class Scorer:
    """One route through `steps` for each member of a blend. Shared steps run once."""

    steps: tuple[Any, ...]
    routes: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, pipelines: Sequence[Pipeline], convert: Callable[[Any], Any]) -> "Scorer":
        steps = {id(step): step for pipeline in pipelines for _, step in pipeline.steps}
        places = {key: place for place, key in enumerate(steps)}
        routes = tuple(tuple(places[id(step)] for _, step in each.steps) for each in pipelines)
        models = {route[-1] for route in routes}
        kept = (convert(step) if i in models else step for i, step in enumerate(steps.values()))
        return cls(tuple(kept), routes)

    def __call__(self, table: pd.DataFrame) -> Matrix:
        stages: dict[tuple[int, ...], Any] = {(): table}
        scores = []
        for route in self.routes:
            for n_done, place in enumerate(route[:-1]):
                if (path := route[: n_done + 1]) not in stages:
                    stages[path] = self.steps[place].transform(stages[path[:-1]])
            scores.append(class_scores(self.steps[route[-1]], stages[route[:-1]]))
        return np.mean(scores, axis=0)

    def used(self, names: Sequence[str]) -> tuple[str, ...]:
        """The predictors that can affect a score. A step that is not known may use any."""
        origins = [frozenset([name]) for name in names]
        members = [
            Steps(tuple(self.steps[i] for i in r[:-1]), self.steps[r[-1]]) for r in self.routes
        ]
        needed = frozenset().union(*(_needed(member, origins) for member in members))
        return tuple(name for name in names if name in needed)


def _needed(model: Any, origins: Origins) -> frozenset[str]:
    if type(model) in (MultipleDownsizing, Blend):
        return frozenset().union(*(_needed(member, origins) for member in model.estimators_))
    if not isinstance(model, Steps):
        return frozenset().union(*origins)
    for step in model.transformers:
        if (after := _after(step, origins)) is None:
            return frozenset().union(*origins)
        origins = after
    return _needed(model.model, origins)


def _after(step: Any, origins: Origins) -> Origins | None:
    kind = type(step)
    if kind in _COLUMN_BY_COLUMN:
        return origins
    if isinstance(step, SelectorMixin):
        return [origins[i] for i in step.get_support(indices=True)]
    if kind is SimpleImputer:
        return [origins[i] for i in (*step.kept_, *step.kept_[step.indicated_])]
    if kind is OneHot:
        return [origins[i] for i in step.columns_.indicators(np.empty((0, len(origins))))[1]]
    if kind is LabIndices:
        by_name = dict(zip(getattr(step, "feature_names_in_", ()), origins, strict=False))
        formulas = step.formulas_.values()
        return origins + [frozenset().union(*(by_name[name] for name in f)) for f in formulas]
    return None
