"""Cross-matching against astropy, and a catalogue larger than memory.

python benchmarks/match.py speed [--left 1e6] [--right 1e7]
python benchmarks/match.py memory [--rows 1e8]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet

import agndb
from agndb.jobs.match import prepare_for_joins, zone_count
from agndb.warehouse import Warehouse

RADIUS_ARCSEC = 1.0
PER_SQUARE_DEGREE = 50_000  # As dense as a deep near-infrared survey.
ROUNDS = 7
MEMORY_LIMIT_GB = 4
_CHUNK_ROWS = 1_000_000
_MATCH = ("match", "left", "right", "--radius", RADIUS_ARCSEC)
_QUERY = """
with lefts as (from sources where catalog = 'left'), rights as (from sources where catalog = 'right')
select centre_id, source_id, separation_arcsec from sky_pairs('lefts', 'rights', ?, ?)
"""
_ASTROPY_COMMAND = """
import sys, polars as pl
from astropy.coordinates import SkyCoord
left, right = (pl.read_parquet(path) for path in sys.argv[1:3])
ours, theirs = (SkyCoord(each["ra"].to_numpy(), each["dec"].to_numpy(), unit="deg") for each in (left, right))
nearest, separation, _ = ours.match_to_catalog_sky(theirs)
pairs = pl.DataFrame({"left_id": left["id"], "right_id": right["id"][nearest], "arcsec": separation.arcsec})
pairs.filter(pl.col("arcsec") <= float(sys.argv[3])).write_parquet(sys.argv[4])
"""


def write_catalogues(folder: Path, n_left: int, n_right: int, *, has_magnitudes: bool = False) -> None:
    """A square across RA 0, in random order. Half of the left sources have a true counterpart."""
    rng, half_side = np.random.default_rng(0), np.sqrt(n_right / PER_SQUARE_DEGREE) / 2

    def scattered(first: int, size: int) -> pl.DataFrame:
        ra, dec = rng.uniform(-half_side, half_side, (2, size))
        more = {"brightness": rng.uniform(18, 25, size).astype("f4")} if has_magnitudes else {}
        return pl.DataFrame({"id": np.arange(first, first + size), "ra": ra % 360, "dec": dec + 20, **more})

    twins = []
    with pyarrow.parquet.ParquetWriter(folder / "right.parquet", scattered(0, 0).to_arrow().schema) as file:
        for first in range(0, n_right, _CHUNK_ROWS):
            chunk = scattered(first, min(_CHUNK_ROWS, n_right - first))
            file.write_table(chunk.to_arrow())
            twins.append(chunk.gather(range(chunk.height * n_left // (2 * n_right))))
    true = pl.concat(twins)
    errors = rng.normal(0, 0.3 / 3600, (2, true.height))
    true = true.with_columns((pl.col("ra") + errors[0]) % 360, pl.col("dec") + errors[1])
    left = pl.concat([true, scattered(0, n_left - true.height)]).sample(fraction=1, shuffle=True, seed=0)
    left.with_columns(id=pl.int_range(n_left)).write_parquet(folder / "left.parquet")


def command(*arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and of CPU, and the peak memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[:5]} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6


def call(function: Callable[[], object]) -> tuple[float, float]:
    clock, cpu = time.perf_counter(), time.process_time()
    function()
    return time.perf_counter() - clock, time.process_time() - cpu


def agndb_command(folder: Path, *arguments: object) -> tuple[float, float, float]:
    return command(Path(sys.executable).with_name("agndb"), "-q", "--db", folder / "agndb.duckdb", *arguments)


def ingests(folder: Path) -> dict[str, tuple[float, float, float]]:
    return {
        f"agndb ingest table {name}": agndb_command(
            folder, "ingest", "table", folder / f"{name}.parquet", "--name", name
        )
        for name in ("left", "right")
    }


def report(costs: dict[str, tuple[float, ...]]) -> None:
    for name, (clock, cpu, *memory) in costs.items():
        print(f"{name:32}{clock:8.2f} s{cpu:8.2f} s CPU", *(f"{each:6.2f} GB" for each in memory), flush=True)


def speed(folder: Path) -> None:
    """Each time is the best of the rounds, and none starts with anything read or built."""
    from astropy.coordinates import SkyCoord

    db = agndb.open(folder / "agndb.duckdb", progress=False)
    files = folder / "left.parquet", folder / "right.parquet"

    def query() -> None:
        zones = zone_count(0.5 * 3600 / np.sqrt(PER_SQUARE_DEGREE))
        with Warehouse(db.path).reading() as connection:
            prepare_for_joins(connection)
            connection.sql(_QUERY, params=[RADIUS_ARCSEC, zones]).pl()

    def astropy_match() -> tuple[float, float]:
        left, right = (SkyCoord(*pl.read_parquet(file).drop("id").to_numpy().T, unit="deg") for file in files)
        return call(lambda: left.match_to_catalog_sky(right))

    script = (sys.executable, "-c", _ASTROPY_COMMAND, *files, RADIUS_ARCSEC, folder / "pairs.parquet")
    contenders = {
        "agndb match": lambda: agndb_command(folder, *_MATCH),
        "astropy script": lambda: command(*script),
        "sky_pairs query": lambda: call(query),
        "db.match": lambda: call(lambda: db.match("left", "right", RADIUS_ARCSEC)),
        "match_to_catalog_sky": astropy_match,
    }
    costs: dict[str, tuple[float, ...]] = {**ingests(folder)}
    results = [{name: measure() for name, measure in contenders.items()} for _ in range(ROUNDS)]
    costs |= {name: min(each[name] for each in results) for name in contenders}
    report(costs)

    ours = db.sql("select left_id::bigint as left_id, right_id::bigint as right_id from matches order by 1")
    if not ours.equals(pl.read_parquet(folder / "pairs.parquet").drop("arcsec").sort("left_id")):
        sys.exit("The pairs differ from astropy's.")
    print(f"The {ours.height:,} pairs are astropy's.")
    from_files = np.sum([cost[:2] for name, cost in costs.items() if name.startswith("agndb")], axis=0)
    for name, theirs, own in [
        ("The pairs, from the file into a frame", "match_to_catalog_sky", costs["sky_pairs query"]),
        ("Stored, with rivals and chance rate", "match_to_catalog_sky", costs["db.match"]),
        ("As a command", "astropy script", costs["agndb match"]),
        ("With both ingests", "astropy script", from_files),
    ]:
        clock, cpu = np.divide(costs[theirs][:2], own[:2])
        print(f"{name}: {clock:.1f}x by the clock, {cpu:.1f}x in CPU time")


def memory(folder: Path) -> None:
    report(ingests(folder) | {"agndb match": agndb_command(folder, *_MATCH)})
    print(
        agndb.open(folder / "agndb.duckdb")
        .sql("select n_left, n_matched, chance_rate from cross_matches")
        .row(0, named=True)
    )
    if (peak_gb := resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6) > MEMORY_LIMIT_GB:
        sys.exit(f"A command took {peak_gb:.1f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "memory"])
    parser.add_argument("--left", type=float, default=1e6)
    parser.add_argument("--right", "--rows", type=float)
    options = parser.parse_args()
    benchmark, n_right = (speed, 1e7) if options.what == "speed" else (memory, 1e8)
    with tempfile.TemporaryDirectory() as folder:
        # In another process, because a child's peak memory starts from its parent's.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(
                write_catalogues, Path(folder), int(options.left), int(options.right or n_right)
            ).result()
        benchmark(Path(folder))


if __name__ == "__main__":
    main()
