"""Who a study's patients were, and what its recipes did with them."""

import pandas as pd

from labimbalance._numeric.arrays import Flags, Ints
from labimbalance.pipeline import LabIndices
from labimbalance.stats import describe_by_outcome, missing_by_outcome
from labimbalance.study.privacy import suppressed
from labimbalance.study.record import StudyRecord
from labimbalance.study.splits import patient_codes
from labimbalance.study.table_one import one_row_each


def class_counts(study: StudyRecord) -> pd.DataFrame:
    """How many rows and patients have each outcome.

    Returns
    -------
    DataFrame
        For each class: its `rows`, its distinct `patients`, and its `share` of all rows.

    Examples
    --------
    >>> study.class_counts()
              rows  patients  share
    class
    Negative   900       828    0.9
    Positive   100        92    0.1
    """
    rows = pd.DataFrame({"class": study.cohort.labels, "patient": patient_codes(study.cohort)})
    table = rows.groupby("class")["patient"].agg(rows="size", patients="nunique")
    table.index = pd.Index(study.cohort.classes, name="class")
    return table.assign(share=table["rows"] / len(rows))


def cohort_table(study: StudyRecord) -> pd.DataFrame:
    """Each predictor in each class, with tests, from one row for each patient.

    That row is the patient's first positive one, or else their first. With more than two
    classes, it is their first in the rarest class that they have. Levels that fewer than five
    patients share are pooled, and figures that rest on fewer than five, or would give such a
    count away, are NaN.

    Returns
    -------
    DataFrame
        A row for each measurement, and for each `level` of a category, with the `test`, its
        `p_value` and Holm's `p_adjusted`. Each class has its count, its median and quartiles, or
        its share. `table_one` gives such a table formatted for a paper.

    Examples
    --------
    >>> table = study.cohort_table().set_index("column")
    >>> table.loc[["Age (years)"], ["positive_median", "negative_median", "test"]]
                 positive_median  negative_median          test
    column
    Age (years)             39.0             50.0  Mann-Whitney
    """
    shown, labels = one_row_each(study.cohort)
    classes = _rows_by_class(study, labels)
    table = describe_by_outcome(shown, classes)
    for name in classes:
        figures = [f"{name}_{figure}" for figure in ("n", "median", "q1", "q3", "share")]
        hidden = pd.Series(suppressed(table[f"{name}_n"], table["column"]))
        table[figures] = table[figures].astype(float).mask(hidden, axis=0)
    return table


def missingness(study: StudyRecord) -> pd.DataFrame:
    """Each predictor's missing values, overall and by outcome.

    Returns
    -------
    DataFrame
        For each predictor: the number `missing`, their `share` of all rows, and that share in each
        class.

    Examples
    --------
    >>> study.missingness().loc[["Age (years)", "ALT (U/L)"]].round(2)
                 missing  share  positive_share  negative_share
    Age (years)        0   0.00            0.00            0.00
    ALT (U/L)         42   0.04            0.05            0.04
    """
    return missing_by_outcome(study.cohort.predictors, _rows_by_class(study, study.cohort.labels))


def _rows_by_class(study: StudyRecord, labels: Ints) -> dict[str, Flags]:
    if study.cohort.is_multiclass:
        return {name: labels == code for code, name in enumerate(study.cohort.classes)}
    return {"positive": labels == 1, "negative": labels == 0}


def lab_indices(study: StudyRecord) -> pd.DataFrame:
    """The lab indices that this table allows, and the `columns` that each is made from.

    Only recipes with `prepare="lab_indices"` use them.

    Returns
    -------
    DataFrame
        A row for each index whose analytes were recognised.

    Examples
    --------
    >>> study.lab_indices().loc["APRI", "columns"]
    ('AST (U/L)', 'Platelets (10^9/L)')
    """
    formulas = LabIndices().fit(study.cohort.predictors).formulas_
    columns = [tuple(powers) for powers in formulas.values()]
    return pd.DataFrame({"columns": columns}, pd.Index(list(formulas), name="lab_index"))
