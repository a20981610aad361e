"""Imputers that learn from training rows, and then impute the missing values in any rows."""

from labimbalance.impute._compare import compare_imputers
from labimbalance.impute.knn.estimator import KNNImputer
from labimbalance.impute.mice.coefficients import coefficient_table
from labimbalance.impute.mice.estimator import MICEImputer
from labimbalance.impute.mice.imputations import Imputations
from labimbalance.impute.mice.pool import pool
from labimbalance.impute.simple import SimpleImputer

__all__ = [
    "Imputations",
    "KNNImputer",
    "MICEImputer",
    "SimpleImputer",
    "coefficient_table",
    "compare_imputers",
    "pool",
]
