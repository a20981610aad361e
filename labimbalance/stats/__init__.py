"""Confidence intervals, tests, sample sizes and checks for drift, with no study needed."""

from labimbalance.stats._anova import Anova, two_way_anova
from labimbalance.stats._calibration import RiskCurve, calibration_line, fit_risk_curve, platt_curve
from labimbalance.stats._describe import describe_by_outcome, missing_by_outcome
from labimbalance.stats._drift import ColumnSummary, drift_table, summarise_columns
from labimbalance.stats._gains import Gains
from labimbalance.stats._influence import USUAL_ALLOWANCE, Clusters, Estimate, student_margin
from labimbalance.stats._interval_text import interval_text
from labimbalance.stats._intervals import (
    corrected_t_test,
    group_means,
    holm,
    poisson_interval,
    ratio_interval,
    signed_rank_p_value,
    wilson_interval,
)
from labimbalance.stats._metrics import (
    DIRECTIONS,
    METRICS,
    against_the_rest,
    call_metrics,
    confusion_cells,
    mean_over_classes,
    score_classes,
    score_predictions,
)
from labimbalance.stats._ranking import Ranking, auc_interval
from labimbalance.stats._sample_size import highest_r_squared, patients_needed, r_squared_from_auc
from labimbalance.stats._simultaneous import Rivals

# These are for analysts. The other names are the parts that a study's analyses are built from.
__all__ = [
    "Anova",
    "auc_interval",
    "corrected_t_test",
    "drift_table",
    "group_means",
    "holm",
    "interval_text",
    "patients_needed",
    "poisson_interval",
    "r_squared_from_auc",
    "signed_rank_p_value",
    "summarise_columns",
    "wilson_interval",
]
