"""Kernels: compiled at their first use, kept on the disk, and free to run beside other threads."""

from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from unclump.progress import on_compiling


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a kernel without first importing numba's whole compiler, as numba's own method does.

        That import is a quarter of the time of counting one small image. The methods used here are private, so
        `pyproject.toml` bounds numba to the versions that they have been tried with.
        """
        rtsys.initialize(context)
        loaded = None
        with self._guard_against_spurious_io_errors():
            loaded = self._load_overload(signature, context)
        while loaded is None and on_compiling:
            on_compiling.pop()()
        return loaded


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """The options are numba's. Leave reductions such as `mean` to the caller: loading one imports SciPy."""

    def compiled(function: Callable[..., Any]) -> Any:
        dispatcher = njit(nogil=True, no_cfunc_wrapper=True, **options)(function)
        dispatcher._cache = _Cache(function)
        return dispatcher

    return compiled


def inner(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that only its own file's kernels call. With no way in from Python, it compiles sooner."""
    return register_jitable(**options) if options else register_jitable
