"""Every step of the grid, as an analyst calls it: on a DataFrame, with its categories."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _harness import CORES
from _tables import formula_for, from_parquet, risks_for

import labimbalance as li
from labimbalance import discretize, impute, models, prepare, sampling, stats
from labimbalance.formulas import TableFormulas

Work = Callable[[], object]

_MOST_CELLS_IN_A_WORKBOOK = 700_000  # Writing a larger one would take most of the run.


class Data:
    """One table, and its files. Making these is not timed."""

    def __init__(self, table: pd.DataFrame, folder: Path) -> None:
        self.table, self.folder = table, folder
        table.to_parquet(folder / "table.parquet")
        self.gappy, self.mixed, self.y = from_parquet(folder)
        self.measured = self.mixed.select_dtypes("number").copy()
        self.risk = risks_for(self.y)

    def file(self, suffix: str) -> Path:
        path = self.folder / f"table.{suffix}"
        return path if path.exists() else li.write_table(self.table, path)

    def study(self, n_rows: int | None = None, cv: int = 5, **slots: Any) -> li.Study:
        settings = {"cv": cv, "calibrate": False, "n_jobs": CORES, "progress": False}
        return li.run_study(self.table[:n_rows], "y", recipes=li.Recipe(**slots), **settings)

    @cached_property
    def model(self) -> Any:
        model = self.study(10_000, cv=2, model="boosting").final_model()
        return li.load_model(model.save(self.folder / "saved.model"))


def _read_workbook(data: Data) -> Work | None:
    if data.table.size > _MOST_CELLS_IN_A_WORKBOOK:
        return None
    return partial(li.read_table, data.file("xlsx"))


def _fit(model: Any) -> Callable[[Data], Work]:
    return lambda data: partial(model.fit, data.mixed, data.y)


def _predict(model: Any, n_trained: int = 10_000) -> Callable[[Data], Work]:
    return lambda d: partial(model.fit(d.mixed[:n_trained], d.y[:n_trained]).predict, d.mixed)


def _fill(imputer: Any) -> Callable[[Data], Work]:
    return lambda data: partial(imputer.fit_transform, data.gappy)


def _resample(sampler: Any) -> Callable[[Data], Work]:
    return lambda data: partial(sampler.fit_resample, data.mixed, data.y)


def _study(**slots: Any) -> Callable[[Data], Work]:
    return lambda data: lambda: data.study(**slots).summary()


def _drift(data: Data) -> None:
    half = len(data.y) // 2
    stats.drift_table(stats.summarise_columns(data.gappy[:half]), data.gappy[half:])


def _formula(data: Data) -> Work:
    formulas = TableFormulas(li.read_table(data.table), np.ones(len(data.y), bool), [], "y")
    return partial(formulas.practice, {"Index": formula_for(data.gappy)})


def _load(data: Data) -> Work:
    return partial(li.load_model, data.model.save(data.folder / "saved.model"))


STEPS: dict[str, Callable[[Data], Work | None]] = {
    "Read CSV": lambda d: partial(li.read_table, d.file("csv")),
    "Read Parquet": lambda d: partial(li.read_table, d.file("parquet")),
    "Read xlsx": _read_workbook,
    "SimpleImputer": _fill(impute.SimpleImputer()),
    "KNNImputer": _fill(li.Recipe(impute="knn").estimator("impute")),
    "MICEImputer": _fill(impute.MICEImputer()),
    "NormalScores": lambda d: partial(prepare.NormalScores().fit_transform, d.measured),
    "SpearmanFilter": lambda d: partial(prepare.SpearmanFilter().fit, d.measured, d.y),
    "Downsizer": _resample(sampling.Downsizer()),
    "SMOTE": _resample(sampling.SMOTE(ratio=1)),
    "OutlierSMOTE": _resample(sampling.OutlierSMOTE(ratio=1)),
    "TrimSBR": _resample(sampling.TrimSBR()),
    "MDLPDiscretizer": _fit(discretize.MDLPDiscretizer()),
    "ChiMergeDiscretizer": _fit(discretize.ChiMergeDiscretizer()),
    "RandomForest fit": _fit(models.RandomForest(100, n_jobs=CORES)),
    "RandomForest predict": _predict(models.RandomForest(100, n_jobs=CORES)),
    "Boosting fit": _fit(models.Boosting()),
    "Boosting predict": _predict(models.Boosting()),
    "SplineLogistic fit": _fit(models.SplineLogistic()),
    "SplineLogistic predict": _predict(models.SplineLogistic()),
    "C45Tree fit": _fit(models.C45Tree()),
    "C45Tree predict": _predict(models.C45Tree()),
    "Equation fit": _fit(models.Equation()),
    "PointsScore fit": _fit(models.PointsScore()),
    # Exact at 10,000 rows, as the peer is.
    "SVM fit": _fit(models.SVM(exact_up_to=10_000)),
    "SVM predict": _predict(models.SVM(), 3_000),
    "MultipleDownsizing fit": _fit(models.MultipleDownsizing(n_jobs=CORES)),
    "MultipleDownsizing predict": _predict(models.MultipleDownsizing(n_jobs=CORES)),
    "Metrics": lambda d: partial(stats.score_predictions, d.y == 1, d.risk, d.risk > 0.1, d.risk),
    "AUC with its interval": lambda d: partial(stats.auc_interval, d.y == 1, d.risk),
    "Risk curve": lambda d: partial(stats.fit_risk_curve, d.y == 1, d.risk),
    "Table by outcome": lambda d: partial(
        stats.describe_by_outcome, d.gappy, {"positive": d.y == 1, "negative": d.y == 0}
    ),
    "table_one": lambda d: partial(li.table_one, d.table, "y"),
    "A formula": _formula,
    "Drift": lambda d: partial(_drift, d),
    "Save a model": lambda d: partial(d.model.save, d.folder / "saved.model"),
    "Load a model": _load,
    "Score one row": lambda d: partial(d.model.score_table, d.gappy[:1]),
    "Score all rows": lambda d: partial(d.model.score_table, d.gappy),
    "Explain 100 rows": lambda d: partial(d.model.explain, d.gappy[:100]),
    "Evaluate a model": lambda d: partial(d.model.evaluate, d.table),
    "run_study, downsizing + SVM": _study(balance="downsize"),
    "run_study, balanced forest": _study(model="balanced_forest"),
    "run_study, boosting": _study(model="boosting"),
}
