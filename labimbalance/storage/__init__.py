"""Saved models and studies. Loading runs no code from the file."""

from labimbalance.storage._models import load_model, save_model
from labimbalance.storage._studies import load_study, save_study

__all__ = ["load_model", "load_study", "save_model", "save_study"]
