"""All of a study's fits: its recipes on every split."""

from labimbalance.pipeline import Recipe
from labimbalance.study.privacy import withhold_identifiers
from labimbalance.study.protocol import Protocol
from labimbalance.study.record import Failure, Fit
from labimbalance.study.run._runner import Runner
from labimbalance.study.run._workers import Workers
from labimbalance.study.splits import Split, Training, patient_codes
from labimbalance.tables import Cohort


def run_recipes(
    cohort: Cohort,
    recipes: list[Recipe],
    splits: list[Split],
    inner_folds: list[Training],
    protocol: Protocol,
    workers: Workers,
) -> dict[str, list[Fit | Failure]]:
    patients = patient_codes(cohort)
    runner = Runner(cohort.predictors, cohort.labels, patients, recipes, protocol, workers)
    results = withhold_identifiers(runner.fit(splits, inner_folds), cohort.predictors, patients)
    return {str(recipe.name): found for recipe, found in zip(recipes, results, strict=True)}
