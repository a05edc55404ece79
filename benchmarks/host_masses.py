"""The hosts' stellar masses: in sums of real quasars and galaxies, and against fits to real photometry.

    python benchmarks/host_masses.py [sums] [atlas]

No sum is fitted with priors that were trained on its quasar or its galaxy. The atlas is that of Brown et al.
2014, in $AGNDB_DATA/galaxy-atlas, and has no part in the priors.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import fitsio
import numpy as np
import polars as pl
from spectra_robust import FOLDER, N_FOLDS, Objects, dimmed
from threadpoolctl import threadpool_limits

import agndb
from agndb.fitting.cosmology import Cosmology
from agndb.fitting.spectra.basis import WINDOW_AA
from agndb.fitting.spectra.robust.method import RobustMethod
from agndb.jobs.spectra.methods import sed_model

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.spectrum_sums import NoisySpectrum, as_batch, noisy_sum

ATLAS = FOLDER.with_name("galaxy-atlas")
Z, ATLAS_Z, ATLAS_SNR, AIR_TO_VACUUM = 0.3, 0.02, 30, 1.00028
BANDS = {
    **{"galex_fuv": "FUV", "galex_nuv": "NUV"},
    **{f"sdss_{band}": band for band in "ugriz"},
    **{f"2mass_{band.lower()}": band for band in ("J", "H", "Ks")},
    **{f"wise_w{number}": f"W{number}" for number in range(1, 5)},
}


def masses(method: RobustMethod, spectra: list[NoisySpectrum], z: float = Z) -> np.ndarray:
    """The masses and their errors, as two rows."""
    found = np.empty((2, len(spectra)))
    for each in method.decompose(as_batch(spectra, z)):
        found[:, each.rows] = [each.magnitudes[f"fiber_log_mass_host{end}"] for end in ("", "_err")]
    return found


def in_window(spectrum: NoisySpectrum) -> float:
    rest_aa = spectrum.rest_aa
    return spectrum.flux[
        (rest_aa > WINDOW_AA[0]) & (rest_aa < WINDOW_AA[1]) & np.isfinite(spectrum.variance)
    ].mean()


def describe(label: str, miss: np.ndarray, error: np.ndarray) -> None:
    is_known = np.isfinite(miss)
    miss, error = miss[is_known], error[is_known]
    print(
        f"{label:40} {len(miss):4} of {len(is_known):4}: median |miss| {np.median(np.abs(miss)):.3f} dex, "
        f"bias {np.median(miss):+.3f}, quoted error {np.median(error):.3f}, "
        f"covered {np.mean(np.abs(miss) < error):.0%}",
        flush=True,
    )


def sums(folder: Path, templates: str) -> None:
    db = agndb.open(folder / "real.duckdb", progress=False)
    for each in FOLDER, FOLDER.with_name("sdss-more"):
        db.ingest_spectra(each, workers=1)
    objects, model, random, folds = Objects(db, templates), sed_model(templates), np.random.default_rng(3), []
    for fold in range(N_FOLDS):
        priors, pairs = objects.trained(
            lambda _, rows, fold=fold: np.arange(len(rows)) % N_FOLDS == fold, pl.lit(True)
        )
        folds.append((RobustMethod(objects.basis, priors, model, {}, Cosmology()), pairs))
    for snr, lowest, highest in (15, 0.3, 0.9), (5, 0.3, 0.9), (15, 0.3, 0.5), (15, 0.1, 0.3):
        rows = []
        for method, pairs in folds:
            shares = random.uniform(lowest, highest, len(pairs))
            mixed = [noisy_sum(*pair, share, snr, random) for pair, share in zip(pairs, shares, strict=True)]
            alone = [
                dimmed(galaxy, share / in_window(galaxy))
                for (_, galaxy), share in zip(pairs, shares, strict=True)
            ]
            mass, error = masses(method, mixed)
            mass_alone, error_alone = masses(method, alone)
            rows.append([mass - mass_alone, error, np.sqrt(np.maximum(error**2 - error_alone**2, 0))])
        miss, error, added = np.hstack(rows)
        describe(f"Sums with F_H {lowest}-{highest} at S/N {snr}", miss, error)
        # Both masses share the stellar model's error, which their difference therefore lacks.
        describe("  with only the error that the AGN adds", miss, added)


def atlas(folder: Path, templates: str) -> None:
    """Each spectrum is moved to one redshift and given noise. Its photometry is fitted at its distance."""
    basics = fitsio.read(ATLAS / "table1.fits", columns=["Name", "Class", "cz", "Dist"])
    magnitudes, extinctions = (fitsio.read(ATLAS / f"table{number}.fits") for number in (3, 4))
    names = [name.strip().replace(" ", "_") for name in basics["Name"]]
    columns = {
        "id": names,
        "z": np.maximum(basics["cz"] / 299792.458, 1e-3),
        "distance_mpc": basics["Dist"].astype(float),
    }
    for band, name in BANDS.items():
        column = name if name in magnitudes.dtype.names else f"{name}mag"
        columns[band] = np.where(
            magnitudes[column] > 0, magnitudes[column] - extinctions[f"A{name}"], np.nan
        ).astype(float)
        columns[f"{band}_err"] = magnitudes[f"e_{column}"].astype(float)
    table = pl.DataFrame(columns).filter(pl.col("id").is_in([path.name[:-12] for path in ATLAS.glob("*.gz")]))
    table.with_columns(mw_ebv=0.0).fill_nan(None).write_csv(folder / "atlas.csv")
    db, random = agndb.open(folder / "atlas.duckdb", progress=False), np.random.default_rng(0)
    db.ingest_table(folder / "atlas.csv", name="atlas")
    db.fit_sed("atlas", workers=1)

    (folder / "spectra").mkdir()
    for name, z, distance_mpc in table.select("id", "z", "distance_mpc").rows():
        rest_aa, flux, _, origin = np.loadtxt(ATLAS / f"{name}_spec.dat.gz", unpack=True)
        rest_aa, flux = rest_aa[origin == 1], flux[origin == 1]
        flux *= (
            1e17
            * (distance_mpc / Cosmology().luminosity_distance_mpc(ATLAS_Z)) ** 2
            * (1 + z)
            / (1 + ATLAS_Z)
        )
        error = np.full(len(flux), np.median(flux) / ATLAS_SNR)
        pl.DataFrame(
            {
                "wavelength": rest_aa * AIR_TO_VACUUM * (1 + ATLAS_Z),
                "flux": random.normal(flux, error),
                "error": error,
            }
        ).write_csv(folder / "spectra" / f"{name}.csv")
    db.ingest_spectra(
        folder / "spectra", z=ATLAS_Z, mw_ebv=0.0, flux_unit="1e-17 erg/s/cm2/Angstrom", workers=1
    )
    db.fit_spectra("robust", templates=templates)
    miss, error = db.sql("""
        select
            fiber_log_mass_host - log_mass_p50,
            sqrt(fiber_log_mass_host_err ** 2 + ((log_mass_p84 - log_mass_p16) / 2) ** 2)
        from decompositions join sed_results on spectrum_id = source_id
        where method = 'robust'
    """).to_numpy().T  # fmt: skip
    describe("Atlas: spectrum less photometry", miss, error)
    inactive = [name for name, kind in zip(names, basics["Class"], strict=True) if "AGN" not in kind]
    print(
        "  Those without an AGN: number, median and least F_H, and number with an AGN's continuum:",
        *db.sql(
            "select count(*), median(host_fraction), min(host_fraction), count(fiber_abs_g_agn) "
            "from decompositions where method = 'robust' and spectrum_id in ?",
            [inactive],
        ).row(0),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["sums", "atlas"])
    parser.add_argument("--templates", default="paper")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for part in sums, atlas:
            if part.__name__ in options.parts:
                part(Path(scratch), options.templates)
