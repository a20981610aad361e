"""What the landmark SVM costs in AUC, and saves in time, after SMOTE on real tables."""

import time

import pandas as pd
from _harness import CORES, nhanes, real_file, use_equal_cores

import labimbalance as li


def main() -> None:
    use_equal_cores()
    vienna = pd.read_csv(real_file("vienna_bacteraemia.csv"))
    models = {"exact": li.models.SVM(), "landmarks": li.models.SVM(exact_up_to=1)}
    for table, outcome in ((vienna, "BloodCulture"), (nhanes("anti_hcv"), "y")):
        for name, model in models.items():
            recipes = [li.Recipe(balance="smote", model=model)]
            settings = {"cv": 5, "calibrate": False, "n_jobs": CORES, "progress": False}
            start = time.perf_counter()
            auc = li.run_study(table, outcome, recipes=recipes, **settings).summary()["auc"].item()
            print(
                f"{len(table):,} rows, {name}: AUC {auc:.3f}, {time.perf_counter() - start:.1f} s"
            )


if __name__ == "__main__":
    main()
