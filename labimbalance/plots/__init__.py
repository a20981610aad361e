"""Pictures for exploring a table, a sampler or a fitted model."""

from labimbalance.plots._correlations import correlations
from labimbalance.plots._resampling import resampling
from labimbalance.plots._shap_summary import shap_summary
from labimbalance.plots._shap_values import shap_values

__all__ = ["correlations", "resampling", "shap_summary", "shap_values"]
