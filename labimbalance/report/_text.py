"""A study's finding for a terminal."""

import textwrap

import pandas as pd

from labimbalance._display.pages import percent, whole
from labimbalance.errors import counted
from labimbalance.report._cautions import cautions
from labimbalance.report._finding import find
from labimbalance.report._names import METRIC_NAMES, count_text, metric_text, quoted, with_ci
from labimbalance.report._subject import Subject
from labimbalance.study import analysis
from labimbalance.study.record import StudyRecord

SIMULATED = "Simulated data: these are not real patients, and the findings describe no real assay."
_WIDTH = 100


def cohort_line(subject: Subject) -> str:
    cohort = subject.study.cohort
    if cohort.is_multiclass:
        outcome = f" in {len(cohort.classes)} classes of {subject.names.outcome}"
    else:
        cases, share = count_text(cohort.is_positive.sum()), percent(cohort.is_positive.mean(), 1)
        outcome = f", with {cases} cases ({share}) of {subject.names.case}"
    return (
        f"{whole(len(cohort.labels))} rows{outcome}; "
        f"{counted(cohort.predictors.shape[1], 'predictor')}; {subject.study.protocol.splits}."
    )


def _in_words(figures: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    rows = figures.to_dict("records")
    columns = {
        f"{prefix}AUC (95% CI)": [
            "failed" if pd.isna(row["auc"]) else with_ci(row, "auc") for row in rows
        ]
    }
    for metric in ("sensitivity", "specificity", "precision"):
        columns[METRIC_NAMES[metric]] = [metric_text(row[metric], metric) for row in rows]
    return pd.DataFrame(columns, index=figures.index.tolist())


def brief_table(study: StudyRecord) -> pd.DataFrame:
    return _in_words(analysis.summary(study), "Macro " * study.cohort.is_multiclass)


def class_table(subject: Subject) -> pd.DataFrame:
    """A multiclass study's classes, with the model's figures if it beats chance."""
    study = subject.study
    if not study.cohort.is_multiclass:
        return pd.DataFrame()
    rows = analysis.class_counts(study)["rows"].map(count_text).rename_axis(None).to_frame("Rows")
    if not subject.has_signal:
        return rows
    return rows.join(_in_words(analysis.per_class(study, subject.name)))


def which_model(subject: Subject) -> str:
    """For the analyst, who must save the model that the director signs for."""
    if not subject.has_signal:
        return ""
    words = (
        f"By default the report signs for {quoted(subject.name)}, and --save-model saves it. In "
        'Python it is study.final_model("recommended").'
    )
    if (best := analysis.best_recipe(subject.study)) != subject.name:
        words += f" With no name, final_model() gives {quoted(best)}, which has the highest AUC."
    if not subject.study.cohort.is_multiclass:
        words += " A final model sets its own cut-off, so its calls' figures can differ from these."
    return words


def as_text(study: StudyRecord) -> str:
    subject = Subject(study)
    finding = find(subject)
    opening = [SIMULATED] * study.cohort.simulated + [cohort_line(subject)]
    prose = [*opening, finding.headline, *finding.paragraphs]
    prose += [f"Caution: {caution}" for caution in cautions(subject)]
    filled = [textwrap.fill(paragraph, _WIDTH) for paragraph in prose]
    tables = [x.to_string() for x in (brief_table(study), class_table(subject)) if not x.empty]
    advice = textwrap.fill(which_model(subject), _WIDTH, break_on_hyphens=False)
    return "\n\n".join(filter(None, [*filled, *tables, advice]))
