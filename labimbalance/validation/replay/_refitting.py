"""What R needs to fit `paper_recipes(like_r=True)` again, and what it should find on the way."""

import warnings
from collections import defaultdict
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.pipeline import (
    RDownsizer,
    Recipe,
    RForestSelector,
    RMice,
    RMultipleDownsizing,
    RSmote,
    build_pipelines,
    paper_recipes,
    r_seed,
)
from labimbalance.study.protocol import Purpose
from labimbalance.study.record import StudyRecord
from labimbalance.validation._tables import as_numbers
from labimbalance.validation.replay._results import coded, number_of

_SLOTS = {
    RMice: "impute",
    RDownsizer: "balance",
    RMultipleDownsizing: "balance",
    RSmote: "balance",
    RForestSelector: "select",
}


def _steps_of(recipe: Recipe) -> list[str]:
    return [repr(getattr(recipe, each.name)) for each in fields(Recipe) if each.name != "name"]


def refitting_tables(study: StudyRecord) -> dict[str, pd.DataFrame]:
    """Nothing, unless the study completed one of those recipes."""
    known = [_steps_of(recipe) for recipe in paper_recipes(like_r=True)]
    recipes = [r for r in study.recipes if r.name in study.completed and _steps_of(r) in known]
    if not recipes:
        return {}
    table, rows = study.cohort.predictors, defaultdict[str, list[Any]](list)
    for number in range(1, len(study.splits) + 1):
        seed, by_kind = study.protocol.seed_for(Purpose.FITS, number - 1, 0), dict[type, Any]()
        pipelines = build_pipelines([recipe.chains() for recipe in recipes], seed)
        for recipe, pipeline in zip(recipes, pipelines, strict=True):
            name = str(recipe.name)
            place = {"recipe": number_of(study, name), "split": number}
            steps = {type(x): x for x in pipeline.get_params().values() if type(x) in _SLOTS}
            seeds = {f"{_SLOTS[kind]}_seed": r_seed(x.random_state) for kind, x in steps.items()}
            rows["steps"].append(place | {"balance": recipe.estimator("balance").native} | seeds)
            rows["selected"] += [
                (*place.values(), member, table.columns.get_loc(heading) + 2)
                for member, kept in enumerate(study.completed[name][number - 1].selections, 1)
                for heading in kept
            ]
            by_kind |= steps
        imputed, drawn = _draw_again(study, number, by_kind[RMice], by_kind.get(RSmote))
        imputer = by_kind[RMice]
        modelled = imputer.kept_[imputer.modelled_] + 2
        rows["mice"] += [(number, *pair) for pair in modelled[np.argwhere(imputer.predictors_)]]
        rows["imputed"].append(imputed)
        rows["smote"] += [] if drawn is None else [drawn]
    slots = ["recipe", "split", "balance", "impute_seed", "balance_seed", "select_seed"]
    return {
        "steps.csv": pd.DataFrame(rows["steps"], columns=slots),
        "selected.csv": pd.DataFrame(
            rows["selected"], columns=["recipe", "split", "member", "column"]
        ),
        "mice.csv": pd.DataFrame(rows["mice"], columns=["split", "column", "predictor"]),
        "imputed.csv": pd.concat(rows["imputed"]),
    } | ({"smote.csv": pd.concat(rows["smote"])} if rows["smote"] else {})


def _draw_again(
    study: StudyRecord, number: int, imputer: RMice, sampler: RSmote | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A study does not keep a split's imputed values or SMOTE's rows, but its seeds give them."""
    cohort, split = study.cohort, study.splits[number - 1]
    table, rows = cohort.predictors, np.concatenate(split)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The study gave them already.
        train = imputer.fit_transform(table.take(split.train))
        test = imputer.transform(table.take(split.test))
    places, columns = np.nonzero(table[train.columns].take(rows).isna().to_numpy())
    imputed = {
        "split": number,
        "row": rows[places] + 1,
        "column": table.columns.get_indexer(train.columns)[columns] + 2,
        "value": as_numbers(pd.concat([train, test]))[places, columns],
    }
    if sampler is None:
        return pd.DataFrame(imputed), None
    made, labels = sampler.fit_resample(train, cohort.labels[split.train])
    drawn = coded(made.reindex(columns=table.columns), labels, cohort.outcome)
    drawn.insert(0, "split", number, allow_duplicates=True)
    return pd.DataFrame(imputed), drawn
