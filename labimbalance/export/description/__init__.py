"""One description of a final model, from a row's cells to its risk and call."""

from labimbalance.export.description._whole import Description, describe, log_odds_allowances
