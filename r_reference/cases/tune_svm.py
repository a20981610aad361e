"""`li.r.tune_svm` against e1071."""

import labimbalance.r as r
from labimbalance.validation._cases import Case, Code, Family, Outputs, r_arguments
from labimbalance.validation._tables import HOLD_OUT, hold_out, routine_table


def r_code(case: Case) -> str:
    arguments = dict(case.arguments)
    if "tunecontrol" in arguments:
        folds = arguments["tunecontrol"]["cross"]
        arguments["tunecontrol"] = Code(f"tune.control(cross = {folds})")
    return f"""library(e1071)
{HOLD_OUT}set.seed({case.seed})
tuned <- tune.svm({case.outcome} ~ ., data = train{r_arguments(arguments)})
best <- predict(tuned$best.model, new, decision.values = TRUE)
list("Candidates and error rates" = as.matrix(tuned$performances),
     "Best parameters" = unlist(tuned$best.parameters),
     "Decision values of the best" = attr(best, "decision.values"))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    tuned = r.tune_svm(train, case.outcome, seed=case.seed, **case.arguments)
    return {
        "Candidates and error rates": tuned.performances,
        "Best parameters": list(tuned.best_parameters.values()),
        "Decision values of the best": tuned.best_model.decision_values(new),
    }


FAMILY = Family(
    method="tune.svm",
    function="li.r.tune_svm",
    package="e1071",
    compared=(
        "The cross-validated error rate of every candidate, from the same seed, and the winner's "
        "decision values. A study's own tuning, on inner folds, is not compared."
    ),
    tolerances={
        "Candidates and error rates": 1e-12,
        "Best parameters": 0,
        "Decision values of the best": 1e-6,
    },
    r_code=r_code,
    ours=ours,
    cases=[
        Case("Gamma and cost", routine_table(), {"gamma": [0.01, 0.1], "cost": [1, 10, 100]}),
        Case(
            "Three classes, five folds, polynomial kernel",
            routine_table("stage"),
            {
                "kernel": "polynomial",
                "degree": [2, 3],
                "coef0": [0, 1],
                "tunecontrol": {"cross": 5},
            },
            outcome="stage",
            seed=2,
        ),
    ],
)
