"""Running R code in a live R, through rpy2 or Rscript."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from labimbalance.errors import InputError
from labimbalance.validation._cases import r_literal
from labimbalance.validation._folder import REFERENCE


class RError(RuntimeError):
    """R could not start, or could not run some code."""


def find_rscript() -> str:
    """The Rscript of `R_HOME` if that is set, and otherwise the one on the PATH."""
    home = os.environ.get("R_HOME")
    if found := shutil.which("Rscript", path=Path(home, "bin") if home else None):
        return found
    raise RError(
        f"R_HOME is '{home}', which has no bin/Rscript"
        if home
        else "Rscript is not on the PATH, and R_HOME is not set"
    )


class RSession:
    """A live R, in a child process that lasts until `close` or the end of a `with` block.

    R is found through `R_HOME` or the PATH. It runs through rpy2 where that is installed, and
    otherwise through Rscript. Tables reach it through a pipe, and are never written to disk.

    Raises
    ------
    RError
        If R cannot be started.
    """

    def __init__(self) -> None:
        self._marker = secrets.token_hex(8)  # Sets replies apart from whatever else R prints.
        through_rpy2 = [sys.executable, "-P", "-u", str(REFERENCE / "bridge.py")]
        runner = through_rpy2 if find_spec("rpy2") else [find_rscript()]
        try:
            self._process = subprocess.Popen(
                [*runner, REFERENCE / "bridge.R"],
                env=os.environ | {"LABIMBALANCE_MARKER": self._marker, "PYTHONUTF8": "1"},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise RError(f"R did not start: {error}") from None
        try:
            self.r_version: str = self.run("as.character(getRversion())")[0]
        except RError:
            self.close()
            raise

    def run(self, code: str, **tables: pd.DataFrame) -> Any:
        """The value of `code`, in which each of `tables` is a data frame.

        Vectors come back as lists, matrices as lists of rows, and named lists as dicts.
        """
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        with contextlib.suppress(OSError):  # If R has stopped, its last words say why.
            print(_request(code, tables), file=self._process.stdin, flush=True)
        said = "R stopped"
        for line in self._process.stdout:
            if line.startswith(self._marker):
                reply = json.loads(line.removeprefix(self._marker), parse_int=float)
                if "error" in reply:
                    raise RError(reply["error"][0])
                return reply["value"]
            if line.strip() not in ("", "Execution halted"):
                said = line.strip()
        raise RError(said)

    def version_of(self, package: str) -> str | None:
        """The version of an R package, or None if it is not installed."""
        name = r_literal(package)
        found = self.run(
            f"if (nzchar(system.file(package = {name}))) packageDescription({name})$Version"
        )
        return found[0] if found else None

    def close(self) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=2)  # An idle R leaves once its input ends.
        self._process.kill()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _request(code: str, tables: dict[str, pd.DataFrame]) -> str:
    """The line that bridge.R reads. Numbers go in hexadecimal, which R reads without rounding."""
    sent, lines = list[str](), list[str]()
    for name, table in tables.items():
        columns = []
        for heading, column in table.items():
            values, as_in_r = _column(heading, column, f".sent[[{len(sent) + 1}]]")
            sent.append(" ".join("NA" if x != x else x.hex() for x in values.tolist()))
            columns.append(as_in_r)
        headings = r_literal(list(map(str, table.columns)))
        lines.append(f"{name} <- list2DF(setNames(list({', '.join(columns)}), {headings}))")
    return "".join(f"{field}\t" for field in ["\n".join([*lines, code, ""]).encode().hex(), *sent])


def _column(heading: Any, column: pd.Series, numbers: str) -> tuple[np.ndarray, str]:
    """A column as numbers, and the R code that restores it from them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(map(str, column.cat.categories))
        maker = "ordered" if column.cat.ordered else "factor"
        restored = f"{maker}({numbers}, seq_len({len(levels)}), as.character({r_literal(levels)}))"
        return np.where(column.isna(), np.nan, column.cat.codes + 1.0), restored
    if column.dtype.kind not in "fiub":
        raise InputError(
            f"Column {heading!r} must be numeric or categorical to be sent to R.", column=heading
        )
    values = column.to_numpy(np.float64, na_value=np.nan)
    return values, f"as.logical({numbers})" if column.dtype.kind == "b" else numbers
