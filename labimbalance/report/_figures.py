"""The report's figures."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from labimbalance._pages import significant
from labimbalance._plotting import (
    BLUE,
    COLOURS,
    DASHES,
    GREY,
    ORANGE,
    WIDTH,
    Picture,
    label,
    new_figure,
)
from labimbalance.errors import InputError, check_choice
from labimbalance.stats import Ranking
from labimbalance.study import Study

_MOST_CURVES = 10
_MOST_PREDICTORS = 15


def draw(study: Study, kind: str) -> Picture:
    check_choice("kind", kind, _DRAWINGS)
    if not study.completed and kind not in ("importance", "regions"):
        raise InputError("Every recipe failed, so there is nothing to plot. See study.failures.")
    with new_figure() as figure:
        _DRAWINGS[kind](study, figure)
    return figure


def _auc(study: Study, figure: Figure) -> None:
    ranked = study.summary().dropna(subset="auc").sort_values("auc", kind="stable")
    figure.set_size_inches(WIDTH, 0.75 + 0.33 * len(ranked))
    axes = figure.subplots()
    positions = np.arange(len(ranked))
    colours = [BLUE if name == study.best else GREY for name in ranked.index]
    axes.hlines(positions, ranked["auc_low"], ranked["auc_high"], colours, linewidth=2.2)
    axes.scatter(ranked["auc"], positions, c=colours, s=46, zorder=3, clip_on=False)
    axes.axvline(0.5, color=GREY, linestyle=":")
    axes.set_yticks(positions, [label(name) for name in ranked.index])
    axes.set_xlim(np.nanmin([0.5, *ranked["auc_low"], *ranked["auc"]]) - 0.02, 1)
    axes.set_ylim(-0.6, len(ranked) - 0.4)
    axes.set_xlabel("AUC, with 95% interval (0.5 is guessing, 1 is perfect)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _rankings(study: Study) -> Iterator[tuple[str, list[Ranking], dict[str, Any]]]:
    """The leading recipes, each with its splits' rankings and a line style."""
    aucs = study.scores.groupby("recipe")["auc"].mean()[list(study.completed)]
    truths = [study.cohort.is_positive[split.test] for split in study.splits]
    for i, name in enumerate(aucs.nlargest(_MOST_CURVES).index):
        fits = zip(truths, study.completed[name], strict=True)
        style = {
            "color": COLOURS[i % len(COLOURS)],
            "linestyle": DASHES[i % len(DASHES)],
            "linewidth": 1.4 if i else 2.3,
            "label": label(name),
        }
        yield name, [Ranking.of(truth, fit.score) for truth, fit in fits], style


def _roc(study: Study, axes: Axes) -> None:
    rates = np.linspace(0, 1, 201) ** 2  # Denser near zero, where the curve bends.
    for _, rankings, style in _rankings(study):
        found = np.mean([ranking.roc_at(rates) for ranking in rankings], axis=0)
        axes.plot(np.append(0, rates), np.append(0, found), **style)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.set(title="ROC curve", ylim=(0, 1.01), ylabel="Positives found (sensitivity)")
    axes.set_xlabel("Negatives flagged (1 − specificity)")


def _precision_recall(study: Study, axes: Axes) -> None:
    found = np.linspace(0.01, 1, 100)
    for _, rankings, style in _rankings(study):
        axes.plot(found, np.mean([r.precision_at(found) for r in rankings], axis=0), **style)
    axes.axhline(study.cohort.is_positive.mean(), color=GREY, linewidth=0.8)
    axes.set(title="Precision-recall curve", ylabel="Flags that are right (precision)")
    axes.set_xlabel("Positives found (sensitivity)")
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.01))


def _curves(*panels: Callable[[Study, Axes], None]) -> Callable[[Study, Figure], None]:
    def draw_panels(study: Study, figure: Figure) -> None:
        n_curves = min(len(study.completed), _MOST_CURVES)
        n_lines = -(-n_curves // len(panels))
        figure.set_size_inches(WIDTH / 2 * len(panels), 4.1 + 0.24 * n_lines)
        for panel, axes in zip(
            panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True
        ):
            panel(study, axes)
            axes.set_xlim(0, 1)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.grid()
        lines = axes.get_lines()[:n_curves]
        labels = [line.get_label() for line in lines]
        figure.legend(lines, labels, loc="outside lower center", ncols=len(panels), handlelength=3)

    return draw_panels


def _importance(study: Study, figure: Figure) -> None:
    importance = study.overview.importance.head(_MOST_PREDICTORS)
    frequency = study.selection_frequency()
    figure.set_size_inches(WIDTH, 0.9 + 0.27 * len(importance) + 0.22 * frequency.shape[1])
    panels = figure.subplots(1, 1 + (not frequency.empty), sharey=True, squeeze=False)[0]
    positions = np.arange(len(importance))
    panels[0].barh(positions, importance, color=BLUE, height=0.65)
    panels[0].set_yticks(positions, [label(name, 36) for name in importance.index])
    panels[0].set_ylim(len(importance) - 0.4, -0.6)
    panels[0].set_xlabel("Importance (mean decrease in Gini impurity)")
    panels[0].grid(axis="x")
    if not frequency.empty:
        shares = frequency.reindex(importance.index).iloc[:, : len(COLOURS) - 1]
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


def _regions(study: Study, figure: Figure) -> None:
    regions = study.overview.regions
    if regions is None:
        raise InputError("Decision regions need two or more measured (numeric) predictors.")
    n_panels = len(regions.held_values)
    figure.set_size_inches(WIDTH, 4.1)
    panels = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    shade = "#fbdcc4"
    marks: dict[bool, dict[str, Any]] = {
        False: {"marker": "o", "color": BLUE, "markersize": 3.4, "fillstyle": "none"},
        True: {"marker": "x", "color": ORANGE, "markersize": 4.2},
    }
    for number, (axes, scores) in enumerate(zip(panels, regions.scores, strict=True)):
        if scores.max() > 0:
            axes.contourf(regions.x, regions.y, scores, [0, scores.max() + 1], colors=[shade])
        if scores.min() < 0 < scores.max():
            axes.contour(regions.x, regions.y, scores, [0], colors=[ORANGE], linewidths=1)
        points = regions.points[regions.points["panel"] == number]
        for is_positive, mark in marks.items():
            group = points[points["is_positive"] == is_positive]
            axes.plot(group["x"], group["y"], linestyle="", markeredgewidth=0.8, **mark)
        axes.set(xlim=regions.x[[0, -1]], ylim=regions.y[[0, -1]], xlabel=label(regions.x_name, 34))
        if regions.held_name is not None:
            held = significant(regions.held_values[number])
            axes.set_title(f"{label(regions.held_name, 30)} held at {held}", fontsize=10)
    panels[0].set_ylabel(label(regions.y_name, 34))
    cohort = study.cohort
    handles = [Patch(facecolor=shade, edgecolor=ORANGE)]
    labels = ["Called positive"]
    for is_positive, result in ((True, cohort.positive_label), (False, cohort.negative_label)):
        handles.append(Line2D([], [], linestyle="", **marks[is_positive]))  # type: ignore[arg-type]
        labels.append(label(f"{cohort.outcome} {result}", 36))
    figure.legend(handles, labels, loc="outside lower center", ncols=3)


_DRAWINGS: dict[str, Callable[[Study, Figure], None]] = {
    "auc": _auc,
    "roc": _curves(_roc),
    "precision_recall": _curves(_precision_recall),
    "curves": _curves(_roc, _precision_recall),
    "importance": _importance,
    "regions": _regions,
}
