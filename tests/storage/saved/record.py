"""Made the files in this folder, from simulated rows. Later releases must still open them.

Never replace a released format's files. Run this only to add those of a new format.
"""

from pathlib import Path

import pandas as pd
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

import labimbalance as li
from labimbalance import Recipe, models
from labimbalance.storage._archive import VERSION

HERE = Path(__file__).parent


def main():
    table = li.simulate_hepatitis(160, 40)
    wanted = li.tables.find_analytes(table.columns)
    analytes = [wanted[name] for name in ("age", "sex", "alt", "ast", "platelets", "albumin")]
    table = table[["Patient ID", *analytes, "HBsAg"]]
    train, new = li.read_table(table[:140], schema="liver"), table[140:]
    few = models.MultipleDownsizing(n_estimators=3)
    every_step = [
        Recipe(prepare="lab_indices", impute="mice", model=models.Boosting(5)),
        Recipe(impute="knn", scale="normal_scores", model="spline_logistic"),
        Recipe(prepare="drop_sparse", discretize="mdlp", model="c45"),
        Recipe(prepare="spearman", discretize="chimerge", model=models.RandomForest(5)),
        Recipe(balance=few, select=models.ForestSelector(3, n_estimators=10)),
        Recipe(model=AdaBoostClassifier(n_estimators=3)),
        Recipe(model=BaggingClassifier(n_estimators=3)),
        *li.recipe_grid(model=["logistic", "knn", "neural_network"]),
    ]
    recipes = li.recipe_grid(balance=[None, li.sampling.SMOTE(k=3)], model="logistic")
    study = li.run_study(
        train, "HBsAg", patient_id="Patient ID", recipes=recipes, cv=2, equivocal="sensitivity=0.95"
    )
    model = study.final_model(Recipe.blend(every_step))
    stem = f"simulated-{VERSION}"
    study.save(HERE / f"{stem}.study")
    model.save(HERE / f"{stem}.model")
    study.summary()[["auc", "sensitivity", "brier"]].to_csv(HERE / f"{stem}-summary.csv")
    pd.concat([new, model.score_table(new)[["risk", "call"]]], axis=1).to_csv(
        HERE / f"{stem}-scores.csv", index=False
    )


if __name__ == "__main__":
    main()
