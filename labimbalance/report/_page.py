"""Gathering a study's tables and figures into the report."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from labimbalance._files import check_writable, write_atomically
from labimbalance._pages import render
from labimbalance.errors import InputError
from labimbalance.report._figures import draw
from labimbalance.report._finding import find
from labimbalance.report._text import SIMULATED, brief_table, cohort_line
from labimbalance.stats import Anova
from labimbalance.study import Study

# The AUC, then the paper's three measures.
_ANOVA_METRICS = {"auc": "AUC", "sensitivity": "Sensitivity", "precision": "Precision", "f1": "F1"}


def write_report(study: Study, path: str | os.PathLike[str], title: str | None = None) -> Path:
    check_writable(path)
    cohort = study.cohort
    kinds = ["auc", "curves"] * bool(study.completed) + ["importance"]
    kinds += ["regions"] * (study.overview.regions is not None)
    anovas, why_no_anova = _anovas(study)
    page = render(
        "labimbalance.report",
        "report.html",
        **_opening(study),
        title=title or f"Do routine results predict {cohort.outcome}?",
        n_patients=None if cohort.patients is None else len(np.unique(cohort.patients)),
        figures={kind: draw(study, kind).as_data_url() for kind in kinds},
        comparisons=study.compare().query("recipe == @study.best"),
        trained_on=study.balancing(),
        cohort_table=study.cohort_table(),
        gaps=study.missingness().query("missing > 0").sort_values("missing", ascending=False),
        anovas=anovas,
        contrast_names=_contrast_names,
        why_no_anova=why_no_anova,
        methods={name: text for recipe in study.recipes for name, text in recipe.explanations()},
    )
    return write_atomically(path, page.encode())


def as_notebook_html(study: Study) -> str:
    opening = _opening(study)
    table = brief_table(opening["summary"])
    return render("labimbalance.report", "notebook.html", **opening, table=table)


def _opening(study: Study) -> dict[str, Any]:
    summary = study.summary()
    return {
        "study": study,
        "cohort": study.cohort,
        "summary": summary,
        "finding": find(study, summary),
        "cohort_line": cohort_line(study),
        "simulated": SIMULATED if study.cohort.simulated else None,
    }


def _anovas(study: Study) -> tuple[dict[str, Anova], str | None]:
    anovas, reason = {}, None
    for metric, label in _ANOVA_METRICS.items():
        try:
            anovas[label] = study.anova(metric)
        except InputError as error:
            reason = reason or str(error)
    return anovas, reason


def _contrast_names(anova: Anova) -> dict[int, str]:
    """Words for the contrasts that the paper reports: those that change one thing at a time."""
    names = {}
    for position, term, level, other in anova.contrasts[["term", "level", "other"]].itertuples():
        if not isinstance(level, tuple):
            names[position] = f"{term}: {level} − {other}"
        elif level[0] == other[0]:
            held = "no balancing" if level[0] == "none" else level[0]
            names[position] = f"with {held}: {level[1]} − {other[1]}"
        elif level[1] == other[1]:
            held = "no selection" if level[1] == "none" else level[1]
            names[position] = f"with {held}: {level[0]} − {other[0]}"
    return names
