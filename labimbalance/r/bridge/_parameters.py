"""R has one kind of vector and, as typed, of number. A parameter's type says what is meant."""

import inspect
import types
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
import pandas as pd

from labimbalance.tables.io.statistical.variables import Variable, with_plain_nans


@dataclass
class Given:
    """An R vector."""

    variable: Variable
    names: list[str]

    @cached_property
    def values(self) -> pd.Series:
        return self.variable.column()


def annotations_for(function: Callable[..., Any], names: list[str]) -> list[Any]:
    """The type of each argument's parameter. An argument with no name goes by position."""
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # A built-in function.
        return [Any] * len(names)
    in_order = (p for p in parameters.values() if p.kind is p.POSITIONAL_OR_KEYWORD)
    found = [parameters.get(name) if name else next(in_order, None) for name in names]
    return [Any if p is None or p.annotation is p.empty else p.annotation for p in found]


def as_meant(value: Any, annotation: Any = Any) -> Any:
    """Whole numbers as integers, and a vector as a single value, a list, a tuple or a dict."""
    options = _options(annotation)
    kinds = [get_origin(option) or option for option in options]
    classes = [object if kind is Any or not isinstance(kind, type) else kind for kind in kinds]

    is_keyed = any(kind in (dict, Mapping) for kind in classes)
    takes_list = any(kind in (list, Sequence, Collection, Iterable) for kind in classes)
    if isinstance(value, np.ndarray):
        return with_plain_nans(value)
    if isinstance(value, dict):
        inner = next((get_args(o)[1] for o in options if get_origin(o) in (dict, Mapping)), Any)
        return {name: as_meant(item, inner) for name, item in value.items()}
    if isinstance(value, list):
        if not value and is_keyed and not takes_list:
            return {}
        items = [as_meant(item) for item in value]
    elif isinstance(value, Given):
        items = _items(value.values, keep_floats=float in classes and int not in classes)
        is_factor = isinstance(value.values.dtype, pd.CategoricalDtype)
        if value.names and (is_keyed or (annotation is Any and len(items) > 1 and not is_factor)):
            return dict(zip(value.names, items, strict=True))
        if len(items) == 1 and not all(_holds_several(each) for each in classes):
            return items[0]
        if is_factor:
            return value.values.array
    else:
        return value
    return tuple(items) if tuple in classes and not takes_list else items


def _options(annotation: Any) -> list[Any]:
    if get_origin(annotation) in (Union, types.UnionType):
        return [option for part in get_args(annotation) for option in _options(part)]
    if get_origin(annotation) is Literal:
        return [type(value) for value in get_args(annotation) if value is not None]
    return [] if annotation is type(None) else [annotation]


def _holds_several(kind: type) -> bool:
    return issubclass(kind, Iterable) and kind not in (str, bytes)


def _items(values: pd.Series, keep_floats: bool) -> list[Any]:
    if values.dtype.kind == "f":
        is_whole = ((values % 1 == 0) & (values.abs() < 2**53)).all()
        if len(values) != 1 or values.notna().all():
            return (values.astype("int64") if is_whole and not keep_floats else values).tolist()
    return values.astype(object).where(values.notna(), None).tolist()
