"""`KNNImputer` and `SimpleImputer` against their definitions, written in base R."""

from labimbalance.impute import KNNImputer, SimpleImputer
from labimbalance.validation._cases import Case, Family, Outputs
from labimbalance.validation._tables import (
    HOLD_OUT,
    as_numbers,
    hold_out,
    simulated_panel,
    with_gaps,
)

# Unrounded, since the two sides would take different donors from among equally near ones.
PANEL = simulated_panel(1200, digits=8).drop(columns=["hbsag", "clinic"])
GAPPY = with_gaps(PANEL, "alt", "ast", "albumin", "sex", "ward", "urine_protein", one_in=7)


def r_code(case: Case) -> str:
    start = f"""{HOLD_OUT}is_factor <- sapply(d, is.factor)
donors <- data.matrix(train)
combine <- function(values, j) {{
  if (is_factor[j]) which.max(tabulate(values)) else {case.arguments["strategy"]}(values)
}}
"""
    if "k" not in case.arguments:
        return f"""{start}usual <- mapply(combine, lapply(data.frame(donors), na.omit), 1:ncol(d))
list("Imputed cells" = usual[col(new)[is.na(new)]])"""
    return f"""{start}squared_distance <- function(value, j) {{
  x <- donors[, j]
  squares <- if (is_factor[j] && !is.ordered(d[[j]])) 1 * (x != value)
             else (x - value)^2 / var(x, na.rm = TRUE)
  replace(squares, is.na(x), mean(squares, na.rm = TRUE))
}}
filled <- t(apply(data.matrix(new), 1, function(row) {{
  seen <- which(!is.na(row))
  nearest <- order(rowSums(mapply(squared_distance, row[seen], seen)))
  for (j in which(is.na(row))) {{
    row[j] <- combine(head(na.omit(donors[nearest, j]), {case.arguments["k"]}), j)
  }}
  row
}}))
list("Imputed cells" = filled[is.na(new)])"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    imputer = (KNNImputer if "k" in case.arguments else SimpleImputer)(**case.arguments)
    return {"Imputed cells": as_numbers(imputer.fit(train).transform(new)).T[new.isna().T]}


FAMILY = Family(
    method="KNN and median imputation, on new rows",
    function="li.impute.KNNImputer and SimpleImputer",
    package="base",
    caveat="With our own definition, written in R",
    compared=(
        "Every imputed cell of the new rows, with categories and with donors that have missing "
        "values of their own. No R package has these exact rules, so the reference is their "
        "definition, written for this check as plain loops in R. The sample of donors that is "
        "taken in tables of over 10,000 rows is not compared."
    ),
    tolerances={"Imputed cells": 1e-9},
    r_code=r_code,
    ours=ours,
    cases=[
        Case("The mean of five neighbours", GAPPY, {"k": 5, "strategy": "mean"}),
        Case("The median of four neighbours", GAPPY, {"k": 4, "strategy": "median"}),
        Case("The median of all rows", GAPPY, {"strategy": "median"}),
        Case("The mean of all rows", GAPPY, {"strategy": "mean"}),
    ],
)
