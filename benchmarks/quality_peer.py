"""AutoGluon on one core, for quality.py, which says how to install it.

The folder holds `table.parquet`, with the outcome `y` and each row's test `fold`. Held-out risks
and CPU seconds go to `answer.npz`. Nothing has a time limit, so a busy machine changes no fit.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

_MODELS = {"GBM": [{}, {"extra_trees": True}], "CAT": {}, "XT": {}, "RF": {}, "NN_TORCH": {}}


def main(folder: Path) -> None:
    table = pd.read_parquet(folder / "table.parquet")
    folds, risks = table.pop("fold"), np.zeros(len(table))
    start = time.process_time()
    for fold in folds.unique():
        with tempfile.TemporaryDirectory() as models:
            predictor = TabularPredictor("y", eval_metric="roc_auc", path=models, verbosity=0).fit(
                table[folds != fold],
                hyperparameters=_MODELS,
                num_bag_folds=5,
                num_stack_levels=0,
                num_cpus=1,
                ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
                raise_on_model_failure=True,
            )
            risks[folds == fold] = predictor.predict_proba(table[folds == fold])[1]
    np.savez(folder / "answer.npz", risks=risks, seconds=time.process_time() - start)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
