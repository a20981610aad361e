"""What each short cut for large tables costs in AUC, and saves in time, on real tables."""

import time

import pandas as pd
from _harness import CORES, nhanes, real_file, use_equal_cores

import labimbalance as li

RECIPES = [
    li.Recipe("SVM, exact", balance="smote", model="exact_svm"),
    li.Recipe("SVM, landmarks", balance="smote", model=li.models.SVM(exact_up_to=1)),
    li.Recipe("KNN, exact", impute="exact_knn", model="boosting"),
    li.Recipe("KNN, 10,000 donors", impute="knn", model="boosting"),
    li.Recipe("KNN, 1,000 donors", impute=li.impute.KNNImputer(exact_up_to=1000), model="boosting"),
    li.Recipe("Selection, in full", balance="multiple_downsize", select="forest"),
    li.Recipe("Selection, quick", balance="multiple_downsize", select="forest", quick=True),
]


def main() -> None:
    use_equal_cores()
    vienna = pd.read_csv(real_file("vienna_bacteraemia.csv"))
    settings = {"cv": 5, "calibrate": False, "n_jobs": CORES, "progress": False}
    li.run_study(vienna[:1000], "BloodCulture", recipes=RECIPES, **settings)  # Loads the kernels.
    common = nhanes("anti_hbc", 5000, 2500)
    for table, outcome in ((vienna, "BloodCulture"), (nhanes("anti_hcv"), "y"), (common, "y")):
        for recipe in RECIPES:
            start = time.perf_counter()
            auc = li.run_study(table, outcome, recipes=recipe, **settings).summary()["auc"].item()
            seconds = time.perf_counter() - start
            print(f"{len(table):,} rows, {recipe.name}: AUC {auc:.4f}, {seconds:.1f} s")


if __name__ == "__main__":
    main()
