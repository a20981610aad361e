"""One patient's risk, built up from a typical patient's."""

from typing import Any

import numpy as np
from scipy.special import expit, logit

from labimbalance._display.plotting import BLUE, GREY, ORANGE, Picture, label, new_figure
from labimbalance.errors import check_count, counted
from labimbalance.scoring import ModelRecord
from labimbalance.scoring.explain import PatientExplanation

_SMALLEST_SHOWN = 0.005
_TICKS = 9


def waterfall(model: ModelRecord, found: PatientExplanation, max_predictors: int) -> Picture:
    """A bar for each contribution, on a log-odds axis that is labelled with risks."""
    max_predictors = check_count("max_predictors", max_predictors)
    n_shown = min(max_predictors, int((np.abs(found.values) >= _SMALLEST_SHOWN).sum()))
    n_shown += len(found.values) == n_shown + 1  # One other would take a line anyway.
    names, values = found.results[:n_shown], found.values[:n_shown].tolist()
    if n_others := len(found.values) - n_shown:
        names.append(counted(n_others, "other predictor"))
        values.append(found.values[n_shown:].sum())
    ends = found.baseline + np.cumsum([0, *values])
    lines, last = np.arange(1, len(values) + 1), len(values) + 1
    cutoff = model.cutoff if found.label == model.positive_label else None
    marks = [*ends, *([logit(cutoff)] if cutoff and cutoff < 1 else [])]
    margin = 0.12 * max(np.ptp(marks), 1)
    low, high = min(marks) - margin, max(marks) + margin
    with new_figure(height=2.0 + 0.36 * (last + 1)) as figure:
        axes: Any = figure.subplots()
        colours = [ORANGE if value > 0 else BLUE for value in values]
        axes.barh(lines, values, 0.62, left=ends[:-1], color=colours)
        axes.vlines(ends, np.arange(last), np.arange(last) + 1, color=GREY, lw=0.8, zorder=0.9)
        axes.plot(ends[[0, -1]], [0, last], "o", color="black")
        texts = [_percent(expit(ends[0])), *map(_signed, values), _percent(expit(ends[-1]))]
        edges = [ends[0], *np.maximum(ends[:-1], ends[1:]), ends[-1]]
        for line, (text, edge) in enumerate(zip(texts, edges, strict=True)):
            look = {"va": "center", "weight": "bold" if line in (0, last) else "normal"}
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            axes.annotate(text, (edge, line), (7, 0), textcoords="offset points", bbox=box, **look)
        if len(marks) > len(ends):
            axes.axvline(marks[-1], color="black", linewidth=1, linestyle=(0, (4, 3)), zorder=0.8)
            top = axes.secondary_xaxis("top")
            top.set_ticks(marks[-1:], [f"Cut-off {_percent(expit(marks[-1]))}"])
            top.spines["top"].set_visible(False)
        shown = ["A typical patient", *(label(name, 40) for name in names), "This patient"]
        axes.set_yticks(range(last + 1), shown)
        axes.tick_params(axis="y", length=0)
        risks = _round_risks(low, high)
        axes.set_xticks(logit(risks), [f"{100 * risk:.10g}%" for risk in risks])
        axes.set(xlim=(low, high), ylim=(last + 0.6, -0.6), xlabel="Risk, on a log-odds scale")
        axes.grid(axis="x")
        title = f"Risk of {model.outcome} = {found.label}: {texts[-1]}. Call: {found.call}"
        figure.suptitle(label(title, 80), weight="bold")
        figure.supxlabel(_footnote(model, found), fontsize=9)
    return figure


def _footnote(model: ModelRecord, found: PatientExplanation) -> str:
    error = found.standard_error
    precision = f"standard errors at most {max(error, 0.001):.3f}" if error > 1e-6 else "exact"
    return (
        f"Bars are contributions to the log-odds ({precision}). A typical patient has the training "
        "medians and commonest categories.\nThey describe the model, and do not show what causes "
        f"the outcome.{' The model learned from simulated data.' * model.provenance.simulated}"
    )


def _signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "\N{MINUS SIGN}") if abs(value) >= 0.005 else "0.00"


def _percent(risk: float) -> str:
    if not 1e-5 <= risk <= 0.999:
        return "under 0.001%" if risk < 0.5 else "over 99.9%"
    return f"{100 * risk:.2g}%" if risk < 0.99 else f"{risk:.1%}"


def _round_risks(low: float, high: float) -> list[float]:
    """Round risks between these log-odds, the roundest first, where there is room for them."""
    chosen: list[float] = []
    small = (digit / 10**power for digit in (1, 5, 2, 3, 4) for power in range(1, 7))
    for risk in (each for x in small for each in (x, 1 - x)):
        has_room = all(abs(logit(risk) - logit(x)) > (high - low) / (_TICKS + 2) for x in chosen)
        if low < logit(risk) < high and has_room:
            chosen.append(risk)
    return sorted(chosen)
