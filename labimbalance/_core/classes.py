"""Class labels as codes, and drawing rows class by class."""

from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from labimbalance._core.columns import Encoded
from labimbalance._numeric.arrays import Codes, Floats, Labels
from labimbalance._numeric.streams import Stream, sample
from labimbalance.errors import InputError, arg, check_choice, check_positive

ClassWeight: TypeAlias = dict[Any, float] | Literal["balanced"] | None


def learn_classes(estimator: object, y: Any, n_rows: int) -> tuple[NDArray[Any], Codes]:
    """The sorted classes, and each row's position among them."""
    name = type(estimator).__name__
    if y is None:
        raise InputError(f"{name} requires {arg('y')} to be passed, but the target y is None.")
    if not (isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biu"):
        y = np.asarray(y)
        if y.ndim == 2 and y.shape[1] > 1:
            cause = "Multilabel and multioutput targets are not supported."
            raise InputError(cause, f"Give {arg('y')} as one column.")
        y = column_or_1d(y, warn=True)
        if (gaps := pd.isna(y)).any():
            cause = f"{arg('y')} is empty (NaN) at position {gaps.argmax()}."
            raise InputError(cause, "Leave out rows with no outcome.")
        if y.dtype == object and pd.api.types.infer_dtype(y) in ("boolean", "integer"):
            y = np.array(y.tolist())  # As pandas leaves True/False once the gaps are dropped.
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    check_one_for_each_row(y, n_rows)
    classes = np.sort(pd.unique(y))  # Sorting only the labels is quicker than sorting the rows.
    if len(classes) < 2:
        raise InputError(
            f"{arg('y')} holds only one class, {classes[0]}.", f"{name} needs at least two."
        )
    return classes, classes.searchsorted(y)


def check_one_for_each_row(y: Labels, n_rows: int) -> None:
    if len(y) != n_rows:
        cause = f"X has {n_rows} rows and {arg('y')} has {len(y)}."
        raise InputError(cause, "Give one outcome for each row.")


def values_by_class(
    argument: str, given: dict[Any, Any], classes: NDArray[Any], default: Any
) -> Any:
    """A dict keyed by class, as an array in the order of `classes`."""
    labels = classes.tolist()
    if unknown := [label for label in given if label not in labels]:
        raise InputError(
            f"{arg(argument)} names {unknown[0]!r}, which is not a class.", f"Use {labels}."
        )
    defaults = np.broadcast_to(default, len(labels)).tolist()
    return np.array([given.get(*pair) for pair in zip(labels, defaults, strict=True)])


def class_weights(class_weight: ClassWeight, classes: NDArray[Any], codes: Codes) -> Floats:
    """Each class's weight, from a `class_weight` of None, "balanced" or a dict."""
    if isinstance(class_weight, dict):
        weights = values_by_class("class_weight", class_weight, classes, 1.0)
        for weight in weights.tolist():
            check_positive("class_weight", weight)
        return weights.astype(np.float64)
    check_choice("class_weight", class_weight, (None, "balanced"))
    counts = np.bincount(codes)
    return counts.mean() / counts if class_weight else np.ones(len(counts))


def downsized_rows(codes: Codes, ratio: float, stream: Stream) -> Codes:
    """Every row of the rarest class, and `1 / ratio` times as many from each other class."""
    counts = np.bincount(codes)
    wanted = max(round(counts.min() / ratio), counts.min())
    kept = []
    for code, count in enumerate(counts):
        rows = np.flatnonzero(codes == code)
        kept.append(rows if count <= wanted else rows[sample(stream, count, wanted, False)])
    return np.sort(np.concatenate(kept))


def disjoint_downsized_rows(
    codes: Codes, ratio: float, stream: Stream, *, use_all: bool = False
) -> list[Codes]:
    """As many downsized sets as fit without using a majority row twice."""
    counts = np.bincount(codes)
    if len(counts) != 2:
        raise InputError(
            f"A partition needs two classes, and {arg('y')} has {len(counts)}.",
            "Draw random sets instead.",
        )
    minority, majority = (np.flatnonzero(codes == code) for code in counts.argsort(kind="stable"))
    size = min(round(len(minority) / ratio), len(majority))
    n_sets = len(majority) // size
    n_used = len(majority) if use_all else n_sets * size
    shuffled = majority[sample(stream, len(majority), n_used, False)]
    return [np.sort(np.append(minority, part)) for part in np.array_split(shuffled, n_sets)]


def check_ratio(ratio: Any) -> None:
    is_number = isinstance(ratio, int | float | np.number) and not isinstance(ratio, bool)
    if not is_number or not 0 < ratio <= 1:
        raise InputError(
            f"{arg('ratio')} is minority rows per majority row, "
            f"so it must be above 0 and at most 1, not {ratio!r}."
        )


def take_rows(data: Any, rows: Codes) -> Any:
    """These rows, in the same kind of container."""
    if isinstance(data, pd.DataFrame | pd.Series | Encoded):
        return data.take(rows)
    if isinstance(data, list):
        return [data[row] for row in rows]
    return np.asarray(data)[rows]
