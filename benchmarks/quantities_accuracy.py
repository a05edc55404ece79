"""Check `measure` on real spectra: against others' values, against itself, and on sums of known parts.

    python benchmarks/quantities_accuracy.py SHEN_CSV [QSOSPEC_JSON]

The spectra are those in $AGNDB_DATA. SHEN_CSV has `path` and `logbh_hb` or `logbh`. QSOSPEC_JSON is what
`qsospec_fit.py civ FILE...` prints for the quasars at z > 1.7.
"""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import fitsio
import numpy as np
import polars as pl
from astropy.io import fits
from astropy.stats import mad_std

import agndb

DATA = Path(os.environ["AGNDB_DATA"])
SDSS = DATA / "sdss"
PIPELINE_LINES = {
    "halpha_narrow": ["H_alpha"],
    "hbeta_narrow": ["H_beta"],
    "oiii": ["[O_III] 5007"],
    "nii": ["[N_II] 6583"],
    "sii": ["[S_II] 6716", "[S_II] 6730"],
    "oi": ["[O_I] 6300"],
    "oii": ["[O_II] 3725", "[O_II] 3727"],
}
RATIOS = [(line, "halpha_narrow") for line in ("nii", "sii", "oi", "hbeta_narrow")]
RATIOS += [("oiii", "hbeta_narrow"), ("oii", "oiii")]
SUM_REDSHIFT, SUM_SNR, HOST_FRACTIONS = 0.2, 25, (0.3, 0.5, 0.8)


def name_of(path):
    return str(path).rpartition("spec-")[2].removesuffix(".fits")


def report(label, differences, errors=None):
    is_known = np.isfinite(differences := np.asarray(differences, float))
    known = differences[is_known]
    line = f"{label:48} n {len(known):3}  offset {np.median(known):7.3f}  scatter {mad_std(known):6.3f}"
    if errors is not None:
        pulls = np.abs(known / np.asarray(errors)[is_known])
        line += f"  within 1 and 2 errors: {(pulls < 1).sum()}, {(pulls < 2).sum()}"
    print(line, flush=True)


def measured(path, spectra, **options):
    db = agndb.open(path, progress=False)
    db.ingest_spectra(spectra, workers=1, **options)
    db.fit_spectra(workers=1)
    db.measure(workers=1)
    return db


def against_others(db, method, shen):
    masses = db.sql("from black_hole_masses").filter(method=method)
    both = masses.filter(line="hbeta").join(shen, on="spectrum_id")
    report("Hbeta mass less Shen's", both["log_mass_bh_total"] - both["logbh_hb"].fill_null(both["logbh"]))
    by_line = masses.pivot("line", index="spectrum_id", values="log_mass_bh")
    for line, other in ("mgii", "hbeta"), ("halpha", "hbeta"), ("civ", "mgii"):
        report(f"{line} mass less {other}'s", by_line[line] - by_line[other])
    hosts, rows = db.sql("from spectrum_quantities").filter(method=method), []
    for path in (SDSS / "galaxies").glob("*.fits"):
        pipeline, ours = fitsio.read(path, ext=2, upper=True)[0], hosts.filter(spectrum_id=name_of(path))
        if ours["sigma_status"][0] == "ok":
            error = np.hypot(ours["sigma_err_km_s"][0], pipeline["VDISP_ERR"])
            rows.append((ours["sigma_km_s"][0] - pipeline["VDISP"], error))
        if ours["log_mass_bh"][0]:
            print(f"  the galaxy {name_of(path)} has a mass, from {ours['mass_line'][0]}")
    report("sigma less the pipeline's [km/s]", *zip(*rows, strict=True))


def narrow_ratios(db, method):
    """Against SPZLINE, in galaxies where the pipeline sees both lines at S/N > 5."""
    lines, differences = db.sql("from emission_lines").filter(method=method), {pair: [] for pair in RATIOS}
    for name, path in db.sql(
        "select spectrum_id, origin from spectra where pipeline_class = 'GALAXY'"
    ).rows():
        with fitsio.FITS(path) as file:
            rows = (
                {row["LINENAME"].strip(): row for row in file["SPZLINE"].read()} if "SPZLINE" in file else {}
            )
        ours, shares = dict(lines.filter(spectrum_id=name).select("line", "flux").rows()), {}
        for line, parts in PIPELINE_LINES.items() if rows else ():
            flux, error = (
                np.array([rows[part][column] for part in parts]) for column in ("LINEAREA", "LINEAREA_ERR")
            )
            if (error > 0).all() and flux.sum() > 5 * np.linalg.norm(error):
                shares[line] = (ours[line] or np.nan) / flux.sum()
        for upper, lower in RATIOS:
            if upper in shares and lower in shares:
                differences[upper, lower].append(np.log10(shares[upper] / shares[lower]))
    for (upper, lower), values in differences.items():
        report(f"{upper}/{lower}, of {len(values)} (s.d. {np.nanstd(values):.3f})", values)


def quasars(db, method, qsospec):
    rows = db.sql("from spectrum_quantities join spectra using (spectrum_id)").filter(
        method=method, pipeline_class="QSO"
    )
    for label, some in {
        "z < 1.5, S/N > 10": rows.filter(pl.col("z") < 1.5, pl.col("snr_i") > 10),
        "z > 1.5, S/N > 5": rows.filter(pl.col("z") > 1.5, pl.col("snr_i") > 5),
    }.items():
        lacking = some.filter(pl.col("log_mass_bh").is_null()).select(
            "spectrum_id", "spectral_class", "mass_status", "better_z"
        )
        print(
            f"{label}: {len(some) - len(lacking)} of {len(some)} have a mass. Not",
            *lacking.rows(),
            sep="\n  ",
        )
    if qsospec:
        theirs = pl.DataFrame(
            map(json.loads, Path(qsospec).read_text().splitlines()), infer_schema_length=None
        )
        both = theirs.join(rows, left_on="path", right_on="origin")
        report(
            "log C IV FWHM less qsospec's", (both["fwhm_civ_km_s"] / both["civ_blend_broad_fwhm_kms"]).log10()
        )


def galaxy_atlas(folder):
    """Moved to z = 0.03, as it is and with noise."""
    table, random = fits.getdata(DATA / "galaxy-atlas/table1.fits"), np.random.default_rng(0)
    classes = {name.replace(" ", "_"): kind for name, kind in zip(table["Name"], table["Class"], strict=True)}
    folder.mkdir()
    for path, snr in itertools.product(sorted(DATA.glob("galaxy-atlas/*_spec.dat.gz")), (0, 10, 30)):
        rest_aa, flux, _, source = np.loadtxt(path).T
        columns = {"wavelength": 1.03 * rest_aa[source == 1], "flux": flux[source == 1]}
        if snr:
            error = np.median(columns["flux"]) / snr
            columns |= {"flux": random.normal(columns["flux"], error), "error": error}
        pl.DataFrame(columns).write_csv(folder / f"{path.name.removesuffix('_spec.dat.gz')}@{snr}.csv")
    rows = measured(folder / "atlas.duckdb", list(folder.glob("*.csv")), z=0.03, mw_ebv=0).sql(
        "from spectrum_quantities"
    )
    name = pl.col("spectrum_id").str.split("@").list.first()
    rows = rows.with_columns(atlas=name.replace_strict(classes, default="?"))
    counts = rows.filter(method="robust").pivot(
        "spectral_class", index="atlas", values="z", aggregate_function="len"
    )
    print(counts.columns, *counts.sort("atlas").rows(), sep="\n")
    has_agn = pl.col("log_l_bol").is_not_null() | pl.col("log_mass_bh").is_not_null()
    print("With an AGN:", rows.filter(has_agn).select("spectrum_id", "method", "atlas").rows())


def wrong_redshifts(db):
    """It changes the warehouse's redshifts."""
    true, random = (
        db.sql("select spectrum_id, z as true_z from spectra where snr_i > 3 order by all"),
        np.random.default_rng(2),
    )
    z = np.where(
        random.random(len(true)) < 0.8, *random.uniform([[0.01], [0.8]], [[0.8], [4]], (2, len(true)))
    )
    wrong = true.with_columns(z=z).filter(((1 + pl.col("z")) / (1 + pl.col("true_z"))).log().abs() > 0.03)
    db.ingest_spectra(redshifts=wrong.select("spectrum_id", "z"))
    db.fit_spectra("robust", workers=1)
    db.measure("robust", workers=1)
    rows = db.sql("from spectrum_classes where method = 'robust'").join(wrong, on="spectrum_id")
    n_found = ((rows["better_z"] - rows["true_z"]).abs() < 0.01 * (1 + rows["true_z"])).sum()
    print(f"Of {len(rows)} wrong redshifts, {rows['reliable'].sum()} are reliable; {n_found} are mended")


def sums_of_parts(db, folder):
    """Luminous quasars plus galaxies, moved to one redshift, against the values of each alone."""
    alone = db.sql("from spectrum_quantities join spectra using (spectrum_id) where method = 'robust'")
    quasars = alone.filter(pl.col("log_l5100") > 45.3, pl.col("z") < 0.6, hbeta_status="ok").sort(
        "spectrum_id"
    )
    galaxies = alone.filter(pl.col("snr_i") > 20, pipeline_class="GALAXY", sigma_status="ok").sort(
        "spectrum_id"
    )
    rest_aa, random, truths = 10 ** np.arange(3.57, 3.76, 1e-4), np.random.default_rng(0), []

    def at_rest(row):
        pixels = db.spectrum(row["spectrum_id"]).filter(pl.col("ivar") > 0)
        flux = np.interp(rest_aa, pixels["wavelength_aa"] / (1 + row["z"]), pixels["flux"], np.nan, np.nan)
        return flux / flux[(rest_aa > 4160) & (rest_aa < 4210)].mean()

    folder.mkdir()
    for galaxy, quasar in zip(galaxies.to_dicts() * 2, itertools.cycle(quasars.to_dicts())):
        stars, agn = at_rest(galaxy), at_rest(quasar)
        for fraction in HOST_FRACTIONS:
            flux = fraction * stars + (1 - fraction) * agn + random.normal(0, 1 / SUM_SNR, len(rest_aa))
            table = {"wavelength": rest_aa * (1 + SUM_REDSHIFT), "flux": flux, "error": 1 / SUM_SNR}
            pl.DataFrame(table).write_parquet(folder / f"{len(truths)}.parquet")
            observed_km_s = np.hypot(galaxy["sigma_km_s"], galaxy["instrument_sigma_km_s"] or 60)
            truths.append(
                (str(len(truths)), fraction, observed_km_s, galaxy["dn4000"], quasar["fwhm_hbeta_km_s"])
            )
    truth = pl.DataFrame(truths, ["spectrum_id", "fraction", "sigma", "break", "fwhm"], orient="row")
    sums = measured(folder / "sums.duckdb", list(folder.glob("*.parquet")), z=SUM_REDSHIFT, mw_ebv=0)
    query = """
        select quantities.*, observed_sigma_km_s, observed_sigma_err_km_s
        from spectrum_quantities as quantities join host_quantities using (spectrum_id, method)
    """
    for method, fraction in itertools.product(("robust", "paper"), HOST_FRACTIONS):
        both = sums.sql(query).join(truth, on="spectrum_id").filter(method=method, fraction=fraction)
        label = f"{method}, {len(both)} sums with F_H {fraction}:"
        sigma_km_s, error_km_s = both["observed_sigma_km_s"], both["observed_sigma_err_km_s"]
        report(f"{label} sigma [km/s]", sigma_km_s - both["sigma"], np.hypot(error_km_s, 0.03 * sigma_km_s))
        report(f"{label} Dn4000", both["dn4000"] - both["break"], both["dn4000_err"])
        report(f"{label} log Hbeta FWHM", (both["fwhm_hbeta_km_s"] / both["fwhm"]).log10())


if __name__ == "__main__":
    shen = pl.read_csv(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        inputs = [*(SDSS / name for name in ("agn", "galaxies", "high-z")), DATA / "sdss-more"]
        db = measured(Path(folder, "real.duckdb"), inputs)
        for method in "robust", "paper":
            print(method)
            against_others(db, method, shen.with_columns(spectrum_id=pl.Series(map(name_of, shen["path"]))))
            narrow_ratios(db, method)
            quasars(db, method, sys.argv[2] if len(sys.argv) > 2 else None)
        sums_of_parts(db, Path(folder, "sums"))
        galaxy_atlas(Path(folder, "atlas"))
        wrong_redshifts(db)
