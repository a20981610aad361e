"""Figures that set the recipes side by side."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from labimbalance._display.plotting import BLUE, COLOURS, DASHES, GREY, WIDTH, label
from labimbalance.report._names import METRIC_NAMES
from labimbalance.stats import Ranking, against_the_rest
from labimbalance.study import analysis
from labimbalance.study.record import StudyRecord

MOST_CURVES = 5
_RATES = np.linspace(0, 1, 201) ** 2  # Denser near zero, where a ROC curve bends.


def _style(position: int, name: str) -> dict[str, Any]:
    return {
        "color": COLOURS[position % len(COLOURS)],
        "linestyle": DASHES[position % len(DASHES)],
        "label": label(name),
    }


def auc(study: StudyRecord, figure: Figure) -> None:
    analysis.recipe_name(study, None)
    ranked = analysis.summary(study).dropna(subset="auc").sort_values("auc", kind="stable")
    figure.set_size_inches(
        WIDTH, 0.75 + (0.33 if any(len(name) > 60 for name in ranked.index) else 0.26) * len(ranked)
    )
    axes = figure.subplots()
    positions = np.arange(len(ranked))
    is_out = analysis.against_best(study)["ruled_out"] | (not analysis.beats_chance(study))
    colours = [GREY if is_out[name] else BLUE for name in ranked.index]
    axes.hlines(positions, ranked["auc_low"], ranked["auc_high"], colours, linewidth=2.2)
    axes.scatter(ranked["auc"], positions, c=colours, s=46, zorder=3, clip_on=False)
    axes.axvline(0.5, color=GREY, linestyle=":")
    axes.set_yticks(positions, [label(name, 60) for name in ranked.index])
    axes.set_xlim(np.nanmin([0.5, *ranked["auc_low"], *ranked["auc"]]) - 0.02, 1)
    axes.set_ylim(-0.6, len(ranked) - 0.4)
    axes.set_xlabel("AUC, with 95% CI (0.5 is guessing, 1 is perfect)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def _rankings(study: StudyRecord) -> Iterator[tuple[list[Ranking], dict[str, Any]]]:
    """The leading recipes, each as its splits' rankings and a line style."""
    analysis.recipe_name(study, None)
    truths = [study.cohort.is_positive[split.test] for split in study.splits]
    for i, name in enumerate(analysis.summary(study)["auc"].dropna().nlargest(MOST_CURVES).index):
        fits = zip(truths, study.completed[name], strict=True)
        style = _style(i, name) | {"linewidth": 1.4 if i else 2.3}
        yield [Ranking.of(truth, fit.score) for truth, fit in fits], style


def _draw_roc(axes: Axes, curves: list[tuple[list[Ranking], dict[str, Any]]]) -> None:
    for rankings, style in curves:
        found = np.mean([ranking.roc_at(_RATES) for ranking in rankings], axis=0)
        axes.plot(np.append(0, _RATES), np.append(0, found), **style)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    axes.set(title="ROC curve", ylim=(0, 1.01), ylabel="Sensitivity")
    axes.set_xlabel("1 − specificity")


def _roc(study: StudyRecord, axes: Axes) -> None:
    _draw_roc(axes, list(_rankings(study)))


def _precision_recall(study: StudyRecord, axes: Axes) -> None:
    found = np.linspace(0.01, 1, 100)
    for rankings, style in _rankings(study):
        axes.plot(found, np.mean([r.precision_at(found) for r in rankings], axis=0), **style)
    axes.axhline(analysis.held_out(study, None).prevalence, color=GREY, linewidth=0.8)
    axes.set(title="PPV against sensitivity", ylabel="PPV")
    axes.set_xlabel("Sensitivity")
    axes.set_ylim(0, min(axes.get_ylim()[1], 1.01))


def _curves(*panels: Callable[[StudyRecord, Axes], None]) -> Callable[[StudyRecord, Figure], None]:
    def draw_panels(study: StudyRecord, figure: Figure) -> None:
        n_curves = min(len(study.completed), MOST_CURVES)
        n_lines = -(-n_curves // len(panels))
        figure.set_size_inches(WIDTH / 2 * len(panels), 3.8 + 0.24 * n_lines)
        for panel, axes in zip(
            panels, figure.subplots(1, len(panels), squeeze=False)[0], strict=True
        ):
            panel(study, axes)
            _in_percent(axes)
        lines = axes.get_lines()[:n_curves]
        labels = [line.get_label() for line in lines]
        figure.legend(lines, labels, loc="outside lower center", ncols=len(panels), handlelength=3)

    return draw_panels


roc, precision_recall = _curves(_roc), _curves(_precision_recall)
both_curves = _curves(_roc, _precision_recall)


def _in_percent(axes: Axes) -> None:
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid()


def class_roc(study: StudyRecord, figure: Figure, recipe: str | None = None) -> None:
    rankings: dict[int, list[Ranking]] = {}
    for split, fit in zip(
        study.splits, study.completed[analysis.recipe_name(study, recipe)], strict=True
    ):
        for code, truth, score in against_the_rest(study.cohort.labels[split.test], fit.score):
            rankings.setdefault(code, []).append(Ranking.of(truth, score))
    styles = [_style(i, study.cohort.classes[code]) for i, code in enumerate(rankings)]
    figure.set_size_inches(WIDTH, max(3.8, 0.24 * len(styles)))
    axes = figure.subplots()
    _draw_roc(axes, list(zip(rankings.values(), styles, strict=True)))
    _in_percent(axes)
    axes.set_title("Each class against the rest")
    names = [style["label"] for style in styles]
    figure.legend(axes.get_lines()[: len(names)], names, loc="outside right center", handlelength=3)


def oversampling(study: StudyRecord, figure: Figure, metric: str = "auc") -> None:
    series = analysis.oversampling(study, metric).groupby("sampler", sort=False)
    figure.set_size_inches(WIDTH, 3.2 + 0.12 * series.ngroups)
    axes = figure.subplots()
    for i, (name, rows) in enumerate(series):
        style = _style(i, name)
        ends = rows[f"{metric}_low"], rows[f"{metric}_high"]
        axes.vlines(rows["rate"], *ends, style["color"], alpha=0.35)
        axes.plot(rows["rate"], rows[metric], marker="osD^v<"[i % 6], **style)
    axes.set_xlabel("Rows added to the rarest class, as a percentage of it")
    axes.set_ylabel(f"{METRIC_NAMES[metric]}, with 95% CI")
    axes.xaxis.set_major_formatter(PercentFormatter(100, decimals=0))
    axes.grid()
    lines = axes.get_lines()
    names = [str(line.get_label()) for line in lines]
    figure.legend(lines, names, loc="outside lower center", ncols=2, handlelength=3)
