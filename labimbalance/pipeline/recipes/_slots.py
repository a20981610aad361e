"""What one slot of a recipe may hold, and the estimator and the words that it stands for."""

from collections.abc import Hashable
from typing import Any

from labimbalance.errors import InputError, arg, check_choice
from labimbalance.models import MultipleDownsizing
from labimbalance.pipeline._catalogue import CATALOGUE, Method
from labimbalance.pipeline._like_r import RStep

_NEEDED_METHOD = {"balance": "fit_resample", "model": "predict"}


def origin_of(value: Any) -> Hashable:
    return value if value is None or isinstance(value, str | bool) else id(value)


def estimator_of(slot: str, value: Any) -> Any:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    return method.build() if isinstance(method, Method) else method


def label_of(slot: str, value: Any) -> str:
    if isinstance(value, str):
        return CATALOGUE[slot][value].label if value in CATALOGUE[slot] else value
    if isinstance(value, RStep):
        return value.label
    return "none" if value is None else " ".join(repr(value).split())


def explanation_of(slot: str, value: Any) -> str:
    method = CATALOGUE[slot][value] if isinstance(value, str) else value
    if isinstance(method, Method | RStep):
        return method.explanation
    return f"Set by the analyst, as the {slot} step."


def check_slot(slot: str, value: Any) -> None:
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
