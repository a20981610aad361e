"""Imputers that learn from training rows, and then fill the gaps in any rows."""

from labimbalance.impute._simple import SimpleImputer

__all__ = ["SimpleImputer"]
