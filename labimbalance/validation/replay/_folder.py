"""The replay's folder: what goes in it, and never replacing a file that is not ours."""

import csv
import hashlib
import os
from importlib.resources import files
from pathlib import Path
from textwrap import fill

import pandas as pd

from labimbalance._core.files import write_atomically
from labimbalance._version import __version__
from labimbalance.errors import InputError
from labimbalance.study.analysis import recipe_name
from labimbalance.study.record import StudyRecord
from labimbalance.tables import write_table
from labimbalance.validation._cases import r_literal
from labimbalance.validation.replay._refitting import refitting_tables
from labimbalance.validation.replay._results import result_tables

_SCRIPT, _README, _CHECKSUMS = "replay.R", "README.txt", "checksums.csv"


def to_r(study: StudyRecord, folder: str | os.PathLike[str]) -> Path:
    """Write the study's data and results, with a `replay.R` that checks them in R alone.

    `Rscript replay.R`, run in that folder, recomputes each recipe's figures, and fits those of
    `paper_recipes(like_r=True)` again. It exits with 1 if R disagrees. **The folder holds patients'
    rows**, without identifiers.

    Parameters
    ----------
    folder : path
        It is made if need be. No file in it is replaced, except an earlier replay's own files that
        have not been changed since.

    Returns
    -------
    pathlib.Path
        The folder.

    Examples
    --------
    >>> folder = study.to_r("for-r")
    >>> (folder / "replay.R").exists()
    True
    """
    folder = Path(folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"'{folder}' is a file.", "Give the name of a folder to write.")
    recipe_name(study, None)  # It refuses a study in which every recipe failed.
    for_refitting = refitting_tables(study)
    tables = result_tables(study) | for_refitting
    readme = _template(_README).format(
        version=__version__,
        rows="SIMULATED rows" if study.cohort.simulated else "PATIENTS' ROWS",
        refitting=_template("README-refit.txt") if for_refitting else "",
    )
    texts = {_SCRIPT: _script(study, tables), _README: readme}

    earlier = _unchanged_files(folder)
    for name in (*tables, *texts, _CHECKSUMS):
        if os.path.lexists(folder / name) and folder / name not in earlier:
            raise InputError(
                f"This would overwrite '{folder / name}', which was changed or is not a replay's.",
                "Choose another folder, or move that file.",
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path in earlier:
        path.unlink()
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())
    for name, table in tables.items():
        _write(table, folder / name)
    sums = [(name, _md5(folder / name)) for name in (*tables, *texts)]
    write_table(pd.DataFrame(sums, columns=["file", "md5"]), folder / _CHECKSUMS)
    return folder


def _script(study: StudyRecord, tables: dict[str, pd.DataFrame]) -> str:
    """It says itself what to check, so that no check goes with a lost file or row."""
    refitted = sorted(set(tables["steps.csv"]["recipe"])) if "steps.csv" in tables else []
    script = "\n".join(map(_template, ["figures.R", *["refit.R"] * bool(refitted), "verdict.R"]))
    return (
        script.replace("THE_FILES", fill(r_literal(list(tables)), 88, subsequent_indent=" " * 11))
        .replace("IS_CALIBRATED", r_literal(study.protocol.calibrated))
        .replace("THE_REFITTED", r_literal(refitted))
    )


def _template(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _unchanged_files(folder: Path) -> set[Path]:
    """What an earlier replay wrote here, so that a notebook's cell can run twice."""
    if not (listing := folder / _CHECKSUMS).is_file():
        return set()
    lines = listing.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    sums = dict(row for row in csv.reader(lines) if len(row) == 2)
    if not {_SCRIPT, _README, "predictions.csv"} <= sums.keys():
        return set()
    listed = [path for path in folder.iterdir() if path.name in sums and path.is_file()]
    return {listing, *(path for path in listed if _md5(path) == sums[path.name])}


def _write(table: pd.DataFrame, path: Path) -> None:
    """`write_table` keeps text from becoming a formula, but numbers need `_digits`."""
    if table.select_dtypes("float").empty:
        write_table(table, path)
    else:
        write_table(table[:0], path)
        table.to_csv(path, mode="a", header=False, index=False, float_format=_digits)


def _digits(number: float) -> str:
    """R can misread the last bit of a long number unless it is given all 17 digits."""
    short = f"{number:.12g}"
    is_plain = len(short.partition(".")[2]) <= 4 and "e" not in short
    return short if is_plain and float(short) == number else f"{number:.17g}"
