"""The library's log of its progress, shown on the error stream while a command runs."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _AboveTheBar(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), sys.stderr)


@contextmanager
def shown(quiet: bool) -> Iterator[None]:
    logger, handler = logging.getLogger("labimbalance"), _AboveTheBar()
    level = logger.level
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
