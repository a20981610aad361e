"""Writing output so that a reader never finds half a file, and an export is never lost."""

import os
import secrets
import shutil
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labimbalance.errors import InputError

_Version = tuple[int, int, int]
_tables_read: set[_Version | None] = set()
_kinds_written: dict[_Version | None, Hashable] = {}


def _version(path: Path) -> _Version | None:
    """One state of a file, under any of its names."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_mtime_ns


def protect(path: Path) -> None:
    """Note that a table was read from this file."""
    _tables_read.add(_version(path))


def check_not_read(target: Path, kind: Hashable = None) -> None:
    """A table that was read is replaced only if we wrote it, as this same `kind` of output.

    That lets a notebook's cell run twice.
    """
    version = _version(target)
    if version and version in _tables_read and not (kind and _kinds_written.get(version) == kind):
        raise InputError(
            f"This would overwrite '{target}', from which a table was read.",
            "Choose another name, or delete that file first.",
        )


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Fail now, rather than after a long study, if nothing can be written to `path`."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"'{target}' is a folder.", "Give the name of a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"The folder '{target.parent}' does not exist.", "Create it first.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"The folder '{target.parent}' is read-only.", "Choose another.")
    check_not_read(target, _kinds_written.get(_version(target)))
    if target.is_file() and os.access(target, os.W_OK):
        with _explaining_denial(target):  # On Windows, Excel and Word lock what they show.
            target.open("r+b").close()
    return target


@contextmanager
def _explaining_denial(target: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"'{target}' cannot be written: it is open in another program, or protected.",
            "Close it there, or choose another name or folder.",
        ) from error


def write_atomically(path: str | os.PathLike[str], content: bytes, kind: Hashable = None) -> Path:
    """Put `content` at `path` in one step. A failure leaves any earlier file untouched."""
    given = check_writable(path)
    check_not_read(given, kind)
    target = given.resolve()
    # Not tempfile: its files are private to the owner, and reports are meant to be shared.
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with _explaining_denial(given):
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    finally:
        with suppress(OSError):  # Usually it is gone.
            partial.chmod(0o600)  # Windows deletes no read-only file.
        partial.unlink(missing_ok=True)
    if kind:
        _kinds_written[_version(target)] = kind
    return given
