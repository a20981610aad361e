"""The package's error type, and the argument checks that raise it."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """The data or an argument cannot be used. The message names the cause and the remedy."""


def listed(given: Any) -> list[Any]:
    """An argument that takes one thing or several, as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def did_you_mean(given: object, choices: Collection[object]) -> str:
    """A sentence that offers the closest choice, or nothing when none is close."""
    by_folded = {str(choice).casefold(): choice for choice in choices}
    close = get_close_matches(str(given).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def check_choice(argument: str, value: object, choices: Collection[object]) -> None:
    if not any(
        value is choice or (isinstance(value, str) and value == choice) for choice in choices
    ):
        listed = ", ".join(repr(choice) for choice in choices)
        raise InputError(
            f"{argument}={value!r} is not known. Use one of {listed}.{did_you_mean(value, choices)}"
        )


def check_count(argument: str, value: object, minimum: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise InputError(f"{argument} must be a whole number of at least {minimum}, not {value!r}.")


def check_positive(argument: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{argument} must be a number above zero, not {value!r}.")
