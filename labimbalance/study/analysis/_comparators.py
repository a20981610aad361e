"""What a model has to beat: the lab's own rules and scores, age and sex, and the best analyte."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Floats
from labimbalance.models import SplineLogistic
from labimbalance.pipeline import Recipe
from labimbalance.study.record import StudyRecord, remembered
from labimbalance.tables import find_analytes

AGE_AND_SEX, SINGLE_ANALYTE = "Age and sex", "Best single analyte"


class Comparator(NamedTuple):
    definition: str
    is_score: bool
    values: Floats  # Over the test parts, end to end: a risk, or 1 and 0 for a rule; or NaN.


def rivals(study: StudyRecord) -> dict[str, Comparator]:
    return practice(study) or baselines(study)


def on_shared_rows(study: StudyRecord) -> tuple[Flags, dict[str, Floats]]:
    labels = np.concatenate([study.cohort.labels[split.test] for split in study.splits])
    return shared_rows(labels, rivals(study))


def shared_rows(labels: Codes, others: Mapping[str, Comparator]) -> tuple[Flags, dict[str, Floats]]:
    """The held-out rows on which the rivals can all be worked out, and their values there.

    A rival is left out if it would leave under half of either class.
    """
    shared, kept = np.ones(len(labels), bool), {}
    for name, rival in others.items():
        known = shared & ~np.isnan(rival.values)
        if (2 * np.bincount(labels, known) >= np.bincount(labels)).all():
            shared, kept[name] = known, rival.values
    return shared, {name: values[shared] for name, values in kept.items()}


@remembered
def practice(study: StudyRecord) -> dict[str, Comparator]:
    tested = np.concatenate([split.test for split in study.splits])
    found = {}
    for name, rule in study.practice.items():
        values = rule.values[tested]
        if rule.is_score:  # One slope keeps the score's own order, whichever way it points.
            tables = [pd.DataFrame({"score": rule.values})] * len(study.splits)
            risks = _risks(study, Recipe(scale="normal_scores", model="logistic"), tables)
            values = np.where(np.isnan(values), np.nan, risks)
        found[name] = Comparator(rule.text, rule.is_score, values)
    return found


@remembered
def baselines(study: StudyRecord) -> dict[str, Comparator]:
    """Smooth curves on a column or two. Like a recipe, they learn from training rows alone."""
    table, curves = (
        study.cohort.predictors,
        Recipe(scale="normal_scores", model=SplineLogistic(l2=1)),
    )
    known, found = find_analytes(table.columns), {}
    if basics := {each: known[each] for each in ("age", "sex") if each in known}:
        risks = _risks(study, curves, [table[list(basics.values())]] * len(study.splits))
        found[AGE_AND_SEX] = Comparator(" and ".join(basics), True, risks)
    analytes = table.drop(columns=[*basics.values(), *study.protocol.derived], errors="ignore")
    has_choice = table.shape[1] > 1 and not study.cohort.is_multiclass
    if has_choice and (chosen := _strongest(study, analytes)):
        risks = _risks(study, curves, [table[[name]] for name in chosen])
        names = " or ".join(name for name, _ in Counter(chosen).most_common())
        found[SINGLE_ANALYTE] = Comparator(names, True, risks)
    return found


def _strongest(study: StudyRecord, table: pd.DataFrame) -> list[str]:
    """For each split, the column whose AUC on the training rows is furthest from 0.5."""
    labels = study.cohort.labels
    leads: dict[str, list[int]] = {}
    for name, column in table.items():
        codes, levels = pd.factorize(column, sort=True)
        if column.dtype == "category" and not column.cat.ordered and len(levels) > 2:
            continue
        cells, leads[str(name)] = 2 * (codes + 1) + labels, []
        for train, _ in study.splits:  # A missing result ties with every other.
            others, cases = (
                np.bincount(cells[train], minlength=2 * len(levels) + 2)[2:].reshape(-1, 2).T
            )
            leads[str(name)].append(abs(cases @ (2 * others.cumsum() - others - others.sum())))
    return pd.DataFrame(leads).idxmax(axis=1).tolist() if leads else []


def _risks(study: StudyRecord, recipe: Recipe, tables: Sequence[pd.DataFrame]) -> Floats:
    labels, parts = study.cohort.labels, []
    for table, (train, test) in zip(tables, study.splits, strict=True):
        if (table.take(train).nunique() > 1).any():
            fitted = recipe.build().fit(table.take(train), labels[train])
            parts.append(fitted.predict_proba(table.take(test)))
        else:
            parts.append(np.tile(np.bincount(labels[train]) / len(train), (len(test), 1)))
    risks = np.concatenate(parts)
    return risks if study.cohort.is_multiclass else risks[:, 1]
