"""Fitting every recipe on every split."""

from labimbalance.study.run._calls import required_columns, requiring
from labimbalance.study.run._fingerprint import fingerprint
from labimbalance.study.run._imprecision import assay_imprecision
from labimbalance.study.run._recipes import run_recipes
from labimbalance.study.run._runner import Runner
from labimbalance.study.run._subgroups import asked_subgroups, subgroup_labels
from labimbalance.study.run._workers import check_n_jobs, start_workers
