"""Reading arguments as R does, and refusing those of R's that have no counterpart."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np
import pandas as pd

from labimbalance._core.arguments import check_number
from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, arg, check_positive, did_you_mean, must_be

P = ParamSpec("P")
T = TypeVar("T")


def refuse_unsupported(function: Callable[..., Any], given: Mapping[str, Any]) -> None:
    if not given:
        return
    name = next(iter(given))
    parameters = inspect.signature(function).parameters.values()
    known = [each.name for each in parameters if each.kind is not each.VAR_KEYWORD]
    raise InputError(
        f"{function.__name__} does not support the argument {arg(name, python=repr(name))}.",
        f"{did_you_mean(name, known)} Its arguments are {', '.join(known)}.".strip(),
    )


def with_abbreviations(function: Callable[P, T]) -> Callable[P, T]:
    """As in R, the start of an argument's name will do, if it is the start of no other's."""
    known = [name for name in inspect.signature(function).parameters if name != "unsupported"]

    @functools.wraps(function)
    def call(*values: Any, **named: Any) -> T:
        for short in [name for name in named if name not in known]:
            meant = [name for name in known if name.startswith(short) and name not in named]
            if len(meant) == 1:
                named[meant[0]] = named.pop(short)
        return function(*values, **named)

    return call


def check_flags(**flags: object) -> None:
    for argument, value in flags.items():
        if not isinstance(value, bool | np.bool_):
            raise must_be(argument, "True or False", value)


def truncated(argument: str, value: Any, minimum: int = 1) -> int:
    """A count. R drops the fraction, as in `sample(n, 0.7 * n)`."""
    check_number(argument, value)
    if value < minimum:
        raise must_be(argument, f"at least {minimum}", value)
    return int(value)


def by_level(
    argument: str, given: Any, levels: Sequence[Any], default: float | None = None
) -> Floats:
    """Positive numbers, given in level order or by name. Names match as text, as R's do."""
    if isinstance(given, Mapping | pd.Series):
        named = {str(level): value for level, value in given.items()}
        names = [str(level) for level in levels]
        if unknown := [name for name in named if name not in names]:
            raise InputError(
                f"{arg(argument)} names {unknown[0]!r}, which is not among {list(levels)}."
            )
        values = [named.get(name, default) for name in names]
    else:
        values = list(given) if np.ndim(given) == 1 else []
    if len(values) != len(levels) or any(value is None for value in values):
        raise InputError(
            f"{arg(argument)} needs a number for each of {list(levels)}, not {given!r}."
        )
    for value in values:
        check_positive(argument, value)
    return np.array(values, np.float64)
