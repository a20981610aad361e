"""The `SMOTE` sampler against its definition, written in base R."""

from labimbalance.sampling import SMOTE
from labimbalance.validation._cases import Case, Family, Outputs
from labimbalance.validation._tables import SAME_DRAWS, as_numbers, simulated_panel, stream_table

PANEL = simulated_panel(320, digits=8)[["alt", "sex", "albumin", "ward", "urea", "hbsag"]]
RARE = PANEL[(PANEL["hbsag"] == "no") | (PANEL.index % 4 == 0)]


def r_code(case: Case) -> str:
    over, under, k = (case.arguments[name] for name in ("over", "under", "k"))
    return f"""{SAME_DRAWS}
x <- data.matrix(d[names(d) != "hbsag"])
is_factor <- sapply(d[colnames(x)], is.factor)
cases <- which(d$hbsag == "yes")
n_new <- round(length(cases) * {over} / 100)
controls <- sample(which(d$hbsag == "no"), round(n_new * {under} / 100))
turns <- n_new %/% length(cases) + cases %in% sample(cases, n_new %% length(cases))
ranges <- apply(x[cases, ], 2, function(values) diff(range(values)))
make_row <- function(own) {{
  others <- setdiff(cases, own)
  shares <- abs(t(x[others, ]) - x[own, ]) / ranges
  shares[is_factor, ] <- shares[is_factor, ] > 0
  partner <- others[order(colSums(shares^2))[sample({k}, 1)]]
  row <- x[own, ] + runif(1) * (x[partner, ] - x[own, ])
  replace(row, is_factor, ifelse(runif(sum(is_factor)) > 0.5, x[own, is_factor],
                                 x[partner, is_factor]))
}}
list("Real rows kept" = sort(c(controls, cases)),
     "Synthetic rows" = t(sapply(rep(cases, turns), make_row)))"""


def ours(case: Case) -> Outputs:
    assert case.table is not None
    table = case.table.set_axis(range(1, len(case.table) + 1))
    sampler = SMOTE(**case.arguments, random_state=case.seed)
    made, _ = sampler.fit_resample(table.drop(columns="hbsag"), table["hbsag"])
    origin = sampler.provenance_
    return {
        "Real rows kept": origin["parent"][~origin["synthetic"]],
        "Synthetic rows": as_numbers(made[origin["synthetic"]]),
    }


FAMILY = Family(
    method="SMOTE",
    function="li.sampling.SMOTE",
    package="base",
    caveat="With our own definition, written in R",
    compared=(
        "R is given our random stream, and every row of the result is compared. The sampler "
        "differs from DMwR on purpose, in its distance between categories and in drawing the "
        "majority without replacement. So the reference is its definition, written for this check "
        "as plain loops in R."
    ),
    tolerances={"Real rows kept": 0, "Synthetic rows": 1e-9},
    r_code=r_code,
    ours=ours,
    more_tables=lambda case: {"stream": stream_table(case.seed)},
    cases=[
        Case("400% over, 100% under", RARE, {"over": 400, "under": 100, "k": 5}),
        Case("130% over, 50% under, k = 3", RARE, {"over": 130, "under": 50, "k": 3}, seed=2),
    ],
)
