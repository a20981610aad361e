"""Reading each test's results as one column, and summarising them into the new columns."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.labels import level_key
from labimbalance.errors import counted
from labimbalance.tables.cells.sources import as_cells, in_parallel
from labimbalance.tables.cells.written import Written
from labimbalance.tables.cohort.reading_rules import described
from labimbalance.tables.io.raw import Origin, RawTable
from labimbalance.tables.reader import read_raw
from labimbalance.tables.reshape._columns import taken
from labimbalance.tables.reshape._history import History, Ranking
from labimbalance.tables.reshape._summaries import SUMMARIES, Summarised, summarise
from labimbalance.tables.reshape._tests import Measured, Values, ranks_of
from labimbalance.tables.rules.apply import as_listed
from labimbalance.tables.rules.column import Censoring, Column
from labimbalance.tables.rules.pivot import Measurement
from labimbalance.tables.rules.rule import ColumnRule
from labimbalance.tables.rules.settings import Settings
from labimbalance.tables.table import LabTable

_ENOUGH_TO_DESCRIBE = 20_000


class Series(NamedTuple):
    """The results of one measurement that could be read."""

    name: str
    rows: np.ndarray
    ranking: Ranking
    keep: Collection[str]


def numbers_series(
    name: str, rows: np.ndarray, numbers: np.ndarray, keep: Collection[str]
) -> tuple[Series, np.ndarray]:
    """Also gives the places among `rows` of those that are results."""
    places = np.flatnonzero(~np.isnan(numbers))
    if len(places) < len(rows):
        rows, numbers = rows[places], numbers[places]
    return Series(name, rows, Ranking(numbers), keep), places


def words_series(
    rule: ColumnRule, rows: np.ndarray, column: Written, settings: Settings, keep: Collection[str]
) -> tuple[Series, np.ndarray]:
    """As `numbers_series`. Words have no arithmetic."""
    cells = as_listed(Written(column.cells), settings.for_column(rule.heading))[0].cells
    is_gap = np.array([level_key(text) in rule.gaps for text in cells.texts.to_pylist()], bool)
    places = cells.rows(~cells.blank & ~is_gap)
    keep = [each for each in keep if SUMMARIES[each].kind != "arithmetic"]
    return Series(rule.heading, rows[places], Ranking(ranks_of(cells)[places], True), keep), places


def summarise_all(history: History, every: Sequence[Series]) -> tuple[list[Summarised], list[str]]:
    def one(series: Series) -> Summarised:
        return summarise(history, series.rows, series.ranking, series.keep, f"'{series.name}'")

    found = list(in_parallel(len(history.results.owner), one, every))
    # With no result at all, counts of zero would make an empty row look complete.
    is_empty = np.logical_not(np.any([each.has_results for each in found], axis=0))
    for each in found:
        if "count" in each.columns:
            each.columns["count"][is_empty] = np.nan
    if n_ties := sum(each.n_ties for each in found):
        return found, [
            f"A test had different results at one time ({counted(n_ties, 'case')}). Of numbers the "
            "median was kept (the lower of two), and of words none."
        ]
    return found, []


@dataclass
class Read:
    """A training export's measurement, as one long column."""

    measurement: Measurement
    column: Column
    series: Series
    places: np.ndarray  # Of the series' results in the column.
    log: LabTable | None


def read_measurements(
    measured: list[Measured],
    values: Values,
    numbers: np.ndarray,
    settings: Settings,
    keep: list[str],
) -> tuple[list[Read], Settings]:
    """`numbers` are the places in the export of the rows in `values`."""

    def as_typed(part: Measured) -> tuple[str, RawTable]:
        measurement, rows = part
        name, (source, unit) = measurement.name, values.take(rows, measurement.units.values())
        own = Origin(pd.RangeIndex(len(rows)), numbers[rows], True)
        return name, RawTable(None, False, own, {name: source}, {name: unit}).as_typed()

    raws = dict(in_parallel(len(numbers), as_typed, (x for x in measured if len(x.rows))))
    sources, units, altered = (
        {name: x for raw in raws.values() for name, x in getattr(raw, part).items()}
        for part in ("sources", "units", "altered")
    )
    origin = Origin(pd.RangeIndex(0))
    columns, settings = read_raw(RawTable(None, False, origin, sources, units, altered), settings)
    by_name = dict(zip(raws, columns, strict=True))

    def read(part: Measured) -> Read:
        measurement, rows = part
        name, log = measurement.name, None
        column = by_name.get(name) or _numbers(name, np.empty(0), None)
        if name in raws and (column.changes or raws[name].origin.edits):
            log = LabTable(pd.DataFrame(), None, False, {name: column}, raws[name].origin)
        if problem := column.problem:
            where = f" in row {numbers[rows[problem.row]]} of the export"
            column = replace(column, problem=problem._replace(row=-1, found=problem.found + where))
        if column.rule and column.kind == "number":
            series, places = numbers_series(name, rows, column.values.to_numpy(), keep)
            sample = series.ranking.ranks[:: 1 + len(places) // _ENOUGH_TO_DESCRIBE]
            rule = described(column.rule, column.name, sample) if len(sample) else column.rule
        else:
            rule = ColumnRule(column.name, name, gaps=column.rule.gaps if column.rule else ())
            series, places = words_series(rule, rows, Written(column.written()), settings, keep)
        return Read(replace(measurement, rule=rule), column, series, places, log)

    return list(in_parallel(len(numbers), read, measured)), settings


def summary_columns(read: Read, found: Summarised, day: str, are_named: bool) -> dict[str, Column]:
    """By summary. `are_named` adds the summary to each column's name."""
    whole, columns = read.column, dict[str, Column]()
    for each, values in found.columns.items():
        name, summary = f"{whole.name} {each}" if are_named else whole.name, SUMMARIES[each]
        if summary.kind == "result":
            column = _chosen(whole, name, np.append(read.places, -1)[values])
        else:
            column = _numbers(name, values, summary.in_unit(whole.unit, day) or None)
        problem = whole.problem if summary.kind != "orders" else None
        columns[each] = replace(column, problem=problem, cautions=[] if columns else whole.cautions)
    return columns


def _numbers(name: str, values: np.ndarray, unit: str | None) -> Column:
    """They were worked out, so none is a missing-value code: a delta may well be -99."""
    rule = ColumnRule(name, name, "number", unit=unit)
    return Column(name, "number", pd.Series(values, copy=False), rule=rule, unit=unit)


def _chosen(whole: Column, name: str, rows: np.ndarray) -> Column:
    """These rows, where -1 gives a missing value. Results are by now in the rule's own unit."""
    rule, cells, censoring = whole.rule, whole.cells, whole.censoring
    if rule and name == whole.name:
        rule = replace(rule, written_unit=None)
    elif rule:
        rule = replace(rule, name=name, heading=name, written_unit=None, cell_units=())
        cells = None if whole.kind == "number" else cells
    if censoring:
        codes = np.append(censoring.codes, len(censoring.limits))[rows]
        limits = np.append(censoring.limits, np.nan)
        censoring = Censoring(codes, np.append(censoring.comparators, 0), limits)
    values = pd.Series(whole.values.array.take(rows, allow_fill=True), copy=False)
    cells = None if cells is None else as_cells(taken(cells, rows))
    return replace(
        whole, name=name, values=values, cells=cells, rule=rule, censoring=censoring, changes=[]
    )
