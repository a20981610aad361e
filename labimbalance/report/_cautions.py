"""What a reader should weigh before relying on a study, the most serious first."""

from collections.abc import Iterator
from typing import NamedTuple

from labimbalance._display.pages import percent, whole
from labimbalance.report._names import (
    FEW,
    count_text,
    listed,
    quoted,
    total_text,
)
from labimbalance.report._subject import Subject
from labimbalance.study import analysis

_FEW_CASES = 100
_LARGE_LOSS = 0.2
_LEAKAGE, _SMALL_SAMPLE = "Target leakage", "Small sample"


class Caution(NamedTuple):
    topic: str
    text: str
    detail: str = ""  # For the analyst, so the summary leaves it out.

    def __str__(self) -> str:
        return f"{self.topic}. {self.text} {self.detail}".strip()


def cautions(subject: Subject) -> list[Caution]:
    cohort, reworded = subject.study.cohort, subject.names.in_sentence
    return [
        *(Caution(_LEAKAGE, reworded(words)) for words in cohort.giveaways.values()),
        *_about_size(subject),
        *_about_rows(subject),
        *_about_recipes(subject),
        *(Caution("Data", reworded(words)) for words in cohort.cautions),
    ]


def page_cautions(subject: Subject, about: dict[str, str]) -> list[Caution]:
    """With those that only matter to somebody who signs for a model."""
    found, added = cautions(subject), []
    if subject.has_signal and subject.model is None:
        words = "It could not be fitted on all the rows, so there is nothing yet to put into use."
        added.append(Caution("No final model", words))
    if subject.has_signal and subject.study.protocol.split_by is None:
        words = (
            "The model has not been tested on later patients or at another site. Verify it on "
            "current patients before clinical use."
        )
        added.append(Caution("Internal validation only", words))
    if subject.has_signal and (model := subject.model):
        of_cutoff = [words for words in model.cautions if words not in model.provenance.cautions]
        added[:0] = [Caution("Cut-off", words) for words in of_cutoff]
        leaks = subject.study.cohort.giveaways.values()
        added += [Caution("Model", x) for x in model.provenance.cautions if x not in leaks]
    if "limitations" in about:
        added.append(Caution("Stated limitations", about["limitations"]))
    place = sum(caution.topic in (_LEAKAGE, _SMALL_SAMPLE) for caution in found)
    return [*found[:place], *added, *found[place:]]


def _about_size(subject: Subject) -> Iterator[Caution]:
    study, cohort, sentences = subject.study, subject.study.cohort, []
    patients = analysis.class_counts(study)["patients"]
    if patients.min() < _FEW_CASES:
        kind = quoted(patients.idxmin())
        kind = kind if cohort.is_multiclass else ("negative", "positive")[patients.argmin()]
        sentences.append(
            f"Only {count_text(patients.min(), FEW)} patients are {kind}, so read the CIs, not "
            "the single figures."
        )
    if not cohort.is_multiclass and not (size := analysis.sample_size(study))["met"].all():
        sentences.append(
            f"There are {whole(size['available'].iloc[0])} patients, and a stable model from this "
            f"many predictors needs about {whole(size['needed'].max())}."
        )
    if sentences:
        yield Caution(_SMALL_SAMPLE, " ".join(sentences))


def _about_rows(subject: Subject) -> Iterator[Caution]:
    study, cohort = subject.study, subject.study.cohort
    if study.protocol.split_by is not None:
        shifts = analysis.drift(study).query("drifted")["shift"].abs().sort_values(ascending=False)
        if drifted := [subject.names.bare(name) for name in shifts.index.unique("column")]:
            yield Caution(
                "Drift",
                f"The tested rows differ from the training rows in {listed(drifted, most=5)}. "
                "Check for a change of analyser, method or patients.",
            )
    elif len(study.splits) == 1:
        yield Caution("One split", "Another split could rank the models differently.")
    if (lost := cohort.rows_read - len(cohort.labels)) >= _LARGE_LOSS * cohort.rows_read:
        yield Caution(
            "Rows left out",
            f"Of {total_text(cohort.rows_read, cohort)} rows, {percent(lost / cohort.rows_read)} "
            f"were left out ({'; '.join(cohort.rows_left_out)}). The findings apply only to "
            "patients like the rest.",
        )


def _about_recipes(subject: Subject) -> Iterator[Caution]:
    study = subject.study
    if failures := study.failures:
        yield Caution(
            "Failed models",
            f"{listed(list(map(quoted, failures)), most=3)} could not be fitted.",
            " ".join(f"“{name}”: {reason}" for name, reason in failures.items()),
        )
    notes = analysis.balancing(study)["note"].dropna().groupby("recipe", sort=False).first()
    if not notes.empty:
        yield Caution(
            "Balancing fell short",
            f"{listed(list(map(quoted, notes.index)), most=3)} had fewer rows than were asked for.",
            " ".join(notes.unique()),
        )
