"""Which kind of file a report's name asks for."""

import os

from labimbalance._core.files import check_writable
from labimbalance.errors import InputError

_OTHER_FORMATS = (".doc", ".odt", ".rtf", ".pdf", ".xlsx", ".csv")


def is_word_file(path: str | os.PathLike[str]) -> bool:
    """Otherwise it is HTML. A name that promises another format is refused."""
    path = check_writable(path)
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"A report cannot be written as '{path.name}'.",
            "End its name in .html or .docx. Either can be printed to PDF.",
        )
    return path.suffix.lower() == ".docx"
