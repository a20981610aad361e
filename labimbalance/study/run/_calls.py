"""A fit's risks and calls, by rules that are learned from its training part."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags
from labimbalance.errors import InputError, arg, listed
from labimbalance.pipeline import Calibrator
from labimbalance.pipeline.completeness import Completeness
from labimbalance.pipeline.operating import OperatingPoints, have_ties_of_their_own
from labimbalance.study.protocol import Protocol
from labimbalance.study.record import Fit, StudyRecord
from labimbalance.study.splits import Split
from labimbalance.tables import find_name


def with_calls(
    own: Fit,
    split: Split,
    inner: list[tuple[Split, Fit]],
    labels: Codes,
    names: list[str],
    missing: Flags,
    protocol: Protocol,
) -> Fit:
    """The curves come from the inner folds' held-out scores, and so does a cut-off, as a rule.

    But a tree or a points score has only a few scores, and the inner folds' models have others. Its
    cut-off is chosen among its own, and the inner folds say how optimistic its training rows are.
    """
    rows = np.concatenate([part.test for part, _ in inner])
    scores = [fit.score for _, fit in inner]
    score = np.concatenate(scores)
    calibrator = Calibrator.learn(labels[rows], score)
    is_case = labels == 1
    folds = []
    if own.training_score is not None and have_ties_of_their_own(scores, own.training_score):
        rows, score = split.train, own.training_score
        folds = [
            ((is_case[part.train], fit.training_score), (is_case[part.test], fit.score))
            for part, fit in inner
            if fit.training_score is not None
        ]
    lacked = missing[rows]
    completeness = replace(own.completeness or Completeness(), required=protocol.required)
    completeness = completeness.affordable(names, lacked, score)
    if score.ndim == 1:
        assured = calibrator.risks(completeness.assured(names, lacked, score))
        points = OperatingPoints.of(is_case[rows], assured)
        calibrator = replace(calibrator, operating=points.less_optimism(folds) if folds else points)
        calibrator = calibrator.with_rules(protocol.cutoff, protocol.equivocal)
    is_final, risk = own.pipeline is not None, calibrator.risks(own.score)
    called = replace(
        own,
        risk=risk,
        call=calibrator.calls(risk),
        calibrator=calibrator.for_saving() if is_final else replace(calibrator, operating=None),
        completeness=completeness if is_final else None,
        training_score=None,
    )
    reach = completeness.reach(names, missing[split.test], len(calibrator.class_shares))
    return withheld(called, calibrator.could_change(risk, reach))


def withheld(fit: Fit, rows: Flags) -> Fit:
    """With these test rows called Incomplete too."""
    if not rows.any():
        return fit
    assert fit.call is not None
    return replace(
        fit,
        call=fit.call & ~rows if fit.score.ndim == 1 else fit.call,
        incomplete=rows if fit.incomplete is None else rows | fit.incomplete,
    )


def required_columns(
    given: str | Iterable[str], predictors: pd.DataFrame, derived: Iterable[str]
) -> tuple[str, ...]:
    """The predictors that `required=` names."""
    names = [str(name) for name in predictors if name not in derived]
    found = [find_name(name, names, "required", "predictor") for name in listed(given)]
    if found and predictors[found].isna().any(axis=1).all():
        raise InputError(f"No row has all of {arg('required', found)}.", "Name fewer.")
    return tuple(dict.fromkeys(found))


def requiring(study: StudyRecord, given: str | Iterable[str]) -> StudyRecord:
    """The study, with Incomplete calls for the rows that lack any of these results too."""
    table, protocol = study.cohort.predictors, study.protocol
    names = required_columns([*protocol.required, *listed(given)], table, protocol.derived)
    if names == protocol.required:
        return study
    lacks = table[list(names)].isna().any(axis=1).to_numpy()
    fits = {
        recipe: [
            withheld(fit, lacks[split.test]) if isinstance(fit, Fit) else fit
            for fit, split in zip(each, study.splits, strict=True)
        ]
        for recipe, each in study.fits.items()
    }
    return replace(study, fits=fits, protocol=replace(protocol, required=names))
