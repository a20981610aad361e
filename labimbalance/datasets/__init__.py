"""The public data that the vignettes use. None comes with the package, and none is downloaded."""

from labimbalance.datasets._finding import find, load, sources
from labimbalance.datasets._nhanes import join_nhanes
from labimbalance.datasets._sample import sample_rows

__all__ = ["find", "join_nhanes", "load", "sample_rows", "sources"]
