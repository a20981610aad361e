"""The recipes that a study runs unless told otherwise."""

from dataclasses import replace
from operator import is_not

from labimbalance.pipeline._catalogue import QUICK, ModelName, PrepareName
from labimbalance.pipeline._like_r import (
    RDownsizer,
    RForestSelector,
    RMice,
    RMultipleDownsizing,
    RSmote,
    RStep,
)
from labimbalance.pipeline.recipes._grid import recipe_grid
from labimbalance.pipeline.recipes._recipe import Recipe


def paper_recipes(*, exact: bool = False, like_r: bool = False) -> list[Recipe]:
    """Richardson and Lidbury's six: three ways to balance, with and without forest selection.

    Parameters
    ----------
    exact : bool, default False
        Insist on an exact SVM, however large the table.
    like_r : bool, default False
        Follow R's mice, sample, SMOTE and randomForest draw for draw, with an exact SVM, so that
        the script from `Study.to_r` can fit every model again in R.

    Returns
    -------
    list of Recipe
        The recipes, each of which ends in an SVM.

    Examples
    --------
    >>> for recipe in li.paper_recipes():
    ...     print(recipe.name)
    Downsizing + SVM
    Downsizing + forest selection + SVM
    Multiple downsizing + SVM
    Multiple downsizing + forest selection + SVM
    SMOTE + SVM
    SMOTE + forest selection + SVM
    """
    usual = recipe_grid(
        balance=["downsize", "multiple_downsize", "smote"],
        select=[None, "forest"],
        model=_svm(exact and not like_r),
    )
    if not like_r:
        return usual
    as_in_r = recipe_grid(
        impute=RMice(),
        balance=[RDownsizer(), RMultipleDownsizing(), RSmote()],
        select=[None, RForestSelector()],
        model="exact_svm",
    )
    return [
        replace(recipe, name=f"{twin.name}, like R")
        for recipe, twin in zip(as_in_r, usual, strict=True)
    ]


def with_native_steps(recipe: Recipe) -> Recipe:
    """For a final model. R's mice needs the training rows, and cannot impute one row by itself."""
    members = tuple(map(with_native_steps, recipe.members))
    if any(map(is_not, members, recipe.members)):
        return replace(recipe, model=members)
    steps = {slot: getattr(recipe, slot) for slot in recipe.slots()}
    native = {slot: step.native for slot, step in steps.items() if isinstance(step, RStep)}
    if native and recipe.model == "exact_svm":
        native["model"] = "svm"
    return replace(recipe, **native) if native else recipe  # type: ignore[arg-type]


def strong_recipes(*, exact: bool = False) -> list[Recipe]:
    """Four recipes that usually beat the paper's, and their weighted blend.

    Parameters
    ----------
    exact : bool, default False
        Insist on an exact SVM however large the table, and on the full steps that `Recipe`'s
        `quick` would shorten.

    Returns
    -------
    list of Recipe
        The members, and then their blend.

    Examples
    --------
    >>> li.strong_recipes()[-1].name
    'Blend'
    """
    indices: PrepareName = "lab_indices"
    members = [
        Recipe("Gradient boosting", prepare=indices, model="stopped_boosting"),
        Recipe(
            "Spline logistic regression",
            prepare=indices,
            scale="normal_scores",
            model="spline_logistic",
        ),
        Recipe("Balanced forest", prepare=indices, model="small_balanced_forest"),
        Recipe(
            "Multiple downsizing + SVM on normal scores",
            prepare=indices,
            scale="normal_scores",
            balance="multiple_downsize",
            model=_svm(exact),
            quick=not exact,
        ),
    ]
    return [*members, Recipe.blend(members, weighted=True)]


def default_recipes(*, exact: bool = False) -> list[Recipe]:
    """The paper's six, two logistic regressions, the two readable models, and the strong five.

    Parameters
    ----------
    exact : bool, default False
        Insist on an exact SVM however large the table, and on the full steps that `Recipe`'s
        `quick` would shorten.

    Returns
    -------
    list of Recipe
        The recipes that `run_study` compares unless it is given others.

    Examples
    --------
    >>> recipes = [*li.default_recipes(), li.Recipe(model="c45")]  # Add one of your own.
    >>> {"Equation", "Points score", "Blend", "C4.5"} <= {recipe.name for recipe in recipes}
    True
    """
    baselines = recipe_grid(balance=[None, "smote"], model="logistic")
    readable = recipe_grid(model=["equation", "points"])
    six = [recipe if exact else _quick(recipe) for recipe in paper_recipes(exact=exact)]
    return [*six, *baselines, *readable, *strong_recipes(exact=exact)]


def _quick(recipe: Recipe) -> Recipe:
    """One with no step to shorten stays equal to the paper's."""
    is_costly = any(getattr(recipe, slot) == name for slot, name in QUICK)
    return replace(recipe, quick=is_costly)


def _svm(exact: bool) -> ModelName:
    return "exact_svm" if exact else "svm"
