"""Statistics of a finished study, as functions of its record. None fits a recipe."""

from labimbalance.study.analysis._across_studies import compare_studies
from labimbalance.study.analysis._breakdown import (
    EVERYONE,
    FEWEST_CASES,
    class_table,
    confusion_matrix,
    per_class,
    subgroup_table,
    subgroups,
)
from labimbalance.study.analysis._clinical_use import (
    Shares,
    as_shares,
    calibration,
    calibration_table,
    decision_curve,
    net_benefit_table,
    predictive_values,
    risk_distribution,
    workload,
)
from labimbalance.study.analysis._comparators import AGE_AND_SEX, Comparator, on_shared_rows
from labimbalance.study.analysis._comparison import (
    against_best,
    anova,
    balancing_verdict,
    compare,
    compare_recipes,
    oversampling,
    standings,
    verdicts,
    winner,
)
from labimbalance.study.analysis._description import (
    class_counts,
    cohort_table,
    lab_indices,
    missingness,
)
from labimbalance.study.analysis._estimates import FIGURES, Estimates, figures
from labimbalance.study.analysis._held_out import HeldOut
from labimbalance.study.analysis._practice import (
    MATERIAL_LOSS,
    against_baselines,
    against_practice,
    practice_table,
    simplicity,
)
from labimbalance.study.analysis._reliability import (
    PANEL_TOLERANCE,
    drift,
    panel_sizes,
    robustness,
    sample_size,
)
from labimbalance.study.analysis._summary import (
    beats_chance,
    best_recipe,
    figures_of,
    held_out,
    need_calibration,
    need_two_classes,
    recipe_name,
    summary,
)
from labimbalance.study.analysis._tables import (
    balancing,
    prediction_table,
    score_table,
    selection_frequency,
    tuning,
)
