"""Choosing where work runs."""

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits

from agndb.errors import AgndbError
from agndb.workers.crew import Crew
from agndb.workers.flow import in_threads
from agndb.workers.work import Output, Task, Work

CPU_QUOTA_FILE = Path("/sys/fs/cgroup/cpu.max")
MAX_WORKERS = 4096
MAX_TIME_LIMIT_SECONDS = 1e6

Mapper = Callable[[Iterable[Task]], Iterator[Output]]
"""Yields the tasks' outputs as they finish. A task that had to be split has several."""


@dataclass(frozen=True)
class Resources:
    """What the user lets a job use. None of it changes a result."""

    workers: int | None = None
    scheduler: str | None = None
    time_limit_seconds: float | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise AgndbError(f"workers must be at least 1 and at most {MAX_WORKERS}, not {self.workers}.")
        if self.time_limit_seconds is not None and not 0 < self.time_limit_seconds <= MAX_TIME_LIMIT_SECONDS:
            raise AgndbError(f"The time limit must be above 0 and at most {MAX_TIME_LIMIT_SECONDS:,.0f} s.")
        if self.scheduler is not None:
            if self.workers is not None:
                raise AgndbError("A scheduler has its own workers. Give --scheduler or --workers, not both.")
            from agndb.workers.cluster import require_scheduler

            require_scheduler(self.scheduler)

    def cores(self, useful: int = MAX_WORKERS) -> int:
        """On this machine: by default those that this process may use, allowing for a cluster's limits."""
        return max(min(self.workers or usable_cores(), useful), 1)


def usable_cores() -> int:
    """A batch system limits which cores a process may use, and a container how much of their time."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        quota_us, period_us = map(int, CPU_QUOTA_FILE.read_text(encoding="ascii").split())
    except (OSError, ValueError):  # There is no such file, or its quota is "max".
        return count
    return min(count, math.ceil(quota_us / period_us))


def working(
    work: Work[Task, Output],
    resources: Resources,
    *,
    useful_processes: int,
    threads: int = 1,
    is_suspect: bool = False,
    announce: bool = False,
) -> AbstractContextManager[Mapper[Task, Output]]:
    """Start workers: on the cluster if there is one, and otherwise as many processes as would repay it.

    With none, the work runs in this process, on `threads`. But work that `is_suspect` of having killed an
    earlier run always gets processes, which can die in its stead.
    """
    if resources.scheduler is not None:
        from agndb.workers.cluster import on_cluster

        return on_cluster(work, resources.scheduler, resources.time_limit_seconds, announce=announce)
    if useful_processes or is_suspect or resources.time_limit_seconds:
        crew = Crew(work, resources.time_limit_seconds, announce=announce)
        return _in_processes(crew, resources.cores(max(useful_processes, threads)))
    return _in_this_process(work, resources.cores(threads), announce=announce)


def processes_worth(n_objects: int, objects_per_start: int) -> int:
    """How many processes would each have more to do than their start costs; none if that is only one."""
    return count if (count := n_objects // objects_per_start) > 1 else 0


@contextmanager
def _in_processes(crew: Crew[Task, Output], count: int) -> Iterator[Mapper[Task, Output]]:
    with closing(crew), in_threads(crew.run, count) as mapper:
        yield lambda tasks: itertools.chain.from_iterable(mapper(tasks))


@contextmanager
def _in_this_process(
    work: Work[Task, Output], count: int, *, announce: bool
) -> Iterator[Mapper[Task, Output]]:
    # On matrices this small, BLAS's threads only wait for each other.
    with work.prepared(announce=announce), threadpool_limits(1):
        if count == 1:
            yield functools.partial(map, work.run)
        else:
            with in_threads(work.run, count) as mapper:
                yield mapper
