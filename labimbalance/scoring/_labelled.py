"""The rows of a new table that have both an outcome and a risk."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from labimbalance._core.fingerprint import data_fingerprint
from labimbalance._numeric.arrays import Codes, Flags, Floats, Positions
from labimbalance.errors import InputError
from labimbalance.scoring._model import ModelRecord
from labimbalance.scoring._new_table import NewTable, PatientId
from labimbalance.scoring._rows import NewRows
from labimbalance.scoring._scores import Calls, calls_of, scores_of
from labimbalance.study.analysis import HeldOut
from labimbalance.study.splits import patient_labels
from labimbalance.tables.cohort.outcome import REASONS, Status


@dataclass(frozen=True)
class Labelled:
    """`rows` and `kept` run over the whole table, and the other arrays over the kept rows."""

    rows: NewRows
    kept: Flags
    labels: Codes
    patients: Positions
    score: Floats
    has_ids: bool
    simulated: bool
    left_out: dict[str, int]
    cautions: list[str]

    @classmethod
    def read(
        cls,
        model: ModelRecord,
        table: NewTable,
        outcome: str | None,
        patient_id: PatientId,
        check_units: bool,
    ) -> "Labelled":
        labels, left_out = table.outcomes(outcome)
        rows, ids = model.reader.read(table, check_units), table.patients(patient_id)
        is_sparse = ~rows.has_enough & ~rows.is_shifted
        for reason, unscored in ("nearly empty", is_sparse), ("cells out of line", rows.is_shifted):
            if count := int(((labels >= 0) & unscored).sum()):
                left_out[reason] = count
        kept = (labels >= 0) & rows.has_enough
        _check_every_class(model, labels[kept], left_out)
        cautions = list(table.raw.origin.notes)
        if ids is None and model.rules.patient_id and patient_id is None:
            cautions.append(
                f"The table has no '{model.rules.patient_id}', so each row counted as a different "
                "patient. If patients repeat, the 95% CIs are too narrow."
            )
        patients = np.arange(kept.sum()) if ids is None else pd.factorize(ids[kept])[0]
        score = scores_of(model, rows.values[kept])
        about = ids is not None, table.raw.simulated, left_out, cautions
        return cls(rows, kept, labels[kept], patients, score, *about)

    def predicted(self, model: ModelRecord) -> tuple[Floats, Calls]:
        """Risks and calls, by the model that gave `score` or by an update of it."""
        risk = np.full((len(self.kept), *self.score.shape[1:]), np.nan)
        risk[self.kept] = model.calibrator.risks(self.score)
        calls = calls_of(model, self.rows, risk)
        return risk[self.kept], calls._replace(codes=calls.codes[self.kept])

    def held_out(self, model: ModelRecord) -> HeldOut:
        return self.as_held_out(model, *self.predicted(model))

    def as_held_out(self, model: ModelRecord, risk: Floats, calls: Calls) -> HeldOut:
        call = calls.is_positive if model.positive_label else model.calibrator.calls(risk)
        return HeldOut.of(
            self.labels,
            risk,
            call,
            patients=self.patients,
            score=self.score,
            incomplete=calls.is_incomplete,
        )

    def table(self, model: ModelRecord) -> pd.DataFrame:
        return model.reader.columns.decode(self.rows.values[self.kept])

    def fingerprint(self, model: ModelRecord) -> str:
        return data_fingerprint(self.table(model), self.labels)

    @property
    def fewest(self) -> int:
        """The number of patients in the smallest class."""
        by_patient = patient_labels(self.patients, self.labels)
        return int(np.bincount(by_patient, minlength=self.labels.max() + 1).min())


def _check_every_class(model: ModelRecord, labels: Codes, left_out: dict[str, int]) -> None:
    counts = np.bincount(labels, minlength=len(model.classes))
    if not counts.all():
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise InputError(
            f"No row has {model.outcome!r} {model.classes[counts.argmin()]}"
            f"{f', after leaving out {reasons}' if reasons else ''}.",
            f"Write each outcome as in training: {', '.join(map(repr, model.classes))}."
            if REASONS[Status.UNRECOGNISED] in left_out
            else "Every class is needed, so add more rows.",
        )
