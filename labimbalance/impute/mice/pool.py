"""Combining the analyses of several completed tables."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from labimbalance._core.arguments import check_fraction
from labimbalance.errors import InputError, arg, must_be

_RATIOS = {
    "Logit": "Odds ratio",
    "MNLogit": "Odds ratio",
    "ConditionalLogit": "Odds ratio",
    "PHReg": "Hazard ratio",
    "Poisson": "Rate ratio",
    "NegativeBinomial": "Rate ratio",
}


class Estimates(Protocol):
    """A fitted model's coefficients and their standard errors, as statsmodels names them."""

    @property
    def params(self) -> ArrayLike: ...
    @property
    def bse(self) -> ArrayLike: ...


def pool(
    fits: Iterable[Estimates],
    *,
    confidence: float = 0.95,
    df_complete: float | None = None,
    exponentiate: bool = False,
) -> pd.DataFrame:
    """Pool estimates by Rubin's rules, with Barnard and Rubin's (1999) degrees of freedom.

    Parameters
    ----------
    fits : iterable
        The same model fitted to each completed table: statsmodels results, or anything else with
        `params` and `bse`. statsmodels is not installed by default: `pip install statsmodels`.
    confidence : float, default 0.95
        The confidence level of the intervals.
    df_complete : float, optional
        The degrees of freedom had nothing been missing. By default it is the fits' `df_resid`, or
        infinity if they have none.
    exponentiate : bool, default False
        Give `estimate`, `low` and `high` as ratios, such as a logistic regression's odds ratios.
        They are pooled on the log scale, and the other columns stay on it.

    Returns
    -------
    DataFrame
        A row for each term: `estimate`, `std_error`, `statistic`, `df`, `p_value`, the interval
        `low` to `high`, the variances `within` and `between` tables, the relative increase in
        variance `riv`, the share of variance due to missing values `lambda`, and the fraction of
        missing information `fmi`. `coefficient_table` formats it for a paper.

    Examples
    --------
    >>> from statsmodels.formula.api import logit
    >>> data = li.simulate_hepatitis(500, 50).rename(columns={"ALT (U/L)": "ALT"})
    >>> data = data[["ALT"]].assign(case=(data["HBsAg"] == "Positive").astype(int))
    >>> tables = li.impute.MICEImputer(random_state=0).impute_many(data)
    >>> fits = [logit("case ~ ALT", table).fit(disp=False) for table in tables]
    >>> li.impute.pool(fits, exponentiate=True).loc[["ALT"], ["estimate"]].round(2)
          estimate
    term
    ALT       1.01
    """
    fits = list(fits)
    m = len(fits)
    if m < 2:
        raise InputError(f"Pooling needs {arg('fits')} to at least 2 completed tables, not {m}.")
    check_fraction("confidence", confidence, 0.95)
    terms, estimates = _by_term(fits, "params")
    _, errors = _by_term(fits, "bse")
    if df_complete is None:
        df_complete = max(min(getattr(fit, "df_resid", np.inf) for fit in fits), 1)
    if not df_complete > 0:
        raise must_be("df_complete", "above zero", df_complete)

    estimate, within = estimates.mean(axis=0), (errors**2).mean(axis=0)
    between = estimates.var(axis=0, ddof=1)
    added = (1 + 1 / m) * between
    std_error = np.sqrt(within + added)
    with np.errstate(divide="ignore", invalid="ignore"):  # Either variance may be zero.
        share = added / (within + added)
        df_observed = (1 - share) * df_complete * (1 - 2 / (df_complete + 3))
        df = 1 / (share**2 / (m - 1) + 1 / df_observed)
        statistic, riv = estimate / std_error, added / within
    margin = stdtrit(df, (1 + confidence) / 2) * std_error
    table = {
        "estimate": estimate,
        "std_error": std_error,
        "statistic": statistic,
        "df": df,
        "p_value": 2 * stdtr(df, -np.abs(statistic)),
        "low": estimate - margin,
        "high": estimate + margin,
        "within": within,
        "between": between,
        "riv": riv,
        "lambda": share,
        "fmi": share + (1 - share) * 2 / (df + 3),
    }
    pooled = pd.DataFrame(table, terms.set_names(["term", "outcome"][: terms.nlevels]))
    if exponentiate:
        with np.errstate(over="ignore"):  # A term that separates the classes has no upper limit.
            pooled[["estimate", "low", "high"]] = np.exp(pooled[["estimate", "low", "high"]])
    measure = _ratio_of(fits[0]) if exponentiate else "Estimate"
    pooled.attrs = {"measure": measure, "confidence": confidence, "m": m}
    return pooled


def _ratio_of(fit: Estimates) -> str:
    """What a coefficient's exponential is called, from the statsmodels model or its link."""
    model = getattr(fit, "model", None)
    link = getattr(getattr(model, "family", None), "link", model)
    return _RATIOS.get(type(link).__name__, "exp(estimate)")


def _by_term(fits: list[Estimates], attribute: str) -> tuple[pd.Index, np.ndarray]:
    rows: list[pd.Series] = []
    for number, fit in enumerate(fits, 1):
        if not hasattr(fit, attribute):
            raise InputError(
                f"Fit {number} is a {type(fit).__name__}, which has no `{attribute}`.",
                "Pass fitted statsmodels results, such as `ols(formula, table).fit()`.",
            )
        found = getattr(fit, attribute)
        if np.ndim(found) == 2:  # Not `stack`, which drops a NaN in pandas 2.
            wide = pd.DataFrame(found)
            row = pd.Series(wide.to_numpy().ravel(), pd.MultiIndex.from_product(wide.axes))
        else:
            row = pd.Series(found)
        if rows and not row.index.equals(rows[0].index):
            if differing := row.index.symmetric_difference(rows[0].index).tolist():
                raise InputError(
                    f"Fits 1 and {number} differ in the terms {differing}.",
                    "Fit the same model to every table.",
                )
            row = row.loc[rows[0].index]
        rows.append(row)
    return rows[0].index, np.array(rows, np.float64)
