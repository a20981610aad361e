"""A study's final models, each fitted once, and the one that its report is about."""

from labimbalance._core.records import recast
from labimbalance.api._model import FinalModel
from labimbalance.errors import InputError, arg
from labimbalance.pipeline import Recipe
from labimbalance.report import recommended_recipe
from labimbalance.scoring import fit_final_model
from labimbalance.study.analysis import best_recipe
from labimbalance.study.record import StudyRecord, remembered


@remembered
def _fitted(_: StudyRecord) -> dict[str, FinalModel]:
    return {}


def final_model(study: StudyRecord, recipe: Recipe | str | None, n_jobs: int | None) -> FinalModel:
    name = best_recipe(study) if recipe is None else recipe
    if isinstance(name, str) and name in _fitted(study):
        return _fitted(study)[name]
    model = recast(fit_final_model(study, recipe, n_jobs), FinalModel)
    # A recipe that the study did not test may share a name with one that it did.
    return _fitted(study).setdefault(model.recipe, model) if model.held_out else model


def model_to_report(
    study: StudyRecord, given: FinalModel | Recipe | str | None, n_jobs: int | None
) -> FinalModel | None:
    if given is None:
        try:
            name = recommended_recipe(study)
            return final_model(study, name, n_jobs) if name else None
        except InputError as error:
            if error.argument == "n_jobs":
                raise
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
