"""Recipes, and the fitted pipeline that studies, `Recipe.build` and saved models all run."""

from labimbalance.pipeline._adapting import Adaptation
from labimbalance.pipeline._calibrator import Calibrator
from labimbalance.pipeline._catalogue import EXACT_KNN_ROWS
from labimbalance.pipeline._columns_used import columns_used, origins_after
from labimbalance.pipeline._convert import as_plain, in_saved_form
from labimbalance.pipeline._cutoffs import CutoffRule
from labimbalance.pipeline._indices import LabIndices
from labimbalance.pipeline._like_r import (
    RDownsizer,
    RForestSelector,
    RMice,
    RMultipleDownsizing,
    RSmote,
    r_seed,
)
from labimbalance.pipeline._pipeline import (
    RecipePipeline,
    Scored,
    Stages,
    StepFailure,
    blend_of,
    fit_together,
    score_together,
    stage_together,
)
from labimbalance.pipeline._readable import readable_model
from labimbalance.pipeline._steps import Chain, build_pipelines
from labimbalance.pipeline._tuning import INNER_FOLDS, Candidate
from labimbalance.pipeline._weighting import balances_itself
from labimbalance.pipeline.recipes import (
    Recipe,
    default_recipes,
    paper_recipes,
    recipe_grid,
    strong_recipes,
    with_native_steps,
)
