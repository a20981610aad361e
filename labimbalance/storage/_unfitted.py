"""The estimators in a saved study's recipes: a name from a fixed list, and its settings."""

from functools import cache
from importlib import import_module
from inspect import signature
from typing import Any, NoReturn

from labimbalance._core.tags import lab_tags
from labimbalance.errors import InputError
from labimbalance.pipeline import Recipe, balances_itself

_KNOWN = {
    "labimbalance.discretize": "ChiMergeDiscretizer MDLPDiscretizer",
    "labimbalance.impute": "KNNImputer MICEImputer SimpleImputer",
    "labimbalance.models": "SVM Blend Boosting C45Tree Equation ForestSelector "
    "MultipleDownsizing PointsScore RandomForest SplineLogistic",
    "labimbalance.prepare": "AnyDetected ColumnScaler DropSparse NormalScores OneHot "
    "SpearmanFilter",
    "labimbalance.sampling": "SMOTE Adapted Downsizer OutlierSMOTE TrimSBR",
    "labimbalance.pipeline": "LabIndices RecipePipeline RDownsizer RForestSelector RMice "
    "RMultipleDownsizing RSmote",
    "imblearn.combine": "SMOTEENN SMOTETomek",
    "imblearn.ensemble": "BalancedBaggingClassifier BalancedRandomForestClassifier "
    "EasyEnsembleClassifier RUSBoostClassifier",
    "imblearn.over_sampling": "ADASYN SMOTE SMOTENC SVMSMOTE BorderlineSMOTE RandomOverSampler",
    "imblearn.pipeline": "Pipeline",
    "imblearn.under_sampling": "EditedNearestNeighbours NearMiss RandomUnderSampler TomekLinks",
    "sklearn.calibration": "CalibratedClassifierCV",
    "sklearn.decomposition": "PCA",
    "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
    "sklearn.dummy": "DummyClassifier",
    "sklearn.ensemble": "AdaBoostClassifier BaggingClassifier ExtraTreesClassifier "
    "GradientBoostingClassifier HistGradientBoostingClassifier RandomForestClassifier "
    "StackingClassifier VotingClassifier",
    "sklearn.feature_selection": "RFE SelectFromModel VarianceThreshold",
    "sklearn.impute": "KNNImputer SimpleImputer",
    "sklearn.linear_model": "LogisticRegression LogisticRegressionCV RidgeClassifier SGDClassifier",
    "sklearn.naive_bayes": "BernoulliNB GaussianNB",
    "sklearn.neighbors": "KNeighborsClassifier",
    "sklearn.neural_network": "MLPClassifier",
    "sklearn.pipeline": "Pipeline",
    "sklearn.preprocessing": "KBinsDiscretizer MinMaxScaler PolynomialFeatures PowerTransformer "
    "QuantileTransformer RobustScaler SplineTransformer StandardScaler",
    "sklearn.svm": "SVC LinearSVC",
    "sklearn.tree": "DecisionTreeClassifier",
}
_PATHS = [f"{module}.{name}" for module, names in _KNOWN.items() for name in names.split()]


class Absent:
    """Stands for something that the file could not hold. It can be described, but not fitted."""

    def __init__(self, text: str, balancing: object) -> None:
        self.text = text
        self.class_weight = "balanced" if balancing else None  # So it is still known to balance.

    def __repr__(self) -> str:
        return self.text

    def __sklearn_tags__(self) -> Any:
        return lab_tags(None)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError(
            f"A saved study holds no code, so it could not keep {self.text}.",
            "Give final_model that Recipe itself.",
        )

    __sklearn_clone__ = get_params = predict = transform = fit_resample = _refuse


def describe(value: Any) -> dict[str, Any]:
    """What stays known of a value that cannot be rebuilt."""
    return {"name": type(value).__name__, "text": repr(value), "balancing": balances_itself(value)}


def stand_in(name: str, text: str, balancing: Any) -> Absent:
    return type(name, (Absent,), {})(text, balancing)


@cache
def _class_at(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def known_path(value: Any) -> str | None:
    named = (path for path in _PATHS if path.endswith(f".{type(value).__name__}"))
    return next((path for path in named if _class_at(path) is type(value)), None)


def changed_settings(estimator: Any) -> dict[str, Any]:
    """Only these, so that a setting that a library retires does not stop the file opening."""
    defaults = signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name != "memory" and repr(value) != repr(defaults[name].default)
    }


def rebuild(path: str, settings: dict[str, Any]) -> Any:
    """The estimator, or None if it is not on the list or no longer takes these settings."""
    # A pipeline would unpickle whatever it found in its `memory` folder.
    if path not in _PATHS or "memory" in settings:
        return None
    try:
        return _class_at(path)(**settings)
    except (TypeError, AttributeError):
        return None


def unchecked_recipe(**slots: Any) -> Recipe:
    """Without the checks that it passed when it was made, which a stand-in would fail."""
    recipe = Recipe()
    vars(recipe).update(slots)
    return recipe
