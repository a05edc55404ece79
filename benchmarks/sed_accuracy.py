"""Checks of the default SED model that need more sources than a test can fit.

    python benchmarks/sed_accuracy.py ranks SUMS.csv ...
    python benchmarks/sed_accuracy.py hidden SUMS.csv ...
    python benchmarks/sed_accuracy.py quasars SUMS.csv ... --atlas FOLDER

A file of sums has real hosts in µJy, with `host`, `true_agn`, `true_agn_share_1um` and `true_log_mass`.
`ranks` draws sources from the prior, with those hosts' bands, errors and redshifts, and ranks each truth
among its draws (Talts et al. 2018). `hidden` brightens each host's quasar to 90-99% of the light at 1 µm.
`quasars` adds other AGN, from the atlas of Brown et al. 2019, to the hosts alone.
"""

import argparse
import dataclasses
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy import stats
from sed_inputs import fitter_and_source

import agndb
from agndb.fitting.filters import Filter
from agndb.fitting.sed.panchromatic.simulate import observe
from agndb.ingest.bands import known_band, load_band

RANKED = ("log_mass", "log_sfr", "log_l6um", "log_l3000", "ebv")
# The most luminous in the atlas, apart from those in the sums, so that their own hosts matter least.
QUASARS = {"pg0026+129": 0.145, "ton951": 0.064, "mrk876": 0.129, "pg2349-014": 0.174, "mrk509": 0.034}
SEED = 0


def fitted(db: agndb.Database, table: pl.DataFrame, name: str) -> pl.DataFrame:
    db.ingest_table(table, name, unit="uJy", dereddened=True)
    db.fit_sed(name, draws=20)
    query = (
        "select r.*, f.log_mass_p95 from sed_results as r join sed_fits as f using (catalog, source_id) "
        "where catalog = ?"
    )
    return db.sql(query, [name]).join(table.select("^true_.*$", source_id="id"), on="source_id")


def bands_of(table: pl.DataFrame) -> list[str]:
    return [name for name in table.columns if f"{name}_err" in table.columns]


def ranks(db: agndb.Database, tables: list[pl.DataFrame], count: int) -> None:
    rng, found, n_converged = np.random.default_rng(SEED), [], 0
    for number, table in enumerate(tables):
        hosts = table.filter(true_agn="none")
        db.ingest_table(hosts, f"hosts{number}", unit="uJy", dereddened=True)
        for index in range(count // len(tables)):
            # No floor, so that the fit assumes the very errors that were simulated.
            fitter, host = fitter_and_source(
                db, f"hosts{number}", hosts["id"][index % len(hosts)], error_floor=0.005
            )
            blank = dataclasses.replace(
                host,
                source_id=str(index),
                flux_err_ujy=np.maximum(host.flux_err_ujy, 0.03 * np.abs(host.flux_ujy)),
            )
            source, truth = observe(fitter, blank, rng, log_mass=rng.uniform(9, 11))
            fit = fitter.fit(source)
            found.append([np.mean(fit.draws[name] < truth[name]) for name in RANKED])
            n_converged += fit.status == "ok"
    print(f"{len(found)} sources, of which {n_converged} converged")
    for name, column in zip(RANKED, np.transpose(found), strict=True):
        inside = np.mean(np.abs(column - 0.5) < 0.34)
        print(
            f"{name:10} uniform at p = {stats.kstest(column, 'uniform').pvalue:.2f}; {inside:.0%} within 68%"
        )


def hidden(db: agndb.Database, tables: list[pl.DataFrame]) -> None:
    rng, results = np.random.default_rng(SEED), []
    for number, table in enumerate(tables):
        hosts, sums = (table.filter(true_agn=kind).sort("host") for kind in ("none", "type1"))
        odds = 10 ** rng.uniform(1, 2, len(hosts))
        gain = odds * (1 - sums["true_agn_share_1um"]) / sums["true_agn_share_1um"]
        for band in bands_of(table):
            added = gain * (sums[band] - hosts[band])
            error = (hosts[f"{band}_err"] ** 2 + (0.02 * added) ** 2).sqrt()
            sums = sums.with_columns((hosts[band] + added).alias(band), error.alias(f"{band}_err"))
        results.append(fitted(db, sums, f"hidden{number}"))
    rows = pl.concat(results, how="diagonal_relaxed")
    limits, masses = rows.drop_nulls("log_mass_limit"), rows.drop_nulls("log_mass_p50")
    margin, miss = (
        limits["log_mass_limit"] - limits["true_log_mass"],
        masses["log_mass_p50"] - masses["true_log_mass"],
    )
    print(
        f"{len(limits)} of {len(rows)} have a limit. "
        f"It holds for {(margin > 0).mean():.1%}, by {margin.median():.2f} dex."
    )
    print(f"The other {len(masses)} masses are off by a median of {miss.median() or 0:+.2f} dex.")


def quasars(db: agndb.Database, tables: list[pl.DataFrame], atlas: Path) -> None:
    rng = np.random.default_rng(SEED)
    spectra = {name: np.loadtxt(atlas / f"{name}.txt.gz", usecols=(0, 1)).T for name in QUASARS}
    for number, table in enumerate(tables):
        curves = {name: load_band(known_band(name) or name) for name in bands_of(table)}
        curves = {name: Filter(name, each.wavelength_aa, each.transmission) for name, each in curves.items()}
        rows = [_with_quasar(host, curves, spectra, rng) for host in table.filter(true_agn="none").to_dicts()]
        alone = fitted(db, table.filter(true_agn="none"), f"alone{number}")
        sums = fitted(db, pl.DataFrame(rows, infer_schema_length=None), f"sums{number}")
        miss = (
            sums["log_mass_p50"]
            - sums["true_log_mass"]
            - (alone["log_mass_p50"] - alone["true_log_mass"]).median()
        )
        print(
            f"File {number + 1}: AGN found in {(sums['family'] == 'agn_galaxy').mean():.0%}; "
            f"{miss.null_count()} limits; "
            f"mass off by {miss.median():+.2f} dex, a median miss of {miss.abs().median():.2f}, "
            f"and over 0.5 for {(miss.abs() > 0.5).mean():.1%}"
        )


def _with_quasar(host: dict, curves: dict[str, Filter], spectra: dict, rng: np.random.Generator) -> dict:
    """It gives 6-83% of the light at 1 µm, varies by 0.15 mag between surveys, and is cut off at 28 µm."""
    name = rng.choice(list(QUASARS))
    rest_aa, f_nu = spectra[name][0] * 1e4 / (1 + QUASARS[name]), spectra[name][1]
    seen = {band: curve for band, curve in curves.items() if (host[band] or 0) > 0}
    at_aa, fluxes = np.transpose(
        sorted((each.effective_wavelength_aa, host[band]) for band, each in seen.items())
    )
    at_1um = np.exp(np.interp(np.log(1e4 * (1 + host["z"])), np.log(at_aa), np.log(fluxes)))
    scale = 10 ** rng.uniform(-1.2, 0.7) * at_1um / np.median(f_nu[np.abs(rest_aa / 1e4 - 0.98) < 0.01])
    changes = {band.partition("_")[0]: 10 ** (0.4 * rng.normal(0, 0.15)) for band in curves}
    for band, curve in curves.items():
        if host[band] is not None:
            observed_aa, weights = curve.quadrature
            emitted_aa = observed_aa / (1 + host["z"])
            added = scale * weights @ (np.interp(emitted_aa, rest_aa, f_nu) * (emitted_aa < 2.8e5))
            added *= (
                changes[band.partition("_")[0]]
                if curve.effective_wavelength_aa < 1e4 * (1 + host["z"])
                else 1
            )
            host |= {band: host[band] + added, f"{band}_err": np.hypot(host[f"{band}_err"], 0.02 * added)}
    return host


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("check", choices=("ranks", "hidden", "quasars"))
    parser.add_argument("sums", type=Path, nargs="+")
    parser.add_argument("--sources", type=int, default=500)
    parser.add_argument("--atlas", type=Path)
    options = parser.parse_args()
    tables = [pl.read_csv(path, infer_schema_length=None) for path in options.sums]
    with tempfile.TemporaryDirectory() as folder:
        db = agndb.open(Path(folder, "agndb.duckdb"), progress=False)
        if options.check == "ranks":
            ranks(db, tables, options.sources)
        elif options.check == "hidden":
            hidden(db, tables)
        else:
            quasars(db, tables, options.atlas)


if __name__ == "__main__":
    main()
