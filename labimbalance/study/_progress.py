"""The progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event
from tqdm import tqdm

_FITTING = "Fitting"
_COMPILING = "Compiling, once per installation"


class _CompileNotice(event.Listener):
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


@contextmanager
def progress_bar(total: int, shown: bool) -> Iterator[tqdm]:
    """A bar that also explains the pause while kernels compile."""
    with (
        tqdm(total=total, desc=_FITTING, unit="fit", disable=not shown) as bar,
        event.install_listener("numba:compile", _CompileNotice(bar)),
    ):
        yield bar
