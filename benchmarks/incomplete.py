"""What Incomplete calls prevent, on NHANES, and what they cost, on Vienna."""

import numpy as np
import pandas as pd
from _harness import Targets, real_file

import labimbalance as li

RECIPES = ("Logistic regression", "Points score", "Gradient boosting", "Blend")
BLANKED = {"AST": ["ast_U_L"], "AST, ALT and GGT": ["ast_U_L", "alt_U_L", "ggt_U_L"]}
NOT_PREDICTORS = ["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"]


def models(table: pd.DataFrame, outcome: str) -> dict[str, li.FinalModel]:
    by_name = {recipe.name: recipe for recipe in li.default_recipes()}
    quick = {"recipes": [by_name[RECIPES[0]]], "cv": 2, "calibrate": False, "progress": False}
    study = li.run_study(table, outcome, **quick)
    return {name: study.final_model(by_name[name]) for name in RECIPES}


def main() -> None:
    targets = Targets()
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
