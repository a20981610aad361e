"""Pooled estimates as a paper prints them."""

import re

import pandas as pd

from labimbalance._display.pages import DASH, fixed, p_value
from labimbalance.errors import InputError, check_count

_INTERCEPTS = ("Intercept", "const")
_LEVEL = re.compile(r"(?:C\(([^,()]+)[^[]*\)|([^[:]+))\[(?:T\.)?([^]]*)\]")


def coefficient_table(
    pooled: pd.DataFrame, *, places: int = 2, intercept: bool | None = None
) -> pd.DataFrame:
    """Each term's estimate, confidence interval and p-value as text, ready for `write_table`.

    Parameters
    ----------
    pooled : DataFrame
        From `pool`.
    places : int, default 2
    intercept : bool, optional
        Whether to show it. By default it is left out of a table of ratios.
    """
    places = check_count("places", places, 0)
    if "confidence" not in getattr(pooled, "attrs", {}):
        raise InputError("This is not a table of pooled estimates.", "Pass what `pool` returns.")
    measure, confidence = pooled.attrs["measure"], pooled.attrs["confidence"]
    if not (measure == "Estimate" if intercept is None else intercept):
        pooled = pooled[~pooled.index.get_level_values(0).isin(_INTERCEPTS)]
    estimates, lows, highs = (
        [fixed(value, places) for value in pooled[name]] for name in ("estimate", "low", "high")
    )
    spans = [
        DASH if low == DASH else f"{low} to {high}" for low, high in zip(lows, highs, strict=True)
    ]
    table = pd.DataFrame(
        {
            measure: estimates,
            f"{100 * confidence:g}% CI": spans,
            "p-value": pooled["p_value"].map(p_value).tolist(),
        },
        pooled.index,
    ).rename(index=_in_words)
    table.index.names = ["Characteristic", *table.index.names[1:]]
    table.attrs["note"] = f"Pooled over {pooled.attrs['m']} imputations by Rubin's rules."
    return table


def _in_words(term: object) -> str:
    """A formula's term, such as "Sex[T.Male]:age", without its notation."""
    parts = re.split(r":(?![^[]*\])", str(term))
    return " × ".join(_LEVEL.sub(lambda x: f"{x[1] or x[2]}: {x[3]}", part) for part in parts)
