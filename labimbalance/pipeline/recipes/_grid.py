"""A recipe for every combination of some choices."""

from collections.abc import Sequence
from itertools import product
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack

from labimbalance._core.estimators import Classifier, Resampler, Transformer
from labimbalance.errors import check_choice
from labimbalance.models import MultipleDownsizing
from labimbalance.pipeline._catalogue import (
    BalanceName,
    DiscretizeName,
    ImputeName,
    ModelName,
    PrepareName,
    ScaleName,
)
from labimbalance.pipeline._tuning import Grid
from labimbalance.pipeline.recipes._recipe import Recipe
from labimbalance.pipeline.recipes._slots import origin_of

_T = TypeVar("_T")
_OneOrMore: TypeAlias = _T | Sequence[_T]


class _Slots(TypedDict, total=False):
    """The arguments of `recipe_grid`, so that an editor completes them and their short names."""

    prepare: _OneOrMore[_OneOrMore[PrepareName | Transformer] | None]
    impute: _OneOrMore[ImputeName | Transformer | None]
    scale: _OneOrMore[ScaleName | Transformer | None]
    discretize: _OneOrMore[DiscretizeName | Transformer | None]
    discretize_first: _OneOrMore[bool]
    balance: _OneOrMore[BalanceName | Resampler | MultipleDownsizing | None]
    select: _OneOrMore[Literal["forest"] | Transformer | None]
    model: _OneOrMore[ModelName | Classifier]
    tune: _OneOrMore[_OneOrMore[Grid] | None]
    tune_metric: _OneOrMore[Literal["average_precision", "auc"]]
    weighted: _OneOrMore[bool]
    quick: _OneOrMore[bool]


def recipe_grid(**slots: Unpack[_Slots]) -> list[Recipe]:
    """A recipe for every combination of the choices given.

    Parameters
    ----------
    **slots
        Any arguments of `Recipe` but its name. Give a list for each one that varies. For `prepare`
        and `tune`, a tuple is one choice made of several parts.

    Returns
    -------
    list of Recipe
        The recipes, to give to `run_study`.

    Examples
    --------
    >>> [recipe.name for recipe in li.recipe_grid(balance="smote", select=[None, "forest"])]
    ['SMOTE + SVM', 'SMOTE + forest selection + SVM']
    """
    choices: list[Any] = []
    for slot, value in slots.items():
        check_choice("slot", slot, list(_Slots.__annotations__))
        kinds = list if slot in ("prepare", "tune") else list | tuple
        choices.append(value if isinstance(value, kinds) else [value])
    distinct = {}
    for chosen in product(*choices):
        given: dict[str, Any] = dict(zip(slots, chosen, strict=True))
        recipe = Recipe(**given)
        # With nothing to discretize or to balance, the two orders are one recipe.
        origins = [origin_of(value) for slot, value in given.items() if slot != "discretize_first"]
        distinct[(*origins, *recipe.slots())] = recipe
    return list(distinct.values())
