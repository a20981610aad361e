"""`MICEImputer`'s imputation of new rows against `mice(ignore=)`, in distribution."""

import numpy as np
import pandas as pd

from labimbalance.impute import MICEImputer
from labimbalance.validation._cases import N_SEEDS, Case, Family, Outputs, r_arguments
from labimbalance.validation._tables import as_numbers, hold_out, simulated_panel, with_gaps

PANEL = simulated_panel(1200)


def r_code(case: Case) -> str:
    return f"""is_new <- seq_len(nrow(d)) %% 4 == 0
fit <- mice::mice(d, m = {N_SEEDS}, ignore = is_new, seed = {case.seed},
                  printFlag = FALSE{r_arguments(case.arguments)})
each <- function(measure) t(sapply(mice::complete(fit, "all"), function(table) {{
  sapply(names(d)[colSums(is.na(d)) > 0], function(name) {{
    cells <- is_new & is.na(d[[name]])
    measure(as.numeric(table[[name]])[cells], as.numeric(truth[[name]])[cells])
  }})
}}))
list("Mean of the imputed values" = each(function(made, true) mean(made)),
     "Their standard deviation" = each(function(made, true) sd(made)),
     "Their mean distance from the truth" = each(function(made, true) mean(abs(made - true))))"""


def ours(case: Case) -> Outputs:
    train, new = hold_out(case.table)
    truth, gaps = as_numbers(PANEL.loc[new.index, new.columns]), new.isna().to_numpy()
    seeds = range(case.seed * N_SEEDS, (case.seed + 1) * N_SEEDS)
    imputers = [MICEImputer(random_state=seed, **case.arguments).fit(train) for seed in seeds]
    tables = np.array([as_numbers(imputer.transform(new)) for imputer in imputers])
    columns = np.flatnonzero(gaps.any(axis=0))
    made = [tables[:, gaps[:, j], j] for j in columns]
    misses = [np.abs(tables - truth)[:, gaps[:, j], j] for j in columns]
    return {
        "Mean of the imputed values": np.transpose([each.mean(axis=1) for each in made]),
        "Their standard deviation": np.transpose([each.std(axis=1, ddof=1) for each in made]),
        "Their mean distance from the truth": np.transpose([each.mean(axis=1) for each in misses]),
    }


def incomplete(complete: list[str], *others: str) -> pd.DataFrame:
    return with_gaps(PANEL[[*complete, *others]], *others, one_in=5)


FAMILY = Family(
    method="MICE, on new rows",
    function="li.impute.MICEImputer",
    package="mice",
    compared=(
        "Values are hidden at random. Our imputer learns from three rows in four and imputes the "
        "rest; R's mice is told to ignore those same rows. For each column, the values imputed in "
        f"the new rows are summarised, {N_SEEDS} times on each side. The linear discriminant "
        "model for categories of over eight levels is not compared, except as a starting value."
    ),
    tolerances={},
    r_code=r_code,
    ours=ours,
    more_tables=lambda case: {"truth": PANEL},
    cases=[
        Case(
            "Predictive mean matching and logistic regression",
            incomplete(["age", "urea"], "alt", "ast", "albumin", "sex"),
            in_distribution=True,
        ),
        Case(
            "Bayesian linear regression",
            incomplete(["age", "urea"], "alt", "ast", "albumin"),
            {"method": "norm"},
            seed=2,
            in_distribution=True,
        ),
        Case(
            "Multinomial and ordered models",
            incomplete(["alt", "urea"], "ward", "urine_protein"),
            seed=3,
            in_distribution=True,
        ),
    ],
)
