"""A recipe's accuracy in each class, and in each group of patients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from labimbalance.errors import check_count
from labimbalance.pipeline import Recipe
from labimbalance.stats import confusion_cells
from labimbalance.study.analysis._estimates import ENDS, figures
from labimbalance.study.analysis._held_out import HeldOut
from labimbalance.study.analysis._summary import held_out, need_two_classes
from labimbalance.study.record import StudyRecord

FEWEST_CASES = 10
EVERYONE = "All patients"
_ACCURACY = ("auc", "sensitivity", "specificity", "precision")
_OF_GROUPS = (*_ACCURACY, "npv", "observed_over_expected")


def per_class(study: StudyRecord, recipe: str | Recipe | None = None) -> pd.DataFrame:
    """A recipe's accuracy for each class of the outcome, against all the others.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.

    Returns
    -------
    DataFrame
        For each class: its held-out `rows`, and the `auc`, `sensitivity`, `specificity` and
        `precision` (PPV) with 95% CIs. With two classes, there is a row for the positive one alone.

    Examples
    --------
    >>> study.per_class("Equation")[["rows", "auc"]].round(2)
              rows   auc
    class
    Positive   100  0.82
    """
    return class_table(held_out(study, recipe), study.cohort.classes)


def class_table(held: HeldOut, classes: Sequence[str]) -> pd.DataFrame:
    """`per_class`, of any held-out predictions."""
    each = held.classes()
    rows = {
        name: {"rows": round(one.count(one.is_positive))} | figures(one, _ACCURACY)
        for name, one in zip(classes[-len(each) :], each, strict=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("class")


def confusion_matrix(study: StudyRecord, recipe: str | Recipe | None = None) -> pd.DataFrame:
    """What the held-out rows of each class were called.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.

    Returns
    -------
    DataFrame
        Counts by true class (down) and call (across). A row that was tested several times is shared
        between its calls, so the counts need not be whole.

    Examples
    --------
    >>> counts = study.confusion_matrix("Equation")
    >>> counts.columns.tolist(), counts.sum(axis=1).round().tolist()
    (['Negative', 'Positive'], [900.0, 100.0])
    """
    held, classes = held_out(study, recipe), study.cohort.classes
    n = len(classes)
    counts = np.bincount(confusion_cells(held.labels, held.call, n), held.weight, n * n).reshape(
        n, n
    )
    return pd.DataFrame(counts, pd.Index(classes, name="truth"), pd.Index(classes, name="call"))


def subgroups(
    study: StudyRecord,
    recipe: str | Recipe | None = None,
    *,
    fewest_cases: int = FEWEST_CASES,
    overall: bool = False,
) -> pd.DataFrame:
    """Accuracy by sex, age and any columns given to `run_study` as `subgroups`.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.
    fewest_cases : int, default 10
        A group with fewer positive, or negative, patients is marked `too_few`, with no figures.
    overall : bool, default False
        Start with a row for "All patients", which has the summary's figures.

    Returns
    -------
    DataFrame
        By `column` and `group`: held-out `rows` and `positives`, the AUC, sensitivity,
        specificity, `precision` (PPV), `npv` and `observed_over_expected`, with 95% CIs;
        `mean_risk` and the share `observed`.

    Examples
    --------
    >>> study.subgroups("Equation").query("column == 'Sex'")[["group", "rows", "auc"]].round(2)
        group  rows   auc
    0  Female   540  0.83
    1    Male   460  0.82
    """
    need_two_classes(study)
    held = held_out(study, recipe)
    return subgroup_table(held, study.groups, fewest_cases=fewest_cases, overall=overall)


def subgroup_table(
    held: HeldOut, groups: pd.DataFrame, *, fewest_cases: int = FEWEST_CASES, overall: bool = False
) -> pd.DataFrame:
    """`subgroups`, of any held-out predictions. `held.rows` index the categorical `groups`."""
    fewest_cases = check_count("fewest_cases", fewest_cases)
    rows = [_group_row(EVERYONE, EVERYONE, held, 0)] if overall else []
    for column, values in groups.items():
        codes = values.cat.codes.to_numpy()[held.rows]
        for code, group in [*enumerate(values.cat.categories), (-1, "not recorded")]:
            if (among := codes == code).any():
                rows.append(_group_row(column, str(group), held.among(among), fewest_cases))
    counts = ["column", "group", "rows", "positives", "too_few"]
    shown = [name + end for name in _OF_GROUPS for end in ENDS]
    return pd.DataFrame(rows, columns=[*counts, *shown, "mean_risk", "observed"])


def _group_row(column: object, group: str, held: HeldOut, fewest_cases: int) -> dict[str, object]:
    truth = held.is_positive
    too_few = min(map(held.count_patients, (truth, ~truth))) < fewest_cases
    row = {"column": column, "group": group, "too_few": too_few}
    row |= {"rows": round(held.weight.sum()), "positives": round(held.count(truth))}
    if not too_few:
        row |= figures(held, _OF_GROUPS) | {
            "mean_risk": held.mean_risk,
            "observed": held.prevalence,
        }
    return row
