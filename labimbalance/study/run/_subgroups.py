"""The groups of patients that results are broken down by."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from labimbalance._core.labels import fold
from labimbalance._numeric.arrays import Positions
from labimbalance.errors import InputError, arg, listed
from labimbalance.formulas import TableFormulas, named_formulas
from labimbalance.study.privacy import pool_rare_levels
from labimbalance.tables import find_analytes, find_name

_MOST_GROUPS = 100
_MOST_CODES = 6  # A numeric column with more values is a measurement, and is cut in thirds.
_FEWEST_ROWS_PER_GROUP = 10  # Smaller groups, on average, would be identifiers.


def asked_subgroups(given: Any, formulas: TableFormulas) -> pd.DataFrame:
    """The values to group by, in the kept rows: columns, and what formulas give."""
    table, kept = formulas.table.data, formulas.kept
    headings, columns = {fold(str(name)) for name in table}, {}
    texts: list[Mapping[str, str] | str] = []
    for item in [given] if isinstance(given, Mapping) else listed(given):
        if isinstance(item, Mapping):
            texts.append(item)
        elif fold(text := str(item)) not in headings and (
            text in formulas.derived or set(text) & set(":<>=≤≥")
        ):
            texts.append(text)
        else:
            name = find_name(item, list(table), "subgroups")
            columns[name] = table[name].array[kept]
    worked_out = formulas.subgroups(named_formulas("subgroups", texts))
    if twice := columns.keys() & worked_out.keys():
        raise InputError(f"{arg('subgroups')} has {min(twice)!r} twice.", "Rename the formula.")
    return pd.DataFrame(columns | worked_out, range(kept.sum()))


def subgroup_labels(
    asked: pd.DataFrame, predictors: pd.DataFrame, patients: Positions, site: str | None = None
) -> pd.DataFrame:
    """A categorical column for sex and age, where they are recognised, and for each of `asked`."""
    known = find_analytes(predictors.columns)
    columns = {known[each]: predictors[known[each]] for each in ("sex", "age") if each in known}
    groups = {
        name: _as_groups(column, name == site)
        for name, column in (columns | dict(asked.items())).items()
    }
    for name in asked:
        n_groups = len(groups[name].categories)
        if n_groups > min(_MOST_GROUPS, len(asked) / _FEWEST_ROWS_PER_GROUP):
            raise InputError(
                f"{arg('subgroups')} names {name!r}, which has {n_groups:,} different values.",
                "Give a column with a few large groups, such as a site or a ward.",
            )
    return pool_rare_levels(pd.DataFrame(groups, range(len(patients))), patients)


def _as_groups(column: pd.Series, is_code: bool) -> pd.Categorical:
    if column.dtype.kind == "M":
        column = column.dt.strftime("%Y")
    if column.dtype.kind != "f":
        return pd.Categorical(column.array).remove_unused_categories()
    if is_code or column.nunique() <= _MOST_CODES:
        return pd.Categorical(column.array).rename_categories(lambda value: f"{value:.10g}")
    thirds = np.nanquantile(column, [1 / 3, 2 / 3], method="nearest")
    edges = np.unique([float(f"{edge:.4g}") for edge in thirds])  # Cut where the names say.
    shown = [f"{edge:z,.10g}".replace("-", "−") for edge in edges]
    middle = [f"over {shown[0]}, up to {shown[1]}"] if len(edges) > 1 else []
    names = [f"up to {shown[0]}", *middle, f"over {shown[-1]}"]
    return pd.cut(column.to_numpy(), [-np.inf, *edges, np.inf], labels=names)
