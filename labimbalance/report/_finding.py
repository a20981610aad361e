"""What a study found, in plain words."""

from dataclasses import dataclass

import pandas as pd

from labimbalance._pages import fixed, percent, whole
from labimbalance.study import Study

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))
_FEW_CASES = 100
_FEW_SPLITS = 5


@dataclass(frozen=True)
class Finding:
    headline: str
    paragraphs: list[str]
    cautions: list[str]
    beats_chance: bool


def find(study: Study, summary: pd.DataFrame) -> Finding:
    cautions = _cautions(study)
    if study.best is None:
        return Finding("No recipe could be fitted, so there is no finding.", [], cautions, False)
    outcome, best = study.cohort.outcome, summary.loc[study.best]
    span = f"{fixed(best.auc)} (95% interval {fixed(best.auc_low)} to {fixed(best.auc_high)})"
    n_recipes = len(study.completed)
    if not study.beats_chance:
        tried = f" once we allow for having tried {n_recipes} recipes" if n_recipes > 1 else ""
        paragraph = (
            f"The highest AUC was {span}, from “{study.best}”. Guessing gives 0.50, and this "
            f"cannot be told apart from guessing{tried}. More cases might show a weak link."
        )
        headline = f"There is no clear evidence that these results predict {outcome}."
        return Finding(headline, [paragraph], cautions, False)
    grade = next(words for lowest, words in _GRADES if round(best.auc, 2) >= lowest)
    lead = f"The best recipe, “{study.best}”," if n_recipes > 1 else f"“{study.best}”"
    paragraphs = [
        f"{lead} has an AUC of {span}: given one positive and one negative patient whom it has "
        f"never seen, it ranks the positive one higher {percent(best.auc)} of the time. "
        "Guessing would manage 50%.",
        _in_practice(study, best),
    ]
    if n_recipes > 1:
        paragraphs.append(_against_the_others(study))
    if study.cohort.giveaways:
        headline = f"These results seem to predict {outcome} {grade}, but check the caution below."
    else:
        headline = f"These results predict {outcome} {grade}."
    return Finding(headline, paragraphs, cautions, True)


def _in_practice(study: Study, best: pd.Series) -> str:
    prevalence = study.cohort.is_positive.mean()
    scale = 1000 if prevalence >= 0.01 else 10_000
    cases = round(scale * prevalence)
    found = round(cases * best.sensitivity)
    false_alarms = round((scale - cases) * (1 - best.specificity))
    return (
        f"Of every {whole(scale)} results like these, about {whole(cases)} are positive. It would "
        f"flag {whole(found + false_alarms)} for follow-up, finding {whole(found)} of the "
        f"positives and missing {whole(cases - found)}."
    )


def _against_the_others(study: Study) -> str:
    pairs = study.compare().query("recipe == @study.best")
    level = pairs.loc[~pairs["clear"], "other"].tolist()
    if not level:
        return "It is clearly better than every other recipe tried."
    if len(level) == len(pairs):
        return "There is no clear difference between it and the other recipes, so any would do."
    names = [f"“{name}”" for name in level]
    listed = " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
    return (
        f"It is clearly better than {len(pairs) - len(level)} of the other {len(pairs)} recipes. "
        f"There is no clear difference from {listed if len(level) <= 3 else 'the rest'}."
    )


def _cautions(study: Study) -> list[str]:
    cohort = study.cohort
    cautions = list(cohort.giveaways.values())
    cautions += [f"“{name}” has no result. {reason}" for name, reason in study.failures.items()]
    n_positive = int(cohort.is_positive.sum())
    fewest, kind = min((n_positive, "positive"), (len(cohort.is_positive) - n_positive, "negative"))
    if fewest < _FEW_CASES:
        cautions.append(
            f"Only {fewest} rows are {kind}, so read the intervals, not the single figures."
        )
    if len(study.splits) == 1:
        cautions.append(
            "The study used one split. Another split could rank the recipes differently."
        )
    elif len(study.splits) < _FEW_SPLITS:
        cautions.append(
            f"The study used only {len(study.splits)} splits, which widens its intervals."
        )
    return cautions
