"""SHAP values for any fitted classifier, through the shap package."""

import warnings
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from labimbalance._core.columns import Columns, encode_new_rows
from labimbalance._core.estimators import Classifier
from labimbalance._numeric.arrays import Frame, Matrix, Positions, Rows
from labimbalance._numeric.streams import Seed, fixed_seed
from labimbalance.errors import InputError, arg, check_count, did_you_mean, how_to_install
from labimbalance.models import RandomForest
from labimbalance.models.shapley.mixes import Layout
from labimbalance.models.shapley.trees import branches_of, tree_values
from labimbalance.plots._input import as_frame, named_columns
from labimbalance.scoring import ModelRecord

if TYPE_CHECKING:
    from shap import Explanation

_FOREST_BACKGROUND, _OTHER_BACKGROUND = 100, 25
_MEANINGS = {
    "predict_proba": "probability of",
    "decision_function": "score for",
    "predict": "call of",
}


def shap_values(
    model: Classifier,
    X: Rows | Frame,
    *,
    positive: Hashable = None,
    background: Rows | Frame | None = None,
    max_background: int | None = None,
    max_rows: int | None = None,
    n_permutations: int = 1,
    random_state: Seed = 0,
) -> "Explanation":
    """How far each of a row's results moves the model's output from its base value.

    The output is the probability, or the decision score of a model that has none. A row's values
    and the base value add up to it. Values are exact for `RandomForest`. For any other classifier
    or pipeline they are estimated, by shap's PermutationExplainer. A final model has its own
    `explain`.

    The values describe the model, and do not show what causes the outcome. They need the shap
    package: run `pip install ".[shap]"` in the folder that labimbalance was installed from.

    Parameters
    ----------
    model : fitted classifier or pipeline
        One that you fitted yourself. A pipeline that ends in a forest is estimated, as any other
        is.
    X : DataFrame, LabTable or array
        It may have missing values if the model takes them. Columns that the model never saw are
        ignored.
    positive : label, optional
        The class whose output is explained. By default the second of two, or all of several.
    background : DataFrame, LabTable or array, optional
        The rows to compare with; by default `X`. Give the training rows when `X` is a few patients.
    max_background : int, optional
        A larger background is sampled: by default to 100 rows for the forest, and to 25 for other
        models, whose time grows in proportion. A small one can shift a column's values as a whole,
        so raise it for final figures.
    max_rows : int, optional
        Explain a random sample of this many rows, in their order in `X`.
    n_permutations : int, default 1
        Orders of the columns tried for each row, each forwards and backwards. One is exact if
        columns interact only in pairs.
    random_state : int, default 0
        The same number gives the same result each time.

    Returns
    -------
    shap.Explanation
        `values` is row x column, or row x column x class. `output_names` says what was explained,
        and `instance_names` holds the rows' labels. In `data` a category is its level's position.

    Examples
    --------
    >>> import pandas as pd
    >>> data = li.simulate_hepatitis(500, 50, missing=0)
    >>> X, y = data[["Age (years)", "ALT (U/L)"]], data["HBsAg"]
    >>> new = pd.DataFrame({"Age (years)": [70, 35], "ALT (U/L)": [15, 100]})
    >>> forest = li.models.RandomForest(50, random_state=0).fit(X, y)
    >>> shap = li.plots.shap_values(forest, new, background=X)
    >>> (shap.values > 0).tolist()  # Whether each patient's age and ALT raise the risk.
    [[False, False], [True, True]]
    """
    shap = _import_shap()
    n_permutations = check_count("n_permutations", n_permutations)
    if max_background is not None:
        max_background = check_count("max_background", max_background, minimum=2)
    labels, outputs = chosen_classes(model, positive)
    table = model_columns(model, X)
    reference = table if background is None else model_columns(model, background)
    if len(table) == 0 or len(reference) < 2:
        raise InputError(
            "SHAP values need a row to explain, and at least two to compare it with.",
            f"Give the training rows as {arg('background', ...)}.",
        )
    rng = np.random.default_rng(fixed_seed(random_state))
    if max_rows is not None:
        max_rows = check_count("max_rows", max_rows)
        table = _sample(table, max_rows, rng)
    method = next(name for name in _MEANINGS if hasattr(model, name))
    predict = _predictor(model, method, outputs)
    predict(table)  # So that the model names the row, if it refuses one.
    if isinstance(model, RandomForest):
        reference = _sample(reference, max_background or _FOREST_BACKGROUND, rng)
        rows, others = (encode_new_rows(model, _as_fitted(model, t)) for t in (table, reference))
        effects, base = _of_forest(model, rows, others, outputs), predict(reference).mean(axis=0)
    else:
        reference = _sample(reference, max_background or _OTHER_BACKGROUND, rng)
        predict(reference)
        effects, base = _permute(shap, predict, table, reference, n_permutations, rng)
    names = [f"{_MEANINGS[method]} {labels[output]}" for output in outputs]
    kept: Any = 0 if len(outputs) == 1 else slice(None)
    return shap.Explanation(
        effects[:, :, kept],
        base_values=np.tile(base, (len(table), 1))[:, kept],
        data=Columns.of(table).encode(table),
        instance_names=table.index.tolist(),
        feature_names=[name if isinstance(name, str) else f"x{name}" for name in table],
        output_names=names[kept],
    )


def chosen_classes(model: Any, positive: Hashable) -> tuple[list[Any], Positions]:
    """The model's classes, and the positions of those to explain."""
    if isinstance(model, ModelRecord):
        raise InputError(
            "A final model explains its own risks.",
            "Use model.explain(data), or model.plot_explanation(data, row=...) for one patient.",
        )
    if not hasattr(model, "classes_"):
        raise InputError(
            f"{arg('model')} must be a fitted classifier or pipeline, and this "
            f"{type(model).__name__} has no classes_.",
            "Call its fit first. For a study's risks, use study.final_model().explain(data).",
        )
    labels = np.asarray(model.classes_).tolist()
    if positive is None:
        return labels, np.arange(1 if len(labels) == 2 else 0, len(labels))
    if positive not in labels:
        raise InputError(
            f"{arg('positive', positive)} is not a class.",
            f"Use one of {labels}.{did_you_mean(positive, labels)}",
        )
    return labels, np.array([labels.index(positive)])


def model_columns(model: Any, X: Rows | Frame) -> pd.DataFrame:
    table, names = as_frame(X), getattr(model, "feature_names_in_", None)
    if names is None:
        return table
    if isinstance(X, np.ndarray | list) and table.shape[1] == len(names):
        return table.set_axis(names, axis=1)
    return named_columns(table, names)


def _import_shap() -> Any:
    try:
        with warnings.catch_warnings():
            # shap sets up its own colour maps in a way that matplotlib means to retire.
            warnings.filterwarnings("ignore", category=PendingDeprecationWarning, module="shap")
            import shap
    except ImportError as error:
        raise ImportError(f"SHAP values need the shap package. {how_to_install('shap')}") from error
    return shap


def _sample(table: pd.DataFrame, size: int, rng: np.random.Generator) -> pd.DataFrame:
    return table.take(np.sort(rng.permutation(len(table))[:size]))


def _as_fitted(model: Any, table: pd.DataFrame) -> Any:
    is_numeric = all(dtype.kind in "fiub" for dtype in table.dtypes)
    return table.to_numpy() if is_numeric and not hasattr(model, "feature_names_in_") else table


def _predictor(model: Any, method: str, outputs: Positions) -> Callable[[Any], Matrix]:
    def predict(table: pd.DataFrame) -> Matrix:
        result = np.asarray(getattr(model, method)(_as_fitted(model, table)))
        if method == "predict":
            result = result[:, None] == np.asarray(model.classes_)
        elif result.ndim == 1:
            result = np.column_stack([-result, result])
        return result[:, outputs].astype(np.float64)

    return predict


def _of_forest(model: RandomForest, rows: Matrix, others: Matrix, outputs: Positions) -> Matrix:
    """Exact values of the vote shares, as the mean of those against each background row."""
    trees, n_columns = branches_of(model.forest_), rows.shape[1]
    trees = trees._replace(outputs=trees.outputs[:, outputs])
    layout = Layout.of([[column] for column in range(n_columns)])
    effects = np.zeros((*rows.shape, len(outputs)))
    for other in others:
        entries = np.stack(np.broadcast_arrays(other, rows), axis=2).reshape(len(rows), -1)
        effects += tree_values(trees, layout, entries, n_columns)
    return effects / len(others)


def _permute(
    shap: Any,
    predict: Callable[[Any], Matrix],
    table: pd.DataFrame,
    reference: pd.DataFrame,
    n_permutations: int,
    rng: np.random.Generator,
) -> tuple[Matrix, Matrix]:
    # shap mixes rows as floats, and takes close ones for equal. So it is given each cell's place
    # among its column's distinct values, and the model gets back the cells, gaps and types intact.
    both = pd.concat([reference, table])
    coded = [column.factorize(use_na_sentinel=False) for _, column in both.items()]
    places = np.column_stack([codes for codes, _ in coded]).astype(np.float64)

    def predict_places(mixed: Matrix) -> Matrix:
        cells = {i: coded[i][1].take(column) for i, column in enumerate(mixed.astype(np.intp).T)}
        return predict(pd.DataFrame(cells).set_axis(table.columns, axis=1))

    n_orders = n_permutations * (2 * table.shape[1] + 1)
    state = np.random.get_state()  # noqa: NPY002 - shap seeds and draws from the global generator.
    try:
        explainer = shap.PermutationExplainer(
            predict_places,
            shap.maskers.Independent(places[: len(reference)], len(reference)),
            seed=int(rng.integers(2**31)),
        )
        found = explainer(places[len(reference) :], max_evals=n_orders, batch_size=n_orders)
    finally:
        np.random.set_state(state)  # noqa: NPY002
    return found.values.reshape(*table.shape, -1), predict(reference).mean(axis=0)
