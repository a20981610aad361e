"""R's random numbers."""

import labimbalance.r as r
from labimbalance.validation._cases import Case, Family, Outputs, r_arguments


def draws(name: str, function: str, seed: int, **arguments: object) -> Case:
    return Case(name, arguments={"function": function, **arguments}, seed=seed)


def r_code(case: Case) -> str:
    arguments = dict(case.arguments)
    call = f"{arguments.pop('function')}({r_arguments(arguments).removeprefix(', ')})"
    return f'set.seed({case.seed})\nlist(Draws = {call}, "Next random number" = runif(1))'


def ours(case: Case) -> Outputs:
    arguments = dict(case.arguments)
    function = getattr(r, arguments.pop("function"))
    r.set_seed(case.seed)
    return {"Draws": function(**arguments), "Next random number": r.runif(1)}


FAMILY = Family(
    method="Random numbers",
    function="li.r.runif, sample, rnorm and rchisq",
    package="base",
    compared=(
        "The draws from one seed, and the next random number after them, which shows that both "
        "streams stand at the same place."
    ),
    tolerances={"Draws": 1e-10, "Next random number": 0},
    r_code=r_code,
    ours=ours,
    cases=[
        draws("Uniform", "runif", 1, n=700),
        draws("Normal, from a negative seed", "rnorm", -42, n=400, mean=140, sd=3),
        draws("Chi-square, 1 degree of freedom", "rchisq", 3, n=200, df=1),
        draws("Chi-square, 5 degrees of freedom", "rchisq", 4, n=200, df=5),
        draws("Chi-square, 20 degrees of freedom", "rchisq", 5, n=200, df=20),
        draws("Chi-square, 1,500 degrees of freedom", "rchisq", 6, n=200, df=1500),
        draws("A sample of 70% of 333 rows", "sample", 2147483647, x=333, size=0.7 * 333),
        draws("A sample of 100,000 with replacement", "sample", 8, x=10**5, size=200, replace=True),
        draws("Weighted groups", "sample", 9, x=3, size=200, replace=True, prob=[0.6, 0.2, 0.2]),
        draws("A weighted sample", "sample", 10, x=12, size=9, prob=[1, 2, 3, 2] * 3),
    ],
)
