"""What a model says of its own calls, from the counts at its cut-off."""

import numpy as np

from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.stats import call_metrics

_DRAWS = 4000


def has_tied_scores(calibrator: Calibrator) -> bool:
    """Then a study's figures for its calls are those of models with other operating points."""
    return calibrator.operating is not None and calibrator.operating.is_corrected


def call_figures(calibrator: Calibrator, patients_per_row: float = 1.0) -> dict[str, float]:
    """Each metric of the calls, and the `_low` and `_high` ends of Jeffreys' 95% interval."""
    if calibrator.counts_at_cutoff is None:
        return {}
    tp, fp, fn, tn = calibrator.counts_at_cutoff
    counts = np.array([[tn, fp], [fn, tp]])
    draws = np.random.default_rng(0).gamma(counts * patients_per_row + 0.5, size=(_DRAWS, 2, 2))
    drawn, figures = call_metrics(draws), {}
    for name, estimate in call_metrics(counts).items():
        low, high = np.quantile(drawn[name], [0.025, 0.975])
        figures[name] = float(estimate)
        figures[f"{name}_low"] = float(np.minimum(low, estimate))
        figures[f"{name}_high"] = float(np.maximum(high, estimate))
    return figures


def cutoff_cautions(calibrator: Calibrator, rule: CutoffRule) -> list[str]:
    """For a rule that leaves the model only one call to make."""
    if (points := calibrator.operating) is None or calibrator.cutoff is None:
        return []
    at, shares = points.position_of(calibrator.cutoff), points.flagged / (points.flagged[-1] or 1)
    if len(shares) < 2 or 0 < at < len(shares) - 1:
        return []
    who, nearest = ("nobody", 1) if at == 0 else ("everybody", -2)
    caution = f"With a cut-off for {rule}, this model flags {who}."
    if len(shares) == 2:
        return [f"{caution} It gives every patient the same risk."]
    return [
        f"{caution} Its nearest cut-off flags {shares[nearest]:.1%} of patients, with a "
        f"sensitivity of {points.sensitivity[nearest]:.1%}. Choose another rule or recipe."
    ]
