"""The three decorators that turn the engine's Python into machine code."""

import contextlib
import functools
import hashlib
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching, compiler, event, types

from .pipeline import Compiler


class _Cache(caching.FunctionCache):
    """Load machine code without first setting up the compiler, which outlasts a small fit."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged file can fail to unpickle in any way: compile again
            with contextlib.suppress(OSError):
                self.flush()
            return None


# Kernels allocate nothing, so numba's reference counting (_nrt) would be pure overhead.
_njit = functools.partial(
    cast(Any, numba.njit),
    _nrt=False,
    error_model="numpy",
    no_cfunc_wrapper=True,
    pipeline_class=Compiler,
)

# numba's cache notices an edit to a kernel's own file, but not to the files that it calls.
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_CHECKED = os.getenv("NUMBA_BOUNDSCHECK", "").encode()  # nor does it notice this
_VERSION = hashlib.sha256(_SOURCES + _CHECKED).hexdigest()[:12]
_SLOW_TO_COMPILE = f"grow_forest_{_VERSION}", f"route_{_VERSION}"


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call. Its code is merged into theirs."""
    compiled = _njit(function, forceinline=True, no_cpython_wrapper=True)
    template = compiled.get_call_template  # or each constant argument would get a copy of its own
    compiled.get_call_template = lambda args, kws: template([*map(types.unliteral, args)], kws)
    return compiled


def sweep(function: Callable[..., Any]) -> Any:
    """Like `step`, for long, simple loops that LLVM should turn into vector code by itself."""
    return _njit(function, no_cpython_wrapper=True, pipeline_class=compiler.Compiler)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    function.__qualname__ += f"_{_VERSION}"  # names the cache file
    compiled = _njit(function, nogil=True)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in every process
        compiled._cache = _Cache(function)
    return compiled


@functools.cache
def _announce() -> None:
    print("mini_et: compiling for this machine, once; this takes a few seconds.", file=sys.stderr)


class _Notice(event.Listener):
    """Explain the pause before the very first fit or prediction."""

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__qualname__ in _SLOW_TO_COMPILE:
            _announce()

    def on_end(self, ended: event.Event) -> None:
        """Nothing to add: the call simply goes on."""


event.register("numba:compile", _Notice())
