"""How many sources a second the one writer stores, and so how many cores it can feed; and the bytes a source.

    python benchmarks/writer.py [--seconds 20]

Real fits are replayed under new ids, with no fitting: first from memory, and then from a Dask scheduler and
worker on this machine, which compete with the writer for its cores.
"""

import argparse
import itertools
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import distributed
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from agndb.fitting.sed.marshall.settings import MarshallSettings
from agndb.fitting.sed.panchromatic.settings import PanchromaticSettings
from agndb.jobs.sed.job import MOST_TASKS_PER_COMMIT, sources_per_task
from agndb.jobs.sed.marshall_rows import marshall_rows
from agndb.jobs.sed.panchromatic_rows import panchromatic_rows
from agndb.warehouse import Warehouse, outbox
from agndb.warehouse.results import SED, Rows
from agndb.warehouse.runs import Run, start_run
from agndb.workers.flow import commit_in_batches
from agndb.workers.pool import Resources, working
from agndb.workers.work import Work

N_FITS = 100
CASES = {
    "default": PanchromaticSettings(),
    "--draws 100": PanchromaticSettings(stored_draws=100),
    "--model marshall": MarshallSettings(),
    "... --draws 100 --draws-of preferred": MarshallSettings(stored_draws=100, draws_of="preferred"),
}


class Replay(Work[int, Rows]):
    def __init__(self, batches: list[Rows]) -> None:
        self.batches = batches

    def run(self, task: int) -> Rows:
        shift = pa.scalar(task * N_FITS, pa.int32())
        batch = self.batches[task % len(self.batches)]
        return {
            name: rows.set_column(0, "job_id", pc.add(rows["job_id"], shift)) for name, rows in batch.items()
        }

    def split(self, task: int) -> list[int]:
        return [task]

    def abandon(self, task: int, status: str) -> Rows:
        raise RuntimeError(status)


def real_fits() -> dict[str, list]:
    from simulated_photometry import FILTERS, model, observed
    from survey_inputs import HIGHEST, LOWEST

    from agndb.fitting.sed.marshall.fitter import SedFitter
    from agndb.fitting.sed.panchromatic.fitter import PanchromaticFitter
    from agndb.fitting.sed.panchromatic.model import PanchromaticModel

    rng, default = np.random.default_rng(0), CASES["default"]
    fitters = {
        "marshall": SedFitter(model(), FILTERS, MarshallSettings()),
        default.model: PanchromaticFitter(PanchromaticModel.load(), FILTERS, default),
    }
    truths = rng.uniform(LOWEST, HIGHEST, (N_FITS, len(LOWEST)))
    truths[:, 6] += truths[:, 4]
    noise = {"relative_noise": 0.04, "variability_mag": 0.13}
    sources = [observed(n, truth, rng.uniform(0.7, 3), rng, **noise) for n, truth in enumerate(truths)]
    return {name: [fitter.fit(source) for source in sources] for name, fitter in fitters.items()}


def absorb(batches: Iterable[Rows]) -> tuple[float, float]:
    """Sources stored a second, and bytes a source."""
    with tempfile.TemporaryDirectory() as folder:
        warehouse = Warehouse(Path(folder, "agndb.duckdb"))
        with warehouse.writing() as connection:
            run = Run.read(connection, start_run(connection, "fit sed", {}))
        started, empty_bytes = time.perf_counter(), warehouse.path.stat().st_size
        with outbox.delivering(warehouse, run) as deliver:
            commit_in_batches(batches, deliver, MOST_TASKS_PER_COMMIT)
        seconds = time.perf_counter() - started
        with warehouse.reading() as connection:
            [(count,)] = connection.execute(f"select count(distinct job_id) from {SED.head}").fetchall()
        return count / seconds, (warehouse.path.stat().st_size - empty_bytes) / count


def for_seconds(seconds: float) -> Iterable[int]:
    deadline = time.monotonic() + seconds
    return itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count())


def from_memory(replay: Replay, seconds: float) -> Iterable[Rows]:
    """Pickled and unpickled, as between processes."""
    return (
        pickle.loads(pickle.dumps(replay.run(task), pickle.HIGHEST_PROTOCOL)) for task in for_seconds(seconds)
    )


def start_cluster(stack: ExitStack) -> str:
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    shared = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "address",
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
    for words in ("scheduler", "--port", "0"), ("worker", "--nthreads", "4", "--no-nanny"):
        command = [Path(sys.executable).with_name("dask"), *words, *shared]
        stack.callback(subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL).kill)
    with distributed.Client(scheduler_file=Path(folder, "address")) as client:
        client.wait_for_workers(1)
        return client.scheduler.address


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20)
    seconds, fits_of = parser.parse_args().seconds, real_fits()
    with ExitStack() as stack:
        cluster = Resources(scheduler=start_cluster(stack))
        for name, settings in CASES.items():
            fits, is_marshall = fits_of[settings.model], isinstance(settings, MarshallSettings)
            parts = [fit.families if is_marshall else [fit] for fit in fits]
            fit_seconds = np.mean([sum(each.cpu_seconds for each in part) for part in parts[1:]])
            size = sources_per_task(1_000_000, settings)
            tasks = [
                dict(enumerate(fits[first : first + size])) for first in range(0, N_FITS - size + 1, size)
            ]
            replay = Replay(
                [
                    marshall_rows(1, task, settings)
                    if is_marshall
                    else panchromatic_rows(1, task, settings.stored_draws)
                    for task in tasks
                ]
            )
            alone, n_bytes = absorb(from_memory(replay, seconds))
            with working(replay, cluster, useful_processes=0) as mapper:
                list(mapper(range(20)))  # Starts the worker's processes.
                with_dask, _ = absorb(mapper(for_seconds(seconds)))
            print(
                f"{name:37}{n_bytes / 1e3:6.1f} kB a source; "
                f"{alone:6,.0f} a second ({alone * fit_seconds:,.0f} cores); "
                f"through Dask {with_dask:6,.0f} ({with_dask * fit_seconds:,.0f} cores)",
                flush=True,
            )


if __name__ == "__main__":
    import writer  # Workers must find Replay in a module.

    writer.main()
