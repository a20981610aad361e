"""A final model, tested on a new table whose outcomes are known."""

import os
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from labimbalance._files import write_atomically
from labimbalance.errors import InputError
from labimbalance.scoring._model import FinalModel, metric_table
from labimbalance.stats import Resamples
from labimbalance.study._fitting import Fit
from labimbalance.study._splits import Split, patient_labels
from labimbalance.study._uncertainty import (
    counting_intervals,
    jackknife_metrics,
    metrics_of,
    with_intervals,
)
from labimbalance.tables._new_table import NewTable, PatientId

_ENOUGH_CASES = 100  # The usual least for an external validation.


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """The result of `FinalModel.evaluate`.

    Attributes
    ----------
    metrics : DataFrame
        Each metric's `estimate`, with `low` and `high` for its 95% interval. Equivocal calls count
        as not positive.
    drift : DataFrame
        As from `FinalModel.drift`, for the evaluated rows.
    predictions : DataFrame
        Each evaluated row's `truth`, `call` and `risk` (or a `risk_` column for each class).
    rows_left_out : dict
        A count for each reason.
    cautions : list of str
    """

    model: FinalModel
    metrics: pd.DataFrame
    drift: pd.DataFrame
    predictions: pd.DataFrame
    n_patients: int | None
    rows_left_out: dict[str, int]
    cautions: list[str]
    source: str | None
    simulated: bool
    day: date

    def report(self, path: str | os.PathLike[str], *, title: str | None = None) -> Path:
        """Write the evaluation as one self-contained HTML page, and give its path."""
        from labimbalance.scoring._display import evaluation_page

        return write_atomically(path, evaluation_page(self, title).encode())

    def __repr__(self) -> str:
        from labimbalance.scoring._display import evaluation_as_text

        return evaluation_as_text(self)

    def _repr_html_(self) -> str:
        from labimbalance.scoring._display import evaluation_as_html

        return evaluation_as_html(self)


def evaluate(
    model: FinalModel,
    table: NewTable,
    outcome: str | None,
    patient_id: PatientId,
    check_units: bool,
) -> Evaluation:
    labels, left_out = table.outcomes(outcome)
    rows, ids = model._reader.read(table, check_units), table.patients(patient_id)
    is_sparse = ~rows.has_enough & ~rows.is_shifted
    for reason, unscored in {
        "nearly empty": is_sparse,
        "cells out of line": rows.is_shifted,
    }.items():
        if count := int(((labels >= 0) & unscored).sum()):
            left_out[reason] = count
    kept = (labels >= 0) & rows.has_enough
    labels = labels[kept]
    _check_every_class(model, labels, left_out)
    patients = np.arange(len(labels)) if ids is None else pd.factorize(ids[kept])[0]
    score = model._scores(rows.values[kept])
    risk = model.calibrator.risks(score)
    fit = Fit(score, model.calibrator.calls(risk), risk)
    risks = {"risk": risk}
    if risk.ndim > 1:
        risks = {f"risk_{name}": x for name, x in zip(model.classes, risk.T, strict=True)}
    predictions = {
        "truth": pd.Categorical.from_codes(labels, model.classes),
        "call": pd.Categorical.from_codes(np.asarray(fit.call, np.intp), model.classes),
    }
    cautions = []
    if (fewest := np.bincount(patient_labels(patients, labels)).min()) < _ENOUGH_CASES:
        cautions.append(
            f"The smallest class has {fewest} patient{'s' * int(fewest != 1)}. With fewer than "
            f"{_ENOUGH_CASES}, these figures are rough."
        )
    if ids is None and model.rules.patient_id and patient_id is None:
        cautions.append(
            f"The table has no '{model.rules.patient_id}', so each row counted as a different "
            "patient. If patients repeat, the intervals are too narrow."
        )
    return Evaluation(
        model,
        _metrics(fit, labels, patients, model.provenance.seed),
        model._drift(rows, kept, ids),
        pd.DataFrame(predictions | risks, table.index[kept]),
        None if ids is None else int(patients.max()) + 1,
        left_out,
        cautions,
        table.source,
        table.simulated,
        date.today(),
    )


def _check_every_class(model: FinalModel, labels: np.ndarray, left_out: dict[str, int]) -> None:
    counts = np.bincount(labels, minlength=len(model.classes))
    if not counts.all():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise InputError(
            f"No row has {model.outcome!r} {model.classes[counts.argmin()]}"
            f"{f', after leaving out {reasons}' if reasons else ''}. An evaluation needs every "
            "class, so add more rows."
        )


def _metrics(fit: Fit, labels: np.ndarray, patients: np.ndarray, seed: int) -> pd.DataFrame:
    """By the same intervals as a study with one test set."""
    estimates, rows = pd.Series(metrics_of(fit, labels)), np.arange(len(labels))
    narrowest = counting_intervals(
        estimates, [fit], [Split(rows[:0], rows)], labels, patients, 0.95
    )
    replicates = jackknife_metrics(fit, labels, patients, seed)
    return metric_table(with_intervals(estimates, replicates, Resamples(None), narrowest, 0.95))
