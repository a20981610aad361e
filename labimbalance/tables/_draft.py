"""A first schema for a laboratory's own export."""

from typing import Any, Unpack

from labimbalance.tables.cohort.screening import reason_to_leave_out
from labimbalance.tables.reader import ReadingOptions, TableLike, read_table
from labimbalance.tables.rules.column import Column
from labimbalance.tables.rules.schema import PROFILE, Schema, built_in


def draft_schema(source: TableLike, **options: Unpack[ReadingOptions]) -> Schema:
    """Draft a schema from a table, to save, edit and reuse.

    A recognised analyte whose unit is stated gets its aliases, LOINC code, conversions and limits,
    all in the table's own unit. No limit is taken from the data, and no identifier is copied.

    Parameters
    ----------
    source : path, DataFrame or LabTable
        The table to describe.
    **options
        Passed to `read_table`.

    Returns
    -------
    Schema
        Save it, edit the file, and give that to `read_table` as `schema`.

    Examples
    --------
    >>> schema = li.draft_schema(li.simulate_hepatitis(200, 20))
    >>> [field["name"] for field in schema.descriptor["fields"]][:4]
    ['Patient ID', 'Age (years)', 'Sex', 'ALT (U/L)']
    """
    table = read_table(source, **options)
    fields = [
        _describe(column, reason_to_leave_out(column, table.settings) is None)
        for column in table.current_columns().values()
    ]
    return Schema({"$schema": PROFILE, "fieldsMatch": "partial", "fields": fields})


def _describe(column: Column, is_predictor: bool) -> dict[str, Any]:
    entry: dict[str, Any] = {"name": column.name, "type": "string"}
    if column.kind == "date":
        entry["type"] = "datetime" if column.values.dtype.kind == "M" else "any"
    elif column.kind == "category" and is_predictor:
        entry["categories"] = list(column.values.cat.categories)
        entry["categoriesOrdered"] = bool(column.values.cat.ordered)
    elif column.kind in ("number", "unclear") and is_predictor:
        entry["type"] = "number" if column.values.count() else "any"
        entry |= _describe_analyte(column)
    return entry


def _describe_analyte(column: Column) -> dict[str, Any]:
    entry: dict[str, Any] = {"lab:unit": column.unit} if column.unit else {}
    matched = built_in().match(column.name, column.unit)
    if len(matched) != 1:
        return entry
    known = matched[0]
    factor = known.factor(column.unit) if column.unit else None
    if factor or not (column.unit and known.unit):  # "Albumin (mg/L)" is not the serum's.
        entry["lab:aliases"] = [known.name, *known.aliases]
    if factor is None:
        return entry
    original = built_in().descriptor["fields"][built_in().fields.index(known)]
    factors = {known.unit: 1, **original["lab:conversions"]}
    entry["lab:conversions"] = {
        unit: _rounded(other / factor) for unit, other in factors.items() if other != factor
    } | {unit: 1 for unit, other in factors.items() if other == factor and unit != column.unit}
    if known.suits_loinc(str(column.unit)):
        entry["lab:loinc"] = known.loinc
    if limits := original.get("constraints"):
        entry["constraints"] = {end: _rounded(limit / factor) for end, limit in limits.items()}
    return entry


def _rounded(number: float) -> float:
    return float(f"{number:.6g}")
