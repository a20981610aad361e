"""Monitoring's false alarms on stable periods, and how soon it finds a 10% bias.

Periods are rows that the model never saw, shuffled, so that nothing changes unless it is made to.
"""

import numpy as np
import pandas as pd
from _harness import Targets, real_file

import labimbalance as li

SIZES, PERIODS = (20, 100, 1000), 40
SMALL_TABLES, SMALL_ROWS, SMALL_CASES = 6, 400, 30
BIAS, RUNS, STABLE, LEADING = 0.1, 40, 5, 3
rng = np.random.default_rng(0)


def tables() -> dict[str, pd.DataFrame]:
    """Predictors, and `y`. NHANES is the tested rows of its first four cycles."""
    survey = pd.read_csv(real_file("nhanes_hepatitis.csv.gz")).query("cycle < '2013'")
    survey = survey.drop(columns=["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"])
    vienna = pd.read_csv(real_file("vienna_bacteraemia.csv")).drop(columns="ID")
    simulated = li.simulate_hepatitis(20_000, 600).drop_duplicates("Patient ID")
    return {
        "NHANES": survey.rename(columns={"anti_hcv": "y"}).dropna(subset="y"),
        "Vienna": vienna.rename(columns={"BloodCulture": "y"}),
        "Simulated": simulated.drop(columns="Patient ID").rename(columns={"HBsAg": "y"}),
    }


def fit(rows: pd.DataFrame, model: str) -> li.FinalModel:
    options = {"recipes": li.Recipe(model=model), "cv": 3, "progress": False, "n_jobs": 1}
    return li.run_study(rows, "y", **options).final_model(n_jobs=1)


def shuffled(rows: pd.DataFrame, size: int, most: int = PERIODS) -> pd.DataFrame:
    count = min(len(rows) // size, most)
    return rows.sample(count * size, random_state=rng).assign(Period=np.arange(count).repeat(size))


def returning(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """The worst case: about three identical rows a patient, in the same period or the next."""
    once = shuffled(rows, size // 3).rename_axis("MRN").reset_index()
    every = once.loc[once.index.repeat(rng.geometric(1 / 3, len(once)))]
    later = every["Period"] + (rng.random(len(every)) < 0.3)
    return every.assign(Period=later % (once["Period"].max() + 1))


def wandering(rows: pd.DataFrame, size: int) -> pd.DataFrame:
    """Each analyte's level moves from period to period, by as much as the defaults allow for."""
    periods = shuffled(rows, size)
    for name in rows.columns[rows.nunique() > 2]:
        spread = rows[name].clip(*rows[name].quantile([0.1, 0.9])).std() / 0.8
        sd = np.clip(0.01 * rows[name].median(), 0.02 * spread, 0.04 * spread)
        periods[name] += rng.normal(0, sd, PERIODS)[periods["Period"]]
    return periods


def false_alarms(name: str, table: pd.DataFrame, targets: Targets) -> None:
    training = table.sample(frac=0.5, random_state=rng)
    rest, large = table.drop(training.index), [fit(training, "logistic")]
    is_case = training["y"].isin(["Positive", "yes"])
    parts = (training[is_case], training[~is_case])
    n_rows = max(SMALL_ROWS, round(SMALL_CASES / is_case.mean()))
    counts = round(n_rows * is_case.mean()), round(n_rows * (1 - is_case.mean()))
    draws = (
        pd.concat(part.sample(n, random_state=rng) for part, n in zip(parts, counts, strict=True))
        for _ in range(SMALL_TABLES)
    )
    small = [fit(rows, "logistic") for rows in draws]
    designs = {
        "shuffled": (large, shuffled, {}),
        f"{n_rows} training rows": (small, shuffled, {}),
        "returning patients": (large, returning, {"patient_id": "MRN"}),
        "wandering levels": (large, wandering, {}),
        "baseline of 4 periods": (large, shuffled, {"baseline": (0, 3)}),
        "variation=0": (large, shuffled, {"variation": 0}),
    }
    for design, (models, arrange, options) in designs.items():
        rates = []
        for size in SIZES:
            alarms: list[bool] = []
            while len(alarms) < 200:
                for model in models:
                    found = model.monitor(arrange(rest, size), date="Period", **options)
                    alarms += found.table["alarm"].drop(list(found.baseline)).tolist()
            rates.append(np.mean(alarms))
        shown = " ".join(f"{rate:6.1%}" for rate in rates)
        targets.check(f"{name}, {design}", f"{shown} (target 5%)", max(rates) <= 0.05)


def in_file_order(table: pd.DataFrame) -> None:
    """Not a stable series, and so no target: Vienna's results differ along its file."""
    blocks = table.assign(Period=np.arange(len(table)) // 1000)
    model = fit(table.sample(frac=0.5, random_state=rng), "equation")
    found = model.monitor(blocks, date="Period")
    alarms = found.table["alarm"]
    print(f"\nVienna in file order: alarms in {alarms.sum()} of {len(alarms)} blocks")
    print(found.alarms["chart"].value_counts().to_string(header=False))


def biased(results: pd.Series, factor: float) -> pd.Series:
    """Rounded as before. The digits that the lab dropped are drawn at random."""
    step = np.diff(np.unique(results.dropna())).min()
    exact = results + rng.uniform(-step / 2, step / 2, len(results))
    return (exact * factor / step).round() * step


def detection(name: str, table: pd.DataFrame, targets: Targets) -> None:
    """For the equation's analytes. Each has its own chart, so one run can bias them all."""
    training = table.sample(frac=0.5, random_state=rng)
    rest, equation = table.drop(training.index), fit(training, "equation")
    analytes = [x for x in equation.columns if table[x].nunique() > 2 and "age" not in x.lower()]
    calls = equation.score_table(rest)["call"].fillna("")

    def calls_changed(analyte: str) -> float:
        shifted = rest.assign(**{analyte: rest[analyte] * (1 + BIAS)})
        return (equation.score_table(shifted, check_units=False)["call"].fillna("") != calls).mean()

    effects = pd.Series({x: calls_changed(x) for x in analytes}).sort_values(ascending=False)
    found = {}
    for label, model in {"equation": equation, "all columns": fit(training, "logistic")}.items():
        hits = []
        for run in range(RUNS):
            periods = shuffled(rest, 1000, STABLE + 2)
            is_late, factor = periods["Period"] >= STABLE, 1 + BIAS * (-1) ** run
            periods = periods.assign(
                **{x: periods[x].mask(is_late, biased(periods[x], factor)) for x in analytes}
            )
            alarms = model.monitor(periods, date="Period").alarms
            late = alarms[(alarms["measure"] == "mean") & (alarms["period"].astype(int) >= STABLE)]
            hits.append(effects.index.isin(late["column"]))
        found[label] = np.mean(hits, axis=0)
    for place, (analyte, effect) in enumerate(effects.items()):
        shares = [each[place] for each in found.values()]
        shown = f"{effect:6.1%} {shares[0]:6.0%} {shares[1]:6.0%}"
        if place < LEADING:
            targets.check(f"{name}, {analyte}", f"{shown} (target 90%)", min(shares) >= 0.9)
        else:
            print(f"{f'{name}, {analyte}':<44} {shown}")


def main() -> None:
    targets, every = Targets(), tables()
    print(f"Stable periods with an alarm, for periods of {SIZES} rows")
    for name, table in every.items():
        false_alarms(name, table, targets)
    print("\nA 10% bias: the calls that it changes, and the runs that found it within two periods")
    print("of 1,000 rows, by the equation and by a model of all columns")
    for name, table in every.items():
        detection(name, table, targets)
    in_file_order(every["Vienna"])
    targets.finish()


if __name__ == "__main__":
    main()
