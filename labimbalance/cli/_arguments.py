"""Every command's arguments. Nothing heavy is imported here, so that --help is instant."""

import argparse
from pathlib import Path

import labimbalance as li
from labimbalance.cli import _commands as commands
from labimbalance.cli._explain import explain, explain_arguments
from labimbalance.cli._export import export, export_arguments
from labimbalance.cli._flags import (
    FORMATS,
    SEVERAL,
    add_file_options,
    add_formulas,
    add_model_and_file,
    add_outcome_and_patient,
    add_output,
    add_patient_id,
    add_report,
    add_required,
    add_unit_check,
)
from labimbalance.cli._long import add_pivot_options
from labimbalance.cli._monitor import monitor, monitor_arguments
from labimbalance.cli._replay import replay, replay_arguments
from labimbalance.cli._report import add_report_options, report, report_arguments
from labimbalance.cli._updates import cutoff, cutoff_arguments, recalibrate, recalibrate_arguments


def parser() -> argparse.ArgumentParser:
    summary = (li.__doc__ or "").partition("\n")[0]
    main = argparse.ArgumentParser(prog="labimbalance", description=summary)
    main.add_argument("--version", action="version", version=f"labimbalance {li.__version__}")
    subcommands = main.add_subparsers(required=True, metavar="COMMAND")
    for run, add_arguments, purpose in (
        (commands.demo, _demo, "run a study on a simulated hepatitis table"),
        (commands.study, _study, "run a study on your table, and write its report"),
        (report, report_arguments, "write the report of a saved study, as HTML or for Word"),
        (commands.score, _score, "give each row of a table a risk and a call, by a saved model"),
        (explain, explain_arguments, "show what each result adds to a saved model's risks"),
        (commands.evaluate, _evaluate, "test a saved model on a new table with known outcomes"),
        (recalibrate, recalibrate_arguments, "fit a saved model's risks to new patients"),
        (cutoff, cutoff_arguments, "give a saved model another cut-off"),
        (commands.drift, _drift, "compare a table's results with a saved model's training rows"),
        (monitor, monitor_arguments, "chart a saved model by period, and exit with 3 on an alarm"),
        (export, export_arguments, "write a saved model as SQL, R, a calculator or a build sheet"),
        (replay, replay_arguments, "write a saved study as a folder that R checks by itself"),
        (commands.validate, _validate, "check this installation's numbers against R's"),
    ):
        command = subcommands.add_parser(run.__name__, help=purpose, description=purpose)
        add_arguments(command)
        command.set_defaults(run=run)
    return main


def _demo(command: argparse.ArgumentParser) -> None:
    _add_study_options(command, "labimbalance-demo.html")


def _study(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, help=FORMATS)
    _add_outcome(command, required=True)
    add_patient_id(command)
    _add_study_options(command, "FILE-report.html, in the current folder")
    _add_reading_options(command)


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    option = add_file_options(command).add_argument
    option("--schema", **SEVERAL, metavar="NAME", help="built-in panels, or schema files")
    option("--censored", metavar="RULE", help="what <5 becomes: limit (default), half or sqrt2")
    option("--missing", **SEVERAL, metavar="CELL", help="more cells that mean no result")
    option(
        "--undetected", **SEVERAL, metavar="CELL", help="cells that mean not detected, as ND may"
    )
    option("--text", **SEVERAL, metavar="COLUMN", help="columns to keep as text")
    option("--dayfirst", action=argparse.BooleanOptionalAction, help="01/02 is 1 February")
    add_pivot_options(command)


def _score(command: argparse.ArgumentParser) -> None:
    add_model_and_file(command)
    add_output(command, "a .csv, .tsv or .xlsx file (default: FILE-scores.csv)")
    add_required(command.add_argument)
    purpose = "add each row's N largest reasons in words (3 if N is left out)"
    command.add_argument("--reasons", type=int, nargs="?", const=3, metavar="N", help=purpose)
    add_unit_check(command)


def _evaluate(command: argparse.ArgumentParser) -> None:
    add_model_and_file(command)
    add_report(command, "FILE-evaluation.html")
    command.add_argument("--title", help="the report's title")
    add_outcome_and_patient(command)
    add_formulas(command, "--practice", "--subgroups")
    add_unit_check(command)


def _drift(command: argparse.ArgumentParser) -> None:
    add_model_and_file(command)
    add_output(command, "also write every figure to a .csv, .tsv or .xlsx file")


def _validate(command: argparse.ArgumentParser) -> None:
    add_report(command, "labimbalance-validation.html")
    command.add_argument(
        "--live",
        action=argparse.BooleanOptionalAction,
        help="insist on a live R, or use only its recorded outputs (default: live if installed)",
    )
    command.add_argument("--data", type=Path, metavar="FILE", help="also check your own table")
    _add_outcome(command, required=False)
    _add_reading_options(command)


def _add_outcome(command: argparse.ArgumentParser, required: bool) -> None:
    option = command.add_argument
    option("--outcome", required=required, metavar="COLUMN", help="the column to predict")
    option(
        "--positive",
        **SEVERAL,
        metavar="LABEL",
        help="the positive labels, or a cut-off such as '>=1.6'; not needed for Positive/Negative",
    )
    option("--exclude", **SEVERAL, default=[], metavar="COLUMN", help="not to be predictors")


def _add_study_options(command: argparse.ArgumentParser, default_report: str) -> None:
    add_report_options(command, default_report)
    option = command.add_argument
    option("--save-model", type=Path, metavar="PATH", help="fit a final model, and save it")
    option(
        "--final-recipe",
        metavar="NAME",
        help="the model to report and save: a name, best, or recommended (the default)",
    )
    option(
        "--keep-patient-rows",
        action="store_true",
        help="let the saved model hold training rows, as KNN imputation and an exact SVM must",
    )
    option("--save-study", type=Path, metavar="PATH", help="it holds de-identified rows")
    option("--seed", type=int, default=0, help="default: 0")
    option("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
    option("--quiet", action="store_true", help="show no progress")

    option = command.add_argument_group("what is tried").add_argument
    option("--recipes", choices=["default", "paper", "paper-like-r", "strong"], default="default")
    option("--exact", action="store_true", help="take no short cuts, however large the table")
    option("--checkpoint", metavar="FOLDER", help="keep finished fits, to resume if interrupted")
    option("--impute", choices=["median", "mean", "knn", "mice"], help="default: median")
    option("--no-calibrate", action="store_true", help="the papers' protocol: no inner folds")
    option(
        "--cutoff",
        default="youden",
        metavar="RULE",
        help="youden (default), sensitivity=0.9, specificity=0.95, budget=0.1, cost=20, risk=0.05",
    )
    option("--equivocal", metavar="RULE", help="a second rule, for a lower cut-off")
    add_required(option)
    option(
        "--imprecision",
        **SEVERAL,
        type=_imprecision,
        metavar="CV",
        help="the assays' CV: 0.05 (default) or 5%% for all, or COLUMN=CV for each; 0 for none",
    )

    add_formulas(command, "--practice", "--derived", "--subgroups")

    option = command.add_argument_group("splits").add_argument
    option("--folds", type=int, metavar="N", help="stratified folds (default: 5)")
    option("--repeats", type=int, metavar="N", help="repeats of the folds or split (usually 2)")
    option("--test-size", type=float, metavar="SHARE", help="random splits, such as 0.3, not folds")
    option("--by-date", metavar="COLUMN", help="train on earlier rows, and test on later ones")
    option("--test-from", metavar="DATE", help="such as 2024-07-01 (default: the latest quarter)")
    option("--by-site", metavar="COLUMN", help="test on each site in turn")


def _imprecision(text: str) -> tuple[str, float]:
    column, _, share = text.rpartition("=")
    try:
        return column, float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write {text!r} like 0.05, 5% or ALT=5%") from None
