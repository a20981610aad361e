"""`li.r.svm` against e1071."""

from typing import Any

import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import (
    HOLD_OUT,
    continuous_table,
    hold_out,
    routine_table,
    with_gaps,
)

ROUTINE, STAGES, CONTINUOUS = routine_table(), routine_table("stage"), continuous_table()
POSITIVE_FIRST = ROUTINE.sort_values("hbsag", ascending=False, kind="stable")


def machine(name: str, table: pd.DataFrame, **arguments: Any) -> Case:
    return Case(name, table, arguments, "stage" if "stage" in table else "hbsag")


def r_code(case: Case) -> str:
    probabilities = """,
     "Probabilities" = attr(predict(fit, new, probability = TRUE), "probabilities"),
     "Most probable classes" = predict(fit, new, probability = TRUE)"""
    return f"""{HOLD_OUT}new <- na.omit(new)
set.seed({case.seed})
fit <- e1071::svm({case.outcome} ~ ., train{r_arguments(case.arguments)})
values <- attr(predict(fit, new, decision.values = TRUE), "decision.values")
list("Decision values" = values,
     "Order of the classes" = colnames(values),
     "Classes" = predict(fit, new){probabilities if case.arguments.get("probability") else ""})"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    new = new.dropna()
    fit = r.svm(train, case.outcome, seed=case.seed, **case.arguments)
    values = pd.DataFrame(fit.decision_values(new))
    outputs = {
        "Decision values": values,
        "Order of the classes": values.columns,
        "Classes": fit.predict(new),
    }
    if case.arguments.get("probability"):
        outputs["Probabilities"] = fit.probabilities(new)
        outputs["Most probable classes"] = fit.predict(new, probability=True)
    return outputs


def own_table_cases(table: pd.DataFrame) -> list[Case]:
    weighted = {"class_weights": {"yes": 5}, "probability": True}
    return [
        Case("Your table", table, {}, "outcome"),
        Case("Your table, with weights and probabilities", table, weighted, "outcome"),
    ]


FAMILY = Family(
    method="svm",
    function="li.r.svm",
    package="e1071",
    compared=(
        "Decision values, classes and probabilities for new rows. The solver is that of "
        "li.models.SVM, with R's coding of factors."
    ),
    tolerances={
        "Decision values": 1e-6,
        "Order of the classes": 0,
        "Classes": 0,
        "Probabilities": 1e-5,  # libsvm stops fitting its curve at a gradient of this size.
        "Most probable classes": 0,
    },
    r_code=r_code,
    ours=ours,
    cases=[
        machine("Defaults", CONTINUOUS),
        machine("Factors: unordered, ordered and logical", ROUTINE, cost=10, gamma=0.1),
        machine("A positive row first", POSITIVE_FIRST),
        machine("Linear kernel", ROUTINE, kernel="linear", cost=0.5),
        machine("Polynomial kernel", ROUTINE, kernel="polynomial", degree=2, coef0=1),
        machine("Sigmoid kernel", ROUTINE, kernel="sigmoid", coef0=-0.5),
        machine("Inverse class weights", ROUTINE, class_weights="inverse", cost=100),
        machine("No scaling", CONTINUOUS, scale=False, gamma=0.001, shrinking=False),
        machine("Rows with gaps left out", with_gaps(ROUTINE, "alt", "ward")),
        machine(
            "Weights and probabilities", ROUTINE, class_weights={"Positive": 5}, probability=True
        ),
        machine("Three classes, with probabilities", STAGES, probability=True),
    ],
    own_table_cases=own_table_cases,
)
