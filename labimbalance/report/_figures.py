"""The report's figures. They use no pyplot, so drawing them changes nothing in a notebook."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from labimbalance._pages import significant
from labimbalance.errors import InputError, check_choice
from labimbalance.stats import Ranking
from labimbalance.study import Study

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)))
_BLUE, _ORANGE = _COLOURS[:2]
_GREY = "#8a949e"
_WIDTH = 9.6
_MOST_CURVES = 10
MOST_PREDICTORS = 15
_STYLE: Any = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "text.parse_math": False,  # A column may well have a dollar sign in its name.
    "text.usetex": False,
}
_SVG_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "labimbalance"}


class Picture(Figure):
    """A figure that a notebook shows even when pyplot was never imported."""

    def _repr_svg_(self) -> str:
        text = io.StringIO()
        with matplotlib.rc_context(_SVG_STYLE), warnings.catch_warnings():
            # The browser draws the text, so it does not matter what matplotlib's font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            self.savefig(text, format="svg", metadata=blank)
        return text.getvalue()

    def as_data_url(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self._repr_svg_().encode()).decode()


def draw(study: Study, kind: str) -> Picture:
    check_choice("kind", kind, _DRAWINGS)
    if not study.completed and kind not in ("importance", "regions"):
        raise InputError("Every recipe failed, so there is nothing to plot. See study.failures.")
    with matplotlib.rc_context(_STYLE):
        figure = Picture(layout="constrained")
        _DRAWINGS[kind](study, figure)
    return figure


def _label(text: object, width: int = 48) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return textwrap.fill(printable, width, max_lines=2, placeholder="…")


def _auc(study: Study, figure: Figure) -> None:
    ranked = study.summary().dropna(subset="auc").sort_values("auc", kind="stable")
    figure.set_size_inches(_WIDTH, 0.75 + 0.33 * len(ranked))
    axes = figure.subplots()
    positions = np.arange(len(ranked))
    colours = [_BLUE if name == study.best else _GREY for name in ranked.index]
    axes.hlines(positions, ranked["auc_low"], ranked["auc_high"], colours, linewidth=2.2)
    axes.scatter(ranked["auc"], positions, c=colours, s=46, zorder=3, clip_on=False)
    axes.axvline(0.5, color=_GREY, linestyle=":")
    axes.set_yticks(positions, [_label(name) for name in ranked.index])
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
            "color": _COLOURS[i % len(_COLOURS)],
            "linestyle": _DASHES[i % len(_DASHES)],
            "linewidth": 1.4 if i else 2.3,
            "label": _label(name),
        }
        yield name, [Ranking.of(truth, fit.score) for truth, fit in fits], style


def _roc(study: Study, axes: Axes) -> None:
    rates = np.linspace(0, 1, 201) ** 2  # Denser near zero, where the curve bends.
    for _, rankings, style in _rankings(study):
        found = np.mean([ranking.roc_at(rates) for ranking in rankings], axis=0)
        axes.plot(np.append(0, rates), np.append(0, found), **style)
    axes.plot([0, 1], [0, 1], color=_GREY, linewidth=0.8)
    axes.set(title="ROC curve", ylim=(0, 1.01), ylabel="Positives found (sensitivity)")
    axes.set_xlabel("Negatives flagged (1 − specificity)")


def _precision_recall(study: Study, axes: Axes) -> None:
    found = np.linspace(0.01, 1, 100)
    for _, rankings, style in _rankings(study):
        axes.plot(found, np.mean([r.precision_at(found) for r in rankings], axis=0), **style)
    axes.axhline(study.cohort.is_positive.mean(), color=_GREY, linewidth=0.8)
    axes.set(title="Precision-recall curve", ylabel="Flags that are right (precision)")
    axes.set_xlabel("Positives found (sensitivity)")
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.01))


def _curves(*panels: Callable[[Study, Axes], None]) -> Callable[[Study, Figure], None]:
    def draw_panels(study: Study, figure: Figure) -> None:
        n_curves = min(len(study.completed), _MOST_CURVES)
        n_lines = -(-n_curves // len(panels))
        figure.set_size_inches(_WIDTH / 2 * len(panels), 4.1 + 0.24 * n_lines)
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
    importance = study.overview.importance.head(MOST_PREDICTORS)
    frequency = study.selection_frequency()
    figure.set_size_inches(_WIDTH, 0.9 + 0.27 * len(importance) + 0.22 * frequency.shape[1])
    panels = figure.subplots(1, 1 + (not frequency.empty), sharey=True, squeeze=False)[0]
    positions = np.arange(len(importance))
    panels[0].barh(positions, importance, color=_BLUE, height=0.65)
    panels[0].set_yticks(positions, [_label(name, 36) for name in importance.index])
    panels[0].set_ylim(len(importance) - 0.4, -0.6)
    panels[0].set_xlabel("Importance (mean decrease in Gini impurity)")
    panels[0].grid(axis="x")
    if not frequency.empty:
        shares = frequency.reindex(importance.index).iloc[:, : len(_COLOURS) - 1]
        marks = [
            panels[1].plot(column, positions, "osD^v<"[i], color=_COLOURS[i + 1], fillstyle="none")[
                0
            ]
            for i, (_, column) in enumerate(shares.items())
        ]
        panels[1].set(xlim=(-0.03, 1.03), xlabel="How often it was selected")
        panels[1].xaxis.set_major_formatter(PercentFormatter(1))
        panels[1].grid()
        figure.legend(marks, [_label(name) for name in shares], loc="outside lower right")
    for axes in panels:
        axes.tick_params(axis="y", length=0)


def _regions(study: Study, figure: Figure) -> None:
    regions = study.overview.regions
    if regions is None:
        raise InputError("Decision regions need two or more measured (numeric) predictors.")
    n_panels = len(regions.held_values)
    figure.set_size_inches(_WIDTH, 4.1)
    panels = figure.subplots(1, n_panels, sharey=True, squeeze=False)[0]
    shade = "#fbdcc4"
    marks: dict[bool, dict[str, Any]] = {
        False: {"marker": "o", "color": _BLUE, "markersize": 3.4, "fillstyle": "none"},
        True: {"marker": "x", "color": _ORANGE, "markersize": 4.2},
    }
    for number, (axes, scores) in enumerate(zip(panels, regions.scores, strict=True)):
        if scores.max() > 0:
            axes.contourf(regions.x, regions.y, scores, [0, scores.max() + 1], colors=[shade])
        if scores.min() < 0 < scores.max():
            axes.contour(regions.x, regions.y, scores, [0], colors=[_ORANGE], linewidths=1)
        points = regions.points[regions.points["panel"] == number]
        for is_positive, mark in marks.items():
            group = points[points["is_positive"] == is_positive]
            axes.plot(group["x"], group["y"], linestyle="", markeredgewidth=0.8, **mark)
        axes.set(
            xlim=regions.x[[0, -1]], ylim=regions.y[[0, -1]], xlabel=_label(regions.x_name, 34)
        )
        if regions.held_name is not None:
            held = significant(regions.held_values[number])
            axes.set_title(f"{_label(regions.held_name, 30)} held at {held}", fontsize=10)
    panels[0].set_ylabel(_label(regions.y_name, 34))
    cohort = study.cohort
    handles = [Patch(facecolor=shade, edgecolor=_ORANGE)]
    labels = ["Called positive"]
    for is_positive, label in ((True, cohort.positive_label), (False, cohort.negative_label)):
        handles.append(Line2D([], [], linestyle="", **marks[is_positive]))  # type: ignore[arg-type]
        labels.append(_label(f"{cohort.outcome} {label}", 36))
    figure.legend(handles, labels, loc="outside lower center", ncols=3)


_DRAWINGS: dict[str, Callable[[Study, Figure], None]] = {
    "auc": _auc,
    "roc": _curves(_roc),
    "precision_recall": _curves(_precision_recall),
    "curves": _curves(_roc, _precision_recall),
    "importance": _importance,
    "regions": _regions,
}
