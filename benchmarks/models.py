"""Each model and statistic beside its fastest peer, on samples of Vienna's table."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import CORES, Targets, median_seconds, real_file, run_r, use_equal_cores
from imblearn.ensemble import BalancedBaggingClassifier
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler
from sklearn.svm import SVC

import labimbalance as li
from labimbalance import models

SIZES = (300, 10_000)


def pairs() -> dict[str, tuple]:
    svc = make_pipeline(StandardScaler(), SVC(gamma="auto"))
    boosting = HistGradientBoostingClassifier(
        max_iter=200,
        learning_rate=0.04,
        max_depth=4,
        l2_regularization=10,
        max_features=0.3,
        early_stopping=False,
    )
    splines = SplineTransformer(n_knots=2, include_bias=False), StandardScaler()
    return {
        "RandomForest": (
            models.RandomForest(n_jobs=CORES),
            RandomForestClassifier(500, n_jobs=CORES),
        ),
        "Boosting": (models.Boosting(), boosting),
        "SplineLogistic": (
            models.SplineLogistic(),
            make_pipeline(*splines, LogisticRegression(C=0.1, solver="newton-cholesky")),
        ),
        "SVM": (models.SVM(), svc),
        "MultipleDownsizing": (
            models.MultipleDownsizing(),
            BalancedBaggingClassifier(svc, 11, bootstrap=False),
        ),
    }


def ranger_seconds(X: pd.DataFrame, y: np.ndarray, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        X.assign(y=y).to_csv(Path(folder, "table.csv"), index=False)
        return float(run_r("models_peer.R", Path(folder, "table.csv"), repeats)[0])


def their_metrics(truth: np.ndarray, risk: np.ndarray) -> None:
    for metric in (
        metrics.roc_auc_score,
        metrics.average_precision_score,
        metrics.brier_score_loss,
    ):
        metric(truth, risk)
    for metric in (
        metrics.classification_report,
        metrics.cohen_kappa_score,
        metrics.matthews_corrcoef,
    ):
        metric(truth, risk > 0.1)


def main() -> None:
    use_equal_cores()
    table = pd.read_csv(real_file("vienna_bacteraemia.csv")).drop(columns="ID")
    targets = Targets()
    for size in SIZES:
        rows = table.sample(size, random_state=size)
        y = (rows.pop("BloodCulture") == "yes").to_numpy(int)
        X = li.impute.SimpleImputer().fit_transform(rows)
        repeats, target = (5, 1) if size < 10_000 else (1, 2)
        for name, (ours, theirs) in pairs().items():
            mine = median_seconds(partial(ours.fit, X, y), 3)
            peer, seconds = (
                "scikit-learn",
                median_seconds(partial(theirs.fit, X, y), repeats, False),
            )
            if name == "RandomForest":
                peer, seconds = "ranger", min(seconds, ranger_seconds(X, y, repeats))
            # libsvm does the SVMs' fitting on both sides, so there only a loss would be ours.
            wanted = 0.9 if name == "SVM" else target
            targets.speed(f"{name}.fit, {size:,} rows", mine, peer, seconds, wanted)
            mine = median_seconds(partial(ours.predict, X), 3)
            seconds = median_seconds(partial(theirs.predict, X), repeats, False)
            targets.speed(f"{name}.predict, {size:,} rows", mine, "scikit-learn", seconds, target)
        risk = models.Boosting(20).fit(X, y).predict_proba(X)[:, 1]
        mine = median_seconds(partial(li.stats.score_predictions, y == 1, risk, risk > 0.1, risk))
        seconds = median_seconds(partial(their_metrics, y == 1, risk))
        targets.speed(f"Metrics, {size:,} rows", mine, "scikit-learn", seconds, target)
    targets.finish()


if __name__ == "__main__":
    main()
