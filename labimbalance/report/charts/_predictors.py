"""Figures about the predictors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import NullLocator, PercentFormatter

from labimbalance._display.pages import significant
from labimbalance._display.plotting import BLUE, COLOURS, GREY, ORANGE, WIDTH, label
from labimbalance.errors import InputError
from labimbalance.report._names import ColumnNames
from labimbalance.study import analysis
from labimbalance.study.record import StudyRecord

_MOST_PREDICTORS = 15
_FEWEST_IN_A_BOX = 10


def importance(study: StudyRecord, figure: Figure, names: ColumnNames) -> None:
    leading = study.overview.importance.head(_MOST_PREDICTORS)
    frequency = analysis.selection_frequency(study)
    figure.set_size_inches(WIDTH, 0.9 + 0.27 * len(leading) + 0.22 * frequency.shape[1])
    panels = figure.subplots(1, 1 + (not frequency.empty), sharey=True, squeeze=False)[0]
    positions = np.arange(len(leading))
    panels[0].barh(positions, leading, color=BLUE, height=0.65)
    panels[0].set_yticks(positions, [label(names(name), 36) for name in leading.index])
    panels[0].set_ylim(len(leading) - 0.4, -0.6)
    panels[0].set_xlabel("Importance (mean decrease in Gini impurity)")
    panels[0].grid(axis="x")
    if not frequency.empty:
        shares = frequency.reindex(leading.index).iloc[:, : len(COLOURS) - 1]
        marks = [
            panels[1].plot(column, positions, "osD^v<"[i], color=COLOURS[i + 1], fillstyle="none")[
                0
            ]
            for i, (_, column) in enumerate(shares.items())
        ]
        panels[1].set(xlim=(-0.03, 1.03), xlabel="How often it was selected")
        panels[1].xaxis.set_major_formatter(PercentFormatter(1))
        panels[1].grid()
        figure.legend(marks, [label(name) for name in shares], loc="outside lower right")
    for axes in panels:
        axes.tick_params(axis="y", length=0)


def decision_regions(study: StudyRecord, figure: Figure, names: ColumnNames) -> None:
    analysis.need_two_classes(study)
    regions = study.overview.regions
    if regions is None:
        raise InputError("Decision regions need two or more measured (numeric) predictors.")
    n_panels = len(regions.held_values)
    figure.set_size_inches(WIDTH, 4.1)
    panels = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    shade = "#fbdcc4"
    marks = {True: ("Cases", "D", "#8c3b00"), False: ("Non-cases", "o", BLUE)}
    for number, (axes, scores) in enumerate(zip(panels, regions.scores, strict=True)):
        if scores.max() > 0:
            axes.contourf(regions.x, regions.y, scores, [0, scores.max() + 1], colors=[shade])
        if scores.min() < 0 < scores.max():
            axes.contour(regions.x, regions.y, scores, [0], colors=[ORANGE], linewidths=1)
        points = regions.points[regions.points["panel"] == number]
        for is_positive, (_, marker, colour) in marks.items():
            _draw_quartiles(axes, points[points["is_positive"] == is_positive], marker, colour)
        axes.set(
            xlim=regions.x[[0, -1]],
            ylim=regions.y[[0, -1]],
            xlabel=label(names(regions.x_name), 34),
        )
        if regions.held_name is not None:
            held = significant(regions.held_values[number])
            axes.set_title(f"{label(names(regions.held_name), 30)} held at {held}", fontsize=10)
    panels[0].set_ylabel(label(names(regions.y_name), 34))
    handles = [Patch(facecolor=shade, edgecolor=ORANGE, label="Called positive")] + [
        Line2D([], [], marker=marker, color=colour, label=f"{name}: median and quartiles")
        for name, marker, colour in marks.values()
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3)


def _draw_quartiles(axes: Axes, points: pd.DataFrame, marker: str, colour: str) -> None:
    """A group's summary, in which no patient can be picked out."""
    if len(points) >= _FEWEST_IN_A_BOX:
        low, median, high = points[["x", "y"]].quantile([0.25, 0.5, 0.75]).to_numpy()
        axes.add_patch(Rectangle(low, *(high - low), fill=False, edgecolor=colour, linewidth=1.5))
        axes.plot(*median, marker, color=colour)


def panel_sizes(study: StudyRecord, figure: Figure) -> None:
    table = analysis.panel_sizes(study)
    figure.set_size_inches(WIDTH, 2.9)
    axes = figure.subplots()
    axes.fill_between(
        table.index, table["auc_low"], table["auc_high"], color=BLUE, alpha=0.15, lw=0
    )
    axes.plot(table["auc"], "o-", color=BLUE)
    smallest = table[table["enough"]].head(1)
    axes.plot(smallest["auc"], "o", color=ORANGE, markersize=13, fillstyle="none", mew=2)
    axes.set(xscale="log", xlabel="Number of predictors", ylabel="AUC, with 95% CI")
    axes.set_xticks(table.index, [str(size) for size in table.index])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid()


def drift(study: StudyRecord, figure: Figure, names: ColumnNames) -> None:
    table = analysis.drift(study).reset_index().dropna(subset="shift")
    # By site, each predictor shows the site at which it moved most.
    table = table.iloc[np.argsort(-table["shift"].abs().to_numpy(), kind="stable")]
    table = table.drop_duplicates("column").head(_MOST_PREDICTORS)
    figure.set_size_inches(WIDTH, 0.8 + 0.25 * len(table))
    axes = figure.subplots()
    positions = np.arange(len(table))
    colours = [ORANGE if drifted else GREY for drifted in table["drifted"]]
    axes.hlines(positions, table["shift_low"], table["shift_high"], colours, linewidth=2.2)
    axes.scatter(table["shift"], positions, c=colours, zorder=3)
    axes.axvline(0, color=GREY, linestyle=":")
    shown = table["column"].map(names) + (" at " + table["tested"] if len(study.splits) > 1 else "")
    axes.set_yticks(positions, [label(name, 60) for name in shown])
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.set_xlabel("Shift from the training rows, in SDs, with 95% CI")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
