"""What a recipe's risks and calls would mean for a laboratory."""

from collections.abc import Mapping, Sequence
from numbers import Real

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from labimbalance._numeric.arrays import Flags, Floats
from labimbalance.errors import InputError, arg, check_count, must_be
from labimbalance.pipeline import Recipe
from labimbalance.study.analysis._comparators import Comparator, rivals, shared_rows
from labimbalance.study.analysis._estimates import ENDS, share_of, with_ends
from labimbalance.study.analysis._held_out import HeldOut
from labimbalance.study.analysis._summary import (
    figures_of,
    held_out,
    need_calibration,
    need_two_classes,
    recipe_name,
)
from labimbalance.study.record import StudyRecord

Shares = float | Sequence[float]

_ROUND_RISKS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.8, 0.9)
_ROUND_PREVALENCES = (0.001, 0.01, 0.05, 0.2)


def calibration(
    study: StudyRecord, recipe: str | Recipe | None = None, *, bins: int = 10
) -> pd.DataFrame:
    """Whether the predicted risks agree with the share of patients who had the outcome.

    The held-out rows are grouped by rising risk. Groups are smaller at high risks, where a rare
    outcome's cases are. `summary` has the calibration slope and intercept.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.
    bins : int, default 10
        The most groups to make.

    Returns
    -------
    DataFrame
        For each group: its `rows`, their mean `risk`, and the share `observed`, with its 95% CI.

    Examples
    --------
    >>> study.calibration("Equation", bins=3)[["risk", "observed"]].round(2)
       risk  observed
    0  0.03      0.03
    1  0.11      0.09
    2  0.30      0.35
    """
    return calibration_table(_risks(study, recipe, "A calibration table"), bins)


def calibration_table(held: HeldOut, bins: int = 10) -> pd.DataFrame:
    """`calibration`, of any held-out predictions."""
    bins = check_count("bins", bins)
    order = held.risk.argsort()
    mass = held.weight * (1 + held.risk / held.mean_risk)
    edges = np.interp(
        np.arange(1, bins) / bins, mass[order].cumsum() / mass.sum(), held.risk[order]
    )
    groups = np.searchsorted(edges, held.risk)
    return pd.DataFrame(
        {"rows": held.count(among), "risk": held.mean(held.risk, among)}
        | with_ends("observed", share_of(held.among(among), held.is_positive[among]))
        for among in (groups == group for group in np.unique(groups))
    )


def risk_distribution(
    study: StudyRecord, recipe: str | Recipe | None = None, *, bins: int = 30
) -> pd.DataFrame:
    """How the predicted risks are spread among the positive and the negative rows.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.
    bins : int, default 30
        The number of bands. They are equal in log-odds, and the outer two take in the most extreme
        risks.

    Returns
    -------
    DataFrame
        For each band, from `risk_from` to `risk_to`, the shares of `positives` and of `negatives`
        that fall in it.

    Examples
    --------
    >>> bands = study.risk_distribution("Equation")
    >>> bands.query("risk_to > 0.05")[["positives", "negatives"]].sum().round(2).to_dict()
    {'positives': 0.91, 'negatives': 0.55}
    """
    bins = check_count("bins", bins)
    held = _risks(study, recipe, "A risk distribution")
    odds = logit(held.risk.clip(1e-4, 1 - 1e-4))
    edges = np.histogram_bin_edges(odds, bins)
    table = pd.DataFrame({"risk_from": expit(edges[:-1]), "risk_to": expit(edges[1:])})
    for name, among in (("positives", held.is_positive), ("negatives", ~held.is_positive)):
        counts = np.histogram(odds[among], edges, weights=held.weight[among])[0]
        table[name] = counts / counts.sum()
    return table


def decision_curve(
    study: StudyRecord,
    recipe: str | Recipe | None = None,
    *,
    thresholds: Shares | None = None,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """The net benefit of following up the patients whose risk reaches each threshold.

    Net benefit is the cases found for each patient, less the false alarms weighted by the
    threshold's odds (Vickers and Elkin, 2006). Testing nobody scores 0.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.
    thresholds : float or list of float, optional
        The lowest risks that are worth a test. By default a hundred, which span the usual risks.
    prevalence : float, optional
        Another prevalence than the study's. Risks are moved to it, as recalibration would.

    Returns
    -------
    DataFrame
        For each `threshold`: the model's `net_benefit`, and that of `test_all`. Each rule of
        `against_practice` has a column too, unless it cannot be worked out for half of either
        class. All use the same rows, where no rule lacks an input.

    Examples
    --------
    >>> study.decision_curve("Equation", thresholds=[0.05, 0.2]).round(2)
       threshold  net_benefit  test_all  Raised ALT
    0       0.05         0.06      0.05        0.06
    1       0.20         0.03     -0.13        0.02
    """
    held = _risks(study, recipe, "A decision curve")
    return net_benefit_table(held, rivals(study), thresholds=thresholds, prevalence=prevalence)


def net_benefit_table(
    held: HeldOut,
    comparators: Mapping[str, Comparator],
    *,
    thresholds: Shares | None = None,
    prevalence: float | None = None,
) -> pd.DataFrame:
    """`decision_curve`, of any held-out predictions."""
    shared, rules = shared_rows(held.labels, comparators)
    held = held.among(shared)
    shares = as_shares("prevalence", held.prevalence if prevalence is None else prevalence)
    if len(shares) != 1:
        raise must_be("prevalence", "one share, such as 0.02", prevalence)
    ill = float(shares[0])
    shift = logit(ill) - logit(held.prevalence)
    if thresholds is None:
        common = expit(logit(np.quantile(held.risk, 0.99)) + shift)
        thresholds = (np.arange(1, 101) * min(max(common, 2 * ill), 0.95) / 100).tolist()
    cuts = as_shares("thresholds", thresholds)
    own_cuts = expit(logit(cuts) - shift) if shift else cuts

    def benefit(risk: Floats) -> Floats:
        """A rule's risks are 1 and 0, so it flags the same rows at every threshold."""
        found, alarms = (
            _shares_reaching(own_cuts, risk[rows], held.weight[rows])
            for rows in (held.is_positive, ~held.is_positive)
        )
        return ill * found - (1 - ill) * alarms * cuts / (1 - cuts)

    curves = {"threshold": cuts, "net_benefit": benefit(held.claim)}
    curves["test_all"] = benefit(np.ones(len(held.risk)))
    for name, values in rules.items():
        heading = name
        while heading in curves:
            heading += " (rule)"
        curves[heading] = benefit(values)
    return pd.DataFrame(curves)


def _shares_reaching(cuts: Floats, risk: Floats, weight: Floats) -> Floats:
    order = risk.argsort()
    below = np.append(0, weight[order].cumsum())
    return np.asarray(1 - below[risk[order].searchsorted(cuts)] / below[-1])


def workload(
    study: StudyRecord, recipe: str | Recipe | None = None, *, cutoffs: Shares | None = None
) -> pd.DataFrame:
    """Confirmatory `tests`, and cases `found` and `missed`, for every 1,000 results.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.
    cutoffs : float or list of float, optional
        Risks to try. By default, round ones that flag some patients but not all.

    Returns
    -------
    DataFrame
        A row for each `cutoff`. Its `kind` is "fixed"; or "chosen", for the study's own calls;
        or "equivocal", for following up the equivocal zone as well. Each split chose its own
        cut-offs, so those two rows show the median.

    Examples
    --------
    >>> table = study.workload("Equation", cutoffs=[0.02, 0.05]).query("kind == 'fixed'")
    >>> table[["cutoff", "tests", "found"]].round(2)
       cutoff  tests  found
    0    0.02  761.0   97.0
    1    0.05  563.0   89.0
    """
    held = _risks(study, recipe, "A table of cut-offs")
    claim = held.claim
    if cutoffs is None:
        cutoffs = [c for c in _ROUND_RISKS if 0.002 < held.mean(held.risk >= c) < 0.98]
    rows = [_work(held, "fixed", c, claim >= c) for c in as_shares("cutoffs", cutoffs)]
    calibrators = [
        f.calibrator for f in study.completed[recipe_name(study, recipe)] if f.calibrator
    ]
    for kind, field in (("chosen", "cutoff"), ("equivocal", "equivocal_from")):
        by_split = np.array([getattr(each, field) for each in calibrators], float)
        if not np.isnan(by_split).any():
            flagged = (held.risk >= by_split[held.split]) & ~held.incomplete
            rows.append(_work(held, kind, float(np.median(by_split)), flagged))
    return pd.DataFrame(rows).sort_values("cutoff", kind="stable", ignore_index=True)


def predictive_values(
    study: StudyRecord, prevalence: Shares | None = None, recipe: str | Recipe | None = None
) -> pd.DataFrame:
    """`ppv` and `npv` at other prevalences, if sensitivity and specificity stay as they are.

    Parameters
    ----------
    prevalence : float or list of float, optional
        Shares, such as 0.005. By default the study's own and a few round ones.
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.

    Returns
    -------
    DataFrame
        By `prevalence`, with `tests` and `missed` for every 1,000 results. The intervals are those
        of the likelihood ratios. At the study's own prevalence, the figures are the summary's.

    Examples
    --------
    >>> table = study.predictive_values([0.01, 0.2], "Equation")
    >>> table[["prevalence", "ppv", "npv"]].round(2)
       prevalence   ppv   npv
    0        0.01  0.03  1.00
    1        0.20  0.41  0.92
    """
    need_two_classes(study)
    figures, own = figures_of(study, recipe), held_out(study, recipe).prevalence
    if prevalence is None:
        prevalence = sorted({own, *_ROUND_PREVALENCES})
    ill = as_shares("prevalence", prevalence)
    table, odds = pd.DataFrame({"prevalence": ill}), ill / (1 - ill)
    for end, other_end in zip(ENDS, ("", "_high", "_low"), strict=True):
        table[f"ppv{end}"] = 1 - 1 / (1 + odds * figures[f"positive_likelihood_ratio{end}"])
        table[f"npv{end}"] = 1 / (1 + odds * figures[f"negative_likelihood_ratio{other_end}"])
        is_own = np.isclose(ill, own, rtol=1e-9, atol=0)
        table.loc[is_own, [f"ppv{end}", f"npv{end}"]] = (
            figures[f"precision{end}"],
            figures[f"npv{end}"],
        )
    found, alarms = ill * figures["sensitivity"], (1 - ill) * (1 - figures["specificity"])
    table = table[["prevalence", *(name + end for name in ("ppv", "npv") for end in ENDS)]]
    return table.assign(tests=1000 * (found + alarms), missed=1000 * (ill - found))


def _risks(study: StudyRecord, recipe: str | Recipe | None, what: str) -> HeldOut:
    need_two_classes(study)
    need_calibration(study, what)
    return held_out(study, recipe)


def as_shares(argument: str, given: Shares) -> Floats:
    values = np.atleast_1d(np.asarray(given, object)).tolist()
    for value in values:
        if not isinstance(value, Real) or not 0 < float(value) < 1:
            raise InputError(
                f"{arg(argument)} must be between 0 and 1, such as 0.02 for 2%, not {value!r}."
            )
    return np.array(values, np.float64)


def _work(held: HeldOut, kind: str, cutoff: float, flagged: Flags) -> dict[str, object]:
    truth = held.is_positive
    return {
        "cutoff": cutoff,
        "kind": kind,
        "tests": 1000 * held.mean(flagged),
        "found": 1000 * held.mean(flagged & truth),
        "missed": 1000 * held.mean(~flagged & truth),
        "sensitivity": held.mean(flagged, truth),
        "specificity": held.mean(~flagged, ~truth),
        "precision": held.mean(truth, flagged),
    }
