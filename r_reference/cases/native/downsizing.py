"""Downsizing and the multiple downsizing ensemble against `sample` and e1071."""

from labimbalance.models import MultipleDownsizing
from labimbalance.sampling import Downsizer
from labimbalance.validation._cases import Case, Family, Outputs
from labimbalance.validation._tables import (
    HOLD_OUT,
    SAME_DRAWS,
    continuous_table,
    hold_out,
    routine_table,
    stream_table,
)

# R drops a level from each factor after the first, and the estimator does not.
ONE_FACTOR = routine_table()[["age", "alt", "albumin", "ward", "platelets", "hbsag"]]


def r_code(case: Case) -> str:
    return f"""{HOLD_OUT}{SAME_DRAWS}
cases <- which(train$hbsag == "Positive")
controls <- which(train$hbsag == "Negative")
sets <- replicate({case.arguments["n_estimators"]},
  sort(c(cases, sample(controls, length(cases) / {case.arguments["ratio"]}))))
scores <- apply(sets, 2, function(rows) {{
  fit <- e1071::svm(hbsag ~ ., train[rows, ])
  values <- attr(predict(fit, new, decision.values = TRUE), "decision.values")
  if (fit$labels[1] == 2) values else -values
}})
list("Rows of one downsized set" = sets[, 1],
     "Rows of each member" = c(sets),
     "Scores" = apply(scores, 1, median),
     "Majority votes" = ifelse(rowMeans(scores > 0) > 0.5, "Positive", "Negative"))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    X, y = train.drop(columns="hbsag"), train["hbsag"]
    sampler = Downsizer(case.arguments["ratio"], random_state=case.seed).fit(X, y)
    ensemble = MultipleDownsizing(**case.arguments, random_state=case.seed).fit(X, y)
    return {
        "Rows of one downsized set": sampler.sample_indices_ + 1,
        "Rows of each member": [row + 1 for rows in ensemble.estimators_samples_ for row in rows],
        "Scores": ensemble.decision_function(new[X.columns]),
        "Majority votes": ensemble.predict(new[X.columns]),
    }


FAMILY = Family(
    method="Downsizing and multiple downsizing",
    function="li.sampling.Downsizer and li.models.MultipleDownsizing",
    package="e1071",
    compared=(
        "R is given our random stream. It draws the sets with sample, fits e1071's SVM on each, "
        "and takes their median score and their vote. Only two classes are compared."
    ),
    tolerances={
        "Rows of one downsized set": 0,
        "Rows of each member": 0,
        "Scores": 1e-6,
        "Majority votes": 0,
    },
    r_code=r_code,
    ours=ours,
    more_tables=lambda case: {"stream": stream_table(case.seed)},
    cases=[
        Case("Eleven members", continuous_table(), {"n_estimators": 11, "ratio": 1}),
        Case(
            "Five members, two controls for each case, and a category",
            ONE_FACTOR,
            {"n_estimators": 5, "ratio": 0.5},
            seed=2,
        ),
    ],
)
