"""Compiling on several cores, the first time that a job needs its kernels.

numba compiles one function at a time in a process. So a kernel that is not in the cache goes to
another process, which compiles it into the cache while its caller waits. The first such kernel
also starts *rehearsals*: tiny runs of the job's steps, each on a thread. They come upon the job's
other kernels early, which keeps the processes busy, and their count shows how far it has come.

Whatever fails here, the caller finds no entry and compiles the kernel itself.
"""

import gc
import os
import pickle
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

import numba
from numba.core import event

from labimbalance._numeric.jit import Postponed

Rehearsal = Callable[[], object]
_Request = tuple[str, str, tuple[Any, ...]]  # a kernel's module, its name, its arguments' types

_MOST_PROCESSES = 4  # By then the longest kernel sets the time.
_PACKAGE = __name__.partition(".")[0] + "."
# Unlike multiprocessing, this never imports the user's script.
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_PYTHON = re.compile(r"python[\d.]*[tw]?(\.exe)?", re.IGNORECASE)
_PATIENCE = 600  # Seconds. All of a study's kernels take well under a minute.
_DONE = b"Done with that kernel.\n"
_NOTICE = "Compiling, once per installation"


@contextmanager
def compiling(
    n_cores: int, rehearsals: Sequence[Rehearsal], show: Callable[[str | None], object]
) -> Iterator[None]:
    """Share out the compiling that happens meanwhile. `show` gets a notice, and None after it."""
    # In a program that embeds Python, the executable may be that program.
    has_python = bool(_PYTHON.fullmatch(Path(sys.executable or "").name))
    n_processes = min(n_cores, _MOST_PROCESSES) if n_cores > 1 and has_python else 0
    compilers = _Compilers(n_processes, rehearsals, show)
    with event.install_listener("numba:compile", compilers):
        try:
            yield
        finally:
            compilers.close()


class _CalledOff(BaseException):
    """Ends a rehearsal, past every handler of a step's failures."""


class _Compilers(event.Listener):
    """numba tells it of each kernel that it could not load, just before it compiles one."""

    def __init__(
        self, n_processes: int, rehearsals: Sequence[Rehearsal], show: Callable[[str | None], Any]
    ) -> None:
        self.n_processes, self.rehearsals, self.show = n_processes, rehearsals, show
        self.lock, self.thread = threading.RLock(), threading.local()
        self.senders = ThreadPoolExecutor(max(n_processes, 1))  # Each has its own process.
        self.rehearsers = ThreadPoolExecutor(max(len(rehearsals), 1))
        self.processes: list[subprocess.Popen[bytes]] = []
        self.sent: dict[_Request, Future[None]] = {}
        self.n_rehearsed, self.has_begun = 0, False
        self.is_open, self.is_compiling_here = n_processes > 0, False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if not _is_kernel(dispatcher):
            return
        request = dispatcher.py_func.__module__, dispatcher.py_func.__name__, started.data["args"]
        with self.lock:
            has_cache = dispatcher.stats.cache_path is not None
            if self.is_open and has_cache and getattr(self.thread, "awaited", None) != request:
                self.thread.awaited = request
                raise Postponed(partial(self._wait, self._sent(request)))
            self.is_open = False  # What failed for this kernel would fail for the rest.
            self._call_off_rehearsal()
            if has_cache and not self.n_processes and not self.has_begun:
                self.has_begun = True
                raise Postponed(lambda: list(map(self._rehearse, self.rehearsals)))
            self.is_compiling_here = True
            self._report()

    def on_end(self, ended: event.Event) -> None:
        if _is_kernel(ended.data["dispatcher"]):
            self.is_compiling_here = False
            self._report()

    def _sent(self, request: _Request) -> Future[None]:
        if request not in self.sent:
            self.sent[request] = self.senders.submit(self._send, request)
        if not self.has_begun:
            self.has_begun = True
            for rehearsal in self.rehearsals:
                self.rehearsers.submit(self._rehearse, rehearsal)
        return self.sent[request]

    def _send(self, request: _Request) -> None:
        with suppress(OSError):
            with self.lock:
                if not self.is_open:
                    return
                if not hasattr(self.thread, "process"):
                    self.thread.process = _start_process()
                    self.processes.append(self.thread.process)
            process = self.thread.process
            process.stdin.write(pickle.dumps(request))
            process.stdin.flush()
            for line in process.stdout:  # Anything may print as Python starts.
                if line.endswith(_DONE):
                    return

    def _wait(self, sent: Future[None]) -> None:
        self._report()
        with suppress(CancelledError, TimeoutError):
            sent.result(_PATIENCE)
        self._report()
        self._call_off_rehearsal()

    def _rehearse(self, rehearsal: Rehearsal) -> None:
        self.thread.rehearses_aside = self.n_processes > 0
        with suppress(Exception, _CalledOff):  # The job itself will meet the fault, and name it.
            rehearsal()
        with self.lock:
            self.n_rehearsed += 1
            self._report()

    def _call_off_rehearsal(self) -> None:
        if not self.is_open and getattr(self.thread, "rehearses_aside", False):
            raise _CalledOff

    def _report(self) -> None:
        with self.lock:
            if self.has_begun and self.n_rehearsed < len(self.rehearsals):
                self.show(f"{_NOTICE} ({self.n_rehearsed} of {len(self.rehearsals)} steps)")
            elif self.is_compiling_here or not all(sent.done() for sent in self.sent.values()):
                self.show(_NOTICE)
            else:
                self.show(None)

    def close(self) -> None:
        with self.lock:
            self.is_open, self.show = False, lambda _: None
        for process in self.processes:
            process.kill()  # numba renames an entry into place, so none is left half written.
        self.senders.shutdown(cancel_futures=True)
        self.rehearsers.shutdown(cancel_futures=True)
        for process in self.processes:
            with suppress(OSError), process:  # Closes its pipes, and waits for it.
                pass


def _is_kernel(dispatcher: Any) -> bool:
    """Not a helper, and not another library's function."""
    return "nogil" in dispatcher.targetoptions and dispatcher.__module__.startswith(_PACKAGE)


def _start_process() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-c", _PROGRAM, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"NUMBA_CACHE_DIR": str(vars(numba.config)["CACHE_DIR"])},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def serve() -> None:
    """Compile each kernel that is asked for. The pipe closes with the asker, and that ends this."""
    gc.set_threshold(500_000)  # Collecting would take a tenth of the time.
    _defer_packages()
    while True:
        module, name, kinds = pickle.load(sys.stdin.buffer)
        getattr(import_module(module), name).cached().compile(kinds)
        sys.stdout.buffer.write(_DONE)
        sys.stdout.buffer.flush()


def _defer_packages() -> None:
    """Run each `__init__` only once a name in it is needed, since most load scikit-learn."""
    for found in iter_modules(import_module(_PACKAGE[:-1]).__path__, _PACKAGE):
        if found.ispkg and found.name not in sys.modules and (spec := find_spec(found.name)):
            package = sys.modules[found.name] = module_from_spec(spec)
            vars(package)["__getattr__"] = partial(_run_init, package)


def _run_init(package: Any, name: str) -> Any:
    del package.__getattr__
    package.__spec__.loader.exec_module(package)
    return getattr(package, name)
