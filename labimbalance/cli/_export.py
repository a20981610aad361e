"""The export command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import labimbalance as li
from labimbalance.cli._outputs import check_outputs


def export_arguments(command: ArgumentParser) -> None:
    option = command.add_argument
    option("model", type=Path, help="from 'labimbalance study --save-model'")
    option(
        "output",
        type=Path,
        help="a .sql query, .R script, .xlsx calculator or .html build sheet",
    )
    option("--dialect", help="for .sql: sqlite (default), postgresql, sqlserver or oracle")


def export(arguments: Namespace) -> int:
    from labimbalance.export import check_file_of

    check_outputs([arguments.model], {"The export": arguments.output})
    model = li.load_model(arguments.model)
    written = model.export(arguments.output, dialect=arguments.dialect)
    if model.provenance.simulated:
        print("This model learned from simulated data: its risks say nothing about real patients.")
    print(f"Model {model.fingerprint}: {model.recipe}\nExport: {written}")
    if written.suffix.lower() == ".sql":
        print(f"Verification, to run first: {check_file_of(written)}")
    return 0
