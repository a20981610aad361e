"""The report's flags, and the command that writes it again from a saved study."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import labimbalance as li
from labimbalance.cli._flags import SEVERAL, add_report, given
from labimbalance.cli._outputs import check_outputs, named_after


def add_report_options(command: ArgumentParser, default: str) -> None:
    add_report(command, f"{default}; .docx gives a Word file")
    option = command.add_argument_group("the report").add_argument
    option("--title", help="the report's title")
    option("--detail", choices=["full", "summary"], help="summary: only the two pages to sign")
    option("--about", type=Path, metavar="FILE", help="intended use and the like, in TOML or JSON")
    option(
        "--criteria",
        **SEVERAL,
        metavar="LIMIT",
        help="acceptance criteria, such as 'sensitivity>=0.6' 'calibration_slope=0.8 to 1.2'",
    )
    option("--prevalence", **SEVERAL, type=float, metavar="SHARE", help="for PPV and NPV elsewhere")


def report_options(arguments: Namespace, path: Path) -> dict[str, Any]:
    """The arguments of `Study.report`, checked now rather than after a long study."""
    from labimbalance.report import ReportRequest

    options = given(arguments, "title", "detail", "about", "criteria", "prevalence")
    ReportRequest.read(path, **options)
    return options


def report_arguments(command: ArgumentParser) -> None:
    command.add_argument("study", type=Path, help="from 'labimbalance study --save-study'")
    add_report_options(command, "STUDY-report.html")
    option = command.add_argument
    option("--final-recipe", metavar="NAME", help="a name, best, or recommended (the default)")
    option("--jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")


def report(arguments: Namespace) -> int:
    path = arguments.report or named_after(arguments.study, "report.html")
    check_outputs([arguments.study, *filter(None, [arguments.about])], {"--report": path})
    options = report_options(arguments, path)
    study = li.load_study(arguments.study)
    written = study.report(path, model=arguments.final_recipe, n_jobs=arguments.jobs, **options)
    print(f"Report: {written}")
    return 0
