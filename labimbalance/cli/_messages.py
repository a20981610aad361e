"""The library's errors name Python arguments. A command's user needs its flags."""

import ast
import shlex
from argparse import Namespace

from labimbalance.errors import InputError

_SWITCHES = {
    "patient_id=False": "--no-patient-id",
    "check_units=False": "--no-unit-check",
    "keep_patient_rows=True": "--keep-patient-rows",
    "calibrate=False": "--no-calibrate",
    "calibrate=True": "calibration",
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--no-dayfirst",
    "header=False": "--no-header",
    "outcome_time=False": "--no-outcome-time",
    "reported=False": "--no-reported",
    "specimen=False": "--no-specimen",
    "horizon=False": "--no-horizon",
    "each_specimen=True": "--each-specimen",
    "file_order=True": "--file-order",
}
_RENAMED = {
    "random_state": "seed",
    "n_jobs": "jobs",
    "recipe": "final_recipe",
    "outcome_test": "outcome",
}


def with_flags(error: InputError, arguments: Namespace) -> str:
    def as_flag(name: str, in_python: str) -> str:
        if name == "cv":
            ways = ("by_date", "by_site", "test_size")
            name = next((way for way in ways if getattr(arguments, way, None)), "folds")
        name = _RENAMED.get(name, name)
        if in_python in _SWITCHES or name not in arguments:
            return _SWITCHES.get(in_python, in_python)
        value = in_python.partition("=")[2].strip("[.]")
        if value.startswith("{"):
            value = shlex.join(f"{key}={each}" for key, each in ast.literal_eval(value).items())
        elif value.startswith("("):
            value = ",".join(str(each or "") for each in ast.literal_eval(value))
        elif name.endswith(("time", "near", "reported")):
            value = value.replace("', '", "' '")
        return f"--{name.replace('_', '-')} {value}".rstrip()

    return error.worded(as_flag)
