"""Putting outcomes from a second table beside the results."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance.errors import InputError, arg, check_choice, listed
from labimbalance.tables.cells.headings import find_name
from labimbalance.tables.reader import TableLike, read_table
from labimbalance.tables.reshape._columns import key_headings, marked, required
from labimbalance.tables.reshape._export import Opened, Stamps
from labimbalance.tables.reshape._history import History, Ranking
from labimbalance.tables.reshape._matching import (
    check_not_births,
    combine,
    match_outcomes,
    read_outcomes,
    usable_rows,
    with_events,
)
from labimbalance.tables.reshape._periods import WindowLike, nothing_to_count_from, read_window
from labimbalance.tables.reshape._summaries import one_result
from labimbalance.tables.reshape._times import TimeColumns, Times
from labimbalance.tables.reshape.derivations import cautions
from labimbalance.tables.reshape.parts.quantities import Labels
from labimbalance.tables.reshape.parts.specimens import is_from_blood, specimen_column, specimen_key
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.pivot import Pivot
from labimbalance.tables.rules.schema import built_in
from labimbalance.tables.table import LabTable


def join_outcomes(
    results: TableLike,
    outcomes: TableLike,
    *,
    patient_id: str | None = None,
    episode: str | None = None,
    specimen: str | Literal[False] | None = None,
    time: TimeColumns | None = None,
    reported: TimeColumns | Literal[False] | None = None,
    outcome: str | None = None,
    outcome_time: TimeColumns | Literal[False] | None = None,
    discharge_time: TimeColumns | None = None,
    predictors: str | Iterable[str] = (),
    near: TimeColumns | None = None,
    window: WindowLike | None = None,
    keep: Literal["first", "last", "nearest"] = "last",
    timezone: str | None = None,
    file_order: bool = False,
) -> LabTable:
    """Join an outcome table to a table that already has one column per analyte.

    With `outcome_time`, each outcome gets one row of results, never from after that time. Without
    it, every row of results gets its patient's outcome, and each patient must have only one.

    Parameters
    ----------
    results, outcomes : path, DataFrame or LabTable
        The table of results and the table of outcomes, with the same patient ids.
    patient_id, episode, time, reported, outcome_time, discharge_time, near, window
        As for `pivot_results`.
    specimen : str or False, optional
        The column of specimen types, found from its cells by default. An analyte with results
        from both blood and another fluid is an error, unless this is False.
    outcome, predictors, timezone, file_order
        As for `pivot_results`.
    keep : {"last", "first", "nearest"}
        Which of a patient's rows of results to keep.

    Returns
    -------
    LabTable
        The results with their outcomes, ready for `run_study`.

    Examples
    --------
    >>> import pandas as pd
    >>> results = pd.DataFrame({"MRN": ["A1", "B2", "C3"], "ALT": [22, 85, 31]})
    >>> outcomes = pd.DataFrame({"MRN": ["B2", "A1", "C3"], "HBsAg": ["Pos", "Neg", "Neg"]})
    >>> li.join_outcomes(results, outcomes, patient_id="MRN", outcome="HBsAg").data
      MRN   ALT HBsAg
    0  A1  22.0   Neg
    1  B2  85.0   Pos
    2  C3  31.0   Neg
    """
    check_choice("keep", keep, ("first", "last", "nearest"))
    given = read_table(results, warn=False)
    export, others = Opened.of(given), Opened.of(outcomes)
    table, columns = export.table, export.table.current_columns()
    keys = {key: export.raw.sources[key] for key in key_headings(columns, patient_id, episode)}
    _check_one_specimen(list(columns.values()), specimen)
    plan = Pivot(tuple(keys), timezone=timezone)
    plan = with_events(plan, near, outcome_time, discharge_time)
    stamps = Stamps(keys, Times.none(len(table)), None, [])
    if is_timed := bool(outcome_time or near or discharge_time):
        stamps = Stamps.read(table, keys, time, reported)
        required(stamps.times.name, "time", columns)
    elif window is not None:
        raise nothing_to_count_from()
    plan = replace(plan, window=read_window(window, None, stamps.times, plan))
    stamped, read = read_outcomes(stamps, others, plan, outcome_time is None)
    matching = match_outcomes(stamped, read)
    edits, owners, notes = matching.edits, matching.periods.owner, list(stamps.notes)
    if is_timed:
        if time is None:
            check_not_births(matching)
        unused = usable_rows(export, matching)
        reports = stamps.reported.headings if stamps.reported else None
        notes += [*cautions(replace(read.plan, reported=reports)), *stamps.about_reports(unused)]
        usable = np.flatnonzero(unused)
        history = History(stamped.take(usable), matching.periods, file_order)
        ranking = Ranking(_row_ranks(columns)[usable], must_agree=True)
        found = one_result(history, np.arange(len(usable)), ranking, keep, "A row")
        rows, own_rows = usable[found[found >= 0]], np.flatnonzero(found >= 0)
        edits += export.drop("repeat result not used", unused & ~marked(rows, len(unused)))
    else:
        position = pd.Series(np.flatnonzero(owners >= 0), owners[owners >= 0])
        found = position.reindex(stamped.owner, fill_value=-1).to_numpy()
        edits += export.drop("result with no outcome dropped", found < 0)
        rows, own_rows = np.flatnonzero(found >= 0), found[found >= 0]
    unmatched = matching.rows[~marked(own_rows, len(owners))]
    edits += others.drop("outcome with no results dropped", unmatched)
    joined, notes = [column.take(rows) for column in columns.values()], notes + matching.notes
    named = [find_name(name, others.raw.sources, "predictors") for name in listed(predictors)]
    outcome = None if outcome is None else find_name(outcome, others.raw.sources, "outcome")
    added, barred = read.beside(joined, matching.rows[own_rows], named, outcome)
    made = combine(joined + added, edits, barred.notes + notes, (table, others.table))
    made.withhold([*table.withheld, *barred.names], [*given.data, *barred.shown])
    return made


def _check_one_specimen(columns: list[Column], given: str | Literal[False] | None) -> None:
    """Stop if an analyte's column has results from blood in some rows, and urine in others."""
    if not (found := specimen_column(columns, given)):
        return
    labels = Labels.of(found.written(), specimen_key)
    fluids = ["blood" if is_from_blood(key) else key or None for key in labels.keys]
    fluid = pd.factorize(np.array(fluids, object))[0][labels.codes]
    for column in columns:
        is_measured = column.kind == "number" and (column.unit or built_in().match(column.name))
        if is_measured and len(np.unique(fluid[column.values.notna() & (fluid >= 0)])) > 1:
            raise InputError(
                f"'{column.name}' has results from more than one specimen in '{found.name}'.",
                f"Keep one specimen's rows, or give {arg('specimen', False)} if that column does "
                "not describe these results.",
                column=column.name,
            )


def _row_ranks(columns: dict[str, Column]) -> np.ndarray:
    """Equal for rows with the same results."""
    results = {
        name: c.values for name, c in columns.items() if c.kind not in ("identifier", "date")
    }
    frame = pd.DataFrame(results or {"": np.zeros(len(next(iter(columns.values())).values))})
    return pd.factorize(pd.util.hash_pandas_object(frame, index=False))[0]
