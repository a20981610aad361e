"""A study's finding for a terminal."""

import textwrap

import pandas as pd

from labimbalance._pages import fixed, percent, whole
from labimbalance.report._finding import find
from labimbalance.study import Study

SIMULATED = "Simulated data: these are not real patients, and the findings describe no real assay."
_WIDTH = 100


def cohort_line(study: Study) -> str:
    cohort = study.cohort
    return (
        f"{whole(len(cohort.is_positive))} rows, of which {whole(cohort.is_positive.sum())} "
        f"({percent(cohort.is_positive.mean(), 1)}) have {cohort.outcome} {cohort.positive_label}; "
        f"{cohort.predictors.shape[1]} predictors; {study.protocol.splits}."
    )


def brief_table(summary: pd.DataFrame) -> pd.DataFrame:
    spans = zip(summary["auc"], summary["auc_low"], summary["auc_high"], strict=True)
    columns = {
        "AUC (95% interval)": [
            "failed" if pd.isna(auc) else f"{fixed(auc, 3)} ({fixed(low, 3)}-{fixed(high, 3)})"
            for auc, low, high in spans
        ]
    }
    for metric in ("sensitivity", "specificity", "precision"):
        columns[metric.capitalize()] = [percent(value, 1) for value in summary[metric]]
    return pd.DataFrame(columns, index=summary.index.tolist())


def as_text(study: Study) -> str:
    summary = study.summary()
    finding = find(study, summary)
    cautions = [f"Caution: {caution}" for caution in (*finding.cautions, *study.cohort.cautions)]
    opening = [SIMULATED] * study.cohort.simulated + [cohort_line(study)]
    prose = [*opening, " ".join([finding.headline, *finding.paragraphs]), *cautions]
    filled = [textwrap.fill(paragraph, _WIDTH) for paragraph in prose]
    return "\n\n".join([*filled, brief_table(summary).to_string()])
