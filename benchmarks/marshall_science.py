"""What variability, free redshifts and hierarchical models do, on real and planted sources.

    python benchmarks/marshall_science.py TABLE variability|false_hosts|redshift|population

TABLE is a plain table with the paper's ten bands. Its sources at z > 0.7 that have them all are used.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from simulated_photometry import ingest, observed

import agndb
from agndb.fitting.sed.marshall.parameters import PARAMETERS

COMPOSITE = "reliable and family like 'agn_galaxy%'"
VARIABILITY_MAG, REDSHIFT_SOURCES = 0.13, 60
FLAT_PRIORS = {"redshift_prior": [[0.05, 1], [5, 1]]}


def variability(db: agndb.Database) -> None:
    results = {}
    for mag in (0.0, VARIABILITY_MAG):
        db.fit_sed("real", model="marshall", variability=mag)
        results[mag] = db.sql(f"select source_id, log_mass_p50 from sed_results where {COMPOSITE}")
        reliable = db.sql("select count(*) filter (reliable), count(*) from sed_results").row(0)
        median = results[mag]["log_mass_p50"].median()
        print(f"Real, fitted with {mag} mag: {reliable[0]} of {reliable[1]} reliable; mass {median:.3f}")
    both = results[0.0].join(results[VARIABILITY_MAG], on="source_id")
    change = (both["log_mass_p50_right"] - both["log_mass_p50"]).median()
    print(f"  Median change in {len(both)} sources: {change:+.3f} dex")

    # A draw from each real source's posterior is a realistic truth.
    truths = db.sql(
        "from sed_samples join sed_sources using (catalog, source_id) "
        "where family = 'agn_galaxy_lines' and draw = 0 order by source_id"
    )
    rng = np.random.default_rng(0)
    sources = [
        observed(name, np.array(truth), z, rng, relative_noise=0.05, variability_mag=VARIABILITY_MAG)
        for name, z, *truth in truths.select("source_id", "z", *PARAMETERS).rows()
    ]
    ingest(db, "simulated", sources)
    for mag in (0.0, VARIABILITY_MAG):
        db.fit_sed("simulated", model="marshall", variability=mag)
        fits = db.sql("from sed_results where catalog = 'simulated'").join(truths, on="source_id")
        print(f"Simulated variable quasars, fitted with {mag} mag: {fits['reliable'].mean():.0%} reliable")
        fits = fits.filter("reliable", pl.col("family").str.starts_with("agn_galaxy"))
        for name in ("log_mass", "log_l3000"):
            error, covered = (
                fits[f"{name}_p50"] - fits[name],
                fits[name].is_between(fits[f"{name}_p16"], fits[f"{name}_p84"]),
            )
            print(f"  {name}: median error {error.median():+.3f}, {covered.mean():.0%} covered")


def false_hosts(db: agndb.Database) -> None:
    """Variable quasars whose hosts, of 10⁹ solar masses, are far too faint to see."""
    rng, sources = np.random.default_rng(0), []
    for index in range(200):
        log_l3000 = rng.normal(45.5, 0.3)
        truth = np.array([9.0, 9.2, 0.0, -2.0, log_l3000, rng.uniform(0, 0.1), log_l3000 - 0.2, 0.0])
        sources.append(
            observed(
                index, truth, rng.uniform(0.7, 2.2), rng, relative_noise=0.05, variability_mag=VARIABILITY_MAG
            )
        )
    ingest(db, "faint", sources)
    for mag in (0.0, VARIABILITY_MAG):
        db.fit_sed("faint", model="marshall", variability=mag)
        fits = db.sql("from sed_results where reliable")
        false = fits.filter(pl.col("family") != "agn", pl.col("log_mass_p16") > 10)
        print(f"Fitted with {mag} mag: {len(fits)} of {len(sources)} reliable; {len(false)} above 10^10")


def redshift(db: agndb.Database) -> None:
    chosen = db.sql("select source_id from sources order by all")["source_id"].sample(
        REDSHIFT_SOURCES, seed=0
    )
    for priors in ({"config": FLAT_PRIORS}, {"preset": "quasars"}):
        db.fit_sed("real", model="marshall", sources=chosen, free_redshift="all", **priors)
        db.show_results(db.runs()["run_id"].max())  # A run on some of the sources is only a trial.
        print(priors)
        report_redshifts(db)


def report_redshifts(db: agndb.Database) -> None:
    fits = db.sql("from sed_results where z_p50 is not null")
    errors = ((fits["z_p50"] - fits["catalog_z"]) / (1 + fits["catalog_z"])).to_numpy()
    print(f"{len(fits)} sources: normalised MAD {1.4826 * np.median(np.abs(errors - np.median(errors))):.3f}")
    print(f"  {np.mean(np.abs(errors) > 0.15):.0%} off by over 0.15 (1 + z); median {np.median(errors):+.3f}")
    print(
        f"  {fits['catalog_z'].is_between(fits['z_p16'], fits['z_p84']).mean():.0%} within the 68% interval"
    )
    print(f"  {db.sql('select sum(cpu_seconds) from sed_fits').item() / len(fits):.1f} CPU s a source")


def population(db: agndb.Database) -> None:
    rng, sources, masses = np.random.default_rng(0), [], []
    for index in range(300):
        log_l3000 = rng.normal(45.3, 0.4)
        masses.append(rng.normal(10.5 + 0.5 * (log_l3000 - 45.3), 0.4))
        host = masses[-1], rng.uniform(8.5, 9.4), rng.uniform(-1, 1), rng.uniform(-4, 0.3)
        truth = np.array([*host, log_l3000, rng.uniform(0, 0.1), log_l3000 - 0.2, rng.uniform(-1, 1)])
        sources.append(
            observed(
                index, truth, rng.uniform(0.7, 2.2), rng, relative_noise=0.05, variability_mag=VARIABILITY_MAG
            )
        )
    ingest(db, "planted", sources)
    db.fit_sed("planted", model="marshall")
    print(f"Planted: mean {np.mean(masses):.2f} and scatter {np.std(masses):.2f}; slope 0.5, scatter 0.4")
    print(
        db.sql("select n, mean_log_mass, mean_log_mass_err from population_masses where population = 'all'")
    )
    for against in (None, "log_l3000"):
        print(
            db.fit_population(against=against).select(
                "n", "status", pl.selectors.contains("_p"), "simple_mean"
            )
        )


if __name__ == "__main__":
    experiments = {each.__name__: each for each in (variability, false_hosts, redshift, population)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("experiment", choices=experiments)
    options = parser.parse_args()
    pl.Config(tbl_cols=-1, tbl_width_chars=250, float_precision=2)
    with tempfile.TemporaryDirectory() as folder:
        warehouse = agndb.open(Path(folder, "science.duckdb"), progress=False)
        table = pl.read_csv(options.table, infer_schema_length=None).drop_nulls().filter(pl.col("z") > 0.7)
        warehouse.ingest_table(table, "real")
        experiments[options.experiment](warehouse)
