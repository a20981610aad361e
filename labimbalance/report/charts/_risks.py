"""Figures of one recipe's risks and calls."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator
from scipy.special import expit, logit

from labimbalance._display.pages import DASH
from labimbalance._display.plotting import BLUE, COLOURS, GREY, ORANGE, WIDTH, label
from labimbalance.errors import InputError
from labimbalance.report._names import ColumnNames
from labimbalance.study import analysis
from labimbalance.study.privacy import is_small, suppressed
from labimbalance.study.record import StudyRecord

_HALF = WIDTH / 2, 3.6  # These sit two to a row in the report.
_RISK_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999)
_RARE = 0.1
_FEWEST_IN_A_BAND = 5
_RULE_COLOURS = COLOURS[2:6]  # More rules than these would crowd a figure.


def _half_panel(figure: Figure, **settings: str) -> Axes:
    figure.set_size_inches(*_HALF)
    axes = figure.subplots()
    axes.set(**settings)
    axes.grid()
    return axes


def _as_percent(axis: Axis, ticks: tuple[float, ...] = ()) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.4g}%"))
    axis.set_minor_locator(NullLocator())
    if ticks:
        axis.set_major_locator(FixedLocator(ticks))


def _risk_axis(axes: Axes, low: float, high: float) -> None:
    axes.set_xscale("logit")
    axes.set_xlim(low, high)
    is_wide = logit(high) - logit(low) > 5
    ticks = tuple(float(f"{risk:.2g}") for risk in expit(np.linspace(logit(low), logit(high), 6)))
    _as_percent(axes.xaxis, _RISK_TICKS if is_wide else ticks[1:-1])


def _mark_cutoffs(axes: Axes, study: StudyRecord, recipe: str | None) -> None:
    cutoffs = (
        analysis.workload(study, recipe, cutoffs=[])
        .set_index("kind")["cutoff"]
        .clip(1e-6, 1 - 1e-6)
    )
    axes.axvline(cutoffs["chosen"], color="black", linestyle="--", linewidth=1, label="Cut-off")
    if "equivocal" in cutoffs:
        ends = cutoffs["equivocal"], cutoffs["chosen"]
        axes.axvspan(*ends, color=GREY, alpha=0.18, linewidth=0, label="Equivocal")


def _legend(figure: Figure) -> None:
    figure.legend(
        loc="outside lower center", ncols=3, columnspacing=1, handlelength=1.5, fontsize=9
    )


def calibration(study: StudyRecord, figure: Figure, recipe: str | None = None) -> None:
    table = analysis.calibration(study, recipe)
    axes = _half_panel(figure, title="Calibration", xlabel="Predicted risk", ylabel="Observed risk")
    top = min(1.05 * max(table["observed_high"].max(), table["risk"].max()), 1.01)
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.8, label="Ideal")
    axes.vlines(table["risk"], table["observed_low"], table["observed_high"], BLUE)
    axes.plot(
        table["risk"],
        table["observed"],
        "o",
        color=BLUE,
        clip_on=False,
        label="Groups, with 95% CIs",
    )
    ticks: tuple[float, ...] = ()
    if study.cohort.is_positive.mean() < _RARE:  # Or most groups would crowd into the corner.
        roots = (lambda x: np.sqrt(np.abs(x)), np.square)
        axes.set_xscale("function", functions=roots)
        axes.set_yscale("function", functions=roots)
        ticks = tuple(float(f"{top * step**2:.1g}") for step in (0, 0.15, 0.35, 0.6, 0.85))
    axes.set(xlim=(0, top), ylim=(0, top))
    _as_percent(axes.xaxis, ticks)
    _as_percent(axes.yaxis, ticks)
    _legend(figure)


def risk_distribution(study: StudyRecord, figure: Figure, recipe: str | None = None) -> None:
    table = analysis.risk_distribution(study, recipe)
    axes = _half_panel(
        figure, title="Risks given", xlabel="Predicted risk", ylabel="Share of the class"
    )
    edges = [*table["risk_from"], table["risk_to"].iloc[-1]]
    _risk_axis(axes, edges[0], edges[-1])
    held = analysis.held_out(study, recipe)
    others = _joined(table["negatives"], held.count_patients(~held.is_positive))
    cases = _joined(table["positives"], held.count_patients(held.is_positive))
    axes.stairs(others, edges, color=BLUE, fill=True, alpha=0.35, label="Non-cases")
    axes.stairs(cases, edges, color=ORANGE, linewidth=1.8, label="Cases")
    _mark_cutoffs(axes, study, recipe)
    _as_percent(axes.yaxis)
    _legend(figure)


def _joined(shares: pd.Series, n_patients: int) -> pd.Series:
    """Each band shares its patients with its neighbours, until they hold five between them."""
    runs, run, held = [], 0, 0.0
    for share in shares:
        runs.append(run)
        held += share * n_patients
        if held >= _FEWEST_IN_A_BAND:
            run, held = run + 1, 0.0
    return shares.groupby(np.minimum(runs, max(run - 1, 0))).transform("mean")


def decision_curve(
    study: StudyRecord, figure: Figure, recipe: str | None = None, prevalence: float | None = None
) -> None:
    curves = analysis.decision_curve(study, recipe, prevalence=prevalence)
    shared = analysis.held_out(study, recipe).among(analysis.on_shared_rows(study)[0])
    draw_decision_curve(figure, curves, prevalence or shared.prevalence)


def draw_decision_curve(figure: Figure, curves: pd.DataFrame, prevalence: float) -> None:
    """From a table such as `decision_curve` gives."""
    table = 1000 * curves.set_index("threshold")
    axes = _half_panel(
        figure,
        title="Decision curve",
        xlabel="Lowest risk worth a confirmatory test",
        ylabel="Net cases found per 1,000",
    )
    axes.plot(table["net_benefit"], color=BLUE, linewidth=2.2, label="Follow the model")
    axes.plot(table["test_all"], color=ORANGE, linestyle="--", label="Test all")
    axes.axhline(0, color="black", linewidth=1, label="Test nobody")
    for name, colour in zip(table.columns[2:], _RULE_COLOURS, strict=False):
        axes.plot(table[name], color=colour, linewidth=1.4, label=label(name, 20))
    top = 1000 * prevalence
    axes.set(xlim=(0, table.index[-1]), ylim=(-0.15 * top, 1.05 * top))
    _as_percent(axes.xaxis)
    _legend(figure)


def workload(
    study: StudyRecord,
    figure: Figure,
    recipe: str | None = None,
    stated: dict[str, float] | None = None,
) -> None:
    """`stated` has the final model's own sensitivity and specificity, which place its mark."""
    cutoffs = analysis.risk_distribution(study, recipe, bins=80)["risk_from"].tolist()
    table = analysis.workload(study, recipe, cutoffs=cutoffs).set_index("kind")
    axes = _half_panel(
        figure,
        title="Tests against missed cases",
        xlabel="Confirmatory tests per 1,000",
        ylabel="Cases missed per 1,000",
    )
    curve = table.loc[["fixed"]]
    axes.plot(curve["tests"], curve["missed"], color=BLUE, linewidth=2.2, label="Any cut-off")
    cases = table.loc["chosen", ["found", "missed"]].sum()
    if stated:
        missed, alarms = cases * (1 - stated["sensitivity"]), 1 - stated["specificity"]
        table.loc["chosen", ["tests", "missed"]] = cases - missed + (1000 - cases) * alarms, missed
    axes.plot([0, 1000], [cases, 0], color=GREY, linewidth=0.8, label="Guessing")
    for kind, name, mark in (("chosen", "Chosen", "o"), ("equivocal", "With equivocal", "s")):
        if kind in table.index:
            axes.plot(*table.loc[kind, ["tests", "missed"]], mark, color=ORANGE, label=name)
    drawn = [*analysis.on_shared_rows(study)[1]] if study.practice else []
    rules = analysis.against_practice(study, recipe).loc[drawn] if drawn else pd.DataFrame()
    for (name, rule), colour in zip(rules.iterrows(), _RULE_COLOURS, strict=False):
        # At the curve's prevalence, which the rows that have the rule's inputs may not share.
        found = cases * rule["cases"] / rule["all_cases"]
        alarms = (rule["tests"] - rule["cases"]) / (rule["rows"] - rule["all_cases"])
        tests = found + (1000 - cases) * alarms
        if not is_small(rule[["tests", "cases"]].astype(float).round()).any():
            axes.plot(tests, cases - found, "D", color=colour, label=label(name, 20))
    axes.set(xlim=(0, 1000), ylim=(0, None))
    _legend(figure)


def subgroups(
    study: StudyRecord, figure: Figure, names: ColumnNames, recipe: str | None = None
) -> None:
    table = analysis.subgroups(study, recipe)
    if table.empty:
        raise InputError(
            "The study has no subgroups.", "Name their columns in run_study's subgroups."
        )
    figure.set_size_inches(WIDTH, 0.8 + 0.27 * len(table))
    axes = figure.subplots()
    positions = np.arange(len(table))
    axes.hlines(positions, table["auc_low"], table["auc_high"], BLUE, linewidth=2.2)
    axes.plot(table["auc"], positions, "o", color=BLUE)
    axes.axvline(
        analysis.summary(study).loc[analysis.recipe_name(study, recipe), "auc"],
        color=GREY,
        linestyle=":",
    )
    shown = [
        label(f"{names(row.column)}: {row.group}{' (too few)' * row.too_few}", 60)
        for row in table.itertuples()
    ]
    axes.set_yticks(positions, shown)
    axes.set(ylim=(len(table) - 0.4, -0.6), xlabel="AUC, with 95% CI (dotted: all rows)")
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def confusion_matrix(study: StudyRecord, figure: Figure, recipe: str | None = None) -> None:
    counts = analysis.confusion_matrix(study, recipe).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)
    figure.set_size_inches(WIDTH, 1.3 + 0.48 * len(counts))
    axes = figure.subplots()
    rows = pd.Series(np.arange(counts.size) // len(counts))
    hidden = suppressed(pd.Series(counts.ravel().round()), rows).reshape(counts.shape)
    axes.pcolormesh(
        np.where(is_small(counts.round()), 0, shares.round(1)),
        cmap="Blues",
        vmin=0,
        vmax=1,
        edgecolors="white",
    )
    for (row, column), share in np.ndenumerate(shares):
        text = DASH if hidden[row, column] else f"{counts[row, column]:,.0f}\n({share:.0%})"
        colour = "white" if share > 0.6 and not is_small(counts[row, column].round()) else "black"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour, size=9)
    middles, classes = np.arange(len(counts)) + 0.5, study.cohort.classes
    axes.set_xticks(middles, [label(name, max(90 // len(classes), 6)) for name in classes])
    axes.set_yticks(middles, [label(name, 24) for name in classes])
    axes.set(xlabel="Called", ylabel="True class", ylim=(len(counts), 0))
    axes.tick_params(length=0)
