"""The peers of each step, and the process that times them.

They need an environment of their own, because some hold pandas back or bring TensorFlow:

    python3 -m venv .peers && .peers/bin/pip install -r benchmarks/peers.txt

Run as a script, this reads jobs and answers each with its seconds. Every job has a process of its
own, which is stopped at the job's limit.
"""

import json
import logging
import math
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import skops.io
import skrub
import smote_variants
from _harness import CORES, steady_seconds
from _tables import formula_for, from_parquet, risks_for
from imblearn import ensemble as balanced
from imblearn import over_sampling, under_sampling
from imblearn.pipeline import make_pipeline
from joblib import parallel_config
from lightgbm import LGBMClassifier
from Orange.data import Table
from Orange.preprocess.discretize import EntropyMDL
from scipy import stats
from scorecardbundle.feature_discretization.ChiMerge import ChiMerge
from sklearn import ensemble, impute, metrics, preprocessing
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from tableone import TableOne

Work = Callable[[], object]

_COLD_START = 0.25  # Seconds that a first run may spend on imports and caches, beyond the limit.


class Data:
    """One table, in each form that a peer wants. Making these is not timed."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.gappy, self.mixed, self.y = from_parquet(folder)
        self.is_category = (self.mixed.dtypes == "category").to_numpy()
        self.gappy_codes, self.codes = (_coded(table) for table in (self.gappy, self.mixed))
        self.dummies = pd.get_dummies(self.mixed, dtype=float).copy()
        self.measured = self.codes.loc[:, ~self.is_category].copy()
        self.risk = risks_for(self.y)


def _coded(table: pd.DataFrame) -> pd.DataFrame:
    codes = {
        name: column.cat.codes.where(column.notna())
        for name, column in table.select_dtypes("category").items()
    }
    return table.assign(**codes).astype(float).copy()


def _svc() -> Any:
    return make_pipeline(preprocessing.StandardScaler(), SVC(gamma="auto"))


def _lightgbm() -> Any:
    return LGBMClassifier(
        n_estimators=400,
        learning_rate=0.05,
        max_depth=5,
        reg_lambda=10,
        colsample_bytree=0.2,
        max_bin=128,
        n_jobs=CORES,
        verbose=-1,
    )


def _histogram_boosting() -> Any:
    return ensemble.HistGradientBoostingClassifier(
        max_iter=400,
        learning_rate=0.05,
        max_depth=5,
        l2_regularization=10,
        max_features=0.2,
        max_bins=128,
        early_stopping=False,
    )


def _spline_logistic() -> Any:
    return make_pipeline(
        preprocessing.SplineTransformer(n_knots=2, include_bias=False),
        preprocessing.StandardScaler(),
        LogisticRegression(C=0.1, solver="newton-cholesky"),
    )


def _few_predictors() -> Any:
    """It neither bounds nor transforms them, as `Equation` does."""
    six = RFE(LogisticRegression(solver="newton-cholesky"), n_features_to_select=6, step=0.1)
    return make_pipeline(preprocessing.StandardScaler(), six)


def _sparse_bands() -> Any:
    """The start of a points score. FasterRisk, which finishes one, is in readable.py."""
    lasso = LogisticRegression(C=0.1, l1_ratio=1, solver="liblinear")
    return make_pipeline(preprocessing.KBinsDiscretizer(8), lasso)


def _forest(n_trees: int) -> Any:
    return ensemble.RandomForestClassifier(n_trees, n_jobs=CORES)


def _downsized_svcs() -> Any:
    return balanced.BalancedBaggingClassifier(_svc(), 11, bootstrap=False, n_jobs=CORES)


def _fit(model: Any, X: Any, y: Any) -> Work:
    return partial(model.fit, X, y)


def _predict(model: Any, X: Any, y: Any, n_trained: int | None = None) -> Work:
    return partial(model.fit(X[:n_trained], y[:n_trained]).predict, X)


def _smote(data: Data) -> Work:
    sampler = over_sampling.SMOTE()  # SMOTENC, which treats categories properly, is slower.
    return partial(sampler.fit_resample, data.codes, data.y)


def _variant(name: str, data: Data) -> Work:
    return partial(
        getattr(smote_variants, name)(random_state=0).sample, data.codes.to_numpy(), data.y
    )


def _orange(data: Data) -> Work:
    table = Table.from_numpy(None, data.measured.to_numpy(), data.y)
    return lambda: [EntropyMDL(force=True)(table, column) for column in table.domain.attributes]


def _metrics(y: np.ndarray, risk: np.ndarray) -> None:
    for metric in (
        metrics.roc_auc_score,
        metrics.average_precision_score,
        metrics.brier_score_loss,
    ):
        metric(y, risk)
    for metric in (
        metrics.classification_report,
        metrics.cohen_kappa_score,
        metrics.matthews_corrcoef,
    ):
        metric(y, risk > 0.1)


def _describe(data: Data) -> None:
    measured = data.gappy.select_dtypes("number")
    measured.groupby(data.y).quantile([0.25, 0.5, 0.75])
    for _, column in measured.items():
        stats.mannwhitneyu(column[data.y == 1].dropna(), column[data.y == 0].dropna())
    for _, column in data.gappy.select_dtypes("category").items():
        stats.chi2_contingency(pd.crosstab(column, data.y))


def _drift(data: Data) -> None:
    half = len(data.y) // 2
    for _, column in data.gappy_codes.items():
        stats.ks_2samp(column[:half].dropna(), column[half:].dropna(), method="asymp")


def _cleaned(read: Callable[[Path], pd.DataFrame], path: Path) -> Work:
    return lambda: skrub.Cleaner().fit_transform(read(path))


def _fitted_once(data: Data, name: str, model: Any, X: pd.DataFrame) -> Any:
    """Each job has its own process, so they share a model through a file."""
    if not (path := data.folder / f"{name}.pickle").exists():
        path.write_bytes(pickle.dumps(model.fit(X[:10_000], data.y[:10_000])))
    return pickle.loads(path.read_bytes())


def _fitted_lightgbm(data: Data) -> Any:
    return _fitted_once(data, "lightgbm", _lightgbm(), data.mixed)


def _scoring_model(data: Data) -> Any:
    model = make_pipeline(impute.SimpleImputer(strategy="median"), _histogram_boosting())
    return _fitted_once(data, "scoring", model, data.gappy_codes)


def _evaluate(data: Data) -> Work:
    """Metrics, calibration and drift. It gives no intervals."""
    model = _scoring_model(data)

    def work() -> None:
        risk = model.predict_proba(data.gappy_codes)[:, 1]
        _metrics(data.y, risk)
        LogisticRegression(C=np.inf, solver="newton-cholesky").fit(risk[:, None], data.y)
        _drift(data)

    return work


def _table_one(data: Data) -> Work:
    labels, numbers = ([*data.gappy.columns[x]] for x in (data.is_category, ~data.is_category))
    table = data.gappy.astype(dict.fromkeys(labels, object)).assign(y=data.y)
    kinds = {"categorical": labels, "continuous": numbers, "nonnormal": numbers}
    return partial(TableOne, table, [*data.gappy], groupby="y", pval=True, smd=True, **kinds)


def _load(data: Data) -> Work:
    skops.io.dump(_scoring_model(data), path := data.folder / "peer.skops")
    return partial(skops.io.load, path, trusted=skops.io.get_untrusted_types(file=path))


def _cross_validated(data: Data, *steps: Any) -> Work:
    pipeline = make_pipeline(impute.SimpleImputer(strategy="median"), *steps)
    method = "decision_function" if hasattr(pipeline, "decision_function") else "predict_proba"

    def work() -> None:
        folds = StratifiedKFold(5, shuffle=True)
        settings = {"cv": folds, "method": method, "n_jobs": CORES}
        scores = cross_val_predict(pipeline, data.gappy_codes, data.y, **settings)
        metrics.roc_auc_score(data.y, scores if scores.ndim == 1 else scores[:, 1])

    return work


PEERS: dict[str, Callable[[Data], Work]] = {
    "Read CSV: pandas + skrub": lambda d: _cleaned(pd.read_csv, d.folder / "table.csv"),
    "Read Parquet: pandas + skrub": lambda d: _cleaned(pd.read_parquet, d.folder / "table.parquet"),
    "Read xlsx: pandas + skrub": lambda d: _cleaned(
        partial(pd.read_excel, engine="calamine"), d.folder / "table.xlsx"
    ),
    "SimpleImputer: scikit-learn": lambda d: partial(
        impute.SimpleImputer(strategy="median").fit_transform, d.gappy_codes
    ),
    "SimpleImputer: pandas": lambda d: lambda: d.gappy_codes.fillna(d.gappy_codes.median()),
    "KNNImputer: scikit-learn": lambda d: partial(impute.KNNImputer().fit_transform, d.gappy_codes),
    "MICEImputer: scikit-learn": lambda d: partial(
        impute.IterativeImputer(max_iter=5).fit_transform, d.gappy_codes
    ),
    "NormalScores: scikit-learn": lambda d: partial(
        preprocessing.QuantileTransformer(
            n_quantiles=512, output_distribution="normal"
        ).fit_transform,
        d.measured,
    ),
    "SpearmanFilter: pandas": lambda d: partial(d.measured.corr, "spearman"),
    "Downsizer: imbalanced-learn": lambda d: partial(
        under_sampling.RandomUnderSampler().fit_resample, d.codes, d.y
    ),
    "SMOTE: imbalanced-learn": _smote,
    # smote-variants has neither of the next two. SMOTE_D also shares out the new rows by distance,
    # and TRIM_SMOTE prunes alike.
    "OutlierSMOTE: smote-variants": partial(_variant, "SMOTE_D"),
    "TrimSBR: smote-variants": partial(_variant, "TRIM_SMOTE"),
    "MDLPDiscretizer: Orange": _orange,
    "ChiMergeDiscretizer: scorecardbundle": lambda d: _fit(
        ChiMerge(max_intervals=10, min_intervals=5), d.measured, pd.Series(d.y)
    ),
    "RandomForest fit: scikit-learn": lambda d: _fit(_forest(100), d.codes, d.y),
    "RandomForest predict: scikit-learn": lambda d: _predict(_forest(100), d.codes, d.y, 10_000),
    "Boosting fit: LightGBM": lambda d: _fit(_lightgbm(), d.mixed, d.y),
    "Boosting fit: scikit-learn": lambda d: _fit(_histogram_boosting(), d.codes, d.y),
    "Boosting predict: LightGBM": lambda d: partial(_fitted_lightgbm(d).predict, d.mixed),
    "Boosting predict: scikit-learn": lambda d: partial(_scoring_model(d)[-1].predict, d.codes),
    "SplineLogistic fit: scikit-learn": lambda d: _fit(_spline_logistic(), d.codes, d.y),
    "SplineLogistic predict: scikit-learn": lambda d: _predict(
        _spline_logistic(), d.codes, d.y, 10_000
    ),
    "C45Tree fit: scikit-learn": lambda d: _fit(
        DecisionTreeClassifier(criterion="entropy"), d.codes, d.y
    ),
    "C45Tree predict: scikit-learn": lambda d: _predict(
        DecisionTreeClassifier(criterion="entropy"), d.codes, d.y, 10_000
    ),
    "Equation fit: scikit-learn": lambda d: _fit(_few_predictors(), d.dummies, d.y),
    "PointsScore fit: scikit-learn": lambda d: _fit(_sparse_bands(), d.codes, d.y),
    "SVM fit: scikit-learn": lambda d: _fit(_svc(), d.dummies, d.y),
    "SVM predict: scikit-learn": lambda d: _predict(_svc(), d.dummies, d.y, 3_000),
    "MultipleDownsizing fit: imbalanced-learn": lambda d: _fit(_downsized_svcs(), d.dummies, d.y),
    "MultipleDownsizing predict: imbalanced-learn": lambda d: _predict(
        _downsized_svcs(), d.dummies, d.y, 10_000
    ),
    "Metrics: scikit-learn": lambda d: partial(_metrics, d.y, d.risk),
    "AUC with its interval: scikit-learn, AUC alone": lambda d: partial(
        metrics.roc_auc_score, d.y, d.risk
    ),
    "Risk curve: scikit-learn": lambda d: _fit(
        LogisticRegression(C=np.inf, solver="newton-cholesky"), d.risk[:, None], d.y
    ),
    "Table by outcome: pandas + SciPy": lambda d: partial(_describe, d),
    "table_one: tableone": _table_one,
    "A formula: pandas": lambda d: partial(d.gappy.eval, formula_for(d.gappy)),
    "Drift: SciPy": lambda d: partial(_drift, d),
    "Save a model: skops": lambda d: partial(
        skops.io.dump, _scoring_model(d), d.folder / "peer.skops"
    ),
    "Load a model: skops": _load,
    "Score one row: scikit-learn": lambda d: partial(
        _scoring_model(d).predict_proba, d.gappy_codes[:1]
    ),
    "Score all rows: scikit-learn": lambda d: partial(
        _scoring_model(d).predict_proba, d.gappy_codes
    ),
    "Explain 100 rows: LightGBM": lambda d: partial(
        _fitted_lightgbm(d).predict, d.mixed[:100], pred_contrib=True
    ),
    "Evaluate a model: scikit-learn + SciPy": _evaluate,
    "run_study, downsizing + SVM: imbalanced-learn": lambda d: _cross_validated(
        d, under_sampling.RandomUnderSampler(), *(step for _, step in _svc().steps)
    ),
    "run_study, balanced forest: imbalanced-learn": lambda d: _cross_validated(
        d, balanced.BalancedRandomForestClassifier(500)
    ),
    "run_study, boosting: LightGBM": lambda d: _cross_validated(
        d, _lightgbm().set_params(n_jobs=1)
    ),
}


@cache
def _data(folder: str) -> Data:
    _data.cache_clear()
    return Data(Path(folder))


def _time_in_a_child(peer: str, data: Data, limit: float) -> float | None:
    """None if the peer was stopped; NaN if it failed."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.setsid()  # So that its workers can be stopped with it.
        try:
            parallel_config("threading")  # Processes would pay for their start in every job.
            work = PEERS[peer](data)
            signal.setitimer(signal.ITIMER_REAL, limit + _COLD_START)
            start = time.perf_counter()
            work()
            first = time.perf_counter() - start
            signal.setitimer(signal.ITIMER_REAL, 0)
            os.write(writing, str(steady_seconds(work, first)).encode())
        except Exception as error:
            print(f"{peer} failed: {error!r}"[:200], file=sys.stderr)
            os.write(writing, b"nan")
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with suppress(ProcessLookupError):
        os.killpg(child, signal.SIGKILL)
    with os.fdopen(reading) as answer:
        said = answer.read()
    return float(said) if said else None


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    for line in sys.stdin:
        step, folder, limit = json.loads(line)
        seconds = {}
        for name in (name for name in PEERS if name.startswith(f"{step}: ")):
            taken = seconds[name.split(": ")[1]] = _time_in_a_child(name, _data(folder), limit)
            if taken and not math.isnan(taken):  # Only the fastest peer counts.
                limit = min(limit, 1.5 * taken)
        print(json.dumps(seconds), flush=True)
