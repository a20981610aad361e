"""Fitting a study's recipe on all of its rows."""

from dataclasses import fields, replace
from datetime import date

import numpy as np
import pandas as pd

from labimbalance._core.fingerprint import data_fingerprint
from labimbalance._core.progress import log
from labimbalance._version import __version__
from labimbalance.errors import InputError, arg, did_you_mean
from labimbalance.pipeline import (
    Calibrator,
    Candidate,
    Chain,
    Recipe,
    RecipePipeline,
    as_plain,
    columns_used,
    in_saved_form,
    with_native_steps,
)
from labimbalance.scoring._model import ModelRecord, Provenance
from labimbalance.scoring._stated import call_figures, has_tied_scores
from labimbalance.stats import summarise_columns
from labimbalance.study.analysis import FIGURES, beats_chance, best_recipe, figures_of, winner
from labimbalance.study.protocol import software_versions
from labimbalance.study.record import Failure, Fit, StudyRecord
from labimbalance.study.run import Runner, check_n_jobs, start_workers
from labimbalance.study.splits import Split, check_enough_in_splits, inner_trainings, patient_codes

_ROWS_COMPARED = 200
_RANKING_METRICS = ("auc", "average_precision")


class _FinalRecipe(Recipe):
    def chains(self, settings: Candidate | None = None) -> list[Chain]:
        return [
            (*steps, model._replace(estimator=in_saved_form(model.estimator)))
            for *steps, model in super().chains(settings)
        ]


def fit_final_model(
    study: StudyRecord, recipe: Recipe | str | None = None, n_jobs: int | None = -1
) -> ModelRecord:
    """See `Study.final_model`."""
    check_n_jobs(n_jobs)
    recipe, was_tested = _choose(study, recipe)
    cohort, table = study.cohort, study.cohort.predictors.reset_index(drop=True)
    protocol = replace(study.protocol, calibrated=True, imprecision={})
    patients, rows = patient_codes(cohort), np.arange(len(table))
    native = with_native_steps(recipe)
    runnable = _FinalRecipe(**{field.name: getattr(native, field.name) for field in fields(native)})
    check_enough_in_splits([Split(rows, rows)], [runnable], cohort, patients, True)
    log.info("Fitting %s on all %s rows", recipe.name, f"{len(rows):,}")
    # These rows' scores only show that the plain steps agree with the fitted ones.
    compared = rows[:: len(rows) // _ROWS_COMPARED + 1]
    whole = [Split(rows, compared)]
    # A study averages several cut-offs, but this model keeps one, so every inner fold is used.
    inner_folds = inner_trainings(whole, cohort.labels, patients, protocol.seed, enough=np.inf)
    with start_workers(n_jobs, False) as workers:
        runner = Runner(
            table, cohort.labels, patients, [runnable], protocol, workers, keep_pipelines=True
        )
        fit = runner.fit(whole, inner_folds)[0][0]
    if isinstance(fit, Failure):
        raise InputError(f"The recipe {recipe.name!r} failed on the whole table. {fit.reason}")
    assert fit.calibrator is not None
    assert fit.completeness is not None
    pipeline = as_plain(fit.pipeline)
    if not np.allclose(pipeline.scores(table.take(compared)), fit.score, rtol=1e-6, atol=1e-6):
        pipeline = as_plain(fit.pipeline, convert=False)
    predictors = columns_used(pipeline, table.columns.tolist())
    derived = {name: formula for name, formula in protocol.derived.items() if name in predictors}
    needed = {*predictors, *(name for formula in derived.values() for name in formula.columns)}
    used = tuple(str(name) for name in table if name in needed or name in protocol.required)
    held_out = _held_out(study, str(recipe.name), fit.calibrator) if was_tested else {}
    cautions = _cautions(study, recipe, was_tested, used) + _approximations(fit)
    if has_tied_scores(fit.calibrator) and "sensitivity" in held_out:
        held_out |= call_figures(fit.calibrator, len(np.unique(patients)) / len(patients))
    provenance = Provenance(
        rows=len(table),
        class_counts=tuple(np.bincount(cohort.labels).tolist()),
        simulated=cohort.simulated,
        splits=protocol.splits,
        seed=protocol.seed,
        day=date.today(),
        versions=dict(software_versions()),
        cautions=tuple(cautions),
        data_fingerprint=data_fingerprint(cohort.predictors, cohort.labels),
        practice={name: rule.text for name, rule in study.practice.items()},
    )
    return ModelRecord(
        recipe=str(recipe.name),
        classes=cohort.classes,
        columns=tuple(name for name in used if name not in derived),
        settings={name: _as_setting(value) for name, value in fit.settings.items()},
        cutoff_rule=protocol.cutoff,
        equivocal_rule=protocol.equivocal,
        held_out=held_out,
        provenance=provenance,
        rules=cohort.rules,
        reference=summarise_columns(table[list(used)], patients),
        pipeline=pipeline,
        calibrator=fit.calibrator,
        takes_gaps=_takes_gaps(pipeline, table),
        derived=derived,
        completeness=fit.completeness,
    )


def _choose(study: StudyRecord, given: Recipe | str | None) -> tuple[Recipe, bool]:
    """The recipe, and whether the study tested it."""
    by_name = {str(recipe.name): recipe for recipe in study.recipes}
    if isinstance(given, Recipe):
        if repr(by_name.get(str(given.name))) != repr(given):
            return given, False
        name = str(given.name)
    elif given is None:
        if not (name := best_recipe(study) or ""):
            raise InputError(
                "Every recipe failed, so there is no model.", "See the study's failures."
            )
    else:
        alike = [each for each in by_name if each.casefold() == str(given).strip().casefold()]
        if not alike:
            raise InputError(
                f"{arg('recipe', given)} is not in this study, which has {list(by_name)}.",
                did_you_mean(given, by_name),
            )
        name = given if given in alike else alike[0]
    if name in study.failures:
        raise InputError(f"The recipe {name!r} cannot be used. {study.failures[name]}")
    return given if isinstance(given, Recipe) else by_name[name], True


def _takes_gaps(pipeline: RecipePipeline, table: pd.DataFrame) -> bool:
    try:
        return bool(np.isfinite(pipeline.scores(table.iloc[:0].reindex([0]))).all())
    except ValueError:
        return False


def _as_setting(value: object) -> object:
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def at_final_cutoff(study: StudyRecord, name: str, final: Calibrator) -> StudyRecord:
    """The study, with this recipe's held-out risks called at its final model's cut-off.

    A rule such as Youden's gives quite different cut-offs from one training set to the next, so
    the splits' own calls do not describe the saved model. Tied scores have counts of their own.
    """
    if final.cutoff is None or not study.protocol.calibrated or has_tied_scores(final):
        return study

    def called(fit: Fit) -> Fit:
        assert fit.calibrator is not None
        assert fit.risk is not None
        moved = replace(fit.calibrator, cutoff=final.cutoff, equivocal_from=final.equivocal_from)
        call = moved.calls(fit.risk)
        call = call if fit.incomplete is None else call & ~fit.incomplete
        return replace(fit, calibrator=moved, call=call)

    return replace(study, fits=study.fits | {name: [called(x) for x in study.completed[name]]})


def _held_out(study: StudyRecord, name: str, final: Calibrator) -> dict[str, float]:
    row = figures_of(at_final_cutoff(study, name, final), name)
    if name == best_recipe(study):
        row |= winner(study).iloc[0].to_dict()
    kept = [key for key in row if key.removesuffix("_low").removesuffix("_high") in FIGURES]
    if not study.protocol.calibrated:  # Its calls and risks were not this model's.
        kept = [key for key in kept if key.startswith(_RANKING_METRICS)]
    return {key: float(row[key]) for key in kept}


def _approximations(fit: Fit) -> list[str]:
    kinds = {"its SVM's kernel": fit.approximate, "its KNN imputation": fit.sampled_donors}
    return [
        f"To save time on this many rows, {what} rests on a sample of them."
        for what, is_approximate in kinds.items()
        if is_approximate
    ]


def _cautions(
    study: StudyRecord, recipe: Recipe, was_tested: bool, used: tuple[str, ...]
) -> list[str]:
    cautions = [words for name, words in study.cohort.giveaways.items() if name in used]
    if with_native_steps(recipe) is not recipe:
        cautions.append(
            "The study ran R's versions of this model's steps. The final model uses our own, so "
            "its performance may differ slightly."
        )
    if was_tested and (release := study.protocol.versions["labimbalance"]) != __version__:
        cautions.append(
            f"The figures are from a study run by labimbalance {release}, whose methods may differ "
            "from those that fitted this model. Run the study again before relying on them."
        )
    if not was_tested:
        cautions.append(
            "The study did not test this recipe with these settings, so it has no figures."
        )
    elif not beats_chance(study):
        cautions.append("No model in the study clearly beat guessing.")
    elif recipe.name == best_recipe(study) and len(study.completed) > 1:
        cautions.append(
            f"This was the best of {len(study.completed)} models. The study's AUC allows for "
            "that; its other figures may be slightly high."
        )
    return cautions
