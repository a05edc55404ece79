"""Both SED models against Bagpipes, in CPU time; and their start-up, scaling and memory.

    pip install -e '.[bench]'
    python benchmarks/sed_speed.py TABLE

TABLE is a plain table in µJy, already dereddened. Most of the time goes to Bagpipes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import agndb

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    largest_process_mb: float


def cost_of(command: list[object], cores: int | None = None) -> Cost:
    def confine() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    started = time.monotonic()
    _, status, usage = os.wait4(
        subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=confine).pid, 0
    )
    if status:
        sys.exit(f"{command} failed.")
    return Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def fit_command(db: agndb.Database, *arguments: str) -> list[object]:
    """The whole of `agndb fit sed`: start-up, templates, workers and writing."""
    return [Path(sys.executable).with_name("agndb"), "--db", db.path, "--quiet", "fit", "sed", *arguments]


def time_start(db: agndb.Database, source_id: str) -> None:
    """numba imports half of itself, and scipy.linalg, only when it loads its first kernel."""
    main_libraries = "import duckdb, numba, numpy, polars, pyarrow, typer"
    all_libraries = f"{main_libraries}; numba.core.registry.cpu_target.target_context.refresh()"
    rounds = [
        [
            cost_of(command).wall_seconds
            for command in (
                fit_command(db, "real", "--source", source_id, "--seed", str(seed)),
                [sys.executable, "-c", all_libraries],
                [sys.executable, "-c", main_libraries],
            )
        ]
        for seed in range(1, 8)
    ]
    fit, whole, top = np.median(rounds, axis=0)
    print(f"One source: {fit:.2f} s; {fit / whole:.2f}x its libraries' import, {fit / top:.2f}x top levels")


def time_sample(table: pl.DataFrame, size: int, folder: Path, model: str) -> float:
    """CPU seconds a source on two cores. Rows are repeated under new ids."""
    costs = {}
    for cores in (1, 2):
        db = agndb.open(folder / f"{model}{cores}.duckdb", progress=False)
        rows = table.select(pl.all().gather([index % table.height for index in range(size)]))
        db.ingest_table(rows.with_columns(id=pl.int_range(size)), "copies", unit="uJy", dereddened=True)
        costs[cores] = cost = cost_of(fit_command(db, "copies", "--model", model), cores)
        print(
            f"{model}, {size} sources on {cores} cores: {cost.wall_seconds:.1f} s, "
            f"{cost.cpu_seconds / size:.4f} CPU s a source, largest process {cost.largest_process_mb:.0f} MB",
            flush=True,
        )
    print(f"Two cores give {costs[1].wall_seconds / costs[2].wall_seconds:.2f}x one")
    return costs[2].cpu_seconds / size


def compare_with_bagpipes(
    db: agndb.Database, source_id: str, most_cpu_seconds: int, our_cpu_seconds: float
) -> None:
    script = Path(__file__).resolve().with_name("bagpipes_fit.py")
    command = [sys.executable, script, db.path, source_id, str(most_cpu_seconds)]
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(command, cwd=folder, env=os.environ | ONE_THREAD, text=True)
    seconds = float(output.split()[-1])
    stopped = "stopped unfinished at " if seconds >= most_cpu_seconds else ""
    ratio = seconds / our_cpu_seconds
    print(f"Bagpipes on {source_id}: {stopped}{seconds:.0f} CPU s, {ratio:.0f}x ours", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("--size", type=int, default=450)
    parser.add_argument("--bagpipes-sources", type=int, default=2)
    parser.add_argument(
        "--bagpipes-seconds", type=int, default=1800, help="Stop Bagpipes after this CPU time."
    )
    options = parser.parse_args()

    table = pl.read_csv(options.table, infer_schema_length=None)
    chosen = table.sample(max(options.bagpipes_sources, 1), seed=0)
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as both_cores:
        folder = Path(name)
        db = agndb.open(folder / "real.duckdb", progress=False)
        db.ingest_table(chosen, "real", unit="uJy", dereddened=True)
        for model in ("marshall", "panchromatic"):
            db.fit_sed("real", model=model)  # Compiles the sampler, if that has not been done.
            ours = time_sample(table, options.size, folder, model)
        time_start(db, chosen["id"][0])
        # Bagpipes too runs with both cores busy.
        ids = chosen["id"].head(options.bagpipes_sources)
        list(
            both_cores.map(lambda each: compare_with_bagpipes(db, each, options.bagpipes_seconds, ours), ids)
        )


if __name__ == "__main__":
    main()
