"""The time of every view on a warehouse, and on copies of it with many times the sources and spectra.

    python benchmarks/views.py WAREHOUSE [--times 1 10 100]

The copies keep only the draws of each source's preferred family, and no pixels, to fit on an ordinary disk.
Views with a row for each draw, pixel or coefficient are left out: their time is that of their output.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
from everything import BULK_VIEWS

from agndb.warehouse import Warehouse

# How each key differs in the nth copy.
KEYS = {
    "source_id": "source_id || '-' || {n}",
    "spectrum_id": "concat(10 * {n}, spectrum_id)",  # As sdss_spectrum_id names the copy's plate.
    "job_id": "job_id + 1000000 * {n}",
    "fit_key": "if(fit_key is null, null, hash(fit_key, {n}))",
    "measure_key": "hash(measure_key, {n})",
    "ra": "(ra + 3.3 * {n}) % 360",
    "plate": "plate + 100000 * {n}",
}


def multiply(original: Path, path: Path, times: int) -> None:
    with Warehouse(path).writing() as connection:
        tables = connection.execute(
            "select schema_name || '.' || table_name, list(column_name) "
            "from duckdb_columns() semi join duckdb_tables() using (table_oid) "
            "where table_name not in ('warehouse_format', 'stored_pixels') group by all"
        ).fetchall()
        connection.execute("attach '{}' as original (read_only)".format(str(original).replace("'", "''")))
        connection.execute(
            "create temporary table preferred as "
            "select job_id, arg_min(family, chi2 + 2 * n_parameters) as family "
            "from original.internal.sed_job_fits group by job_id"
        )
        for table, columns in tables:
            changes = [f"{KEYS[name]} as {name}" for name in columns if name in KEYS]
            rows = f"original.{table}" + " semi join preferred using (job_id, family)" * (
                table.endswith(".sed_job_draws")
            )
            for n in range(times if changes else 1):
                replaced = f"replace ({', '.join(changes).format(n=n)})" if n else ""
                connection.execute(f"insert into {table} select * {replaced} from {rows}")


def time_views(path: Path) -> dict[str, float]:
    seconds = {}
    with duckdb.connect(path, read_only=True) as connection:
        [counts] = connection.execute(
            "select (select count(*) from sed_results), count(*) from spectra"
        ).fetchall()
        print("{:,} sources and {:,} spectra".format(*counts))
        for (view,) in connection.execute(
            "select view_name from duckdb_views() where not internal and schema_name = 'main'"
        ).fetchall():
            if view not in BULK_VIEWS:
                started = time.perf_counter()
                connection.sql(f"from {view}").to_arrow_table()
                seconds[view] = time.perf_counter() - started
    return seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("warehouse", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10, 100])
    options, timings = parser.parse_args(), []
    for times in options.times:
        with tempfile.TemporaryDirectory() as folder:
            multiply(options.warehouse, Path(folder, "copies.duckdb"), times)
            timings.append(time_views(Path(folder, "copies.duckdb")))
    print(f"{'seconds':32}", *(f"{times:7}x" for times in options.times))
    for view in sorted(timings[0], key=timings[-1].get, reverse=True):
        print(f"{view:32}", *(f"{each[view]:8.2f}" for each in timings))
