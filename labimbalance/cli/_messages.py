"""The library's errors name Python arguments. A command's user needs its flags."""

import re
from argparse import Namespace

_PHRASES = {
    "patient_id=False": "--no-patient-id",
    "check_units=False": "--no-unit-check",
    "set calibrate=False": "give --no-calibrate",
    "calibrate=False": "--no-calibrate",
    "cutoff and equivocal need calibrate=True": "--cutoff and --equivocal need calibration",
    "calibrate=True": "calibration",
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--no-dayfirst",
    "give read_table dayfirst": "give --dayfirst or --no-dayfirst",
    "header must be False, or": "--header must be",
    "missing=[...]": "--missing",
    "give cv fewer folds": "give fewer --folds",
    "Give cv stratified or larger test parts": "Use larger test parts",
    "Choose another cv": "Change --folds or --test-size",
    "cv splits by": "The study splits by",
    "cv: there is": "There is",
    "Give ByDate a test_from": "Give a --test-from",
    "BySite": "--by-site",
    "Check outcome and positive": "Check --outcome and --positive",
    "Make one with save.": "Make one with 'labimbalance study --save-model'.",
    "Open it with load_study.": "Give the file from --save-model.",
    "with pivot_results": "with pivot_results, in Python",
}
_RENAMED = {"random_state": "seed", "n_jobs": "jobs", "recipe": "final_recipe"}
# Quoted text is the user's own, and stays as it is.
_QUOTED = r"""(?<!\w)'[^']*'(?!\w)|"[^"]*\""""
_ARGUMENT = r"\b(?P<name>[a-z_]+)=(?:\[(?P<listed>[^\]]*)\]|(?P<bare>(?=[\s,.]|$)))?"
_LEADING = r"^(?P<subject>[a-z_]+)(?=: | (?:must|is|names) )|\b(?P<joined>patient_id|n_jobs)\b"
_PATTERN = re.compile("|".join([*map(re.escape, _PHRASES), _QUOTED, _ARGUMENT, _LEADING]))


def with_flags(message: str, arguments: Namespace) -> str:
    def reworded(found: re.Match[str]) -> str:
        name = found["name"] or found["subject"] or found["joined"] or ""
        name = _RENAMED.get(name, name)
        if name not in arguments:
            return _PHRASES.get(found[0], found[0])
        flag = "--" + name.replace("_", "-")
        takes_a_value = found["name"] and found["bare"] is None
        return f"{flag} {found['listed'] or ''}" if takes_a_value else flag

    return _PATTERN.sub(reworded, message)
