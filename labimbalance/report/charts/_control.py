"""Levey-Jennings and EWMA charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from labimbalance._display.plotting import BLUE, GREY, ORANGE, Picture, label, new_figure
from labimbalance.scoring.monitor import Measure

_HEIGHT, _MOST_TICKS, _MOST_DOTS = 1.75, 5, 60


def control_charts(charts: Sequence[pd.DataFrame], baseline: Sequence[str]) -> Picture:
    """A row for each chart's points: the periods on the left, and their EWMA on the right."""
    with new_figure(height=0.2 + _HEIGHT * len(charts)) as figure:
        rows = figure.subplots(len(charts), 2, sharey="row", squeeze=False)
        for (left, right), points in zip(rows, charts, strict=True):
            title, measure = points.iloc[0][["heading", "measure"]]
            by_period = points["alarm"] & (points["beyond"] | ~points["ewma_beyond"])
            _draw(left, points, ["value", "low", "high"], by_period, baseline)
            _draw(right, points, ["ewma", "ewma_low", "ewma_high"], points["ewma_beyond"], baseline)
            left.set_title(label(title), loc="left", fontsize=10, fontweight="bold")
            right.set_title("EWMA", loc="left", fontsize=10, color=GREY)
            if measure not in (Measure.MEAN, Measure.OBSERVED):
                left.yaxis.set_major_formatter(PercentFormatter(1))
            if points["ewma"].isna().all() and points["hidden"].any():
                right.text(
                    0.5,
                    0.8,
                    "Withheld: small counts",
                    ha="center",
                    color=GREY,
                    transform=right.transAxes,
                )
        return figure


def _draw(
    axes: Any, points: pd.DataFrame, lines: list[str], alarms: pd.Series, baseline: Sequence[str]
) -> None:
    value, low, high = (points[name].to_numpy() for name in lines)
    places, periods = np.arange(len(points)), points["period"].to_numpy()
    edges = np.column_stack([places - 0.5, places + 0.5]).ravel()
    axes.fill_between(edges, low.repeat(2), high.repeat(2), color=BLUE, alpha=0.13, linewidth=0)
    axes.plot(edges, points["centre"].to_numpy().repeat(2), color=GREY, linewidth=0.9)
    size = 3.5 if len(points) <= _MOST_DOTS else 1.5
    axes.plot(places, value, "o-", color=BLUE, linewidth=1.1, markersize=size)
    alarmed = alarms.to_numpy()
    axes.plot(places[alarmed], value[alarmed], "D", color=ORANGE, markersize=size + 2)
    unseen = places[alarmed & np.isnan(value)]  # Withheld, so marked at the top edge.
    edge = {"transform": axes.get_xaxis_transform(), "markersize": size + 2}
    axes.plot(
        unseen, np.full(len(unseen), 0.95), "D", color=ORANGE, markerfacecolor="white", **edge
    )
    if len(inside := places[np.isin(periods, baseline)]):
        axes.axvspan(inside[0] - 0.5, inside[-1] + 0.5, color=GREY, alpha=0.12, linewidth=0)
    ticks = places[::-1][:: -(-len(places) // _MOST_TICKS)]
    axes.set_xticks(ticks, [label(period, 12) for period in periods[ticks]])
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.tick_params(labelsize=8.5)
