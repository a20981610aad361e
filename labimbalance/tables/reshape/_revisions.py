"""Results that were later corrected or cancelled."""

from dataclasses import replace

import numpy as np
import pandas as pd

from labimbalance._core.labels import word_set
from labimbalance.tables.cells.distinct import matches
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.cells.sources import Source, as_cells
from labimbalance.tables.reshape._columns import combined, marked, taken
from labimbalance.tables.reshape._export import Opened
from labimbalance.tables.reshape._periods import END_OF_TIME, STANDS, Results
from labimbalance.tables.reshape._tests import Values
from labimbalance.tables.reshape._times import NO_TIME
from labimbalance.tables.reshape.parts.quantities import Labels
from labimbalance.tables.reshape.parts.specimens import specimen_column, specimen_key
from labimbalance.tables.rules.pivot import Pivot, name_key

_CANCELLED = (
    r".*\b(cancell?ed|deleted|entered.in.error|storniert|annul[eé]e?|anulad[oa]|cancelad[oa]"
    r"|annullat[oa])(\W.*)?"
)
# Any other word may be about the patient, as in "Surgery status".
_STATUS = word_set("status, state, statut, estado, stato, befundstatus, resultstatus")
_OF_A_RESULT = word_set("result, test, order, observation, obx, lab, report, specimen, sample")


def with_cancellations(results: Results, export: Opened, plan: Pivot) -> Results:
    """A cancelled row is no result. From its report, nor is an earlier report of that result."""
    sources, cancelled = export.raw.sources, np.empty(0, np.intp)
    headings = [plan.value, *filter(_names_a_status, sources)]
    for heading in headings:
        cancelled = np.union1d(cancelled, _saying(sources[heading], _CANCELLED))
    if not len(cancelled):
        return results
    withdrawn, times = np.full(len(results.owner), STANDS), results.times
    if results.known is not times.at:
        # Where a duplicate order is cancelled, the other one's result stands.
        copies = np.concatenate([_saying(sources[x], r".*\bdup(li\w*)?\b.*") for x in headings])
        notices = marked(np.setdiff1d(cancelled, copies), len(withdrawn))
        rows = np.flatnonzero(np.isin(times.at, times.at[notices]))
        groups = _same_result(results, export, plan, rows)
        rows, groups = rows[groups >= 0], groups[groups >= 0]
        versions = pd.DataFrame({"group": groups, "known": results.known[rows], "row": rows})
        versions = versions.sort_values("known")
        given = versions[notices[versions["row"]]].assign(until=lambda frame: frame["known"])
        ended = pd.merge_asof(
            versions,
            given.drop(columns="row").astype({"until": "Int64"}),
            on="known",
            by="group",
            direction="forward",
            allow_exact_matches=False,
        )
        withdrawn[ended["row"]] = ended["until"].to_numpy(np.int64, na_value=STANDS)
    withdrawn[cancelled] = NO_TIME
    return replace(results, withdrawn=withdrawn)


def first_known(results: Results, export: Opened, plan: Pivot, rows: np.ndarray) -> np.ndarray:
    """For each of these rows, when its result was first reported, which a correction is not."""
    known = results.known[rows]
    if results.known is results.times.at or not len(rows):
        return known
    groups = _same_result(results, export, plan, rows)
    places = np.flatnonzero((groups >= 0) & (np.bincount(groups + 1)[groups + 1] > 1))
    if not len(places):
        return known
    values, groups = Values(export, plan, rows[places]), groups[places]
    is_result = values.present & ~results.is_cancelled(rows[places])
    # A count and a percentage may share a name. A cancellation may state no unit.
    by_unit = combined(groups, values.units.labels.codes.astype(np.int64))
    for own, is_one in ((by_unit, is_result), (groups, ~is_result)):
        first = np.full(own.max() + 1, END_OF_TIME)
        np.minimum.at(first, own[is_result], known[places[is_result]])
        known[places[is_one]] = np.minimum(known[places[is_one]], first[own[is_one]])
    return known


def _names_a_status(heading: str) -> bool:
    words = set(name_words(heading))
    return bool(words & _STATUS) and words <= _STATUS | _OF_A_RESULT


def _saying(source: Source, pattern: str) -> np.ndarray:
    if isinstance(source, pd.Series):
        return np.empty(0, np.intp)
    cells = as_cells(source)
    found = matches(cells.texts, pattern)
    return cells.rows(found) if found.any() else np.empty(0, np.intp)


def _same_result(results: Results, export: Opened, plan: Pivot, rows: np.ndarray) -> np.ndarray:
    """One code for a patient's test, specimen type and time. It is -1 with no time of day."""
    sources, times = export.raw.sources, results.times.take(rows)
    is_timed = ~times.no_clock & (times.at != NO_TIME)
    if not is_timed.any():
        return np.full(len(rows), -1)
    groups = combined(np.where(is_timed, results.owner[rows], -1), pd.factorize(times.at)[0])
    labels = [Labels.of(as_cells(taken(sources[plan.test], rows)), name_key)]
    spare = [x for x in sources if x not in (*plan.keys, plan.test, plan.value, plan.unit)]
    if spare and plan.specimen is not False:
        columns = list(export.take(dict.fromkeys(spare, rows), rows).table.as_read.values())
        if found := specimen_column(columns, plan.specimen):
            labels.append(Labels.of(found.written(), specimen_key))
    for each in labels:
        groups = combined(groups, each.codes.astype(np.int64))
    return groups
