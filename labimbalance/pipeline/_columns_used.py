"""Which columns a fitted pipeline needs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin

from labimbalance._core.tags import lab_tags
from labimbalance.impute import SimpleImputer
from labimbalance.models import Blend, MultipleDownsizing
from labimbalance.models.readable.base import ReadableModel
from labimbalance.pipeline._indices import LabIndices
from labimbalance.pipeline._pipeline import RecipePipeline
from labimbalance.prepare import OneHot

#: For each column at some stage, the predictors that its values depend on.
Origins = list[frozenset[Any]]


def columns_used(pipeline: RecipePipeline, names: Sequence[str]) -> tuple[str, ...]:
    """The predictors that can affect a score. A step that is not known may use any."""
    origins = [frozenset([name]) for name in names]
    needed = frozenset().union(*(_needed(member, origins) for member in pipeline.members))
    return tuple(name for name in names if name in needed)


def _needed(model: Any, origins: Origins) -> frozenset[str]:
    if type(model) in (MultipleDownsizing, Blend):
        return frozenset().union(*(_needed(member, origins) for member in model.estimators_))
    if isinstance(model, ReadableModel) and model.predictors_:
        return frozenset().union(
            *(origins[model.columns_.names.index(x)] for x in model.predictors_)
        )
    if not isinstance(model, RecipePipeline):
        return frozenset().union(*origins)
    for _, step in model.steps[:-1]:
        if (after := origins_after(step, origins)) is None:
            return frozenset().union(*origins)
        origins = after
    return _needed(model[-1], origins)


def origins_after(step: Any, origins: Origins) -> Origins | None:
    """None for a step each of whose outputs may depend on any input."""
    kind = type(step)
    if lab_tags(step).column_by_column:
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
