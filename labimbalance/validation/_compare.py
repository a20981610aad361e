"""Running a case on both sides, and measuring how far apart they are."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from labimbalance.validation._cases import ANY_LABEL, Case, Family, Recording
from labimbalance.validation._session import RSession

# With 20 seeds a side, chance passes this about once in 15,000 comparisons.
MOST_STANDARD_ERRORS = 4.5


@dataclass(frozen=True)
class Difference:
    """How far one output is from R's. For labels, the number that differ."""

    output: str
    n_values: int
    tolerance: float
    largest_difference: float
    problem: str = ""

    @property
    def passed(self) -> bool:
        return self.largest_difference <= self.tolerance


def run_in_r(family: Family, case: Case, r: RSession) -> Recording:
    code = family.r_code(case)
    tables = {} if case.table is None else {"d": case.table}
    outputs = r.run(code, **tables, **family.more_tables(case))
    return Recording(code, outputs, r.version_of(family.package) or "", r.r_version)


def compare(family: Family, case: Case, reference: Recording) -> list[Difference]:
    """Our outputs for `case` against R's. An output that either side lacks is a failure."""
    ours, differences = family.ours(case), []
    for name in {**reference.outputs, **ours}:
        tolerance = MOST_STANDARD_ERRORS if case.in_distribution else family.tolerances[name]
        expected, found = _as_array(reference.outputs.get(name)), _as_array(ours.get(name))
        if name not in ours or name not in reference.outputs:
            problem = "Only one side gave this output."
        elif expected.shape != found.shape or not expected.size:
            problem = f"R gave values of shape {expected.shape}, and we gave {found.shape}."
        else:
            measure = _standard_errors_apart if case.in_distribution else _largest_difference
            differences.append(Difference(name, found.size, tolerance, measure(expected, found)))
            continue
        differences.append(Difference(name, 0, tolerance, math.inf, problem))
    return differences


def _as_array(values: Any) -> np.ndarray:
    # R has no scalars, and calls a single column a matrix.
    return np.atleast_1d(np.squeeze(np.asarray(values)))


def _largest_difference(expected: np.ndarray, found: np.ndarray) -> float:
    is_gap = pd.isna(expected)
    if (is_gap != pd.isna(found)).any():
        return math.inf
    if expected.dtype.kind not in "fiu":
        return float(((expected != found) & (expected != ANY_LABEL))[~is_gap].sum())
    return float(np.abs(expected[~is_gap] - found[~is_gap].astype(np.float64)).max(initial=0))


def _standard_errors_apart(expected: np.ndarray, found: np.ndarray) -> float:
    gaps = np.abs(expected.mean(axis=0) - found.mean(axis=0))
    errors = np.sqrt((expected.var(axis=0, ddof=1) + found.var(axis=0, ddof=1)) / len(found))
    return float(np.max(gaps / np.maximum(errors, 1e-12)))
