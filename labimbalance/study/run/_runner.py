"""Nested fitting: inner folds adapt and calibrate each recipe, and the outer split tests it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labimbalance._numeric.arrays import Codes, Flags, Positions
from labimbalance.pipeline import Adaptation, Chain, Recipe
from labimbalance.pipeline.operating import have_ties_of_their_own
from labimbalance.stats import mean_over_classes
from labimbalance.study.protocol import TRIAL_SPLITS, Protocol, Purpose
from labimbalance.study.record import Failure, Fit
from labimbalance.study.run._calls import with_calls, withheld
from labimbalance.study.run._fitting import Wanted, fit_fold
from labimbalance.study.run._workers import Task, Workers
from labimbalance.study.splits import Split, inner_splits

Result = Fit | Failure


class _Variant(NamedTuple):
    recipe: int
    candidate: int


class _Fold(NamedTuple):
    number: int
    inner_number: int  # 0 for the outer split itself
    is_repeat: bool = False


@dataclass(frozen=True)
class Runner:
    table: pd.DataFrame
    labels: Codes
    patients: Positions
    recipes: list[Recipe]
    protocol: Protocol
    workers: Workers
    keep_pipelines: bool = False

    def fit(
        self, splits: list[Split], side_tasks: Sequence[Task] = ()
    ) -> tuple[list[list[Result]], list[Any]]:
        """Each recipe's result on each split; and the results of `side_tasks`."""
        chains = {
            _Variant(position, candidate): recipe.chains(settings)
            for position, recipe in enumerate(self.recipes)
            for candidate, settings in enumerate(recipe.candidates())
        }
        tuned = sorted({variant.recipe for variant in chains if variant.candidate})
        nested = [
            variant
            for variant in chains
            if self.protocol.calibrated or self.recipes[variant.recipe].needs_inner_folds
        ]
        parts = {_Fold(number, 0): split for number, split in enumerate(splits)}
        first: dict[_Fold, list[_Variant]] = {}
        inner_folds: list[list[_Fold]] = [[] for _ in splits]
        for number, split in enumerate(splits if nested else []):
            seed = self.protocol.seed_for(Purpose.INNER_SPLITS, number)
            for i, part in enumerate(
                inner_splits(split.train, self.labels, self.patients, seed), 1
            ):
                fold = _Fold(number, i)
                parts[fold], first[fold] = part, nested
                inner_folds[number].append(fold)
        # The outer fits wait only if the inner folds have something to choose for them.
        positions, numbers = range(len(self.recipes)), range(len(splits))
        waits = any(recipe.needs_inner_folds for recipe in self.recipes)
        if not waits:
            first = {_Fold(number, 0): list(chains) for number in numbers} | first
        n_waiting = waits * len(positions) * len(numbers)
        results, extras = self._run(first, parts, chains, {}, side_tasks, n_waiting)
        adaptations = {
            (number, variant): self._adapt(variant, splits[number], folds, parts, results)
            for number, folds in enumerate(inner_folds)
            for variant in nested
            if self.recipes[variant.recipe].choices
        }

        def held_out(number: int, variant: _Variant) -> list[tuple[Codes, Result]]:
            return [(self.labels[parts[f].test], results[f, variant]) for f in inner_folds[number]]

        merits = {
            (number, position): [
                _merit(held_out(number, variant), self.recipes[position].tune_metric)
                for variant in chains
                if variant.recipe == position
            ]
            for number in range(len(splits))
            for position in tuned
        }
        chosen = {key: int(np.nan_to_num(each, nan=-1).argmax()) for key, each in merits.items()}

        def variant_of(number: int, position: int) -> _Variant:
            return _Variant(position, chosen.get((number, position), 0))

        if waits:
            second = {_Fold(n, 0): [variant_of(n, p) for p in positions] for n in numbers}
            results |= self._run(second, parts, chains, adaptations)[0]

        # No fit is kept, so the few recipes that need their training rows' scores are repeated.
        repeats = {}
        for number, folds in enumerate(inner_folds if self.protocol.calibrated else []):
            variants = (variant_of(number, position) for position in positions)
            if tied := [v for v in variants if _have_own_ties([results[f, v] for f in folds])]:
                for fold in (_Fold(number, 0), *folds):
                    repeat = fold._replace(is_repeat=True)
                    parts[repeat], repeats[repeat] = parts[fold], tied
        repeated = self._run(repeats, parts, chains, adaptations)[0] if repeats else {}
        for (fold, v), fit in repeated.items():
            results[fold._replace(is_repeat=False), v] = fit

        def finished(number: int, position: int) -> Result:
            variant = variant_of(number, position)
            own = results[_Fold(number, 0), variant]
            if isinstance(own, Fit) and position in tuned:
                settings = self.recipes[position].candidates()[variant.candidate]
                own = replace(own, settings=settings, tuning=tuple(merits[number, position]))
            if isinstance(own, Fit) and (adaptation := adaptations.get((number, variant))):
                own = replace(own, settings=own.settings | adaptation.settings())
            folds = inner_folds[number] if variant in nested else []
            return self._called(
                own, splits[number], [(parts[f], results[f, variant]) for f in folds]
            )

        return [
            [finished(n, position) for n in range(len(splits))] for position in positions
        ], extras

    def _adapt(
        self,
        variant: _Variant,
        split: Split,
        folds: list[_Fold],
        parts: dict[_Fold, Split],
        results: dict[tuple[_Fold, _Variant], Result],
    ) -> Adaptation:
        """What these inner folds choose. Their `results` then hold the scores under that choice."""
        fits = {fold: fit for fold in folds if isinstance(fit := results[fold, variant], Fit)}
        if len(fits) < len(folds):
            return Adaptation()
        held_out = [(self.labels[parts[fold].test], fit.stages) for fold, fit in fits.items()]
        rows_per_patient = len(split.train) / len(np.unique(self.patients[split.train]))
        found = Adaptation.learn(self.recipes[variant.recipe].choices, held_out, rows_per_patient)
        for fold, fit in fits.items():
            results[fold, variant] = replace(fit, score=found.score(fit.stages), stages=())
        return found

    def _run(
        self,
        plan: dict[_Fold, list[_Variant]],
        parts: dict[_Fold, Split],
        chains: dict[_Variant, list[Chain]],
        adaptations: dict[tuple[int, _Variant], Adaptation],
        side_tasks: Sequence[Task] = (),
        n_fits_to_follow: int = 0,
    ) -> tuple[dict[tuple[_Fold, _Variant], Result], list[Any]]:
        keys = {(fold, v): _key(fold, v) for fold, variants in plan.items() for v in variants}
        side_keys = [key for task in side_tasks for key in task.keys]
        self.workers.restore([*side_keys, *keys.values()])
        done = self.workers.results
        tasks = [task for task in side_tasks if not done.keys() >= set(task.keys)]
        # Recipes in one task share their steps, but too few tasks would leave cores idle.
        together = len(plan) >= 2 * self.workers.count
        for fold, variants in plan.items():
            wanted = [variant for variant in variants if keys[fold, variant] not in done]
            for batch in filter(None, [wanted] if together else self._apart(wanted)):
                chosen = [adaptations.get((fold.number, v), Adaptation()) for v in batch]
                tasks.append(self._task(fold, parts[fold], {v: chains[v] for v in batch}, chosen))
        self.workers.run(tasks, n_fits_to_follow)
        return {place: done[key] for place, key in keys.items()}, [done[key] for key in side_keys]

    def _apart(self, variants: list[_Variant]) -> list[list[_Variant]]:
        """Batches that share no costly step: only median filling is repeated between them."""
        members = {id(member) for recipe in self.recipes for member in recipe.members}
        batches: dict[Any, list[_Variant]] = {}
        for variant in variants:
            recipe = self.recipes[variant.recipe]
            key = variant.recipe if recipe.impute in ("median", "mean") else recipe.label("impute")
            batches.setdefault(
                "blend" if recipe.members or id(recipe) in members else key, []
            ).append(variant)
        return list(batches.values())

    def _task(
        self,
        fold: _Fold,
        split: Split,
        batch: dict[_Variant, list[Chain]],
        adaptations: list[Adaptation],
    ) -> Task:
        protocol, is_outer = self.protocol, not fold.inner_number
        imprecision = protocol.imprecision if is_outer and fold.number < TRIAL_SPLITS else {}
        own_calls = is_outer and not protocol.calibrated
        is_kept = is_outer and self.keep_pipelines
        analytes = self._analytes if is_outer and protocol.calibrated else ()
        chooses = any(self.recipes[variant.recipe].choices for variant in batch)
        stages = chooses and not (is_outer or fold.is_repeat)
        wanted = Wanted(
            own_calls, is_kept, imprecision, protocol.derived, analytes, fold.is_repeat, stages
        )
        seeds = (protocol.seed_for(x, *fold[:2]) for x in (Purpose.FITS, Purpose.NOISE))
        recipes = list(batch.values())
        arguments = self.table, self.labels, split, recipes, adaptations, wanted, *seeds
        return Task(tuple(_key(fold, variant) for variant in batch), fit_fold, arguments)

    @cached_property
    def _missing(self) -> Flags:
        return self.table.isna().to_numpy()

    @cached_property
    def _analytes(self) -> tuple[str, ...]:
        """In a study, the allowance of a result that no row lacks would never be used."""
        names = self.table.columns[self._missing.any(axis=0) | self.keep_pipelines]
        return tuple(name for name in names if name not in self.protocol.derived)

    def _called(self, own: Result, split: Split, inner: list[tuple[Split, Result]]) -> Result:
        if isinstance(own, Failure):
            return own
        fits = []
        for part, fit in inner:
            if isinstance(fit, Failure):
                return Failure(f"{fit.reason} (in an inner fold)")
            fits.append((part, fit))
        names = self.table.columns.tolist()
        if self.protocol.calibrated:
            own = with_calls(own, split, fits, self.labels, names, self._missing, self.protocol)
        required = [names.index(name) for name in self.protocol.required]
        return withheld(own, self._missing[np.ix_(split.test, required)].any(axis=1))


def _key(fold: _Fold, variant: _Variant) -> str:
    return f"{fold} {variant}"


def _have_own_ties(inner: list[Result]) -> bool:
    scores = [fit.score for fit in inner if isinstance(fit, Fit)]
    return len(scores) == len(inner) and have_ties_of_their_own(scores)


def _merit(inner: list[tuple[Codes, Result]], metric: str) -> float:
    """A candidate's mean metric over the inner folds; NaN if it failed in any."""
    values = []
    for labels, fit in inner:
        if isinstance(fit, Failure):
            return np.nan
        values.append(mean_over_classes(metric, labels, fit.score))
    return float(np.mean(values))
