"""R's functions, with R's argument names and defaults, and R's numbers for the same seed.

R itself is not needed. A dot in an argument's name becomes an underscore, and `seed=` stands for
`set.seed` just before the call.
"""

from labimbalance.r._draws import rchisq, rnorm, runif, sample
from labimbalance.r._forest import random_forest
from labimbalance.r._forest_fit import ForestFit
from labimbalance.r._knn_imputation import knn_imputation
from labimbalance.r._mice import mice
from labimbalance.r._smote import smote
from labimbalance.r._stream import r_stream, set_seed
from labimbalance.r._svm import SVMFit, svm
from labimbalance.r._tune import Tuning, tune_svm

__all__ = [
    "ForestFit",
    "SVMFit",
    "Tuning",
    "knn_imputation",
    "mice",
    "random_forest",
    "rchisq",
    "rnorm",
    "runif",
    "sample",
    "set_seed",
    "smote",
    "svm",
    "tune_svm",
]
