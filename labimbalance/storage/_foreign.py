"""Fitted estimators that have no plain form, stored through skops."""

import io
import zipfile
from typing import Any

import numpy as np

from labimbalance._core.estimators import nested_parts
from labimbalance.errors import InputError, how_to_install
from labimbalance.storage._archive import check_size, require

# Beyond what skops trusts by itself. Never add to this from a file.
_TRUSTED = [
    "functools.partial",
    "numpy.dtype",
    "sklearn.utils.validation.check_array",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer._RemainderColsList",  # A list, in scikit-learn 1.6.
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    *(f"sklearn.feature_selection._univariate_selection.{name}" for name in ("f_classif", "chi2")),
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
]


def _skops(name: str) -> Any:
    try:
        import skops.io
    except ImportError:
        raise InputError(
            f"This model holds a {name}, which is stored through skops.",
            how_to_install("skops"),
        ) from None
    return skops.io


def dump(estimator: Any) -> bytes:
    name = type(estimator).__name__
    skops = _skops(name)
    try:
        content = skops.dumps(estimator)
        unknown = sorted(set(skops.get_untrusted_types(data=content)) - set(_TRUSTED))
    except Exception as error:
        unknown = [f"a part that skops cannot store ({type(error).__name__})"]
    if unknown:
        raise InputError(
            f"The model's {name} cannot be saved, because opening it would mean trusting "
            f"{', '.join(unknown)}.",
            "Use a short name, or another estimator.",
        )
    return content


def load(name: str, content: bytes) -> Any:
    skops = _skops(name)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(archive)
    estimator = skops.loads(content, trusted=_TRUSTED)
    _check_trees(estimator)
    return estimator


def _check_trees(estimator: Any) -> None:
    """scikit-learn follows a tree's indices unchecked, which is why skops distrusts trees."""
    for part, n_columns in nested_parts(estimator):
        if type(part).__name__ == "Tree":
            splits = part.children_left != -1
            _check_nodes(splits, part.children_left, part.children_right, part.feature, n_columns)
        elif type(part).__name__ == "TreePredictor":
            nodes = part.nodes
            splits = nodes["is_leaf"] == 0
            _check_nodes(splits, nodes["left"], nodes["right"], nodes["feature_idx"], n_columns)


def _check_nodes(splits: Any, left: Any, right: Any, columns: Any, n_columns: int) -> None:
    places = np.flatnonzero(splits)
    onward = all(((x[places] > places) & (x[places] < len(splits))).all() for x in (left, right))
    known = ((columns[places] >= 0) & (columns[places] < n_columns)).all()
    require(len(splits) and onward and known, "an index is out of range")
