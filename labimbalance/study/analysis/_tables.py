"""A study's fits, laid out as tables."""

import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.stats import METRICS, score_classes
from labimbalance.study.analysis._held_out import incomplete_rows
from labimbalance.study.record import Failure, Fit, StudyRecord, remembered


@remembered
def prediction_table(study: StudyRecord) -> pd.DataFrame:
    cohort, splits, fits = study.cohort, study.splits, study.fits
    recipes = pd.CategoricalDtype(list(fits))
    parts = [
        pd.DataFrame(
            {
                "recipe": pd.Categorical.from_codes(np.full(len(test), code), dtype=recipes),
                "split": number,
                "row": study.rows[test],
                **({} if study.row_labels is None else {"label": study.row_labels[test]}),
                **_predicted(fit, cohort.labels[test], cohort.classes),
            }
        )
        for code, found in enumerate(fits.values())
        for number, (fit, (_, test)) in enumerate(zip(found, splits, strict=True), 1)
        if isinstance(fit, Fit)
    ]
    columns = ["recipe", "split", "row", "is_positive", "score", "risk", "call", "incomplete"]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


def _predicted(fit: Fit, labels: np.ndarray, classes: tuple[str, ...]) -> dict[str, Any]:
    risk = np.full(fit.score.shape, math.nan) if fit.risk is None else fit.risk
    if fit.score.ndim > 1:
        return {
            "truth": pd.Categorical.from_codes(labels, classes),
            **{f"score_{name}": column for name, column in zip(classes, fit.score.T, strict=True)},
            **{f"risk_{name}": column for name, column in zip(classes, risk.T, strict=True)},
            "call": pd.Categorical.from_codes(fit.call, classes),
            "incomplete": incomplete_rows(fit),
        }
    columns = {"is_positive": labels == 1, "score": fit.score, "risk": risk, "call": fit.call}
    if fit.calibrator and fit.calibrator.equivocal_from is not None:
        is_decided = np.asarray(fit.call) | incomplete_rows(fit)
        columns["equivocal"] = (risk >= fit.calibrator.equivocal_from) & ~is_decided
    return columns | {"incomplete": incomplete_rows(fit)}


@remembered
def score_table(study: StudyRecord) -> pd.DataFrame:
    rows = []
    for name, found in study.fits.items():
        for number, (fit, split) in enumerate(zip(found, study.splits, strict=True), 1):
            row: dict[str, Any] = {"recipe": name, "split": number}
            if isinstance(fit, Failure):
                rows.append(row | {"error": fit.reason})
                continue
            labels = study.cohort.labels[split.test]
            row |= score_classes(labels, fit.score, np.asarray(fit.call), fit.risk)
            row["incomplete"] = incomplete_rows(fit).mean()
            cutoff = fit.calibrator and fit.calibrator.cutoff
            rows.append(row | {"cutoff": cutoff, "settings": _in_words(fit.settings) or None})
    columns = ["recipe", "split", *METRICS, "incomplete", "cutoff", "settings", "error"]
    types = {"cutoff": float, "settings": TEXT, "error": TEXT}
    return pd.DataFrame(rows).reindex(columns=columns).astype(types)


def _in_words(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def balancing(study: StudyRecord) -> pd.DataFrame:
    """How many training rows of each class a recipe had, before and after balancing.

    Returns
    -------
    DataFrame
        By recipe and class, the mean number of rows `before` balancing, `requested` and `achieved`.
        `note` says why a sampler fell short.

    Examples
    --------
    >>> study.balancing().loc["SMOTE + logistic regression", ["before", "achieved"]]
              before  achieved
    class
    Negative   720.0     320.0
    Positive    80.0     400.0
    """
    cohort, splits = study.cohort, study.splits
    before = np.mean([np.bincount(cohort.labels[split.train]) for split in splits], axis=0)
    unknown = [math.nan] * len(before)
    rows = []
    for name, fits in study.completed.items():
        if not fits[0].trained_on:  # A blend's members each have their own.
            continue
        requested = np.mean([fit.requested or unknown for fit in fits], axis=0)
        achieved = np.mean([fit.trained_on for fit in fits], axis=0)
        notes = [fit.note for fit in fits if fit.note]
        note = f"In {len(notes)} of {len(fits)} splits: {notes[0]}" if notes else None
        counts = zip(cohort.classes, before, requested, achieved, strict=True)
        rows += [(name, *each, note) for each in counts]
    columns = ["recipe", "class", "before", "requested", "achieved", "note"]
    return pd.DataFrame(rows, columns=columns).set_index(["recipe", "class"])


def tuning(study: StudyRecord) -> pd.DataFrame:
    """The settings that each tuned recipe tried, and how often each was chosen.

    Returns
    -------
    DataFrame
        A row for each candidate's `settings`: the mean `inner_value` of the `metric` on the inner
        folds, and the share of the splits in which it was `chosen`.

    Examples
    --------
    >>> recipe = li.Recipe(model="logistic", tune={"C": [0.1, 1]}, tune_metric="auc")
    >>> tuned = li.run_study(data, "HBsAg", recipes=recipe, cv=3, calibrate=False)
    >>> tuned.tuning()[["settings", "inner_value"]].round(2)
      settings  inner_value
    0    C=0.1         0.81
    1      C=1         0.79
    """
    rows = []
    for recipe in study.recipes:
        fits = study.completed.get(str(recipe.name))
        if not fits or not fits[0].tuning:
            continue
        merits = np.mean([fit.tuning for fit in fits], axis=0)
        chosen = [_in_words(fit.settings) for fit in fits]
        for settings, merit in zip(map(_in_words, recipe.candidates()), merits, strict=True):
            share = chosen.count(settings) / len(fits)
            rows.append((recipe.name, settings, recipe.tune_metric, merit, share))
    return pd.DataFrame(rows, columns=["recipe", "settings", "metric", "inner_value", "chosen"])


def selection_frequency(study: StudyRecord) -> pd.DataFrame:
    """How often each predictor was kept, by each recipe that selects predictors.

    Returns
    -------
    DataFrame
        A row for each predictor, the most often kept first, and a column for each such recipe. A
        share of 1 means that it was kept every time.

    Examples
    --------
    >>> recipe = li.Recipe("Selected", select=li.models.ForestSelector(n_estimators=50))
    >>> selected = li.run_study(data, "HBsAg", recipes=recipe, cv=3, calibrate=False)
    >>> selected.selection_frequency().loc[["AST (U/L)", "Sex"]]
               Selected
    AST (U/L)       1.0
    Sex             0.0
    """
    shares = {}
    for name, fits in study.completed.items():
        if selections := [names for fit in fits for names in fit.selections]:
            counts = Counter(column for names in selections for column in names)
            shares[name] = pd.Series(counts) / len(selections)
    table = pd.DataFrame(shares)
    names = study.cohort.predictors.columns.union(table.index, sort=False)
    table = table.reindex(names).fillna(0)
    return table.loc[table.sum(axis=1).sort_values(ascending=False, kind="stable").index]
