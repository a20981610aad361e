"""Rendering self-contained HTML pages, with all text escaped."""

import math
import re
from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from labimbalance._display import paper

DASH = "–"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_RIGHT_TO_LEFT_OVERRIDE = "\u202e"  # In a name, it would reverse the digits that follow.


def _is_blank(value: Any) -> bool:
    return value is None or math.isnan(value)


def fixed(value: Any, places: int = 2) -> str:
    if _is_blank(value):
        return DASH
    return f"{value:z,.{places}f}".replace("-", "−").replace("inf", "∞")


def signed(value: Any, places: int = 3) -> str:
    return DASH if _is_blank(value) else f"{value:+z.{places}f}".replace("-", "−")


def percent(value: Any, places: int | None = None) -> str:
    """Whole percentages, with a decimal near the ends, where rounding would hide too much."""
    if _is_blank(value):
        return DASH
    if places is None:
        places = int(0 < value < 0.0995 or 0.99 < value < 1)
        if 0 < value < 0.0005:
            return "<0.1%"
        if 0.9995 <= value < 1:
            return ">99.9%"
    return f"{value:.{places}%}"


def significant(value: Any) -> str:
    """Three significant figures, or a whole number."""
    if _is_blank(value):
        return DASH
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}").replace("-", "−")


def p_value(value: Any) -> str:
    return "<0.001" if not _is_blank(value) and value < 0.001 else fixed(value, 3)


def whole(value: Any) -> str:
    return fixed(value, 0)


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
    )
    formats = (fixed, signed, percent, significant, p_value, whole, sentence_case)
    environment.filters |= {function.__name__: function for function in formats}
    environment.globals["paper"] = paper
    return environment


def render(package: str, template: str, **context: Any) -> str:
    """Fill a template from `package`'s templates folder. Pages extend `page.html`."""
    page = _environment(package).get_template(template).render(context)
    return NOT_IN_XML.sub(" ", page).replace(_RIGHT_TO_LEFT_OVERRIDE, "")
