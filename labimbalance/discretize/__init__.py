"""Discretizers that cut measurements into intervals, guided by the outcome."""

from labimbalance.discretize._chimerge import ChiMergeDiscretizer
from labimbalance.discretize._mdlp import MDLPDiscretizer

__all__ = ["ChiMergeDiscretizer", "MDLPDiscretizer"]
