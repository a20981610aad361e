"""What saving an SVM without its support vectors costs in held-out AUC, on real tables."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from _harness import CORES, Targets, real_file, use_equal_cores
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import labimbalance as li

_NHANES = ["participant_id", "cycle", "hbsag", "anti_hbc", "hcv_rna"]
TABLES = {
    "SWAB": ("san_raffaele_covid.xlsx", []),
    "TYPE": ("soochow_ovarian.xlsx", []),
    "anti_hcv": ("nhanes_hepatitis.csv.gz", _NHANES),
    "BloodCulture": ("vienna_bacteraemia.csv", []),
}
_QUICK = {"recipes": li.Recipe(model="logistic"), "cv": 2, "calibrate": False, "progress": False}


def recipes(exact: bool) -> list[li.Recipe]:
    unselected = [recipe for recipe in li.paper_recipes(exact=exact) if not recipe.select]
    *others, svm, blend = li.strong_recipes()
    if exact:  # The SVM alone: `strong_recipes(exact=True)` would also downsize more often.
        svm = replace(svm, model="exact_svm")
    return [*unselected, svm, replace(blend, model=(*others, svm))]


def auc(study: li.Study, recipe: li.Recipe, new: pd.DataFrame) -> float:
    risks = study.final_model(recipe, n_jobs=CORES).predict_risk(new)
    return roc_auc_score(new["y"][~np.isnan(risks)], risks[~np.isnan(risks)])


def main() -> None:
    use_equal_cores()
    targets = Targets()
    for outcome in sys.argv[1:] or TABLES:
        file, exclude = TABLES[outcome]
        cohort = li.tables.prepare_cohort(li.read_table(real_file(file)), outcome, exclude=exclude)
        table, changes = cohort.predictors.assign(y=cohort.labels), []
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(table, table.y):
            study = li.run_study(table.take(train), "y", patient_id=False, **_QUICK)
            pairs, new = zip(recipes(False), recipes(True), strict=True), table.take(test)
            changes.append({a.name: auc(study, a, new) - auc(study, b, new) for a, b in pairs})
        for name, change in pd.DataFrame(changes).mean().items():
            targets.check(f"{outcome}, {name}", f"{change:+.4f} (target -0.005)", change >= -0.005)
    targets.finish()


if __name__ == "__main__":
    main()
