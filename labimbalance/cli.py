"""The `labimbalance` command: arguments in, library calls out."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import labimbalance as li
from labimbalance._files import check_writable

_BAD_INPUT = 2
_INTERRUPTED = 130
_READING_OPTIONS = ("schema", "sheet", "censored", "decimal", "dayfirst", "separator", "encoding")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A redirected console may lack some letters.
    try:
        return int(arguments.run(arguments))
    except (li.InputError, OSError) as error:
        print(f"labimbalance: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("labimbalance: stopped", file=sys.stderr)
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="labimbalance", description=li.__doc__)
    parser.add_argument("--version", action="version", version=f"labimbalance {li.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    demo = commands.add_parser("demo", help="run a study on a simulated hepatitis table")
    _add_study_options(demo, "labimbalance-demo.html")
    demo.set_defaults(run=_demo)

    study = commands.add_parser("study", help="run a study on your table, and write its report")
    study.add_argument("file", type=Path, help="CSV, TSV, xlsx, xls, ods or Parquet")
    study.add_argument("--outcome", required=True, metavar="COLUMN", help="the column to predict")
    study.add_argument(
        "--positive",
        nargs="+",
        action="extend",
        metavar="LABEL",
        help="the positive labels, or a cut-off such as '>=1.6'; not needed for Positive/Negative",
    )
    patients = study.add_mutually_exclusive_group()
    patients.add_argument("--patient-id", metavar="COLUMN", help="keeps each patient on one side")
    patients.add_argument(
        "--no-patient-id",
        dest="patient_id",
        action="store_const",
        const=False,
        help="every row is a different patient, whatever the columns suggest",
    )
    study.add_argument(
        "--exclude",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns that must not be predictors",
    )
    _add_study_options(study, "FILE-report.html, in the current folder")
    _add_reading_options(study)
    study.set_defaults(run=_study)
    return parser


def _add_study_options(command: argparse.ArgumentParser, default_report: str) -> None:
    option = command.add_argument
    option(
        "-o", "--report", "--output", type=Path, metavar="PATH", help=f"default: {default_report}"
    )
    option("--title", help="the report's title")
    option("--folds", type=int, metavar="N", help="stratified folds (default: 5)")
    option("--repeats", type=int, metavar="N", help="repeats of the folds or split (default: 2)")
    option("--test-size", type=float, metavar="SHARE", help="random splits, such as 0.3, not folds")
    option("--no-calibrate", action="store_true", help="the papers' protocol: no inner folds")
    option("--seed", type=int, default=0, help="default: 0")
    option("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
    option("--quiet", action="store_true", help="no progress bar")


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    option = command.add_argument_group("reading the file; seldom needed").add_argument
    option("--schema", nargs="+", metavar="NAME", help="built-in panels, or schema files")
    option("--sheet", help="the workbook's sheet")
    option("--censored", metavar="RULE", help="what a result such as <5 becomes (default: limit)")
    option("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, . or ,")
    option("--dayfirst", action=argparse.BooleanOptionalAction, help="01/02 is 1 February")
    option("--separator", help="the character between cells")
    option("--encoding", help="such as cp1252")


def _demo(arguments: argparse.Namespace) -> int:
    report = check_writable(arguments.report or "labimbalance-demo.html")
    return _run(arguments, report, li.simulate_hepatitis(), "HBsAg", patient_id="Patient ID")


def _study(arguments: argparse.Namespace) -> int:
    stem = Path(arguments.file.name.removesuffix(".gz")).stem
    report = check_writable(arguments.report or f"{stem}-report.html")
    if report.exists() and arguments.file.exists() and report.samefile(arguments.file):
        raise li.InputError(
            f"The report would overwrite '{arguments.file}'. Choose another --report."
        )
    given = {name: getattr(arguments, name) for name in _READING_OPTIONS}
    options = {name: value for name, value in given.items() if value is not None}
    positive = arguments.positive
    return _run(
        arguments,
        report,
        li.read_table(arguments.file, warn=False, **options),
        arguments.outcome,
        positive=positive[0] if positive and len(positive) == 1 else positive,
        patient_id=arguments.patient_id,
        exclude=arguments.exclude,
    )


def _run(
    arguments: argparse.Namespace, report: Path, data: Any, outcome: str, **columns: Any
) -> int:
    from labimbalance.study import stratified_splitter

    study = li.run_study(
        data,
        outcome,
        **columns,
        cv=stratified_splitter(arguments.folds, arguments.repeats, arguments.test_size),
        calibrate=not arguments.no_calibrate,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        progress=not arguments.quiet,
    )
    study.report(report, title=arguments.title)
    print(f"{study}\n\nReport: {report}")
    return 0 if study.completed else 1
