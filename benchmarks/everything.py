"""Time and peak memory of every feature, through the command line and through Python.

    python benchmarks/everything.py [--sizes one middle usual large] [--doors cli python] [--only REGEX]

The sizes are 1, 100, 711 and 20,000 sources, with 1, 400, 11,647 and 116,470 spectra. The spectra come from
$AGNDB_DATA/sdss/agn. A command's time includes its start; Python's calls share one process, like a notebook.
Memory is the sum over a command and its workers. The large size takes hours and 30 GB of disk.
At the middle size, the command line shows only the commonest views and figures, since each costs a start.
"""

import argparse
import csv
import multiprocessing
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, suppress
from operator import methodcaller as call
from pathlib import Path
from typing import NamedTuple

import psutil

import agndb
from agndb import sql
from agndb.figures import PLOTS

SIZES = {"one": (1, 1), "middle": (100, 400), "usual": (711, 11_647), "large": (20_000, 116_470)}
TABLE_SUFFIXES = ("csv", "ecsv", "fits", "xml", "tbl", "parquet")
EXPORT_SUFFIXES = ("csv", "ecsv", "fits", "vot", "parquet", "tex", "mrt")
BULK_VIEWS = (
    "sed_samples",
    "sed_chains",
    "population_draws",
    "composite_draws",
    "spectrum_pixels",
    "eigencoefficients",
)
COMMONEST = r" (sed_results|decompositions|spectrum_quantities|paper_comparison|sed|spectrum|bpt)$"
FIRST_SPECTRUM = "1000-60000-0001"
# Slow features get a share of the objects: one in so many.
SHARE_FOR_OPTIONS, SHARE_FOR_REDSHIFTS, SHARE_FOR_MEASURING = 40, 1000, 40
LEAST_MEASURED, MOST_FOR_MARSHALL = 100, 2000


class Step(NamedTuple):
    name: str
    words: list[object] | None
    """None for what only Python can do."""
    method: Callable[[agndb.Database], object]


def steps(inputs: Path, n_sources: int, n_spectra: int) -> Iterator[Step]:
    yield from ingest_steps(inputs)
    yield Step("fit sed", ["fit", "sed", "survey"], call("fit_sed", "survey"))
    ids = [str(index) for index in range(min(n_sources, MOST_FOR_MARSHALL))]
    words = ["fit", "sed", "survey", "--model", "marshall", "--name", "old", *repeated("--source", ids)]
    method = call("fit_sed", "survey", model="marshall", name="old", sources=ids)
    yield Step(f"fit sed --model marshall, {len(ids):,} sources", words, method)
    for name in ("paper", "robust"):
        yield Step(f"fit spectra {name}", ["fit", "spectra", "--method", name], call("fit_spectra", name))
    some = [
        f"{1000 + index // 640}-60000-{1 + index % 640:04}"
        for index in range(max(n_spectra // SHARE_FOR_MEASURING, min(n_spectra, LEAST_MEASURED)))
    ]
    words = ["measure", "--method", "robust", *repeated("--spectrum", some)]
    yield Step(f"measure, {len(some):,} spectra", words, call("measure", "robust", spectra=some))
    yield Step("compare-lines", ["compare-lines"], call("compare_lines"))
    yield Step("fit population", ["fit", "population"], call("fit_population"))
    for quantity, against in ("log_sfr", "log_mass"), ("log_mass_bh", "log_mass_host"):
        words = ["fit", "population", quantity, "--against", against]
        yield Step(" ".join(words), words, call("fit_population", quantity, against=against))
    yield from output_steps()
    yield from option_steps(n_sources)
    yield Step("fit_source", None, fit_from_arrays)
    yield from upkeep_steps()


def fit_from_arrays(db: agndb.Database) -> object:
    rows = db.sql(
        "from photometry join sources using (catalog, source_id) where catalog = 'survey' and source_id = '0'"
    )
    return agndb.fit_source(rows["band"], rows["flux_ujy"], rows["flux_err_ujy"], rows["z"][0])


def upkeep_steps() -> Iterator[Step]:
    yield Step("runs", ["runs"], call("runs"))
    yield Step("results", ["results"], call("result_sets"))
    yield Step("runs compare", ["runs", "compare", "shown", "old"], call("compare_runs", "shown", "old"))
    query = "from sed_results"
    yield on_marshalls(Step("--results", ["sql", query, "--format", "csv"], call("sql", query)))
    yield Step(
        "results name", ["results", "name", "old", "marshall"], call("name_results", "old", "marshall")
    )
    yield Step("runs prune", ["runs", "prune", "--all"], call("prune_runs", "all"))
    yield Step("results show", ["results", "show", "marshall"], call("show_results", "marshall"))
    yield Step("repair", ["repair", "-o", "repaired.duckdb"], call("repair", "repaired.duckdb"))
    yield Step("remove", ["remove", "deep", "--force"], call("remove", "deep", force=True))


def ingest_steps(inputs: Path) -> Iterator[Step]:
    files = {f"ingest {suffix}": (inputs / f"sources.{suffix}", "survey") for suffix in TABLE_SUFFIXES}
    for name, (file, catalog) in (
        files | {"ingest 100 times the rows": (inputs / "deep.parquet", "deep")}
    ).items():
        words = ["ingest", "table", file, "--name", catalog, "--dereddened"]
        yield Step(name, words, call("ingest_table", file, catalog, dereddened=True))
    yield Step("match", ["match", "survey", "deep", "--radius", 1], call("match", "survey", "deep", 1.0))
    errors = {"survey": 1.0, "deep": 0.1}
    words = ["counterparts", "survey", "deep", "--radius", 5, *repeated("--error", ["survey=1", "deep=0.1"])]
    yield Step("counterparts", words, call("counterparts", "survey", "deep", 5.0, errors_arcsec=errors))
    words = [*words, "--magnitude", "deep=mag"]
    options = {"errors_arcsec": errors, "magnitudes": {"deep": ["mag"]}}
    yield Step("counterparts --magnitude", words, call("counterparts", "survey", "deep", 5.0, **options))
    words = ["sample", "--no-counterparts", "--parent", "survey", "--neighbours", "deep", "--min-z", 0]
    yield Step(
        "sample", words, call("sample", use_counterparts=False, parent="survey", neighbours="deep", min_z=0)
    )
    yield Step(
        "ingest spectra",
        ["ingest", "spectra", inputs / "spectra"],
        call("ingest_spectra", inputs / "spectra"),
    )
    words = ["ingest", "spectra", inputs / "plain", "--z", 0.2, "--mw-ebv", 0]
    yield Step("ingest spectra as text", words, call("ingest_spectra", inputs / "plain", z=0.2, mw_ebv=0))


def output_steps() -> Iterator[Step]:
    yield Step("status", ["status"], call("status"))
    yield Step("tables", ["tables"], call("tables"))
    yield Step("tables sed_results", ["tables", "sed_results"], call("tables", "sed_results"))
    for view in (each.name for each in sql.derived() if each.is_view):
        query = f"select count(columns(*)) from {view}" if view in BULK_VIEWS else f"from {view}"
        yield Step(f"view {view}", ["sql", query, "--format", "csv"], call("sql", query))
    exports = [
        *(("sed_results", suffix) for suffix in EXPORT_SUFFIXES),
        ("table2", "mrt"),
        ("spectrum_quantities", "fits"),
        ("sed_samples", "parquet"),
    ]
    for relation, suffix in exports:
        file = f"{relation}.{suffix}"
        yield Step(f"export {file}", ["export", relation, "-o", file], call("export", relation, file))
    yield Step("export-draws", ["export-draws", "0", "-o", "0.npz"], call("draws", "0", path="0.npz"))
    for name, plot in PLOTS.items():
        if plot.subject != "experiments":  # These take a fixed time.
            ids = {"source": ["0"], "spectrum": [FIRST_SPECTRUM]}.get(plot.subject, [])
            file = f"{name}.png"
            step = Step(f"plot {name}", ["plot", name, *ids, "-o", file], call("plot", name, *ids, path=file))
            yield on_marshalls(step) if name in ("alpha-ox", "baldwin") else step
    yield Step("report", ["report"], call("report"))


def on_marshalls(step: Step) -> Step:
    """The same step on the named set of Marshall et al.'s fits."""
    words = ["--results", "old", *step.words]
    return Step(step.name, words, lambda db: step.method(agndb.open(db.path, results="old")))


def option_steps(n_sources: int) -> Iterator[Step]:
    for share, words, options in [
        (SHARE_FOR_OPTIONS, "--preset paper", {"preset": "paper"}),
        (SHARE_FOR_OPTIONS, "--joint", {"joint": True}),
        (SHARE_FOR_OPTIONS, "--xrays", {"xrays": True}),
        (SHARE_FOR_OPTIONS, "--config torus.toml", {"config": "torus.toml"}),
        (SHARE_FOR_OPTIONS, "--draws 100", {"draws": 100}),
        (
            SHARE_FOR_REDSHIFTS,
            "--preset quasars --free-redshift all",
            {"preset": "quasars", "free_redshift": "all"},
        ),
    ]:
        some = range(n_sources // share + 1)
        command = ["fit", "sed", "survey", *words.split(), *repeated("--source", some)]
        yield Step(
            f"fit sed {words}, 1 in {share}", command, call("fit_sed", "survey", sources=some, **options)
        )


def repeated(option: str, values) -> list[object]:
    return [word for value in values for word in (option, value)]


def measured(work: Callable[[], object], *, in_this_process: bool) -> tuple[float, float, float]:
    """Seconds on the clock and of CPU, and the peak of resident memory in MB."""
    me, peak_bytes, is_done = psutil.Process(), [0], threading.Event()

    def watch() -> None:
        while not is_done.wait(0.1):
            with suppress(psutil.Error):
                family = me.children(recursive=True) + [me] * in_this_process
                peak_bytes.append(sum(each.memory_info().rss for each in family))

    def cpu_seconds() -> float:
        return sum(me.cpu_times()[0 if in_this_process else 2 : 4])

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.perf_counter(), cpu_seconds()
    try:
        work()
    finally:
        is_done.set()
    peak_bytes.append(me.memory_info().rss * in_this_process)
    return time.perf_counter() - wall, cpu_seconds() - cpu, max(peak_bytes) / 1e6


def run_command(words: list[object]) -> None:
    command = [Path(sys.executable).with_name("agndb"), "--quiet", "--db", "agndb.duckdb", *map(str, words)]
    ended = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if ended.returncode:
        raise agndb.AgndbError(ended.stderr.strip())


def is_wanted(step: Step, door: str, size: str, only: str) -> bool:
    if door == "cli":
        is_rare = step.name.startswith(("view ", "plot ")) and not re.search(COMMONEST, step.name)
        if step.words is None or (is_rare and size == "middle"):
            return False
    return bool(re.search(only, step.name))


def through_door(door: str, size: str, inputs: Path, folder: Path, only: str) -> list[tuple]:
    """A refusal is printed and left out: one source has no population to plot."""
    rows = []
    shutil.copytree(inputs / "settings", folder, dirs_exist_ok=True)
    with chdir(folder):
        db = agndb.open("agndb.duckdb", progress=False)
        for step in (each for each in steps(inputs, *SIZES[size]) if is_wanted(each, door, size, only)):
            work = (lambda: step.method(db)) if door == "python" else (lambda: run_command(step.words))  # noqa: B023
            try:
                wall, cpu, peak_mb = measured(work, in_this_process=door == "python")
            except agndb.AgndbError as refusal:
                print(f"{size:6}{door:7}{step.name:56} refused: {refusal}", flush=True)
                continue
            rows.append((size, door, step.name, round(wall, 3), round(cpu, 3), round(peak_mb)))
            print(
                f"{size:6}{door:7}{step.name:56}{wall:8.2f} s {cpu:8.2f} CPU s {peak_mb:6.0f} MB", flush=True
            )
            if step.name == "fit sed":
                fitting = db.sql("select sum(cpu_seconds) from sed_fits").item()
                print(f"{'':13}{fitting / cpu:.0%} of that CPU time was in the fitter", flush=True)
    return rows


def in_new_process(function: Callable, *arguments: object):
    """So that its memory and imports are its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def write_inputs(folder: Path, size: str, seed: int) -> None:
    from survey_inputs import write_survey

    folder.mkdir()
    write_survey(folder, *SIZES[size], seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--doors", nargs="+", choices=["cli", "python"], default=["cli", "python"])
    parser.add_argument("--only", default="", help="the steps to run, with those that they need")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--csv", type=Path, help="also write the rows here")
    parser.add_argument("--keep", type=Path, help="keep the inputs and warehouses here, and reuse them")
    options, rows = parser.parse_args(), [("size", "door", "step", "seconds", "cpu_seconds", "peak_mb")]
    with tempfile.TemporaryDirectory() as scratch:
        (root := (options.keep or Path(scratch)).absolute()).mkdir(exist_ok=True)
        for size in options.sizes:
            if not (inputs := root / size).exists():
                in_new_process(write_inputs, inputs, size, options.seed)
            for door in options.doors:
                rows += in_new_process(through_door, door, size, inputs, inputs / door, options.only)
                if not options.keep:
                    shutil.rmtree(inputs / door)
    if options.csv:
        with options.csv.open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main()
