"""CPU time to create, open and query a warehouse, and to upgrade a large one, beside an earlier release.

    python benchmarks/warehouse.py EARLIER_AGNDB [MILLIONS_OF_PIXELS]

EARLIER_AGNDB is the `agndb` command of release 0.1.0.
"""

import lzma
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

FIXTURE = Path(__file__).parents[1] / "tests/warehouse/released/format-1.duckdb.xz"
TABLE = "id,ra,dec,z,sdss_g,sdss_g_err\na,1,2,0.5,20,0.1\n"
INGEST = "ingest", "table", "--name", "small", "--unit", "mag"
QUERIES = ("select 1", "from sed_results", "from decompositions", "from spectrum_quantities")


def usage(*command, cache):
    """The CPU seconds and the peak megabytes of a command."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | {"AGNDB_CACHE": str(cache)}, **quiet)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, command
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main(folder, earlier, millions):
    commands = {"earlier": earlier, "this": Path(sys.executable).with_name("agndb")}
    (table := folder / "table.csv").write_text(TABLE)
    times = {}
    for release in commands:
        (folder / f"{release}.duckdb").write_bytes(lzma.decompress(FIXTURE.read_bytes()))
    for turn in range(6):
        for release, command in commands.items():
            new = folder / f"{release}{turn}.duckdb"
            tasks = {"ingest into a new file" + ", first ever" * (turn == 0): (new, *INGEST, table)}
            tasks |= {query: (folder / f"{release}.duckdb", "sql", query) for query in QUERIES}
            for task, arguments in tasks.items():
                seconds, _ = usage(command, "--db", *arguments, cache=folder / release)
                times.setdefault(task, {}).setdefault(release, []).append(seconds)
    for task, by_release in times.items():
        print(f"{task:36}", *(f"{name} {statistics.median(each):.3f} s" for name, each in by_release.items()))

    large = folder / "earlier.duckdb"
    with duckdb.connect(large) as connection:
        rows = f"select 1000000 + i, random(), random() from range({millions * 10**6}) as t(i)"
        connection.execute(f"insert into stored_pixels {rows}")
    for task in (("sql", "select 1"), ("repair", "-o", folder / "repaired.duckdb")):
        before = large.stat().st_size
        seconds, megabytes = usage(commands["this"], "--db", large, *task, cache=folder / "this")
        name, after = ("upgrade", large) if task[0] == "sql" else ("repair", task[-1])
        print(
            f"{name}: {seconds:.1f} s, {megabytes:.0f} MB of memory, "
            f"{before / 1e6:.0f} MB to {after.stat().st_size / 1e6:.0f} MB on disk"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 100)
