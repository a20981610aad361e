"""From a study's flags to the arguments of `run_study`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import labimbalance as li
from labimbalance.errors import InputError


def study_options(arguments: Namespace) -> dict[str, Any]:
    options = {
        "cv": _splits(arguments),
        "recipes": _recipes(arguments),
        "checkpoint": arguments.checkpoint,
        "calibrate": not arguments.no_calibrate,
        "cutoff": arguments.cutoff,
        "equivocal": arguments.equivocal,
        "required": arguments.required,
        "practice": arguments.practice or (),
        "derived": arguments.derived or (),
        "subgroups": arguments.subgroups or (),
        "random_state": arguments.seed,
        "n_jobs": arguments.jobs,
        "progress": not arguments.quiet,
    }
    if arguments.imprecision:
        by_column = dict(arguments.imprecision)
        if "" in by_column and len(arguments.imprecision) > 1:
            raise InputError("Give --imprecision either one CV for all, or COLUMN=CV for each.")
        options["imprecision"] = by_column.get("", by_column)
    return options


def _splits(arguments: Namespace) -> Any:
    at_random = arguments.folds, arguments.repeats, arguments.test_size
    chosen = [arguments.by_date, arguments.by_site, any(each is not None for each in at_random)]
    if sum(map(bool, chosen)) > 1:
        raise InputError(
            "Split in one way: --by-date, --by-site, or at random with --folds, --repeats and "
            "--test-size."
        )
    if arguments.by_date:
        return li.ByDate(arguments.by_date, arguments.test_from)
    if arguments.test_from:
        raise InputError("--test-from needs --by-date, which names the column of dates.")
    if arguments.by_site:
        return li.BySite(arguments.by_site)
    from labimbalance.study.splits import stratified_splitter

    return stratified_splitter(*at_random) if any(chosen) else None


def _recipes(arguments: Namespace) -> list[Any]:
    if arguments.recipes != "paper-like-r":
        recipes = getattr(li, f"{arguments.recipes}_recipes")(exact=arguments.exact)
    elif arguments.impute:
        raise InputError("--recipes paper-like-r imputes as R's mice does.", "Leave out --impute.")
    else:
        recipes = li.paper_recipes(like_r=True)
    names = [recipe.name for recipe in recipes]
    wanted = li.tables.find_name(  # Better found now than after the study.
        arguments.final_recipe or "recommended", ["best", "recommended", *names], "recipe", "recipe"
    )
    may_hold_rows = arguments.impute == "knn" or (arguments.exact and wanted not in names)
    if arguments.save_model and may_hold_rows and not arguments.keep_patient_rows:
        raise InputError(
            "With KNN imputation or an exact SVM, the saved model would hold patients' rows.",
            "Allow that with --keep-patient-rows, or leave out --impute knn and --exact.",
        )
    if not arguments.impute:
        return recipes
    impute = "exact_knn" if arguments.exact and arguments.impute == "knn" else arguments.impute
    changed = {r.name: replace(r, impute=impute) for r in recipes if not r.members}
    return [
        replace(recipe, model=tuple(changed[member.name] for member in recipe.members))
        if recipe.members
        else changed[recipe.name]
        for recipe in recipes
    ]
