"""Running every case against R, live or recorded."""

import math
import os
import platform
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from labimbalance._core.files import check_writable
from labimbalance._core.progress import log
from labimbalance._version import __version__
from labimbalance.errors import InputError, arg
from labimbalance.tables import Cohort, prepare_cohort
from labimbalance.tables.cohort.outcome import Label
from labimbalance.tables.reader import TableLike
from labimbalance.validation._cases import FAMILY_NAMES, Case, load_family, load_recordings
from labimbalance.validation._compare import Difference, compare, run_in_r
from labimbalance.validation._session import RError, RSession
from labimbalance.validation._tables import own_table
from labimbalance.validation._validation import Validation

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn")
_FEWEST_OF_A_CLASS = 10
_R_REMEDY = (
    "Install R with e1071, randomForest, mice and pROC, and put Rscript on the PATH or set R_HOME."
)


def validate(
    report: str | os.PathLike[str] | None = "labimbalance-validation.html",
    *,
    live: bool | None = None,
    data: TableLike | None = None,
    outcome: str | None = None,
    positive: Label | Sequence[Label] | None = None,
    exclude: str | Iterable[str] = (),
) -> Validation:
    """Check this installation's numbers against R's, and write a report for the quality records.

    Parameters
    ----------
    report : path or None, default "labimbalance-validation.html"
        The HTML file to write. None writes nothing.
    live : bool, optional
        By default R runs live wherever it and the package in question are installed, and its
        recorded outputs serve elsewhere. True insists on a live R; False never starts it.
    data : path, DataFrame or LabTable, optional
        Your own table, to run through both sides too. It needs a live R. The report shows none of
        its values.
    outcome, positive, exclude
        For `data`, as in `run_study`.

    Returns
    -------
    Validation
        A failed check does not raise: look at `passed`.

    Examples
    --------
    >>> validation = li.validate("validation.html", live=False)
    >>> validation.passed
    True
    """
    path = None if report is None else check_writable(report)
    cohort = _own_cohort(data, outcome, positive, exclude, path)
    if live is False and cohort is not None:
        own = arg("data", python="Your own table")
        raise InputError(f"{own} has no recorded outputs, so it needs a live R.")
    table = None if cohort is None else own_table(cohort)
    r, why_recorded = None, "a live R was not asked for"
    with ExitStack() as stack:
        if live is not False:
            try:
                r, why_recorded = stack.enter_context(RSession()), ""
            except RError as error:
                if live or table is not None:
                    raise InputError(f"This needs a live R: {error}.", _R_REMEDY) from None
                why_recorded = str(error).rstrip(".")
        sessions = {name: _session_for(name, r, bool(live), table) for name in FAMILY_NAMES}
        checks = [row for name in FAMILY_NAMES for row in _rows(name, sessions[name], table)]
    validation = Validation(
        pd.DataFrame(checks),
        why_recorded,
        "" if cohort is None or table is None else _describe(cohort, table),
        _system(),
        datetime.now().astimezone(),
        path,
    )
    if path is not None:
        validation.report(path)
    return validation


def _own_cohort(
    data: Any,
    outcome: str | None,
    positive: Label | Sequence[Label] | None,
    exclude: Any,
    report: Path | None,
) -> Cohort | None:
    if data is None and outcome is None and positive is None and not len(exclude):
        return None
    if data is None or outcome is None:
        raise InputError(
            f"{arg('data' if data is None else 'outcome')} is not given.",
            "To check your own table, give both the table and its outcome column.",
        )
    cohort = prepare_cohort(data, outcome, positive=positive, patient_id=False, exclude=exclude)
    is_file = isinstance(data, str | os.PathLike)
    if is_file and report and report.exists() and report.samefile(Path(data).expanduser()):
        raise InputError(
            f"The report would overwrite '{data}'.", f"Choose another name for {arg('report')}."
        )
    fewest = int(min(cohort.is_positive.sum(), (~cohort.is_positive).sum()))
    if fewest < _FEWEST_OF_A_CLASS:
        raise InputError(
            f"One class of {cohort.outcome!r} has {fewest} rows, and the checks need "
            f"{_FEWEST_OF_A_CLASS} of each.",
            "Use a larger table.",
            column=cohort.outcome,
        )
    return cohort


def _session_for(
    name: str, r: RSession | None, insist: bool, table: pd.DataFrame | None
) -> RSession | None:
    family = load_family(name)
    if r is None or r.version_of(family.package):
        return r
    if (insist and not family.recordings) or (table is not None and family.own_table_cases):
        raise InputError(f"This needs the R package {family.package}.", "Install it in R.")
    return None


def _rows(name: str, r: RSession | None, table: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    family, own_cases = load_family(name), list[Case]()
    log.info("Checking against R: %s", family.method)
    if table is not None and family.own_table_cases:
        own_cases = list(family.own_table_cases(table))
    for case in [*family.cases, *own_cases]:
        reference = None
        try:
            reference = run_in_r(family, case, r) if r else load_recordings(name)[case.name]
            if reference.code != family.r_code(case):
                raise RError("the recording is of another call")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # Some cases have gaps on purpose.
                differences = compare(family, case, reference)
        except Exception as error:  # The report must show a case that could not run, as failed.
            problem = f"The case did not run. {type(error).__name__}: {error}"
            differences = [Difference("All outputs", 0, 0, math.inf, problem)]
        for difference in differences:
            yield {
                "method": family.method,
                "function": family.function,
                "in_studies": name.startswith("native/"),
                "compared": family.compared,
                "caveat": family.caveat,
                "package": family.package,
                "package_version": reference and reference.package_version,
                "r_version": reference and reference.r_version,
                "source": "live" if r else "recorded",
                "case": case.name,
                "r_code": family.r_code(case),
                "own_table": case in own_cases,
                "in_distribution": case.in_distribution,
                **asdict(difference),
                "passed": difference.passed,
            }


def _describe(cohort: Cohort, table: pd.DataFrame) -> str:
    return (
        f"{cohort.source or 'A table in memory'}: {len(table):,} of its "
        f"{len(cohort.predictors):,} usable rows, {(table['outcome'] == 'yes').sum():,} of them "
        f"with {cohort.outcome} {cohort.positive_label}, and {table.shape[1] - 1} predictors."
    )


def _system() -> dict[str, str]:
    return {
        "labimbalance": __version__,
        "Python": platform.python_version(),
        "Libraries": ", ".join(f"{name} {version(name)}" for name in _LIBRARIES),
        "Platform": platform.platform(),
    }
