"""From a table and an outcome to the rows and predictors that a study may use."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._core.labels import level_key
from labimbalance.errors import InputError, arg, counted, listed
from labimbalance.tables.cells.headings import find_name, tidy_name
from labimbalance.tables.cohort import screening
from labimbalance.tables.cohort._copies import copied_rows
from labimbalance.tables.cohort._giveaways import find_giveaways
from labimbalance.tables.cohort._id_shapes import (
    IDENTIFIER,
    ROW_NUMBER,
    may_be_numbering,
    numbering,
)
from labimbalance.tables.cohort._patients import Links, describe_links, link_patients
from labimbalance.tables.cohort.outcome import REASONS, Label, Outcome, Status, read_outcome
from labimbalance.tables.cohort.reading_rules import ReadingRules, described
from labimbalance.tables.reader import TableLike, read_table
from labimbalance.tables.rules.apply import read_levels
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.logged import as_levels
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.table import LabTable

_WITHHELD = "from the outcome table, and not named as a predictor"


@dataclass(frozen=True, eq=False)
class Cohort:
    """The rows and columns of a study, and an account of all that was left out.

    `prepare_cohort` gives one, and a study has its own as `study.cohort`.

    Attributes
    ----------
    predictors : pandas.DataFrame
        float64 columns with NaN for missing values, and categoricals (ordered for graded results).
    labels : numpy.ndarray of int
        Each row's position in `classes`.
    classes : tuple of str
        The negative label and then the positive; or three or more classes, in order.
    patients : numpy.ndarray of int, or None
        Rows with the same code are one patient.
    kept : numpy.ndarray of bool
        Which rows of `LabTable.data` these are.
    outcome : str
        The name of the column that is predicted.
    rows_read : int
        The number of rows before any was left out.
    rows_left_out : dict
        A count for each reason. Each row is counted once.
    columns_left_out : dict
        The reason for each column, other than the outcome, that is not a predictor.
    giveaways : dict
        A sentence for each column that may be target leakage. One that is recorded in only one
        class is left out; the others are still predictors.
    cautions : list of str
        What a reader of the results should know.
    changes : pandas.DataFrame
        The cleaning log as counts (`column`, `change`, `cells`), with no cell values.
    source : str or None
        The file's name, without its folder.
    simulated : bool
        Whether the rows came from `simulate_hepatitis`.
    rules : ReadingRules
        How to read more rows of the same kind.

    Examples
    --------
    >>> cohort = li.tables.prepare_cohort(li.simulate_hepatitis(500, 50), "HBsAg")
    >>> cohort.classes, cohort.predictors.shape
    (('Negative', 'Positive'), (500, 30))
    """

    predictors: pd.DataFrame
    labels: np.ndarray
    classes: tuple[str, ...]
    patients: np.ndarray | None
    kept: np.ndarray
    outcome: str
    rows_read: int
    rows_left_out: dict[str, int]
    columns_left_out: dict[str, str]
    giveaways: dict[str, str]
    cautions: list[str]
    changes: pd.DataFrame
    source: str | None
    simulated: bool
    rules: ReadingRules

    @property
    def is_multiclass(self) -> bool:
        """Whether the outcome has three or more classes."""
        return len(self.classes) > 2

    @cached_property
    def is_positive(self) -> np.ndarray:
        """Whether each row is positive. Only an outcome with two classes has this."""
        if self.is_multiclass:
            raise InputError(
                f"This needs an outcome with two classes, and '{self.outcome}' has "
                f"{len(self.classes)}.",
                f"Run the study with {arg('positive', ...)} to set some against the rest.",
            )
        return self.labels == 1

    @property
    def positive_label(self) -> str:
        """The label of the positive class, where there are two."""
        return self.classes[1]

    @property
    def negative_label(self) -> str:
        """The label of the negative class, where there are two."""
        return self.classes[0]

    def __repr__(self) -> str:
        rows, columns = self.predictors.shape
        size = f"{rows:,} of {counted(self.rows_read, 'row')}, {counted(columns, 'predictor')}"
        if self.is_multiclass:
            return f"Cohort: {size}, {len(self.classes)} classes of {self.outcome}"
        cases = f"{self.is_positive.sum():,} with {self.outcome} {self.positive_label}"
        return f"Cohort: {size}, {cases}"


def prepare_cohort(
    data: TableLike,
    outcome: str,
    *,
    positive: Label | Sequence[Label] | None = None,
    patient_id: str | Literal[False] | None = None,
    exclude: str | Iterable[str] = (),
) -> Cohort:
    """Choose the rows and predictors of a study.

    Parameters
    ----------
    data : path, DataFrame or LabTable
        A table with a row for each patient or specimen. It is cleaned as by `read_table`.
    outcome : str
        The column to predict. Column names match regardless of case and padding.
    positive : label, list of labels, or cut-off such as ``">=1.6"``, optional
        Needed unless the labels are an unmistakable pair, such as Positive and Negative.
        Without it, three or more other labels are each a class of their own.
    patient_id : str or False, optional
        The column, or named index, that identifies patients. Rows are also linked by any other
        evidence that they share a patient. False says that every row is a
        different patient, whatever the columns suggest.
    exclude : str or list of str
        Columns that must not be predictors.

    Returns
    -------
    Cohort
        The rows and predictors that `run_study` would use, and the reasons for leaving out the
        rest.

    Raises
    ------
    InputError
        If the outcome is unclear or has one class, a predictor cannot be read, or the rows come
        from too few patients.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> cohort = li.tables.prepare_cohort(data, "HBsAg", exclude="CRP (mg/L)")
    >>> sorted(cohort.columns_left_out)
    ['CRP (mg/L)', 'Patient ID']
    """
    table = read_table(data, warn=False).with_withheld()
    columns = table.current_columns()
    outcome = find_name(outcome, columns, "outcome")
    excluded = {find_name(name, columns, "exclude") for name in listed(exclude)}
    outcome_column = columns.pop(outcome)
    labelled = read_outcome(outcome_column, positive, table)
    screening.check_not_long([column for name, column in columns.items() if name not in excluded])
    identifying = _index_columns(table) | columns

    kept = np.ones(len(table.data), bool)
    rows_left_out: dict[str, int] = {}

    def leave_out(reason: str, rows: np.ndarray) -> None:
        if count := int((rows & kept).sum()):
            rows_left_out[reason] = count
            kept[rows] = False
        _check_two_classes(outcome, labelled, kept, rows_left_out)

    for status, reason in REASONS.items():
        leave_out(reason, labelled.status == status)
    left_out = {name: screening.EXCLUDED for name in columns if name in excluded}
    if patient_id is None and table.pivot and table.pivot.keys[0] in columns:
        patient_id = table.pivot.keys[0]
    if patient_id is not None and patient_id is not False:
        patient_id = find_name(patient_id, [*identifying, outcome], "patient_id")
        if patient_id == outcome:
            raise InputError(f"'{outcome}' cannot be both the outcome and the {arg('patient_id')}.")
        left_out[patient_id] = "the patient id"
    for name, column in identifying.items():
        if name not in left_out and (why := screening.reason_to_leave_out(column, table.settings)):
            left_out[name] = why
    left_out = dict.fromkeys(columns.keys() & set(table.withheld), _WITHHELD) | left_out
    candidates = [column for name, column in columns.items() if name not in left_out]
    measured = screening.measurements(candidates)
    leave_out("nearly empty", screening.nearly_empty_rows(candidates, measured, kept))

    links = link_patients(
        identifying, left_out, patient_id or None, labelled.labels, kept, table.settings
    )
    left_out = links.ids | left_out
    if patient_id is False:
        links = Links.none(len(kept))
    leave_out("no patient id", links.has_no_id)
    if patient_id is None and not links.id_column:
        leave_out("copy of an earlier row", copied_rows(measured, labelled.labels, kept))
    owners = pd.factorize(links.groups[kept])[0]
    has_repeats = owners.max() + 1 < len(owners)
    linked = describe_links(links, kept) if has_repeats else []
    present, labels = np.unique(labelled.labels[kept], return_inverse=True)
    giveaways = find_giveaways(
        {c.name: c.values for c in candidates if c.name not in left_out}, labels, kept
    )
    left_out |= {
        name: "recorded in only one class" for name, found in giveaways.items() if found.is_certain
    }
    candidates = [column for column in candidates if column.name not in left_out]
    predictors, rules = _predictors(table, candidates, kept, owners, left_out, links.results)

    cautions = [*linked, *table.origin.notes, *labelled.cautions]
    cautions += [caution for name in predictors for caution in columns[name].cautions]
    for name in (rule.name for rule in rules if rule.levels):
        as_read, as_used = columns[name].values.array.codes[kept], predictors[name].array.codes
        if blanked := int(np.count_nonzero((as_read >= 0) & (as_used < 0))):
            cautions.append(
                f"In '{name}', {counted(blanked, 'cell')} held a label that only one patient has. "
                "Such a label cannot be tested and may be a name, so it counts as missing."
            )
    if sparse := rows_left_out.get("nearly empty"):
        cautions.append(
            f"Left out as nearly empty: {counted(sparse, 'row')} with fewer than "
            f"{screening.LEAST_RESULTS} results and under {screening.LEAST_ROW_SHARE:.0%} of the "
            "routine analytes. The findings apply to patients who had these tests."
        )
    return Cohort(
        predictors=predictors,
        labels=labels,
        classes=tuple(labelled.classes[code] for code in present),
        patients=owners if patient_id or has_repeats else None,
        kept=kept,
        outcome=outcome,
        rows_read=len(kept),
        rows_left_out=rows_left_out,
        columns_left_out={name: left_out[name] for name in columns if name in left_out},
        giveaways={
            name: found.words
            for name, found in giveaways.items()
            if found.is_certain or name in predictors
        },
        cautions=cautions,
        changes=table.changes,
        source=table.source,
        simulated=table.simulated,
        rules=ReadingRules(
            rules,
            labelled.rule.for_rows(outcome_column.written(), kept, present).with_codes(
                table.origin.codebooks.get(outcome)
            ),
            links.id_column if patient_id is None else patient_id,
            tuple(map(str, table.data.columns)),
            table.settings.censored,
            table.settings.decimal or table.settings.usual_decimal,
            table.settings.missing,
            table.settings.schema,
            table.origin.encoding,
            tuple(
                name for name, why in left_out.items() if why.startswith((IDENTIFIER, ROW_NUMBER))
            ),
            table.settings.undetected,
            table.pivot_for(predictors),
        ),
    )


def _index_columns(table: LabTable) -> dict[str, Column]:
    """A DataFrame's named index levels, any of which may hold the patient id."""
    index = table.data.index
    names = {level: tidy_name(name) for level, name in enumerate(index.names) if name is not None}
    return {
        name: Column(name, "identifier", pd.Series(index.get_level_values(level)))
        for level, name in names.items()
    }


def _check_two_classes(
    name: str, outcome: Outcome, kept: np.ndarray, left_out: dict[str, int]
) -> None:
    if len(outcome.classes) > 2:
        if len(np.unique(outcome.labels[kept])) < 3:
            raise InputError(
                f"Fewer than three classes of '{name}' are left after leaving out rows "
                f"({', '.join(left_out)}).",
                f"Give {arg('positive', ...)} to set one against the rest.",
            )
        return
    positives, negatives = (
        int((outcome.status[kept] == status).sum()) for status in (Status.POSITIVE, Status.NEGATIVE)
    )
    if not positives or not negatives:
        lack = "only one class" if positives or negatives else "no results"
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise InputError(
            f"The outcome '{name}' has {lack}: {positives:,} positive ({outcome.classes[1]}) and "
            f"{negatives:,} negative rows{f', after leaving out {reasons}' if reasons else ''}. A "
            "study needs both classes.",
            f"Check {arg('outcome')} and {arg('positive')}.",
            column=name,
        )


def _predictors(
    table: LabTable,
    candidates: list[Column],
    kept: np.ndarray,
    patients: np.ndarray,
    left_out: dict[str, str],
    linking: set[str],
) -> tuple[pd.DataFrame, tuple[ColumnRule, ...]]:
    chosen, rules = {}, []
    one_each = np.unique(patients, return_index=True)[1]
    has_repeats = len(one_each) < len(patients)
    for column in candidates:
        rule, values = column.rule, column.values.array[kept]
        if rule and column.kind == "category":
            levels = screening.shared_levels(values, patients)
            # A factor's order is for display. Results must not depend on the file's format.
            order = levels if rule.ordered else sorted(levels, key=level_key)
            rule = replace(rule, levels=tuple(order))
            cells = column.written()
            numbers = read_levels(rule, cells).values[cells.codes[kept]]
            values = as_levels(rule, numbers)
        elif column.kind == "number":
            values = numbers = np.asarray(values)
        else:
            numbers = np.where(pd.isna(values), np.nan, pd.factorize(values)[0])
        # With one row for each patient, a second id shows as the first would have.
        may_be_id = has_repeats and may_be_numbering(column, table.settings)
        may_be_id &= column.name not in linking  # Its own links left it with no repeats.
        if reason := (may_be_id and numbering(numbers[one_each])) or screening.reason_too_thin(
            numbers
        ):
            left_out[column.name] = reason
        elif column.problem or not rule:
            raise table.refusal(column, ", or exclude the column.")
        else:
            chosen[column.name] = values
            if codebook := table.origin.codebooks.get(rule.heading):
                rule = codebook.added_to(rule, numbers)
            rules.append(described(rule, column.name, numbers))
    if not chosen:
        reasons = "; ".join(f"'{name}' is {why}" for name, why in list(left_out.items())[:8])
        raise InputError(
            f"No column is left to predict from{f': {reasons}' if reasons else ''}. "
            "The table needs results beside the outcome."
        )
    return pd.DataFrame(chosen, index=table.data.index[kept]), tuple(rules)
