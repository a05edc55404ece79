"""Decorators that compile numerical code with numba, and cache it safely."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite.binding import get_host_cpu_features
from numba.core import event

from agndb.downloads import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# All of fast-math but the flags that assume away NaN and infinity: a log-likelihood can be -inf.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk."""
    users_folder, packages = numba.config.CACHE_DIR, function.__module__.split(".")[2:]
    # Each SED model is a subpackage of its own.
    numba.config.CACHE_DIR = str(kernel_cache_folder("/".join(packages[: 2 if packages[0] == "sed" else 1])))
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def inner(function: Function) -> Function:
    """Compile a function for use in a kernel's loops. It cannot allocate arrays.

    Without numba's reference counting, passing it a tuple of arrays costs nothing.
    """
    return numba.njit(
        _nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True, **_OPTIONS
    )(function)


def subroutine(function: Function) -> Function:
    """Like `inner`, for a function that is too large to inline at each of its calls."""
    return numba.njit(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, **_OPTIONS)(function)


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if, within the block, numba has to compile rather than load from its cache."""
    announce_once = functools.cache(announce)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _event: object) -> None:
            announce_once()

        def on_end(self, _event: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


@functools.cache
def kernel_cache_folder(subpackage: str) -> Path:
    """A folder for this version of one subpackage's kernels, which may use this package's own modules.

    numba notices a change only in a kernel's own file, and would go on running an old copy of
    whatever the kernel calls in other files.
    """
    # Unlike machines that share a home folder must not race to write one numba index.
    digest, package = hashlib.sha256(get_host_cpu_features().flatten().encode()), Path(__file__).parent
    for file in sorted([*package.glob("*.py"), *(package / subpackage).rglob("*.py")]):
        digest.update(file.read_bytes())
    return cache_folder() / "kernels" / digest.hexdigest()[:16]
