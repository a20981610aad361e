"""R's random stream, and the one that is current, as R has one for a session."""

import secrets
import threading
from numbers import Integral

import numpy as np

from labimbalance._numeric.streams import Stream, stream_from_key
from labimbalance.errors import int_if_whole, must_be

# R scrambles a seed by x -> 69069 x + 1. After n steps that is x * 69069^n + the lower powers.
_POWERS = np.full(675, 69069, np.uint32).cumprod(dtype=np.uint32)
_OFFSETS = _POWERS.cumsum(dtype=np.uint32) - _POWERS + np.uint32(1)
_DISCARDED = 51

_session = threading.local()


def r_stream(seed: int) -> Stream:
    """The stream that R has after `set.seed(seed)`."""
    seed = int_if_whole(seed)
    if isinstance(seed, bool) or not isinstance(seed, Integral) or abs(int(seed)) >= 2**31:
        wanted = "a whole number that R's set.seed accepts, between -2147483647 and 2147483647"
        raise must_be("seed", wanted, seed)
    return stream_from_key((_POWERS * np.uint32(int(seed) % 2**32) + _OFFSETS)[_DISCARDED:])


def set_seed(seed: int) -> None:
    """R's `set.seed`. Later calls in `labimbalance.r` draw from this stream, one after another.

    Each thread has its own stream. numpy's and the native estimators' are not affected.

    Parameters
    ----------
    seed : int
        A whole number.

    Examples
    --------
    >>> li.r.set_seed(42)
    >>> li.r.runif(2).round(4)
    array([0.9148, 0.9371])
    """
    _session.stream, _session.unsaved = r_stream(seed), None


def current_stream(seed: int | None = None) -> Stream:
    """The stream to draw from. A `seed` acts as `set_seed` just before the call."""
    if seed is not None:
        set_seed(seed)
    elif not hasattr(_session, "stream"):
        set_seed(secrets.randbelow(2**31))
    _session.unsaved = None
    return _session.stream


def resume_stream(saved: Stream) -> Stream:
    """Make a copy of an earlier stream the current one."""
    _session.stream, _session.unsaved = saved.copy(), None
    return _session.stream


def unsaved_stream(seed: int | None = None) -> Stream:
    """A copy of the stream that runs on until the next ordinary draw, and is then forgotten.

    randomForest's `predict` draws without saving R's state.
    """
    if seed is not None or getattr(_session, "unsaved", None) is None:
        _session.unsaved = current_stream(seed).copy()
    return _session.unsaved
