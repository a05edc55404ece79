"""Counterparts against NWAY (pip install nway), against a planted truth, and in a catalogue of 10⁸ rows.

python benchmarks/counterparts.py nway FOLDER     the folder has NWAY's three COSMOS_*.fits
python benchmarks/counterparts.py calibration [--left 1e5] [--seed 11]
python benchmarks/counterparts.py memory [--left 1e6] [--right 1e8]
"""

import argparse
import os
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from match import MEMORY_LIMIT_GB, agndb_command, command, ingests, report, write_catalogues

import agndb

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.planted_sky import calibration, planted_sky

ROUNDS = 3
SECURE = 0.8
_FILES = {"XMM": "COSMOS_XMM.fits", "OPT": "COSMOS_OPTICAL.fits", "IRAC": "COSMOS_IRAC.fits"}
_TWO = "counterparts XMM OPT --radius 15 --error OPT=0.1"
_THREE = "counterparts XMM OPT IRAC --radius 15 --error OPT=0.1 --error IRAC=0.5"
_NWAY = "COSMOS_XMM.fits :pos_err COSMOS_OPTICAL.fits 0.1"
_GIVEN = "--radius 15 --prior-completeness 0.9 --out nway.fits"
# Each case is NWAY's arguments, and ours.
_CASES = {
    "two catalogues": (f"{_NWAY} {_GIVEN}", _TWO),
    "three, with priors": (
        f"{_NWAY} COSMOS_IRAC.fits 0.5 {_GIVEN} --mag OPT:MAG auto --mag IRAC:mag_ch1 auto --mag-radius 4",
        f"{_THREE} --magnitude OPT=MAG --magnitude IRAC=mag_ch1",
    ),
}


def against_nway(folder: Path, data: Path) -> None:
    """Each time is the best of the rounds. NWAY's cache of matches is emptied before each."""
    for name, file in _FILES.items():
        shutil.copyfile(data / file, folder / file)
        agndb_command(folder, "ingest", "table", folder / file, "--name", name)
    os.chdir(folder)
    Path("I_will_check_for_NWAY_updates_myself_thank_you").touch()
    os.environ |= {"MPLBACKEND": "agg", "TQDM_DISABLE": "1", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Both run compiled, as installed programs do.
    nway = shutil.which("nway.py") or Path(sys.executable).with_name("nway.py")

    def theirs(words: str) -> tuple[float, float, float]:
        shutil.rmtree("cache", ignore_errors=True)
        return command(nway, *words.split())

    for case, (their_words, our_words) in _CASES.items():
        nways = min(theirs(their_words) for _ in range(ROUNDS))
        report({f"NWAY, {case}": nways})
        for label, more in {"NWAY's settings": "--area 2 --completeness 0.9", "all fitted": ""}.items():
            ours = min(agndb_command(folder, *f"{our_words} {more}".split()) for _ in range(ROUNDS))
            report({f"agndb, {label}": ours})
            print(f"  {nways[0] / ours[0]:.1f}x by the clock, {nways[1] / ours[1]:.1f}x in CPU time")
            _compare(agndb.open(folder / "agndb.duckdb"))
    report({"agndb, starting only": min(agndb_command(folder, "sql", "select 1") for _ in range(ROUNDS))})
    _among_false_sources(agndb.open(folder / "agndb.duckdb", progress=False))


def _compare(db: agndb.Database) -> None:
    from astropy.table import Table

    nway = Table.read("nway.fits")
    nway = nway[(nway["match_flag"] == 1) & (nway["p_any"] > SECURE)]
    ours = db.sql("select left_id::bigint, right_catalog, right_id::bigint from counterparts where is_best")
    best = {(left, catalog): right for left, catalog, right in ours.rows()}
    names = [name for name in ("OPT", "IRAC") if f"{name}_ID" in nway.colnames]
    is_same = np.array(
        [all(best.get((row["XMM_ID"], name), -99) == row[f"{name}_ID"] for name in names) for row in nway]
    )
    for cut, chosen in {"p_any": is_same, "p_any and p_i": is_same[nway["p_i"] > SECURE]}.items():
        print(f"  The same best counterpart for {chosen.mean():.1%} of {len(chosen):,} with {cut} > {SECURE}")


def _among_false_sources(db: agndb.Database) -> None:
    """Half of the sources are copies moved by 70 arcsec, which have no counterpart."""
    both = db.sql(
        "select source_id || suffix as id, ra, dec + shift / 3600 as dec, pos_err from sources "
        "cross join (values ('', 0), (' moved', 70)) as copies (suffix, shift) where catalog = 'XMM'"
    )
    db.ingest_table(both, "both")
    errors, magnitudes = {"OPT": 0.1, "IRAC": 0.5}, {"OPT": "MAG", "IRAC": "mag_ch1"}
    print(db.counterparts("both", ["OPT", "IRAC"], 15, errors_arcsec=errors, magnitudes=magnitudes))
    for n, claimed, real in db.sql(
        "select count(*), avg(p_any), avg((left_id not like '% moved')::int) from counterpart_sources "
        "where left_catalog = 'both' group by least(floor(5 * p_any), 4) order by 2"
    ).rows():
        print(f"Of {n:5,} sources with p_any near {claimed:.2f}, {real:.2f} are real")


def against_truth(folder: Path, n_left: int, seed: int) -> None:
    db = agndb.open(folder / "agndb.duckdb", progress=False)
    for name, table in planted_sky(seed, n_left, xrays_per_deg2=5000).items():
        db.ingest_table(table, name)
    names = ["optical", "infrared", "ultraviolet"]
    print("True share minus claimed probability, in each tenth:")
    for n_catalogs, has_priors in [(1, False), (1, True), (2, False), (2, True), (3, True)]:
        rights = names[:n_catalogs]
        db.counterparts("xray", rights, 12, magnitudes=dict.fromkeys(rights * has_priors, "brightness"))
        tenths = calibration(db).with_columns(error=pl.col("found") - pl.col("claimed"))
        errors = " ".join(f"{each:+.3f}" for each in tenths["error"])
        print(f"{n_catalogs} searched, priors {has_priors!s:5}: {errors}; n >= {tenths['n'].min():,}")


def memory(folder: Path, n_left: int, n_right: int) -> None:
    # In another process, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_catalogues, folder, n_left, n_right, has_magnitudes=True).result()
    report(ingests(folder))
    words = "counterparts left right --radius 15 --error left=0.3 --error right=0.01 "
    words += "--magnitude right=brightness"
    cost = agndb_command(folder, *words.split())
    report({"agndb counterparts": cost})
    summary = "select count(*), avg(completeness), avg((p_any > 0.8)::int) as secure from counterpart_sources"
    print(agndb.open(folder / "agndb.duckdb").sql(summary).row(0, named=True), "where half are planted")
    if cost[2] > MEMORY_LIMIT_GB:
        sys.exit(f"It took {cost[2]:.1f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["nway", "calibration", "memory"])
    parser.add_argument("data", type=Path, nargs="?", default=Path())
    parser.add_argument("--left", type=float)
    parser.add_argument("--right", type=float, default=1e8)
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "nway":
            against_nway(Path(folder), options.data.absolute())
        elif options.what == "calibration":
            against_truth(Path(folder), int(options.left or 1e5), options.seed)
        else:
            memory(Path(folder), int(options.left or 1e6), int(options.right))


if __name__ == "__main__":
    main()
