"""Frictionless Table Schemas, with `lab:` properties for aliases, LOINC codes and units."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from labimbalance._core.arrow import takes_arrow
from labimbalance._core.files import write_atomically
from labimbalance.errors import InputError, arg, did_you_mean, must_be
from labimbalance.tables.cells.headings import name_words
from labimbalance.tables.cells.units import split_unit
from labimbalance.tables.rules.field import Field, listed_values, read_field

PROFILE = "https://datapackage.org/profiles/2.0/tableschema.json"
_SPECIMEN_WORDS = {"serum", "plasma", "level"}


class Schema:
    """A checked Table Schema. Make one with `load_schema` or `draft_schema`.

    Attributes
    ----------
    descriptor : dict
        The schema as it is saved.

    Examples
    --------
    >>> schema = li.tables.load_schema("liver")
    >>> [field["name"] for field in schema.descriptor["fields"]][:4]
    ['alt', 'ast', 'alp', 'ggt']
    """

    def __init__(
        self, descriptor: Mapping[str, Any], origin: str = "The schema", with_notation: bool = True
    ) -> None:
        described = descriptor.get("fields") if isinstance(descriptor, Mapping) else None
        if not isinstance(described, list) or not described:
            raise InputError(f"{origin} needs a list of 'fields', each with a 'name'.")
        self.descriptor = dict(descriptor)
        #: False in a file from 0.2.0, whose model learned its cells without those properties.
        self.with_notation = with_notation
        missing = descriptor.get("missingValues", [])
        self.fields = [read_field(entry, missing, origin, with_notation) for entry in described]
        self.missing = listed_values(missing)
        self._by_alias: dict[str, list[Field]] = {}
        for found in self.fields:
            for key in {_key(alias) for alias in (found.name, *found.aliases)}:
                self._by_alias.setdefault(key, []).append(found)

    def match(self, name: str, unit: str | None = None) -> list[Field]:
        """Internal: the fields that a column may be. "Neutrophils" may be a count or a share."""
        stem, in_name = split_unit(name)
        found = self._by_alias.get(_key(name)) or self._by_alias.get(_key(stem), [])
        if not found and (glossed := re.fullmatch(r"(.+?) ?\((.+)\)", stem)):
            # "Alanine aminotransferase (ALT)" is ALT, but "Glucose (urine)" is not glucose.
            outer, inner = (self._by_alias.get(_key(part), []) for part in glossed.groups())
            found = [candidate for candidate in outer if candidate in inner]
        found = [candidate for candidate in found if candidate.name == name][:1] or found
        if stated := unit or in_name:
            return [candidate for candidate in found if candidate.factor(stated)] or found
        return found

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the schema as JSON, to edit and then give to `read_table` as `schema`.

        Parameters
        ----------
        path : path
            The file to write.

        Returns
        -------
        pathlib.Path
            The file that was written.

        Examples
        --------
        >>> schema.save("our-liver-panel.json").name
        'our-liver-panel.json'
        """
        text = json.dumps(self.descriptor, indent=2, ensure_ascii=False)
        return write_atomically(path, f"{text}\n".encode())

    def __repr__(self) -> str:
        return f"Schema({', '.join(found.name for found in self.fields)})"


SchemaLike: TypeAlias = Schema | Mapping[str, Any] | str | os.PathLike[str] | Iterable[Any]


def schema_names() -> list[str]:
    """The names of the built-in panels of analytes.

    Returns
    -------
    list of str
        Any of them can be given to `read_table` as `schema`, and "routine" stands for them all.

    Examples
    --------
    >>> li.tables.schema_names()
    ['blood_count', 'covid', 'hepatitis', 'inflammation', 'liver', 'renal']
    """
    return sorted(path.stem for path in _folder().glob("*.json"))


def load_schema(schema: SchemaLike) -> Schema:
    """Load and check a schema.

    Parameters
    ----------
    schema : str, path, dict, Schema, or a list of these
        A built-in panel (see `schema_names`), ``"routine"`` for all of them, or a Frictionless
        Table Schema. In a list, the first to define a field's name wins.

    Returns
    -------
    Schema
        The analytes' names, units and limits, for `read_table`.

    Examples
    --------
    >>> import pandas as pd
    >>> schema = li.tables.load_schema(["liver", "renal"])
    >>> results = pd.DataFrame({"Creatinine (mg/dL)": [0.9, 1.2]})
    >>> li.read_table(results, schema=schema).data.round()
       Creatinine (umol/L)
    0                 80.0
    1                106.0
    """
    if isinstance(schema, Schema):
        return schema
    if isinstance(schema, Mapping):
        return Schema(schema)
    if isinstance(schema, str) and schema.strip().lower() in (*schema_names(), "routine"):
        return built_in(schema.strip().lower())
    if isinstance(schema, str | os.PathLike):
        return _from_file(Path(schema).expanduser())
    if not isinstance(schema, Iterable):
        raise must_be("schema", "a panel's name, a path or a dict", schema)
    fields: dict[str, Any] = {}
    missing: list[str] = []
    for part in map(load_schema, schema):
        missing += [value for value in part.missing if value not in missing]
        for entry in part.descriptor["fields"]:
            fields.setdefault(entry["name"], entry)
    joined = {"$schema": PROFILE, "fieldsMatch": "partial", "missingValues": ["", *missing]}
    return Schema({**joined, "fields": list(fields.values())})


@cache
def built_in(name: str = "routine") -> Schema:
    if name == "routine":
        return load_schema(schema_names())
    return _from_file(_folder() / f"{name}.json")


@takes_arrow
def find_analytes(names: Iterable[object]) -> dict[str, str]:
    """Which of the built-in panels' analytes are among some column names.

    Parameters
    ----------
    names : list of str
        The headings of a table, or the table itself.

    Returns
    -------
    dict
        For each analyte that is recognised, the first column that holds it.

    Examples
    --------
    >>> li.tables.find_analytes(["SGPT", "PLT", "Ward"])
    {'alt': 'SGPT', 'platelets': 'PLT'}
    """
    found: dict[str, str] = {}
    for name in names:
        if isinstance(name, str) and (fields := built_in().match(name)):
            found.setdefault(fields[0].name, name)
    return found


def _folder() -> Path:
    """Inside the package once installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[2]
    installed = package / "data_schemas"
    return installed if installed.is_dir() else package.parent / "data_schemas"


def _from_file(path: Path) -> Schema:
    try:
        descriptor = json.loads(path.read_bytes())
    except OSError:
        names = [*schema_names(), "routine"]
        raise InputError(
            f"{arg('schema', str(path))} is neither a file that can be read nor a built-in panel "
            f"({', '.join(names)}).",
            did_you_mean(path.name, names),
        ) from None
    except ValueError as error:
        raise InputError(f"The schema '{path.name}' is not valid JSON: {error}.") from None
    return Schema(descriptor, f"The schema '{path.name}'")


def _key(name: str) -> str:
    words = name_words(name)
    return "".join(word for word in words if word not in _SPECIMEN_WORDS) or "".join(words) or name
