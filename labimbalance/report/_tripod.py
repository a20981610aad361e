"""The items of TRIPOD+AI (Collins et al., BMJ 2024;385:e078378), and a lab's answers to them."""

import json
import os
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from typing import TypeAlias

from labimbalance.errors import InputError, arg, did_you_mean, listed, must_be

About: TypeAlias = Mapping[str, object] | str | os.PathLike[str]

# The items, their topic, and the ids of the sections that answer them.
COVERED: list[tuple[str, str, tuple[str, ...]]] = [
    ("1, 2, 4", "Title, summary and aim", ("summary",)),
    ("7, 9a", "Preparing the data; the choice of predictors", ("data", "predictors")),
    ("10", "Sample size", ("size",)),
    ("11", "Missing data", ("missing", "methods")),
    ("12a–c, 12e, 12g", "Splits, models, tuning and measures", ("methods",)),
    ("13", "Class imbalance and recalibration", ("balancing", "methods")),
    ("15", "The model's output and cut-off", ("model", "practice", "methods")),
    ("16, 20c", "Training against evaluation data", ("drift",)),
    ("20a–b, 21", "Flow, number and characteristics of patients", ("data", "cohort", "methods")),
    ("23a", "Performance, overall and in subgroups", ("recipes", "classes", "risks", "subgroups")),
]

# What no table of results can tell: each key of `about`, with its items and topic.
OPEN: dict[str, tuple[str, str]] = {
    "background": ("3a", "Clinical context, and why a model is wanted"),
    "intended_use": ("3b", "Intended use, patients and users"),
    "inequalities": ("3c", "Known health inequalities"),
    "data_source": ("5a", "Source of the data, and whom it represents"),
    "dates": ("5b", "Dates of the data"),
    "setting": ("6a", "Setting and centres"),
    "eligibility": ("6b–c", "Who was eligible, and any treatment"),
    "reference_standard": ("8a–c", "How and when the outcome was established, and whether blind"),
    "analysers": ("9b–c", "Analysers, methods and timing of the predictors"),
    "centres": ("12d, 23b", "Differences between centres, if several took part"),
    "updating": ("12f, 24", "Any later updating of the model"),
    "fairness": ("14", "Steps taken towards fairness"),
    "ethics": ("17", "Ethical approval and consent"),
    "funding": ("18a", "Funding"),
    "conflicts_of_interest": ("18b", "Conflicts of interest"),
    "protocol": ("18c–d", "Protocol and registration"),
    "data_sharing": ("18e–f", "Access to the data and code"),
    "patient_involvement": ("19", "Involvement of patients and the public"),
    "model_access": ("22", "Where the final model is kept, and who may use it"),
    "interpretation": ("25", "Interpretation"),
    "limitations": ("26", "Limitations"),
    "usability": ("27a–b", "Handling of poor specimens in use, and training of users"),
    "next_steps": ("27c", "Next steps"),
}
_KEYS = (*OPEN, "laboratory", "prepared_by", "approved_by", "labels")
_PARSERS = {".toml": tomllib.loads, ".json": json.loads}


def read_about(given: About | None) -> tuple[dict[str, str], dict[str, str]]:
    """The answers that are not blank, by key; and the `labels` for columns, by heading."""
    if isinstance(given, str | os.PathLike):
        given = _from_file(Path(given).expanduser())
    if not isinstance(given, Mapping | None):
        raise must_be("about", "a dict, or a file of keys and answers", given)
    answers: dict[str, str] = {}
    labels: dict[str, str] = {}
    for key, value in (given or {}).items():
        name = "_".join(str(key).casefold().replace("-", " ").split())
        if name not in _KEYS:
            raise InputError(
                f"{arg('about')} has {key!r}, which is not an item of the report.",
                did_you_mean(name, _KEYS) or f"Use any of {', '.join(_KEYS)}.",
            )
        if name in answers:
            raise InputError(f"{arg('about')} answers {name!r} twice.", "Keep one answer.")
        if name == "labels":
            labels = _labels(value)
            continue
        parts = listed(value)
        if isinstance(value, Mapping) or not all(isinstance(x, str | int | date) for x in parts):
            raise InputError(f"{arg('about')} answers {key!r} with {value!r}.", "Give it as text.")
        answers[name] = " ".join("; ".join(map(str, parts)).split())
    return {name: answer for name, answer in answers.items() if answer}, labels


def _labels(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping) or not all(isinstance(x, str) for x in given.values()):
        raise InputError(
            f"The labels in {arg('about')} must give a text for each heading.",
            "Write them like {'PLT': 'Platelets, 10⁹/L'}.",
        )
    return {str(heading): " ".join(text.split()) for heading, text in given.items() if text.strip()}


def _from_file(path: Path) -> Mapping[str, object]:
    if (parse := _PARSERS.get(path.suffix.lower())) is None:
        raise InputError(
            f"{arg('about', str(path))} is not a .toml or .json file.",
            'Write such a file, with lines like: intended_use = "To choose whom to test."',
        )
    try:
        return dict(parse(path.read_text("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{arg('about', str(path))} cannot be read: {error.strerror}.") from None
    except (TypeError, ValueError) as error:
        raise InputError(
            f"'{path.name}' is not a valid {path.suffix} file of keys and answers: {error}.",
            "Put each answer in quotation marks, and save the file as UTF-8.",
        ) from None
