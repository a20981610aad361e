"""The data frames in .rds and .RData files."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.frames import TEXT
from labimbalance.errors import InputError, arg, did_you_mean, listed
from labimbalance.tables.io import limits
from labimbalance.tables.io.statistical.variables import (
    Dataset,
    Variable,
    not_a_vector,
    r_variable,
)

_MEANINGFUL = ("class", "levels", "tzone", "na_values", "na_range")


def read_r(
    rdata: ModuleType,
    raw: bytes,
    name: str,
    sheet: str | int | None,
    encoding: str | None,
    is_wanted: Callable[[list[str]], bool] | None,
) -> Dataset:
    """Only the chosen table is converted, so the models and functions beside it do no harm."""
    parsed = rdata.parser.parse_data(raw, extension=".RData" if raw.startswith(b"RD") else ".rds")

    def convert(node: Any) -> Any:
        bare = replace(parsed, object=replace(node, attributes=None))
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Exception while decoding", UserWarning)
            return rdata.conversion.convert(
                bare, default_encoding=encoding or parsed.extra.encoding or "utf-8",
                force_default_encoding=bool(encoding),
            )  # fmt: skip

    def attribute(node: Any, wanted: str) -> list[Any]:
        found = dict(_pairs(node.attributes, convert)).get(wanted)
        return [] if found is None else listed(convert(found).tolist())

    def tables(label: str, node: Any) -> Iterator[tuple[str, Any]]:
        if node.info.type.name != "VEC":
            return
        if "data.frame" in (classes := attribute(node, "class")):
            yield label, node
        elif not classes:
            labels = attribute(node, "names") or range(1, len(node.value) + 1)
            for inner, item in zip(labels, node.value, strict=True):
                yield from tables(f"{label}${inner}".lstrip("$"), item)

    def variable(heading: str, node: Any) -> Variable:
        is_atomic = node.info.type.name in ("LGL", "INT", "REAL", "STR")
        if not is_atomic or np.prod(attribute(node, "dim")[1:]) != 1:
            raise not_a_vector(heading)
        attributes = {each: attribute(node, each) for each in _MEANINGFUL}
        if labels := dict(_pairs(node.attributes, convert)).get("labels"):
            attributes |= {"codes": convert(labels).tolist(), "labels": attribute(labels, "names")}
        return r_variable(_series(convert(node)), attributes)

    top = parsed.object
    objects = _pairs(top, convert) if raw.startswith(b"RD") else [("", top)]
    found = dict(table for each in objects for table in tables(*each))
    headings = {label: attribute(node, "names") for label, node in found.items()}
    chosen = _choose(headings, name, sheet, is_wanted)
    names, columns = headings[chosen], found[chosen].value
    limits.check_shape(len(columns[0].value) if columns else 0, len(columns), name)
    variables = list(map(variable, names, columns))
    row_names = attribute(found[chosen], "row.names")
    if row_names and isinstance(row_names[0], str):
        return Dataset(["row names", *names], [Variable(pd.Series(row_names)), *variables])
    return Dataset(names, variables)


def _pairs(node: Any, convert: Callable[[Any], Any]) -> Iterator[tuple[str, Any]]:
    """The names and values in one of R's pair lists."""
    while node is not None and node.info.type.name == "LIST":
        yield convert((node.tag.referenced_object or node.tag).value), node.value[0]
        node = node.value[1]


def _series(values: Any) -> pd.Series:
    if values.dtype.kind in "OU":
        return pd.Series(values, dtype=TEXT)
    series = pd.Series(np.ma.getdata(values))
    if not np.ma.is_masked(values):
        return series
    return series.astype("boolean" if values.dtype.kind == "b" else float).mask(values.mask)


def _choose(
    headings: dict[str, list[str]],
    name: str,
    sheet: str | int | None,
    is_wanted: Callable[[list[str]], bool] | None,
) -> str:
    labels = list(headings)
    if not labels:
        raise InputError(f"'{name}' holds no data frame.", "In R, save as.data.frame() of it.")
    if sheet is None:
        fitting = [label for label in labels if is_wanted and is_wanted(headings[label])] or labels
        if len(fitting) == 1:
            return fitting[0]
        raise InputError(
            f"'{name}' holds several data frames: {', '.join(map(repr, fitting))}.",
            f"Choose one, as in {arg('sheet', fitting[0])}.",
        )
    if sheet in labels or sheet in range(len(labels)):
        return sheet if isinstance(sheet, str) else labels[sheet]
    raise InputError(
        f"'{name}' has no data frame {sheet!r}.",
        f"{did_you_mean(sheet, labels)} Give {arg('sheet')} as one of {labels}, or leave it out.",
    )
