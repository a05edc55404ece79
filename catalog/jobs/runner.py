"""What `fit sed`, `fit spectra` and `measure` share: request, key, work and commit."""

import hashlib
import json
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, ClassVar

import polars as pl
from duckdb import DuckDBPyConnection as Connection

from agndb.errors import AgndbError
from agndb.jobs.takeover import explain_interruption, take_over
from agndb.progress import progress_bar, say
from agndb.warehouse import Warehouse, outbox, sets
from agndb.warehouse.results import ResultTables, Rows
from agndb.warehouse.runs import Run
from agndb.warehouse.sets import WarehouseView
from agndb.workers import ctrl_c, flow
from agndb.workers.pool import Resources, working
from agndb.workers.work import Work


@dataclass(frozen=True)
class JobRequest:
    run_id: int
    settings_hashes: Mapping[str, str]
    """By catalogue or method. Runs with the same hash add to the same set of results."""
    keys: str
    """A query for the keys of the results that it asks for."""
    is_whole: bool
    """Whether it asks for every object, and so is no trial."""


@dataclass(frozen=True)
class Stage:
    """Missing results that one kind of worker makes."""

    work: Work[Any, Rows]
    n_missing: int
    rounds: Callable[[Warehouse], Iterable[Generator[Any, None, None]]]
    """The tasks. Those of one round are finished and committed before the next round starts."""
    processes: int = 0
    """How many would repay their start. With none, the work runs on `threads` of this process."""
    threads: int = 1
    most_tasks_per_commit: float = math.inf
    rounds_hold_file: bool = False
    """If so, results are committed only between rounds, which must be short."""


class Job(ABC):
    """A command that stores a result for each object. The runner calls its methods in this order."""

    tables: ClassVar[ResultTables]
    reads_other_sets: ClassVar[bool] = False
    """Whether `--results` may choose its inputs."""

    @property
    @abstractmethod
    def objects(self) -> str:
        """What is counted in messages, such as 'sources of cosmos'."""

    @abstractmethod
    def prepare(self, warehouse: Warehouse) -> None:
        """Do what is slow, such as reading templates, before the file is held."""

    @abstractmethod
    def request(self, connection: Connection) -> JobRequest:
        """Record the run and what it asks for. From here on, the views show the run's own set."""

    @abstractmethod
    def plan(self, connection: Connection, run_id: int, cleanup: ExitStack) -> list[Stage]:
        """Find what is missing, in the transaction of the request. `cleanup` closes after the work."""

    @abstractmethod
    def summarise(self, connection: Connection, run_id: int) -> pl.DataFrame: ...

    def advice(self, connection: Connection, run_id: int, summary: pl.DataFrame) -> str | None:
        return None


def hash_of(*settings: object) -> str:
    """Stored keys depend on this, so it never changes."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=int).encode()).hexdigest()[:32]


def run_job(
    warehouse: WarehouseView, job: Job, *, name: str | None, resources: Resources, progress: bool
) -> pl.DataFrame:
    """Make the results that are missing, and return the job's summary."""
    started = time.monotonic()
    if warehouse.labels and not job.reads_other_sets:
        raise AgndbError(
            f"--results chooses what to read, and '{job.tables.command}' makes results. "
            "Leave it out. To give the new results a name, use --name."
        )
    job.prepare(warehouse)
    outbox.take_in(warehouse)
    with ExitStack() as cleanup:
        with warehouse.writing(create=False) as connection:
            request = job.request(connection)
            run, own = Run.read(connection, request.run_id), warehouse.including(request.run_id)
            _enter_sets(connection, job, request, name)
            is_apart = not all(each.is_shown for each in sets.called(connection, run.run_id))
            sets.look_at(connection, own.labels)
            n_lost = job.tables.forget_lost(connection, request.keys)
            stages = [stage for stage in job.plan(connection, run.run_id, cleanup) if stage.n_missing]
        try:
            _work(own, job, run, stages, resources, run.follows_failure or n_lost > 0, progress=progress)
        except KeyboardInterrupt:
            explain_interruption(run.run_id, is_apart=is_apart)
            raise
    with own.reading() as connection:
        summary = job.summarise(connection, run.run_id)
        advice = job.advice(connection, run.run_id, summary) if progress else None
    if progress:
        n_done, seconds = sum(stage.n_missing for stage in stages), time.monotonic() - started
        done = f"{n_done:,} {job.objects} done in {seconds:.1f} s" if n_done else "nothing was missing"
        say(" ".join(filter(None, [f"Run {run.run_id}: {done}.", advice])))
    take_over(warehouse, run.run_id, is_whole=request.is_whole, name=name, progress=progress)
    return summary


def _enter_sets(connection: Connection, job: Job, request: JobRequest, name: str | None) -> None:
    sets.enter(connection, request.run_id, job.tables.command, request.settings_hashes)
    for each in sets.called(connection, request.run_id) if name is not None else ():
        if each.name not in (None, name):
            raise AgndbError(
                f"The {each.title} with these settings are named {each.name}. "
                f"Give --name {each.name}, or rename them with 'agndb results name'."
            )
        sets.rename(connection, each, name)


def _work(
    warehouse: Warehouse,
    job: Job,
    run: Run,
    stages: list[Stage],
    resources: Resources,
    is_suspect: bool,
    *,
    progress: bool,
) -> None:
    total = sum(stage.n_missing for stage in stages)
    with (
        outbox.delivering(warehouse, run) as deliver,
        ctrl_c.heeding() as stop_if_pressed,
        progress_bar(f"Working on the {job.objects}", total, visible=progress) as advance,
    ):

        def counted(outputs: Iterable[Rows]) -> Iterator[Rows]:
            for rows in outputs:
                advance(len(set(rows[job.tables.head][job.tables.key].to_pylist())))
                yield rows
                stop_if_pressed()

        for stage in stages:
            with working(
                stage.work,
                resources,
                useful_processes=stage.processes,
                threads=stage.threads,
                is_suspect=is_suspect,
                announce=progress,
            ) as compute:
                for tasks in stage.rounds(warehouse):
                    if stage.rounds_hold_file:
                        with flow.committing(deliver) as batch, closing(tasks):
                            batch.extend(counted(compute(tasks)))
                    else:
                        flow.commit_in_batches(counted(compute(tasks)), deliver, stage.most_tasks_per_commit)
