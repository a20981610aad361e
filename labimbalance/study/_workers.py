"""Spreading a study's tasks over cores, with a progress bar."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple

from joblib import Parallel, delayed, effective_n_jobs
from numba.core import event
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from labimbalance.errors import InputError

_FITTING = "Fitting"
_COMPILING = "Compiling, once per installation"


class Task(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    n_fits: int = 1


class Workers:
    def __init__(self, n_jobs: int | None, bar: tqdm) -> None:
        self.n_jobs = n_jobs
        self.bar = bar

    @property
    def count(self) -> int:
        return int(effective_n_jobs(self.n_jobs))

    def run(self, tasks: Sequence[Task], n_fits_to_follow: int = 0) -> list[Any]:
        """Each task's result, in order."""
        self.bar.total = self.bar.n + sum(task.n_fits for task in tasks) + n_fits_to_follow
        calls = [delayed(_on_one_core)(task.function, *task.arguments) for task in tasks]
        results = []
        finished = Parallel(self.n_jobs, prefer="threads", return_as="generator")(calls)
        for result, task in zip(finished, tasks, strict=True):
            results.append(result)
            self.bar.update(task.n_fits)
        return results


def check_n_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")


@contextmanager
def start_workers(n_jobs: int | None, progress: bool) -> Iterator[Workers]:
    with (
        tqdm(desc=_FITTING, unit="fit", disable=not progress) as bar,
        event.install_listener("numba:compile", _CompileNotice(bar)),
        _thread_pools().limit(limits=1, user_api="blas"),
        warnings.catch_warnings(),  # Libraries change the filters, and threads can leave them so.
    ):
        yield Workers(n_jobs, bar)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _on_one_core(function: Callable[..., Any], *arguments: Any) -> Any:
    # The study is the one level of parallelism. OpenMP keeps its limit for each thread.
    with _thread_pools().select(user_api="openmp").limit(limits=1):
        return function(*arguments)


class _CompileNotice(event.Listener):
    """Explains the pause while kernels compile."""

    def __init__(self, bar: tqdm) -> None:
        self.bar = bar
        self.depth = 0

    def on_start(self, _: event.Event) -> None:
        self.depth += 1
        if self.depth == 1:
            self.bar.set_description(_COMPILING)

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.bar.set_description(_FITTING, refresh=False)
