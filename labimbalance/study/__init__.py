"""Recipes, splits, the runner, and the results."""

from labimbalance.study._across_studies import compare_studies
from labimbalance.study._column_splits import ByDate, BySite
from labimbalance.study._defaults import default_recipes, paper_recipes, strong_recipes
from labimbalance.study._indices import LabIndices
from labimbalance.study._named_pairs import compare_recipes
from labimbalance.study._recipe import Recipe, recipe_grid
from labimbalance.study._results import Study
from labimbalance.study._run import run_study
from labimbalance.study._splits import stratified_splitter

__all__ = [
    "ByDate",
    "BySite",
    "LabIndices",
    "Recipe",
    "Study",
    "compare_recipes",
    "compare_studies",
    "default_recipes",
    "paper_recipes",
    "recipe_grid",
    "run_study",
    "stratified_splitter",
    "strong_recipes",
]
