"""`li.r.random_forest` against randomForest."""

from typing import Any

import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import N_SEEDS, Case, Code, Family, Outputs, r_arguments
from labimbalance.validation._tables import (
    HOLD_OUT,
    continuous_table,
    hold_out,
    routine_table,
    with_gaps,
)

ROUTINE, STAGES, CONTINUOUS = routine_table(), routine_table("stage"), continuous_table()
GAPPY = with_gaps(ROUTINE.drop(columns="fasting"), "alt", "ward")


def forest(name: str, table: pd.DataFrame, seed: int, **arguments: Any) -> Case:
    outcome = "stage" if "stage" in table else "hbsag"
    return Case(name, table, {"ntree": 50, **arguments}, outcome, seed)


def r_code(case: Case) -> str:
    arguments = dict(case.arguments)
    if "strata" in arguments:
        arguments["strata"] = Code(f"train${arguments['strata']}")
    if "na_action" in arguments:
        arguments["na_action"] = Code(arguments["na_action"])
    start = f"library(randomForest)\n{HOLD_OUT}set.seed({case.seed})\n"
    call = f"randomForest({case.outcome} ~ ., train{r_arguments(arguments)})"
    if case.in_distribution:
        return f"""{start}fits <- replicate({N_SEEDS}, {call}, simplify = FALSE)
list("Gini importance" = t(sapply(fits, importance)),
     "Out-of-bag error rate" = sapply(fits, function(fit) fit$err.rate[fit$ntree, 1]))"""
    permuted = '\n     "Permutation importance" = importance(fit)[, -ncol(fit$importance)],'
    near = '\n     "Proximities to ten rows" = fit$proximity[1:10, ],'
    extra = permuted * bool(arguments.get("importance"))
    extra += near * ("proximity" in arguments)
    return f"""{start}fit <- {call}
list("Out-of-bag votes" = round(fit$votes * fit$oob.times),
     "Out-of-bag classes" = fit$predicted,
     "Gini importance" = importance(fit, 2),{extra}
     "Votes for new rows" = predict(fit, new, "vote", norm.votes = FALSE),
     "Classes of new rows" = predict(fit, new))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    r.set_seed(case.seed)
    if case.in_distribution:
        fits = [r.random_forest(train, case.outcome, **case.arguments) for _ in range(N_SEEDS)]
        return {
            "Gini importance": [fit.mean_decrease_gini for fit in fits],
            "Out-of-bag error rate": [fit.oob_error for fit in fits],
        }
    fit = r.random_forest(train, case.outcome, **case.arguments)
    outputs = {
        "Out-of-bag votes": fit.votes.mul(fit.oob_times, axis=0).round(),
        "Out-of-bag classes": fit.predicted,
        "Gini importance": fit.mean_decrease_gini,
        "Votes for new rows": fit.predict(new, "vote", norm_votes=False),
        "Classes of new rows": fit.predict(new),
    }
    if case.arguments.get("importance"):
        outputs["Permutation importance"] = fit.importance().iloc[:, :-1]
    if "proximity" in case.arguments:
        outputs["Proximities to ten rows"] = fit.proximity[:10]
    return outputs


def own_table_cases(table: pd.DataFrame) -> list[Case]:
    is_exact = r.random_forest(hold_out(table)[0], "outcome", ntree=1).same_as_r
    arguments = {"ntree": 100, "importance": True} if is_exact else {"ntree": 25}
    return [Case("Your table", table, arguments, "outcome", in_distribution=not is_exact)]


FAMILY = Family(
    method="randomForest",
    function="li.r.random_forest",
    package="randomForest",
    compared=(
        "Whole forests from the same seed. This uses R's own way of searching for a split, which "
        "studies run only with like_r=True. With tied results and class weights that are not whole"
        " numbers, rounding chooses between equally good splits, so that case is compared in "
        "distribution."
    ),
    tolerances={
        "Out-of-bag votes": 0,
        "Out-of-bag classes": 0,
        "Gini importance": 1e-8,
        "Permutation importance": 1e-8,
        "Proximities to ten rows": 1e-12,
        "Votes for new rows": 0,
        "Classes of new rows": 0,
    },
    r_code=r_code,
    ours=ours,
    cases=[
        forest("500 trees, with tied results and factors", ROUTINE, 1, ntree=500),
        forest("Permutation importance", ROUTINE, 2, importance=True),
        forest("Three classes", STAGES, 3, importance=True),
        forest("Equal samples from each class", ROUTINE, 4, sampsize=[30, 30]),
        forest(
            "Samples by sex, no replacement",
            ROUTINE,
            5,
            strata="sex",
            sampsize=[60, 80],
            replace=False,
        ),
        forest("Small trees", ROUTINE, 6, mtry=6, nodesize=10, maxnodes=8, sampsize=120),
        forest("A cut-off of 20%", ROUTINE, 7, cutoff=[0.8, 0.2], replace=False),
        forest("Class priors, no tied results", CONTINUOUS, 8, classwt=[0.3, 0.7]),
        forest("Gaps filled", GAPPY, 9, na_action="na.roughfix"),
        forest("Proximities", ROUTINE[:120], 10, proximity=True),
        Case(
            "Class priors, with tied results",
            ROUTINE,
            {"ntree": 50, "classwt": [0.3, 0.7]},
            in_distribution=True,
        ),
    ],
    own_table_cases=own_table_cases,
)
