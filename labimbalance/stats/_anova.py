"""Analysis of variance of a metric, with Tukey's contrasts."""

from dataclasses import dataclass
from functools import cache, cached_property
from html import escape
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import chdtri, gammaln, ndtr, roots_legendre, xlogy

from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, arg

NOTE = (
    "This analysis treats the splits as independent. They share patients, so its p-values are too "
    "small. Rely on the paired comparisons, which correct for that."
)
_NEGLIGIBLE = 1e-14
_REACH = 8.5  # No normal variate matters beyond this.


@dataclass(frozen=True, repr=False)
class Anova:
    """An analysis of variance that treats the splits as independent.

    Attributes
    ----------
    metric : str
    table : DataFrame
        `df`, `sum_sq`, `mean_sq`, `f_value` and `p_value` for each term, then the residual.
    data : DataFrame
        The values analysed, with their factors.
    """

    metric: str
    table: pd.DataFrame
    data: pd.DataFrame
    note: str = NOTE

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """Tukey's honest significant differences within each term, with 95% CIs.

        In the interaction, `level` and `other` are pairs, with a level of each factor.
        """
        residual = self.table.loc["residual"]
        rows = []
        for term in self.table.index.drop("residual"):
            factors = term.split(" x ")
            groups = self.data.groupby(factors, sort=False)[self.metric].agg(["mean", "size"])
            labels = groups.index.tolist()
            means, sizes = groups["mean"].to_numpy(), groups["size"].to_numpy()
            reach = critical_range(len(groups), residual["df"])
            for earlier, later in combinations(range(len(groups)), 2):
                gap = means[later] - means[earlier]
                error = np.sqrt(residual["mean_sq"] / 2 * (1 / sizes[earlier] + 1 / sizes[later]))
                p_value = (
                    range_tail(abs(gap) / error, len(groups), residual["df"]) if error else np.nan
                )
                ends = gap - reach * error, gap + reach * error
                rows.append((term, labels[later], labels[earlier], gap, *ends, p_value))
        names = ["term", "level", "other", "difference", "difference_low", "difference_high"]
        return pd.DataFrame(rows, columns=[*names, "p_adjusted"])

    def __repr__(self) -> str:
        tables = self.table.to_string(), self.contrasts.to_string(index=False)
        return f"ANOVA of {self.metric}\n{tables[0]}\n\nTukey contrasts\n{tables[1]}\n\n{self.note}"

    def _repr_html_(self) -> str:
        return (
            f"<h4>ANOVA of {escape(self.metric)}</h4>{self.table.to_html(na_rep='')}"
            f"<h4>Tukey contrasts</h4>{self.contrasts.to_html(index=False)}<p>{self.note}</p>"
        )


def two_way_anova(data: pd.DataFrame, metric: str, factors: tuple[str, str]) -> Anova:
    """Both factors and their interaction. A factor with a single level is left out."""
    from statsmodels.formula.api import ols  # Slow to import, and seldom needed.
    from statsmodels.stats.anova import anova_lm

    varied = [factor for factor in factors if data[factor].nunique() > 1]
    if not varied:
        raise InputError(f"An ANOVA needs two or more levels of {factors[0]} or of {factors[1]}.")
    if data[metric].isna().any():
        raise InputError(
            f"{arg('metric', python=metric)} is undefined in some splits, so it has no ANOVA.",
            "Choose another.",
        )
    if data.groupby(varied).size().min() < 2:
        raise InputError(
            "An ANOVA needs two or more splits.", f"Give {arg('cv')} a splitter that makes more."
        )
    # Codes under fixed names: a formula is evaluated as code, so users' text stays out of it.
    coded = {f"f{i}": pd.factorize(data[factor])[0] for i, factor in enumerate(varied)}
    formula = "value ~ " + " * ".join(f"C({name})" for name in coded)
    # Subtracting a value leaves exact zeros, not rounding error, when the metric never varies.
    values = data[metric].to_numpy() - data[metric].iloc[0]
    with np.errstate(divide="ignore", invalid="ignore"):
        table = anova_lm(ols(formula, pd.DataFrame({"value": values, **coded})).fit())
    table.index = [*varied, *([" x ".join(varied)] if len(varied) == 2 else []), "residual"]
    table = table.rename(columns={"F": "f_value", "PR(>F)": "p_value"}).astype({"df": int})
    return Anova(metric, table, data[[*varied, metric]])


@cache
def _unit_rule() -> tuple[Floats, Floats]:
    nodes, weights = roots_legendre(128)
    return (nodes + 1) / 2, weights / 2


def range_tail(q: float, n_groups: int, freedom: float) -> float:
    """The chance that the studentized range of `n_groups` means exceeds `q`.

    scipy's adaptive quadrature takes seconds a report.
    """
    nodes, weights = _unit_rule()
    low, high = np.sqrt(chdtri(freedom, [1 - _NEGLIGIBLE, _NEGLIGIBLE]) / freedom)
    high = min(high, 2 * _REACH / q) if q else high
    if high <= low:
        return 0.0
    spread, half = low + (high - low) * nodes, freedom / 2
    log_density = xlogy(half, half) - gammaln(half) + xlogy(freedom - 1, spread) - half * spread**2
    largest = _REACH * (2 * nodes - 1)
    below = ndtr(largest)
    within = below - ndtr(largest - q * spread[:, None])
    normal = 2 * _REACH * weights * np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi)
    exceeds = n_groups * (below ** (n_groups - 1) - within ** (n_groups - 1)) @ normal
    return float(np.clip((high - low) * (2 * weights * np.exp(log_density)) @ exceeds, 0, 1))


@cache
def critical_range(n_groups: int, freedom: float) -> float:
    """The studentized range that is exceeded 5% of the time."""
    return float(brentq(lambda q: range_tail(q, n_groups, freedom) - 0.05, 1, 200))
