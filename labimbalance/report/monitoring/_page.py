"""The monitoring page, its notebook card, and which charts each shows."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from labimbalance._display.pages import render
from labimbalance._display.word import word_file
from labimbalance.errors import listed
from labimbalance.report._drawing import drawing
from labimbalance.report._formats import is_word_file
from labimbalance.report.monitoring._words import HIDDEN, figure_text, latest, parts, shown_charts
from labimbalance.scoring.monitor import FALSE_ALARMS, WEIGHT, Measure, MonitoringRecord
from labimbalance.study.privacy import is_small
from labimbalance.tables import find_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PACKAGE = "labimbalance.report.monitoring"
_LEADING_CHARTS, _MOST_DRAWN, _MOST_LISTED, _PERIODS_ACROSS = 4, 12, 100, 6


def _each(charts: pd.DataFrame) -> list[pd.DataFrame]:
    return [points for _, points in charts.groupby(["chart", "measure"], sort=False)]


def _of_columns(found: MonitoringRecord, charts: pd.DataFrame) -> list[pd.DataFrame]:
    """Current alarms first, then past ones, each by the calls changed; then the other results."""
    alarms = found.alarms.sort_values(["current", "calls_changed"], ascending=False)
    rank = {title: place for place, title in enumerate(alarms["chart"].unique())}
    wanted = charts["chart"].isin(rank) | (charts["measure"] != Measure.MISSING)
    each = _each(charts[charts["column"].notna() & wanted])
    return sorted(each, key=lambda points: rank.get(points["chart"].iloc[0], len(rank)))


def _of_output(charts: pd.DataFrame) -> list[pd.DataFrame]:
    """A share that has always been zero is left to the table."""
    each = _each(charts[charts["column"].isna()])
    return [x for x in each if x["alarm"].any() or (x["value"] > 0).any()] or each[:1]


def monitoring_figure(found: MonitoringRecord, names: str | Sequence[str] | None) -> "Figure":
    charts = shown_charts(found)
    if names is None:
        each = [*_of_output(charts), *_of_columns(found, charts)[:_LEADING_CHARTS]]
    else:
        known = list(dict.fromkeys([*charts["chart"], *charts["column"].dropna()]))
        titles = [find_name(name, known, "charts", "chart") for name in listed(names)]
        each = _each(charts[charts["chart"].isin(titles) | charts["column"].isin(titles)])
    figure: Figure = drawing().control_charts(each, found.baseline)
    return figure


def monitoring_as_html(found: MonitoringRecord) -> str:
    shown = parts(found)
    periods, note = latest(shown["periods"])
    return render(_PACKAGE, "card.html", **shown | {"periods": periods}, note=note)


def _results_table(
    found: MonitoringRecord, charts: pd.DataFrame
) -> dict[str, list[tuple[str, bool]]]:
    """For each column's charts, the latest periods' figures, and whether each had an alarm."""
    cells = {}
    for points in _each(charts[charts["column"].notna()]):
        points = points.tail(_PERIODS_ACROSS)
        title, measure, column = points.iloc[0][["heading", "measure", "column"]]
        values, hidden = points["value"], points["hidden"]
        if measure == Measure.MEAN:
            values, hidden = found.table[f"{column} median"], is_small(points["patients"])
        cells[title] = [
            (HIDDEN if hide else figure_text(measure, value), alarm)
            for value, hide, alarm in zip(
                values.tail(len(points)), hidden, points["alarm"], strict=True
            )
        ]
    return cells


def monitoring_page(
    found: MonitoringRecord, path: str | os.PathLike[str], title: str | None, fingerprint: str
) -> bytes:
    is_word, shown = is_word_file(path), parts(found)
    charts, alarms = shown["charts"], shown["alarms"]
    of_columns = _of_columns(found, charts)
    places = found.table.index.get_indexer(alarms["period"])
    newest_first = alarms.iloc[(-places).argsort(kind="stable")]

    kind = "png" if is_word else "svg"

    def drawn(each: list[pd.DataFrame]) -> list[tuple[str, str]]:
        """Small figures, so that a printed page can break between them."""
        groups = (each[i : i + _LEADING_CHARTS] for i in range(0, len(each), _LEADING_CHARTS))
        return [
            (
                ", ".join(points["name"].iloc[0] for points in group),
                drawing().control_charts(group, found.baseline).as_data_url(kind),
            )
            for group in groups
        ]

    page = render(
        _PACKAGE,
        "monitoring.html",
        **shown | {"facts": shown["facts"] | {"Model": fingerprint}},
        title=title or shown["heading"],
        found=found,
        listed=newest_first.head(_MOST_LISTED),
        output_figures=drawn(_of_output(charts)),
        column_figures=drawn(of_columns[:_MOST_DRAWN]),
        not_drawn=max(len(of_columns) - _MOST_DRAWN, 0),
        results=_results_table(found, charts),
        across=found.table.index[-_PERIODS_ACROSS:],
        one_in=round(1 / FALSE_ALARMS),
        weight=WEIGHT,
    )
    return word_file(page, f"Model {fingerprint}") if is_word else page.encode()
