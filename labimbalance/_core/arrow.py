"""Polars and Arrow tables and columns, as the pandas ones that hold the same values."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from types import FunctionType
from typing import Any, TypeVar, cast

import pandas as pd
import pyarrow as pa

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])


def as_pandas(given: Any) -> Any:
    """Whatever offers Arrow's C interface, as a DataFrame or a Series. The rest stays as it is."""
    kind = type(given)
    if hasattr(kind, "collect_schema") and hasattr(kind, "collect"):
        return as_pandas(given.collect())  # A LazyFrame, which is a query that has not yet run.
    is_stream = hasattr(kind, "__arrow_c_stream__")
    if isinstance(given, pd.DataFrame | pd.Series):
        return given
    if not (is_stream or hasattr(kind, "__arrow_c_array__")):
        return given
    _check_polars_types(given)
    rows = pa.chunked_array(given if is_stream else [pa.array(given)])
    if not pa.types.is_struct(rows.type):
        return _column(rows, False).rename(getattr(given, "name", None) or None)
    return _frame(given if isinstance(given, pa.Table) else pa.Table.from_struct_array(rows))


def takes_arrow(function: Function) -> Function:
    """The function, with each of its arguments passed through `as_pandas`."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        return function(*map(as_pandas, arguments), **{k: as_pandas(v) for k, v in named.items()})

    return cast(Function, call)


class TakesArrow:
    """In a subclass, every method that has an `X` is `takes_arrow`."""

    def __init_subclass__(cls, **options: Any) -> None:
        for name, method in list(vars(cls).items()):
            is_public = isinstance(method, FunctionType) and not name.startswith("_")
            if is_public and "X" in signature(method).parameters:
                setattr(cls, name, takes_arrow(method))
        super().__init_subclass__(**options)


def _check_polars_types(given: Any) -> None:
    """Arrow cannot read 128-bit integers, and would get only the addresses of objects."""
    if type(given).__module__.partition(".")[0] != "polars":
        return
    for column in given.get_columns() if hasattr(given, "get_columns") else [given]:
        if str(column.dtype) in ("Object", "Int128", "UInt128"):
            raise InputError(
                f"Column {column.name!r} has Polars' type {column.dtype}, which cannot be read.",
                "Give it the type Int64, Float64 or String.",
                column=column.name,
            )


def _frame(table: pa.Table) -> pd.DataFrame:
    # A table that came from pandas says which of its columns were the index.
    noted = table.schema.pandas_metadata or {}
    labels = [x for x in noted.get("index_columns", ()) if x in table.column_names]
    index = table.select(labels).to_pandas().index if labels else None
    table = table.drop_columns(labels)
    columns = {j: _column(column, bool(noted)) for j, column in enumerate(table.columns)}
    frame = pd.DataFrame(columns).set_axis(table.column_names, axis=1)
    return frame if index is None else frame.set_axis(index)


def _column(values: pa.ChunkedArray, from_pandas: bool) -> pd.Series:
    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return _category(values, from_pandas)
    if types.is_nested(kind):
        return pd.Series(values.to_pylist(), dtype=object)
    if types.is_decimal(kind):
        texts = values.cast(pa.string())  # From text, 0.1 is the nearest float to 0.1.
        try:
            values = texts.cast(pa.float64() if kind.scale else pa.int64())
        except pa.ArrowInvalid:  # An identifier too long for any integer.
            values = texts
    elif types.is_null(kind):
        values = values.cast(pa.float64())
    if values.type in (pa.string(), pa.large_string(), pa.string_view()):
        return pd.Series(pd.array(values.cast(pa.large_string()), dtype=TEXT))
    # Beside a null, pandas would make floats of integers, which rounds long identifiers.
    if values.null_count and (types.is_integer(values.type) or types.is_boolean(values.type)):
        return pd.Series(pd.arrays.ArrowExtensionArray(values)).convert_dtypes()
    return values.to_pandas(date_as_object=False).rename(None)


def _category(values: pa.ChunkedArray, from_pandas: bool) -> pd.Series:
    kind = values.type
    held = pa.large_string() if kind.value_type == pa.string_view() else kind.value_type
    plain = values.cast(pa.dictionary(pa.int64(), held, kind.ordered))
    whole = plain.combine_chunks() if len(plain) else pa.nulls(0, plain.type)
    levels = _column(pa.chunked_array([whole.dictionary]), from_pandas)
    labels = pd.Series(levels.array.take(whole.indices.fill_null(-1).to_numpy(), allow_fill=True))
    if kind.ordered or from_pandas:
        return labels.astype(pd.CategoricalDtype(levels.dropna(), kind.ordered))
    return labels.astype("category")  # The dictionary's order and spare entries mean nothing.
