"""Recipes, splits, the runner, and the results."""

from labimbalance.study._recipe import Recipe, default_recipes, paper_recipes, recipe_grid
from labimbalance.study._results import Study
from labimbalance.study._run import run_study
from labimbalance.study._splits import stratified_splitter

__all__ = [
    "Recipe",
    "Study",
    "default_recipes",
    "paper_recipes",
    "recipe_grid",
    "run_study",
    "stratified_splitter",
]
