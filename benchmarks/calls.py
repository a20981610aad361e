"""What Incomplete calls prevent and cost; and the 95% CIs of tied scores, on simulated rows."""

import numpy as np
import pandas as pd
from _harness import Targets, real_file

import labimbalance as li

RECIPES = ("Logistic regression", "Points score", "Gradient boosting", "Blend")
BLANKED = {"AST": ["ast_U_L"], "AST, ALT and GGT": ["ast_U_L", "alt_U_L", "ggt_U_L"]}
NOT_PREDICTORS = ["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"]
TIED = {"Tree": li.models.C45Tree(class_weight="balanced", min_leaf=100), "Points": "points"}
N_STUDIES = 100


def models(table: pd.DataFrame, outcome: str) -> dict[str, li.FinalModel]:
    by_name = {recipe.name: recipe for recipe in li.default_recipes()}
    quick = {"recipes": [by_name[RECIPES[0]]], "cv": 2, "calibrate": False, "progress": False}
    study = li.run_study(table, outcome, **quick)
    return {name: study.final_model(by_name[name]) for name in RECIPES}


def simulated(n_rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal(3, 0.5, (n_rows, 4)).round(), columns=list("abcd"))
    odds = np.log(table) @ [2, 1.5, -1, 0] - 10
    return table.assign(y=(rng.random(n_rows) < 1 / (1 + np.exp(-odds))).astype(int))


def check_tied_intervals(targets: Targets) -> None:
    """The true sensitivity and specificity of each model are taken from 200,000 other patients."""
    others = simulated(200_000, 0)
    is_case = others.pop("y").to_numpy() == 1
    quick = {"cv": 2, "imprecision": 0, "n_jobs": 1, "progress": False}
    for name, kind in TIED.items():
        held = []
        for seed in range(1, N_STUDIES + 1):
            study = li.run_study(simulated(2000, seed), "y", recipes=li.Recipe(model=kind), **quick)
            model = study.final_model(n_jobs=1)
            flagged = model.predict_risk(others) >= model.cutoff
            true = np.array([flagged[is_case].mean(), 1 - flagged[~is_case].mean()])
            stated = model.performance.loc[["sensitivity", "specificity"]]
            held.append((stated["low"] <= true) & (true <= stated["high"]))
        shares = np.mean(held, axis=0)
        found = "{:.0%} hold the sensitivity, {:.0%} the specificity".format(*shares)
        targets.check(f"{name}, 95% CIs", found, shares.min() >= 0.9)


def main() -> None:
    targets = Targets()
    check_tied_intervals(targets)
    table = pd.read_csv(real_file("nhanes_hepatitis.csv.gz")).drop(columns=NOT_PREDICTORS)
    training, other = table[::2], table[1::2]
    cases = other[other["anti_hcv"] == "Positive"]
    for name, model in models(training, "anti_hcv").items():
        flagged = cases[model.score_table(cases)["call"] == "Positive"]
        for what, columns in BLANKED.items():
            scores = model.score_table(flagged.assign(**dict.fromkeys(columns, np.nan)))
            below, missed = (scores["risk"] < model.cutoff).sum(), scores["call"] == "Negative"
            found = f"{below} of {len(flagged)} fall below the cut-off; {missed.sum()} Negative"
            targets.check(f"{name}, without {what}", found, missed.mean() <= 0.02)
    table = pd.read_csv(real_file("vienna_bacteraemia.csv")).drop(columns="ID")
    for name, model in models(table, "BloodCulture").items():
        share = (model.score_table(table)["call"] == "Incomplete").mean()
        targets.check(f"{name}, Vienna's own rows", f"{share:.1%} Incomplete", share <= 0.05)
    targets.finish()


if __name__ == "__main__":
    main()
