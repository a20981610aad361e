"""Recipes as users write them: one, a grid of them, and the defaults."""

from labimbalance.pipeline.recipes._defaults import (
    default_recipes,
    paper_recipes,
    strong_recipes,
    with_native_steps,
)
from labimbalance.pipeline.recipes._grid import recipe_grid
from labimbalance.pipeline.recipes._recipe import Recipe
