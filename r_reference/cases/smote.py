"""`li.r.smote` against DMwR."""

import pandas as pd

import labimbalance.r as r
from labimbalance.validation._cases import Case, Family, Outputs, Recording, r_arguments
from labimbalance.validation._tables import continuous_table, reference_table

NUMERIC, MIXED = continuous_table(), reference_table("dmwr/mixed.csv")


def resampling(table: pd.DataFrame, seed: int, over: int, under: int, k: int = 5) -> Case:
    name = f"{over}% over, {under}% under, k = {k}{', with factors' if table is MIXED else ''}"
    return Case(name, table, {"perc_over": over, "perc_under": under, "k": k}, seed=seed)


CASES = [
    resampling(NUMERIC, 1, 400, 100),
    resampling(NUMERIC, 2, 100, 100),
    resampling(NUMERIC, 3, 200, 200),
    resampling(NUMERIC, 4, 50, 300),
    resampling(NUMERIC, 5, 250, 150, k=3),
    resampling(MIXED, 6, 400, 100),
]


def call(case: Case) -> str:
    return f"set.seed({case.seed}); SMOTE({case.outcome} ~ ., d{r_arguments(case.arguments)})"


def r_code(case: Case) -> str:
    return f"""SMOTE <- DMwR::SMOTE
made <- {{ {call(case)} }}
is_factor <- sapply(made, is.factor)
list("Measurements, row for row" = as.matrix(made[!is_factor]),
     "Labels, row for row" = as.matrix(made[is_factor]))"""


def outputs(made: pd.DataFrame) -> Outputs:
    return {
        "Measurements, row for row": made.select_dtypes("number"),
        "Labels, row for row": made.select_dtypes("category"),
    }


def ours(case: Case) -> Outputs:
    return outputs(r.smote(case.table, case.outcome, seed=case.seed, **case.arguments))


def recordings() -> dict[str, Recording]:
    files = reference_table("dmwr/cases.csv").set_index("call")["output"]
    return {
        case.name: Recording(
            r_code(case), outputs(reference_table(f"dmwr/{files[call(case)]}")), "0.4.1", "4.5.3"
        )
        for case in CASES
    }


FAMILY = Family(
    method="DMwR's SMOTE",
    function="li.r.smote",
    package="DMwR",
    compared=(
        "Every row of the result, from the same seed. The search for neighbours and the "
        "interpolation are those of li.sampling.SMOTE, with DMwR's distance and order of draws."
    ),
    tolerances={"Measurements, row for row": 1e-9, "Labels, row for row": 0},
    r_code=r_code,
    ours=ours,
    cases=CASES,
    recordings=recordings,
)
