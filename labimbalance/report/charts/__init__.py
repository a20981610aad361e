"""Every figure of a study or an evaluation."""

from labimbalance.report.charts._by_name import draw, draw_for_report
from labimbalance.report.charts._control import control_charts
from labimbalance.report.charts._evaluation import evaluation_decision_curve, evaluation_figure
from labimbalance.report.charts._recipes import MOST_CURVES
