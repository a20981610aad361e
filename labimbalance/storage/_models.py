"""Saving and loading a final model."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from labimbalance._core.records import recast
from labimbalance.errors import InputError, arg
from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.pipeline.completeness import Completeness
from labimbalance.pipeline.operating import OperatingPoints
from labimbalance.scoring import ModelRecord, Provenance, Update, patient_rows_held, scores_of
from labimbalance.stats import ColumnSummary, RiskCurve
from labimbalance.storage import _foreign
from labimbalance.storage._archive import Reader, Writer, opened, require
from labimbalance.storage._codec import Codec, record
from labimbalance.storage._fitted import FITTED_FORMS
from labimbalance.storage._formulas import FORMULA_FORM
from labimbalance.storage._pivots import PIVOT_FORMS
from labimbalance.tables import Schema
from labimbalance.tables.cohort.outcome import OutcomeRule
from labimbalance.tables.cohort.reading_rules import ReadingRules
from labimbalance.tables.rules.rule import ColumnRule

#: What both models and studies hold.
SHARED_FORMS = (
    record(
        "reading_rules",
        ReadingRules,
        "columns outcome patient_id headings censored decimal missing schema encoding identifiers "
        "undetected pivot",
    ),
    record(
        "column_rule",
        ColumnRule,
        "name heading kind gaps levels ordered stated_order flag decimal marks unit written_unit "
        "cell_units missing_codes limits typical percentiles aliases",
    ),
    record("outcome_rule", OutcomeRule, "name cut_off unit labels"),
    record("schema", Schema, "descriptor with_notation"),
    record("calibrator", Calibrator, "curves class_shares cutoff equivocal_from operating"),
    record(
        "operating_points",
        OperatingPoints,
        "cutoffs lowest cases controls flagged withheld is_corrected",
    ),
    record("completeness", Completeness, "allowances required"),
    record("risk_curve", RiskCurve, "intercept slope"),
    record("cutoff_rule", CutoffRule, "rule value"),
    FORMULA_FORM,
    *PIVOT_FORMS,
)


class _ModelCodec(Codec):
    def encode_other(self, value: Any, parts: Writer) -> Any:
        return {"skops": [type(value).__name__, parts.add(_foreign.dump(value), "skops")]}

    def decode_other(self, tag: str, content: Any, parts: Reader) -> Any:
        if tag != "skops":
            return super().decode_other(tag, content, parts)
        return _foreign.load(content[0], parts.part(content[1]))


CODEC = _ModelCodec(
    (
        *SHARED_FORMS,
        *FITTED_FORMS,
        record(
            "model",
            ModelRecord,
            "recipe classes columns settings cutoff_rule equivocal_rule held_out provenance rules "
            "reference scorer=pipeline calibrator takes_gaps derived completeness",
        ),
        record(
            "provenance",
            Provenance,
            "rows class_counts simulated splits seed day versions cautions data_fingerprint "
            "practice updates",
        ),
        record(
            "update",
            Update,
            "change parent day tested_in data_fingerprint class_counts cautions is_recalibration",
        ),
        record(
            "column_summary",
            ColumnSummary,
            "patients missing shares percentiles centre centre_sd spread",
        ),
    )
)


def check_rules(rules: ReadingRules) -> None:
    if callable(rules.censored):
        raise InputError(
            "The table was read with a function as its censored rule, and a saved file holds no "
            "code.",
            f"Read it with {arg('censored', 'limit')}, 'half' or 'sqrt2'.",
        )


def _typical_score(model: ModelRecord) -> np.ndarray:
    row = [rule.typical for rule in model.reader.rules]
    return scores_of(model, np.array([row], np.float64))


def save_model(model: ModelRecord, path: str | os.PathLike[str], keep_patient_rows: bool) -> Path:
    """See `FinalModel.save`."""
    check_rules(model.rules)
    if not keep_patient_rows and (holders := patient_rows_held(model.pipeline)):
        raise InputError(
            f"The file would hold patients' rows, in the model's {' and '.join(holders)}.",
            f"Choose another recipe, or allow that with {arg('keep_patient_rows', True)} and store "
            "the file as patient data.",
        )
    parts = Writer()
    content = {"model": recast(model, ModelRecord), "typical_score": _typical_score(model)}
    return parts.write(path, "model", {k: CODEC.encode(v, parts) for k, v in content.items()})


def open_model(path: str | os.PathLike[str]) -> ModelRecord:
    with opened(path, "model") as parts:
        model, expected = (
            CODEC.decode(parts.document[k], parts) for k in ("model", "typical_score")
        )
        require(type(model) is ModelRecord, "it holds no model")
        if not np.allclose(_typical_score(model), expected, rtol=1e-6, atol=1e-6):
            raise InputError(
                f"'{Path(path).name}' no longer gives the score that it gave when it was saved.",
                f"Fit it again, or install the versions that made it: {model.provenance.versions}.",
            )
        return model
