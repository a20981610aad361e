"""What each command does, and its exit status."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import labimbalance as li
from labimbalance.cli._flags import FILE_OPTIONS, given, scoring_options
from labimbalance.cli._long import study_table
from labimbalance.cli._outputs import check_outputs, named_after
from labimbalance.cli._report import report_options
from labimbalance.cli._study_options import study_options

_CELL_OPTIONS = ("schema", "censored", "missing", "undetected", "text", "dayfirst")
_FAILED = 1


def demo(arguments: Namespace) -> int:
    report = arguments.report or Path("labimbalance-demo.html")
    check_outputs([], _study_outputs(arguments, report))
    options = study_options(arguments)
    return _run(
        arguments, report, li.simulate_hepatitis(), "HBsAg", patient_id="Patient ID", **options
    )


def study(arguments: Namespace) -> int:
    report = arguments.report or named_after(arguments.file, "report.html")
    named = (arguments.outcomes, *(arguments.schema or ()), *(arguments.tests or ()))
    inputs = [arguments.file, *map(Path, filter(None, named))]
    check_outputs(inputs, _study_outputs(arguments, report))
    options = study_options(arguments)
    reading = given(arguments, *FILE_OPTIONS, *_CELL_OPTIONS)
    return _run(
        arguments,
        report,
        study_table(arguments, reading),
        arguments.outcome,
        positive=_positive(arguments),
        patient_id=arguments.patient_id,
        exclude=arguments.exclude,
        **options,
    )


def _study_outputs(arguments: Namespace, report: Path) -> dict[str, Path | None]:
    return {
        "--report": report,
        "--save-model": arguments.save_model,
        "--save-study": arguments.save_study,
    }


def _run(arguments: Namespace, report: Path, data: Any, outcome: str, **options: Any) -> int:
    asked = report_options(arguments, report) | {"n_jobs": arguments.jobs}
    results = li.run_study(data, outcome, **options)
    # Each file is written as soon as it can be, so that a later failure does not lose it.
    print(f"{results}\n")
    if arguments.save_study:
        print(f"Study: {results.save(arguments.save_study)}")
    chosen = arguments.final_recipe or results.recommended
    has_failed = str(chosen).strip().casefold() in map(str.casefold, results.failures)
    asked["model"] = None if has_failed else arguments.final_recipe
    print(f"Report: {results.report(report, **asked)}")
    if not results.completed:
        return _FAILED
    if arguments.save_model:
        model = results.final_model(chosen, n_jobs=arguments.jobs)
        saved = model.save(arguments.save_model, keep_patient_rows=arguments.keep_patient_rows)
        print(f"\n{model}\n\nModel: {saved}")
    return 0


def score(arguments: Namespace) -> int:
    output = arguments.output or named_after(arguments.file, "scores.csv")
    check_outputs([arguments.file, arguments.model], {"--output": output})
    model = li.load_model(arguments.model)
    options = scoring_options(arguments, "check_units", "reasons", "required")
    scores = model.score_table(arguments.file, **options)
    written = li.write_table(scores, output)
    counts = scores["call"].fillna("not scored").value_counts()
    calls = ", ".join(f"{count:,} {call}" for call, count in counts.items())
    if model.provenance.simulated:
        print("This model learned from simulated data: its risks say nothing about real patients.")
    for caution in scores.attrs["cautions"]:
        print(f"Caution: {caution}")
    print(f"{model.outcome}: {calls}. Rows with a note: {(scores['note'] != '').sum():,}.")
    print(f"Scores: {written}")
    return 0


def evaluate(arguments: Namespace) -> int:
    report = arguments.report or named_after(arguments.file, "evaluation.html")
    check_outputs([arguments.file, arguments.model], {"--report": report})
    options = scoring_options(
        arguments, "outcome", "patient_id", "check_units", "practice", "subgroups"
    )
    found = li.load_model(arguments.model).evaluate(arguments.file, **options)
    print(f"{found}\n\nReport: {found.report(report, title=arguments.title)}")
    return 0


def drift(arguments: Namespace) -> int:
    check_outputs([arguments.file, arguments.model], {"--output": arguments.output})
    table = li.load_model(arguments.model).drift(arguments.file, **scoring_options(arguments))
    changed = table.loc[table["drifted"], ["training", "new", "shift", "missing_change", "reason"]]
    print(f"Columns that have clearly changed since training: {len(changed)} of {len(table)}.")
    if len(changed):
        print(f"\n{changed.rename_axis(None).round(2).to_string()}")
    if arguments.output:
        print(f"\nTable: {li.write_table(table.reset_index(), arguments.output)}")
    return 0


def validate(arguments: Namespace) -> int:
    options = given(arguments, "report", "live", "outcome", "exclude")
    reading = given(arguments, *FILE_OPTIONS, *_CELL_OPTIONS)
    if arguments.data:
        check_outputs([arguments.data], {"--report": arguments.report})
        options["data"] = li.read_table(arguments.data, warn=False, **reading)
    elif reading:
        raise li.InputError("The flags for reading a file need --data, which names it.")
    validation = li.validate(**options, positive=_positive(arguments))
    print(validation)
    return 0 if validation.passed else _FAILED


def _positive(arguments: Namespace) -> Any:
    labels = arguments.positive
    return labels[0] if labels and len(labels) == 1 else labels
