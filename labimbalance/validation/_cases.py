"""What a comparison with R consists of. The comparisons themselves are in `r_reference/cases`."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import pandas as pd

from labimbalance.validation._folder import REFERENCE

# Files in r_reference/cases, in the report's order. Each defines FAMILY.
# Those in native/ check the estimators that studies run.
FAMILY_NAMES = (
    "native/imputation",
    "native/mice",
    "native/smote",
    "native/downsizing",
    "native/tree",
    "native/forest",
    "native/svm",
    "native/landmark_svm",
    "native/auc",
    "native/anova",
    "random_numbers",
    "knn_imputation",
    "mice",
    "pool",
    "smote",
    "random_forest",
    "svm",
    "tune_svm",
)

N_SEEDS = 20  # On each side, for a comparison in distribution.
ANY_LABEL = "(tied)"  # R's side gives this where chance picks the label.

Outputs = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Case:
    """One call, made in R and here. R knows the table as `d`.

    With `in_distribution`, each output has a row for each of many seeds, and the means of its
    columns are compared in standard errors.
    """

    name: str
    table: pd.DataFrame | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    outcome: str = "hbsag"
    seed: int = 1
    in_distribution: bool = False


@dataclass(frozen=True)
class Recording:
    """What R gave for a case, and the code that it ran."""

    code: str
    outputs: Outputs
    package_version: str
    r_version: str


@dataclass(frozen=True, eq=False)
class Family:
    """The cases of one method.

    Attributes
    ----------
    method, function : str
        The method in plain words, and our function for it.
    package : str
        The R package that it is compared with.
    compared : str
        For the report: exactly what is compared, and what is not.
    caveat : str, optional
        For the report's summary: a few words, if a pass means less than agreement with R's package.
    tolerances : dict
        The largest difference allowed in each output. Labels must be identical.
    r_code : callable
        R code whose value is a named list of outputs.
    ours : callable
        The same outputs, from this package.
    cases : list of Case
    more_tables : callable, optional
        Tables besides `d` that R needs for a case, by name.
    own_table_cases : callable, optional
        Cases for an analyst's table, which has no missing values and a two-class column named
        "outcome".
    recordings : callable, optional
        R's outputs by case name, for a package that the recorder cannot install.
    """

    method: str
    function: str
    package: str
    compared: str
    tolerances: Mapping[str, float]
    r_code: Callable[[Case], str]
    ours: Callable[[Case], Outputs]
    cases: Sequence[Case]
    more_tables: Callable[[Case], Mapping[str, pd.DataFrame]] = lambda _: {}
    own_table_cases: Callable[[pd.DataFrame], Sequence[Case]] | None = None
    recordings: Callable[[], Mapping[str, Recording]] | None = None
    caveat: str = ""


@cache
def load_family(name: str) -> Family:
    # By path, because the folder is beside the package in a checkout and inside it when installed.
    spec = spec_from_file_location(
        f"r_reference_{Path(name).name}", REFERENCE / "cases" / f"{name}.py"
    )
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.FAMILY


@cache
def load_recordings(name: str) -> Mapping[str, Recording]:
    if own := load_family(name).recordings:
        return own()
    stored = json.loads((REFERENCE / "recorded" / f"{name}.json").read_bytes())
    return {case: Recording(**recording) for case, recording in stored.items()}


class Code(str):
    """An argument that is already R code."""


def r_arguments(arguments: Mapping[str, Any]) -> str:
    """Python arguments as R's, each after a comma."""
    return "".join(
        f", {name.replace('_', '.')} = {r_literal(value)}" for name, value in arguments.items()
    )


def r_literal(value: Any) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, Mapping):
        return f"c({', '.join(f'{json.dumps(k)} = {r_literal(v)}' for k, v in value.items())})"
    if isinstance(value, list | tuple):
        return f"c({', '.join(map(r_literal, value))})"
    return json.dumps(value)
