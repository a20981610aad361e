"""The pictures on an evaluation's page."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from labimbalance._display.plotting import COLOURS, GREY, WIDTH, Picture, label, new_figure
from labimbalance.report.charts._risks import draw_decision_curve
from labimbalance.scoring import EvaluationRecord
from labimbalance.stats import Ranking, against_the_rest
from labimbalance.study.analysis import calibration_table, net_benefit_table

_MOST_GROUPS, _CASES_PER_GROUP = 10, 10


def evaluation_figure(found: EvaluationRecord) -> Picture:
    """The ROC curve beside the calibration plot."""
    held = found.held
    with new_figure() as figure:
        roc, calibration = figure.subplots(1, 2)
        classes = against_the_rest(held.labels, held.risk)
        for number, (code, truth, risk) in enumerate(classes):
            colour, ranking = COLOURS[number % len(COLOURS)], Ranking.of(truth, risk)
            curve = np.append(0, ranking.false_positive_rate), np.append(0, ranking.sensitivity)
            roc.plot(*curve, color=colour, label=label(found.model.classes[code]))
            n_groups = int(np.clip(truth.sum() // _CASES_PER_GROUP, 3, _MOST_GROUPS))
            groups = calibration_table(held.classes()[number], n_groups)
            ends = groups["observed_low"], groups["observed_high"]
            calibration.vlines(groups["risk"], *ends, color=colour, linewidth=1)
            calibration.plot(groups["risk"], groups["observed"], "o", color=colour)
        if len(classes) == 1:
            at = found.metrics["estimate"]
            roc.plot(1 - at["specificity"], at["sensitivity"], "o", color=COLOURS[1])
        else:
            roc.legend(loc="lower right")
        roc.set(xlabel="1 − specificity", ylabel="Sensitivity")
        top = min(1.0, max(calibration.get_xlim()[1], calibration.get_ylim()[1]))
        calibration.set(
            xlabel="Predicted risk", ylabel="Observed risk", xlim=(0, top), ylim=(0, top)
        )
        for axes in (roc, calibration):
            axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8, linestyle="dashed")
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        return figure


def evaluation_decision_curve(found: EvaluationRecord) -> Picture:
    curves = net_benefit_table(found.held, found.practice)
    with new_figure() as figure:
        draw_decision_curve(figure, curves, max(found.held.prevalence, curves["test_all"].max()))
        figure.set_size_inches(WIDTH, 3.4)
        return figure
