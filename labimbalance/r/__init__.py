"""R's functions, with R's argument names and defaults, and R's numbers for the same seed.

R itself is not needed. A dot in an argument's name becomes an underscore, and `seed=` stands for
`set.seed` just before the call.
"""

from labimbalance.r._draws import rchisq, rnorm, runif, sample
from labimbalance.r._forest.call import random_forest
from labimbalance.r._forest.fit import ForestFit
from labimbalance.r._knn_imputation import knn_imputation
from labimbalance.r._mice.call import mice, mice_mids
from labimbalance.r._mice.mids import Mids
from labimbalance.r._scaling import cmdscale
from labimbalance.r._smote import smote
from labimbalance.r._stream import r_stream, set_seed
from labimbalance.r._svm.call import svm
from labimbalance.r._svm.control import tune_control
from labimbalance.r._svm.fit import SVMFit
from labimbalance.r._svm.tune import Tuning, tune, tune_svm

__all__ = [
    "ForestFit",
    "Mids",
    "SVMFit",
    "Tuning",
    "cmdscale",
    "knn_imputation",
    "mice",
    "mice_mids",
    "random_forest",
    "rchisq",
    "rnorm",
    "runif",
    "sample",
    "set_seed",
    "smote",
    "svm",
    "tune",
    "tune_control",
    "tune_svm",
]
