"""The `labimbalance` command: arguments in, library calls out."""

import gc
import io
import sys
from collections.abc import Sequence

from labimbalance.cli import _progress
from labimbalance.cli._arguments import parser
from labimbalance.cli._messages import with_flags
from labimbalance.errors import InputError

__all__ = ["main", "start"]

_BAD_INPUT = 2
_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def start() -> int:
    """`main`, as a process of its own. Searching the libraries' objects for garbage, while they
    load and again on exit, would take a fifth of a short command's time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected, Windows would write in a code page that lacks such signs as "≥".
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="replace")
    arguments = parser().parse_args(argv)
    try:
        with _progress.shown(getattr(arguments, "quiet", False)):
            return int(arguments.run(arguments))
    except (InputError, OSError) as error:
        message = with_flags(error, arguments) if isinstance(error, InputError) else error
        print(f"labimbalance: {message}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        print("labimbalance: stopped", file=sys.stderr)
        return _INTERRUPTED
