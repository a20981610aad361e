"""A folder of finished fits, from which an interrupted study resumes."""

import hashlib
import os
from pathlib import Path
from typing import Any

from labimbalance._core.files import write_atomically
from labimbalance._core.progress import log
from labimbalance.errors import InputError, arg
from labimbalance.storage._archive import Writer, opened
from labimbalance.storage._studies import CODEC
from labimbalance.study.record import Failure

_FINGERPRINT = "fingerprint.txt"
_KIND = "checkpoint"


class Checkpoint:
    """Holds scores and a few summaries. It refuses a folder that another study has used."""

    def __init__(self, folder: str | os.PathLike[str], fingerprint: str) -> None:
        self.folder = Path(folder).expanduser()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{arg('checkpoint', str(self.folder))} is a file.", "Give a folder.")
        self.folder.mkdir(parents=True, exist_ok=True)
        mark = self.folder / _FINGERPRINT
        if not mark.exists() and not any(self.folder.glob(f"*.{_KIND}")):
            write_atomically(mark, fingerprint.encode())
        elif not mark.exists() or mark.read_bytes() != fingerprint.encode():
            raise InputError(
                f"The checkpoint '{self.folder}' was made with other data, settings or software "
                "versions.",
                "Give another folder, or delete this one to start again.",
            )
        else:
            log.info("Resuming from the checkpoint '%s'", self.folder)

    def _path(self, key: str) -> Path:
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.{_KIND}"

    def load(self, key: str) -> Any:
        """The result; None if it has to be worked out."""
        try:
            with opened(self._path(key), _KIND) as parts:
                return CODEC.decode(parts.document, parts)
        except InputError:  # Absent or damaged.
            return None

    def save(self, key: str, result: Any) -> None:
        # Its reason may quote a row's label, and its cause, such as a lack of memory, may pass.
        if isinstance(result, Failure):
            return
        parts = Writer()
        parts.write(self._path(key), _KIND, CODEC.encode(result, parts))
