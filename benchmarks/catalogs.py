"""Ingesting each format, beside astropy's reading of it; and the surveys and sample of a simulated field.

python benchmarks/catalogs.py formats [--rows 1e3 1e5]
python benchmarks/catalogs.py field [--objects 1e4 1e6]
"""

import argparse
import functools
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from astropy.table import Table
from match import call, command

import agndb
from agndb.demo import simulated
from agndb.demo.simulated import formats
from agndb.ingest.bands import PAPER_BANDS

AGNDB = Path(sys.executable).with_name("agndb")
ASTROPY_FORMATS = {
    "csv": "ascii.csv",
    "fits": "fits",
    "ecsv": "ascii.ecsv",
    "xml": "votable",
    "tbl": "ascii.ipac",
}


def time_formats(folder: Path, n_rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = {
        "id": np.arange(n_rows),
        "ra": rng.uniform(0, 360, n_rows),
        "dec": rng.uniform(-60, 60, n_rows),
    }
    magnitudes = rng.uniform(18, 25, n_rows)
    for band in PAPER_BANDS:
        columns |= {
            band: rng.normal(magnitudes, 0.2).round(4),
            f"{band}_err": rng.uniform(0.01, 0.2, n_rows).round(4),
        }
    frame = pl.DataFrame(columns)
    frame.write_parquet(folder / "table.parquet")
    for suffix, format_name in {"parquet": None, **ASTROPY_FORMATS}.items():
        path, db = folder / f"table.{suffix}", agndb.open(folder / f"{suffix}.duckdb", progress=False)
        if format_name:
            formats.astropy_table(frame).write(path, format=format_name)
        whole = command(AGNDB, "--db", db.path, "ingest", "table", path, "--name", "first")[1]
        db.ingest_table(frame.head(1), "warm")
        own = call(functools.partial(db.ingest_table, path, "second"))[1]
        theirs = call(functools.partial(Table.read, path, format=format_name))[1] if format_name else np.nan
        print(
            f"{n_rows:>9,} {suffix:8} command {whole:6.2f}  Python {own:6.2f}  astropy {theirs:6.2f} s CPU",
            flush=True,
        )


def time_field(folder: Path, n_objects: int) -> None:
    simulation = simulated.write(folder, n_background=n_objects)
    steps = {f"ingest {name}": ("ingest", name, "--file", file) for name, file in simulation.files.items()}
    for name, arguments in (steps | {"sample": ("sample",)}).items():
        _, cpu, peak_gb = command(AGNDB, "--quiet", "--db", folder / "agndb.duckdb", *arguments)
        print(f"{n_objects:>9,} {name:20} {cpu:6.2f} s CPU {peak_gb:5.2f} GB", flush=True)
    db = agndb.open(folder / "agndb.duckdb")
    print(
        f"{n_objects:>9,} {'db.sample':20} {call(db.sample)[1]:6.2f} s CPU, {db.sample().n_sources} sources"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["formats", "field"])
    parser.add_argument("--rows", "--objects", type=float, nargs="+")
    options = parser.parse_args()
    benchmark, sizes = (time_formats, [1e3, 1e5]) if options.what == "formats" else (time_field, [1e4, 1e6])
    for size in options.rows or sizes:
        with tempfile.TemporaryDirectory() as folder:
            benchmark(Path(folder), int(size))


if __name__ == "__main__":
    main()
