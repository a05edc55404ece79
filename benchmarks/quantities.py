"""Time the decomposition and measurement of real AGN, and find the peak memory of `measure`.

    python benchmarks/quantities.py [--copies 6] [--memory] [--rival PYTHON]

The inputs are copies of the spectra in $AGNDB_DATA/sdss/agn. PYTHON is an interpreter that has qsospec.
It also runs with agndb 0.1.0.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fitsio
import numpy as np

import agndb

N_RIVAL_SPECTRA = 12
MEASURE = """
import sys, agndb
agndb.open(sys.argv[1], progress=False).measure("robust", workers=1)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def timed(label, work, count):
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    wall, cpu = (time.perf_counter() - wall) / count, (sum(os.times()[:4]) - cpu) / count
    print(f"{label:44} {cpu * 1e3:7.2f} ms CPU {wall * 1e3:7.2f} ms wall", flush=True)
    return cpu


def warehouse_of_copies(folder, paths, n_copies):
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    for start in range(0, n_copies, 10):
        (folder / "spectra").mkdir()
        for number in range(start, min(start + 10, n_copies)):
            for path in paths:
                copy = shutil.copyfile(path, folder / "spectra" / f"spec-{number}-{path.name}")
                with fitsio.FITS(copy, "rw") as file:
                    mjd = file[2].read(columns=["MJD"], upper=True)["MJD"]
                    file[2].write_column("MJD", mjd + 10_000 * (number + 1))
        db.ingest_spectra(folder / "spectra", workers=1)
        shutil.rmtree(folder / "spectra")
    return db


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=6)
    parser.add_argument("--memory", action="store_true", help="measure in a process of its own (Linux only)")
    parser.add_argument("--rival", metavar="PYTHON")
    options = parser.parse_args()
    paths = sorted(Path(os.environ["AGNDB_DATA"], "sdss/agn").glob("*.fits"))
    with tempfile.TemporaryDirectory() as folder:
        warm = agndb.open(Path(folder, "warm.duckdb"), progress=False)
        warm.ingest_spectra(paths[::10], workers=1)
        warm.fit_spectra("robust", workers=1)
        warm.measure("robust", workers=1)
        db = warehouse_of_copies(Path(folder), paths, options.copies)
        count = db.sql("select count(*) from spectra").item()
        print(f"{count} spectra; times are for one")
        ours = timed("fit spectra --method robust", lambda: db.fit_spectra("robust", workers=1), count)
        if options.memory:
            peak_kb = int(subprocess.check_output([sys.executable, "-c", MEASURE, db.path]))
            print(f"measure peaks at {peak_kb / 1024:.0f} MB")
            return
        ours += timed("measure --method robust", lambda: db.measure("robust", workers=1), count)
        print(f"{'both':44} {ours * 1e3:7.2f} ms CPU")
        timed("measure, with nothing missing", lambda: db.measure("robust"), count)
    if options.rival:
        script, some = Path(__file__).with_name("qsospec_fit.py"), paths[:: len(paths) // N_RIVAL_SPECTRA]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = [options.rival, script, "mgii,hbeta_oiii,halpha_nii_sii", *some]
        rows = subprocess.check_output(command, env=one_thread).splitlines()
        rival = np.mean([json.loads(row)["cpu_s"] for row in rows])
        print(f"{'qsospec':44} {rival * 1e3:7.0f} ms CPU: {rival / ours:.0f} times our fit and measurement")


if __name__ == "__main__":
    main()
