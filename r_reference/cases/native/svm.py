"""The `SVM` estimator, as a study uses it, against e1071."""

from labimbalance.models import SVM
from labimbalance.validation._cases import Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import (
    HOLD_OUT,
    continuous_table,
    hold_out,
    routine_table,
    simulated_panel,
)

# R drops a level from each factor after the first, and the estimator does not.
ONE_FACTOR = routine_table()[["age", "alt", "albumin", "ward", "platelets", "hbsag"]]
LARGE = simulated_panel(1200)[ONE_FACTOR.columns]


def r_code(case: Case) -> str:
    return f"""{HOLD_OUT}fit <- e1071::svm({case.outcome} ~ ., train{r_arguments(case.arguments)})
values <- attr(predict(fit, new, decision.values = TRUE), "decision.values")
list("Decision values" = if (fit$labels[1] == 2) values else -values,
     Classes = predict(fit, new))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    model = SVM(**case.arguments).fit(train.drop(columns=case.outcome), train[case.outcome])
    rows = new.drop(columns=case.outcome)
    return {"Decision values": model.decision_function(rows), "Classes": model.predict(rows)}


FAMILY = Family(
    method="Exact support vector machine",
    function="li.models.SVM",
    package="e1071",
    compared=(
        "Decision values and classes for new rows, from the exact solver. No random numbers are "
        "involved."
    ),
    tolerances={"Decision values": 1e-6, "Classes": 0},
    r_code=r_code,
    ours=ours,
    cases=[
        Case("Defaults", continuous_table()),
        Case("Tied results and a factor", ONE_FACTOR, {"cost": 10}),
        Case("900 rows, so that the solver sets rows aside", LARGE, {"cost": 30}),
        Case("Polynomial kernel", ONE_FACTOR, {"kernel": "polynomial"}),
    ],
)
