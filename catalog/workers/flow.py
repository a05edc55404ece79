"""Bounding the work in flight, and committing its results as they come."""

import itertools
import math
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager

from agndb.workers import ctrl_c
from agndb.workers.work import Output, Task

COMMIT_INTERVAL_SECONDS = 2.0
TASKS_IN_FLIGHT_PER_THREAD = 4


def map_bounded(
    executor: Executor, function: Callable[[Task], Output], tasks: Iterable[Task], room: Callable[[], int]
) -> Iterator[Output]:
    """Yield results as they finish, with at most `room()` tasks taken and not yet yielded."""
    waiting, in_flight = iter(tasks), 0
    finished: queue.SimpleQueue[Future[Output]] = queue.SimpleQueue()
    while True:
        for task in itertools.islice(waiting, max(room() - in_flight, 0)):
            executor.submit(function, task).add_done_callback(finished.put)
            in_flight += 1
        if not in_flight:
            return
        in_flight -= 1
        yield finished.get().result()


@contextmanager
def in_threads(
    function: Callable[[Task], Output], count: int
) -> Iterator[Callable[[Iterable[Task]], Iterator[Output]]]:
    """Yield a function that maps `function` over tasks, in the order in which they finish."""
    threads = ThreadPoolExecutor(count)
    try:
        yield lambda tasks: map_bounded(threads, function, tasks, lambda: count * TASKS_IN_FLIGHT_PER_THREAD)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)


@contextmanager
def committing(commit: Callable[[list[Output]], None]) -> Iterator[list[Output]]:
    """Yield a list for results, which are committed when the block ends or is interrupted."""
    batch: list[Output] = []
    try:
        yield batch
    finally:
        if batch:
            with ctrl_c.putting_off():
                commit(batch)


def commit_in_batches(
    results: Iterable[Output], commit: Callable[[list[Output]], None], most: float = math.inf
) -> None:
    """Commit results every few seconds, or `most` at a time, and what has finished if the work stops."""
    remaining = iter(results)
    while True:
        with committing(commit) as batch:
            deadline = time.monotonic() + COMMIT_INTERVAL_SECONDS
            for result in remaining:
                batch.append(result)
                if time.monotonic() > deadline or len(batch) >= most:
                    break
            else:
                return
