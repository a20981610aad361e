"""The replay command."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import labimbalance as li


def replay_arguments(command: ArgumentParser) -> None:
    command.add_argument("study", type=Path, help="from 'labimbalance study --save-study'")
    command.add_argument("folder", type=Path, help="where to write; it will hold patients' rows")


def replay(arguments: Namespace) -> int:
    study = li.load_study(arguments.study)
    folder = study.to_r(arguments.folder)
    rows = "simulated rows" if study.cohort.simulated else "patients' rows, without identifiers"
    print(f'Folder: {folder}\nIt holds {rows}.\nTo check it: Rscript "{folder / "replay.R"}"')
    return 0
