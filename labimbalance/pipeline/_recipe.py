"""A recipe: the steps from a table with gaps to a score."""

from collections.abc import Hashable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from itertools import product
from typing import Any, Literal

from sklearn.model_selection import GridSearchCV, StratifiedKFold

from labimbalance._core.estimators import Classifier, Resampler, Transformer
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.models import MultipleDownsizing
from labimbalance.models.readable.base import ReadableModel
from labimbalance.pipeline._adapting import Adaptive, Choices
from labimbalance.pipeline._catalogue import (
    CATALOGUE,
    QUICK,
    BalanceName,
    DiscretizeName,
    ImputeName,
    Method,
    ModelName,
    PrepareName,
    ScaleName,
)
from labimbalance.pipeline._like_r import RStep
from labimbalance.pipeline._pipeline import RecipePipeline
from labimbalance.pipeline._steps import Chain, Step, build_pipelines, complete_chain
from labimbalance.pipeline._tuning import (
    INNER_FOLDS,
    TUNING_METRICS,
    Candidate,
    Grid,
    candidate_settings,
    with_settings,
)
from labimbalance.pipeline._weighting import balances_itself, with_class_weights
from labimbalance.stats import mean_over_classes

_NEEDED_METHOD = {"balance": "fit_resample", "model": "predict"}
_WEIGHTS = (
    " Their weights come from inner cross-validation of the training rows, and are shrunk towards "
    "equal where cases are few."
)


@dataclass(frozen=True)
class Recipe:
    """A description of a pipeline. Each slot takes a short name, an estimator, or None.

    The slots run in the order below. docs/reference/recipes.md lists the short names.

    Parameters
    ----------
    name : str, optional
        By default made from the steps, such as "SMOTE + forest selection + SVM".
    prepare : name, transformer, or a tuple of them, optional
        Steps that see the missing values, such as "lab_indices" or "drop_sparse".
    impute : name or transformer, default "auto"
        "auto" becomes "median"; or None for an equation or a points score with no step in between,
        since these say what a missing value counts as.
    scale : name or transformer, default "auto"
        "auto" standardises just before any model from another library. Ours need no scaling.
    discretize : name or transformer, optional
    discretize_first : bool, default True
        Whether to discretize before balancing or after it.
    balance : name, sampler or MultipleDownsizing, optional
        Under multiple downsizing, each member fits all the later steps for itself.
    select : name or transformer, optional
    model : name or classifier, default "svm"
    tune : "svm", "over", dict, or a list of them, optional
        A grid to search on inner folds, around the whole pipeline. Keys are the model's parameters,
        or another slot's as in "balance__over".
    tune_metric : "average_precision" or "auc", default "average_precision"
    weighted : bool, default False
        For a blend, whether inner folds choose its members' weights.
    quick : bool, default False
        Bound the two costliest steps. "forest" selection grows 100 trees on at most 500 rows of
        each class, and "multiple_downsize" fits fewer than 11 models if the outcome is common.
    """

    name: str | None = None
    _: KW_ONLY
    prepare: PrepareName | Transformer | tuple[PrepareName | Transformer, ...] | None = None
    impute: ImputeName | Transformer | None = "auto"
    scale: ScaleName | Transformer | None = "auto"
    discretize: DiscretizeName | Transformer | None = None
    discretize_first: bool = True
    balance: BalanceName | Resampler | MultipleDownsizing | None = None
    select: Literal["forest"] | Transformer | None = None
    model: ModelName | Classifier | tuple["Recipe", ...] = "svm"
    tune: Grid | Sequence[Grid] | None = None
    tune_metric: Literal["average_precision", "auc"] = "average_precision"
    weighted: bool = False
    quick: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.prepare, list):
            object.__setattr__(self, "prepare", tuple(self.prepare))
        if not self.members:
            for slot in CATALOGUE:
                for value in self._values(slot):
                    _check_slot(slot, value)
        if self.impute == "auto":
            object.__setattr__(self, "impute", self._usual_imputer())
        if self.members:
            self._check_blend()
        else:
            check_choice("tune_metric", self.tune_metric, TUNING_METRICS)
            self._check_choices()
            if self.tune is not None or self.balance == "class_weight":
                self.chains(self.candidates()[0])  # Refuses what cannot be built.
        if self.name is None:
            object.__setattr__(self, "name", self._own_name())
        elif not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A recipe's name must be some text, not {self.name!r}.")

    @classmethod
    def blend(
        cls, recipes: Sequence["Recipe"], name: str = "Blend", *, weighted: bool = False
    ) -> "Recipe":
        """The mean of these recipes' scores. In a study that also runs them, it costs nothing.

        Parameters
        ----------
        recipes : list of Recipe
        name : str, default "Blend"
        weighted : bool, default False
            Learn the members' weights on inner folds. With few cases they stay near equal.
        """
        if not recipes or not all(isinstance(recipe, Recipe) for recipe in recipes):
            raise InputError("A blend needs a list of Recipe objects.")
        return cls(name, impute=None, scale=None, model=tuple(recipes), weighted=weighted)

    @property
    def members(self) -> tuple["Recipe", ...]:
        """The recipes in a blend; otherwise nothing."""
        members = self.model if isinstance(self.model, tuple) else ()
        return members if all(isinstance(member, Recipe) for member in members) else ()

    @property
    def balances(self) -> bool | None:
        """Whether any step resamples or weights the classes. None for a blend of both kinds."""
        if self.members:
            answers = {member.balances for member in self.members}
            return answers.pop() if len(answers) == 1 else None
        return self.balance is not None or balances_itself(self.estimator("model"))

    @property
    def choices(self) -> Choices:
        """What inner folds settle from one fit of each chain; false if nothing."""
        if not self.members:
            return Choices((self.model == "stopped_boosting",), False)
        stops, weighted = zip(*(member.choices for member in self.members), strict=True)
        return Choices(flat := sum(stops, ()), len(flat) > 1 and (self.weighted or any(weighted)))

    @property
    def needs_inner_folds(self) -> bool:
        """Whether it does even in a study that is not calibrated."""
        return self.tune is not None or bool(self.choices)

    def _check_choices(self) -> None:
        if self.weighted:
            raise InputError(
                f"{arg('weighted')} is for a blend's members.",
                f"To weight the classes, give {arg('balance', 'class_weight')}.",
            )
        if self.choices and isinstance(self.estimator("balance"), MultipleDownsizing):
            raise InputError(
                "Boosting cannot stop early under multiple downsizing.",
                f"Give {arg('model', 'boosting')}, and tune its n_estimators.",
            )

    def _check_blend(self) -> None:
        if self.slots() != ["model"] or any(r.tune is not None for r in (self, *self.members)):
            raise InputError(
                "A blend has no steps of its own, and cannot hold tuned recipes.",
                "Make it with Recipe.blend, from recipes with fixed settings.",
            )

    def _usual_imputer(self) -> Literal["median"] | None:
        between = {*self.slots()} - {"prepare", "impute", "model"}
        if self.balance == "class_weight":
            between.remove("balance")
        is_readable = self.model in ("equation", "points") or isinstance(self.model, ReadableModel)
        return None if is_readable and not between else "median"

    def _own_name(self) -> str:
        usual = self._usual_imputer()
        mentioned = [slot for slot in self.slots() if slot != "impute" or self.impute != usual]
        name = " + ".join(self.label(slot) for slot in mentioned)
        remarks = ["no imputation"] * (self.impute is None and usual is not None)
        remarks += ["unscaled"] * (self.scale is None)
        remarks += ["quick"] * any(self._shortened(slot) for slot in self.slots())
        if tuned := [key.rpartition("__")[2] for key in self.candidates()[0]]:
            remarks.append(f"tuned {' and '.join(tuned)}")
        name += f" ({', '.join(remarks)})" if remarks else ""
        return name if name.startswith("k-") else name[0].upper() + name[1:]

    def _values(self, slot: str) -> tuple[Any, ...]:
        value = getattr(self, slot)
        return value if slot == "prepare" and isinstance(value, tuple) else (value,)

    def _shortened(self, slot: str) -> Method | None:
        value = getattr(self, slot)
        return QUICK.get((slot, value)) if self.quick and isinstance(value, str) else None

    def slots(self) -> list[str]:
        """The slots in use, in the order that they run."""
        middle = ["discretize", "balance"] if self.discretize_first else ["balance", "discretize"]
        order = ["prepare", "impute", "scale", *middle, "select", "model"]
        return [slot for slot in order if getattr(self, slot) not in (None, "auto", ())]

    def label(self, slot: str) -> str:
        """What is in a slot, in words."""
        if slot == "model" and self.members:
            return "blend of " + ", ".join(str(member.name) for member in self.members)
        return " + ".join(_label(slot, value) for value in self._values(slot))

    def explanations(self) -> list[tuple[str, str]]:
        """The label of each step, and a sentence on what it does."""
        if self.members:
            names = "; ".join(str(member.name) for member in self.members)
            parts = [pair for member in self.members for pair in member.explanations()]
            text = f"The mean score of these recipes: {names}."
            return [*parts, (str(self.name), text + _WEIGHTS * self.choices.weighted)]
        steps = [
            (short.label, short.explanation)
            if (short := self._shortened(slot))
            else (_label(slot, value), _explanation(slot, value))
            for slot in self.slots()
            for value in self._values(slot)
        ]
        if self.tune is None:
            return steps
        tuned = ", ".join(self.candidates()[0])
        return [*steps, (f"Tuning of {self.name}", f"It replaces the usual value of: {tuned}.")]

    def estimator(self, slot: str) -> Any:
        """What is in a slot, as an estimator."""
        return _estimator(slot, self._shortened(slot) or getattr(self, slot))

    def candidates(self) -> list[Candidate]:
        """The settings that tuning tries; one empty setting for a recipe that is not tuned."""
        return candidate_settings(self.tune)

    def chains(self, settings: Candidate | None = None) -> list[Chain]:
        """The steps to run: one chain, or one for each member of a blend."""
        if self.members:
            return [chain for member in self.members for chain in member.chains()]
        steps = [
            Step(f"{slot}_{i + 1}" if i else slot, estimator, _origin(value))
            for slot in self.slots()
            for i, given in enumerate(self._values(slot))
            if (estimator := _estimator(slot, value := self._shortened(slot) or given)) is not None
        ]
        steps = with_settings(steps, settings or {})
        if self.balance == "class_weight":
            _, model, origin = steps[-1]
            steps[-1] = Step("model", with_class_weights(model), (origin, "weighted"))
        return [complete_chain(steps, scale_for_model=self.scale == "auto")]

    def build(self, random_state: Seed = None) -> RecipePipeline:
        """An unfitted imbalanced-learn pipeline. Steps that have no seed get one from this.

        A recipe that is tuned, stops early or learns weights becomes a search whose folds know
        nothing of patients. Where patients repeat, use `run_study` and its `final_model` instead.
        """
        seed = fixed_seed(random_state)
        pipelines = build_pipelines([self.chains(each) for each in self.candidates()], seed)
        if choices := self.choices:
            pipelines = [RecipePipeline([("model", Adaptive(x, choices, seed))]) for x in pipelines]
        if len(pipelines) == 1:
            return pipelines[0]
        search = GridSearchCV(
            RecipePipeline([("recipe", pipelines[0])]),
            {"recipe": pipelines},
            scoring=partial(_merit, self.tune_metric),
            cv=StratifiedKFold(INNER_FOLDS, shuffle=True, random_state=seed),
            error_score="raise",
        )
        return RecipePipeline([("model", search)])


def _merit(metric: str, pipeline: RecipePipeline, X: Any, y: Any) -> float:
    return mean_over_classes(metric, pipeline.classes_.searchsorted(y), pipeline.scores(X))


def _origin(value: Any) -> Hashable:
    return value if value is None or isinstance(value, str | bool) else id(value)


def _estimator(slot: str, value: Any) -> Any:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    return method.build() if isinstance(method, Method) else method


def _label(slot: str, value: Any) -> str:
    if isinstance(value, str):
        return CATALOGUE[slot][value].label if value in CATALOGUE[slot] else value
    if isinstance(value, RStep):
        return value.label
    return "none" if value is None else " ".join(repr(value).split())


def _explanation(slot: str, value: Any) -> str:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    if isinstance(method, Method | RStep):
        return method.explanation
    return f"Set by the analyst, as the {slot} step."


def _check_slot(slot: str, value: Any) -> None:
    needed = _NEEDED_METHOD.get(slot, "transform")
    if isinstance(value, str) or (value is None and slot == "model"):
        names = [*["auto"] * (slot in ("impute", "scale")), *CATALOGUE[slot]]
        check_choice(slot, value, names if slot == "model" else [*names, None])
    elif isinstance(value, type):
        raise InputError(
            f"{arg(slot)} needs an estimator, not its class: write {value.__name__}()."
        )
    elif slot == "balance" and isinstance(value, MultipleDownsizing):
        if value.estimator is not None:
            raise InputError(
                "As balance, MultipleDownsizing takes its members from select and model.",
                "Leave out its estimator, or pass it as model instead.",
            )
    elif value is not None and not hasattr(value, needed):
        raise InputError(
            f"{arg(slot, value)} has no {needed} method.",
            "Give a short name or a scikit-learn estimator; for several choices, use recipe_grid.",
        )


def recipe_grid(**slots: object) -> list[Recipe]:
    """A recipe for every combination. Give a list for each slot that varies.

    For `prepare` and `tune`, a tuple is one choice made of several parts.

    Examples
    --------
    >>> [recipe.name for recipe in recipe_grid(balance="smote", select=[None, "forest"])]
    ['SMOTE + SVM', 'SMOTE + forest selection + SVM']
    """
    choices: list[Any] = []
    for slot, value in slots.items():
        check_choice("slot", slot, [field.name for field in fields(Recipe) if field.name != "name"])
        kinds = list if slot in ("prepare", "tune") else list | tuple
        choices.append(value if isinstance(value, kinds) else [value])
    distinct = {}
    for chosen in product(*choices):
        given: dict[str, Any] = dict(zip(slots, chosen, strict=True))
        recipe = Recipe(**given)
        # With nothing to discretize or to balance, the two orders are one recipe.
        origins = [_origin(value) for slot, value in given.items() if slot != "discretize_first"]
        distinct[(*origins, *recipe.slots())] = recipe
    return list(distinct.values())
