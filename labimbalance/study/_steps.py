"""From the estimators that a recipe names to the steps that run."""

import zlib
from collections.abc import Hashable
from typing import Any, NamedTuple

from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline as PlainPipeline

from labimbalance._estimators import seeded_clone
from labimbalance._streams import child_seed
from labimbalance.models import MultipleDownsizing
from labimbalance.prepare import ColumnScaler, OneHot
from labimbalance.sampling import Adapted
from labimbalance.study._weighting import Weighted


class Step(NamedTuple):
    name: str
    estimator: Any
    origin: Hashable  # Equal in two recipes when they ask for the same thing.

    def seeded(self, seed: int) -> Any:
        """A fresh copy. Its seed depends on its slot, so recipes differ only where they say so."""
        return seeded_clone(self.estimator, child_seed(seed, zlib.crc32(self.name.encode())))


Chain = tuple[Step, ...]  # Transformers and samplers, then a model.


def as_pipeline(chain: Chain, seed: int) -> Pipeline:
    return Pipeline([(step.name, step.seeded(seed)) for step in chain])


def complete_chain(asked: list[Step], scale_for_model: bool) -> Chain:
    """Add the coding and scaling that other libraries' estimators need, and build any ensemble."""
    steps: list[Step] = []
    has_categories = True
    for step in asked:
        if step.name == "balance" and not _takes_categories(step.estimator):
            step = step._replace(estimator=Adapted(step.estimator))
        if step.name == "model" and scale_for_model and not _is_self_sufficient(step.estimator):
            steps.append(Step("scale", ColumnScaler(), "standard"))
        if has_categories and not _takes_categories(step.estimator):
            steps.append(Step("encode", OneHot(), None))
            has_categories = False
        has_categories |= step.name == "discretize"
        steps.append(step)
    names = [step.name for step in steps]
    steps = [
        step._replace(name=f"{step.name}_{n + 1}") if (n := names[:i].count(step.name)) else step
        for i, step in enumerate(steps)
    ]
    for position, step in enumerate(steps):
        if step.name == "balance" and isinstance(step.estimator, MultipleDownsizing):
            later = [(name, estimator) for name, estimator, _ in steps[position + 1 :]]
            member = later[0][1] if len(later) == 1 else PlainPipeline(later)
            ensemble = clone(step.estimator).set_params(estimator=member)
            origin = tuple((name, origin) for name, _, origin in steps[position:])
            return (*steps[:position], Step("model", ensemble, origin))
    return tuple(steps)


def _first_to_see_the_table(estimator: Any) -> Any:
    if isinstance(estimator, PlainPipeline):
        return _first_to_see_the_table(estimator.steps[0][1])
    if isinstance(estimator, MultipleDownsizing | Weighted) and estimator.estimator is not None:
        return _first_to_see_the_table(estimator.estimator)
    return estimator


def _is_self_sufficient(estimator: Any) -> bool:
    """Our own estimators, and pipelines that choose a treatment for each column."""
    first = _first_to_see_the_table(estimator)
    is_ours = any(cls.__module__.startswith("labimbalance.") for cls in type(first).__mro__)
    return is_ours or isinstance(first, ColumnTransformer)


def _takes_categories(estimator: Any) -> bool:
    declared = getattr(_first_to_see_the_table(estimator), "categorical_features", None)
    return _is_self_sufficient(estimator) or declared is not None
