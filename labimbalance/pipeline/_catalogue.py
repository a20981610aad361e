"""The short names that a recipe's slots accept."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal, NamedTuple

from labimbalance import discretize, impute, models, prepare, sampling
from labimbalance.pipeline._indices import LabIndices

EXACT_SVM_ROWS = 6000
EXACT_KNN_ROWS = 10_000

PrepareName = Literal["lab_indices", "drop_sparse", "spearman", "one_hot"]
ImputeName = Literal["auto", "median", "mean", "knn", "exact_knn", "mice"]
ScaleName = Literal["auto", "standard", "minmax", "normal_scores"]
DiscretizeName = Literal["mdlp", "chimerge"]
BalanceName = Literal[
    "downsize", "multiple_downsize", "smote", "outlier_smote", "trim_sbr", "oversample",
    "borderline_smote", "adasyn", "tomek", "smote_tomek", "class_weight",
]  # fmt: skip
ModelName = Literal[
    "svm", "exact_svm", "forest", "balanced_forest", "boosting", "logistic", "spline_logistic",
    "equation", "points", "c45", "knn", "tree", "neural_network", "bagging", "adaboost",
    "stopped_boosting", "small_balanced_forest",
]  # fmt: skip


class Method(NamedTuple):
    label: str
    build: Callable[[], Any]
    explanation: str  # One sentence, for the report.


def _borrowed(path: str, **settings: Any) -> Callable[[], Any]:
    """Another library's estimator. Most studies use none, so it is imported when first needed."""
    module, _, name = path.rpartition(".")
    return lambda: getattr(import_module(module), name)(**settings)


CATALOGUE: dict[str, dict[str, Method]] = {
    "prepare": {
        "lab_indices": Method(
            "lab indices",
            LabIndices,
            "AST/ALT, FIB-4, APRI and the neutrophil/lymphocyte ratio join the predictors, where "
            "their analytes are recognised.",
        ),
        "drop_sparse": Method(
            "sparse columns dropped",
            prepare.DropSparse,
            "Columns that are mostly empty, or constant, in the training rows are dropped.",
        ),
        "spearman": Method(
            "Spearman filter",
            prepare.SpearmanFilter,
            "Of two columns with a very high rank correlation, one is dropped.",
        ),
        "one_hot": Method(
            "one-hot coding", prepare.OneHot, "Each category becomes a 0/1 column for each level."
        ),
    },
    "impute": {
        "median": Method(
            "median imputation",
            impute.SimpleImputer,
            "Missing values take the median of the training rows, or their most frequent category.",
        ),
        "mean": Method(
            "mean imputation",
            lambda: impute.SimpleImputer("mean"),
            "Missing values take the mean of the training rows, or their most frequent category.",
        ),
        "knn": Method(
            "KNN imputation",
            lambda: impute.KNNImputer(exact_up_to=EXACT_KNN_ROWS),
            "Missing values take the mean of the five most similar training rows with that result.",
        ),
        "exact_knn": Method(
            "exact KNN imputation",
            impute.KNNImputer,
            "Missing values take the mean of the five most similar rows with that result, from "
            "among all training rows however many they are.",
        ),
        "mice": Method(
            "MICE imputation",
            impute.MICEImputer,
            "Missing values are drawn by chained equations, each column from the others.",
        ),
    },
    "scale": {
        "standard": Method(
            "standard scaling",
            prepare.ColumnScaler,
            "Measurements are scaled to mean 0 and standard deviation 1.",
        ),
        "minmax": Method(
            "min-max scaling",
            lambda: prepare.ColumnScaler("minmax"),
            "Measurements are scaled to run from 0 to 1.",
        ),
        "normal_scores": Method(
            "normal scores",
            prepare.NormalScores,
            "Each result is replaced by the normal quantile of its rank, which removes skew.",
        ),
    },
    "discretize": {
        "mdlp": Method(
            "MDLP",
            discretize.MDLPDiscretizer,
            "Measurements are cut into intervals for as long as each cut tells enough about the "
            "outcome (Fayyad and Irani).",
        ),
        "chimerge": Method(
            "ChiMerge",
            discretize.ChiMergeDiscretizer,
            "Neighbouring intervals are merged while a chi-squared test cannot tell them apart.",
        ),
    },
    "balance": {
        "downsize": Method(
            "downsizing",
            sampling.Downsizer,
            "Keeps every row of the rarest class, and as many random rows of each other.",
        ),
        "multiple_downsize": Method(
            "multiple downsizing",
            models.MultipleDownsizing,
            "Downsizes 11 times and fits a model on each set. The score is the models' median, "
            "which is on the positive side when most of them vote positive.",
        ),
        "smote": Method(
            "SMOTE",
            sampling.SMOTE,
            "Makes four synthetic rows from each minority row, on the way to one of its "
            "five nearest neighbours, and keeps one majority row for each synthetic row.",
        ),
        "outlier_smote": Method(
            "Outlier-SMOTE",
            sampling.OutlierSMOTE,
            "SMOTE that makes more rows from the minority rows that lie far from the rest.",
        ),
        "trim_sbr": Method(
            "TRIM-SBR",
            sampling.TrimSBR,
            "Finds regions where the minority is dense, and adds slightly jittered copies of its "
            "rows there until the classes are equal.",
        ),
        "oversample": Method(
            "random oversampling",
            _borrowed("imblearn.over_sampling.RandomOverSampler"),
            "Repeats random minority rows until the classes are equal.",
        ),
        "borderline_smote": Method(
            "Borderline-SMOTE",
            _borrowed("imblearn.over_sampling.BorderlineSMOTE"),
            "SMOTE from the minority rows near the classes' border, until they are equal.",
        ),
        "adasyn": Method(
            "ADASYN",
            _borrowed("imblearn.over_sampling.ADASYN"),
            "SMOTE that makes more rows from the minority rows that are hardest to classify.",
        ),
        "tomek": Method(
            "Tomek links",
            _borrowed("imblearn.under_sampling.TomekLinks"),
            "Drops each majority row that is a minority row's mutual nearest neighbour.",
        ),
        "smote_tomek": Method(
            "SMOTE-Tomek",
            _borrowed("imblearn.combine.SMOTETomek"),
            "SMOTE until the classes are equal, then drops mutual nearest neighbours that differ.",
        ),
        "class_weight": Method(
            "class weights",
            lambda: None,
            "No rows change. The model weights them so that every class counts equally.",
        ),
    },
    "select": {
        "forest": Method(
            "forest selection",
            models.ForestSelector,
            "Keeps the five predictors with the largest mean decrease in Gini impurity in a random "
            "forest of 500 trees. In an ensemble, each model picks its own.",
        ),
    },
    "model": {
        "svm": Method(
            "SVM",
            lambda: models.SVM(exact_up_to=EXACT_SVM_ROWS),
            "A support vector machine with a radial kernel, on standardised measurements: cost 1, "
            "and gamma 1 over the number of columns.",
        ),
        "exact_svm": Method(
            "exact SVM",
            models.SVM,
            "A support vector machine with a radial kernel, solved exactly at any size.",
        ),
        "forest": Method(
            "random forest",
            lambda: models.RandomForest(oob_score=False),
            "A random forest of 500 trees.",
        ),
        "balanced_forest": Method(
            "balanced forest",
            lambda: models.RandomForest(sample_size="balanced", oob_score=False),
            "A random forest of 500 trees, each grown on equal samples of the classes.",
        ),
        "small_balanced_forest": Method(
            "small balanced forest",
            lambda: models.RandomForest(200, sample_size="balanced", oob_score=False),
            "A random forest of 200 trees, each grown on equal samples of the classes.",
        ),
        "boosting": Method(
            "boosting",
            models.Boosting,
            "Gradient boosting: 400 symmetric trees of depth 5 with random cuts, at rate 0.05.",
        ),
        "stopped_boosting": Method(
            "boosting with early stopping",
            lambda: models.Boosting(800, max_depth=4),
            "Gradient boosting of symmetric trees of depth 4 with random cuts, at rate 0.05. Inner "
            "cross-validation of the training rows chooses from 50 to 800 trees.",
        ),
        "logistic": Method(
            "logistic regression",
            _borrowed("sklearn.linear_model.LogisticRegression", solver="newton-cholesky"),
            "Logistic regression on standardised measurements, with a light ridge penalty.",
        ),
        "spline_logistic": Method(
            "spline logistic regression",
            models.SplineLogistic,
            "Ridge logistic regression with a smooth curve, of four knots, for each measurement.",
        ),
        "equation": Method(
            "equation",
            models.Equation,
            "Logistic regression on at most six predictors, chosen on the training rows. Each is "
            "held within round limits, logged if it is skewed, and squared too if that fits "
            "better. A missing value counts as typical, unless it clearly means something else.",
        ),
        "points": Method(
            "points score",
            models.PointsScore,
            "Whole points for up to five bands, at round numbers, of at most six predictors chosen "
            "on the training rows. A missing result has its own points. The total gives the risk.",
        ),
        "c45": Method(
            "C4.5", models.C45Tree, "Quinlan's decision tree, with gain ratio and pruning."
        ),
        "knn": Method(
            "k-NN",
            _borrowed("sklearn.neighbors.KNeighborsClassifier"),
            "A vote of the five most similar training rows.",
        ),
        "tree": Method(
            "decision tree",
            _borrowed("sklearn.tree.DecisionTreeClassifier", min_samples_leaf=5),
            "One decision tree, with at least five rows in each leaf.",
        ),
        "neural_network": Method(
            "neural network",
            _borrowed(
                "sklearn.neural_network.MLPClassifier",
                hidden_layer_sizes=(32,),
                alpha=1.0,
                learning_rate_init=0.01,
                max_iter=1000,
            ),
            "A neural network with one hidden layer of 32 units, and weight decay.",
        ),
        "bagging": Method(
            "bagging",
            _borrowed("sklearn.ensemble.BaggingClassifier", n_estimators=50),
            "A vote of 50 decision trees, each grown on a bootstrap sample.",
        ),
        "adaboost": Method(
            "AdaBoost",
            _borrowed("sklearn.ensemble.AdaBoostClassifier"),
            "50 one-split trees, each weighted towards the earlier ones' errors.",
        ),
    },
}

# What a quick recipe uses in place of the costliest steps.
QUICK: dict[tuple[str, str], Method] = {
    ("balance", "multiple_downsize"): Method(
        "quick multiple downsizing",
        lambda: models.MultipleDownsizing(n_estimators="auto"),
        "Downsizes 11 times, or fewer if the outcome is so common that the sets would be much the "
        "same, and fits a model on each set. The score is the models' median.",
    ),
    ("select", "forest"): Method(
        "quick forest selection",
        lambda: models.ForestSelector(n_estimators=100, max_per_class=500),
        "Keeps the five predictors with the largest mean decrease in Gini impurity in a random "
        "forest of 100 trees, each grown on at most 500 rows of a class. In an ensemble, each "
        "model picks its own.",
    ),
}

# What `tune=` accepts by name.
GRIDS: dict[str, dict[str, tuple[Any, ...]]] = {
    "svm": {"cost": (0.3, 1, 10, 100), "gamma": (0.001, 0.01, 0.1, 0.5)},
    "over": {"balance__over": (100, 200, 300, 400, 500)},
}
