"""The stored form of each fitted step: only what scoring needs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from labimbalance import discretize, impute, models, prepare
from labimbalance._core.columns import Columns
from labimbalance.impute.knn.donors import Donors
from labimbalance.impute.mice.conditional import Conditional
from labimbalance.impute.mice.design import Layout
from labimbalance.models.c45.growth import Tree
from labimbalance.models.forest.growth import Forest
from labimbalance.models.forest.types import Grown
from labimbalance.models.readable.terms import Bands, Curve, Levels, TermSum
from labimbalance.models.svm.kernels import Kernel
from labimbalance.models.svm.reduced import ReducedSVM
from labimbalance.models.tree_sum import TreeSum
from labimbalance.pipeline import LabIndices, RecipePipeline, blend_of
from labimbalance.pipeline.plain import Linear, NearestVote, Network, Trees, VotingTrees
from labimbalance.storage import _shapes as shapes
from labimbalance.storage._archive import require
from labimbalance.storage._codec import Form, record

_INPUT = "n_features_in_ feature_names_in_"
_IMPUTER = "columns_ kept_ empty_columns_ indicated_"
_CLASSIFIER = "columns_ classes_"
_SVM = (
    f"{_CLASSIFIER} centres_ multipliers_ kernel_ class_order_ support_vectors_ pair_weights_ "
    "pair_intercepts_"
)
_BINS = "columns_ bin_edges_ bin_names_"


def _estimator(
    tag: str, cls: type, attributes: str, check: Callable[[Any], None] | None = None, *blank: Any
) -> Form:
    """An estimator with default settings, but for these attributes."""
    names = f"{_INPUT} {attributes}".split()

    def rebuild(**stored: Any) -> Any:
        require(set(attributes.split()) <= stored.keys() <= set(names), f"a {tag} is incomplete")
        fitted = cls(*blank)
        vars(fitted).update(stored)
        if cls is not NearestVote:
            shapes.step(fitted)
        return fitted

    def take_apart(fitted: Any) -> dict[str, Any]:
        return {name: getattr(fitted, name) for name in names if hasattr(fitted, name)}

    return Form(tag, cls, take_apart, rebuild, check)


def _forest_parts(forest: Forest) -> dict[str, Any]:
    return {
        "nodes": forest.nodes,
        "is_factor": forest.is_factor,
        "tree_sizes": forest.tallies.tree_sizes,
        "n_classes": forest.tallies.oob_votes.shape[1],
    }


def _forest(nodes: Any, is_factor: Any, tree_sizes: Any, n_classes: int) -> Forest:
    require(n_classes <= len(nodes) + 1000, "a forest has too many classes")
    tallies: dict[str, Any] = dict.fromkeys(Grown._fields, np.empty(0))
    tallies |= {"tree_sizes": tree_sizes, "oob_votes": np.empty((0, n_classes), np.int32)}
    return Forest(nodes, is_factor, Grown(**tallies))


def _pipeline_parts(pipeline: RecipePipeline) -> dict[str, Any]:
    """Each step once, and the route that each member of a blend takes through them."""
    routes = [member.steps for member in pipeline.members]
    distinct = {id(step): (name, step) for route in routes for name, step in route}
    places = {key: place for place, key in enumerate(distinct)}
    names, steps = zip(*distinct.values(), strict=True)
    paths = tuple(tuple(places[id(step)] for _, step in route) for route in routes)
    return {"names": names, "steps": steps, "routes": paths, "weights": pipeline.weights}


def _pipeline(
    names: Sequence[str], steps: Sequence[Any], routes: Any, weights: Any
) -> RecipePipeline:
    _check_weights(weights, routes)
    members = [RecipePipeline([(names[i], steps[i]) for i in route]) for route in routes]
    return blend_of(members, weights)


def _check_weights(weights: Any, members: Sequence[Any]) -> None:
    if weights is not None:
        found = np.array(weights, np.float64)
        fits = found.shape == (len(members),) and found.min() >= 0 and 0 < found.sum() < np.inf
        require(fits, "a blend's weights do not fit its members")


FITTED_FORMS = (
    record("columns", Columns, "names levels ordered", shapes.columns),
    Form("pipeline", RecipePipeline, _pipeline_parts, _pipeline),
    _estimator("lab_indices", LabIndices, "formulas_ floors_"),
    _estimator("drop_sparse", prepare.DropSparse, "support_"),
    _estimator("spearman_filter", prepare.SpearmanFilter, "support_"),
    _estimator("any_detected", prepare.AnyDetected, "name meanings_ is_merged_ merged_"),
    _estimator("one_hot", prepare.OneHot, "columns_"),
    _estimator("scaler", prepare.ColumnScaler, "columns_ centres_ multipliers_"),
    _estimator(
        "normal_scores",
        prepare.NormalScores,
        "columns_ knots_ scores_ starts_",
        shapes.normal_scores,
    ),
    _estimator("mdlp", discretize.MDLPDiscretizer, _BINS),
    _estimator("chimerge", discretize.ChiMergeDiscretizer, _BINS),
    _estimator("simple_imputer", impute.SimpleImputer, f"{_IMPUTER} fills_"),
    _estimator(
        "knn_imputer", impute.KNNImputer, f"{_IMPUTER} k strategy donors_", shapes.knn_imputer
    ),
    record("donors", Donors, "values centres multipliers is_discrete mismatches unit"),
    _estimator(
        "mice_imputer",
        impute.MICEImputer,
        f"{_IMPUTER} layout_ starting_models_ models_ seed_ n_iter_",
        shapes.mice_imputer,
    ),
    record("mice_layout", Layout, "centres multipliers codings"),
    record(
        "mice_conditional",
        Conditional,
        "column kind coefficients outcomes donor_scores noise n_donors shares_ties",
    ),
    _estimator("forest_selector", models.ForestSelector, "support_"),
    _estimator("svm", models.SVM, _SVM, shapes.svm),
    _estimator("reduced_svm", ReducedSVM, f"{_SVM} is_reduced_", shapes.svm),
    record("svm_kernel", Kernel, "name gamma degree coef0"),
    _estimator("random_forest", models.RandomForest, f"{_CLASSIFIER} forest_", shapes.forest),
    Form("forest", Forest, _forest_parts, _forest),
    _estimator("boosting", models.Boosting, f"{_CLASSIFIER} intercept_ trees_", shapes.boosting),
    record("tree_sum", TreeSum, "variables cuts children outputs roots depths"),
    _estimator("c45", models.C45Tree, f"{_CLASSIFIER} tree_", shapes.c45),
    record("c45_tree", Tree, "nodes counts shares"),
    _estimator(
        "spline_logistic",
        models.SplineLogistic,
        f"{_CLASSIFIER} curved_ knots_ limits_ coefficients_ intercept_",
        shapes.spline_logistic,
    ),
    _estimator("equation", models.Equation, f"{_CLASSIFIER} sums_", shapes.readable),
    _estimator("points_score", models.PointsScore, f"{_CLASSIFIER} sums_", shapes.readable),
    record("term_sum", TermSum, "terms intercept slope"),
    record("curve_term", Curve, "column low high log centre linear square missing"),
    record("bands_term", Bands, "column edges points missing"),
    record("levels_term", Levels, "column levels points missing"),
    _estimator("multiple_downsizing", models.MultipleDownsizing, "classes_ estimators_"),
    _estimator(
        "blend",
        models.Blend,
        "classes_ estimators_ weights",
        lambda blend: _check_weights(blend.weights, blend.estimators_),
        (),
    ),
    record("linear", Linear, "weights intercepts"),
    record("network", Network, "layers activation"),
    record("trees", Trees, "trees n_columns", shapes.plain_trees),
    record("voting_trees", VotingTrees, "trees n_columns", shapes.plain_trees),
    _estimator("nearest_vote", NearestVote, "k rows_ classes_ codes_", shapes.nearest_vote),
)
