"""The report of a large survey: its CPU time beside that of the fits, its memory, and how soon it opens.

    python benchmarks/report.py TABLE SPECTRA FOLDER [--sources 20000] [--spectra 11647] [--unit UNIT]

It fits the first sources of a table and a folder of spectra, and copies their rows in SQL up to the survey's
size. The fits' time is theirs, scaled up. FOLDER needs 5 GB, and a second run reuses the warehouse there.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from views import KEYS

import agndb
from agndb.warehouse import Warehouse

N_FITTED = 100
PIXEL_KEYS = {name: f"{name} + {{n}} * {{n_pixels}}" for name in ("pixel_id", "first_pixel_id")}
VIEWS = {
    "The first page": "index.html",
    "The list of sources": "sources.html#filter=z>1&sort=-chi2_reduced",
    "That with a plot": "sources.html#x=z&y=log_mass_p50",
    "A source": "sources.html#id={source}",
    "A spectrum": "spectra.html#id={spectrum}",
}


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def fit(path: Path, table: Path, spectra: Path, unit: str | None) -> dict[str, float]:
    """The CPU seconds of the fits, for one source and one spectrum."""
    db = agndb.open(path)
    db.ingest_table(table, "whole", unit=unit, dereddened=True)
    with Warehouse(path).writing() as connection:
        first = f"select source_id from sources order by source_id limit {N_FITTED}"
        for name in "photometry", "sources":
            connection.execute(f"delete from {name} where source_id not in ({first})")
    db.fit_sed("whole", workers=1)
    # A first pass in a warehouse of its own leaves the kernels compiled and the templates read.
    for each in agndb.open(path.with_name("warm.duckdb")), db:
        each.ingest_spectra(spectra)
        started = cpu_seconds()
        each.fit_spectra(workers=1)
        each.measure(workers=1)
    path.with_name("warm.duckdb").unlink()
    return {
        "spectrum": (cpu_seconds() - started) / db.sql("select count(*) from spectra").item(),
        "source": db.sql("select sum(cpu_seconds) from sed_fits").item() / N_FITTED,
    }


def multiply(path: Path, n_sources: int, n_spectra: int) -> None:
    """Each count is rounded up to a whole number of copies."""
    with Warehouse(path).writing() as connection:
        [(fitted_spectra, n_pixels)] = connection.execute(
            "select count(*), max(first_pixel_id + n_pixels) from spectra"
        ).fetchall()
        tables = connection.execute(
            "select table_name, list(column_name) from duckdb_columns() semi join duckdb_tables() "
            "using (table_oid) group by all"
        ).fetchall()
    keys = {name: change for name, change in (KEYS | PIXEL_KEYS).items() if name != "measure_key"}
    for table, columns in tables:
        if changes := [f"{keys[name]} as {name}" for name in columns if name in keys]:
            is_of_sources = bool({"source_id", "job_id"} & set(columns))
            times = math.ceil(n_sources / N_FITTED if is_of_sources else n_spectra / fitted_spectra)
            with Warehouse(path).writing() as connection:
                connection.execute(f"create temporary table original as from {table}")
                for n in range(1, times):
                    replaced = ", ".join(changes).format(n=n, n_pixels=n_pixels)
                    connection.execute(f"insert into {table} select * replace ({replaced}) from original")
    copy_measurements(path, [table for table, columns in tables if "measure_key" in columns])


def copy_measurements(path: Path, tables: list[str]) -> None:
    """Their keys are hashes that a view works out."""
    with Warehouse(path).writing() as connection:
        connection.execute(
            "create temporary table copies as "
            "select distinct original.measure_key, copied.measure_key as new_key "
            "from measurement_inputs as original "
            "join measurement_inputs as copied using (data_checksum, method) "
            "where original.status = 'ok' and copied.status = 'not_measured'"
        )
        for table in tables:
            connection.execute(
                f"insert into {table} select {table}.* replace (new_key as measure_key) "
                f"from {table} join copies using (measure_key) order by new_key"
            )


def write(path: Path, site: Path) -> tuple[float, float]:
    """The command's CPU seconds, and its peak memory with its workers in GB."""
    started, peak = cpu_seconds(), 0
    command = subprocess.Popen([Path(sys.executable).with_name("agndb"), "--db", path, "report", site])
    while command.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(command.pid)
            peak = max(
                peak, sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)])
            )
        time.sleep(0.1)
    if command.returncode:
        sys.exit("The report failed.")
    return cpu_seconds() - started, peak / 1e9


def time_opening(site: Path, **ids: str) -> None:
    """Each view in a new tab with an empty cache, until its last plot is drawn: the median of three.

    On a busy machine, the CPU time of the page's main thread is the better guide.
    """
    offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)
        for name, address in VIEWS.items():
            seconds = []
            for _ in range(3):
                page = browser.new_page(offline=True)
                tools, started = page.context.new_cdp_session(page), time.perf_counter()
                tools.send("Performance.enable", {"timeDomain": "threadTicks"})
                page.goto(f"{site.absolute().as_uri()}/{address.format(**ids)}")
                if "#" in address:
                    page.wait_for_function("'shown' in document.getElementById('listing').dataset")
                metrics = {
                    each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
                }
                seconds.append((time.perf_counter() - started, metrics["ThreadTime"], metrics["ProcessTime"]))
                page.close()
            print(
                name,
                "opens in {:.2f} s, with {:.2f} CPU s in its main thread and {:.2f} in all".format(
                    *sorted(seconds)[1]
                ),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for argument in "table", "spectra_folder", "folder":
        parser.add_argument(argument, type=Path)
    parser.add_argument("--sources", type=int, default=20_000)
    parser.add_argument("--spectra", type=int, default=11_647)
    parser.add_argument("--unit", help="Of the table's fluxes, if it does not say.")
    options = parser.parse_args()
    path, costs, site = (options.folder / name for name in ("survey.duckdb", "costs.json", "report"))
    if not costs.exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        each = fit(path, options.table, options.spectra_folder, options.unit)
        multiply(path, options.sources, options.spectra)
        costs.write_text(json.dumps(each))
    each, db = json.loads(costs.read_text()), agndb.open(path)
    n_sources, source = db.sql("select count(*), max(source_id) from sed_results").row(0)
    n_spectra, spectrum = db.sql(
        "select count(distinct spectrum_id), arg_max(spectrum_id, log_mass_bh) from spectrum_quantities"
    ).row(0)
    fits_seconds = n_sources * each["source"] + n_spectra * each["spectrum"]
    seconds, peak_gb = write(path, site)
    size_mb = sum(file.stat().st_size for file in site.rglob("*")) / 1e6
    print(
        f"{n_sources:,} sources at {each['source']:.3f} s, {n_spectra:,} spectra at {each['spectrum']:.4f} s"
    )
    print(f"It takes {seconds:.0f} CPU s, {seconds / fits_seconds:.1%} of the fits' {fits_seconds:.0f} s")
    print(f"It needs {peak_gb:.2f} GB of memory, and {size_mb:.0f} MB of disk")
    time_opening(site, source=source, spectrum=spectrum)
