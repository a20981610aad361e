"""Figures for judging imputations."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from labimbalance._display.plotting import BLUE, COLOURS, ORANGE, WIDTH, Picture, label, new_figure
from labimbalance._numeric.arrays import Matrix

_PANELS_ACROSS = 3
_MOST_BARS = 10
_QUANTILES = np.linspace(0, 1, 201)


class Comparison(NamedTuple):
    name: Hashable
    levels: tuple[Any, ...]
    observed: Matrix
    imputed: list[Matrix]


def trace_figure(panels: Sequence[tuple[Hashable, Matrix]]) -> Picture:
    """Each panel's array runs over chains, iterations, and then the mean and the spread."""
    across = 2 if len(panels) == 1 else 4
    down = -(-2 * len(panels) // across)
    with new_figure(height=0.7 + 1.6 * down) as figure:
        for position, (name, history) in enumerate(panels):
            iterations = np.arange(1, history.shape[1] + 1)
            for moment, title in enumerate(("mean", "SD")):
                axes = figure.add_subplot(down, across, 2 * position + moment + 1)
                axes.set_prop_cycle(color=COLOURS)
                axes.plot(iterations, history[:, :, moment].T, linewidth=1, marker=".", ms=3)
                axes.set_title(f"{label(name, 20)}: {title}", fontsize="medium", loc="left")
                axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
                if np.isnan(history[:, :, moment]).all():
                    axes.text(0.5, 0.5, "one missing value", ha="center", transform=axes.transAxes)
                    axes.set_axis_off()
        figure.suptitle("Imputed values, one line for each chain")
        figure.supxlabel("Iteration", fontsize="medium")
    return figure


def distribution_figure(panels: Sequence[Comparison]) -> Picture:
    across = min(len(panels), _PANELS_ACROSS)
    down = -(-len(panels) // across)
    with new_figure(WIDTH * (across + 1) / (_PANELS_ACROSS + 1), 0.5 + 2.3 * down) as figure:
        for position, panel in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, position)
            is_discrete = panel.levels or len(np.unique(panel.observed)) <= 2
            (_draw_shares if is_discrete else _draw_cumulative)(axes, panel)
            title = f"{label(panel.name, 24)} ({len(panel.imputed[0]):,} imputed)"
            axes.set_title(title, fontsize="medium", loc="left")
        keys = [Line2D([], [], color=BLUE, linewidth=3), Line2D([], [], color=ORANGE)]
        figure.legend(keys, ["Observed", "Imputed, each table"], loc="outside upper left", ncols=2)
    return figure


def _draw_cumulative(axes: Any, panel: Comparison) -> None:
    """Cumulative shares need no bandwidth, and stay honest for a handful of values."""
    styles = [(BLUE, 2.5, 1.0)] + [(ORANGE, 0.9, 0.7)] * len(panel.imputed)
    samples = [panel.observed, *panel.imputed]
    for values, (colour, width, alpha) in zip(samples, styles, strict=True):
        steps = np.quantile(values, _QUANTILES, method="inverted_cdf")
        axes.plot(steps, _QUANTILES, drawstyle="steps-post", color=colour, lw=width, alpha=alpha)
    # One extreme result would squeeze the rest into a corner.
    ends = np.array([np.quantile(values, (0.01, 0.99)) for values in samples])
    low, high = ends.min(), ends.max()
    if low < high:
        axes.set_xlim(low - (high - low) / 25, high + (high - low) / 25)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    axes.set_ylabel("Share at or below")


def _draw_shares(axes: Any, panel: Comparison) -> None:
    distinct, counts = np.unique(panel.observed, return_counts=True)
    shown = np.sort(np.argsort(-counts, kind="stable")[:_MOST_BARS])
    places = np.arange(len(shown))
    axes.barh(places, counts[shown] / counts.sum(), height=0.6, color=BLUE, alpha=0.55)
    for values in panel.imputed:
        shares = (values[:, None] == distinct[shown]).mean(axis=0)
        axes.vlines(shares, places - 0.4, places + 0.4, color=ORANGE, linewidth=1.2)
    names = [panel.levels[int(code)] if panel.levels else f"{code:g}" for code in distinct[shown]]
    axes.set_yticks(places, [label(name, 16) for name in names])
    axes.invert_yaxis()
    axes.set_xlabel("Share" if len(shown) == len(distinct) else "Share (commonest levels)")
