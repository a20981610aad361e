"""A study's final models, each fitted once, and the one that its report signs for."""

import warnings
from copy import deepcopy
from dataclasses import dataclass, field

from labimbalance._core.records import recast
from labimbalance.api._model import FinalModel
from labimbalance.errors import InputError, arg
from labimbalance.pipeline import Recipe
from labimbalance.report import recommended_recipe
from labimbalance.scoring import ModelRecord, fit_final_model
from labimbalance.study.analysis import beats_chance, best_recipe
from labimbalance.study.record import StudyRecord, remembered
from labimbalance.study.run import check_n_jobs, requiring


@dataclass
class _Memory:
    fitted: dict[str, ModelRecord] = field(default_factory=dict)
    reported: str | None = None  # The recipe that the latest report signs for.


@remembered
def _memory(_: StudyRecord) -> _Memory:
    return _Memory()


def final_model(study: StudyRecord, recipe: Recipe | str | None, n_jobs: int | None) -> FinalModel:
    """A copy, so that a change to one model reaches no other, and no report."""
    check_n_jobs(n_jobs)
    fitted = _memory(study).fitted
    chosen = recipe if isinstance(recipe, Recipe) else _named(study, recipe)
    model = fitted.get(chosen) if isinstance(chosen, str) else None
    model = model or fit_final_model(study, chosen, n_jobs)
    if model.held_out:  # A recipe that the study did not test may share a name with one it did.
        model = deepcopy(fitted.setdefault(model.recipe, model))
    return recast(model, FinalModel)


def _named(study: StudyRecord, given: str | None) -> str | None:
    """The study's own spelling of a name. A recipe that is called "best" is that recipe."""
    if given is None:
        return best_recipe(study)
    word = str(given).strip().casefold()
    if alike := [name for name in study.fits if name.casefold() == word]:
        return given if given in alike else alike[0]
    if word == "recommended" and not beats_chance(study):
        raise InputError(
            "No model is recommended, since none is clearly better than guessing.",
            f"To fit one all the same, give {arg('recipe', 'best')}.",
        )
    choose = {"best": best_recipe, "recommended": recommended_recipe}.get(word)
    return choose(study) if choose else given


def warn_unless_reported(study: StudyRecord, model: FinalModel) -> None:
    if (reported := _memory(study).reported) not in (None, model.recipe):
        warnings.warn(
            f"The report signs for {reported!r}, but this model is {model.recipe!r}, which has "
            f"the highest AUC. Use final_model({reported!r}) for the one in the report, or "
            "final_model('best') if you mean this one.",
            stacklevel=3,
        )


def to_report(
    study: StudyRecord, given: FinalModel | Recipe | str | None, n_jobs: int | None
) -> tuple[StudyRecord, FinalModel | None]:
    """The study as the model's calls would make it, and the model. Noise has none to sign for."""
    check_n_jobs(n_jobs)
    shown = requiring(study, given.required) if isinstance(given, FinalModel) else study
    model = _tested_model(shown, given, n_jobs) if beats_chance(study) else None
    _memory(study).reported = model.recipe if model else None
    return shown, model


def _tested_model(
    study: StudyRecord, given: FinalModel | Recipe | str | None, n_jobs: int | None
) -> FinalModel | None:
    if given is None:
        try:
            return final_model(study, recommended_recipe(study), n_jobs)
        except InputError:
            return None  # The report says so, and the study's findings are not lost.
    model = final_model(study, given.recipe if isinstance(given, FinalModel) else given, n_jobs)
    if not model.held_out or (
        isinstance(given, FinalModel) and given.fingerprint != model.fingerprint
    ):
        raise InputError(
            f"This study did not test the {arg('model')} given, so its figures do not describe it.",
            "Give one of the study's own recipes. For a model that was changed since, or came "
            "from another study, report its evaluation.",
        )
    return model
