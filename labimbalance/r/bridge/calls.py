"""Python's side of every call from R. `hooks.R` is the other."""

import os
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from types import FunctionType, MethodType
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.r.bridge._parameters import Given, annotations_for, as_meant
from labimbalance.tables.io.statistical.variables import Dataset, Variable, not_a_vector, r_variable


def connect() -> None:
    """Run `hooks.R` in the R session that holds this Python."""
    session = getattr(sys.modules["__main__"], "r", None)
    if type(session).__name__ != "R":
        warnings.warn(
            "Python's variable r no longer leads to R, so calls from R get only reticulate's own "
            "conversions. To get labimbalance's, import it before assigning to r.",
            stacklevel=2,
        )
        return
    hooks = files(__package__).joinpath("hooks.R").read_text(encoding="utf-8")
    # In base R's environment, none of the user's own names can mask a function.
    session[f"base::evalq({hooks}\n, base::baseenv())()"]  # type: ignore[index]


def is_ours(value: object) -> bool:
    """Whether it is this package's function, class or object, or such an object's method.

    Every package's objects pass through here, so only their types are asked: a proxy would act.
    """
    owner: Any = value.__self__ if type(value) is MethodType else value
    is_definition = type(owner) is FunctionType or issubclass(type(owner), type)
    home = str(getattr(owner if is_definition else type(owner), "__module__", ""))
    return home.partition(".")[0] == "labimbalance" and not home.startswith(__package__)


def vector_from_r(values: Any, absent: Any, attributes: dict[str, Any], names: list[str]) -> Given:
    stored = pd.Series(values, dtype=TEXT if isinstance(values, list) else None, copy=True)
    if stored.dtype.kind != "f" and absent.any():
        wider = {"b": "boolean", "i": "float64"}.get(stored.dtype.kind, TEXT)
        stored = stored.astype(wider).mask(absent)
    return Given(r_variable(stored, attributes), names)


def table_from_r(names: list[str], columns: list[Given | None], rows: Given) -> pd.DataFrame:
    """Its index is R's row names, so a message counts rows as R does."""
    variables: list[Variable] = []
    for position, column in enumerate(columns):
        if column is None:
            raise not_a_vector(names[position])
        variables.append(column.variable)
    table = Dataset(names, variables).frame().reindex(rows.values.index)
    return table.set_axis(pd.Index(rows.values))


def call(function: Callable[..., Any], names: list[str], values: list[Any]) -> Any:
    names = [name.replace(".", "_") for name in names]
    given = list(zip(names, map(as_meant, values, annotations_for(function, names)), strict=True))
    by_position = [value for name, value in given if not name]
    return for_r(function(*by_position, **{name: value for name, value in given if name}))


def callback(function: Callable[..., Any]) -> Callable[..., Any]:
    """An R function that Python will call."""
    return lambda *values, **named: as_meant(function(*map(for_r, values), **for_r(named)))


@dataclass
class ForR:
    """A data frame or a vector, in parts that reticulate converts faithfully."""

    parts: dict[str, Any]


def for_r(value: Any) -> Any:
    if isinstance(value, pd.Index | pd.Categorical | np.ndarray) and value.ndim == 1:
        value = pd.Series(value.tolist() if isinstance(value, pd.MultiIndex) else value)
    if isinstance(value, pd.Series):
        parts = {"columns": [_column(value)], "labels": _labels(value.index)}
        return ForR(parts | {"attributes": _attributes(value)})
    if isinstance(value, pd.DataFrame):
        if value.index.nlevels > 1 or not value.index.is_unique or value.index.hasnans:
            value = value.reset_index(allow_duplicates=True)
        return ForR(
            {
                "columns": [_column(column) for _, column in value.items()],
                "labels": _labels(value.index),
                "names": list(map(_text, value.columns)),
                "n_rows": len(value),
                "attributes": _attributes(value),
            }
        )
    if type(value) in (list, tuple):
        return list(map(for_r, value))
    if isinstance(value, Mapping):
        return {_text(name): for_r(item) for name, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _attributes(result: pd.Series | pd.DataFrame) -> dict[str, Any]:
    """What `li.r` attaches to a prediction, under R's names for it."""
    attached = {name: x for name, x in vars(result).items() if not name.startswith("_")}
    return {name.replace("_", "."): for_r(x) for name, x in attached.items()}


def _text(label: Any) -> str:
    if isinstance(label, bool | np.bool_):
        return str(label).upper()
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _labels(index: pd.Index) -> dict[str, Any] | None:
    """Row names, unless the index merely counts from 0."""
    if index.name is None and index.equals(pd.RangeIndex(len(index))):
        return None
    is_small = index.dtype.kind == "i" and (abs(index) < 2**31).all()
    return _column(pd.Series(index if is_small else list(map(_text, index))))


def _column(column: pd.Series) -> dict[str, Any]:
    column, kind, levels = column.infer_objects(), "plain", []
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.convert_dtypes()
    absent, letter = column.isna().to_numpy(), column.dtype.kind
    if isinstance(column.dtype, pd.CategoricalDtype):
        kind, mode = "ordered" if column.cat.ordered else "factor", "integer"
        values, levels = column.cat.codes.to_numpy(np.int32) + 1, column.cat.categories
    elif letter in "mM":
        spans = column if letter == "m" else column.dt.tz_localize(None) - pd.Timestamp("1970")
        kind, mode = "duration" if letter == "m" else "time", "double"
        values = spans.dt.total_seconds().to_numpy()
    elif letter in "biuf":
        is_small = letter in "iu" and bool((column.abs() < 2**31).all())
        mode = "logical" if letter == "b" else "integer" if is_small else "double"
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        mode, values = "character", list(map(str, column.tolist()))
    texts = list(map(_text, levels))
    return {"kind": kind, "mode": mode, "values": values, "absent": absent, "levels": texts}
