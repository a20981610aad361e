"""The commands that make a new model from a saved one."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import labimbalance as li
from labimbalance.cli._flags import (
    add_model_and_file,
    add_outcome_and_patient,
    add_unit_check,
    scoring_options,
)
from labimbalance.cli._outputs import check_outputs

_RULES = "youden, sensitivity=0.9, specificity=0.95, budget=0.1, cost=20 or risk=0.05"
_SHARED = ("equivocal", "outcome", "patient_id", "check_units")


def recalibrate_arguments(command: ArgumentParser) -> None:
    add_model_and_file(command)
    option = command.add_argument
    option(
        "--method",
        choices=["auto", "intercept", "slope"],
        help="refit the intercept, or the slope as well (default: as the data allow)",
    )
    option("--cutoff", metavar="RULE", help=f"{_RULES} (default: the model's own rule)")
    _add_shared(command)


def cutoff_arguments(command: ArgumentParser) -> None:
    add_model_and_file(command, needs_file=False)
    command.add_argument("--rule", required=True, help=_RULES)
    _add_shared(command)


def _add_shared(command: ArgumentParser) -> None:
    option = command.add_argument
    option("-o", "--output", type=Path, required=True, metavar="PATH", help="for the new model")
    option("--equivocal", metavar="RULE", help="a second rule, for a lower cut-off")
    option("--keep-patient-rows", action="store_true", help="if the model was saved with them")
    add_outcome_and_patient(command)
    add_unit_check(command)


def recalibrate(arguments: Namespace) -> int:
    options = scoring_options(arguments, "method", "cutoff", *_SHARED)
    return _save(_model(arguments).recalibrate(arguments.file, **options), arguments)


def cutoff(arguments: Namespace) -> int:
    options = scoring_options(arguments, *_SHARED)
    return _save(
        _model(arguments).with_cutoff(arguments.rule, arguments.file, **options), arguments
    )


def _model(arguments: Namespace) -> "li.FinalModel":
    check_outputs(
        [*filter(None, [arguments.model, arguments.file])], {"--output": arguments.output}
    )
    return li.load_model(arguments.model)


def _save(model: "li.FinalModel", arguments: Namespace) -> int:
    saved = model.save(arguments.output, keep_patient_rows=arguments.keep_patient_rows)
    print(f"{model}\n\nModel {model.fingerprint}: {saved}")
    return 0
