"""Whether a model beats what the lab does now, and what a simpler model would give up."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Floats
from labimbalance.errors import InputError, check_positive
from labimbalance.models import Equation, PointsScore
from labimbalance.pipeline import Recipe
from labimbalance.stats import Gains, student_margin
from labimbalance.study.analysis import _comparators as comparators
from labimbalance.study.analysis._comparators import Comparator
from labimbalance.study.analysis._comparison import compare
from labimbalance.study.analysis._estimates import ENDS, Estimates, with_ends
from labimbalance.study.analysis._held_out import HeldOut
from labimbalance.study.analysis._summary import (
    aucs,
    best_recipe,
    held_out,
    need_two_classes,
    recipe_name,
    rivals_by,
)
from labimbalance.study.record import StudyRecord

MATERIAL_LOSS = 0.02
_FEWEST_PATIENTS = 5  # Of each class. Among fewer, chance agreement passes for a narrow interval.
_SIMPLEST_FIRST = (("points", PointsScore), ("equation", Equation))
_COLUMNS = [
    *["definition", "is_score", "rows", "unknown", "all_cases", "tests", "cases", "model_cases"],
    *[f"extra_cases{end}" for end in ENDS],
    *["model_tests", *(f"tests_saved{end}" for end in ENDS)],
    *["tests_per_case", "model_tests_per_case", "auc", "model_auc"],
    *[*(f"auc_gain{end}" for end in ENDS), "verdict"],
]


def against_practice(study: StudyRecord, recipe: str | Recipe | None = None) -> pd.DataFrame:
    """Whether a recipe beats each rule or score that `run_study` was given as `practice`.

    If none was given, the recipe is set against age and sex alone, and against the best single
    analyte.

    Parameters
    ----------
    recipe : str or Recipe, optional
        One of the study's recipes, or its name. By default the one with the highest AUC.

    Returns
    -------
    DataFrame
        By rule, in counts of held-out rows, each row once. The rule's `tests` and `cases`; with as
        many tests, `model_cases` and `extra_cases`; for as many cases, `model_tests` and
        `tests_saved`. Differences have 95% CIs in `_low` and `_high`. Rows where the rule
        lacks an input are `unknown`, and count for neither side. A score is given as many tests as
        the model flags, and its `verdict` ("better", "same" or "worse") rests on `auc_gain`.
        With under five patients of either class there are no intervals, and it is "too few".

    Examples
    --------
    >>> study.against_practice("Equation")[["tests", "cases", "model_cases"]].round()
                tests  cases  model_cases
    rule
    Raised ALT  255.0   64.0         66.0
    """
    need_two_classes(study)
    return _compared(study, recipe, comparators.rivals(study))


def against_baselines(study: StudyRecord, recipe: str | Recipe | None = None) -> pd.DataFrame:
    """With more than two classes, only AUCs are compared."""
    return _compared(study, recipe, comparators.baselines(study))


def _compared(
    study: StudyRecord, recipe: str | Recipe | None, others: Mapping[str, Comparator]
) -> pd.DataFrame:
    is_best = recipe_name(study, recipe) == best_recipe(study)
    optimism = rivals_by(study, "auc").optimism if is_best else 0.0
    return practice_table(held_out(study, recipe), others, optimism)


def practice_table(
    pooled: HeldOut, others: Mapping[str, Comparator], optimism: float = 0.0
) -> pd.DataFrame:
    """`against_practice`, of any held-out predictions, whose AUC is first lowered by `optimism`."""
    rows = {}
    for name, other in others.items():
        known = ~np.isnan(other.values.reshape(len(pooled.rows), -1)[:, 0])
        row = {"rows": round(pooled.count(known)), "unknown": round(pooled.count(~known))}
        figures: dict[str, float] = {}
        if known.any():
            held, values = pooled.among(known), other.values[known]
            figures |= _aucs(held, values, optimism) if other.is_score else {}
            figures |= {} if held.n_classes > 2 else _counts(held, values, other.is_score)
        judged = "auc_gain" if other.is_score else "extra_cases"
        low, high = (figures.get(judged + end, math.nan) for end in ENDS[1:])
        verdict = "better" if low > 0 else "worse" if high < 0 else "same"
        verdict = "too few" if math.isnan(low) else verdict
        words = {"definition": other.definition, "is_score": other.is_score, "verdict": verdict}
        rows[name] = {**row, **figures, **words}
    return pd.DataFrame(rows.values(), pd.Index(rows, name="rule"), _COLUMNS)


def _has_enough(held: HeldOut) -> bool:
    classes = [held.labels == code for code in np.unique(held.labels)]
    return len(classes) > 1 and min(map(held.count_patients, classes)) >= _FEWEST_PATIENTS


def _aucs(held: HeldOut, risk: Floats, optimism: float) -> dict[str, float]:
    ours, theirs = (Estimates(each)["auc"] for each in (held, replace(held, score=risk)))
    margin = held.clusters.margin_between(ours, theirs) if _has_enough(held) else math.nan
    auc = max(ours.value - optimism, 0)
    return {"auc": theirs.value, "model_auc": auc} | _ends("auc_gain", auc - theirs.value, margin)


def _counts(held: HeldOut, values: Floats, is_score: bool) -> dict[str, float]:
    truth, weight = held.is_positive, held.weight
    allowed = (held.call if is_score else values).astype(np.float64)
    # Against a score the model's own flags come first, so that it finds its stated cases.
    claim = held.claim + 2 * allowed * is_score
    ours, theirs = (Gains.of(truth, each, weight) for each in (claim, values))
    tests = float(weight @ allowed)
    cases, model_cases = theirs.cases_for(tests), ours.cases_for(tests)
    model_tests = ours.tests_for(cases)
    their_influence = theirs.influence(truth, weight, allowed, tests)

    def margin(at: float) -> float:
        if not _has_enough(held):
            return math.nan
        influence = ours.influence(truth, weight, allowed, at) - their_influence
        influence -= weight * influence.sum() / weight.sum()
        # One more patient's rows on which they differ: agreeing on a few cases is not certainty.
        patients = held.effective_patients(truth)
        variance = held.clusters.variance(influence) + (held.count(truth) / patients) ** 2
        return student_margin(variance, patients)

    # Woodruff's interval: the cases' own, read back through the curve.
    more, fewer = (ours.tests_for(cases + sign * margin(model_tests)) for sign in (1, -1))
    all_cases = held.count(truth)
    return _ends("extra_cases", model_cases - cases, margin(tests), all_cases) | {
        "all_cases": all_cases,
        "tests": round(tests, 6),
        "cases": round(cases, 6),
        "model_cases": model_cases,
        "model_tests": model_tests,
        "tests_saved": tests - model_tests,
        "tests_saved_low": tests - more,
        "tests_saved_high": tests - fewer,
        "tests_per_case": tests / cases if cases else math.nan,
        "model_tests_per_case": tests / model_cases if model_cases else math.nan,
    }


def _ends(name: str, estimate: float, margin: float, most: float = 1) -> dict[str, float]:
    """A difference and its interval, which cannot pass `most` either way."""
    low, high = np.clip([estimate - margin, estimate + margin], -most, most).tolist()
    return with_ends(name, (estimate, low, high))


def simplicity(study: StudyRecord, *, tolerance: float = MATERIAL_LOSS) -> pd.DataFrame:
    """What a points score or an equation gives up against the best recipe, simplest first.

    Parameters
    ----------
    tolerance : float, default 0.02
        The most AUC that you would give up for a simpler model.

    Returns
    -------
    DataFrame
        By recipe: its `auc`, and `auc_lost` with a 95% CI. The `recommended` one is the
        simplest that loses no more than `tolerance`, or else the best.

    Examples
    --------
    >>> study.simplicity().loc[["Equation"], ["auc", "auc_lost"]].round(2)
               auc  auc_lost
    recipe
    Equation  0.82       0.0
    """
    check_positive("tolerance", tolerance)
    best, auc = recipe_name(study, None), aucs(study)
    names = [
        str(recipe.name)
        for short, kind in _SIMPLEST_FIRST
        for recipe in study.recipes
        if recipe.name in auc and (recipe.model == short or isinstance(recipe.model, kind))
    ]
    if not names:
        raise InputError(
            "The study has no equation or points score.",
            "Add Recipe(model='equation') or Recipe(model='points') to its recipes.",
        )
    table = auc[list(dict.fromkeys([*names, best]))].to_frame()
    differences = compare(study, reference=best).set_index("recipe")
    for end, other_end in zip(ENDS, ("", "_high", "_low"), strict=True):
        table[f"auc_lost{end}"] = -differences[f"difference{other_end}"].astype(float)
    table.loc[best, "auc_lost"] = 0.0
    return table.assign(recommended=table.index == (table["auc_lost"] <= tolerance).idxmax())
