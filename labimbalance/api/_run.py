"""Running a study: every recipe, on the same splits."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from labimbalance._core.arrow import as_pandas
from labimbalance._numeric.streams import Seed, child_seed, fixed_seed
from labimbalance.api._study import Study
from labimbalance.errors import InputError, arg, listed
from labimbalance.formulas import Formulas, StudyFormulas, named_formulas
from labimbalance.pipeline import CutoffRule, Recipe
from labimbalance.storage import Checkpoint
from labimbalance.study.probes import Probes
from labimbalance.study.protocol import Protocol, Purpose
from labimbalance.study.run import (
    asked_subgroups,
    assay_imprecision,
    check_n_jobs,
    fingerprint,
    required_columns,
    run_recipes,
    start_workers,
    subgroup_labels,
)
from labimbalance.study.splits import (
    ByDate,
    BySite,
    Splitting,
    as_recipes,
    check_enough_in_splits,
    describe_inner,
    inner_trainings,
    patient_codes,
    splits_by_column,
    splits_by_splitter,
)
from labimbalance.tables import find_name, prepare_cohort, read_table
from labimbalance.tables.cohort.outcome import Label
from labimbalance.tables.reader import TableLike

_USUAL_IMPRECISION = 0.05


def run_study(
    data: TableLike,
    outcome: str,
    *,
    positive: Label | Sequence[Label] | None = None,
    patient_id: str | Literal[False] | None = None,
    exclude: str | Sequence[str] = (),
    recipes: Recipe | Iterable[Recipe] | None = None,
    cv: Splitting | None = None,
    calibrate: bool = True,
    cutoff: str | Mapping[str, float] = "youden",
    equivocal: str | Mapping[str, float] | None = None,
    required: str | Sequence[str] = (),
    imprecision: float | Mapping[str, float] | None = _USUAL_IMPRECISION,
    practice: Formulas = (),
    derived: Formulas = (),
    subgroups: Formulas = (),
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    progress: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Study:
    """Find out how well a table's results predict an outcome, by each of several recipes.

    Parameters
    ----------
    data : path, DataFrame or LabTable
        An export with a row for each patient or specimen, such as "export.xlsx". It is cleaned as
        by `read_table`. For one with a row for each result, use `pivot_results` first.
    outcome : str
        The column to predict. Untested and equivocal rows are left out and counted.
    positive : label, list of labels, or cut-off such as ">=1.6", optional
        Needed unless the labels are an unmistakable pair, such as Positive and Negative. Without
        it, three or more other labels make a multiclass study.
    patient_id : str or False, optional
        The column that identifies patients. A patient's rows stay on one side of every split.
        False says that every row is a different patient, whatever the columns suggest.
    exclude : str or list of str
        Columns that must not be predictors.
    recipes : Recipe or list of Recipe, optional
        The ways of building a model to compare. By default `default_recipes()`.
    cv : splitter, int, ByDate, BySite, or list of (train, test) row positions, optional
        By default five stratified folds. They are repeated twice, unless there are 1,000 patients
        with at least 100 of each class.
    calibrate : bool, default True
        Turn each score into a risk, and choose the cut-off, on inner folds of each training
        part. False is the papers' protocol: one fit for each split, and the model's own call.
    cutoff : str, default "youden"
        Or "sensitivity=0.9", "specificity=0.95", "budget=0.1" (the share of patients that can be
        followed up), "cost=20" (false alarms that are worth one missed case) or "risk=0.05".
    equivocal : str, optional
        A second rule, for a lower cut-off. Risks between the two are called equivocal.
    required : str or list of str
        Predictors without which a row is called Incomplete. By default that is so only where the
        results that it lacks could change the call.
    imprecision : float or dict, default 0.05
        The assays' coefficient of variation, for all or by column, which `Study.robustness` tests
        against. One number passes over age, two-valued columns and columns with negative values.
        None skips the test.
    practice : dict, optional
        The lab's present rules or scores to compare with, each a name and a formula, such as
        `{"Raised ALT": "ALT > 40"}`. A formula is made of column names (in backticks if they have
        spaces), arithmetic, comparisons, `and`, `or`, `not`, `where`, `log`, `sqrt`, `min`, `max`
        and `abs`.
    derived : dict, optional
        Extra predictors, each a name and a formula. A final model works them out for itself.
    subgroups : str, list of str, or dict
        Columns or formulas to report results by, beside sex and age. They may use excluded columns.
    random_state : int, default 0
        The same number gives the same result each time.
    n_jobs : int, default -1
        Cores to use; -1 for all. The results are the same for any number.
    progress : bool, default True
        Whether to show a progress bar.
    checkpoint : path, optional
        A folder for finished fits. Run the same call again, and an interrupted study resumes.

    Returns
    -------
    Study
        Print it for the findings, or write them out with its `report` method.

    Examples
    --------
    >>> data = li.simulate_hepatitis(500, 50)
    >>> study = li.run_study(
    ...     data,
    ...     outcome="HBsAg",
    ...     patient_id="Patient ID",
    ...     recipes=li.Recipe(model="logistic"),
    ...     cutoff="sensitivity=0.9",
    ... )
    >>> study.summary()[["auc", "sensitivity"]].round(2)
                          auc  sensitivity
    recipe
    Logistic regression  0.78         0.94
    """
    recipes = as_recipes(recipes)
    seed = fixed_seed(random_state)
    check_n_jobs(n_jobs)
    rule = CutoffRule.read("cutoff", cutoff)
    lower_rule = None if equivocal is None else CutoffRule.read("equivocal", equivocal)
    practice, derived = named_formulas("practice", practice), named_formulas("derived", derived)
    data = as_pandas(data)
    table = read_table(data, warn=False).with_withheld()
    names = list(table.data.columns)
    by_column = [find_name(cv.column, names, "cv")] if isinstance(cv, ByDate | BySite) else []
    excluded = [*listed(exclude), *by_column]
    cohort = prepare_cohort(
        table, outcome, positive=positive, patient_id=patient_id, exclude=excluded
    )
    if (rule != CutoffRule() or lower_rule) and (cohort.is_multiclass or not calibrate):
        raise InputError(
            f"{arg('cutoff')} and {arg('equivocal')} need {arg('calibrate', True)}, "
            "and an outcome with two classes."
        )
    if not calibrate and imprecision and imprecision != _USUAL_IMPRECISION:
        raise InputError(
            f"{arg('imprecision')} is tried only with {arg('calibrate', True)}.",
            "Set that, or leave it out.",
        )
    noise = assay_imprecision(imprecision, cohort.predictors) if calibrate else {}
    formulas = StudyFormulas(table, cohort)
    formulas.derive(derived)
    asked, present_rules = asked_subgroups(subgroups, formulas), formulas.practice(practice)
    cohort = formulas.cohort
    for argument, verb, given in ("subgroups", "need", [*asked]), ("practice", "needs", practice):
        if given and cohort.is_multiclass:
            raise InputError(
                f"{arg(argument)} {verb} an outcome with two classes.",
                f"Give {arg('positive', ...)} to set some classes against the rest, or leave "
                f"{arg(argument)} out.",
            )

    patients, kept = patient_codes(cohort), cohort.kept
    if isinstance(data, pd.DataFrame):  # The analyst counts its empty rows, which reading drops.
        kept = np.isin(np.arange(1, len(data) + 1), table.origin.numbers[kept])
    if isinstance(cv, ByDate | BySite):
        splits, design = splits_by_column(cv, table.data[by_column[0]][cohort.kept], patients)
    else:
        splits, design = splits_by_splitter(cv, cohort, kept, child_seed(seed, Purpose.SPLITS))
    check_enough_in_splits(splits, recipes, cohort, patients, calibrate)
    site = by_column[0] if isinstance(cv, BySite) else None
    if site:
        asked[site] = table.data[site].array[cohort.kept]
    groups = subgroup_labels(asked, cohort.predictors, patients, site)
    split_by = by_column[0] if by_column else None
    insisted = required_columns(required, cohort.predictors, formulas.derived)
    is_nested = calibrate or any(recipe.needs_inner_folds for recipe in recipes)
    inner_folds = inner_trainings(splits, cohort.labels, patients, seed) if is_nested else []
    protocol = Protocol(
        design,
        bool(calibrate),
        seed,
        rule,
        lower_rule,
        noise,
        split_by,
        formulas.derived,
        insisted,
        describe_inner(inner_folds),
    )

    store = None
    if checkpoint is not None:
        store = Checkpoint(checkpoint, fingerprint(cohort, patients, splits, recipes, protocol))
    with start_workers(n_jobs, progress, store, recipes) as workers:
        fits = run_recipes(cohort, recipes, splits, inner_folds, protocol, workers)
    probes = Probes(cohort.predictors, cohort.labels, splits, protocol, workers.n_jobs)
    places = np.flatnonzero(kept), cohort.predictors.index.to_flat_index()
    study = Study(cohort, recipes, splits, fits, protocol, probes, groups, *places, present_rules)
    for name, reason in study.failures.items():
        warnings.warn(f"The recipe {name!r} failed. {reason}", stacklevel=2)
    return study
