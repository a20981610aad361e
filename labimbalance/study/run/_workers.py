"""Spreading a study's tasks over cores, with a progress bar."""

import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from functools import cache, partial
from numbers import Integral
from typing import Any, NamedTuple, Protocol

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from labimbalance._numeric.compilers import compiling
from labimbalance.errors import int_if_whole, must_be
from labimbalance.pipeline import Recipe
from labimbalance.study.rehearsals import rehearsals
from labimbalance.study.run._stopping import abandon, as_part_of

_RETRIES = 3
_FITTING = "Fitting"


class Task(NamedTuple):
    """`function` gives a result for each key. A result has the same key in every run."""

    keys: tuple[str, ...]
    function: Callable[..., Sequence[Any]]
    arguments: tuple[Any, ...]


class Store(Protocol):
    def load(self, key: str) -> Any: ...

    def save(self, key: str, result: Any) -> None: ...


class Workers:
    def __init__(self, n_jobs: int | None, bar: tqdm, checkpoint: Store | None) -> None:
        self.n_jobs = int_if_whole(n_jobs)
        self.bar = bar
        self.checkpoint = checkpoint
        self.name = uuid.uuid4().hex
        self.results: dict[str, Any] = {}
        self._sent: dict[int, Any] = {}

    @property
    def count(self) -> int:
        return int(effective_n_jobs(self.n_jobs))

    def restore(self, keys: Iterable[str]) -> None:
        """Add to `results` those of these keys that the checkpoint holds."""
        for key in keys:
            if self.checkpoint and (result := self.checkpoint.load(key)) is not None:
                self.results[key] = result
                self.bar.update()

    def run(self, tasks: Sequence[Task], n_fits_to_follow: int = 0) -> None:
        """Add each task's results to `results`."""
        self.bar.total = self.bar.n + sum(len(task.keys) for task in tasks) + n_fits_to_follow
        left = dict(enumerate(tasks))
        for retries_left in range(_RETRIES, -1, -1):
            try:
                return self._run_the_rest(left)
            except (CancelledError, BrokenExecutor):  # A worker was lost, with the data it held.
                self._sent.clear()
                if not retries_left:
                    raise

    def _run_the_rest(self, left: dict[int, Task]) -> None:
        calls = [
            delayed(_on_one_core)(
                self.name, position, task.function, *map(self._by_reference, task.arguments)
            )
            for position, task in left.items()
        ]
        parallel = Parallel(self.n_jobs, prefer="threads", return_as="generator_unordered")
        for position, results in parallel(calls):
            for key, result in zip(left.pop(position).keys, results, strict=True):
                self.results[key] = result
                if self.checkpoint:
                    self.checkpoint.save(key, result)
            self.bar.update(len(results))

    def _by_reference(self, argument: Any) -> Any:
        """On Dask, a table's future. joblib would send the table again for each round of tasks."""
        if not isinstance(argument, pd.DataFrame):
            return argument
        client = getattr(get_active_backend()[0], "client", None)
        if client is None or self.count == 1:
            return argument
        if id(argument) not in self._sent:
            self._sent[id(argument)] = client.scatter(argument, hash=False)
        return self._sent[id(argument)]


def check_n_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and (not isinstance(int_if_whole(n_jobs), Integral) or n_jobs == 0):
        raise must_be("n_jobs", "a number of cores, or -1 for all", n_jobs)


@contextmanager
def start_workers(
    n_jobs: int | None,
    progress: bool,
    checkpoint: Store | None = None,
    recipes: Sequence[Recipe] = (),
) -> Iterator[Workers]:
    n_cores = effective_n_jobs(int_if_whole(n_jobs))
    ahead = rehearsals(recipes if progress or n_cores > 1 else ())
    with (
        tqdm(desc=_FITTING, unit="fit", disable=not progress) as bar,
        _thread_pools().limit(limits=1, user_api="blas"),
        warnings.catch_warnings(),  # Libraries change the filters, and threads can leave them so.
        compiling(n_cores, ahead, partial(_show, bar)),
    ):
        workers = Workers(n_jobs, bar, checkpoint)
        try:
            yield workers
        except BaseException:
            abandon(workers.name)
            raise


def _show(bar: tqdm, notice: str | None) -> None:
    if bar.disable or bar.desc == (text := notice or _FITTING):
        return
    if notice is None:
        bar.unpause()  # Or the time left would be reckoned from the time spent compiling.
    bar.set_description_str(text)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _on_one_core(
    run: str, position: int, function: Callable[..., Any], *arguments: Any
) -> tuple[int, Any]:
    # The study is the one level of parallelism. OpenMP keeps its limit for each thread.
    with _thread_pools().select(user_api="openmp").limit(limits=1), as_part_of(run):
        return position, function(*arguments)
