"""Whole forests of `RandomForest` and `ForestSelector` against randomForest, in distribution."""

import numpy as np

from labimbalance.models import ForestSelector, RandomForest
from labimbalance.models.forest.estimator import SampleSize
from labimbalance.validation._cases import N_SEEDS, Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import HOLD_OUT, hold_out, simulated_panel

PANEL, N_TREES = simulated_panel(400), 40


def r_code(case: Case) -> str:
    arguments = dict(case.arguments)
    selects = arguments.pop("select", False)
    start = f"""library(randomForest)
{HOLD_OUT}set.seed({case.seed})
fits <- replicate({N_SEEDS}, simplify = FALSE,
  randomForest({case.outcome} ~ ., train, ntree = {N_TREES}{r_arguments(arguments)}))
each <- function(measure) t(sapply(fits, measure))
list("Gini importance" = each(function(fit) importance(fit, 2)),
"""
    if selects:
        return f"""{start}     "Gini importance of the five kept" =
       each(function(fit) sum(sort(importance(fit, 2), TRUE)[1:5])))"""
    return f"""{start}     "Permutation importance" =
       each(function(fit) importance(fit, 1, scale = FALSE)),
     "Leaves in a tree" = each(function(fit) mean(treesize(fit))),
     "Brier score of new rows" = each(function(fit)
       mean((predict(fit, new, "prob") - outer(new${case.outcome}, fit$classes, "=="))^2)))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    X, y = train.drop(columns=case.outcome), train[case.outcome]
    seeds = range(case.seed * N_SEEDS, (case.seed + 1) * N_SEEDS)
    if case.arguments.get("select"):
        fits = [ForestSelector(n_estimators=N_TREES, random_state=s).fit(X, y) for s in seeds]
        return {
            "Gini importance": [fit.importances_ for fit in fits],
            "Gini importance of the five kept": [
                fit.importances_[fit.transform(X).columns].sum() for fit in fits
            ],
        }
    size: SampleSize = "balanced" if "sampsize" in case.arguments else None
    forests = [
        RandomForest(N_TREES, sample_size=size, permutation_importance=True, random_state=s)
        for s in seeds
    ]
    shares = [each.fit(X, y).predict_proba(new[X.columns]) for each in forests]
    truth = new[case.outcome].to_numpy()[:, None] == forests[0].classes_
    return {
        "Gini importance": [each.importances_["mean_decrease_gini"] for each in forests],
        "Permutation importance": [each.importances_["mean_decrease_accuracy"] for each in forests],
        "Leaves in a tree": [(each.forest_.tallies.tree_sizes.mean() + 1) / 2 for each in forests],
        "Brier score of new rows": np.mean((np.array(shares) - truth) ** 2, axis=(1, 2)),
    }


FEWEST = int(hold_out(PANEL)[0]["hbsag"].value_counts().min())

FAMILY = Family(
    method="Random forest and forest selection",
    function="li.models.RandomForest and ForestSelector",
    package="randomForest",
    compared=(
        f"Each side grows {N_SEEDS} forests of {N_TREES} full trees from its own random numbers. "
        "This covers what single trees cannot: the predictors drawn at each node, the votes, "
        "permutation importance, and which predictors are kept."
    ),
    tolerances={},
    r_code=r_code,
    ours=ours,
    cases=[
        Case("Defaults", PANEL, {"importance": True}, in_distribution=True),
        Case(
            "The balanced forest",
            PANEL,
            {"importance": True, "sampsize": [FEWEST, FEWEST]},
            seed=2,
            in_distribution=True,
        ),
        Case(
            "Three classes",
            simulated_panel(400, "stage").drop(columns="clinic"),
            {"importance": True},
            "stage",
            seed=3,
            in_distribution=True,
        ),
        Case("Selection of five", PANEL, {"select": True}, seed=4, in_distribution=True),
    ],
)
