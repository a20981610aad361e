"""The table of patients' characteristics that opens a clinical paper."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from labimbalance._display.pages import DASH, fixed, p_value, percent, significant, whole
from labimbalance._numeric.arrays import Floats, Ints, Positions
from labimbalance._numeric.quantiles import quantiles_of_sorted
from labimbalance.errors import InputError, arg, listed
from labimbalance.stats import describe_by_outcome
from labimbalance.stats.differences import standardised_difference
from labimbalance.study.privacy import is_small, pool_rare_levels, suppressed_in_table
from labimbalance.study.splits import patient_codes, patient_labels
from labimbalance.tables import Cohort, find_name, read_table
from labimbalance.tables.cells.headings import names_a_patient
from labimbalance.tables.cohort.screening import reason_to_leave_out
from labimbalance.tables.display_names import display_names
from labimbalance.tables.reader import TableLike
from labimbalance.tables.rules.column import Column

_MOST_GROUPS = 20


def table_one(
    data: TableLike,
    by: str | None = None,
    *,
    columns: str | Sequence[str] | None = None,
    exclude: str | Sequence[str] = (),
    means: str | Sequence[str] = (),
    labels: Mapping[str, str] | None = None,
    patient_id: str | Literal[False] | None = None,
    p_values: bool = True,
    suppress: bool = True,
) -> pd.DataFrame:
    """Describe the patients, overall and in groups, in a table that `write_table` puts into Word.

    Parameters
    ----------
    data : path, DataFrame or LabTable
        A table with a row for each patient or specimen. It is cleaned as by `read_table`.
    by : str, optional
        The column that holds the groups. Rows where it is missing are left out, and counted.
    columns : str or list of str, optional
        Those to show, in order. By default, all but identifiers, dates and free text.
    exclude : str or list of str
        Columns to leave out.
    means : str or list of str
        Measurements to give as mean (SD), in place of median (quartiles).
    labels : dict, optional
        What to call a column, such as ``{"PLT": "Platelets, 10⁹/L"}``.
    patient_id : str or False, optional
        Each patient counts once, by their first row in the rarest group that they are in. By
        default it is an identifier that is named as a patient's. False counts every row.
    p_values : bool, default True
        Whether to test each difference between the groups. The p-values are not adjusted.
    suppress : bool, default True
        Hide counts of 1 to 4, and those that would give them away; and pool rare categories.

    Returns
    -------
    DataFrame
        Text, indexed by characteristic and level, with a "Missing" row where there are missing
        values. The columns are "Overall", the groups, the standardised mean difference "SMD" and
        "p-value". The footnote is in ``attrs["note"]``.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> table = li.table_one(data, by="HBsAg", columns=["Age (years)"])
    >>> print(table.iloc[0].to_string())
    Overall (N = 460)     49.5 (39 to 64)
    Negative (N = 414)      52 (39 to 65)
    Positive (N = 46)     40 (30.2 to 49)
    SMD                              0.76
    p-value                        <0.001
    """
    table = read_table(data, warn=False)
    found = table.current_columns()

    def named(given: Any, argument: str) -> list[str]:
        return [find_name(name, found, argument) for name in listed(given)]

    by = None if by is None else find_name(by, found, "by")
    ids = [c.name for c in found.values() if c.kind == "identifier" and names_a_patient(c.name)]
    ids = ids[:1] if patient_id is None else named(patient_id or None, "patient_id")
    unwanted = {by, *ids, *named(exclude, "exclude")}
    reasons = {name: reason_to_leave_out(column, table.settings) for name, column in found.items()}
    shown = named(columns, "columns") or [name for name in found if not reasons[name]]
    shown = [name for name in dict.fromkeys(shown) if name not in unwanted]
    for name in [*shown, *listed(by)]:
        if found[name].problem:
            raise table.refusal(found[name], ", or exclude the column.")
        if found[name].kind not in ("number", "category"):
            raise InputError(
                f"'{name}' is {reasons[name]}, so it cannot be described.", column=name
            )
    if not shown:
        raise InputError("The table has no results or categories to describe.")

    names = display_names({name: c.unit for name, c in found.items()}, table.settings.schema)
    titles = {name: str(each) for name, each in names.items()}
    titles |= {find_name(name, found, "labels"): str(x) for name, x in (labels or {}).items()}
    codes, groups = _groups(found[by], titles[by]) if by else (np.zeros(len(table), int), [])
    rows, notes = np.flatnonzero(codes >= 0), []
    if lacking := len(codes) - len(rows):
        count = "Under 5" if suppress and is_small(lacking) else whole(lacking)
        notes.append(f"Rows left out for a missing {titles[str(by)]}: {count.lower()}.")
    if ids:
        patients = pd.factorize(found[ids[0]].values.iloc[rows])[0]
        patients = pd.factorize(np.where(patients < 0, -1 - np.arange(len(rows)), patients))[0]
        if patients.max() + 1 < len(rows):
            notes.append(f"Each patient counts once, by one of the {len(rows):,} rows.")
        rows = rows[
            _first_rows(patients, patient_labels(patients, codes[rows])[patients] == codes[rows])
        ]
    values = pd.DataFrame({name: found[name].values.array[rows] for name in shown})
    if suppress:
        values = pool_rare_levels(values, np.arange(len(rows)))
    options = named(means, "means"), p_values, suppress
    return characteristics(values, codes[rows], groups, titles, *options, notes=notes)


def _groups(column: Column, title: str) -> tuple[Ints, list[str]]:
    codes, levels = pd.factorize(column.values, sort=True)
    if not 2 <= len(levels) <= _MOST_GROUPS:
        raise InputError(
            f"{arg('by', column.name)} must have 2 to {_MOST_GROUPS} groups, not {len(levels):,}.",
            "Give a column of categories, such as the outcome.",
            column=column.name,
        )
    if column.kind == "number":
        return codes, [f"{title} = {level:g}" for level in levels]
    return codes, list(map(str, levels))


def _first_rows(patients: Positions, is_preferred: np.ndarray) -> Positions:
    order = np.argsort(~is_preferred, kind="stable")
    return order[np.unique(patients[order], return_index=True)[1]]


def one_row_each(cohort: Cohort) -> tuple[pd.DataFrame, Ints]:
    """The predictors, with rare levels pooled, and the class of one row for each patient.

    That row is the patient's first positive one, or else their first. With more than two
    classes, it is their first in the rarest class that they have.
    """
    labels, patients = cohort.labels, patient_codes(cohort)
    counted = patient_labels(patients, labels)[patients] if cohort.is_multiclass else 1
    rows = _first_rows(patients, labels == counted)
    return pool_rare_levels(cohort.predictors, patients).take(rows), labels[rows]


def characteristics(
    values: pd.DataFrame,
    codes: Ints,
    groups: Sequence[str],
    titles: Mapping[str, str],
    means: Collection[str] = (),
    p_values: bool = True,
    suppress: bool = True,
    notes: Sequence[str] = (),
) -> pd.DataFrame:
    """`table_one` for clean values. `codes` gives each row's place in `groups`."""
    members = [np.ones(len(codes), bool), *(codes == code for code in range(len(groups)))]
    sizes = np.array([rows.sum() for rows in members])
    classes = {str(code): rows for code, rows in enumerate(members[1:] or members)}
    tests = describe_by_outcome(values, classes, means).drop_duplicates("column")
    rows: dict[tuple[int, str, str], list[str]] = {}
    for test, (name, column) in zip(tests.itertuples(), values.items(), strict=True):
        is_measured = pd.isna(test.level)
        if name in means and not is_measured:
            raise InputError(f"{arg('means')} names '{name}', which is a category.", column=name)
        block = _block(column, members, is_measured, name in means, suppress)
        is_filled = ~column.array.isna()
        parts = [pd.Series(column.array[each & is_filled]) for each in members[1:]]
        is_thin = suppress and any(is_small(len(part)) for part in parts)
        difference = np.nan if is_thin else standardised_difference(parts, is_measured)
        figures = [fixed(difference), p_value(np.nan if is_thin else test.p_value)]
        for level, cells in block.items():
            rows[len(rows), titles[str(name)], level] = [*cells, *(["", ""] if level else figures)]
    unstated = _hidden(sizes[None], suppress)[0]
    counts = np.where(unstated, DASH, list(map(whole, sizes)))
    headings = [f"{name} (N = {n})" for name, n in zip(["Overall", *groups], counts, strict=True)]
    index = pd.MultiIndex.from_tuples([key[1:] for key in rows], names=["Characteristic", "Level"])
    table = pd.DataFrame(list(rows.values()), index, [*headings, "SMD", "p-value"])
    for place in np.flatnonzero(unstated):  # Its counts would add up to its size.
        table.iloc[:, place] = np.where(table.iloc[:, place] == "", "", DASH)
    table = table.iloc[:, : len(headings) + bool(groups) * (1 + bool(p_values))]
    used = tests["test"].dropna().unique().tolist() if p_values else []
    has_dashes = bool(suppress and (table.iloc[:, : len(headings)] == DASH).any(axis=None))
    table.attrs["note"] = " ".join([*_footnote(len(groups), bool(means), used, has_dashes), *notes])
    return table


def _hidden(counts: np.ndarray, suppress: bool) -> np.ndarray:
    return suppressed_in_table(counts) if suppress else np.zeros(counts.shape, bool)


def _block(
    column: pd.Series, members: list[np.ndarray], is_measured: bool, as_mean: bool, suppress: bool
) -> dict[str, list[str]]:
    """A characteristic's cells: on its own row, on each level's, and for its missing values."""
    if is_measured:
        values = column.to_numpy(np.float64, na_value=np.nan)
        codes, levels = np.where(np.isnan(values), -1, 0), [0]
    else:
        codes, levels = pd.factorize(column, sort=True)
    codes = np.where(codes < 0, len(levels), codes)
    counts = np.array([np.bincount(codes[rows], minlength=len(levels) + 1) for rows in members]).T
    hidden, known = _hidden(counts, suppress), counts[:-1].sum(axis=0)
    block = {"": [""] * len(members)}
    if is_measured:
        block[""] = [
            DASH if not n or (suppress and is_small(n)) else _spread(values[rows], as_mean)
            for rows, n in zip(members, known, strict=True)
        ]
    for level, found, hides in zip([] if is_measured else levels, counts, hidden, strict=False):
        # A share would give away its denominator, and so a hidden count of missing values.
        block[f"{level:g}" if isinstance(level, float) else str(level)] = [
            DASH
            if hide
            else whole(n)
            if bare or not total
            else f"{whole(n)} ({percent(n / total)})"
            for n, total, hide, bare in zip(found, known, hides, hidden[-1], strict=True)
        ]
    if counts[-1, 0]:
        name = "Missing (no value)" if "Missing" in block else "Missing"
        block[name] = np.where(hidden[-1], DASH, list(map(whole, counts[-1]))).tolist()
    return block


def _spread(values: Floats, as_mean: bool) -> str:
    values = np.sort(values[~np.isnan(values)])
    if as_mean:
        return f"{significant(values.mean())} ({significant(pd.Series(values).std())})"
    return "{} ({} to {})".format(*map(significant, quantiles_of_sorted(values, [0.5, 0.25, 0.75])))


def _footnote(n_groups: int, has_means: bool, tests: list[str], has_dashes: bool) -> list[str]:
    sentences = [
        f"Median (first to third quartile){', mean (SD),' * has_means} or n (% of recorded values)."
    ]
    if n_groups:
        largest = ", the largest between any two groups" * (n_groups > 2)
        sentences.append(f"SMD is the absolute standardised mean difference{largest}.")
    if tests:
        sentences.append(f"The p-values are not adjusted for multiple tests: {'; '.join(tests)}.")
    if has_dashes:
        sentences.append("A dash hides a count of 1 to 4, or one that would give it away.")
    return sentences
