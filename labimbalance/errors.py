"""The package's error type, and the argument checks that raise it."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

# Unicode keeps these characters for a program's own use, so they are in nobody's text.
_MARKED = re.compile("\ufdd0([^\ufdd1]*)\ufdd1([^\ufdd2]*)\ufdd2")


def arg(name: str, *value: object, python: str = "") -> str:
    """An argument in a message, marked so that each interface can spell it in its own way.

    `arg("sheet")` reads "sheet" in Python; with the value `...`, "sheet="; and with 2, "sheet=2".
    """
    given = "".join("=" if each is ... else f"={each!r}" for each in value)
    return f"\ufdd0{name}\ufdd1{python or name + given}\ufdd2"


class InputError(ValueError):
    """The data or an argument cannot be used. The message is the cause, and then the remedy.

    Parameters
    ----------
    cause : str
        What is wrong.
    remedy : str, optional
        What to do about it.
    column : str, optional
        The column at fault.

    Attributes
    ----------
    cause, remedy : str
        The two parts of the message. The remedy is empty where the cause already says what is
        needed.
    argument : str or None
        The argument at fault, or the one that would settle the matter.
    column : str or None
        The column at fault.

    Examples
    --------
    >>> try:
    ...     li.Recipe(balance="smot")
    ... except li.InputError as error:
    ...     print(error.argument)
    balance
    """

    def __init__(self, cause: str, remedy: str = "", *, column: object = None) -> None:
        remedy = remedy.strip()
        self._marked = f"{cause} {remedy}" if remedy else cause
        self.cause, self.remedy = (_MARKED.sub(r"\2", text) for text in (cause, remedy))
        self.argument = first[1] if (first := _MARKED.search(self._marked)) else None
        self.column = column
        super().__init__(self.worded(lambda _, in_python: in_python))

    def worded(self, spell: Callable[[str, str], str]) -> str:
        """Internal: the message, with each argument's name and Python form passed to `spell`."""
        return _MARKED.sub(lambda found: spell(*found.groups()), self._marked)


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


def how_to_install(extra: str) -> str:
    """The package is not on PyPI, so its extras are installed by its path."""
    return f'In the folder that labimbalance was installed from, run: pip install ".[{extra}]"'


def must_be(argument: str, requirement: str, value: object) -> InputError:
    return InputError(f"{arg(argument)} must be {requirement}, not {value!r}.")


def check_choice(argument: str, value: object, choices: Collection[object]) -> None:
    if not any(value is each or (isinstance(value, str) and value == each) for each in choices):
        raise InputError(
            f"{arg(argument, value)} is not known.",
            f"Use one of {', '.join(map(repr, choices))}.{did_you_mean(value, choices)}",
        )


def int_if_whole(value: Any) -> Any:
    """5.0 as 5, since R, JSON and arithmetic all give floats. Anything else stays as it is."""
    is_float = isinstance(value, Real) and not isinstance(value, Integral)
    return int(value) if is_float and float(value).is_integer() else value


def check_count(argument: str, value: object, minimum: int = 1) -> int:
    """The count, as an integer."""
    count = int_if_whole(value)
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < minimum:
        raise must_be(argument, f"a whole number of at least {minimum}", value)
    return int(count)


def check_positive(argument: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise must_be(argument, "a number above zero", value)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
