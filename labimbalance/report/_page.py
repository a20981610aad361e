"""Gathering a study's tables and figures into the report."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from markupsafe import Markup

from labimbalance._core.files import check_writable, write_atomically
from labimbalance._core.fingerprint import data_fingerprint
from labimbalance._core.progress import log
from labimbalance._display.frames import frame_as_html
from labimbalance._display.pages import render
from labimbalance._display.word import word_file
from labimbalance.errors import InputError, check_choice
from labimbalance.report import _names as names
from labimbalance.report import _tripod as tripod
from labimbalance.report._against_practice import comparison_rows
from labimbalance.report._balancing import balancing_answer, effect_on_risks
from labimbalance.report._cautions import cautions, page_cautions
from labimbalance.report._criteria import Criteria, Criterion, read_criteria
from labimbalance.report._drawing import drawing
from labimbalance.report._finding import find
from labimbalance.report._formats import is_word_file
from labimbalance.report._names import METRIC_NAMES
from labimbalance.report._subject import Subject, simpler_models
from labimbalance.report._summary import summary_pages, summary_words
from labimbalance.report._text import SIMULATED, brief_table, class_table, cohort_line, which_model
from labimbalance.report._tripod import About, read_about
from labimbalance.scoring import ModelRecord
from labimbalance.stats import Anova
from labimbalance.study import analysis
from labimbalance.study.analysis import FEWEST_CASES, PANEL_TOLERANCE, Shares, as_shares
from labimbalance.study.privacy import is_small, suppressed
from labimbalance.study.protocol import software_versions
from labimbalance.study.record import StudyRecord
from labimbalance.study.table_one import characteristics, one_row_each

Detail = Literal["full", "summary"]

_PACKAGE = "labimbalance.report"
_ANOVA_METRICS = ("auc", "sensitivity", "precision", "f1")  # The AUC, then the paper's three.


@dataclass(frozen=True)
class ReportRequest:
    """What a report is asked to be, checked before any model is fitted for it."""

    path: Path
    is_word: bool
    title: str | None
    prevalences: list[float]
    detail: Detail
    about: dict[str, str]
    labels: dict[str, str]
    criteria: list[Criterion]

    @classmethod
    def read(
        cls,
        path: str | os.PathLike[str],
        title: str | None = None,
        prevalence: Shares | None = None,
        detail: Detail = "full",
        about: About | None = None,
        criteria: Criteria | None = None,
    ) -> "ReportRequest":
        target = check_writable(path)
        check_choice("detail", detail, ("full", "summary"))
        asked = [] if prevalence is None else as_shares("prevalence", prevalence).tolist()
        stated = *read_about(about), read_criteria(criteria)
        return cls(target, is_word_file(target), title, asked, detail, *stated)


def write_study_report(
    study: StudyRecord, request: ReportRequest, model: ModelRecord | None, fingerprint: str | None
) -> Path:
    """`model` is the one that the report is about, fitted on all rows; None with no signal."""
    if request.prevalences:
        analysis.need_two_classes(study)
    log.info("Writing the report")
    subject, cohort = Subject(study, model, fingerprint, request.labels), study.cohort
    is_word, is_full = request.is_word, request.detail == "full"

    @cache
    def figure(kind: str) -> str:
        picture = drawing().draw_for_report(
            subject.as_used, kind, recipe=subject.name, names=subject.names, stated=subject.figures
        )
        return str(picture.as_data_url("png" if is_word else "svg"))

    data = data_fingerprint(cohort.predictors, cohort.labels)
    footer = f"Data {data}" + f" · Model {fingerprint}" * bool(fingerprint)
    figures = subject.figures if subject.has_signal else {}
    context = _opening(subject) | summary_words(subject)
    context |= {
        "title": request.title or f"Do routine results predict {subject.names.outcome}?",
        "about": request.about,
        "verdicts": [criterion.judge(figures) for criterion in request.criteria],
        "all_cautions": page_cautions(subject, request.about),
        "comparisons": comparison_rows(subject) if subject.has_signal else [],
        "data_fingerprint": data,
        "footer": footer,
        "version": software_versions()["labimbalance"],
        "elsewhere": "the appendix" if is_full else "the full report",
        "figure": figure,
        "summary": analysis.summary(study),
        "counts": analysis.class_counts(study),
        "limits": {
            "cases": FEWEST_CASES,
            "curves": drawing().MOST_CURVES,
            "panel": PANEL_TOLERANCE,
        },
        "metric_names": METRIC_NAMES,
        **{
            name: getattr(names, name)
            for name in ("count_text", "metric_text", "with_ci", "quoted", "listed")
        },
    }
    pages = summary_pages(context)
    appendix = _appendix(subject, request) if is_full else {"sections": {}}
    page = render(_PACKAGE, "report.html", **context, **appendix, pages=pages)
    return write_atomically(request.path, word_file(page, footer) if is_word else page.encode())


def as_notebook_html(study: StudyRecord) -> str:
    subject = Subject(study)
    tables = {"Model": brief_table(study), "Class": class_table(subject)}
    parts = {"tables": tables, "cautions": cautions(subject), "which_model": which_model(subject)}
    return render(_PACKAGE, "notebook.html", **_opening(subject), **parts)


def _opening(subject: Subject) -> dict[str, Any]:
    study = subject.study
    return {
        "study": study,
        "subject": subject,
        "analysis": analysis,
        "names": subject.names,
        "cohort": study.cohort,
        "finding": find(subject),
        "cohort_line": cohort_line(subject),
        "simulated": SIMULATED if study.cohort.simulated else None,
    }


def _appendix(subject: Subject, request: ReportRequest) -> dict[str, Any]:
    study, cohort = subject.study, subject.study.cohort
    anovas = _anovas(study)
    sections = _sections(subject, bool(anovas))
    return {
        "sections": {template.partition("/")[2]: title for template, title in sections.items()},
        "templates": list(sections),
        "best_name": analysis.best_recipe(study),
        "simpler": simpler_models(study),
        "attempt": _attempt,
        "table_one": lambda: _table_one(subject),
        "n_patients": None if cohort.patients is None else len(set(cohort.patients)),
        "class_names": cohort.classes if cohort.is_multiclass else ("positive", "negative"),
        "prevalence": analysis.held_out(study, None).prevalence if study.completed else None,
        "asked_prevalences": request.prevalences,
        "anovas": anovas,
        "contrast_names": _contrast_names,
        "balancing_answer": balancing_answer,
        "effect_on_risks": effect_on_risks,
        "methods": {name: text for recipe in study.recipes for name, text in recipe.explanations()},
        "sampled_donors": [
            n for n, fits in study.completed.items() if any(f.sampled_donors for f in fits)
        ],
        "approximated": [
            n for n, fits in study.completed.items() if any(f.approximate for f in fits)
        ],
        "total_text": names.total_text,
        "tripod": tripod,
        "is_small": is_small,
        "suppressed": suppressed,
    }


def _sections(subject: Subject, has_anova: bool) -> dict[str, str]:
    """The title of each section that this study has, by its template. Noise gets no advice."""
    study, useful, simpler = subject.study, subject.has_signal, simpler_models(subject.study)
    protocol, two = study.protocol, not study.cohort.is_multiclass
    sections = [
        ("sections/finding", "The finding in full", True),
        ("model/model", "The model", useful and subject.model is not None),
        (
            "model/comparison",
            "Against current practice",
            useful and two and len(subject.comparisons),
        ),
        ("model/simplicity", "Simpler models", useful and simpler is not None and len(simpler) > 1),
        ("model/practice", "In practice", useful and two),
        ("model/risks", "Calibration", useful and two and protocol.calibrated),
        ("model/classes", "Classes", useful and not two),
        ("model/subgroups", "Subgroups", useful and two),
        ("model/imprecision", "Assay imprecision", useful and protocol.calibrated),
        ("sections/recipes", "All the models", True),
        ("sections/balancing", "Did balancing help?", useful),
        ("sections/anova", "Balancing and selection", useful and has_anova),
        ("sections/drift", "Drift", protocol.split_by is not None),
        ("sections/panel", "Smallest panel", useful and protocol.calibrated),
        ("sections/predictors", "Which predictors matter", True),
        ("sections/size", "Sample size", two),
        ("sections/data", "Data", True),
        ("sections/cohort", "Patients' characteristics", True),
        ("sections/missing", "Missing values", True),
        ("sections/methods", "Methods", True),
        ("sections/tripod", "TRIPOD+AI checklist", True),
    ]
    return {template: title for template, title, is_shown in sections if is_shown}


def _table_one(subject: Subject) -> Markup:
    cohort = subject.study.cohort
    groups = cohort.classes if cohort.is_multiclass else ("Non-cases", "Cases")
    titles = {name: subject.names(name) for name in cohort.predictors}
    table = characteristics(*one_row_each(cohort), groups, titles)
    return Markup(frame_as_html(table.reset_index(allow_duplicates=True), 2, table.attrs["note"]))


def _attempt(table: Callable[..., Any], *arguments: Any) -> tuple[Any, str | None]:
    """An analysis's table, or the reason that this study has none."""
    try:
        return table(*arguments), None
    except InputError as error:
        return None, str(error)


def _anovas(study: StudyRecord) -> dict[str, Anova]:
    tried = {METRIC_NAMES[m]: _attempt(analysis.anova, study, m) for m in _ANOVA_METRICS}
    return {name: anova for name, (anova, _) in tried.items() if anova}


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
