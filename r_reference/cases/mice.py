"""`li.r.mice` against mice."""

from typing import Any

import numpy as np
import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import N_SEEDS, Case, Code, Family, Outputs, r_arguments
from labimbalance.validation._tables import as_numbers, reference_table, routine_table, with_gaps

ROUTINE = routine_table()
NUMERIC = reference_table("dmwr/gaps_numeric.csv")
MIXED = with_gaps(ROUTINE.astype({"fasting": "boolean"}), "alt", "sex", "age", "fasting", "hbsag")
REORDERED = MIXED.assign(sex=MIXED["sex"].cat.reorder_categories(["M", "F"]))
MANY_LEVELS = with_gaps(routine_table("stage"), "alt", "stage", "urine_protein")
LAST_QUARTER = Code("seq_len(nrow(d)) > 0.75 * nrow(d)")
EARLIER_COLUMNS = Code("1 * lower.tri(diag(ncol(d)))")


def imputing(name: str, table: pd.DataFrame, seed: int, **arguments: Any) -> Case:
    return Case(name, table, arguments, seed=seed)


def r_code(case: Case) -> str:
    arguments = r_arguments(case.arguments)
    start = f"fit <- mice::mice(d, seed = {case.seed}, printFlag = FALSE{arguments})"
    if case.in_distribution:
        return f"""{start}
means <- function(table) colMeans(data.matrix(table))[colSums(is.na(d)) > 0]
list("Means of the completed columns" = t(sapply(mice::complete(fit, "all"), means)))"""
    return f"""{start}
cells <- function(table) data.matrix(table)[is.na(d)]
list("Imputed cells" = t(sapply(mice::complete(fit, "all"), cells)))"""


def ours(case: Case) -> Outputs:
    assert case.table is not None
    arguments, gaps = dict(case.arguments), case.table.isna().to_numpy()
    if "ignore" in arguments:
        arguments["ignore"] = np.arange(1, len(gaps) + 1) > 0.75 * len(gaps)
    if "predictorMatrix" in arguments:
        arguments["predictorMatrix"] = np.tri(gaps.shape[1], k=-1)
    tables = [as_numbers(table) for table in r.mice(case.table, seed=case.seed, **arguments)]
    if case.in_distribution:
        return {"Means of the completed columns": np.mean(tables, axis=1)[:, gaps.any(axis=0)]}
    return {"Imputed cells": [table.T[gaps.T] for table in tables]}


FAMILY = Family(
    method="mice",
    function="li.r.mice",
    package="mice",
    compared=(
        "Every imputed cell of every completed table, from the same seed. The regressions and the "
        "matching are MICEImputer's, with R's order of draws and its screen of predictors. R's "
        "multinomial and ordered models stop short of convergence, so they are compared in "
        "distribution. No case has a column that the others determine, such as total bilirubin "
        "beside direct and indirect. There rounding can pick other donors than R's."
    ),
    tolerances={"Imputed cells": 1e-8},
    r_code=r_code,
    ours=ours,
    cases=[
        imputing("Predictive mean matching", NUMERIC, 1),
        imputing("Bayesian linear regression", NUMERIC, 2, m=2, method="norm"),
        imputing("Matching and logistic regression, with factors", MIXED, 3, m=3),
        imputing("Ignored rows", MIXED, 4, m=2, ignore=LAST_QUARTER),
        imputing("Levels out of alphabetical order", REORDERED, 5, m=2, maxit=3),
        imputing("A predictor matrix", NUMERIC, 6, m=2, donors=3, predictorMatrix=EARLIER_COLUMNS),
        imputing("A column of tiny values", NUMERIC.assign(urea=NUMERIC["urea"] / 1e3), 7, m=2),
        Case(
            "Multinomial and ordered models",
            MANY_LEVELS,
            {"m": N_SEEDS, "maxit": 2},
            in_distribution=True,
        ),
    ],
)
