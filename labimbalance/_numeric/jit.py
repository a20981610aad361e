"""How every numba kernel is compiled, and cached."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, typeof_impl
from numpy.typing import NDArray

# These hold no kernels, and no kernel imports from them.
_UNCOMPILED = {
    "api", "cli", "export", "formulas", "pipeline", "report", "scoring", "storage", "study",
    "tables",
}  # fmt: skip


def _sources_digest() -> str:
    """numba notices a change to a kernel's own file, but not to the files that it calls."""
    package, digest = Path(__file__).parent.parent, hashlib.sha256()
    for folder in sorted(package.iterdir()):
        for source in [] if folder.name in _UNCOMPILED else sorted(folder.rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _sources_digest()  # Now, in case an upgrade replaces the files before the first fit.


@cache
def _remove_outdated(folder: str) -> None:
    for entry in Path(folder).glob("*.nb[ic]"):
        if _DIGEST not in entry.name:
            entry.unlink(missing_ok=True)


class Postponed(BaseException):
    """Raised as numba starts on a kernel, to do something outside its lock and then try again."""

    def __init__(self, meanwhile: Callable[[], object]) -> None:
        self.meanwhile = meanwhile


class _Helper:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.options: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True} | options

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    @cached_property
    def for_kernels(self) -> Any:
        """One for all callers. numba's `overload` compiles again for each caller's options."""
        # Options that are left unsaid would be those of the first caller.
        own: dict[str, Any] = {"_nrt": False, "forceinline": False, "fastmath": False}
        own |= self.options | {"no_cpython_wrapper": True}
        return numba.njit(**own)(self.function)


typeof_impl.register(_Helper)(lambda called, _: numba.typeof(called.for_kernels))


class _Kernel(_Helper):
    _dispatcher: Any = None

    def cached(self) -> Any:
        # A cache entry is named after its function.
        self.function.__qualname__ = f"{self.function.__name__}_{_DIGEST}"
        try:
            dispatcher = numba.njit(cache=True, nogil=True, **self.options)(self.function)
            _remove_outdated(dispatcher.stats.cache_path)
        except (RuntimeError, OSError):  # No folder is writable.
            return self._uncached()
        return dispatcher

    def _uncached(self) -> Any:
        return numba.njit(nogil=True, **self.options)(self.function)

    def __call__(self, *arguments: Any) -> Any:
        dispatcher = self._dispatcher = self._dispatcher or self.cached()
        try:
            return dispatcher(*arguments)
        except Postponed as postponed:
            meanwhile = postponed.meanwhile
        except Exception as error:
            if tuple(map(numba.typeof, arguments)) not in dispatcher.signatures:
                # The entry could not be read. Emptying it lets the next process write it anew.
                with suppress(OSError):
                    self.cached().recompile()
                dispatcher = self._dispatcher = self._uncached()
            elif not isinstance(error, OSError):  # Else it compiled, but could not be written.
                raise
            return dispatcher(*arguments)
        meanwhile()
        return self(*arguments)


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, keep the result on disk, and release the GIL while running.

    A cache that is unwritable, full or damaged only costs the time to compile. To another kernel
    that calls it, a kernel is a `helper`.
    """
    return _Kernel(function, options)


def helper(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """A function that only kernels call. It must neither make an array nor return one.

    It counts no references to its arrays. Counts are atomic, and much of the code to compile.
    """
    return _Helper(function, options)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is called too often to pay for passing its arrays."""
    return helper(function, forceinline=True)


def pasted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper whose text becomes part of its caller. It suits one that is short, or called once.

    numba compiles all that a function calls once more with that function, so each layer costs.
    """
    return numba.njit(inline="always")(function)


def allocating(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that makes or returns arrays or lists. Its callers are kernels, or like itself."""
    return helper(function, _nrt=True)


def _mark_noinline(_typing: Any) -> Any:
    return types.void(), lambda _context, builder, *_: builder.function.attributes.add("noinline")


# Called by a function with hot loops. LLVM would inline it, and then run short of registers.
never_inline: Any = intrinsic(_mark_noinline)


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that may fuse products with sums, so its last bit varies by processor."""
    return kernel(function, fastmath={"contract"})


def for_reading(array: NDArray[Any]) -> NDArray[Any]:
    """In the one form that a kernel is compiled for. pandas lends arrays that are read-only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
