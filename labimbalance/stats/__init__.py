"""Statistics on held-out predictions. Nothing here fits a recipe."""

from labimbalance.stats._anova import Anova, two_way_anova
from labimbalance.stats._calibration import RiskCurve, fit_risk_curve
from labimbalance.stats._describe import describe_by_outcome, missing_by_outcome
from labimbalance.stats._drift import ColumnSummary, drift_table, summarise_columns
from labimbalance.stats._intervals import Resamples, compare_pairs, wilson_interval
from labimbalance.stats._metrics import (
    METRICS,
    against_the_rest,
    confusion_counts,
    proportions,
    score_classes,
    score_predictions,
)
from labimbalance.stats._ranking import Ranking, auc_interval, delong_variance

__all__ = [
    "METRICS",
    "Anova",
    "ColumnSummary",
    "Ranking",
    "Resamples",
    "RiskCurve",
    "against_the_rest",
    "auc_interval",
    "compare_pairs",
    "confusion_counts",
    "delong_variance",
    "describe_by_outcome",
    "drift_table",
    "fit_risk_curve",
    "missing_by_outcome",
    "proportions",
    "score_classes",
    "score_predictions",
    "summarise_columns",
    "two_way_anova",
    "wilson_interval",
]
