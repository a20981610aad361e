"""Naming and checking the files that a command writes."""

from pathlib import Path

import labimbalance as li
from labimbalance._core.files import check_writable


def named_after(file: Path, ending: str) -> Path:
    return Path(f"{Path(file.name.removesuffix('.gz')).stem}-{ending}")


def check_outputs(inputs: list[Path], outputs: dict[str, Path | None]) -> None:
    """Before any work: each output can be written, and is neither an input nor another output."""
    taken = [path.expanduser() for path in inputs]
    for flag, given in outputs.items():
        if given is None:
            continue
        path = check_writable(given)
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise li.InputError(f"{flag} would overwrite '{other}'. Choose another name.")
        taken.append(path)
