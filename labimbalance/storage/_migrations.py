"""Every change to a stored form. Each function brings one tag's state up to the next format."""

from collections.abc import Callable
from typing import Any

import numpy as np

from labimbalance.pipeline import EXACT_KNN_ROWS, Recipe
from labimbalance.pipeline.completeness import Completeness
from labimbalance.storage._unfitted import unchecked_recipe
from labimbalance.tables.rules.rule import codes_below

State = dict[str, Any]

#: Tags that are no longer written, and the form that now holds what they did.
RETIRED_TAGS = {"scorer": "pipeline", "steps": "pipeline"}


def migrated(tag: str, state: State, version: int) -> State:
    for last_format, changed, migrate in MIGRATIONS:
        if changed == tag and version <= last_format:
            state = migrate(state)
    return state


def name_the_steps(scorer: State) -> State:
    models = {route[-1] for route in scorer["routes"]}
    names = ("model" if i in models else f"step_{i + 1}" for i in range(len(scorer["steps"])))
    return scorer | {"names": tuple(names)}


def make_inner_steps_a_pipeline(inner: State) -> State:
    steps = (*inner["transformers"], inner["model"])
    return name_the_steps({"steps": steps, "routes": (tuple(range(len(steps))),)})


def spell_out_the_column_rule(rule: State) -> State:
    """Scoring used to work these out from the percentiles, and read marks by the whole row."""
    marks, is_flag = rule["percentiles"], rule.pop("is_flag")
    return rule | {
        "heading": rule["name"],
        "kind": "category" if rule["levels"] else "number",
        "flag": (int(marks[0]), int(marks[100])) if is_flag else (),
        "missing_codes": codes_below(marks[0]) if marks else (),
        **{"gaps": (), "stated_order": (), "decimal": None, "marks": (), "aliases": {}},
    }


def list_no_ids_or_undetected_words(rules: State) -> State:
    return rules | {"identifiers": (), "undetected": ()}


def have_no_pivot(rules: State) -> State:
    return rules | {"pivot": None}


def ignore_the_schemas_notation(schema: State) -> State:
    return schema | {"with_notation": False}


def drop_the_unsaved_pipelines(fit: State) -> State:
    del fit["pipelines"]
    return {"sampled_donors": False} | fit  # 0.1.0 never sampled them.


def follow_lab_indices(estimator: State) -> State:
    is_moved = estimator.get("path") == "labimbalance.study.LabIndices"
    return estimator | {"path": "labimbalance.pipeline.LabIndices"} if is_moved else estimator


def number_the_rows(study: State) -> State:
    return study | {"rows": np.flatnonzero(study["cohort"].kept)}


def keep_knn_imputation_exact(study: State) -> State:
    """In 0.1.0, "knn" searched every row, however many there were."""
    version, n_rows = study["protocol"].versions["labimbalance"], len(study["cohort"].labels)
    if version != "0.1.0" or n_rows <= EXACT_KNN_ROWS:
        return study

    def exact(recipe: Recipe) -> Recipe:
        changed: State = {"impute": "exact_knn"} if recipe.impute == "knn" else {}
        changed |= {"model": tuple(map(exact, recipe.members))} if recipe.members else {}
        return unchecked_recipe(**(vars(recipe) | changed))

    return study | {"recipes": [exact(recipe) for recipe in study["recipes"]]}


def have_no_derived_predictors(state: State) -> State:
    return state | {"derived": {}}


def have_no_practice(study: State) -> State:
    return study | {"practice": {}}


def keep_every_call(model: State) -> State:
    """It was validated with these calls, and has no rows to learn allowances from."""
    return model | {"completeness": Completeness()}


def call_no_row_incomplete(fit: State) -> State:
    return fit | dict.fromkeys(("incomplete", "completeness", "training_score"))


def require_no_result(protocol: State) -> State:
    return protocol | {"required": ()}


def know_only_one_cutoff(calibrator: State) -> State:
    return calibrator | {"operating": None}


def know_no_data_practice_or_updates(provenance: State) -> State:
    return provenance | {"data_fingerprint": None, "practice": {}, "updates": ()}


def weight_members_equally(blend: State) -> State:
    return blend | {"weights": None}


def learn_no_weights(recipe: State) -> State:
    return recipe | {"weighted": False}


def take_no_short_cuts(recipe: State) -> State:
    return recipe | {"quick": False}


def have_three_inner_folds(protocol: State) -> State:
    return protocol | {"inner_folds": "3 inner folds, each about 33% of it,"}


def have_no_stages(fit: State) -> State:
    return fit | {"stages": (), "training_stages": ()}


#: The last format that needs each migration, and its tag. They run in this order.
MIGRATIONS: tuple[tuple[int, str, Callable[[State], State]], ...] = (
    (1, "scorer", name_the_steps),
    (1, "steps", make_inner_steps_a_pipeline),
    (1, "scorer", weight_members_equally),
    (1, "steps", weight_members_equally),
    (1, "blend", weight_members_equally),
    (1, "recipe", learn_no_weights),
    (1, "recipe", take_no_short_cuts),
    (1, "protocol", have_three_inner_folds),
    (1, "fit", have_no_stages),
    (1, "column_rule", spell_out_the_column_rule),
    (1, "reading_rules", list_no_ids_or_undetected_words),
    (1, "reading_rules", have_no_pivot),
    (1, "schema", ignore_the_schemas_notation),
    (1, "fit", drop_the_unsaved_pipelines),
    (1, "estimator", follow_lab_indices),
    (1, "study", number_the_rows),
    (1, "study", keep_knn_imputation_exact),
    (1, "study", have_no_practice),
    (1, "protocol", have_no_derived_predictors),
    (1, "model", have_no_derived_predictors),
    (1, "model", keep_every_call),
    (1, "fit", call_no_row_incomplete),
    (1, "protocol", require_no_result),
    (1, "calibrator", know_only_one_cutoff),
    (1, "provenance", know_no_data_practice_or_updates),
)
