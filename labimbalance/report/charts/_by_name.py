"""The figures that a study can draw, by name."""

from collections.abc import Callable
from typing import Any

from labimbalance._display.plotting import Picture, new_figure
from labimbalance.errors import InputError, check_choice
from labimbalance.report._names import ColumnNames
from labimbalance.report.charts import _predictors as predictors
from labimbalance.report.charts import _recipes as recipes
from labimbalance.report.charts import _risks as risks
from labimbalance.study.record import StudyRecord

# Each drawing, and the options that it takes.
_DRAWINGS: dict[str, tuple[Callable[..., None], str]] = {
    "auc": (recipes.auc, ""),
    "roc": (recipes.roc, ""),
    "precision_recall": (recipes.precision_recall, ""),
    "curves": (recipes.both_curves, ""),
    "oversampling": (recipes.oversampling, "metric"),
    "class_roc": (recipes.class_roc, "recipe"),
    "importance": (predictors.importance, "names"),
    "regions": (predictors.decision_regions, "names"),
    "panel_sizes": (predictors.panel_sizes, ""),
    "drift": (predictors.drift, "names"),
    "calibration": (risks.calibration, "recipe"),
    "risk_distribution": (risks.risk_distribution, "recipe"),
    "decision_curve": (risks.decision_curve, "recipe prevalence"),
    "workload": (risks.workload, "recipe stated"),
    "subgroups": (risks.subgroups, "recipe names"),
    "confusion_matrix": (risks.confusion_matrix, "recipe"),
}


def draw(study: StudyRecord, kind: str, **options: Any) -> Picture:
    check_choice("kind", kind, _DRAWINGS)
    drawing, taken = _DRAWINGS[kind]
    given = {name: value for name, value in options.items() if value is not None}
    if unused := sorted(given.keys() - set(taken.split())):
        raise InputError(f"The {kind!r} plot takes no {unused[0]}.", "Leave it out.")
    if "names" in taken.split():
        given.setdefault("names", ColumnNames(study.cohort))
    with new_figure() as figure:
        drawing(study, figure, **given)
    return figure


def draw_for_report(study: StudyRecord, kind: str, **options: Any) -> Picture:
    """With those of the report's `options` that this figure takes."""
    taken = _DRAWINGS[kind][1].split()
    return draw(study, kind, **{name: options[name] for name in taken if name in options})
