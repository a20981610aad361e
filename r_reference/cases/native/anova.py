"""The two-way ANOVA and Tukey's contrasts against `aov` and `TukeyHSD`."""

import pandas as pd

import labimbalance.r as r
from labimbalance.stats import two_way_anova
from labimbalance.validation._cases import Case, Family, Outputs


def simulated_aucs(n_balances: int, n_selections: int, n_splits: int, seed: int) -> pd.DataFrame:
    # The first factor changes fastest, which is the order of R's cells.
    cells = [range(n_splits), range(n_selections), range(n_balances)]
    table = pd.MultiIndex.from_product(cells, names=["split", "select", "balance"]).to_frame(False)
    noise = r.rnorm(len(table), sd=0.02, seed=seed)
    table["auc"] = 0.75 + 0.015 * table["balance"] - 0.01 * table["select"] + noise
    return table.astype({"balance": "category", "select": "category"})


def r_code(case: Case) -> str:
    terms = "balance * select" if case.arguments["both"] else "balance"
    return f"""fit <- aov(auc ~ {terms}, d)
contrasts <- do.call(rbind, TukeyHSD(fit))
list("ANOVA table" = as.matrix(summary(fit)[[1]]),
     "Tukey's differences" = contrasts[, "diff"],
     "Tukey's intervals" = contrasts[, c("lwr", "upr")],
     "Tukey's p-values" = contrasts[, "p adj"])"""


def ours(case: Case) -> Outputs:
    anova = two_way_anova(case.table, "auc", ("balance", "select"))
    return {
        "ANOVA table": anova.table,
        "Tukey's differences": anova.contrasts["difference"],
        "Tukey's intervals": anova.contrasts[["difference_low", "difference_high"]],
        "Tukey's p-values": anova.contrasts["p_adjusted"],
    }


FAMILY = Family(
    method="ANOVA and Tukey's contrasts",
    function="li.stats.two_way_anova",
    package="stats",
    compared=("The whole ANOVA table and every contrast, for simulated AUCs in a balanced design."),
    # Both sides find the studentised range by numerical integration, each in its own way.
    tolerances={
        "ANOVA table": 1e-9,
        "Tukey's differences": 1e-12,
        "Tukey's intervals": 1e-6,
        "Tukey's p-values": 1e-7,
    },
    r_code=r_code,
    ours=ours,
    cases=[
        Case("Balancing by selection, 10 splits", simulated_aucs(3, 2, 10, 1), {"both": True}),
        Case("Balancing alone, 5 splits", simulated_aucs(4, 1, 5, 2), {"both": False}),
    ],
)
