"""The paper's six recipes in scikit-learn and imbalanced-learn.

As a script, it takes a CSV with a 0/1 column `y`, and prints the seconds for two 70/30 splits.
"""

import sys
import time

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from joblib import Parallel, delayed
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC


def mean_aucs(table: pd.DataFrame, splits: list, n_jobs: int) -> np.ndarray:
    X = pd.get_dummies(table.drop(columns="y"), drop_first=True).to_numpy(float)
    y = table["y"].to_numpy()
    tasks = (delayed(_one_split)(X, y, *split, seed) for seed, split in enumerate(splits))
    return np.mean(Parallel(n_jobs)(tasks), axis=0)


def _one_split(X, y, train, test, seed):
    state = np.random.RandomState(seed)
    imputer = SimpleImputer(strategy="median")
    known, labels, held = imputer.fit_transform(X[train]), y[train], imputer.transform(X[test])

    def without_and_with_selection(rows, classes):
        forest = RandomForestClassifier(500, random_state=state).fit(rows, classes)
        return [
            make_pipeline(StandardScaler(), SVC(gamma="auto"))
            .fit(rows[:, columns], classes)
            .decision_function(held[:, columns])
            for columns in (slice(None), np.argsort(-forest.feature_importances_)[:5])
        ]

    def downsized():
        sampler = RandomUnderSampler(random_state=state)
        return without_and_with_selection(*sampler.fit_resample(known, labels))

    n_cases = int(labels.sum())
    thinner = RandomUnderSampler(sampling_strategy={0: 4 * n_cases}, random_state=state)
    smote = SMOTE(sampling_strategy={1: 5 * n_cases}, random_state=state)
    scores = [
        *downsized(),
        *np.mean([downsized() for _ in range(11)], axis=0),
        *without_and_with_selection(*smote.fit_resample(*thinner.fit_resample(known, labels))),
    ]
    return [roc_auc_score(y[test], score) for score in scores]


if __name__ == "__main__":
    rows = pd.read_csv(sys.argv[1])
    start = time.perf_counter()
    mean_aucs(rows, list(StratifiedShuffleSplit(2, test_size=0.3).split(rows, rows["y"])), 2)
    print(time.perf_counter() - start)
