"""Which models go to which kind of file."""

import os
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from labimbalance._core.files import check_writable, write_atomically
from labimbalance.errors import InputError, arg, check_choice
from labimbalance.export.cases import verification_cases
from labimbalance.export.description import Description, describe
from labimbalance.export.description.expressions import Unsupported, parts_of
from labimbalance.export.writers.notation import Export
from labimbalance.export.writers.r import write_r
from labimbalance.export.writers.sheet import write_sheet
from labimbalance.export.writers.sql import DIALECTS, write_sql
from labimbalance.scoring import ModelRecord, patient_rows_held


class _Target(NamedTuple):
    suffix: str
    title: str
    kinds: tuple[str, ...]


_READABLE = ("the equation", "the points score")
_IN_SQL = (
    *_READABLE,
    "logistic regression",
    "spline logistic regression",
    "a single tree",
    "boosting",
)
_IN_R = (*_IN_SQL, "a forest", "AdaBoost", "an SVM", "multiple downsizing")
_TARGETS = (
    _Target(".sql", "SQL", (*_IN_SQL, "a blend")),
    _Target(".R", "R", (*_IN_R, "a blend")),
    _Target(".xlsx", "An Excel calculator", (*_READABLE, "logistic regression")),
    _Target(".html", "A build sheet", (*_READABLE, "a single tree")),
)


def check_file_of(path: Path) -> Path:
    """Where the verification of an SQL export goes."""
    return path.with_suffix(f".check{path.suffix}")


def export_model(
    model: ModelRecord, path: str | os.PathLike[str], dialect: str | None, fingerprint: str
) -> Path:
    """See `FinalModel.export`."""
    file = check_writable(path)
    target = next((x for x in _TARGETS if x.suffix.lower() == file.suffix.lower()), None)
    if target is None:
        raise InputError(
            f"'{file.name}' does not say what to export.",
            f"End its name with {_either([x.suffix for x in _TARGETS])}.",
        )
    if dialect is not None:
        check_choice("dialect", dialect, DIALECTS)
        if target.suffix != ".sql":
            raise InputError(f"{arg('dialect')} is only for a .sql file.", "Leave it out.")
    described = _described(model, target)
    export = Export(described, verification_cases(described), fingerprint)
    if target.suffix == ".sql":
        content, check = write_sql(export, dialect or "sqlite")
        write_atomically(check_file_of(file), check)
    elif target.suffix == ".xlsx":  # openpyxl is slow to import.
        content = import_module("labimbalance.export.writers.excel").write_excel(export)
    else:
        content = write_r(export) if target.suffix == ".R" else write_sheet(export)
    return write_atomically(file, content)


def _described(model: ModelRecord, target: _Target) -> Description:
    if len(model.classes) > 2:
        raise InputError(
            f"An export gives one risk, and this model has {len(model.classes)} classes.",
            f"Run the study with {arg('positive', ...)}, for one class against the rest.",
        )
    would_do = f"{target.title} can hold {_either(target.kinds)}"
    if holders := patient_rows_held(model.pipeline):
        raise InputError(
            f"An export never holds patients' rows, and the recipe {model.recipe!r} keeps some in "
            f"its {' and '.join(holders)}.",
            f"Choose one that keeps none. {would_do}, with median or mean imputation.",
        )
    try:
        described = describe(model)
    except Unsupported as error:
        raise InputError(
            f"The recipe {model.recipe!r} cannot be exported, because of its step {error}.",
            f"{would_do}, with median or mean imputation.",
        ) from None
    refused = [kind for kind in described.kinds if kind not in target.kinds]
    parts = (part for step in described.steps for part in parts_of(step))
    if target.suffix == ".html" and any(part.op == "curve" for part in parts):
        refused.append("normal scores")
    if refused:
        others = [x.suffix for x in _TARGETS if x != target and {*described.kinds} <= {*x.kinds}]
        raise InputError(
            f"{would_do}, but the recipe {model.recipe!r} uses {' and '.join(refused)}.",
            f"Make the final model from one of those, or export this one to {_either(others)}.",
        )
    return described


def _either(choices: list[str] | tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(choices[:-1]), choices[-1])))
