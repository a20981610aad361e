"""Imputers that learn from training rows, and then fill the gaps in any rows."""

from labimbalance.impute._compare import compare_imputers
from labimbalance.impute._imputations import Imputations
from labimbalance.impute._knn import KNNImputer
from labimbalance.impute._mice import MICEImputer
from labimbalance.impute._pool import pool
from labimbalance.impute._simple import SimpleImputer

__all__ = ["Imputations", "KNNImputer", "MICEImputer", "SimpleImputer", "compare_imputers", "pool"]
