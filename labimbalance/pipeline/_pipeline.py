"""The one way that a recipe is fitted and scored: alone, in a study, or as a saved model.

Pipelines may hold the same step, as one object after the same earlier steps. It then runs once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from imblearn.pipeline import Pipeline
from sklearn.base import BaseEstimator
from sklearn.utils.metaestimators import available_if

from labimbalance._core.arrow import TakesArrow, takes_arrow
from labimbalance._core.columns import Encoded, learn_names
from labimbalance._core.estimators import class_scores, favoured_codes
from labimbalance._core.handover import as_given, for_fitting, for_scoring
from labimbalance._core.tags import lab_tags
from labimbalance._numeric.arrays import Codes, Floats, Labels, Matrix, Rows
from labimbalance.models import Blend, Boosting

Route = list[tuple[str, Any]]  # Named steps, from the table to one classifier.
Pause = Callable[[], None] | None  # Called between routes, so that it may interrupt.
End = TypeVar("End")
#: Each member's scores: under None its whole model's, and for boosting under numbers of trees too.
Stages = tuple[dict[int | None, Floats], ...]

_STOPS = (1, 2, 3, 4, 6, 8, 12, 16)  # In sixteenths of the trees.


class StepFailure(NamedTuple):
    step: str
    error: Exception


class Scored(NamedTuple):
    score: Floats
    #: The classifier's own predictions and probabilities, if they were asked for.
    called: Codes | None = None
    shares: Matrix | None = None
    stages: Stages = ()


def _answering(method: str) -> Any:
    def answer(self: "RecipePipeline", X: Any, **params: Any) -> Any:
        if params:  # Metadata for single steps, which scikit-learn routes.
            return getattr(Pipeline, method)(self, X, **params)
        ask = partial(_apply, lambda model, rows: getattr(model, method)(rows))
        return _raised(_walk([[self.steps]], X, ask)[0])[0]

    answer.__name__, answer.__doc__ = method, f"The last step's `{method}`."
    return available_if(lambda self: hasattr(self.steps[-1][1], method))(takes_arrow(answer))


@dataclass(repr=False, eq=False)
class _Blind(BaseEstimator):
    """An imputer that saw the outcome would write it into the training rows."""

    step: Any

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        self.step.fit(X, None, **params)
        return self

    def transform(self, X: Any) -> Any:
        return self.step.transform(X)

    def fit_transform(self, X: Any, y: Any = None, **params: Any) -> Any:
        return _fit_transform(self.step, X, None, **params)


class RecipeBlend(Blend):
    """A blend whose members are fitted and scored together, so that they can share steps."""


class RecipePipeline(TakesArrow, Pipeline):
    """An imbalanced-learn pipeline whose "impute" step never sees the outcome.

    A blend is one whose only step is a `RecipeBlend` of such pipelines.
    """

    steps: Route

    _takes_encoded = True

    @property
    def members(self) -> list["RecipePipeline"]:
        """The pipelines of a blend; otherwise this one alone."""
        model = self.steps[0][1]
        return list(model.estimators) if isinstance(model, RecipeBlend) else [self]

    @property
    def weights(self) -> Sequence[float] | None:
        """Those of a blend's `members`, unless they count equally."""
        model = self.steps[0][1]
        return model.weights if isinstance(model, RecipeBlend) else None

    def fit(self, X: Rows, y: Labels | None = None, **params: Any) -> Self:
        """Fit each step on what the one before it gives."""
        if not (params or self.memory or self.verbose):
            _raised(fit_together([self], X, y)[0])
            return self
        # scikit-learn's own loop routes metadata, caches and logs.
        self.steps = [
            (name, _Blind(x) if name == "impute" and hasattr(x, "fit") else x)
            for name, x in self.steps
        ]
        try:
            return super().fit(as_given(X), y, **params)
        finally:
            self.steps = [(name, x.step if isinstance(x, _Blind) else x) for name, x in self.steps]

    def scores(self, X: Rows | Encoded) -> Floats:
        """What is ranked and calibrated: log-odds or decision values, by class if over two."""
        return _raised(score_together([self], X)[0]).score

    def stages(self, X: Rows) -> Stages:
        """The scores that early stopping and a blend's weights are chosen from."""
        return _raised(stage_together([self], X)[0]).stages

    decision_function = _answering("decision_function")
    predict_proba = _answering("predict_proba")
    predict = _answering("predict")


def blend_of(
    members: Sequence[RecipePipeline], weights: Sequence[float] | None = None
) -> RecipePipeline:
    if len(members) == 1:
        return members[0]
    return RecipePipeline([("model", RecipeBlend(members, weights=weights))])


def fit_together(
    pipelines: Sequence[RecipePipeline], X: Any, y: Any, pause: Pause = None
) -> list[list[Any] | StepFailure]:
    """Fit the pipelines. Give the outcomes that each member's classifier saw, after balancing."""
    seen = _walk(_routes(pipelines), (X, y), _fit, pause)
    for pipeline, found in zip(pipelines, seen, strict=True):
        if (members := pipeline.members) != [pipeline] and not isinstance(found, StepFailure):
            blend = pipeline[-1]
            blend.estimators_, blend.classes_ = members, members[0].classes_
            learn_names(blend, X)
    return seen


def score_together(
    pipelines: Sequence[RecipePipeline], X: Any, own_calls: bool = False, pause: Pause = None
) -> list[Scored | StepFailure]:
    """Each fitted pipeline's scores for these rows."""
    return _combined(pipelines, X, partial(_score, own_calls=own_calls), own_calls, pause)


def stage_together(
    pipelines: Sequence[RecipePipeline], X: Any, pause: Pause = None
) -> list[Scored | StepFailure]:
    """The same, with their `stages`."""
    return _combined(pipelines, X, _stage, False, pause)


def _combined(
    pipelines: Sequence[RecipePipeline],
    X: Any,
    ask: Callable[[Any, Any], Scored],
    own_calls: bool,
    pause: Pause,
) -> list[Scored | StepFailure]:
    results: list[Scored | StepFailure] = []
    answers = _walk(_routes(pipelines), X, partial(_apply, ask), pause)
    for pipeline, found in zip(pipelines, answers, strict=True):
        if isinstance(found, StepFailure) or len(found) == 1:
            results.append(found if isinstance(found, StepFailure) else found[0])
        else:
            score = pipeline[-1].combine([member.score for member in found])
            stages = tuple(each for member in found for each in member.stages)
            results.append(
                Scored(score, favoured_codes(score) if own_calls else None, None, stages)
            )
    return results


def _routes(pipelines: Sequence[RecipePipeline]) -> list[list[Route]]:
    return [[member.steps for member in pipeline.members] for pipeline in pipelines]


def _walk(
    groups: list[list[Route]],
    start: Any,
    advance: Callable[[Any, str, Any, bool], Any],
    pause: Pause = None,
) -> list[list[Any] | StepFailure]:
    """Where each route of each group ends; or the group's first failure."""

    def path_of(route: Route) -> tuple[int, ...]:
        return tuple(id(step) for _, step in route)

    routes = {path_of(route): route for group in groups for route in group}
    ends = {}
    # In this order a stage is finished with once its branch is, so only one branch is in memory.
    stages: list[tuple[tuple[int, ...], Any]] = [((), start)]
    for path in sorted(routes):
        if pause:
            pause()
        while stages[-1][0] != path[:-1][: len(stages) - 1]:
            stages.pop()
        try:
            for name, step in routes[path][len(stages) - 1 :]:
                state = stages[-1][1]
                if step not in (None, "passthrough"):
                    state = advance(state, name, step, len(stages) == len(path))
                stages.append((path[: len(stages)], state))
            ends[path] = stages.pop()[1]
        except Exception as error:  # One pipeline's failure must not cost the others.
            ends[path] = StepFailure(name, error)
    found = [[ends[path_of(route)] for route in group] for group in groups]
    return [next((end for end in each if isinstance(end, StepFailure)), each) for each in found]


def _fit(rows: tuple[Any, Any], name: str, step: Any, is_last: bool) -> Any:
    X, y = rows
    X = as_given(X) if isinstance(step, Pipeline) and not is_last else for_fitting(step, X)
    if is_last:
        step.fit(X, y)
        return y
    if hasattr(step, "fit_resample"):
        return step.fit_resample(X, y)
    return _fit_transform(step, X, None if name == "impute" else y), y


def _fit_transform(step: Any, X: Any, y: Any, **params: Any) -> Any:
    if hasattr(step, "fit_transform"):
        return step.fit_transform(X, y, **params)
    return step.fit(X, y, **params).transform(X)


def _apply(ask: Callable[[Any, Any], Any], X: Any, _: str, step: Any, is_last: bool) -> Any:
    if is_last:
        return ask(step, for_scoring(step, X))
    if hasattr(step, "fit_resample"):
        return X
    return step.transform(as_given(X) if isinstance(step, Pipeline) else for_scoring(step, X))


def _score(model: Any, X: Any, own_calls: bool) -> Scored:
    score = class_scores(model, X)
    if not own_calls:
        return Scored(score)
    called = favoured_codes(score) if lab_tags(model).calls_follow_score else model.predict(X)
    return Scored(
        score, called, model.predict_proba(X) if hasattr(model, "predict_proba") else None
    )


def _stage(model: Any, X: Any) -> Scored:
    if type(model) is not Boosting:
        return Scored(score := class_scores(model, X), stages=({None: score},))
    stops = sorted({max(model.n_estimators * stop // _STOPS[-1], 1) for stop in _STOPS})
    scores = model.decision_function_after(X, stops)
    stages = dict(zip([*stops, None], [*scores, scores[-1]], strict=True))
    return Scored(scores[-1], stages=(stages,))


def _raised(result: End | StepFailure) -> End:
    if isinstance(result, StepFailure):
        raise result.error
    return result
