"""The monitor command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import labimbalance as li
from labimbalance.cli._flags import add_model_and_file, add_patient_id, add_report, scoring_options
from labimbalance.cli._outputs import check_outputs, named_after

_ALARM = 3  # 1 is a crash, and 2 is bad input.
_PASSED_ON = ("every", "baseline", "variation", "outcome", "patient_id")


def monitor_arguments(command: ArgumentParser) -> None:
    add_model_and_file(command)
    option = command.add_argument
    option("--date", required=True, metavar="COLUMN", help="dates, years or labels of periods")
    option("--every", choices=["day", "week", "month", "quarter", "year"], help="default: month")
    option(
        "--baseline",
        nargs="+",
        metavar="PERIOD",
        help="a period, or the first and last, as the reference (default: the training summary)",
    )
    option("--variation", type=float, metavar="SD", help="between stable periods (default: 0.04)")
    option("--any-period", action="store_true", help="exit with 3 for past alarms too")
    add_report(command, "FILE-monitoring.html")
    option("--title", help="the report's title")
    option("--table", type=Path, metavar="PATH", help="also write each period's exact figures")
    option("--alarms", type=Path, metavar="PATH", help="also write every alarm")
    option("--outcome", metavar="COLUMN", help="if its name has changed")
    add_patient_id(command)
    command.epilog = "Exit status: 0 with no current alarm, 3 with one, and 2 for bad input."


def monitor(arguments: Namespace) -> int:
    report = arguments.report or named_after(arguments.file, "monitoring.html")
    outputs = {"--report": report, "--table": arguments.table, "--alarms": arguments.alarms}
    check_outputs([arguments.file, arguments.model], outputs)
    found = li.load_model(arguments.model).monitor(
        arguments.file, date=arguments.date, **scoring_options(arguments, *_PASSED_ON)
    )
    print(f"{found}\n\nReport: {found.report(report, title=arguments.title)}")
    if arguments.table:
        print(f"Table: {li.write_table(found.table.reset_index(), arguments.table)}")
    if arguments.alarms:
        print(f"Alarms: {li.write_table(found.alarms, arguments.alarms)}")
    return _ALARM if found.in_alarm or (arguments.any_period and len(found.alarms)) else 0
