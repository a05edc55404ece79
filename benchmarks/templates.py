"""How far results move between the `paper` and `builtin` template sets, on real sources and spectra.

python benchmarks/templates.py PHOTOMETRY.csv SPECTRA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import agndb
from agndb.ingest.bands import PAPER_BANDS

N_SOURCES = 150
SETS = ("paper", "builtin")
TRAINING = (Path(__file__).parents[1] / "tools" / "training_quasars.txt").read_text("utf-8").split()


def print_shift(name: str, both: pl.DataFrame, column: str) -> None:
    shifts = (both[f"{column}_right"] - both[column]).drop_nulls().to_numpy()
    low, median, high = np.percentile(shifts, [16, 50, 84])
    print(f"  {name}: median {median:+.3f}, 68% within {low:+.3f} to {high:+.3f} ({len(shifts)})")


def compare_seds(db: agndb.Database, photometry: str, sets: tuple[str, str] = SETS) -> None:
    db.ingest_table(photometry, "real")
    complete = db.sql(
        "select source_id from sources join photometry using (catalog, source_id) where z > 0.7 "
        f"group by all having count(flux_ujy) = {len(PAPER_BANDS)} order by source_id limit {N_SOURCES}"
    )
    results, fits = [], []
    for name in sets:
        db.fit_sed("real", model="marshall", sources=complete["source_id"], templates=name, workers=1)
        db.show_results(db.runs()["run_id"].max())  # A run on some of the sources is only a trial.
        results.append(db.sql("from sed_results where family is not null"))
        fits.append(db.sql("from sed_fits"))
        seconds = fits[-1].group_by("source_id").agg(pl.sum("cpu_seconds"))["cpu_seconds"].median()
        print(f"{name}: {results[-1]['reliable'].sum()} reliable, {seconds:.3f} CPU s a source")
    both = results[0].join(results[1], on="source_id")
    print(
        f"  The same family is preferred for {(both['family'] == both['family_right']).sum()} of {len(both)}"
    )
    # In the family that `paper` prefers, so that a shift is not a change of model.
    both = results[0].filter("reliable").join(fits[1], on=["source_id", "family"])
    for parameter in ("log_mass", "log_l3000", "log_l_dust", "ebv"):
        print_shift(parameter, both, f"{parameter}_p50")
        print(f"    median error {((both[f'{parameter}_p84'] - both[f'{parameter}_p16']) / 2).median():.3f}")
    narrow = both.filter(pl.col("log_mass_p84") - pl.col("log_mass_p16") < 0.3)
    print_shift("log_mass, where its interval is under 0.3 dex", narrow, "log_mass_p50")


def compare_spectra(db: agndb.Database, folder: str) -> None:
    db.ingest_spectra(folder)
    fits = []
    for name in SETS:
        db.fit_spectra("all", templates=name, workers=1)
        fits.append(db.sql("from decompositions where pipeline_class = 'QSO' and fit_key is not null"))
    held_out = (
        fits[0].join(fits[1], on=["spectrum_id", "method"]).filter(~pl.col("spectrum_id").is_in(TRAINING))
    )
    for (method,), both in held_out.sort("method").group_by("method", maintain_order=True):
        counts = [(both[column] == "ok").sum() for column in ("status", "status_right")]
        print(f"Method {method}: of {len(both)} AGN outside the training set, {counts} are ok")
        for column in ("host_fraction", "fiber_abs_r_agn", "fiber_abs_r_host"):
            print_shift(column, both, column)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare_seds(agndb.open(Path(scratch, "seds.duckdb"), progress=False), sys.argv[1])
        compare_spectra(agndb.open(Path(scratch, "spectra.duckdb"), progress=False), sys.argv[2])
