"""Pooled estimates as a paper prints them."""

import re

import pandas as pd

from labimbalance._core.arrow import takes_arrow
from labimbalance._display.pages import DASH, fixed, p_value
from labimbalance.errors import InputError, check_count

_INTERCEPTS = ("Intercept", "const")
_LEVEL = re.compile(r"(?:C\(([^,()]+)[^[]*\)|([^[:]+))\[(?:T\.)?([^]]*)\]")


@takes_arrow
def coefficient_table(
    pooled: pd.DataFrame, *, places: int = 2, intercept: bool | None = None
) -> pd.DataFrame:
    """Each term's estimate, confidence interval and p-value as text, ready for `write_table`.

    Parameters
    ----------
    pooled : DataFrame
        From `pool`.
    places : int, default 2
        A row gets up to four more where its CI would otherwise look empty, or seem to end at no
        effect, as with an odds ratio for one more platelet.
    intercept : bool, optional
        Whether to show it. By default it is left out of a table of ratios.

    Returns
    -------
    DataFrame
        A row of text for each term.

    Examples
    --------
    This needs statsmodels, which is not installed by default: `pip install statsmodels`.

    >>> from statsmodels.formula.api import logit
    >>> data = li.simulate_hepatitis(500, 50).rename(columns={"ALT (U/L)": "ALT"})
    >>> data = data[["ALT"]].assign(case=(data["HBsAg"] == "Positive").astype(int))
    >>> tables = li.impute.MICEImputer(random_state=0).impute_many(data)
    >>> fits = [logit("case ~ ALT", table).fit(disp=False) for table in tables]
    >>> li.impute.coefficient_table(li.impute.pool(fits, exponentiate=True))
                   Odds ratio          95% CI p-value
    Characteristic
    ALT                 1.010  1.002 to 1.019   0.021
    """
    places = check_count("places", places, 0)
    if "confidence" not in getattr(pooled, "attrs", {}):
        raise InputError("This is not a table of pooled estimates.", "Pass what `pool` returns.")
    measure, confidence = pooled.attrs["measure"], pooled.attrs["confidence"]
    if not (measure == "Estimate" if intercept is None else intercept):
        pooled = pooled[~pooled.index.get_level_values(0).isin(_INTERCEPTS)]
    no_effect = float(measure != "Estimate")
    figures = pooled[["estimate", "low", "high"]].to_numpy()
    rows = [_rounded(estimate, low, high, no_effect, places) for estimate, low, high in figures]
    table = pd.DataFrame(
        {
            measure: [estimate for estimate, _ in rows],
            f"{100 * confidence:g}% CI": [span for _, span in rows],
            "p-value": pooled["p_value"].map(p_value).tolist(),
        },
        pooled.index,
    ).rename(index=_in_words)
    table.index.names = ["Characteristic", *table.index.names[1:]]
    table.attrs["note"] = f"Pooled over {pooled.attrs['m']} imputations by Rubin's rules."
    return table


def _rounded(
    estimate: float, low: float, high: float, no_effect: float, fewest: int
) -> tuple[str, str]:
    def is_enough(places: int) -> bool:
        return len({fixed(value, places) for value in (low, high, no_effect)}) == 3

    places = next(filter(is_enough, range(fewest, fewest + 5)), fewest)
    span = DASH if pd.isna(low) else f"{fixed(low, places)} to {fixed(high, places)}"
    return fixed(estimate, places), span


def _in_words(term: object) -> str:
    """A formula's term, such as "Sex[T.Male]:age", without its notation."""
    parts = re.split(r":(?![^[]*\])", str(term))
    return " × ".join(_LEVEL.sub(lambda x: f"{x[1] or x[2]}: {x[3]}", part) for part in parts)
