"""How every numba kernel is compiled."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the GIL while running."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**options)(function)


def helper(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """A function that only kernels call. With no way in from Python, it compiles sooner."""
    return register_jitable(error_model="numpy", **options)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is called too often to pay for passing its arrays."""
    return helper(function, forceinline=True)


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that may fuse products with sums, so its last bit varies by processor."""
    return kernel(function, fastmath={"contract"})


def for_reading(array: NDArray[Any]) -> NDArray[Any]:
    """In the one form that a kernel is compiled for. pandas lends arrays that are read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
