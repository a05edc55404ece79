"""Making sure that Ctrl-C stops a job, and only where that does no harm."""

import inspect
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

RETRY_SECONDS = 0.05


@contextmanager
def heeding() -> Iterator[Callable[[], None]]:
    """Yield a function that raises KeyboardInterrupt again if some library has swallowed one.

    DuckDB and Arrow import pandas when they first need it, and take any error for its absence. LLVM's
    callbacks cannot raise at all. So a press waits until no import or such call is under way.
    """
    usual, was_pressed = _handler(), False
    outer_count = _count_fragile(inspect.currentframe())

    def press(number: int, frame: FrameType | None) -> None:
        nonlocal was_pressed
        if _count_fragile(frame) > outer_count:
            threading.Timer(RETRY_SECONDS, signal.raise_signal, [number]).start()
        elif usual:
            was_pressed = usual is signal.default_int_handler
            usual(number, frame)

    def check() -> None:
        if was_pressed:
            raise KeyboardInterrupt

    if usual:
        signal.signal(signal.SIGINT, press)
    try:
        yield check
    finally:
        if usual:
            signal.signal(signal.SIGINT, usual)
    check()


@contextmanager
def putting_off() -> Iterator[None]:
    """The first press takes effect when the block ends, and a second at once."""
    if not (usual := _handler()):
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield
    finally:
        was_pressed = signal.signal(signal.SIGINT, usual) is usual
    if was_pressed:
        signal.raise_signal(signal.SIGINT)


def _handler() -> Callable[[int, FrameType | None], object] | None:
    """None if Ctrl-C is ignored, or this thread may not change what it does."""
    usual = signal.getsignal(signal.SIGINT)
    return usual if callable(usual) and threading.current_thread() is threading.main_thread() else None


def _count_fragile(frame: FrameType | None) -> int:
    files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
    return sum(file.startswith("<frozen importlib") or "llvmlite" in file for file in files)
