"""`li.r.knn_imputation` against DMwR."""

import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import Case, Family, Outputs, Recording, r_arguments
from labimbalance.validation._tables import as_numbers, reference_table

NUMERIC, MIXED = reference_table("dmwr/gaps_numeric.csv"), reference_table("dmwr/gaps_mixed.csv")
OTHER_DONORS = Case("Donors from another table", NUMERIC)
FILES = {
    Case("Defaults", NUMERIC): "knn_default.csv",
    Case("Median of five", NUMERIC, {"k": 5, "meth": "median"}): "knn_median_k5.csv",
    Case("With a factor", MIXED): "knn_mixed.csv",
    OTHER_DONORS: "knn_dist_data.csv",
}


def r_code(case: Case) -> str:
    tables = "d[301:400, ], distData = d[1:300, ]" if case is OTHER_DONORS else "d"
    return f"""filled <- DMwR::knnImputation({tables}{r_arguments(case.arguments)})
list("Filled table" = data.matrix(filled))"""


def outputs(filled: pd.DataFrame) -> Outputs:
    return {"Filled table": as_numbers(filled)}


def ours(case: Case) -> Outputs:
    if case is OTHER_DONORS:
        return outputs(r.knn_imputation(NUMERIC[300:], distData=NUMERIC[:300]))
    return outputs(r.knn_imputation(case.table, **case.arguments))


def recordings() -> dict[str, Recording]:
    return {
        case.name: Recording(
            r_code(case), outputs(reference_table(f"dmwr/{file}")), "0.4.1", "4.5.3"
        )
        for case, file in FILES.items()
    }


FAMILY = Family(
    method="knnImputation",
    function="li.r.knn_imputation",
    package="DMwR",
    compared=(
        "Every cell of the completed table. The search for donors is KNNImputer's, with DMwR's "
        "choice of donors, distance and weights."
    ),
    tolerances={"Filled table": 1e-9},
    r_code=r_code,
    ours=ours,
    cases=list(FILES),
    recordings=recordings,
)
