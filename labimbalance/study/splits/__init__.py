"""Cross-validation splits that keep each patient on one side."""

from labimbalance.study.splits._by_column import ByDate, BySite
from labimbalance.study.splits._checks import as_recipes, check_enough_in_splits
from labimbalance.study.splits._inner import Place, Training, describe_inner, inner_trainings
from labimbalance.study.splits._splitters import (
    Split,
    Splitting,
    inner_splits,
    patient_codes,
    patient_labels,
    splits_by_column,
    splits_by_splitter,
    stratified_splitter,
)
