"""The two pages that are signed. What does not fit on them is named, and left to the appendix."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from markupsafe import Markup

from labimbalance._display.pages import percent, render, significant, whole
from labimbalance._display.paper import fits_one_page, shortened
from labimbalance.report._names import CI, count_text, cutoff_text, listed, total_text, with_ci
from labimbalance.report._subject import Subject
from labimbalance.study import analysis
from labimbalance.study.privacy import is_small
from labimbalance.study.splits import patient_codes
from labimbalance.study.table_one import one_row_each
from labimbalance.tables import find_analytes


@dataclass(frozen=True)
class Room:
    """How much of each thing a page shows."""

    text: int  # Letters of a lab's answer, or of a caution.
    name: int  # Letters of a name or a formula.
    items: int  # Rows of a table, or cautions.
    has_extras: bool = True  # Figures, and what the appendix explains again.


_FEW_PREDICTORS = 8  # More are listed without their units.
_ROOMS = {
    "first": [
        *(Room(text, 90, items) for text, items in ((2000, 12), (800, 8), (800, 6), (800, 4))),
        *(Room(800, 90, items, False) for items in (12, 8, 6, 4)),
        *(Room(text, 60, items, False) for text, items in ((400, 6), (400, 4), (300, 3))),
        *(Room(text, 35, items, False) for text, items in ((200, 3), (200, 2), (100, 1), (40, 1))),
    ],
    "second": [
        Room(2000, 90, 99),
        Room(2000, 90, 99, False),
        *(Room(400, 60, items, False) for items in (16, 13, 11, 9, 7, 6, 5, 4, 3)),
        *(Room(200, 35, items, False) for items in (3, 2, 1)),
    ],
}


def summary_pages(context: dict[str, Any]) -> list[Markup]:
    return [_fitted(page, context) for page in _ROOMS]


def _fitted(page: str, context: dict[str, Any]) -> Markup:
    for room in _ROOMS[page]:
        cut: list[str] = []
        markup = render(
            "labimbalance.report",
            f"summary/{page}.html",
            **context,
            room=room,
            cut=cut,
            short=_noting(cut),
        )
        if fits_one_page(markup):
            break
    return Markup(markup)


def _noting(cut: list[str]) -> Callable[[object, int], str]:
    def short(text: object, letters: int) -> str:
        if (shown := shortened(str(text), letters)) != str(text):
            cut.append(shown)
        return shown

    return short


def summary_words(subject: Subject) -> dict[str, Any]:
    columns = subject.model.columns if subject.model else ()
    return {
        "patients": _patients(subject),
        "validation": _validation(subject),
        "predictors": list(
            map(subject.names if len(columns) <= _FEW_PREDICTORS else subject.names.bare, columns)
        ),
        "calls": _calls(subject),
        "in_full": _in_full(subject),
        "calibration": _calibration(subject),
    }


def _patients(subject: Subject) -> str:
    cohort = subject.study.cohort
    n_rows, n_patients = len(cohort.labels), patient_codes(cohort).max() + 1
    sentences = [
        f"{whole(n_patients)} patients"
        + f", with {whole(n_rows)} sets of results (rows)" * bool(n_patients < n_rows)
        + ", taking each row as a different patient" * (cohort.patients is None)
        + "."
    ]
    table, known = one_row_each(cohort)[0], find_analytes(cohort.predictors.columns)
    if "age" in known and (age := table[known["age"]]).dtype.kind == "f" and age.min() >= 0:
        median, low, high = map(significant, age.quantile([0.5, 0.25, 0.75]))
        unit = subject.names(age.name).partition(", ")[2]
        sentences.append(f"Median age {median} {unit}".strip() + f" (quartiles {low} to {high}).")
    if "sex" in known and not is_small(counts := table[known["sex"]].value_counts()).any():
        level = counts.idxmax()
        level = f"coded {level:g}" if isinstance(level, float) else shortened(str(level), 20)
        name = shortened(subject.names.bare(known["sex"]), 40)
        sentences.append(f"{name}: {percent(counts.max() / counts.sum())} {level}.")
    if lost := cohort.rows_read - n_rows:
        why = "; ".join(cohort.rows_left_out)
        sentences.append(f"Rows left out: {total_text(lost, cohort)} ({why}).")
    return " ".join(sentences)


def _validation(subject: Subject) -> str:
    study = subject.study
    design = shortened(subject.names.in_formula(study.protocol.splits), 120)
    if study.protocol.split_by is not None:
        kind = "Temporal validation" if len(study.splits) == 1 else "Cross-validation by site"
    else:
        kind = "Hold-out validation" if len(study.splits) == 1 else "Cross-validation"
    words = f"{kind}: {design}. Each figure comes from patients held out from training"
    if subject.name and not study.cohort.is_multiclass:
        held = analysis.held_out(study, subject.name)
        if (n_rows := round(held.weight.sum())) < len(study.cohort.labels):
            words += f" ({whole(n_rows)} rows, {count_text(held.count(held.is_positive))} cases)"
    return f"{words}."


def _calls(subject: Subject) -> str | None:
    """How the final model turns a risk into a call."""
    if (model := subject.model) is None:
        return None
    if model.cutoff is None:
        return (
            "With three or more classes there is none: the call is the class whose risk has risen "
            "most above its prevalence."
        )
    words = (
        f"Positive at a risk of {cutoff_text(model.cutoff)} or more, set for {model.cutoff_rule}."
    )
    if model.equivocal_from is not None and model.equivocal_from < model.cutoff:
        words += (
            f" Equivocal from {cutoff_text(model.equivocal_from)}, which counts here as not "
            "positive."
        )
    if required := subject.names.each(model.required):
        words += f" There is no call without {shortened(listed(required, most=4), 100)}."
    return words


def _in_full(subject: Subject) -> str | None:
    """An equation or a points score, as it prints itself, but with the report's names."""
    if subject.model is None or (own := subject.model.readable) is None:
        return None
    shown = copy(own)
    shown.sums_ = tuple(
        replace(each, terms=tuple(replace(t, column=subject.names(t.column)) for t in each.terms))
        for each in own.sums_
    )
    if len(shown.classes_) == 2:
        shown.classes_ = np.array(["not being a case", "being a case"])
    return str(shown)


def _calibration(subject: Subject) -> str:
    figures, found, faults = subject.figures, [], []
    if "calibration_slope" not in figures:
        return "Not assessed: this study did not turn scores into risks."
    for metric, name, if_under, if_over in (
        ("observed_over_expected", "observed over expected cases", "too high", "too low"),
        ("calibration_slope", "calibration slope", "too extreme", "too cautious"),
    ):
        if not math.isnan(figures[f"{metric}_low"]):
            found.append(f"{name} {with_ci(figures, metric, label=CI)}")
            faults += [if_under] * int(figures[f"{metric}_high"] < 1)
            faults += [if_over] * int(figures[f"{metric}_low"] > 1)
    if not found:
        return "It could not be estimated."
    verdict = f"The risks are {listed(faults)}" if faults else "There is no clear miscalibration"
    return f"{verdict}: {'; '.join(found)}. The ideal is 1."
