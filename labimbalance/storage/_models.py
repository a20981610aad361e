"""Saving and loading a final model."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from labimbalance.errors import InputError
from labimbalance.scoring import FinalModel
from labimbalance.scoring._model import Provenance
from labimbalance.scoring._scorer import Scorer
from labimbalance.stats import ColumnSummary, RiskCurve
from labimbalance.storage import _foreign
from labimbalance.storage._archive import Reader, Writer, opened, require
from labimbalance.storage._codec import Codec, Form, record
from labimbalance.storage._fitted import FITTED_FORMS
from labimbalance.study._calibrator import Calibrator
from labimbalance.study._cutoffs import CutoffRule
from labimbalance.tables import Schema
from labimbalance.tables._rules import ColumnRule, OutcomeRule, ReadingRules

#: What both models and studies hold.
SHARED_FORMS = (
    record("reading_rules", ReadingRules),
    record("column_rule", ColumnRule),
    record("outcome_rule", OutcomeRule),
    Form("schema", Schema, lambda schema: {"descriptor": schema.descriptor}, Schema),
    record("calibrator", Calibrator),
    record("risk_curve", RiskCurve),
    record("cutoff_rule", CutoffRule),
)


class _ModelCodec(Codec):
    def encode_other(self, value: Any, parts: Writer) -> Any:
        return {"skops": [type(value).__name__, parts.add(_foreign.dump(value), "skops")]}

    def decode_other(self, tag: str, content: Any, parts: Reader) -> Any:
        if tag != "skops":
            return super().decode_other(tag, content, parts)
        return _foreign.load(content[0], parts.part(content[1]))


_CODEC = _ModelCodec(
    (
        *SHARED_FORMS,
        *FITTED_FORMS,
        record("model", FinalModel),
        record("provenance", Provenance),
        record("scorer", Scorer),
        record("column_summary", ColumnSummary),
    )
)


def check_rules(rules: ReadingRules) -> None:
    if callable(rules.censored):
        raise InputError(
            "The table was read with a function as its censored rule, and a saved file holds no "
            "code. Read it with censored='limit', 'half' or 'sqrt2'."
        )


def _typical_score(model: FinalModel) -> np.ndarray:
    row = [rule.typical for rule in model.rules.columns if rule.name in model.columns]
    return model._scores(np.array([row], np.float64))


def save_model(model: FinalModel, path: str | os.PathLike[str]) -> Path:
    """See `FinalModel.save`."""
    check_rules(model.rules)
    parts = Writer()
    content = {"model": model, "typical_score": _typical_score(model)}
    return parts.write(path, "model", {k: _CODEC.encode(v, parts) for k, v in content.items()})


def load_model(path: str | os.PathLike[str]) -> FinalModel:
    """Open a model that `FinalModel.save` wrote. No code from the file is run.

    Raises
    ------
    InputError
        If the file is damaged, is not a model, or comes from a newer release; or if the model no
        longer gives a typical patient the score that it gave when it was saved.
    """
    with opened(path, "model") as parts:
        model, expected = (
            _CODEC.decode(parts.document[k], parts) for k in ("model", "typical_score")
        )
        require(type(model) is FinalModel, "it holds no model")
        if not np.allclose(_typical_score(model), expected, rtol=1e-6, atol=1e-6):
            raise InputError(
                f"'{Path(path).name}' no longer gives the score that it gave when it was saved. "
                f"Fit it again, or install the versions that made it: {model.provenance.versions}."
            )
        return model
