"""Analysis of variance of a metric, with Tukey's contrasts."""

from dataclasses import dataclass
from functools import cache, cached_property
from html import escape
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import chdtri, fdtrc, gammaln, ndtr, roots_legendre, xlogy

from labimbalance._core.checks import checks_tables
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
    """An analysis of variance that treats the splits as independent, from `Study.anova`.

    Attributes
    ----------
    metric : str
        The figure that was analysed.
    table : DataFrame
        `df`, `sum_sq`, `mean_sq`, `f_value` and `p_value` for each term, then the residual.
    data : DataFrame
        The values analysed, with their factors.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> recipes = li.recipe_grid(balance=[None, "smote"], model="logistic")
    >>> anova = li.run_study(data, "HBsAg", recipes=recipes, cv=3, calibrate=False).anova()
    >>> anova.contrasts[["term", "level", "other"]]
            term  level other
    0  balancing  SMOTE  none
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
            cells = self.data.groupby(factors, sort=False, observed=True)
            groups = cells[self.metric].agg(["mean", "size"])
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


@checks_tables
def two_way_anova(data: pd.DataFrame, metric: str, factors: tuple[str, str]) -> Anova:
    """Both factors and their interaction. A factor with a single level is left out."""
    varied = [factor for factor in factors if data[factor].nunique() > 1]
    if not varied:
        raise InputError(f"An ANOVA needs two or more levels of {factors[0]} or of {factors[1]}.")
    if data[metric].isna().any():
        raise InputError(
            f"{arg('metric', python=metric)} is undefined in some splits, so it has no ANOVA.",
            "Choose another.",
        )
    if data.groupby(varied, observed=True).size().min() < 2:
        raise InputError(
            "An ANOVA needs two or more splits.", f"Give {arg('cv')} a splitter that makes more."
        )
    terms = [[factor] for factor in varied] + ([varied] if len(varied) == 2 else [])
    table = _sequential_squares(data, metric, terms)
    table["mean_sq"] = table["sum_sq"] / table["df"]
    table["f_value"] = table["mean_sq"].iloc[:-1] / table["mean_sq"].iloc[-1]
    table["p_value"] = fdtrc(table["df"], table["df"].iloc[-1], table["f_value"])
    return Anova(metric, table, data[[*varied, metric]])


def _sequential_squares(data: pd.DataFrame, metric: str, terms: list[list[str]]) -> pd.DataFrame:
    """What each term explains beyond those before it, as in R's `aov`; then the residual."""
    # Subtracting a value leaves exact zeros, not rounding error, when the metric never varies.
    values = data[metric].to_numpy(np.float64) - data[metric].iloc[0]
    design, rank, fitted, rows = np.ones((len(data), 1)), 1, values.mean(), {}
    for term in terms:
        codes = data.groupby(term, observed=True).ngroup().to_numpy()
        design = np.hstack([design, np.eye(codes.max() + 1)[codes]])
        slopes, _, new_rank, _ = np.linalg.lstsq(design, values, rcond=1e-10)
        closer = design @ slopes
        squares = np.sum((closer - fitted) ** 2) if new_rank > rank else 0.0
        rows[" x ".join(term)] = int(new_rank - rank), squares
        rank, fitted = int(new_rank), closer
    rows["residual"] = len(data) - rank, np.sum((values - fitted) ** 2)
    return pd.DataFrame(rows.values(), list(rows), ["df", "sum_sq"])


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
