"""Made the files in these folders, from simulated rows. Later releases must still open them.

Never replace a released format's files. Run this only to add those of a new format: it writes the
sets that are absent.
"""

import json
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import labimbalance as li
from labimbalance import Recipe, models

HERE = Path(__file__).parent
FEW = models.MultipleDownsizing(n_estimators=3)


def hepatitis():
    table = li.simulate_hepatitis(160, 40)
    wanted = li.tables.find_analytes(table.columns)
    analytes = [wanted[name] for name in ("age", "sex", "alt", "ast", "platelets", "albumin")]
    return table[["Patient ID", *analytes, "HBsAg"]]


def simulated():
    """Every kind of step, in one blend."""
    table = hepatitis()
    train, new = li.read_table(table[:140], schema="liver"), table[140:]
    every_step = [
        Recipe(prepare="lab_indices", impute="mice", model=models.Boosting(5)),
        Recipe(impute="knn", scale="normal_scores", model="spline_logistic"),
        Recipe(prepare="drop_sparse", discretize="mdlp", model="c45"),
        Recipe(prepare="spearman", discretize="chimerge", model=models.RandomForest(5)),
        Recipe(discretize="chimerge", model="equation"),
        Recipe(balance=FEW, select=models.ForestSelector(3, n_estimators=10)),
        Recipe(model=AdaBoostClassifier(n_estimators=3)),
        Recipe(model=BaggingClassifier(n_estimators=3)),
        *li.recipe_grid(model=["logistic", "knn", "neural_network", "equation", "points"]),
    ]
    recipes = li.recipe_grid(balance=[None, li.sampling.SMOTE(k=3)], model="logistic")
    study = li.run_study(
        train, "HBsAg", patient_id="Patient ID", recipes=recipes, cv=2, equivocal="sensitivity=0.95"
    )
    return study, study.final_model(Recipe.blend(every_step)), new


def messy():
    """Every rule for reading cells, a failed and a tuned recipe, and estimators inside others."""
    rng, table = np.random.default_rng(0), hepatitis()
    ill = (table["HBsAg"] == "Positive").to_numpy()

    def among(*cells):
        return np.array(cells, object)[rng.integers(len(cells) - 1, size=160) + ill]

    table = table.assign(
        **{
            "Creatinine (mg/dL)": among("0,7", "0,9", "80 umol/L", "1,1", "-999", "1,6 H"),
            "Bilirubin": among("<3", "7,5", "12", "8888", "QNS", "41,5"),
            "SG": among("1,005", "1,010", "1,015", "1,020"),
            "Protein": among("neg", "trace", "+", "2+"),
            "Smoker": among(0, 0, 1),
            "Flu A": among("Not detected", "Not detected", "Detected"),
            "Flu B": among("Negative", "Positive", "Negative"),
            "Index": np.where(ill, "3,2", "<0,5"),
        }
    ).drop(columns="HBsAg")
    with tempfile.TemporaryDirectory() as folder:
        table[:140].to_csv(path := Path(folder) / "messy.csv", sep=";", index=False)
        train = li.read_table(path, schema="renal", censored="half", missing=[8888])
    train.simulated = True
    nested = models.Blend([models.SVM(), make_pipeline(li.prepare.OneHot(), GaussianNB())])
    members = [
        Recipe("Merged", prepare=li.prepare.AnyDetected(["Flu A", "Flu B"]), model="logistic"),
        Recipe("Nested", model=nested),
    ]
    recipes = [
        *members,
        Recipe.blend(members),
        Recipe("Tuned", model="logistic", tune={"C": [0.1, 1]}),
        Recipe("Fails", impute=None),
    ]
    with warnings.catch_warnings(action="ignore"):
        study = li.run_study(
            train,
            "Index",
            positive=">=1.6",
            patient_id="Patient ID",
            recipes=recipes,
            cv=2,
            practice="Protein >= '1+'",
            derived=["FIB-4", "eGFR"],
        )
    new = table[140:].reset_index(drop=True)
    odd = {"SG": "1.020", "Smoker": "yes", "Protein": "++", "Creatinine (mg/dL)": "900"}
    for row, (name, cell) in enumerate(odd.items()):
        new.loc[row, name] = cell
    return study, study.final_model("Blend"), new


def classes():
    """Three classes, with a vote of pipelines."""
    table = hepatitis()
    older = np.where(table["Age (years)"] > 50, "Older", "Younger")
    table["Group"] = np.where(table.pop("HBsAg") == "Positive", "Infected", older)
    recipe = Recipe(balance=FEW, model="logistic")
    study = li.run_study(table[:140], "Group", patient_id="Patient ID", recipes=recipe, cv=2)
    return study, study.final_model(), table[140:]


def updated():
    """From a long export, with a required result; then recalibrated, and given a new cut-off."""
    rng, n = np.random.default_rng(0), 160
    patients = pd.DataFrame({"MRN": [f"P{i:04}" for i in range(n)], "Died": rng.random(n) < 0.3})
    patients["Admitted"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(n), "D")
    results = [
        patients[["MRN"]].assign(
            Collected=patients["Admitted"] + pd.Timedelta(hours=hours),
            Test=test,
            Result=rng.normal(usual + hours * patients["Died"], 8).round(),
        )
        for test, usual in (("Creatinine", 80), ("ALT", 50))
        for hours in (2, 12)
    ]
    table = li.tables.pivot_results(
        pd.concat(results, ignore_index=True),
        outcomes=patients,
        near="Admitted",
        outcome_time=False,
        window=("0h", "24h"),
        keep=["last", "delta"],
    )
    table.simulated = True
    study = li.run_study(table, "Died", recipes=Recipe(model="points"), cv=2, required="ALT last")
    model = study.final_model().recalibrate(table).with_cutoff("sensitivity=0.9")
    return study, model, table.data[list(model.columns)][:20]


def format_version(study):
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(study.save(f"{folder}/s")) as file,
    ):
        return json.loads(file.read("manifest.json"))["version"]


def main():
    for make in (simulated, messy, classes, updated):
        study, model, new = make()
        stem = HERE / f"format-{format_version(study)}" / make.__name__
        stem.parent.mkdir(exist_ok=True)
        if Path(f"{stem}.model").exists():
            continue
        study.save(f"{stem}.study")
        model.save(f"{stem}.model", keep_patient_rows=True)
        by_recipe = study.scores.groupby("recipe", sort=False)[["auc", "sensitivity", "brier"]]
        by_recipe.mean().to_csv(f"{stem}-summary.csv")
        scores = model.score_table(new)[["risk", "call"]]
        pd.concat([new, scores], axis=1).to_csv(f"{stem}-scores.csv", index=False)


if __name__ == "__main__":
    main()
