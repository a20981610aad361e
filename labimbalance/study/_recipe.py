"""A recipe: the steps from a table with gaps to a score."""

import zlib
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, fields
from itertools import product
from typing import Any, NamedTuple

from imblearn.pipeline import Pipeline
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline as PlainPipeline

from labimbalance._estimators import seeded_clone
from labimbalance._streams import Seed, child_seed, fixed_seed
from labimbalance.errors import InputError, check_choice
from labimbalance.models import MultipleDownsizing
from labimbalance.prepare import ColumnScaler, OneHot
from labimbalance.study._catalogue import CATALOGUE

_NEEDED_METHOD = {
    "impute": "transform",
    "scale": "transform",
    "discretize": "transform",
    "balance": "fit_resample",
    "select": "transform",
    "model": "predict",
}
_UNMENTIONED = {"impute": "median", "scale": "auto"}


class Step(NamedTuple):
    name: str
    estimator: Any
    origin: Hashable  # Equal in two recipes when they ask for the same thing.

    def seeded(self, seed: int) -> Any:
        """A fresh copy. Its seed depends on its slot, so recipes differ only where they say so."""
        return seeded_clone(self.estimator, child_seed(seed, zlib.crc32(self.name.encode())))


@dataclass(frozen=True)
class Recipe:
    """A description of a pipeline. Each slot takes a short name, an estimator, or None.

    Parameters
    ----------
    name : str, optional
        By default made from the steps, such as "SMOTE + forest selection + SVM".
    impute : "median", "mean" or transformer, default "median"
    scale : "auto", "standard", "minmax" or transformer, default "auto"
        "auto" standardises just before any model from another library. Ours need no scaling.
    discretize : transformer, optional
    discretize_first : bool, default True
        Whether to discretize before balancing or after it.
    balance : "downsize", "multiple_downsize", "smote", sampler or MultipleDownsizing, optional
        Under multiple downsizing, each member fits all the later steps for itself.
    select : "forest" or transformer, optional
    model : "svm", "forest", "logistic" or classifier, default "svm"
    """

    name: str | None = None
    _: KW_ONLY
    impute: Any = "median"
    scale: Any = "auto"
    discretize: Any = None
    discretize_first: bool = True
    balance: Any = None
    select: Any = None
    model: Any = "svm"

    def __post_init__(self) -> None:
        for slot in CATALOGUE:
            _check_slot(slot, getattr(self, slot))
        if self.name is None:
            mentioned = [s for s in self.slots() if getattr(self, s) != _UNMENTIONED.get(s)]
            name = " + ".join(self.label(slot) for slot in mentioned)
            name += " (gaps unfilled)" if self.impute is None else ""
            name += " (unscaled)" if self.scale is None else ""
            object.__setattr__(self, "name", name[0].upper() + name[1:])
        elif not isinstance(self.name, str) or not self.name.strip():
            raise InputError(f"A recipe's name must be some text, not {self.name!r}.")

    def slots(self) -> list[str]:
        """The slots in use, in the order that they run."""
        middle = ["discretize", "balance"] if self.discretize_first else ["balance", "discretize"]
        order = ["impute", "scale", *middle, "select", "model"]
        return [slot for slot in order if getattr(self, slot) not in (None, "auto")]

    def label(self, slot: str) -> str:
        """What is in a slot, in words."""
        value = getattr(self, slot)
        if value is None:
            return "none"
        if isinstance(value, str):
            return CATALOGUE[slot][value].label if value in CATALOGUE[slot] else value
        return " ".join(repr(value).split())

    def explanations(self) -> list[tuple[str, str]]:
        """The label of each step, and a sentence on what it does."""
        return [
            (self.label(slot), CATALOGUE[slot][value].explanation)
            if isinstance(value := getattr(self, slot), str)
            else (type(value).__name__, f"Set by the analyst, as the {slot} step.")
            for slot in self.slots()
        ]

    def origin(self, slot: str) -> Hashable:
        """A value that is equal in two recipes whose slots hold the same thing."""
        value = getattr(self, slot)
        return value if value is None or isinstance(value, str | bool) else id(value)

    def estimator(self, slot: str) -> Any:
        """What is in a slot, as an estimator."""
        value = getattr(self, slot)
        return CATALOGUE[slot][value].build() if isinstance(value, str) else value

    def steps(self) -> list[Step]:
        """The pipeline's steps, with the coding and scaling that other libraries' ones need."""
        steps: list[Step] = []
        has_categories = True
        for slot in self.slots():
            estimator = self.estimator(slot)
            if slot == "model" and self.scale == "auto" and not _is_self_sufficient(estimator):
                steps.append(Step("scale", ColumnScaler(), "auto"))
            if has_categories and not _takes_categories(estimator):
                steps.append(Step("encode", OneHot(), "auto"))
                has_categories = False
            steps.append(Step(slot, estimator, self.origin(slot)))
        for position, step in enumerate(steps):
            if step.name == "balance" and isinstance(step.estimator, MultipleDownsizing):
                later = [(name, estimator) for name, estimator, _ in steps[position + 1 :]]
                member = later[0][1] if len(later) == 1 else Pipeline(later)
                ensemble = clone(step.estimator).set_params(estimator=member)
                return [*steps[:position], Step("model", ensemble, None)]
        return steps

    def build(self, random_state: Seed = None) -> Pipeline:
        """An unfitted imbalanced-learn pipeline. Steps that have no seed get one from this."""
        seed = fixed_seed(random_state)
        return Pipeline([(step.name, step.seeded(seed)) for step in self.steps()])


def _check_slot(slot: str, value: Any) -> None:
    if isinstance(value, str) or (value is None and slot == "model"):
        optional = [] if slot == "model" else [None]
        check_choice(
            slot, value, [*(["auto"] if slot == "scale" else []), *CATALOGUE[slot], *optional]
        )
    elif isinstance(value, type):
        raise InputError(f"{slot} needs an estimator, not its class: write {value.__name__}().")
    elif slot == "balance" and isinstance(value, MultipleDownsizing):
        if value.estimator is not None:
            raise InputError(
                "As balance, MultipleDownsizing takes its members from select and model. Leave out "
                "its estimator, or pass it as model instead."
            )
    elif value is not None and not hasattr(value, _NEEDED_METHOD[slot]):
        raise InputError(
            f"{slot}={value!r} has no {_NEEDED_METHOD[slot]} method. Give a short name or a "
            "scikit-learn estimator; for several choices, use recipe_grid."
        )


def _first_to_see_the_table(estimator: Any) -> Any:
    if isinstance(estimator, PlainPipeline):
        return _first_to_see_the_table(estimator.steps[0][1])
    if isinstance(estimator, MultipleDownsizing) and estimator.estimator is not None:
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


def recipe_grid(**slots: Any) -> list[Recipe]:
    """A recipe for every combination. Give a list for each slot that varies.

    Examples
    --------
    >>> [recipe.name for recipe in recipe_grid(balance="smote", select=[None, "forest"])]
    ['SMOTE + SVM', 'SMOTE + forest selection + SVM']
    """
    for slot in slots:
        check_choice("slot", slot, [field.name for field in fields(Recipe) if field.name != "name"])
    choices = [value if isinstance(value, list | tuple) else [value] for value in slots.values()]
    recipes = [Recipe(**dict(zip(slots, chosen, strict=True))) for chosen in product(*choices)]
    # With nothing to discretize or to balance, the two orders are one recipe.
    distinct = {tuple((slot, r.origin(slot)) for slot in (*r.slots(), "scale")): r for r in recipes}
    return list(distinct.values())


def paper_recipes() -> list[Recipe]:
    """Richardson and Lidbury's six: three ways to balance, with and without forest selection."""
    return recipe_grid(balance=["downsize", "multiple_downsize", "smote"], select=[None, "forest"])


def default_recipes() -> list[Recipe]:
    """The paper's six, and logistic regression without balancing as the baseline."""
    return [*paper_recipes(), Recipe(model="logistic")]
