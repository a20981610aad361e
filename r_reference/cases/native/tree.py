"""Single trees of the `RandomForest` estimator against randomForest, on the same sample of rows."""

from typing import Any

import pandas as pd

from labimbalance.models import RandomForest
from labimbalance.validation._cases import ANY_LABEL, Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import (
    HOLD_OUT,
    SAME_DRAWS,
    hold_out,
    simulated_panel,
    stream_table,
)

# Whole numbers, since rounding decides where R sends a decimal that lies exactly on a cut.
PANEL, STAGES = simulated_panel(2400, digits=0), simulated_panel(1200, "stage", digits=0)
IN_R = {
    "node_size": "nodesize",
    "max_leaves": "maxnodes",
    "sample_size": "sampsize",
    "class_priors": "classwt",
    "replace": "replace",
}


def tree(name: str, table: pd.DataFrame, seed: int, **arguments: Any) -> Case:
    outcome = "stage" if "stage" in table else "hbsag"
    return Case(name, table, {"node_size": 150, "max_leaves": 10, **arguments}, outcome, seed)


def r_code(case: Case) -> str:
    start = f"""library(randomForest)
grow <- function(rows, ...) {{
  {SAME_DRAWS}
  randomForest({case.outcome} ~ ., rows, ntree = 1, mtry = ncol(d) - 1, ...)
}}
"""
    if steps := case.arguments.get("steps"):
        return f"""{start}best <- function(step) {{
  sum(importance(grow(d[seq(1, nrow(d), step), ], maxnodes = 2)))
}}
list("Gini decrease of the best split" = sapply(c({", ".join(map(str, steps))}), best))"""
    arguments = {IN_R[name]: value for name, value in case.arguments.items()}
    return f"""{start}{HOLD_OUT}fit <- grow(train, keep.inbag = TRUE{r_arguments(arguments)})
leaf <- function(rows) c(attr(predict(fit, rows, nodes = TRUE), "nodes"))
counts <- xtabs(c(fit$inbag) ~ leaf(train) + train${case.outcome})
tied <- rownames(counts)[rowSums(counts == apply(counts, 1, max)) > 1]
classes <- function(rows) ifelse(leaf(rows) %in% tied, "{ANY_LABEL}", paste(predict(fit, rows)))
list("Gini importance" = importance(fit),
     "Rows out of bag" = fit$oob.times,
     "Out-of-bag classes" = classes(train[fit$oob.times > 0, ]),
     "Classes of new rows" = classes(new))"""


def ours(case: Case) -> Outputs:
    assert case.table is not None

    def grow(rows: pd.DataFrame, **settings: Any) -> RandomForest:
        forest = RandomForest(1, max_features=rows.shape[1] - 1, random_state=case.seed, **settings)
        return forest.fit(rows.drop(columns=case.outcome), rows[case.outcome])

    if steps := case.arguments.get("steps"):
        stumps = [grow(case.table[::step], max_leaves=2) for step in steps]
        return {"Gini decrease of the best split": [s.importances_.sum().item() for s in stumps]}
    train, new = hold_out(case.table)
    forest = grow(train, **case.arguments)
    times = forest.oob_votes_.sum(axis=1)
    return {
        "Gini importance": forest.importances_,
        "Rows out of bag": times,
        "Out-of-bag classes": forest.classes_[forest.oob_votes_[times > 0].argmax(axis=1)],
        "Classes of new rows": forest.predict(new.drop(columns=case.outcome)),
    }


FAMILY = Family(
    method="One tree of the random forest",
    function="li.models.RandomForest",
    package="randomForest",
    compared=(
        "R is given our random stream, so both sides draw the same sample of rows. Every "
        "predictor is tried at each node, which leaves nothing else to chance. The cases reach "
        "both of our searches for a split: by sorting, in two-class nodes of up to 1,024 rows, and "
        "by histograms elsewhere. Small nodes often have equally good splits, so there only the "
        "best split's decrease in Gini impurity is compared. A leaf whose classes are tied may "
        "take either."
    ),
    tolerances={
        "Gini decrease of the best split": 1e-8,
        "Gini importance": 1e-8,
        "Rows out of bag": 0,
        "Out-of-bag classes": 0,
        "Classes of new rows": 0,
    },
    r_code=r_code,
    ours=ours,
    more_tables=lambda case: {"stream": stream_table(case.seed, 0)},
    cases=[
        Case(
            "The best split of 60 samples of 20 to 2,400 rows",
            PANEL,
            {"steps": [*range(1, 31), *range(33, 121, 3)]},
        ),
        tree("1,800 rows, with tied results and categories", PANEL, 2),
        tree("Equal samples from each class", PANEL, 3, sample_size={"no": 500, "yes": 500}),
        tree("No replacement", PANEL, 4, replace=False),
        tree("Class priors", PANEL, 5, class_priors={"no": 0.3, "yes": 0.7}),
        tree("Three classes", STAGES.drop(columns="clinic"), 6),
    ],
    own_table_cases=lambda table: [
        Case("The best split of your table, and of parts", table, {"steps": [1, 2, 4]}, "outcome")
    ],
)
