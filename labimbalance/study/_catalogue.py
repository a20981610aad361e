"""The short names that a recipe's slots accept."""

from collections.abc import Callable
from typing import Any, NamedTuple

from sklearn.linear_model import LogisticRegression

from labimbalance.impute import SimpleImputer
from labimbalance.models import SVM, ForestSelector, MultipleDownsizing, RandomForest
from labimbalance.prepare import ColumnScaler
from labimbalance.sampling import SMOTE, Downsizer


class Method(NamedTuple):
    label: str
    build: Callable[[], Any]
    explanation: str  # One sentence, for the report.


CATALOGUE: dict[str, dict[str, Method]] = {
    "impute": {
        "median": Method(
            "median filling",
            SimpleImputer,
            "Gaps take the median of the training rows, or their most frequent category.",
        ),
        "mean": Method(
            "mean filling",
            lambda: SimpleImputer("mean"),
            "Gaps take the mean of the training rows, or their most frequent category.",
        ),
    },
    "scale": {
        "standard": Method(
            "standard scaling",
            ColumnScaler,
            "Measurements are scaled to mean 0 and standard deviation 1.",
        ),
        "minmax": Method(
            "min-max scaling",
            lambda: ColumnScaler("minmax"),
            "Measurements are scaled to run from 0 to 1.",
        ),
    },
    "discretize": {},
    "balance": {
        "downsize": Method(
            "downsizing",
            Downsizer,
            "Keeps every row of the rarer class, and as many random rows of the other.",
        ),
        "multiple_downsize": Method(
            "multiple downsizing",
            MultipleDownsizing,
            "Downsizes 11 times and fits a model on each set. The score is the models' median, "
            "which is on the positive side when most of them vote positive.",
        ),
        "smote": Method(
            "SMOTE",
            SMOTE,
            "Makes four synthetic rows from each row of the rarer class, on the way to one of its "
            "five nearest neighbours, and keeps one row of the other class for each synthetic row.",
        ),
    },
    "select": {
        "forest": Method(
            "forest selection",
            ForestSelector,
            "Keeps the five predictors with the largest mean decrease in Gini impurity in a random "
            "forest of 500 trees. In an ensemble, each model picks its own.",
        ),
    },
    "model": {
        "svm": Method(
            "SVM",
            SVM,
            "A support vector machine with a radial kernel, on standardised measurements: cost 1, "
            "and gamma 1 over the number of columns.",
        ),
        "forest": Method("random forest", RandomForest, "A random forest of 500 trees."),
        "logistic": Method(
            "logistic regression",
            lambda: LogisticRegression(solver="newton-cholesky"),
            "Logistic regression on standardised measurements, with a light ridge penalty.",
        ),
    },
}
