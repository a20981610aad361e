"""`li.impute.pool` against mice's `pool`."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import Case, Code, Family, Outputs, r_arguments
from labimbalance.validation._tables import reference_table

NUMERIC = reference_table("dmwr/gaps_numeric.csv")
OUTCOME, PREDICTORS = "creatinine", ["age", "urea", "alt"]
FORMULA = f"{OUTCOME} ~ {' + '.join(PREDICTORS)}"


def r_code(case: Case) -> str:
    return f"""fit <- mice::mice(d, seed = {case.seed}, printFlag = FALSE)
pooled <- mice::pool(with(fit, lm({FORMULA})){r_arguments(case.arguments)})
table <- summary(pooled, conf.int = TRUE)
list("Estimates and standard errors" = cbind(table$estimate, table$std.error),
     "Intervals and p-values" = cbind(table$`2.5 %`, table$`97.5 %`, table$p.value),
     "Log degrees of freedom" = log(table$df),
     "Missing information" = as.matrix(pooled$pooled[c("riv", "lambda", "fmi")]))"""


def regression(table: pd.DataFrame) -> object:
    """Least squares, with the attributes that statsmodels would give."""
    design = np.column_stack([np.ones(len(table)), table[PREDICTORS]])
    inverse, outcome = np.linalg.pinv(design), table[OUTCOME].to_numpy()
    slopes, freedom = inverse @ outcome, len(table) - design.shape[1]
    variance = np.sum((outcome - design @ slopes) ** 2) / freedom
    errors = np.sqrt(variance * np.sum(inverse**2, axis=1))
    return SimpleNamespace(params=slopes, bse=errors, df_resid=freedom)


def ours(case: Case) -> Outputs:
    df = float(case.arguments["dfcom"]) if case.arguments else None
    table = r.mice(case.table, seed=case.seed).pool(regression, df_complete=df)
    return {
        "Estimates and standard errors": table[["estimate", "std_error"]],
        "Intervals and p-values": table[["low", "high", "p_value"]],
        # They have no upper bound, so the comparison is relative.
        "Log degrees of freedom": np.log(table["df"]),
        "Missing information": table[["riv", "lambda", "fmi"]],
    }


FAMILY = Family(
    method="Pooling by Rubin's rules",
    function="li.impute.pool",
    package="mice",
    compared=(
        "A linear regression on five completed tables, pooled by Rubin's rules, with Barnard and "
        "Rubin's degrees of freedom."
    ),
    tolerances={
        "Estimates and standard errors": 1e-10,
        "Intervals and p-values": 1e-10,
        "Log degrees of freedom": 1e-10,
        "Missing information": 1e-10,
    },
    r_code=r_code,
    ours=ours,
    cases=[
        Case("Linear regression", NUMERIC),
        Case("Ten degrees of freedom", NUMERIC, {"dfcom": 10}, seed=2),
        Case("Infinite degrees of freedom", NUMERIC, {"dfcom": Code("Inf")}, seed=3),
    ],
)
