"""What a model says of its own calls, from the counts at its cut-off."""

import numpy as np

from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.pipeline.operating import are_heavily_tied
from labimbalance.stats import call_metrics, ratio_interval

_DRAWS = 4000
# A correction for optimism has its own error. In simulations it added up to this to the variance.
_VARIANCE_OF_CORRECTED = 1.4


def has_tied_scores(calibrator: Calibrator) -> bool:
    """Then a study's figures for its calls are those of models with other operating points."""
    if (points := calibrator.operating) is None:
        return False
    return points.is_corrected or are_heavily_tied(points.tie_sizes, points.flagged[-1])


def call_figures(calibrator: Calibrator, patients_per_row: float = 1.0) -> dict[str, float]:
    """`figures_of_counts` at the cut-off; none if the model has no counts."""
    if (counts := calibrator.counts_at_cutoff) is None:
        return {}
    if calibrator.operating and calibrator.operating.is_corrected:
        patients_per_row /= _VARIANCE_OF_CORRECTED
    return figures_of_counts(*counts, patients_per_row)


def figures_of_counts(
    tp: float, fp: float, fn: float, tn: float, patients_per_row: float = 1.0
) -> dict[str, float]:
    """Each metric of the calls, and the `_low` and `_high` ends of Jeffreys' 95% interval."""
    counts = np.array([[tn, fp], [fn, tp]])
    draws = np.random.default_rng(0).gamma(counts * patients_per_row + 0.5, size=(_DRAWS, 2, 2))
    drawn, figures = call_metrics(draws), {}
    for name, estimate in call_metrics(counts).items():
        low, high = np.quantile(drawn[name], [0.025, 0.975])
        ends = estimate, np.minimum(low, estimate), np.maximum(high, estimate)
        figures[name] = float(ends[0]), float(ends[1]), float(ends[2])
    found, cleared = figures["sensitivity"], figures["specificity"]
    missed, alarms = ((1 - x, 1 - high, 1 - low) for x, low, high in (found, cleared))
    figures |= {
        "positive_likelihood_ratio": ratio_interval(found, alarms),
        "negative_likelihood_ratio": ratio_interval(missed, cleared),
        "tests_per_case": ratio_interval((1, 1, 1), figures["precision"]),
    }
    return {
        name + end: value
        for name, figure in figures.items()
        for end, value in zip(("", "_low", "_high"), figure, strict=True)
    }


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
