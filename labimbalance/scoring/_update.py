"""A new model from an old one: with its risks recalibrated, or with another cut-off."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from itertools import compress
from typing import Literal, get_args

import numpy as np
from scipy.special import chdtrc, expit, log_expit

from labimbalance._numeric.arrays import Flags, Floats, Positions
from labimbalance._numeric.logistic import logistic_coefficients
from labimbalance.errors import InputError, arg, check_choice, counted
from labimbalance.pipeline import Calibrator, CutoffRule
from labimbalance.scoring._evaluation import ENOUGH_CASES
from labimbalance.scoring._labelled import Labelled
from labimbalance.scoring._model import ModelRecord, Update
from labimbalance.scoring._stated import call_figures, figures_of_counts
from labimbalance.stats import (
    RiskCurve,
    against_the_rest,
    fit_risk_curve,
    platt_curve,
    summarise_columns,
)
from labimbalance.study.analysis import HeldOut, figures
from labimbalance.study.splits import inner_splits

Method = Literal["auto", "intercept", "slope"]
Rules = tuple[CutoffRule, CutoffRule | None]

FEWEST_PATIENTS = 10  # Of each class: two for each fold.
_PLENTY = 200  # Of each class. From here a slope is always worth fitting.
_LEVEL = 0.05
_N_FOLDS, _REPEATS = 5, 2
_FOLDS = "5 stratified folds of the new rows, repeated twice"
_OWN_ROWS = "the rows that chose the cut-off"
_NO_CUTOFF = "A model with three or more classes has no cut-off."
_WHATEVER_THE_CUTOFF = ("auc", "average_precision", "brier", "calibration", "observed_over")


def recalibrate(
    model: ModelRecord, parent: str, found: Labelled, method: Method, rules: Rules
) -> ModelRecord:
    check_choice("method", method, get_args(Method))
    _check_enough(found, "Recalibration")
    if model.positive_label and platt_curve(found.labels == 1, found.score).slope <= 0:
        raise InputError(
            "In this table the model's risks do not rise with the outcome, and recalibration "
            "cannot mend that.",
            "Check the table's columns, units and outcome; or run a study on it.",
        )

    def curves(rows: Positions) -> tuple[RiskCurve, ...]:
        classes = against_the_rest(found.labels[rows], found.score[rows])
        return tuple(
            _refitted(curve, truth, score, found.patients[rows], method)
            for curve, (_, truth, score) in zip(model.calibrator.curves, classes, strict=True)
        )

    # The new risks are those of rows without a test that the site never does: none waits for it.
    lacked = [*compress(model.columns, np.isnan(found.rows.values[found.kept]).all(axis=0))]
    allowances = {k: x for k, x in model.completeness.allowances.items() if k not in lacked}
    model = replace(model, completeness=replace(model.completeness, allowances=allowances))
    if lacked:
        caution = (
            f"It was recalibrated in rows that all lack {', '.join(lacked)}, so its risks and "
            "figures are for such rows."
        )
        found = replace(found, cautions=[*found.cautions, caution])
    new = _learned(model, found, curves, rules)
    pairs = zip(model.calibrator.curves, new.calibrator.curves, strict=True)
    has_new_slope = any(before.slope != after.slope for before, after in pairs)
    what = f"Recalibrated (intercept{' and slope' * has_new_slope})"
    reference = summarise_columns(found.table(model), found.patients)
    return _recorded(replace(new, reference=reference), what, parent, _FOLDS, found, True)


def with_cutoff(
    model: ModelRecord, parent: str, found: Labelled | None, rules: Rules
) -> ModelRecord:
    if not model.positive_label:
        raise InputError(_NO_CUTOFF)
    if found is not None:
        _check_enough(found, "Choosing a cut-off")
        new = _learned(model, found, lambda _: model.calibrator.curves, rules)
        return _recorded(new, "Cut-off reset", parent, _FOLDS, found)
    upper, lower = rules
    if lower is model.equivocal_rule and model.equivocal_from and not model.calibrator.operating:
        # A model from 0.2.0 cannot apply that rule again, but knows where it led.
        lower = CutoffRule.read("equivocal", {"risk": model.equivocal_from})
    new = _with_rules(model, model.calibrator.with_rules(upper, lower), rules)
    kept = {k: x for k, x in model.held_out.items() if k.startswith(_WHATEVER_THE_CUTOFF)}
    if new.calibrator.operating:
        n_patients = next(iter(model.reference.values())).patients
        kept |= call_figures(new.calibrator, n_patients / sum(model.provenance.reference_counts))
    return _recorded(replace(new, held_out=kept), "Cut-off reset", parent, _OWN_ROWS, None)


def cutoff_rules(
    model: ModelRecord, cutoff: object, equivocal: object, argument: str = "cutoff"
) -> Rules:
    """None keeps the model's own rule, and False removes its equivocal zone."""
    if not model.positive_label and (cutoff is not None or equivocal):
        raise InputError(_NO_CUTOFF)
    upper = model.cutoff_rule if cutoff is None else CutoffRule.read(argument, cutoff)
    if equivocal is None or equivocal is False:
        return upper, model.equivocal_rule if equivocal is None else None
    return upper, CutoffRule.read("equivocal", equivocal)


def _check_enough(found: Labelled, what: str) -> None:
    if found.fewest < FEWEST_PATIENTS:
        raise InputError(
            f"{what} needs {FEWEST_PATIENTS} patients in each class, and the smallest class in "
            f"{arg('data')} has {found.fewest}.",
            "Wait for more outcomes.",
        )


def _refitted(
    curve: RiskCurve, truth: Flags, score: Floats, patients: Positions, method: Method
) -> RiskCurve:
    odds = curve.intercept + curve.slope * score
    shift = logistic_coefficients(np.ones((1, len(odds))), truth.astype(float), offset=odds)[0]
    shifted = RiskCurve(curve.intercept + float(shift), curve.slope)
    if method == "intercept":
        return shifted
    free = fit_risk_curve(truth, score)
    is_plenty = min(len(np.unique(patients[rows])) for rows in (truth, ~truth)) >= _PLENTY
    if method == "slope" or is_plenty:
        return free
    return free if _p_value(shifted, free, truth, score, patients) < _LEVEL else shifted


def _p_value(
    shifted: RiskCurve, free: RiskCurve, truth: Flags, score: Floats, patients: Positions
) -> float:
    """The likelihood-ratio test of a calibration slope of 1, over the patients' design effect."""
    signs = np.where(truth, 1, -1)
    fits = [log_expit(signs * (x.intercept + x.slope * score)).sum() for x in (shifted, free)]
    risk = expit(shifted.intercept + shifted.slope * score)
    pulls = (truth - risk) * (score - np.average(score, weights=risk * (1 - risk) + 1e-300))
    design_effect = (np.bincount(patients, pulls) ** 2).sum() / ((pulls**2).sum() or 1)
    return float(chdtrc(1, max(2 * (fits[1] - fits[0]), 0) / max(design_effect, 1)))


def _learned(
    model: ModelRecord,
    found: Labelled,
    curves: Callable[[Positions], tuple[RiskCurve, ...]],
    rules: Rules,
) -> ModelRecord:
    """The model as all rows would update it, and the cross-validated figures of doing so."""
    score = found.score
    if model.positive_label:
        missing = np.isnan(found.rows.values[found.kept])
        score = model.completeness.assured(model.columns, missing, score)
        if len(np.unique(found.labels[~np.isnan(score)])) < 2:
            raise InputError(
                f"The model requires {', '.join(model.required)}, so it makes no call for any of "
                "the rows in one class.",
                "Add those results, or run a study that does not require them.",
            )

    def updated(rows: Positions) -> ModelRecord:
        calibrator = Calibrator.fitted(curves(rows), found.labels[rows], score[rows], *rules)
        return _with_rules(model, calibrator, rules)

    everyone = np.arange(len(score))
    splits = [
        split
        for repeat in range(_REPEATS)
        for split in inner_splits(everyone, found.labels, found.patients, repeat, _N_FOLDS)
    ]
    whole = found.held_out(new := updated(everyone))
    folds = [(found.held_out(updated(train)), train, test) for train, test in splits]
    tested = np.concatenate([test for _, test in splits])
    risk, call, incomplete = (
        np.concatenate([getattr(each, name)[test] for each, _, test in folds])
        for name in ("risk", "call", "incomplete")
    )
    about = {"patients": found.patients[tested], "score": found.score[tested], "rows": tested}
    stated = figures(HeldOut.of(found.labels[tested], risk, call, incomplete=incomplete, **about))
    stated |= figures(whole, ("auc", "average_precision"))  # No curve reorders the rows.
    if model.positive_label:
        # The folds' cut-offs may lie far from this model's, so they only measure its optimism.
        optimism = np.mean([_flagged(x, train) - _flagged(x, test) for x, train, test in folds], 0)
        totals = np.bincount(found.labels)
        alarms, cases = np.clip(_flagged(whole, everyone) - optimism, 0, 1) * totals
        counts = cases, alarms, totals[1] - cases, totals[0] - alarms
        stated |= figures_of_counts(*counts, (found.patients.max() + 1) / len(score))
    return replace(new, held_out=stated)


def _flagged(held: HeldOut, rows: Positions) -> Floats:
    """The share of each class that is called positive."""
    return np.bincount(held.labels[rows], held.call[rows]) / np.bincount(held.labels[rows])


def _with_rules(model: ModelRecord, calibrator: Calibrator, rules: Rules) -> ModelRecord:
    return replace(model, calibrator=calibrator, cutoff_rule=rules[0], equivocal_rule=rules[1])


def _recorded(
    model: ModelRecord,
    what: str,
    parent: str,
    tested_in: str,
    found: Labelled | None,
    is_recalibration: bool = False,
) -> ModelRecord:
    made = model.provenance
    update = Update(what, parent, date.today(), tested_in, is_recalibration=is_recalibration)
    if found is not None:
        counts = tuple(np.bincount(found.labels).tolist())
        update = replace(update, data_fingerprint=found.fingerprint(model), class_counts=counts)
        made = replace(made, simulated=made.simulated or found.simulated)
        if found.fewest < ENOUGH_CASES:
            caution = (
                f"The update of {update.day} rests on {counted(found.fewest, 'patient')} in the "
                f"smallest class. Repeat it when there are {ENOUGH_CASES}."
            )
            update = replace(update, cautions=(caution,))
        update = replace(update, cautions=(*found.cautions, *update.cautions))
    return replace(model, provenance=replace(made, updates=(*made.updates, update)))
