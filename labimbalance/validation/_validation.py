"""The results of a validation, and its report."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from labimbalance._core.files import write_atomically
from labimbalance._display.pages import render
from labimbalance.validation._cases import N_SEEDS
from labimbalance.validation._compare import MOST_STANDARD_ERRORS


@dataclass(frozen=True, eq=False)
class Validation:
    """What `validate` found. Print it to read the verdict on each method.

    Attributes
    ----------
    checks : DataFrame
        A row for each output of each case: `method`, `function`, `in_studies` (False for the
        functions of `li.r`), `compared` and `caveat` (in words), `package`, `package_version`,
        `r_version`, `source` ("live" or "recorded"), `case`, `r_code`, `own_table`,
        `in_distribution`, `output`, `n_values`, `tolerance`, `largest_difference`, `passed` and
        `problem`.
    why_recorded : str
        Why R did not run live. Empty if it did.
    own_table : str
        The analyst's table in a sentence. Empty if none was given.
    system : dict
        The versions and the platform that were validated.
    time : datetime
        When the checks were run.
    path : Path or None
        The report that `validate` wrote.

    Examples
    --------
    >>> validation = li.validate(report=None, live=False)
    >>> validation.verdict
    'Passed: all ... checks agree with R.'
    """

    checks: pd.DataFrame
    why_recorded: str
    own_table: str
    system: dict[str, str]
    time: datetime
    path: Path | None

    @property
    def passed(self) -> bool:
        """Whether every check passed."""
        return bool(self.checks["passed"].all())

    def __bool__(self) -> bool:
        return self.passed

    @property
    def verdict(self) -> str:
        """The outcome of all the checks, in a sentence."""
        n_checks, n_failed = len(self.checks), int((~self.checks["passed"]).sum())
        if n_failed:
            return f"Failed: {n_failed} of {n_checks} checks did not agree with R."
        return f"Passed: all {n_checks} checks agree with R."

    def summary(self) -> pd.DataFrame:
        """The checks, counted for each method.

        Returns
        -------
        DataFrame
            For each method: the R `package` and `version` that it was compared with, the number of
            `checks`, and how many `passed`.

        Examples
        --------
        >>> methods = validation.summary()
        >>> methods["passed"].equals(methods["checks"])
        True
        """
        return self.checks.groupby("method", sort=False).agg(
            function=("function", "first"),
            in_studies=("in_studies", "first"),
            package=("package", "first"),
            version=("package_version", "first"),
            r_version=("r_version", "first"),
            source=("source", "first"),
            cases=("case", "nunique"),
            checks=("passed", "size"),
            passed=("passed", "sum"),
        )

    def report(self, path: str | os.PathLike[str]) -> Path:
        """Write the report, as one self-contained HTML page.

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
        >>> validation.report("validation.html").name
        'validation.html'
        """
        page = render(
            "labimbalance.validation",
            "validation.html",
            title="Validation of labimbalance against R",
            validation=self,
            n_seeds=N_SEEDS,
            most_standard_errors=MOST_STANDARD_ERRORS,
        )
        return write_atomically(path, page.encode())

    def __repr__(self) -> str:
        summary = (
            self.summary().drop(columns=["function", "in_studies", "r_version"]).rename_axis(None)
        )
        lines = [self.verdict, "", summary.to_string(), ""]
        for check in self.checks[~self.checks["passed"]].itertuples():
            gap = f"differs by {check.largest_difference:.3g}, above {check.tolerance:g}"
            lines.append(
                f"FAILED {check.method}; {check.case}; {check.output}: {check.problem or gap}"
            )
        if self.why_recorded:
            lines.append(f"R's recorded outputs were used: {self.why_recorded}.")
        if self.path:
            lines.append(f"Report: {self.path}")
        return "\n".join(lines).rstrip()
