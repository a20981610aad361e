"""The explain command."""

import io
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import labimbalance as li
from labimbalance._core.files import write_atomically
from labimbalance.cli._flags import (
    add_model_and_file,
    add_output,
    add_unit_check,
    given,
    scoring_options,
)
from labimbalance.cli._outputs import check_outputs, named_after

_PICTURES = (".png", ".svg", ".pdf")
_TABLES = (".csv", ".tsv", ".xlsx")


def explain_arguments(command: ArgumentParser) -> None:
    add_model_and_file(command)
    add_output(
        command,
        "a .csv, .tsv or .xlsx table of every row (default: FILE-explanations.csv); or one row's "
        "picture, as .png, .svg or .pdf (default: FILE-explanation.png)",
    )
    option = command.add_argument
    option("--patient", metavar="ID", help="draw the row that has this id")
    option("--row", type=int, metavar="N", help="draw the row that has this source_row")
    option("--label", metavar="CLASS", help="whose risk to explain (default: as scored)")
    option("--tolerance", type=float, metavar="SE", help="of sampled log-odds (default: 0.02)")
    add_unit_check(command)


def explain(arguments: Namespace) -> int:
    chosen = given(arguments, "patient", "row")
    ending = "explanation.png" if chosen else "explanations.csv"
    output = arguments.output or named_after(arguments.file, ending)
    suffix, allowed = output.suffix.lower(), _PICTURES if chosen else _TABLES + _PICTURES
    if suffix not in allowed:
        raise li.InputError(f"'{output.name}' must end in one of {', '.join(allowed)}.")
    check_outputs([arguments.file, arguments.model], {"--output": output})
    model = li.load_model(arguments.model)
    reading = scoring_options(arguments, "check_units")
    options = given(arguments, "label", "tolerance")
    if model.provenance.simulated:
        print("This model learned from simulated data: its risks say nothing about real patients.")
    if suffix in _TABLES:
        _write_table(model, arguments.file, output, reading, options)
        return 0
    picture = io.BytesIO()
    figure = model.plot_explanation(arguments.file, **chosen, **options, **reading)
    figure.savefig(picture, format=suffix[1:], dpi=150)
    print(f"Picture: {write_atomically(output, picture.getvalue())}")
    return 0


def _write_table(
    model: Any, file: Path, output: Path, reading: dict[str, Any], options: dict[str, Any]
) -> None:
    """The scores, and then the contributions."""
    import pandas as pd

    scores, found = model.score_table(file, **reading), model.explain(file, **options, **reading)
    apart = found.rename(columns={name: f"{name} (2)" for name in scores})
    written = li.write_table(pd.concat([scores, apart], axis=1), output)
    for caution in found.attrs["cautions"]:
        print(f"Caution: {caution}")
    error = found.attrs["standard_error"]
    precision = f"The largest standard error is {error:.2g}" if error else "They are exact"
    print(
        f"Rows explained: {found['baseline'].count():,} of {len(found):,}. Contributions are in "
        f"log-odds. {precision}.\nExplanations: {written}"
    )
