"""Nested fitting: inner folds adapt and calibrate each recipe, and the outer split tests it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._core.threads import on_threads
from labimbalance._numeric.arrays import Codes, Flags, Positions
from labimbalance.pipeline import Adaptation, Chain, Recipe
from labimbalance.stats import mean_over_classes
from labimbalance.study.protocol import TRIAL_SPLITS, Protocol, Purpose
from labimbalance.study.record import Failure, Fit
from labimbalance.study.run._calls import with_calls, withheld
from labimbalance.study.run._fitting import Job, Wanted, fit_fold
from labimbalance.study.run._workers import Task, Workers
from labimbalance.study.splits import Place, Split, Training

Result = Fit | Failure
Inner = list[tuple[Split, Result]]  # One split's inner folds, and a variant's result in each.


class _Variant(NamedTuple):
    recipe: int
    candidate: int


class _Choice(NamedTuple):
    """What one split's inner folds chose for one recipe."""

    variant: _Variant
    adaptation: Adaptation
    inner: Inner  # With the scores that this choice gives.
    merits: tuple[float, ...] = ()


@dataclass(frozen=True)
class Runner:
    table: pd.DataFrame
    labels: Codes
    patients: Positions
    recipes: list[Recipe]
    protocol: Protocol
    workers: Workers
    keep_pipelines: bool = False

    def fit(self, splits: list[Split], inner_folds: list[Training]) -> list[list[Result]]:
        """Each recipe's result on each split."""
        numbers, positions = range(len(splits)), range(len(self.recipes))
        inner = self._fit_inner_folds(inner_folds, len(splits))
        choices = {
            (number, position): self._choose(position, splits[number], inner[number])
            for number in numbers
            for position in positions
        }
        plan = []
        for number, (train, test) in enumerate(splits):
            chosen = [choices[number, position] for position in positions]
            jobs = {
                variant: Job(self._chains[variant], adaptation, _has_tied_scores(folds))
                for variant, adaptation, folds, _ in chosen
            }
            plan.append((Training(train, {Place(number, 0): test}), jobs))
        results = self._run(plan)

        def finished(position: int) -> list[Result]:
            chosen = [choices[number, position] for number in numbers]
            return [
                self._finish(results[Place(number, 0), choice.variant], splits[number], choice)
                for number, choice in enumerate(chosen)
            ]

        return on_threads(finished, positions, self.workers.n_jobs)

    @cached_property
    def _chains(self) -> dict[_Variant, list[Chain]]:
        return {
            _Variant(position, candidate): recipe.chains(settings)
            for position, recipe in enumerate(self.recipes)
            for candidate, settings in enumerate(recipe.candidates())
        }

    def _fit_inner_folds(
        self, trainings: list[Training], n_splits: int
    ) -> list[dict[_Variant, Inner]]:
        jobs = {
            variant: Job(chains)
            for variant, chains in self._chains.items()
            if self.protocol.calibrated or self.recipes[variant.recipe].needs_inner_folds
        }
        n_outer_fits = len(self.recipes) * n_splits
        results = self._run([(training, jobs) for training in trainings], n_outer_fits)
        folds = {place: Split(rows, tests[place]) for rows, tests in trainings for place in tests}
        inner: list[dict[_Variant, Inner]] = [{} for _ in range(n_splits)]
        for place, variant in sorted(results):
            found = inner[place.split].setdefault(variant, [])
            found.append((folds[place], results[place, variant]))
        return inner

    def _choose(self, position: int, split: Split, inner: dict[_Variant, Inner]) -> _Choice:
        recipe = self.recipes[position]
        tried = [
            _Choice(variant, *self._adapt(recipe, split, inner.get(variant, [])))
            for variant in self._chains
            if variant.recipe == position
        ]
        if len(tried) == 1:
            return tried[0]
        merits = tuple(self._merit(choice.inner, recipe.tune_metric) for choice in tried)
        return tried[np.nan_to_num(merits, nan=-1).argmax()]._replace(merits=merits)

    def _adapt(self, recipe: Recipe, split: Split, inner: Inner) -> tuple[Adaptation, Inner]:
        """Where boosting stops and what a blend's members weigh, and the scores that follow."""
        fits = [(fold, fit) for fold, fit in inner if isinstance(fit, Fit)]
        if not recipe.choices or len(fits) < len(inner):
            return Adaptation(), inner
        held_out = [(self.labels[fold.test], fit.stages) for fold, fit in fits]
        repeats = _rows_per_case(self.labels[split.train], self.patients[split.train])
        found = Adaptation.learn(recipe.choices, held_out, repeats)

        def adapted(fit: Fit) -> Fit:
            own = found.score(fit.training_stages) if fit.training_stages else None
            return replace(fit, score=found.score(fit.stages), training_score=own)

        return found, [(fold, adapted(fit)) for fold, fit in fits]

    def _merit(self, inner: Inner, metric: str) -> float:
        """A candidate's mean metric over the inner folds; NaN if it failed in any."""
        values = [
            mean_over_classes(metric, self.labels[fold.test], fit.score)
            if isinstance(fit, Fit)
            else np.nan
            for fold, fit in inner
        ]
        return float(np.mean(values))

    def _run(
        self, plan: list[tuple[Training, dict[_Variant, Job]]], n_fits_to_follow: int = 0
    ) -> dict[tuple[Place, _Variant], Result]:
        wanted = [(place, v) for training, jobs in plan for place in training.tests for v in jobs]
        self.workers.restore(_key(*each) for each in wanted)
        done, tasks = self.workers.results, []
        # Recipes in one task share their steps, but the last round's must not leave cores idle.
        n_whole = len(plan) - len(plan) % self.workers.count
        for i, (training, jobs) in enumerate(plan):
            left = [v for v in jobs if any(_key(place, v) not in done for place in training.tests)]
            for batch in filter(None, [left] if i < n_whole else self._apart(left)):
                tasks.append(self._task(training, {variant: jobs[variant] for variant in batch}))
        self.workers.run(tasks, n_fits_to_follow)
        return {each: done.pop(_key(*each)) for each in wanted}

    def _apart(self, variants: list[_Variant]) -> list[list[_Variant]]:
        """Batches, largest first, that share no costly step: only median imputation is repeated."""
        members = {id(member) for recipe in self.recipes for member in recipe.members}
        batches: dict[Any, list[_Variant]] = {}
        for variant in variants:
            recipe = self.recipes[variant.recipe]
            key = variant.recipe if recipe.impute in ("median", "mean") else recipe.label("impute")
            batches.setdefault(
                "blend" if recipe.members or id(recipe) in members else key, []
            ).append(variant)
        return sorted(batches.values(), key=len, reverse=True)

    def _task(self, training: Training, jobs: dict[_Variant, Job]) -> Task:
        protocol, place = self.protocol, min(training.tests)
        if place.fold:
            chooses = any(self.recipes[variant.recipe].choices for variant in jobs)
            wanted = Wanted(stages=chooses, training_score_if_tied=protocol.calibrated)
        else:
            wanted = Wanted(
                own_calls=not protocol.calibrated,
                pipeline=self.keep_pipelines,
                imprecision=protocol.imprecision if place.split < TRIAL_SPLITS else {},
                derived=protocol.derived,
                analytes=self._analytes if protocol.calibrated else (),
            )
        seeds = (protocol.seed_for(purpose, *place) for purpose in (Purpose.FITS, Purpose.NOISE))
        rows = training.rows, list(training.tests.values())
        arguments = self.table, self.labels, *rows, list(jobs.values()), wanted, *seeds
        keys = tuple(_key(place, variant) for place in training.tests for variant in jobs)
        return Task(keys, fit_fold, arguments)

    @cached_property
    def _missing(self) -> Flags:
        return self.table.isna().to_numpy()

    @cached_property
    def _analytes(self) -> tuple[str, ...]:
        """In a study, the allowance of a result that no row lacks would never be used."""
        names = self.table.columns[self._missing.any(axis=0) | self.keep_pipelines]
        return tuple(name for name in names if name not in self.protocol.derived)

    def _finish(self, own: Result, split: Split, choice: _Choice) -> Result:
        if isinstance(own, Failure):
            return own
        fits = []
        for fold, fit in choice.inner:
            if isinstance(fit, Failure):
                return Failure(f"{fit.reason} (in an inner fold)")
            fits.append((fold, fit))
        candidates = self.recipes[choice.variant.recipe].candidates()
        tuned = candidates[choice.variant.candidate] if choice.merits else {}
        own = replace(own, settings=tuned | choice.adaptation.settings(), tuning=choice.merits)
        names = self.table.columns.tolist()
        if self.protocol.calibrated:
            own = with_calls(own, split, fits, self.labels, names, self._missing, self.protocol)
        required = [names.index(name) for name in self.protocol.required]
        return withheld(own, self._missing[np.ix_(split.test, required)].any(axis=1))


def _key(place: Place, variant: _Variant) -> str:
    return f"{place} {variant}"


def _rows_per_case(labels: Codes, patients: Positions) -> float:
    """In the rarest class, on whose patients the evidence rests. They are often seen most."""
    codes, counts = np.unique(labels, return_counts=True)
    cases = patients[labels == codes[counts.argmin()]]
    return len(cases) / len(np.unique(cases))


def _has_tied_scores(inner: Inner) -> bool:
    return any(isinstance(fit, Fit) and fit.training_score is not None for _, fit in inner)
