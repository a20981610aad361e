"""The SVM on landmarks against e1071's exact one."""

import numpy as np

from labimbalance.models import SVM
from labimbalance.validation._cases import Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import HOLD_OUT, hold_out, simulated_panel

PANEL = simulated_panel(2400)[["age", "alt", "ast", "albumin", "platelets", "ward", "hbsag"]]


def r_code(case: Case) -> str:
    return f"""{HOLD_OUT}fit <- e1071::svm(hbsag ~ ., train{r_arguments(case.arguments)})
values <- attr(predict(fit, new, decision.values = TRUE), "decision.values")
values <- if (fit$labels[1] == 2) c(values) else -c(values)
cases <- new$hbsag == "yes"
list("Decision values" = values,
     "Their mean in each class" = tapply(values, cases, mean),
     AUC = mean(outer(values[cases], values[!cases], ">")))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    model = SVM(class_weight=case.arguments.get("class_weights"), exact_up_to=100)
    model.fit(train.drop(columns="hbsag"), train["hbsag"])
    values, cases = model.decision_function(new.drop(columns="hbsag")), new["hbsag"] == "yes"
    return {
        "Decision values": values,
        "Their mean in each class": [values[~cases].mean(), values[cases].mean()],
        "AUC": np.greater.outer(values[cases], values[~cases]).mean(),
    }


FAMILY = Family(
    method="Support vector machine on landmarks",
    function="li.models.SVM(exact_up_to=)",
    package="e1071",
    caveat="Within wide tolerances",
    compared=(
        "In a table of over 6,000 rows, a study approximates the kernel from about 512 of them. "
        "That cannot equal the exact SVM that R fits, so these tolerances are wide, and they bound "
        "the approximation on this table only. The margins lie at decision values of -1 and 1. "
        "A final model's SVM is another approximation, which is not compared."
    ),
    tolerances={"Decision values": 0.25, "Their mean in each class": 0.02, "AUC": 0.005},
    r_code=r_code,
    ours=ours,
    cases=[
        Case("512 landmarks for 1,800 rows", PANEL),
        Case("The same, with class weights", PANEL, {"class_weights": {"yes": 2}}),
    ],
)
