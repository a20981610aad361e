"""A study's AUC and its variance, and `auc_interval`, against pROC."""

import pandas as pd

from labimbalance.stats import auc_interval
from labimbalance.study.analysis import Estimates, HeldOut
from labimbalance.validation._cases import Case, Family, Outputs
from labimbalance.validation._tables import continuous_table, routine_table


def r_code(case: Case) -> str:
    score, level = case.arguments["score"], case.arguments["level"]
    return f"""curve <- pROC::roc(d${case.outcome}, d${score}, direction = "<", quiet = TRUE)
list(AUC = pROC::auc(curve), "DeLong's variance" = pROC::var(curve, method = "delong"),
     "DeLong's interval" = pROC::ci.auc(curve, {level}, "delong")[-2])"""


def ours(case: Case) -> Outputs:
    assert case.table is not None
    is_positive = case.table[case.outcome].cat.codes == 1
    score, level = case.table[case.arguments["score"]], case.arguments["level"]
    held = HeldOut.of(is_positive.to_numpy(int), score.to_numpy(float), is_positive.to_numpy())
    auc = Estimates(held)["auc"]
    return {
        "AUC": auc.value,
        "DeLong's variance": held.clusters.variance(auc.influence, auc.allowance),
        "DeLong's interval": auc_interval(is_positive, score, level)[1:],
    }


def own_table_cases(table: pd.DataFrame) -> list[Case]:
    name = "Your table's first numeric predictor"
    scores = table.select_dtypes("number").columns[:1]
    return [Case(name, table, {"score": score, "level": 0.95}, "outcome") for score in scores]


FAMILY = Family(
    method="AUC and its variance",
    function="Study.summary and li.stats.auc_interval",
    package="pROC",
    compared=(
        "The AUC and its variance, by a study's own code, for one test set of independent rows. "
        "DeLong's interval is that of li.stats.auc_interval, which studies do not use. Theirs is "
        "built on this variance, and allows for repeated patients and cross-validation. It is not "
        "compared here."
    ),
    tolerances={"AUC": 1e-12, "DeLong's variance": 1e-12, "DeLong's interval": 1e-10},
    r_code=r_code,
    ours=ours,
    cases=[
        Case("No ties", continuous_table(), {"score": "alt", "level": 0.95}),
        Case("Many ties, below 0.5", routine_table(), {"score": "albumin", "level": 0.95}),
        Case("40 rows, 99% interval", routine_table()[:40], {"score": "alt", "level": 0.99}),
    ],
    own_table_cases=own_table_cases,
)
