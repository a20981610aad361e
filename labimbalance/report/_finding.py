"""What a study found, in plain words."""

from dataclasses import dataclass

import pandas as pd

from labimbalance._display.pages import percent, whole
from labimbalance.report import _against_practice as against_practice
from labimbalance.report._names import CI, listed, metric_text, quoted, with_ci
from labimbalance.report._subject import Subject, recommended_recipe, simpler_models
from labimbalance.study import analysis

_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))
_UNTIL_SETTLED = (
    "That would be target leakage, and would make every figure here too good. Settle the caution "
    "on it before relying on them."
)


@dataclass(frozen=True)
class Finding:
    headline: str
    paragraphs: list[str]
    brief: list[str]  # For the summary, whose tables say the rest.
    is_favourable: bool = False  # Whether the model is worth having, by these figures.


def find(subject: Subject) -> Finding:
    study, outcome = subject.study, subject.names.outcome
    if subject.name is None:
        words = ["Every model failed, so nothing can be said about these results, for or against."]
        return Finding("No model could be fitted, so there is no finding.", words, words)
    if not subject.has_signal:
        return _no_signal(Subject(study, labels=subject.labels))
    is_multiclass = study.cohort.is_multiclass
    calls = _by_class(subject) if is_multiclass else _in_practice(subject)
    is_doubtful = not subject.is_recommended and not subject.figures["auc_low"] > 0.5
    verdicts = subject.comparisons.query("is_rule")["verdict"]
    is_needless = len(verdicts) > 0 and not (verdicts == "better").any()
    is_favourable = not (
        subject.leaks or is_doubtful or is_needless or against_practice.adds_nothing(subject)
    )
    paragraphs, choice = [_about_auc(subject), calls], _choice(subject, is_favourable)
    place = 0 if study.practice else 1
    paragraphs[place:place] = against_practice.paragraphs(subject)
    if len(study.completed) > 1:
        paragraphs.append(" ".join([*choice, _ruled_out(subject)]))
    brief = [" ".join([*choice[:1], *[calls] * study.protocol.calibrated])]
    if leaks := [quoted(subject.names.bare(name)) for name in subject.leaks]:
        headline = (
            f"No conclusion about {outcome} yet: {listed(leaks, most=3)} may reveal the outcome."
        )
        return Finding(headline, [_UNTIL_SETTLED, *paragraphs], [_UNTIL_SETTLED])
    grade = next(words for lowest, words in _GRADES if round(subject.figures["auc"], 3) >= lowest)
    if subject.figures["auc_low"] <= 0.5:
        grade = "better than guessing (how well is unclear)"
    headline = against_practice.headline(subject, f"These results predict {outcome} {grade}")
    if is_doubtful:
        headline = f"There is no clear evidence that {quoted(subject.name)} predicts {outcome}."
    if is_needless:
        brief.insert(0, "This study does not support replacing current practice with the model.")
    return Finding(headline, paragraphs, brief, is_favourable)


def _auc(subject: Subject) -> str:
    auc = "an optimism-corrected AUC" if subject.is_corrected else "an AUC"
    lacking = " (too few cases for a CI)" * bool(pd.isna(subject.figures["auc_low"]))
    return f"{auc} of {with_ci(subject.figures, 'auc', label=CI)}{lacking}"


def _no_signal(best: Subject) -> Finding:
    lead = quoted(best.name)
    if best.is_corrected:
        lead = f"The best of the {len(best.study.completed)} models, {lead},"
    words = [
        f"{lead} has {_auc(best)}. Guessing gives 0.5, and with these patients the two cannot be "
        "told apart with confidence. No model is recommended. More cases might show a link."
    ]
    headline = f"There is no clear evidence that these results predict {best.names.outcome}."
    return Finding(headline, words, words)


def _about_auc(subject: Subject) -> str:
    if subject.study.cohort.is_multiclass:
        meaning = (
            "That is the mean over the classes of how often it ranks a new patient of that class "
            "above one of another"
        )
    else:
        meaning = (
            "Given one positive and one negative patient whom it has never seen, it ranks the "
            f"positive one higher {percent(subject.figures['auc'])} of the time"
        )
    return f"{quoted(subject.name)} has {_auc(subject)}. {meaning}. Guessing would manage 50%."


def _in_practice(subject: Subject) -> str:
    figures = subject.pooled | subject.figures
    ill = analysis.held_out(subject.study, subject.name).prevalence
    flags = "At its cut-off the model flags" if subject.model else "In validation the model flagged"
    scale = 1000 if ill >= 0.02 else 10_000
    caught, false_alarms = ill * figures["sensitivity"], (1 - ill) * (1 - figures["specificity"])
    cases, flagged, found = (round(scale * each) for each in (ill, caught + false_alarms, caught))
    words = (
        f"Of every {whole(scale)} patients like these, about {whole(cases)} are cases. {flags} "
        f"{whole(flagged)} for follow-up, finding {whole(found)} of the cases and "
        f"missing {whole(cases - found)}."
    )
    if rule := against_practice.rule_rates(subject):  # The cut-off may ask for more tests than now.
        called, share, sensitivity = rule
        words += f" {called} flags {whole(scale * share)}, finding {whole(cases * sensitivity)}."
    return words


def _by_class(subject: Subject) -> str:
    found: pd.Series = analysis.per_class(subject.study, subject.name)["sensitivity"]
    most, least = (metric_text(value, "sensitivity") for value in (found.max(), found.min()))
    if most == least:
        return f"It recognises {most} of each class."
    return (
        f"It recognises {quoted(found.idxmax())} most often ({most} of the time) and "
        f"{quoted(found.idxmin())} least often ({least})."
    )


def _choice(subject: Subject, is_favourable: bool) -> list[str]:
    """Why this model: a sentence that stands alone, and any more."""
    study, name = subject.study, quoted(subject.name)
    best, table = analysis.best_recipe(study), simpler_models(study)
    if len(study.completed) == 1:
        return [f"{name} is the only model that was {'fitted' if study.failures else 'tried'}."]
    role = "recommended" if is_favourable else "the one assessed"
    picked = f"Of the {len(study.completed)} models tested, {name} is {role}"
    if not subject.is_recommended:
        return [
            f"The laboratory chose {name}, in place of the recommended "
            f"{quoted(recommended_recipe(study))}."
        ]
    if table is not None and subject.name != best:
        return [
            f"{picked}: it is the simplest that comes within {analysis.MATERIAL_LOSS} of the "
            "best AUC.",
            f"It loses {with_ci(table.loc[subject.name], 'auc_lost', 3, CI)} to {quoted(best)}.",
        ]
    sentences = [f"{picked}: it has the highest AUC."]
    if table is not None and len(readable := table.drop(best)):
        closest = readable["auc_lost"].idxmin()
        sentences.append(
            f"The nearest readable model, {quoted(closest)}, loses "
            f"{with_ci(table.loc[closest], 'auc_lost', 3, CI)} in AUC."
        )
    return sentences


def _ruled_out(subject: Subject) -> str:
    table = analysis.against_best(subject.study)
    left = list(map(quoted, table.index[~table["ruled_out"]]))
    if len(left) == 1:
        return f"Every model but {left[0]} is ruled out as the best."
    if len(left) == len(table):
        return "There is no clear difference between the models: none is ruled out as the best."
    return (
        f"These patients rule out {len(table) - len(left)} of the {len(table)} as the best, "
        f"leaving {listed(left, most=4)}."
    )
