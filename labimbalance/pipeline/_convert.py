"""From fitted estimators to the plain ones that score, through public attributes only."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from labimbalance._numeric.arrays import Matrix
from labimbalance.models import SVM, Blend, MultipleDownsizing
from labimbalance.models.svm.reduced import ReducedSVM
from labimbalance.models.tree_sum import TreeSum
from labimbalance.pipeline._pipeline import RecipePipeline, blend_of
from labimbalance.pipeline._weighting import Weighted
from labimbalance.pipeline.plain import Linear, NearestVote, Network, Trees, VotingTrees

_TREES = (DecisionTreeClassifier, ExtraTreeClassifier)
_VOTER_CENTRES = 512  # A vote evens out its members' errors.


def in_saved_form(model: Any, is_voter: bool = False) -> Any:
    """An unfitted model, with our k-NN for scikit-learn's, and a row-free SVM where it may be."""
    if type(model) is SVM and model.exact_up_to is not None:
        reduced = ReducedSVM(**model.get_params())
        return reduced.set_params(most_centres=_VOTER_CENTRES) if is_voter else reduced
    if type(model) is KNeighborsClassifier:
        settings = model.get_params()
        is_ordinary = [settings[name] for name in ("weights", "metric", "p", "metric_params")]
        if is_ordinary == ["uniform", "minkowski", 2, None]:
            return NearestVote(model.n_neighbors)
    if type(model) is MultipleDownsizing:
        return clone(model).set_params(estimator=in_saved_form(model.estimator, True))
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return clone(model).set_params(**{name: in_saved_form(last, is_voter)})
    return model


def as_plain(model: Any, convert: bool = True) -> Any:
    """A model that gives the same scores: in plain arrays if it can be, and else as it is.

    A pipeline loses its samplers. Without `convert`, that is all.
    """
    kind = type(model)
    if kind is Weighted:
        return as_plain(model.estimator_)
    if kind in (GridSearchCV, RandomizedSearchCV):
        return as_plain(model.best_estimator_)
    if isinstance(model, Pipeline):
        if isinstance(model, RecipePipeline) and model.members != [model]:
            return blend_of([as_plain(member, convert) for member in model.members], model.weights)
        *steps, (name, last) = model.steps
        kept = [(name, step) for name, step in steps if hasattr(step, "transform")]
        return RecipePipeline([*kept, (name, as_plain(last) if convert else last)])
    if kind in (MultipleDownsizing, Blend):
        ensemble = copy.copy(model)
        ensemble.estimators_ = [as_plain(member) for member in model.estimators_]
        vars(ensemble).pop("estimators_samples_", None)
        return ensemble
    if kind in (LogisticRegression, LogisticRegressionCV):
        return _linear(model.coef_.T, model.intercept_)
    if kind is MLPClassifier:
        return Network(tuple(map(_linear, model.coefs_, model.intercepts_)), model.activation)
    if kind in (*_TREES, RandomForestClassifier, ExtraTreesClassifier, BaggingClassifier):
        return _averaged_trees(model)
    return _voting_trees(model) if kind is AdaBoostClassifier else model


def _linear(weights: Matrix, intercepts: Matrix) -> Linear:
    return Linear(np.array(weights, np.float64, order="C"), np.array(intercepts, np.float64))


def _averaged_trees(model: Any) -> Any:
    members = getattr(model, "estimators_", [model])
    if not all(type(member) in _TREES for member in members):
        return model
    outputs = []
    for member in members:
        weights = member.tree_.value[:, 0]
        shares = np.zeros((len(weights), len(model.classes_)))
        # An ensemble gives its members class codes, and a bootstrap sample may lack a class.
        seen = slice(None) if member is model else member.classes_.astype(int)
        shares[:, seen] = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        outputs.append(shares / len(members))
    return Trees(_tree_sum(model, members, outputs), model.n_features_in_)


def _voting_trees(model: AdaBoostClassifier) -> Any:
    if not all(type(member) in _TREES for member in model.estimators_):
        return model
    codes, weights = np.arange(model.n_classes_), model.estimator_weights_
    outputs = [
        np.where(member.tree_.value[:, 0].argmax(axis=1)[:, None] == codes, 1, -1 / codes[-1])
        * (weight / weights.sum())
        for member, weight in zip(model.estimators_, weights, strict=False)
    ]
    return VotingTrees(_tree_sum(model, model.estimators_, outputs), model.n_features_in_)


def _tree_sum(model: Any, members: list[Any], outputs: list[Matrix]) -> TreeSum:
    n_columns = model.n_features_in_
    seen = getattr(model, "estimators_features_", [np.arange(n_columns)] * len(members))
    trees = [member.tree_ for member in members]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    variables, children = [], []
    for tree, columns, root in zip(trees, seen, roots, strict=True):
        gaps_go_right = tree.missing_go_to_left == 0
        variables.append(columns[np.maximum(tree.feature, 0)] + n_columns * gaps_go_right)
        both = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(both < 0, np.arange(tree.node_count)[:, None], both))
    # A cut at infinity parts gaps from all values.
    cuts = np.minimum(np.concatenate([tree.threshold for tree in trees]), np.finfo(float).max)
    return TreeSum(
        variables=np.concatenate(variables).astype(np.uint32),
        cuts=cuts,
        children=np.concatenate(children).astype(np.uint32),
        outputs=np.concatenate(outputs),
        roots=roots.astype(np.uint32),
        depths=np.array([tree.max_depth for tree in trees], np.uint32),
    )
